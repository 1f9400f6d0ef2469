//! Finds what looks like a secret, in one pass over the words of a text.

use std::ops::Range;

use super::hide::HIDDEN;
use super::names::{self, is_in_name};
use super::slices::{QUOTES, after, before, is_one_of, leading, range_in, trailing};
use super::values;

const BLANKS: [char; 2] = [' ', '\t'];

/// Words that follow the name of a secret in code, help texts and prose, and are no secrets.
const NOT_SECRETS: &str = "true false null nil none undefined string str bool boolean int required optional \
                           to is or and for the in if was flag option argument";

const AUTH_SCHEMES: &str = "bearer basic token bot digest negotiate ntlm apikey oauth";

/// Short flags that take a password only after a certain word, which is usually the program.
const PASSWORD_FLAGS: [(&str, &str); 6] =
    [("curl", "u"), ("curl", "user"), ("sshpass", "p"), ("login", "p"), ("redis-cli", "a"), ("mysql", "p")];

pub(super) struct Match<'a> {
    pub syntax: Syntax,
    /// The word by which the secret was found: its name, its flag, its URL's scheme, or the token itself.
    pub name: &'a str,
    pub value: Range<usize>,
}

/// How a secret is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// An issuer's prefix, or the form of a JWT.
    Token,
    /// `scheme://user:VALUE@host`, `curl -u user:VALUE` or `mysql -pVALUE`.
    Login,
    /// `name=VALUE`, with no space.
    Assignment,
    /// `name: VALUE`, `name = VALUE` or `name := VALUE`, cookies included.
    Field,
    /// `name => VALUE` or `<name>VALUE`, which a shell would take for a redirection.
    Arrow,
    /// `--name VALUE` or `Bearer VALUE`.
    NextWord,
}

/// The matches are in the order in which their names occur. Values may overlap.
pub(super) fn secrets(text: &str) -> Vec<Match<'_>> {
    let mut scanner = Scanner { text, found: Vec::new(), values_read_to: 0, program: "" };
    let mut at = 0;
    while let Some(gap) = after(text, at).find(|c| is_in_name(c) || matches!(c, '\\' | '\x1b' | '\n')) {
        at = scanner.scan_at(at + gap);
    }
    scanner.found
}

struct Scanner<'a> {
    text: &'a str,
    found: Vec<Match<'a>>,
    /// A name inside another's value is not looked at, or `token=token=...` would take quadratic time.
    values_read_to: usize,
    /// The last word on this line that is in [`PASSWORD_FLAGS`].
    program: &'static str,
}

impl<'a> Scanner<'a> {
    /// Looks at the word or escape at `at`, and returns where the search goes on.
    fn scan_at(&mut self, at: usize) -> usize {
        let rest = after(self.text, at);
        match rest.as_bytes() {
            // An escape or a colour code would otherwise be taken for the start of the next word.
            [b'\\', b'n' | b'r' | b't' | b'\n', ..] => return at + 2,
            [b'\x1b', b'[', ..] => {
                let end = at + 2 + leading(after(rest, 2), |c| c.is_ascii_digit() || c == ';').len();
                return end + usize::from(after(self.text, end).starts_with('m'));
            }
            [b'\\' | b'\x1b', ..] => return at + 1,
            [b'\n', ..] => {
                self.program = "";
                return at + 1;
            }
            _ => {}
        }
        let word = leading(rest, is_in_name);
        let (name, end) = (word.trim_start_matches('-'), at + word.len());
        if let Some(length) = values::token_length(after(self.text, end - name.len())) {
            let start = end - name.len();
            self.found.push(Match { syntax: Syntax::Token, name, value: start..start + length });
            return end.max(start + length);
        }
        if let Some(address) = after(self.text, end).strip_prefix("://") {
            return self.scan_url(name, address);
        }
        if let Some((program, _)) = PASSWORD_FLAGS.iter().find(|(program, _)| *program == name) {
            self.program = program;
        }
        if at >= self.values_read_to {
            self.scan_named_value(name, name.len() < word.len(), after(self.text, end));
        }
        end
    }

    fn add(&mut self, syntax: Syntax, name: &'a str, value: &str) {
        if !value.is_empty() && !value.starts_with(HIDDEN) {
            self.found.push(Match { syntax, name, value: range_in(self.text, value) });
        }
    }

