//! Reads `--schema`, the JSON Schema that an answer must fit: a file, or the JSON itself.

use std::path::Path;

use serde_json::Value;

use super::{schema_check, user_file};
use crate::model::{Code, Failure, limits, nesting, schema};

/// The keys under which the model APIs take a schema, for an answer or for a tool's input.
const WRAPPED: [&str; 8] =
    ["schema", "json_schema", "format", "response_format", "function", "parameters", "input_schema", "inputSchema"];

pub fn read(argument: &Path) -> Result<Value, Failure> {
    let inline = argument.to_str().map(|text| text.trim_start_matches('\u{feff}'));
    let (name, text) = match inline.filter(|text| text.trim_start().starts_with('{') && !argument.exists()) {
        Some(text) => ("the schema".to_owned(), text.to_owned()),
        None => (
            format!("the schema {}", argument.display()),
            user_file::read_text(argument, "the schema", limits::SCHEMA_BYTES)?,
        ),
    };
    let schema = unwrapped(parse(&text, &name)?);
    schema::check_size(&schema, &name)?;
    schema_check::try_schema(&schema, &name)?;
    Ok(schema)
}

pub fn warning(schema: &Value) -> Option<String> {
    let warning = r#"the schema has no JSON Schema keyword, such as "type", so any JSON fits it"#;
    schema_check::checks_nothing(schema).then(|| warning.to_owned())
}

fn parse(text: &str, name: &str) -> Result<Value, Failure> {
    serde_json::from_str(text).map_err(|error| {
        if nesting::is_past_parser(&error) {
            return schema::too_large(format!("{name} {}", nesting::excess()));
        }
        Failure::new(Code::InvalidInput, format!("{name} is not JSON: {error}"))
            .with_hint("Mend it, then check it: jq . FILE")
    })
}

/// The schema inside wrappers such as OpenAI's `{name, strict, schema}`. Read as a schema, one would check nothing.
fn unwrapped(mut value: Value) -> Value {
    let Some(fields) = value.as_object_mut() else { return value };
    let is_label = |key: &str, field: &Value| match key {
        "name" | "title" | "description" | "strict" | "$schema" => true,
        "type" => field == "json_schema" || field == "function",
        _ => false,
    };
    let mut others = fields.iter_mut().filter(|(key, field)| !is_label(key, field));
    match (others.next(), others.next()) {
        (Some((key, inner)), None) if WRAPPED.contains(&key.as_str()) && inner.is_object() => unwrapped(inner.take()),
        _ => value,
    }
}
