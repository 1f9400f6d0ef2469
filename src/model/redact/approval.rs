//! Redacts what someone is asked to approve. It hides only the inert secrets: those that surely are neither run nor
//! taken for a file. Whatever is in doubt stays visible.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::find::{self, Match, Syntax};
use super::hide::hide;
use super::names::{self, is_in_name};
use super::private_key;
use super::shell::{self, Word};
use super::slices::{QUOTES, after, before, is_one_of, leading, range_in, trailing};
use super::values::{is_password_like, is_path_like, is_token, is_unlike_a_name};
use crate::model::head;

/// Every program, path and operand stays visible, even if it looks like a secret.
pub fn preview(text: &str) -> Cow<'_, str> {
    hide(text, inert_secrets(text))
}

/// The first `bytes` of the [`preview`]. If it were cut first, the start of a secret might not be recognised.
pub fn preview_excerpt(whole: &str, bytes: usize) -> String {
    head(&preview(whole), bytes).to_owned()
}

pub(super) fn inert_secrets(text: &str) -> Vec<Range<usize>> {
    let found = find::secrets(text);
    let mut secrets = private_key::in_preview(text);
    if !secrets.is_empty() {
        let mut words = shell::words(text).peekable();
        secrets.retain(|key| {
            while words.next_if(|word| word.range.end <= key.start).is_some() {}
            words.peek().is_some_and(|word| !word.command.takes_files && !word.may_precede_program())
        });
    }
    if !found.is_empty() {
        let occurrences = occurrences(text, &found);
        let uses = Uses::of(text, &occurrences);
        secrets.extend(
            occurrences
                .iter()
                .filter_map(|occurrence| occurrence.inert_value(&uses))
                .map(|value| range_in(text, value)),
        );
    }
    secrets
}

/// The variables that `text` expands where their value may be a program, a path or an operand.
pub(super) fn operand_variables(text: &str) -> BTreeSet<&str> {
    Uses::of(text, &occurrences(text, &find::secrets(text))).operands
}

/// Whether a shell reads this character as itself, and as part of the same word.
pub(super) fn is_inert(c: char) -> bool {
    c.is_alphanumeric() || "._~+/=@%:,!^#*-".contains(c)
}

/// A secret, and the shell word that its name is in.
struct Occurrence<'a> {
    text: &'a str,
    found: &'a Match<'a>,
    word: Word<'a>,
    /// That word has an `=`, so it may be an assignment with the program after it.
    has_equals: bool,
}

fn occurrences<'a>(text: &'a str, found: &'a [Match<'a>]) -> Vec<Occurrence<'a>> {
    let (mut occurrences, mut found) = (Vec::new(), found.iter().peekable());
    for word in shell::words(text) {
        let has_equals = text.get(word.range.clone()).is_some_and(|word| word.contains('='));
        while let Some(found) = found.next_if(|found| range_in(text, found.name).start < word.range.end) {
            occurrences.push(Occurrence { text, found, word: word.clone(), has_equals });
        }
    }
    occurrences
}

