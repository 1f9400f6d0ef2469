//! The parts of an MCP elicitation form that ACP and the vendors' own protocols have in common: its fields and the
//! three replies. How a field is worded as a question is up to each driver.

use serde_json::{Value, json};

use super::json::list;

/// The name and schema of each field of a `requestedSchema`, in order.
pub fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The choices of a field that are objects with a `const` and perhaps a `title`.
pub fn titled_choices(field: &Value) -> impl Iterator<Item = &Value> {
    list(&field["oneOf"]).iter().chain(list(&field["anyOf"]))
}

/// The reply that fills the form in, with a value for each field name.
pub fn accept<'a>(content: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    json!({"action": "accept", "content": Value::from_iter(content)})
}

/// The reply that refuses the form.
pub fn decline() -> Value {
    json!({"action": "decline"})
}

/// The reply for a form that was closed without a decision.
pub fn cancel() -> Value {
    json!({"action": "cancel"})
}
