//! Holding an answer against the caller's JSON Schema, whatever the agent claims about it.

use serde_json::Value;

use crate::model::{Code, Failure, head};

const LOCATION: &str = "urn:schema";

/// Whether `schema` is one that answers can be held against.
pub fn check(schema: &Value) -> Result<(), Failure> {
    compile(schema).map(drop)
}

/// The agent's structured output, or else its last message read as JSON, if that fits.
pub(super) fn conforming(schema: &Value, native: Option<Value>, text: &str) -> Result<Value, Failure> {
    let mismatch = |why: String| Failure::new(Code::SchemaMismatch, head(&why, 2_000));
    let output = native.map_or_else(|| serde_json::from_str(unfenced(text)), Ok);
    let output = output.map_err(|error| mismatch(format!("the answer is not JSON: {error}")))?;
    let (schemas, index) = compile(schema)?;
    schemas
        .validate(&output, index)
        .map_err(|error| mismatch(format!("the answer does not fit the schema: {error}")))?;
    Ok(output)
}

fn compile(schema: &Value) -> Result<(boon::Schemas, boon::SchemaIndex), Failure> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    // With no scheme registered, a `$ref` can reach no file.
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let invalid = |error| Failure::new(Code::InvalidInput, format!("the schema is not valid: {error:#}"));
    compiler.add_resource(LOCATION, schema.clone()).map_err(invalid)?;
    let index = compiler.compile(LOCATION, &mut schemas).map_err(invalid)?;
    Ok((schemas, index))
}

/// Models wrap JSON in a Markdown fence however they are asked not to.
fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    fenced.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_must_be_json_that_fits() {
        let schema =
            json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}});
        assert_eq!(conforming(&schema, None, "```json\n{\"n\": 1}\n```\n"), Ok(json!({"n": 1})));
        for (native, text) in [(None, "Sure!"), (None, r#"{"n": "1"}"#), (Some(json!([])), "{}")] {
            assert_eq!(conforming(&schema, native, text).unwrap_err().code, Code::SchemaMismatch);
        }
    }

    #[test]
    fn a_schema_cannot_refer_to_a_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        assert!(check(&json!({"$ref": format!("file://{}", file.path().display())})).is_err());
        assert!(check(&json!({"type": 3})).is_err());
    }
}
