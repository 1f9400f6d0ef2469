//! Keeps JSON from agents and callers shallow enough to be read back.
//!
//! serde_json writes at any depth but reads only 127 levels, and a record or a reply adds a few of its own around a value.

use serde_json::Value;

use super::limits::JSON_DEPTH;

pub fn is_too_deep(value: &Value) -> bool {
    has_more_levels(value, JSON_DEPTH)
}

/// Whether serde_json gave up at its own bound on nesting. Only the text of its error tells.
pub fn is_past_parser(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// Replaces each array and object that lies past the limit with a string that says so.
pub fn cut(value: &mut Value) {
    cut_below(value, JSON_DEPTH);
}

/// Completes a sentence about a value that is too deep.
pub fn excess() -> String {
    format!("is nested past the limit of {JSON_DEPTH} levels")
}

fn has_more_levels(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| has_more_levels(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| has_more_levels(field, levels - 1)),
        _ => false,
    }
}

fn cut_below(value: &mut Value, levels: usize) {
    match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => *value = format!("… (the rest {})", excess()).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_below(item, levels - 1)),
        Value::Object(fields) => fields.values_mut().for_each(|field| cut_below(field, levels - 1)),
        _ => {}
    }
}
