//! One tool call, as far as the agent has described it.

use serde_json::{Map, Value, json};

use super::quirks::Quirks;
use super::settings::AppliedSettings;
use crate::agents::shared::json::{list, non_empty};
use crate::agents::shared::rpc::take;
use crate::model::{AgentEvent, Kind, redact};

pub const MAX_NAME_BYTES: usize = 200;
/// The names that agents give to the command line in a tool's input.
pub const COMMAND: &[&str] = &["command", "cmd"];

#[derive(Debug, Clone, Default)]
pub struct ToolCall {
    pub id: String,
    /// The tool's own name if the agent gives one, or else the call's first title.
    pub name: String,
    /// The latest title.
    pub title: String,
    /// The kind in ACP's words, such as `execute`.
    pub kind: String,
    pub input: Value,
    pub locations: Vec<String>,
    pub diffs: Vec<Diff>,
    /// The text blocks of the latest content.
    pub texts: Vec<String>,
    /// `SERVER/TOOL`, where the name does not say so.
    pub mcp: Option<String>,
    pub meta: Value,
    /// The agent has said that the call is in progress.
    pub has_begun: bool,
    /// The agent has refused the call by its own rules, which a dialect can tell.
    pub is_refused: bool,
    /// `None` until the call has ended.
    pub succeeded: Option<bool>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Diff {
    pub path: String,
    pub old: Option<String>,
    pub new: String,
}

impl ToolCall {
    pub fn new(id: String, name: &str, kind: &str, input: Value) -> Self {
        Self { id, name: name.into(), kind: kind.into(), input, ..Self::default() }
    }

    /// Leaving plan mode, where the vendor asks about that by a request of its own.
    pub fn plan(id: &Value, name: &str, plan: &Value) -> Self {
        let plan = non_empty(plan).unwrap_or_else(|| "(The agent has written no plan.)".to_owned());
        Self::new(non_empty(id).unwrap_or_default(), name, "switch_mode", json!({"plan": plan}))
    }

    pub fn our_kind(&self) -> Kind {
        match self.kind.as_str() {
            _ if self.mcp_tool().is_some() => Kind::Mcp,
            "read" | "search" => Kind::Read,
            "edit" | "delete" | "move" => Kind::Edit,
            "execute" => Kind::Shell,
            "fetch" => Kind::Fetch,
            "switch_mode" => Kind::Plan,
            // The kind is optional, and a command must not get past the rules for want of it.
            "" if self.has_command() => Kind::Shell,
            _ => Kind::Other,
        }
    }

    pub(super) fn mcp_tool(&self) -> Option<String> {
        let by_name =
            || self.name.strip_prefix("mcp__")?.split_once("__").map(|(server, tool)| format!("{server}/{tool}"));
        self.mcp.clone().or_else(by_name)
    }

    /// A title may quote the whole command, secrets and all.
    pub(super) fn shown_name(&self) -> String {
        let name = if self.name.is_empty() { "tool" } else { &self.name };
        redact::excerpt(name, MAX_NAME_BYTES)
    }

    pub fn started(&self) -> AgentEvent {
        let (id, input) = (self.id.clone(), self.input.clone());
        AgentEvent::ToolStarted { id, tool: self.shown_name(), kind: self.our_kind(), input }
    }

    pub(super) fn has_command(&self) -> bool {
        COMMAND.iter().any(|name| self.input.get(name).is_some())
    }

    /// Fills in what the agent's quirks leave out. Returns false while the input is still arriving.
    pub(super) fn complete(&mut self, quirks: &Quirks, settings: &AppliedSettings) -> bool {
        if quirks.command_in_title && self.kind == "execute" && self.input.is_null() && !self.title.is_empty() {
            self.input = json!({"command": self.title});
        }
        if let (Some(separator), Kind::Other) = (quirks.mcp_separator, self.our_kind()) {
            self.mcp = settings.mcp_tool(&self.name, separator);
        }
        !quirks.input_follows_request || self.has_begun || self.succeeded.is_some()
    }

    /// Takes in a frame about the call. What the frame leaves out stays as it was.
    pub(super) fn merge(&mut self, frame: &mut Value) {
        self.id = non_empty(&frame["toolCallId"]).unwrap_or_default();
        let title = if self.name.is_empty() { non_empty(&frame["title"]) } else { None };
        if let Some(name) = non_empty(&frame["name"]).or(title) {
            self.name = name;
        }
        if let Some(title) = non_empty(&frame["title"]) {
            self.title = title;
        }
        if let Some(kind) = non_empty(&frame["kind"]) {
            self.kind = kind;
        }
        for (field, member) in [(&mut self.input, "rawInput"), (&mut self.meta, "_meta")] {
            // Some agents send an empty object for what they have given before.
            let is_placeholder = !field.is_null() && frame[member].as_object().is_some_and(Map::is_empty);
            if !frame[member].is_null() && !is_placeholder {
                *field = take(frame, member);
            }
        }
        if frame["locations"].is_array() {
            self.locations =
                list(&frame["locations"]).iter().filter_map(|location| non_empty(&location["path"])).collect();
        }
        if frame["content"].is_array() {
            self.texts =
                list(&frame["content"]).iter().filter_map(|block| non_empty(&block["content"]["text"])).collect();
            // A request often has a sentence for its content, where an earlier frame had the change.
            let diffs: Vec<_> = list(&frame["content"]).iter().filter_map(Diff::of).collect();
            if !diffs.is_empty() {
                self.diffs = diffs;
            }
        }
        self.has_begun |= frame["status"] == "in_progress";
        self.succeeded = match frame["status"].as_str() {
            Some("completed") => Some(true),
            Some("failed") => Some(false),
            _ => None,
        };
    }
}

impl Diff {
    fn of(block: &Value) -> Option<Self> {
        let (path, new) = (non_empty(&block["path"])?, block["newText"].as_str()?.to_owned());
        Some(Self { path, old: block["oldText"].as_str().map(str::to_owned), new })
    }
}
