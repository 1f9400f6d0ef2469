//! Tool calls. An agent describes one over several frames, so each is pieced together here until it ends.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::action;
use super::dialect::Dialect;
use super::driver::Acp;
use crate::agents::json::{list, owned};
use crate::agents::rpc::take;
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Kind, Tuning, head, redact};

/// An agent need not end its calls, so past this many the oldest is forgotten.
const MAX_OPEN: usize = 256;
const NAME_BYTES: usize = 200;

#[derive(Default)]
pub struct Tools(VecDeque<ToolCall>);

#[derive(Debug, Clone, Default)]
pub struct ToolCall {
    pub id: String,
    /// The tool's own name if the agent gives one, or else the call's first title.
    pub name: String,
    /// In ACP's words.
    pub kind: String,
    pub input: Value,
    pub locations: Vec<String>,
    pub diffs: Vec<Diff>,
    /// The text blocks of the latest content.
    pub texts: Vec<String>,
    /// `SERVER/TOOL`, where the name does not say so.
    pub mcp: Option<String>,
    pub meta: Value,
    /// Whether it ended well, once it has.
    pub outcome: Option<bool>,
    /// A subagent's, or begun outside any turn.
    apart: bool,
    announced: bool,
    /// The agent has asked for permission to run it.
    was_asked: bool,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Diff {
    pub path: String,
    pub old: Option<String>,
    pub new: String,
}

impl Tools {
    pub fn end_turn(&mut self) {
        self.0.retain(|call| call.apart);
    }

    fn remove(&mut self, id: &str) -> Option<ToolCall> {
        self.0.remove(self.0.iter().position(|call| call.id == id)?)
    }

    fn keep(&mut self, call: ToolCall) {
        if self.0.len() == MAX_OPEN {
            self.0.pop_front();
        }
        self.0.push_back(call);
    }
}

impl ToolCall {
    pub fn new(id: String, name: &str, kind: &str, input: Value) -> Self {
        Self { id, name: name.into(), kind: kind.into(), input, ..Self::default() }
    }

    /// Leaving plan mode, where the vendor asks about that by a request of its own.
    pub fn plan(id: &Value, name: &str, plan: &Value) -> Self {
        let plan = owned(plan).unwrap_or_else(|| "(The agent has written no plan.)".to_owned());
        Self::new(owned(id).unwrap_or_default(), name, "switch_mode", json!({"plan": plan}))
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
            "" if action::has_command(&self.input) => Kind::Shell,
            _ => Kind::Other,
        }
    }

    pub fn mcp_tool(&self) -> Option<String> {
        let by_name =
            || self.name.strip_prefix("mcp__")?.split_once("__").map(|(server, tool)| format!("{server}/{tool}"));
        self.mcp.clone().or_else(by_name)
    }

    /// A title may quote the whole command, secrets and all.
    pub fn shown_name(&self) -> String {
        let name = if self.name.is_empty() { "tool" } else { &self.name };
        head(&redact::text(name), NAME_BYTES).to_owned()
    }

    pub fn started(&self) -> AgentEvent {
        let (id, input) = (self.id.clone(), self.input.clone());
        AgentEvent::ToolStarted { id, tool: self.shown_name(), kind: self.our_kind(), input }
    }

    pub fn denied(&self, reason: &str) -> AgentEvent {
        let action = action::of(self);
        AgentEvent::Denied(verdict::denial(action.kind, &action.tool, action.preview.as_deref(), Some(reason)))
    }

    /// A warning, if a deny rule might have fitted this call had the agent asked about it.
    pub fn ran_unasked(&self, tuning: &Tuning) -> Option<AgentEvent> {
        let kind = self.our_kind();
        if !tuning.denied_kinds.contains(&kind) {
            return None;
        }
        let preview = action::of(self).preview.map(|preview| redact::preview(&preview).to_string());
        let about = preview.map(|preview| format!(" {:?}", head(&preview, NAME_BYTES))).unwrap_or_default();
        let name = self.shown_name();
        Some(AgentEvent::Warning(format!(
            "the agent called {name}{about} without asking, so --deny {kind} did not see it"
        )))
    }

