//! Schemas as people have them, and schemas that ask too much.

use serde_json::{Map, Value, json};

/// The files in `tests/schemas` that describe [`ORDER`]. Each is one model of an order, as it was written by the
/// generator and for the target in its name: zod 4.6.7, zod-to-json-schema 3.25.2, and pydantic 1.10.27 and 2.14.4.
pub const GENERATED: [&str; 9] = [
    "zod-2020-12",
    "zod-draft-7",
    "zod-draft-4",
    "zod-openapi-3.0",
    "zod-to-json-schema-draft-7",
    "zod-to-json-schema-2019-09",
    "zod-to-json-schema-openapi-3.0",
    "pydantic-1",
    "pydantic-2",
];

pub const ORDER: &str = concat!(
    r#"{"id":"123e4567-e89b-42d3-a456-426614174000","email":"a@example.com","at":"2026-01-02T03:04:05Z","#,
    r#""price":19.99,"password":"Password1","point":[51.248178375505404,"x"],"note":"none","pay":{"kind":"cash"},"#,
    r#""tree":{"name":"a","children":[{"name":"b","children":[]}]}}"#,
);

/// The path of a file in `tests/schemas`, quoted.
pub fn generated(name: &str) -> String {
    super::quote(format!("{}/tests/schemas/{name}.json", env!("CARGO_MANIFEST_DIR")))
}

/// A schema, with an answer that is refused under it.
pub struct Costly {
    pub what: &'static str,
    pub schema: Value,
    pub answer: String,
    /// `too_large` if it is refused before anything is sent.
    pub code: &'static str,
    /// The words that name the limit.
    pub limit: &'static str,
}

pub fn costly() -> Vec<Costly> {
    let case = |what, schema, answer: &str, code, limit| Costly { what, schema, answer: answer.into(), code, limit };
    let (early, late) = ("too_large", "schema_mismatch");
    let nested = (0..100).fold(json!({}), |inner, _| json!({"items": inner}));
    let patterns = (0..3_000).map(|nth| json!({"pattern": format!(r"^(\p{{L}}\p{{N}}?|x{nth}){{1,200}}$")}));
    let backtracking = json!({"pattern": "^((?=a)a+)+$"});
    vec![
        case("15,000 chained `$ref`", chain(15_000, |next| next), "1", early, "limit of 20000 JSON values"),
        case("A schema nested 101 deep", nested, "1", early, "limit of 100 levels"),
        case("3,000 large patterns", json!({"allOf": Vec::from_iter(patterns)}), "1", early, "than the limit of"),
        case("20 nested `anyOf`", chain(20, |next| json!({"anyOf": [next, next]})), "1", late, "than the limit of"),
        case(
            "A pattern that backtracks",
            backtracking,
            &format!("\"{}b\"", "a".repeat(60)),
            late,
            "750ms of processor",
        ),
        case("An answer nested 127 deep", json!({}), &("[".repeat(127) + &"]".repeat(127)), late, "100 levels"),
    ]
}

/// Each of `length` definitions is made by `link` from a reference to the next. The last asks for a string.
pub fn chain(length: usize, link: fn(Value) -> Value) -> Value {
    let reference = |nth: usize| json!({"$ref": format!("#/$defs/{nth}")});
    let mut definitions: Map<_, _> = (0..length).map(|nth| (nth.to_string(), link(reference(nth + 1)))).collect();
    definitions.insert(length.to_string(), json!({"type": "string"}));
    json!({"$ref": "#/$defs/0", "$defs": definitions})
}

/// A JSON array of `item` that is about `bytes` long.
pub fn array_of(item: &str, bytes: usize) -> String {
    format!("[{}]", vec![item; bytes / (item.len() + 1)].join(","))
}
