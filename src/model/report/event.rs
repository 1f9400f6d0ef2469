//! A line of `events` or `--stream`. It travels as text, and is parsed only where it is shown to a person as text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::json::RawJson;
use super::request::DenialView;
use crate::model::{TurnNumber, Utc};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Event(RawJson);

/// The events that a caller acts on, with the fields that it needs of them.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventView {
    Dispatched {},
    TextDelta {
        text: String,
    },
    Message {
        text: String,
    },
    ToolStarted(ToolCall),
    ToolEnded {
        id: String,
    },
    Denied(DenialView),
    AttemptEnded {
        text: String,
    },
    Checking {
        command: Vec<String>,
    },
    Checked {
        ok: bool,
        exit_status: Option<i32>,
        #[serde(default)]
        output: String,
    },
    Paused {
        until: Utc,
    },
    Retrying {
        fallback: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    pub input: Value,
}

/// Any event: the fields that all have, and the rest in their order.
#[derive(Debug, Default, Deserialize)]
pub struct EventFields {
    pub seq: Option<u64>,
    pub at: Option<Utc>,
    pub turn: Option<TurnNumber>,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Event {
    /// `fields` is a struct with a `type`.
    pub fn new(fields: &impl Serialize) -> Self {
        Self(RawJson::of(fields))
    }

    /// Says that a stream has missed events here.
    pub fn gap() -> Self {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "gap")]
        struct Gap {}
        Self::new(&Gap {})
    }

    pub fn view(&self) -> EventView {
        self.0.parse().unwrap_or(EventView::Other)
    }

    /// Its JSON, on one line.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn fields(&self) -> EventFields {
        self.0.parse().unwrap_or_default()
    }
}
