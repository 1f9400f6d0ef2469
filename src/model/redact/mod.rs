//! Hides secrets in tool input and output, previews and logs. Prompts and answers never come here.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::tail;

pub const HIDDEN: &str = "[redacted]";

/// How the name of a secret ends, once it is in lower case and has no `_` or `-`.
const SECRET_ENDINGS: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
];

/// A line with none of these holds no secret that we know, which spares most lines the slow search.
const CUES: [&str; 8] = ["token", "secret", "passw", "key", "credential", "authorization", "bearer", "sk-"];

/// A secret by its looks, or a name and what leads up to its value.
static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?xi)
          \bbearer[\ \t]+ (?<bearer>[a-z0-9._~+/=-]{8,})
        | \b(?<key>sk-[a-z0-9_-]{16,})
        | (?<name>[a-z0-9_-]*(?:token|secret|passwd|password|key|credentials?|authorization))
          (?<link>["']?[\ \t]*[=:][\ \t]*["']?) (?:(?:bearer|basic|token)[\ \t]+)?"#,
    )
    .ok()
});

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// For output and logs, which nobody runs.
pub fn text(text: &str) -> Cow<'_, str> {
    hide(text, None, &mut false)
}

/// As [`text`], for output that comes a line at a time: a private key spans many.
#[derive(Default)]
pub struct Stream {
    in_private_key: bool,
}

impl Stream {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        hide(line, None, &mut self.in_private_key)
    }
}

/// For what someone is asked to approve: whatever a shell might run stays in sight, even if it looks like a secret.
pub fn preview(text: &str) -> Cow<'_, str> {
    hide(text, Some(&Script { text, run_variables: OnceCell::new() }), &mut false)
}

/// Redacts a tool's input in place, and says whether anything was hidden.
pub fn input(value: &mut Value) -> bool {
    match value {
        Value::String(string) => match preview(string) {
            Cow::Owned(hidden) => {
                *string = hidden;
                true
            }
            Cow::Borrowed(_) => false,
        },
        Value::Array(items) => items.iter_mut().fold(false, |any, item| input(item) | any),
        Value::Object(fields) => {
            // Variables and headers also come as `{"name": ..., "value": ...}`.
            let names_secret = fields.get("name").and_then(Value::as_str).is_some_and(is_secret_name);
            let mut any = false;
            for (name, field) in fields {
                let is_secret = is_secret_name(name) || names_secret && name == "value";
                if is_secret && field.as_str().is_some_and(|text| !text.contains(['$', '`'])) {
                    (*field, any) = (HIDDEN.into(), true);
                } else {
                    any |= input(field);
                }
            }
            any
        }
        _ => false,
    }
}

/// Text that a shell may run.
struct Script<'a> {
    text: &'a str,
    run_variables: OnceCell<BTreeSet<&'a str>>,
}

impl Script<'_> {
    /// Whether this variable is expanded where a command would stand.
    fn runs(&self, variable: &str) -> bool {
        let at_command = |(at, _)| {
            let (before, expansion) = self.text.split_at_checked(at)?;
            let name = expansion.get(1..)?.trim_start_matches('{').split(|c| !is_in_variable_name(c)).next()?;
            starts_command(before).then_some(name)
        };
        self.run_variables
            .get_or_init(|| self.text.match_indices('$').filter_map(at_command).collect())
            .contains(variable)
    }
}

fn is_in_variable_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn hide<'a>(whole: &'a str, script: Option<&Script<'_>>, in_private_key: &mut bool) -> Cow<'a, str> {
    let mut shown = String::new();
    for line in whole.split_inclusive('\n') {
        let marks_key = line.contains("PRIVATE KEY-----");
        if marks_key || *in_private_key {
            // JSON holds a key on one line.
            let parts: Vec<_> = line.split("\\n").map(|part| hide_key_material(part, script.is_some())).collect();
            hide_secrets(&parts.join("\\n"), script, &mut shown);
        } else {
            hide_secrets(line, script, &mut shown);
        }
        if marks_key {
            *in_private_key = !line.contains("-----END");
        }
    }
    if shown == whole { Cow::Borrowed(whole) } else { Cow::Owned(shown) }
}

/// A line of a private key, which may have a line number or a diff's sign before it.
fn hide_key_material(line: &str, may_run: bool) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let ends_word = |c: char| if may_run { c.is_whitespace() } else { !is_base64(c) };
    let is_material = |word: &&str| match word.len() {
        _ if word.is_empty() || !word.chars().all(is_base64) => false,
        // `reboot` is base64 too, so where it may run only a key's exact width counts.
        width if may_run => matches!(width, 64 | 70) && !word.contains("///"),
        width => width >= 16 || *word == line.trim(),
    };
    let mut shown = String::new();
    for piece in line.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        let unsigned = word.strip_prefix(['+', '-']).filter(|_| may_run);
        match unsigned.into_iter().chain([word]).find(is_material) {
            Some(material) => shown.push_str(&piece.replacen(material, HIDDEN, 1)),
            None => shown.push_str(piece),
        }
    }
    shown
}

