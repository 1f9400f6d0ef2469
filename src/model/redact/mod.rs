//! Keeps secrets in tool input and output, previews and logs off the disk. Prompts and answers never come here.
//!
//! [`find`] says what looks like a secret. Output loses all of that. A preview loses only the part of it that
//! [`approval`] is sure does nothing, because an approver must see what a command will do.

mod approval;
mod find;
mod json;
mod names;
mod private_key;
mod shell;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub use names::is_secret_name;

pub const HIDDEN: &str = "[redacted]";
const QUOTES: [char; 2] = ['"', '\''];

/// For output and logs, which nobody runs.
pub fn text(text: &str) -> Cow<'_, str> {
    Stream::default().line(text)
}

/// As [`text`], for output that comes a line at a time: a private key spans many.
#[derive(Default)]
pub struct Stream {
    in_private_key: bool,
}

impl Stream {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut secrets = private_key::in_output(line, &mut self.in_private_key);
        secrets.extend(find::secrets(line).into_iter().map(|found| found.value));
        hide(line, secrets)
    }
}

/// For what someone is asked to approve: every program, path and operand stays in sight, even if it looks like a secret.
pub fn preview(text: &str) -> Cow<'_, str> {
    hide(text, approval::inert_secrets(text))
}

/// Redacts a tool's input in place, as carefully as a [`preview`], and says whether anything was hidden.
pub fn input(value: &mut Value) -> bool {
    json::redact(value)
}

/// Replaces each of `secrets`. Those that overlap become one.
fn hide(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    secrets.sort_by_key(|secret| secret.start);
    let (mut shown, mut copied) = (String::new(), 0);
    for secret in secrets {
        if let Some(before) = text.get(copied..secret.start) {
            shown.extend([before, HIDDEN]);
        }
        copied = copied.max(secret.end);
    }
    if shown.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(shown + after(text, copied)) }
}

/// Where `part`, which is a slice of `text`, lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}

fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or_default()
}

fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

/// The longest start of `text` whose characters are all `wanted`.
fn leading(text: &str, mut wanted: impl FnMut(char) -> bool) -> &str {
    text.split(|c| !wanted(c)).next().unwrap_or_default()
}

/// The longest end of `text` whose characters are all `wanted`.
fn trailing(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    text.rsplit(|c| !wanted(c)).next().unwrap_or_default()
}

/// Whether `word` is in a list that is separated by spaces. Case is ignored.
fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests;