    pub fn merge(&mut self, news: &mut Value) {
        self.id = owned(&news["toolCallId"]).unwrap_or_default();
        let title = owned(&news["title"]).filter(|_| self.name.is_empty());
        if let Some(name) = owned(&news["name"]).or(title) {
            self.name = name;
        }
        if let Some(kind) = owned(&news["kind"]) {
            self.kind = kind;
        }
        for (field, member) in [(&mut self.input, "rawInput"), (&mut self.meta, "_meta")] {
            if !news[member].is_null() {
                *field = take(news, member);
            }
        }
        if news["locations"].is_array() {
            self.locations = list(&news["locations"]).iter().filter_map(|location| owned(&location["path"])).collect();
        }
        if news["content"].is_array() {
            self.texts = list(&news["content"]).iter().filter_map(|block| owned(&block["content"]["text"])).collect();
            // A request often has a sentence for its content, where an earlier frame had the change.
            let diffs: Vec<_> = list(&news["content"]).iter().filter_map(Diff::of).collect();
            if !diffs.is_empty() {
                self.diffs = diffs;
            }
        }
        self.outcome = match news["status"].as_str() {
            Some("completed") => Some(true),
            Some("failed") => Some(false),
            _ => None,
        };
    }
}

impl Diff {
    fn of(block: &Value) -> Option<Self> {
        let (path, new) = (owned(&block["path"])?, block["newText"].as_str()?.to_owned());
        Some(Self { path, old: block["oldText"].as_str().map(str::to_owned), new })
    }
}

impl<D: Dialect> Acp<D> {
    pub(super) fn tool_update(&mut self, mut update: Value, ours: bool, out: &mut Outbox) {
        let mut call = self.absorb(&mut update, ours);
        let is_whole = self.dialect.complete(&mut call);
        // The late end of a call that nothing is known of belongs to an earlier turn.
        let is_news = !call.name.is_empty() && (is_whole || call.outcome.is_some());
        if is_news {
            self.announce(&mut call, out);
        }
        // A command that exits with an error has run too, unless the agent says that it refused it.
        let was_refused = D::REFUSAL.is_some_and(|words| call.texts.iter().any(|text| text.contains(words)));
        let has_run = call.outcome.is_some_and(|ok| ok || !(was_refused || self.link.is_interrupted()));
        if is_news && has_run && !call.was_asked && !self.dialect.screens(&call) {
            out.events.extend(call.ran_unasked(&self.link.tuning));
        }
        match call.outcome {
            None => self.link.tools.keep(call),
            Some(ok) if call.announced => {
                let output = match &update["rawOutput"] {
                    Value::String(output) if update["content"].is_null() || call.texts.is_empty() => output.clone(),
                    Value::Object(_) if update["content"].is_null() => update["rawOutput"].to_string(),
                    _ => call.texts.join("\n"),
                };
                if !ok && D::REFUSAL.is_some_and(|words| head(&output, NAME_BYTES).contains(words)) {
                    out.emit(call.denied(&output));
                }
                out.emit(AgentEvent::ToolEnded { id: call.id, ok, output });
            }
            Some(_) => {}
        }
    }

    /// All that is known of the call that a request is about.
    pub(super) fn tool_asked_about(&mut self, mut news: Value, ours: bool, out: &mut Outbox) -> ToolCall {
        let mut call = self.absorb(&mut news, ours);
        call.was_asked = true;
        if self.dialect.complete(&mut call) {
            self.announce(&mut call, out);
        }
        // Calls without an id cannot be told apart, and one must never be shown with another's input.
        if !call.id.is_empty() {
            self.link.tools.keep(call.clone());
        }
        call
    }

    fn absorb(&mut self, news: &mut Value, ours: bool) -> ToolCall {
        let id = owned(&news["toolCallId"]).unwrap_or_default();
        let earlier = self.link.tools.remove(&id).filter(|_| !id.is_empty());
        let apart = !ours || self.link.turn.is_none();
        let mut call = earlier.unwrap_or(ToolCall { apart, ..ToolCall::default() });
        call.merge(news);
        call
    }

    fn announce(&mut self, call: &mut ToolCall, out: &mut Outbox) {
        if !call.apart && !std::mem::replace(&mut call.announced, true) {
            self.link.accept(None, out);
            self.link.note_output(false);
            out.emit(call.started());
        }
    }
}