    /// Returns where the host ends, since nothing in a host's name is a secret.
    fn scan_url(&mut self, scheme: &'a str, address: &'a str) -> usize {
        let authority = leading(address, |c| !c.is_whitespace() && !"/\\?#\"'<>`".contains(c));
        let Some((login, host)) = authority.rsplit_once('@') else {
            return range_in(self.text, leading(authority, |c| is_in_name(c) || ".:".contains(c))).end;
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if values::is_token(user) || values::is_random(user) {
            self.add(Syntax::Login, scheme, user);
        }
        self.add(Syntax::Login, scheme, password);
        range_in(self.text, leading(host, |c| is_in_name(c) || ".:".contains(c))).end
    }

    fn scan_named_value(&mut self, name: &'a str, is_flag: bool, rest: &'a str) {
        if is_flag && self.program == "mysql" && name.starts_with('p') && name.len() > 1 {
            let start = range_in(self.text, name).start;
            if !before(self.text, start).ends_with("--") {
                let (password, _) = self.read_value(after(self.text, start + 1), false);
                return self.add(Syntax::Login, name, password);
            }
        }
        if is_flag && self.program != "mysql" && PASSWORD_FLAGS.contains(&(self.program, name)) {
            return self.scan_password_flag(name, rest);
        }
        if is_one_of(name, "cookie set-cookie") {
            return self.scan_cookies(name, rest);
        }
        let is_secret_name = names::is_secret_name(name);
        if !is_secret_name && !names::may_be_secret_name(name) {
            return;
        }
        let prefix = before(self.text, range_in(self.text, name).start);
        if is_secret_name
            && prefix.ends_with(['<', ':'])
            && let Some(element) = rest.strip_prefix('>')
        {
            let content = leading(element, |c| c != '<' && c != '\n');
            self.values_read_to = range_in(self.text, content).end;
            if after(element, content.len()).starts_with("</") {
                self.add(Syntax::Arrow, name, content.trim());
            }
            return;
        }
        let Some((syntax, rest)) = read_separator(rest) else { return };
        let (mut value, is_quoted) = self.read_value(rest, prefix.ends_with(['?', '&']));
        let is_yaml = syntax == Syntax::Field && !is_quoted && names::is_password_name(name) && starts_line(prefix);
        if is_yaml && !value.is_empty() && !is_code(value) {
            let line = leading(after(self.text, range_in(self.text, value).start), |c| !"\r\n".contains(c));
            value = line.split(" #").next().unwrap_or_default().trim_end();
            self.values_read_to = range_in(self.text, line).end;
        }
        let is_secret = match syntax {
            _ if !value.contains(char::is_alphanumeric) || !is_quoted && is_one_of(value, NOT_SECRETS) => false,
            Syntax::NextWord if value.starts_with(['-', '<']) || names::is_switch(name) => false,
            Syntax::NextWord if is_flag && (is_secret_name || is_one_of(name, "pass pwd")) => true,
            Syntax::NextWord => {
                let is_bearer = name.eq_ignore_ascii_case("bearer");
                let is_path = values::is_path_like(value) && !values::is_random(value);
                is_bearer && value.starts_with('$')
                    || (is_secret_name || is_bearer) && values::is_unlike_a_name(value) && !is_path
            }
            Syntax::Field | Syntax::Arrow if !is_quoted && is_code(value) => false,
            _ if is_secret_name => true,
            // `PWD=/home` and Go's `PASS: TestName` are not passwords.
            _ if is_one_of(name, "pass pwd") => (is_quoted || syntax == Syntax::Assignment) && !value.starts_with('/'),
            _ => values::is_random(value) && !value.contains(' ') && !values::is_path_like(value),
        };
        if is_secret {
            self.add(syntax, name, value);
        } else {
            // A value that is no secret may contain one, as in `key="token=abc"`. Only a short value is read twice.
            self.values_read_to = if value.len() <= 256 { 0 } else { self.values_read_to };
        }
    }

    /// The value that `rest` starts with, less its quotes and a scheme such as `Bearer`, and whether it had quotes.
    fn read_value(&mut self, rest: &'a str, is_in_query: bool) -> (&'a str, bool) {
        let (value, is_quoted) = if let Some(inside) = rest.strip_prefix("\\\"") {
            (leading(without_scheme(inside), |c| !"\\\"\n".contains(c)), true)
        } else if let Some(quote) = rest.chars().next().filter(|first| QUOTES.contains(first)) {
            let mut is_escaped = false;
            let is_inside = |c: char| {
                let ends = c == '\n' || c == quote && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                !ends
            };
            (leading(without_scheme(after(rest, 1)), is_inside), true)
        } else if rest.starts_with(['{', '[']) {
            (before(rest, 0), false)
        } else {
            let is_inside = |c: char| !(c.is_whitespace() || "\"';".contains(c) || is_in_query && c == '&');
            (leading(without_scheme(rest), is_inside).trim_end_matches([',', '\\']), false)
        };
        self.values_read_to = range_in(self.text, value).end;
        (value, is_quoted)
    }

    fn scan_password_flag(&mut self, flag: &'a str, rest: &'a str) {
        let Some((_, rest)) = read_separator(rest) else { return };
        match self.read_value(rest, false).0 {
            value if value.starts_with('-') => {}
            value if self.program == "curl" => {
                self.add(Syntax::Login, flag, value.split_once(':').unwrap_or_default().1)
            }
            value => self.add(Syntax::NextWord, flag, value),
        }
    }

    fn scan_cookies(&mut self, header: &'a str, rest: &'a str) {
        let Some((_, rest)) = read_separator(rest) else { return };
        let cookies = leading(rest.trim_start_matches(QUOTES), |c| !"\"'\r\n".contains(c));
        self.values_read_to = range_in(self.text, cookies).end;
        // After its first pair `Set-Cookie` has only attributes.
        let count = if header.eq_ignore_ascii_case("cookie") { usize::MAX } else { 1 };
        for pair in cookies.split(';').take(count) {
            let Some((name, value)) = pair.trim_start().split_once('=').filter(|(name, _)| !name.contains(' ')) else {
                self.values_read_to = if cookies.len() <= 256 { 0 } else { self.values_read_to };
                return;
            };
            if !name.is_empty() {
                self.add(Syntax::Field, header, leading(value, |c| !c.is_whitespace()));
            }
        }
    }
}

/// Reads what joins a name to its value. `rest` starts after the name, and what is returned starts at the value.
fn read_separator(rest: &str) -> Option<(Syntax, &str)> {
    let closed = after(rest, leading(rest, |c| "\\\"']".contains(c)).len());
    let is_quoted = closed.len() < rest.len();
    let spaced = closed.trim_start_matches(BLANKS);
    let has_space = spaced.len() < closed.len();
    let (syntax, value) = match spaced.as_bytes() {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] => (Syntax::Arrow, after(spaced, 2)),
        [b':' | b'?', b'=', ..] => (Syntax::Field, after(spaced, 2)),
        // What follows `NAME= ` is the command, and the value is empty.
        [b'=', ..] if !has_space && !is_quoted => return Some((Syntax::Assignment, after(spaced, 1))),
        [b'=', ..] => (Syntax::Field, after(spaced, 1)),
        [b':', ..] => (Syntax::Field, without_type(after(spaced, 1))),
        _ if is_quoted => return paired_value(spaced),
        _ if has_space => (Syntax::NextWord, spaced),
        _ => return None,
    };
    Some((syntax, value.trim_start_matches(BLANKS)))
}