impl<'a> Occurrence<'a> {
    fn before_name(&self) -> &'a str {
        before(self.text, range_in(self.text, self.found.name).start)
    }

    fn before_value(&self) -> &'a str {
        before(self.text, self.found.value.start)
    }

    /// What is between the name and the value.
    fn separator(&self) -> &'a str {
        self.text.get(range_in(self.text, self.found.name).end..self.found.value.start).unwrap_or_default()
    }

    /// Whether the name opens a quoted string that the value is in too, as in `'Authorization: Bearer VALUE'`.
    fn is_header(&self) -> bool {
        let opens_quote = !self.word.is_quoted || self.word.command.fetches;
        self.found.syntax == Syntax::Field
            && opens_quote
            && self.before_name().ends_with(QUOTES)
            && (self.found.name.eq_ignore_ascii_case("cookie") || !self.separator().contains(QUOTES))
            && (self.word.command.fetches || self.word.previous.starts_with('-') && !self.word.may_precede_program())
    }

    /// Whether the value is neither run nor taken for a file, whatever it looks like.
    fn is_inert(&self) -> bool {
        let Self { word, found, .. } = self;
        let is_xml = found.syntax == Syntax::Arrow && self.separator() == ">";
        let is_in_path = self.before_name().ends_with('/') && found.syntax != Syntax::Login;
        if word.command.takes_files || word.is_redirection && !is_xml || is_in_path {
            return false;
        }
        match found.syntax {
            Syntax::Token | Syntax::Login => true,
            // An interpreter's first operand is its script.
            Syntax::Assignment => !is_one_of(shell::program(word.previous), "sh bash python python3 node exec"),
            _ if self.is_header() => true,
            _ if self.has_equals || word.may_precede_program() && !is_xml => false,
            Syntax::NextWord => !word.command.prompts_for_password,
            Syntax::Field => true,
            // In `echo name => file` the arrow does redirect.
            Syntax::Arrow => !word.command.prints,
        }
    }

    /// The part of the value that can be hidden.
    fn inert_value(&self, uses: &Uses<'_>) -> Option<&'a str> {
        let Match { syntax, name, .. } = *self.found;
        let whole = self.text.get(self.found.value.clone())?;
        let is_quoted = self.before_value().ends_with(QUOTES);
        let is_literal = self.separator() == "='" && !self.word.is_quoted && !self.before_name().ends_with(QUOTES);
        let value = leading(whole, |c| is_inert(c) || is_literal && "$&?".contains(c));
        let rest = after(self.text, self.found.value.start + value.len());
        // Hiding the start of a call, a path or a quoted command would hide what it is.
        let is_whole = value.len() == whole.len() && !rest.starts_with(['(', '['])
            || !is_quoted && rest.starts_with(['&', '|', ')', '`', '<', '>'])
            || !is_quoted && syntax == Syntax::Assignment && rest.starts_with("$(");
        let word_continues =
            rest.strip_prefix(QUOTES).is_some_and(|rest| rest.starts_with(|c| is_in_name(c) || c == '/'));
        if value.is_empty() || !is_whole || word_continues || !self.is_inert() || uses.operands.contains(name) {
            return None;
        }
        let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n']) || rest.starts_with(" #");
        let is_secret = match syntax {
            Syntax::Token => self.is_inert_token(rest, uses),
            Syntax::Login => !value.contains('/'),
            _ if self.is_header() => !value.starts_with(['/', '.', '~']) && !shell::is_program(value),
            _ if is_path_like(value) || shell::is_program(value) => false,
            _ if (uses.is_indirect || uses.mentions.contains(name)) && !is_unlike_a_name(value) => false,
            Syntax::NextWord if self.word.command.has_only_operands => is_token(value),
            Syntax::NextWord | Syntax::Arrow => is_password_like(value),
            // `host:path` and `image:tag` have no space.
            Syntax::Field if self.separator() == ":" => false,
            // Without quotes `token = other` and `call(token=other)` are code.
            Syntax::Field => is_quoted || is_token(value) || is_password_like(value) && ends_line,
            Syntax::Assignment => {
                let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
                let is_argument = ["--", "?", "&"].iter().any(|start| self.before_name().ends_with(start));
                is_quoted || is_variable || is_argument || is_password_like(value)
            }
        };
        is_secret.then_some(value)
    }

    /// A file can be named like a token, so a token is hidden only where something says that it is used as one.
    fn is_inert_token(&self, rest: &str, uses: &Uses<'_>) -> bool {
        let Word { command, previous, .. } = self.word;
        let prefix = self.before_value();
        let is_in_path = rest.starts_with(['/', '@', ':']) && !command.fetches
            || rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_in_name));
        if is_in_path || prefix.ends_with('.') {
            return false;
        }
        let unquoted = prefix.trim_end_matches(['"', '\'', '\\']);
        let trimmed = unquoted.trim_end_matches(' ');
        let is_spaced = trimmed.len() < unquoted.len();
        let name = trailing(trimmed.trim_end_matches([' ', '=', ':', '(', '"', '\'', '\\']), is_in_name);
        let is_data = !names::is_path_name(name) && !names::is_command_name(name) && !uses.operands.contains(name);
        match trimmed.chars().next_back() {
            // `NAME= word` runs the word.
            Some('=') if is_spaced && !trimmed.ends_with(" =") => false,
            Some(':') if is_spaced && previous.contains('=') => false,
            Some('=' | ':') if is_spaced => is_data && previous.ends_with(['=', ':']) && !command.runs_operand,
            Some('=') => is_data,
            // An argument of a constructor, or of a call that logs in.
            Some('(') => name.starts_with(|c: char| c.is_ascii_uppercase()) && is_data || is_one_of(name, "login auth"),
            _ if previous.is_empty() || self.word.may_precede_program() => false,
            _ if command.prints => !command.is_nested && !uses.is_indirect,
            _ => command.logs_in && !command.runs_operand || command.fetches && is_request_flag(previous),
        }
    }
}

