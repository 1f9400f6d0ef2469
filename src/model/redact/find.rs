//! Finds what looks like a secret, in one pass over the words of a text.

use std::ops::Range;

use super::names::{self, is_in_name};
use super::{QUOTES, after, before, is_one_of, leading, range_in, trailing, values};

const BLANKS: [char; 2] = [' ', '\t'];

/// What stands after the name of a secret in code, help texts and prose, and is none.
const NOT_SECRETS: &str = "true false null nil none undefined string str bool boolean int required optional \
                           to is or and for the in if was flag option argument";

const AUTH_SCHEMES: &str = "bearer basic token bot digest negotiate ntlm apikey oauth";

/// Short flags that take a password only after a certain word, which is usually the program.
const PASSWORD_FLAGS: [(&str, &str); 6] =
    [("curl", "u"), ("curl", "user"), ("sshpass", "p"), ("login", "p"), ("redis-cli", "a"), ("mysql", "p")];

pub(super) struct Found<'a> {
    pub clue: Clue,
    /// The word that gave the secret away: its name, its flag, its URL's scheme, or the token itself.
    pub name: &'a str,
    pub value: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clue {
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

/// In the order of their names. Values may overlap.
pub(super) fn secrets(text: &str) -> Vec<Found<'_>> {
    let mut search = Search { text, found: Vec::new(), values_read_to: 0, program: "" };
    let mut at = 0;
    while let Some(gap) = after(text, at).find(|c| is_in_name(c) || matches!(c, '\\' | '\x1b' | '\n')) {
        at = search.step(at + gap);
    }
    search.found
}

struct Search<'a> {
    text: &'a str,
    found: Vec<Found<'a>>,
    /// A name inside another's value is not followed up, or `token=token=...` would take quadratic time.
    values_read_to: usize,
    /// The last word on this line that is in [`PASSWORD_FLAGS`].
    program: &'static str,
}