/// The value in `key="NAME" value="..."`, `"name": "NAME", "value": "..."` or `("NAME", "...")`.
fn paired_value(rest: &str) -> Option<(Syntax, &str)> {
    let next = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(BLANKS);
    match next.strip_prefix('"').unwrap_or(next).strip_prefix("value") {
        Some(rest) => {
            let value = rest.strip_prefix('"').unwrap_or(rest).strip_prefix([':', '='])?;
            Some((Syntax::Field, value.trim_start_matches(BLANKS)))
        }
        None => (rest.starts_with(',') && next.starts_with(QUOTES)).then_some((Syntax::NextWord, next)),
    }
}

/// Skips the type in `password: str = "..."`.
fn without_type(rest: &str) -> &str {
    let typed = rest.trim_start_matches(BLANKS).trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '&');
    typed.strip_prefix(" = ").unwrap_or(rest)
}

pub(super) fn without_scheme(value: &str) -> &str {
    let scheme = leading(value, |c| c.is_ascii_alphabetic());
    match after(value, scheme.len()).strip_prefix(' ') {
        Some(credentials) if is_one_of(scheme, AUTH_SCHEMES) => credentials.trim_start_matches(BLANKS),
        _ => value,
    }
}

/// Whether this is a call, an index or a generic type, such as `os.getenv(` or `Option<String>`.
fn is_code(value: &str) -> bool {
    let callee = leading(value, |c| c.is_ascii_alphabetic() || "_.:&".contains(c));
    !callee.is_empty() && after(value, callee.len()).starts_with(['(', '[', '<']) && !values::is_password_like(value)
}

fn starts_line(prefix: &str) -> bool {
    let indent = trailing(prefix, |c| " \t-".contains(c));
    let prefix = before(prefix, prefix.len() - indent.len());
    prefix.is_empty() || prefix.ends_with('\n')
}
