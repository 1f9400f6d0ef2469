//! The JSON-RPC connection to Codex. It owns our thread's id, the unanswered calls and the driver's one timer, and
//! does not know what any response means.

use std::time::Duration;

use serde_json::{Value, json};

use super::settings::SettingsChange;
use crate::agents::Outbox;
use crate::agents::shared::rpc::{Incoming, METHOD_NOT_FOUND, Rpc};
use crate::model::ControlId;

pub struct Connection {
    rpc: Rpc<Purpose>,
    /// The id of our thread, which is empty until the thread is open. Frames of any other thread are a subagent's.
    thread: String,
    timer: Option<TimerKind>,
    last_serial: u64,
}

/// What the timer was last set for.
#[derive(Clone, Copy, PartialEq)]
pub enum TimerKind {
    Servers,
    Queue,
    Screen,
    Throttle,
}

/// What a call was made for. The driver routes the response by this.
#[derive(Debug, PartialEq)]
pub enum Purpose {
    Initialize,
    ReadConfig,
    ListModels,
    ListSkills,
    ListHooks,
    ListQueue,
    Login,
    OpenThread,
    /// The settings that a thread cannot be opened with.
    InitialSettings,
    Configure(ControlId, Box<SettingsChange>),
    /// Sends the message with this client id.
    Message(String),
    /// Starts a turn without a message, in which the parent reads its subagents' reports.
    ReadReports,
    /// Says what a compaction is to keep. The compaction is requested after the response.
    CompactionNote,
    Compact,
    /// Gives the reason for a denial. The `reply` to Codex's request is sent after the response.
    DenialNote {
        id: Value,
        reply: Value,
    },
    InspectMcp(ControlId),
    InspectAccount(ControlId),
    InspectQuota(ControlId),
    Revert(ControlId),
    /// Asks which commands of this thread still run, perhaps in order to stop one.
    ListCommands {
        thread: String,
        stop: Option<(ControlId, String)>,
    },
    StopTask(ControlId, String),
    StopSubagent(String),
    /// Ends the commands of a subagent that was stopped.
    CleanUp,
    Screen(ScreenPurpose),
    /// A notification tells of the outcome, or nothing depends on it.
    Ignored,
}

/// The calls by which a tool call is fetched from our hook.
#[derive(Debug, PartialEq)]
pub enum ScreenPurpose {
    ListFiles,
    ReadFile(String),
    /// The hook has an MCP tool's name only as the model spells it, so the servers are listed.
    NameTool(String, Value),
}

impl Purpose {
    /// Whether the response may bring more work for the open turn.
    pub fn keeps_turn_open(&self) -> bool {
        matches!(self, Self::Message(_) | Self::ReadReports | Self::Compact | Self::StopSubagent(_) | Self::CleanUp)
    }
}

impl Connection {
    pub fn new() -> Self {
        Self { rpc: Rpc::bare(), thread: String::new(), timer: None, last_serial: 0 }
    }

    pub fn thread(&self) -> &str {
        &self.thread
    }

    pub fn set_thread(&mut self, thread: String) {
        self.thread = thread;
    }

    /// A new number for one of our messages or handles.
    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn receive(&mut self, frame: Value) -> Incoming<Purpose> {
        self.rpc.receive(frame)
    }

    pub fn call(&mut self, method: &str, params: Value, purpose: Purpose, out: &mut Outbox) {
        self.rpc.request(method, params, purpose, out);
    }

    /// Calls a method of our own thread.
    pub fn call_thread(&mut self, method: &str, mut params: Value, purpose: Purpose, out: &mut Outbox) {
        params["threadId"] = self.thread.as_str().into();
        self.call(method, params, purpose, out);
    }

    pub fn list_skills(&mut self, out: &mut Outbox) {
        self.call("skills/list", json!({}), Purpose::ListSkills, out);
    }

    pub fn list_servers(&mut self, purpose: Purpose, out: &mut Outbox) {
        self.call_thread("mcpServerStatus/list", json!({"detail": "toolsAndAuthOnly"}), purpose, out);
    }

    /// Tells a thread's model something that Codex's calls have no parameter for.
    pub fn inject_note(&mut self, thread: String, note: &str, purpose: Purpose, out: &mut Outbox) {
        let item = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": note}]});
        self.call("thread/inject_items", json!({"threadId": thread, "items": [item]}), purpose, out);
    }

    pub fn notify(&self, method: &str, out: &mut Outbox) {
        self.rpc.notify(method, Value::Null, out);
    }

    pub fn reply(&self, id: &Value, result: Value, out: &mut Outbox) {
        self.rpc.reply(id, result, out);
    }

    pub fn refuse_unknown_method(&self, id: &Value, out: &mut Outbox) {
        self.rpc.refuse(id, METHOD_NOT_FOUND, "not supported by this client", out);
    }

    /// What the unanswered calls were made for.
    pub fn pending(&self) -> impl Iterator<Item = &Purpose> {
        self.rpc.pending()
    }

    pub fn has_pending(&self) -> bool {
        self.pending().next().is_some()
    }

    pub fn abandon_pending(&mut self) {
        self.rpc.abandon(|_| true);
    }

    pub fn timer(&self) -> Option<TimerKind> {
        self.timer
    }

    /// Replaces the timer, whatever it was set for.
    pub fn set_timer(&mut self, kind: TimerKind, after: Duration, out: &mut Outbox) {
        self.timer = Some(kind);
        out.set_timer(after);
    }

    pub fn take_timer(&mut self) -> Option<TimerKind> {
        self.timer.take()
    }
}