fn hide_secrets(line: &str, script: Option<&Script<'_>>, shown: &mut String) {
    let (mut copied, mut searched) = (0, 0);
    let pattern = if has_cue(line) { SECRET.as_ref() } else { None };
    while let Some(found) = pattern.and_then(|pattern| pattern.captures_at(line, searched)) {
        if let Some(secret) = secret_of(&found, line, script) {
            shown.extend([line.get(copied..secret.start).unwrap_or_default(), HIDDEN]);
            (copied, searched) = (secret.end, secret.end);
        } else {
            // What follows a name may still be a secret by its looks.
            searched = found.name("link").or(found.get(0)).map_or(line.len(), |part| part.end());
        }
    }
    shown.push_str(line.get(copied..).unwrap_or_default());
}

fn has_cue(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    CUES.iter().any(|cue| line.contains(cue))
}

/// The part of `line` that is to be hidden for this match, if any.
fn secret_of(found: &Captures<'_>, line: &str, script: Option<&Script<'_>>) -> Option<Range<usize>> {
    if let Some(secret) = found.name("bearer").or(found.name("key")) {
        let may_run = script.is_some() && starts_command(line.get(..secret.start())?);
        return (!may_run).then(|| secret.range());
    }
    let name = found.name("name").filter(|name| is_secret_name(name.as_str()))?;
    let start = found.get(0)?.end();
    let (before, link, rest) = (line.get(..name.start())?, line.get(name.end()..start)?, line.get(start..)?);
    let value = match script {
        None => whole_value(link, rest),
        Some(script) => {
            let value = inert_value(rest);
            if script.runs(name.as_str()) || could_be_command(before, link, value) { "" } else { value }
        }
    };
    (!value.is_empty()).then_some(start..start + value.len())
}

/// Up to its closing quote, or else to the end of the word.
fn whole_value<'a>(link: &str, rest: &'a str) -> &'a str {
    let Some(quote) = link.chars().last().filter(|last| ['"', '\''].contains(last)) else {
        let word = rest.split(|c: char| c.is_whitespace() || "\"';".contains(c)).next();
        return word.filter(|word| !word.starts_with(['{', '['])).unwrap_or_default();
    };
    let mut escaped = false;
    let ends = |c: char| {
        let ends = c == '\n' || c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    };
    rest.split(ends).next().unwrap_or_default()
}

/// As far as it means nothing to a shell, so that no substitution or second command is inside it.
fn inert_value(rest: &str) -> &str {
    rest.split(|c: char| !c.is_ascii_alphanumeric() && !"._~+/=@%:,!^#*-".contains(c)).next().unwrap_or_default()
}

/// Whether the value of a secret's name could be what a shell runs. `before` ends where that name begins.
fn could_be_command(before: &str, link: &str, value: &str) -> bool {
    // After a space a shell sees a new word. A quoted header or literal is one word.
    let opens_quote = link.split(['=', ':']).nth(1).is_some_and(|after| after.contains(['"', '\'']));
    let is_own_word = link.contains([' ', '\t']) && !before.ends_with(['"', '\'']) && !opens_quote;
    // Such as `./token=/../program`, which is no assignment.
    let is_path = value.contains('/') && (before.ends_with('/') || link == ":" && starts_command(before));
    is_own_word || is_path
}

/// Whether a shell could take the word after `before` for a command or a path to one.
fn starts_command(before: &str) -> bool {
    const RUNNERS: [&str; 17] = [
        "eval", "exec", "sudo", "env", "-c", "-lc", "sh", "bash", "source", ".", "then", "do", "else", "xargs",
        "command", "time", "nohup",
    ];
    let is_new_word = before.ends_with([' ', '\t']);
    let before = before.trim_end_matches([' ', '\t', '"', '\'']);
    // Bounded, so that a long line without spaces is not searched again for each match in it.
    let word = tail(before, 256).rsplit([' ', '\t', ';', '\n']).next().unwrap_or_default();
    before.is_empty()
        || before.ends_with([';', '&', '|', '(', '{', '`', '\n', '/', '!'])
        || RUNNERS.contains(&word)
        || is_new_word && word.starts_with(is_in_variable_name) && word.contains('=')
}

#[cfg(test)]
mod tests;
