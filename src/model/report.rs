//! What a call comes to: the one JSON object that a command prints.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Code, Failure, to_json};

/// `fields` stay untyped so that what a sidecar of another release says passes through whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Report {
    /// A success with the fields of a JSON object.
    pub fn of(object: Value) -> Self {
        let fields = if let Value::Object(fields) = object { fields } else { Map::new() };
        Self { fields, ..Self::default() }
    }

    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.fields.insert(field.to_owned(), to_json(value));
        self
    }

    pub fn failing(self, failure: Failure) -> Self {
        Self { error: Some(failure), ..self }
    }

    pub fn fails_with(&self, code: Code) -> bool {
        self.error.as_ref().is_some_and(|failure| failure.code == code)
    }

    pub fn exit_status(&self) -> u8 {
        self.error.as_ref().map_or(0, |failure| failure.code.exit_status())
    }

    pub fn into_json(self) -> Value {
        let error = self.error.map(|failure| failure.to_json(self.fields.get("session").and_then(Value::as_str)));
        let mut object = self.fields;
        object.shift_insert(0, "ok".to_owned(), error.is_none().into());
        object.extend(error.map(|error| ("error".to_owned(), error)));
        if !self.warnings.is_empty() {
            object.insert("warnings".to_owned(), self.warnings.into());
        }
        Value::Object(object)
    }
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self::default().failing(failure)
    }
}
