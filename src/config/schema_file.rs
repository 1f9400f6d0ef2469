//! Reads `--schema`, the JSON Schema that an answer must fit.

use std::path::Path;

use serde_json::Value;

use super::user_file;
use crate::model::{Code, Failure};
use crate::session::check_schema;

pub fn read(path: &Path) -> Result<Value, Failure> {
    let schema = user_file::read_json(path, "the schema")?;
    check_schema(&schema).map_err(|cause| {
        Failure::new(Code::InvalidInput, format!("{}: {cause}", path.display()))
            .with_hint(r#"Write one JSON Schema that refers to no other file, such as: {"type": "object"}"#)
    })?;
    Ok(schema)
}
