//! Where generators depart from the draft that they name, or name none. Only the validator's copy of a schema is
//! rewritten: the agent gets the original.

use jsonschema::Draft;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::pattern;

/// The keywords that hold a schema or a list of them. OpenAPI's `components` holds the table `schemas`.
const HOLDERS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "components",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// The keywords that hold schemas by name.
const TABLES: [&str; 7] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties", "schemas"];

const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Rewrites `schema` into standard terms. Returns the draft to read it by, unless it names its own.
pub(super) fn standardize(schema: &mut Value) -> Option<Draft> {
    let named = schema.get("$schema").map(|_| Draft::default().detect(schema));
    let mut has_old_tuple = false;
    visit(schema, &mut |keywords| {
        respell_patterns(keywords);
        escape_references(keywords);
        if named != Some(Draft::Draft4) {
            number_exclusive_bounds(keywords);
        }
        if named.is_none() {
            allow_null(keywords);
        }
        has_old_tuple |= keywords.get("items").is_some_and(Value::is_array);
    });
    // Pydantic 1 names no draft. This is the last one in which a list of `items` is a tuple.
    (named.is_none() && has_old_tuple).then_some(Draft::Draft201909)
}

/// Whether it has keys and none is a keyword, as when an example of the answer is given in place of a schema.
pub fn checks_nothing(schema: &Value) -> bool {
    let is_keyword = |key: &String| [Draft::Draft7, Draft::Draft202012].iter().any(|it| it.is_known_keyword(key));
    schema.as_object().is_some_and(|keys| !keys.is_empty() && !keys.keys().any(is_keyword))
}

fn visit(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| visit(schema, change)),
        Value::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut() {
                if HOLDERS.contains(&keyword.as_str()) {
                    visit(value, change);
                } else if let (true, Value::Object(table)) = (TABLES.contains(&keyword.as_str()), value) {
                    table.values_mut().for_each(|schema| visit(schema, change));
                }
            }
            change(keywords);
        }
        _ => {}
    }
}

/// Draft 4 and OpenAPI 3.0 write `"minimum": 0, "exclusiveMinimum": true`. So does zod-to-json-schema for 2019-09.
fn number_exclusive_bounds(keywords: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        let bound = keywords.get(bound).cloned();
        match (keywords.get(flag), bound) {
            (Some(Value::Bool(true)), Some(bound)) => keywords.insert(flag.to_owned(), bound),
            (Some(Value::Bool(false)), _) => keywords.shift_remove(flag),
            _ => None,
        };
    }
}

/// OpenAPI 3.0's `nullable`. Subschemas stay where they are if they can, because a `$ref` may point at them.
fn allow_null(keywords: &mut Map<String, Value>) {
    if keywords.get("nullable") != Some(&Value::Bool(true)) {
        return;
    }
    if let Some(kind @ Value::String(_)) = keywords.get_mut("type") {
        *kind = json!([kind]);
    }
    let null = json!({"type": "null"});
    for (keyword, choice) in [("type", &null["type"]), ("enum", &Value::Null), ("anyOf", &null), ("oneOf", &null)] {
        if let Some(Value::Array(choices)) = keywords.get_mut(keyword)
            && !choices.contains(choice)
        {
            choices.push(choice.clone());
        }
    }
    if !keywords.contains_key("if") {
        let unless_null = Map::from_iter(["allOf", "$ref"].iter().filter_map(|key| keywords.shift_remove_entry(*key)));
        keywords.extend([("if".to_owned(), null), ("else".to_owned(), unless_null.into())]);
    }
}

fn respell_patterns(keywords: &mut Map<String, Value>) {
    if let Some(Value::String(pattern)) = keywords.get_mut("pattern") {
        *pattern = pattern::to_strict(pattern);
    }
    if let Some(Value::Object(table)) = keywords.get_mut("patternProperties") {
        *table =
            std::mem::take(table).into_iter().map(|(pattern, schema)| (pattern::to_strict(&pattern), schema)).collect();
    }
}

/// Generators put a name such as `Page<My Type>` into a URI as it is.
fn escape_references(keywords: &mut Map<String, Value>) {
    for keyword in ["$id", "$ref"] {
        if let Some(Value::String(uri)) = keywords.get_mut(keyword) {
            *uri = utf8_percent_encode(uri, NOT_IN_URI).to_string();
        }
    }
}
