//! Redacts a tool's input, in which the name of a member says what its value is.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::hide::{HIDDEN, hide};
use super::{approval, find, names, shell, values};

/// Redacts a tool's input in place, as carefully as a preview, and says whether anything was hidden.
pub fn input(input: &mut Value) -> bool {
    let mut operands = BTreeSet::new();
    collect_operands(input, &mut operands);
    redact_member("", input, &operands)
}

/// A command in one member may expand a variable that another member sets.
fn collect_operands(value: &Value, operands: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if text.contains('$') => {
            operands.extend(approval::operand_variables(text).into_iter().map(str::to_owned));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_operands(item, operands)),
        Value::Object(fields) => fields.values().for_each(|field| collect_operands(field, operands)),
        _ => {}
    }
}

fn redact_member(name: &str, value: &mut Value, operands: &BTreeSet<String>) -> bool {
    match value {
        Value::String(_) if operands.contains(name) => false,
        Value::String(text) if is_credential(name, text) => {
            *text = HIDDEN.to_owned();
            true
        }
        Value::String(text) => match approval::preview(text) {
            Cow::Owned(shown) => {
                *text = shown;
                true
            }
            Cow::Borrowed(_) => false,
        },
        Value::Array(items) if names::is_command_name(name) && items.iter().all(Value::is_string) => {
            redact_arguments(items)
        }
        Value::Array(items) => items.iter_mut().fold(false, |any, item| redact_member(name, item, operands) | any),
        Value::Object(fields) => {
            // Variables and headers also come as `{"name": ..., "value": ...}`.
            let own_name = fields.get("name").and_then(Value::as_str).map(str::to_owned);
            fields.iter_mut().fold(false, |any, (name, field)| {
                let name = if name == "value" { own_name.as_deref().unwrap_or(name) } else { name };
                redact_member(name, field, operands) | any
            })
        }
        _ => false,
    }
}

/// Whether the whole of a member's value is a credential, and neither a path nor a command.
fn is_credential(name: &str, text: &str) -> bool {
    if name.eq_ignore_ascii_case("cookie") {
        return text.split("; ").all(|pair| pair.contains('=') && pair.chars().all(approval::is_inert));
    }
    if !names::is_secret_name(name) {
        let is_data = !name.is_empty() && !names::is_path_name(name) && !names::is_command_name(name);
        return is_data && values::is_token(text) || names::may_be_secret_name(name) && is_random_word(text);
    }
    let value = find::without_scheme(text);
    let has_scheme = value.len() < text.len();
    let is_plain = |word: &str| {
        let is_inert = word.chars().all(|c| approval::is_inert(c) || c == '?');
        is_inert && !word.starts_with('-') && !shell::is_program(word) && (has_scheme || !values::is_path_like(word))
    };
    !value.is_empty() && value.split(' ').all(is_plain)
}

fn is_random_word(text: &str) -> bool {
    values::is_random(text) && !values::is_path_like(text) && text.chars().all(approval::is_inert)
}

/// Redacts the words of a command together, because a flag and its value are two items.
fn redact_arguments(items: &mut [Value]) -> bool {
    let line = items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
    let mut secrets = approval::inert_secrets(&line);
    secrets.sort_by_key(|secret| secret.start);
    let (any, mut secrets, mut start) = (!secrets.is_empty(), secrets.into_iter().peekable(), 0);
    for item in items {
        let Value::String(text) = item else { continue };
        let end = start + text.len();
        let own = std::iter::from_fn(|| secrets.next_if(|secret| secret.start < end));
        let own = own.map(|secret| secret.start.saturating_sub(start)..secret.end.saturating_sub(start)).collect();
        *text = hide(text, own).into_owned();
        start = end + 1;
    }
    any
}