impl<'a> Search<'a> {
    /// Looks at the word or escape at `at`, and returns where the search goes on.
    fn step(&mut self, at: usize) -> usize {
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
            self.found.push(Found { clue: Clue::Token, name, value: start..start + length });
            return end.max(start + length);
        }
        if let Some(address) = after(self.text, end).strip_prefix("://") {
            return self.url(name, address);
        }
        if let Some((program, _)) = PASSWORD_FLAGS.iter().find(|(program, _)| *program == name) {
            self.program = program;
        }
        if at >= self.values_read_to {
            self.named(name, name.len() < word.len(), after(self.text, end));
        }
        end
    }

    fn add(&mut self, clue: Clue, name: &'a str, value: &str) {
        if !value.is_empty() && !value.starts_with(super::HIDDEN) {
            self.found.push(Found { clue, name, value: range_in(self.text, value) });
        }
    }

    /// Returns where the host ends, since nothing in a host's name is a secret.
    fn url(&mut self, scheme: &'a str, address: &'a str) -> usize {
        let authority = leading(address, |c| !c.is_whitespace() && !"/\\?#\"'<>`".contains(c));
        let Some((login, host)) = authority.rsplit_once('@') else {
            return range_in(self.text, leading(authority, |c| is_in_name(c) || ".:".contains(c))).end;
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if values::is_token(user) || values::is_random(user) {
            self.add(Clue::Login, scheme, user);
        }
        self.add(Clue::Login, scheme, password);
        range_in(self.text, leading(host, |c| is_in_name(c) || ".:".contains(c))).end
    }

    fn named(&mut self, name: &'a str, is_flag: bool, rest: &'a str) {
        if is_flag && self.program == "mysql" && name.starts_with('p') && name.len() > 1 {
            let start = range_in(self.text, name).start;
            if !before(self.text, start).ends_with("--") {
                let (password, _) = self.value(after(self.text, start + 1), false);
                return self.add(Clue::Login, name, password);
            }
        }
        if is_flag && self.program != "mysql" && PASSWORD_FLAGS.contains(&(self.program, name)) {
            return self.password_flag(name, rest);
        }
        if is_one_of(name, "cookie set-cookie") {
            return self.cookies(name, rest);
        }
        let is_sure = names::is_secret_name(name);
        if !is_sure && !names::may_be_secret_name(name) {
            return;
        }
        let lead = before(self.text, range_in(self.text, name).start);
        if let Some(element) = rest.strip_prefix('>').filter(|_| is_sure && lead.ends_with(['<', ':'])) {
            let content = leading(element, |c| c != '<' && c != '\n');
            self.values_read_to = range_in(self.text, content).end;
            if after(element, content.len()).starts_with("</") {
                self.add(Clue::Arrow, name, content.trim());
            }
            return;
        }
        let Some((clue, rest)) = link(rest) else { return };
        let (mut value, is_quoted) = self.value(rest, lead.ends_with(['?', '&']));
        let is_yaml = clue == Clue::Field && !is_quoted && names::is_password_name(name) && starts_line(lead);
        if is_yaml && !value.is_empty() && !is_code(value) {
            let line = leading(after(self.text, range_in(self.text, value).start), |c| !"\r\n".contains(c));
            value = line.split(" #").next().unwrap_or_default().trim_end();
            self.values_read_to = range_in(self.text, line).end;
        }
        let is_secret = match clue {
            _ if !value.contains(char::is_alphanumeric) || !is_quoted && is_one_of(value, NOT_SECRETS) => false,
            Clue::NextWord if value.starts_with(['-', '<']) || names::is_switch(name) => false,
            Clue::NextWord if is_flag && (is_sure || is_one_of(name, "pass pwd")) => true,
            Clue::NextWord => {
                let is_bearer = name.eq_ignore_ascii_case("bearer");
                let is_path = values::is_path_like(value) && !values::is_random(value);
                is_bearer && value.starts_with('$')
                    || (is_sure || is_bearer) && values::is_unlike_a_name(value) && !is_path
            }
            Clue::Field | Clue::Arrow if !is_quoted && is_code(value) => false,
            _ if is_sure => true,
            // `PWD=/home` and Go's `PASS: TestName` are not passwords.
            _ if is_one_of(name, "pass pwd") => (is_quoted || clue == Clue::Assignment) && !value.starts_with('/'),
            _ => values::is_random(value) && !value.contains(' ') && !values::is_path_like(value),
        };
        if is_secret {
            self.add(clue, name, value);
        } else {
            // What was no secret may hold one, as in `key="token=abc"`. Only a short value is read twice.
            self.values_read_to = if value.len() <= 256 { 0 } else { self.values_read_to };
        }
    }

    /// The value that `rest` starts with, less its quotes and a scheme such as `Bearer`, and whether it had quotes.
    fn value(&mut self, rest: &'a str, is_in_query: bool) -> (&'a str, bool) {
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

    fn password_flag(&mut self, flag: &'a str, rest: &'a str) {
        let Some((_, rest)) = link(rest) else { return };
        match self.value(rest, false).0 {
            value if value.starts_with('-') => {}
            value if self.program == "curl" => self.add(Clue::Login, flag, value.split_once(':').unwrap_or_default().1),
            value => self.add(Clue::NextWord, flag, value),
        }
    }

    fn cookies(&mut self, header: &'a str, rest: &'a str) {
        let Some((_, rest)) = link(rest) else { return };
        let jar = leading(rest.trim_start_matches(QUOTES), |c| !"\"'\r\n".contains(c));
        self.values_read_to = range_in(self.text, jar).end;
        // After its first pair `Set-Cookie` has only attributes.
        let count = if header.eq_ignore_ascii_case("cookie") { usize::MAX } else { 1 };
        for pair in jar.split(';').take(count) {
            let Some((name, value)) = pair.trim_start().split_once('=').filter(|(name, _)| !name.contains(' ')) else {
                self.values_read_to = if jar.len() <= 256 { 0 } else { self.values_read_to };
                return;
            };
            if !name.is_empty() {
                self.add(Clue::Field, header, leading(value, |c| !c.is_whitespace()));
            }
        }
    }
}

/// Reads what joins a name to its value. `rest` starts after the name, and what is returned starts at the value.
fn link(rest: &str) -> Option<(Clue, &str)> {
    let closed = after(rest, leading(rest, |c| "\\\"']".contains(c)).len());
    let is_quoted = closed.len() < rest.len();
    let spaced = closed.trim_start_matches(BLANKS);
    let has_space = spaced.len() < closed.len();
    let (clue, value) = match spaced.as_bytes() {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] => (Clue::Arrow, after(spaced, 2)),
        [b':' | b'?', b'=', ..] => (Clue::Field, after(spaced, 2)),
        // What follows `NAME= ` is the command, and the value is empty.
        [b'=', ..] if !has_space && !is_quoted => return Some((Clue::Assignment, after(spaced, 1))),
        [b'=', ..] => (Clue::Field, after(spaced, 1)),
        [b':', ..] => (Clue::Field, without_type(after(spaced, 1))),
        _ if is_quoted => return paired_value(spaced),
        _ if has_space => (Clue::NextWord, spaced),
        _ => return None,
    };
    Some((clue, value.trim_start_matches(BLANKS)))
}

/// The value in `key="NAME" value="..."`, `"name": "NAME", "value": "..."` or `("NAME", "...")`.
fn paired_value(rest: &str) -> Option<(Clue, &str)> {
    let next = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(BLANKS);
    match next.strip_prefix('"').unwrap_or(next).strip_prefix("value") {
        Some(rest) => {
            let value = rest.strip_prefix('"').unwrap_or(rest).strip_prefix([':', '='])?;
            Some((Clue::Field, value.trim_start_matches(BLANKS)))
        }
        None => (rest.starts_with(',') && next.starts_with(QUOTES)).then_some((Clue::NextWord, next)),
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

fn starts_line(lead: &str) -> bool {
    let indent = trailing(lead, |c| " \t-".contains(c));
    let lead = before(lead, lead.len() - indent.len());
    lead.is_empty() || lead.ends_with('\n')
}
