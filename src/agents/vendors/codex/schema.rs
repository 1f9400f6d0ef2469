//! Which JSON Schemas Codex can be given. It forwards one in OpenAI's strict mode, which refuses all but a subset;
//! any other schema is asked for in words.

use serde_json::Value;

use crate::agents::shared::json::{list, string};
use crate::model::Tuning;

/// The keywords that strict mode takes, beside those that hold further schemas.
const PLAIN_KEYWORDS: [&str; 15] = [
    "type",
    "required",
    "additionalProperties",
    "enum",
    "const",
    "title",
    "description",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "$schema",
];

/// The schema, if Codex can enforce it.
pub fn native(tuning: &Tuning) -> Option<&Value> {
    tuning.schema.as_deref().filter(|schema| schema["type"] == "object" && is_strict(schema))
}

/// `prompt`, and after it the schema if Codex cannot enforce it.
pub fn in_words(prompt: String, tuning: &Tuning) -> String {
    match tuning.schema_instruction() {
        Some(instruction) if native(tuning).is_none() => format!("{prompt}\n\n{instruction}"),
        _ => prompt,
    }
}

fn is_strict(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return false };
    let is = |kind: &str| schema["type"] == kind || list(&schema["type"]).iter().any(|one| one == kind);
    let is_required = |name: &String| list(&schema["required"]).iter().any(|required| required == name);
    let is_closed = || {
        let properties = schema["properties"].as_object();
        schema["additionalProperties"] == false && properties.is_some_and(|all| all.keys().all(is_required))
    };
    let fits = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "properties" | "$defs" => value.as_object().is_some_and(|members| members.values().all(is_strict)),
        "items" => is_strict(value),
        "anyOf" => list(value).iter().all(is_strict),
        "pattern" => is_plain_pattern(string(value)),
        "$ref" => keywords.len() == 1,
        keyword => PLAIN_KEYWORDS.contains(&keyword),
    };
    ["type", "anyOf", "$ref"].iter().any(|keyword| keywords.contains_key(*keyword))
        && (!is("object") || is_closed())
        && (!is("array") || keywords.contains_key("items"))
        && keywords.iter().all(fits)
}

/// The API refuses a look-around. Any other special group, a back-reference or an anchor of Python's is not risked.
fn is_plain_pattern(pattern: &str) -> bool {
    let has_special_group = pattern.split("(?").skip(1).any(|group| !group.starts_with(':'));
    let is_special = |escape: &str| escape.starts_with(|c| matches!(c, '1'..='9' | 'k' | 'A' | 'Z' | 'z'));
    !has_special_group && !pattern.split('\\').skip(1).any(is_special)
}
