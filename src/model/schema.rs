//! The limits of a schema that can be checked without compiling it.

use serde_json::Value;

use super::limits::SCHEMA_VALUES;
use super::{Code, Failure, nesting};

/// `name` is what messages call it.
pub fn check_size(schema: &Value, name: &str) -> Result<(), Failure> {
    if nesting::is_too_deep(schema) {
        Err(too_large(format!("{name} {}", nesting::excess())))
    } else if count(schema, |_| true) > SCHEMA_VALUES {
        Err(too_large(format!("{name} is past the limit of {SCHEMA_VALUES} JSON values")))
    } else {
        Ok(())
    }
}

pub fn too_large(message: String) -> Failure {
    Failure::new(Code::TooLarge, message).with_hint("Give a simpler schema, and check the rest of `output` yourself")
}

/// How many of the values in `value`, itself included, are of a kind.
pub fn count(value: &Value, is_of_kind: fn(&Value) -> bool) -> usize {
    let inside = match value {
        Value::Array(items) => items.iter().map(|item| count(item, is_of_kind)).sum(),
        Value::Object(fields) => fields.values().map(|field| count(field, is_of_kind)).sum(),
        _ => 0,
    };
    inside + usize::from(is_of_kind(value))
}