/// Whether an HTTP client sends the word after this flag, and does not take it for a file or an address.
fn is_request_flag(flag: &str) -> bool {
    ["-H", "--header", "-d", "--data", "-u", "--user"].contains(&flag)
}

/// What else a text does with the names of its secrets.
#[derive(Default)]
struct Uses<'a> {
    /// Variables that are expanded where their value may be a program, a path or an operand.
    operands: BTreeSet<&'a str>,
    /// Names that occur again without a `$`, as in `environ["TOKEN"]`.
    mentions: BTreeSet<&'a str>,
    /// Data becomes a command somewhere, so any value may end up being run.
    is_indirect: bool,
}

impl<'a> Uses<'a> {
    fn of(text: &'a str, occurrences: &[Occurrence<'_>]) -> Self {
        let names: BTreeSet<_> = occurrences.iter().map(|occurrence| occurrence.found.name).collect();
        let named_at: BTreeSet<_> =
            occurrences.iter().map(|occurrence| range_in(text, occurrence.found.name).end).collect();
        let is_credential = |occurrence: &&Occurrence<'_>| {
            let is_assigned =
                occurrence.found.syntax == Syntax::Assignment && !occurrence.before_name().ends_with("--");
            !is_assigned && occurrence.is_inert()
        };
        let credentials_at: BTreeSet<_> =
            occurrences.iter().filter(is_credential).map(|it| it.found.value.start).collect();
        let mut uses = Self { is_indirect: text.contains("${!") || text.contains("$_"), ..Self::default() };
        let mut printed = Vec::new();
        for word in shell::words(text) {
            let (spelling, command) = (text.get(word.range.clone()).unwrap_or_default(), word.command);
            let program = shell::program(spelling);
            uses.is_indirect |= is_one_of(program, "eval xargs printenv")
                || command.is_piped && is_one_of(program, "sh bash dash zsh python python3 node perl");
            let is_sent = command.fetches && is_request_flag(word.previous) && !spelling.contains('@');
            let is_printed = command.prints && !command.is_nested && !word.is_redirection;
            for name in spelling.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|it| !it.is_empty()) {
                let range = range_in(text, name);
                let prefix = before(text, range.start);
                match prefix.strip_suffix('{').unwrap_or(prefix).strip_suffix('$') {
                    Some(prefix) if credentials_at.contains(&prefix.len()) || is_sent && !command.takes_files => {}
                    Some(_) if is_printed => printed.push(name),
                    Some(_) => drop(uses.operands.insert(name)),
                    None if names.contains(name) && !named_at.contains(&range.end) => drop(uses.mentions.insert(name)),
                    None => {}
                }
            }
        }
        if uses.is_indirect {
            uses.operands.extend(printed);
        }
        uses
    }
}
