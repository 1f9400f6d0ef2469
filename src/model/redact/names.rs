//! What the name of a variable, flag, header or field says about its value.

use super::slices::{after, before, is_one_of};

/// A name that ends in one of these names a secret, even with no separator before it, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 20] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "sshpass",
    "dbpass",
    "apikey",
    "accesskey",
    "accountkey",
    "secretkey",
    "secretkeybase",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "clientkeydata",
    "credential",
    "credentials",
    "authorization",
];

pub(super) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

pub fn is_secret_name(name: &str) -> bool {
    let last = last_word(name);
    // `pass` and `pwd` must be words of their own, unlike in `bypass`, `GIT_ASKPASS` and `OLDPWD`.
    let is_abbreviated = last.len() < name.len() && is_one_of(last, "pass pwd pw");
    is_abbreviated || SECRET_ENDINGS.iter().any(|ending| ends_with(name, ending))
}

/// Whether this name has other uses too, so that only its value can tell whether it is a secret.
pub(super) fn may_be_secret_name(name: &str) -> bool {
    is_one_of(last_word(name), "key auth sig signature pat jwt session sessionid bearer pass pwd")
}

/// Whether the value may be several words.
pub(super) fn is_password_name(name: &str) -> bool {
    ends_with(name, "password") || ends_with(name, "passphrase")
}

/// Whether this flag, such as `--no-password` or `--with-token`, is a switch that takes no value.
pub(super) fn is_switch(flag: &str) -> bool {
    let first = flag.split(['-', '_']).next().unwrap_or_default();
    is_one_of(first, "no with without ask use show print prompt skip reset generate")
}

/// Whether the value says which file is meant.
pub(super) fn is_path_name(name: &str) -> bool {
    let paths = "path paths file files filename dir directory cwd workdir folder target dest destination source src \
                 of if out output glob";
    is_one_of(last_word(name), paths)
}

/// Whether the value says what is run, or where.
pub(super) fn is_command_name(name: &str) -> bool {
    let commands = "command cmd args argv arguments program script exec executable bin shell editor pager helper \
                    askpass preload host hostname url";
    is_one_of(last_word(name), commands)
}

/// Ignores case, `_` and `-`.
fn ends_with(name: &str, ending: &str) -> bool {
    let mut letters = name.bytes().rev().filter(|byte| !matches!(byte, b'_' | b'-'));
    ending.bytes().rev().all(|wanted| letters.next().is_some_and(|letter| letter.to_ascii_lowercase() == wanted))
}

/// The last word of a name in snake, kebab or camel case.
fn last_word(name: &str) -> &str {
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let capital = last.rfind(|c: char| c.is_ascii_uppercase()).unwrap_or(0);
    let is_camel_case = before(last, capital).ends_with(|c: char| c.is_ascii_lowercase());
    if is_camel_case { after(last, capital) } else { last }
}
