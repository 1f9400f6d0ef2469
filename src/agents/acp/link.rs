//! What the driver and its dialect share: the connection, the open turn and the requests that wait for a verdict.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::late::Late;
use super::offers::Offers;
use super::opening::Stage;
use super::tools::Tools;
use super::turn::Turn;
use crate::agents::Outbox;
use crate::agents::rpc::{METHOD_NOT_FOUND, Rpc};
use crate::model::{Action, AgentEvent, Ask, Kind, McpServer, McpState, McpStatus, Mode, Tuning, Verdict, redact};

const REQUEST_CANCELLED: i64 = -32800;

/// What a request of ours was sent for. `C` is the dialect's share.
pub enum Purpose<C> {
    Opening(Stage),
    Tuning,
    Prompt,
    Close,
    Dialect(C),
}

pub struct Link<C> {
    pub rpc: Rpc<Purpose<C>>,
    /// Empty until the agent has named it.
    pub session: String,
    pub offers: Offers,
    /// What is in force.
    pub tuning: Tuning,
    pub mcp_servers: Vec<McpServer>,
    pub turn: Option<Turn>,
    pub tools: Tools,
    pub late: Late,
    waiting: BTreeMap<String, Waiting>,
    asked: u64,
}

/// A request of the agent's that the session has yet to decide.
struct Waiting {
    id: Value,
    outlives_turn: bool,
    leaves_plan: bool,
    /// Words the result. No verdict means that the turn is over.
    word: Box<dyn FnOnce(Option<Verdict>) -> Value>,
}

impl<C> Link<C> {
    pub fn new(tuning: Tuning, mcp_servers: Vec<McpServer>, late: Late) -> Self {
        Self {
            rpc: Rpc::versioned(),
            session: String::new(),
            offers: Offers::default(),
            tuning,
            mcp_servers,
            turn: None,
            tools: Tools::default(),
            late,
            waiting: BTreeMap::new(),
            asked: 0,
        }
    }

    /// Sends a request about our conversation. `params` is an object.
    pub fn request(&mut self, method: &str, mut params: Value, purpose: Purpose<C>, out: &mut Outbox) {
        params["sessionId"] = self.session.as_str().into();
        self.rpc.request(method, params, purpose, out);
    }

    pub fn notify(&self, method: &str, out: &mut Outbox) {
        self.rpc.notify(method, json!({"sessionId": self.session}), out);
    }

    pub fn refuse(&self, id: &Value, method: &str, out: &mut Outbox) {
        out.log(format!("the agent called {method}, which is not offered"));
        self.rpc.refuse(id, METHOD_NOT_FOUND, "Method not found", out);
    }

    /// Whether these parameters are about our conversation, and not a subagent's.
    pub fn is_ours(&self, params: &Value) -> bool {
        params["sessionId"].as_str().is_none_or(|session| session == self.session || self.session.is_empty())
    }

    /// Puts the agent's request `id` to the session. One that is not `of_turn` stays open when the turn ends.
    pub fn ask(
        &mut self,
        id: Value,
        mut ask: Ask,
        of_turn: bool,
        word: impl FnOnce(Option<Verdict>) -> Value + 'static,
        out: &mut Outbox,
    ) {
        if self.is_interrupted() {
            return self.rpc.reply(&id, word(None), out);
        }
        // A question is stored as it is given, and may quote a command.
        if let Ask::Questions(questions) = &mut ask {
            for text in questions.iter_mut().flat_map(|it| it.topic.iter_mut().chain([&mut it.question])) {
                *text = redact::text(text).into_owned();
            }
        }
        self.asked += 1;
        let handle = self.asked.to_string();
        let outlives_turn = !of_turn || self.turn.is_none();
        let leaves_plan = matches!(&ask, Ask::Approval(action) if action.kind == Kind::Plan);
        self.waiting.insert(handle.clone(), Waiting { id, outlives_turn, leaves_plan, word: Box::new(word) });
        out.emit(AgentEvent::Asked { handle, ask, outlives_turn });
    }

    /// Puts a call that the agent holds back, by its request `id`, to the deny rules.
    pub fn screen(&mut self, id: Value, action: Action, word: fn(Option<Verdict>) -> Value, out: &mut Outbox) {
        self.asked += 1;
        let handle = self.asked.to_string();
        let waiting = Waiting { id, outlives_turn: true, leaves_plan: false, word: Box::new(word) };
        self.waiting.insert(handle.clone(), waiting);
        out.emit(AgentEvent::Screen { handle, action });
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn decide(&mut self, handle: &str, verdict: Verdict, out: &mut Outbox) {
        let Some(waiting) = self.waiting.remove(handle) else { return };
        // Not every agent says that an approved plan has ended plan mode.
        if waiting.leaves_plan && verdict == Verdict::Allow {
            self.mode_changed(Mode::Ask, out);
        }
        self.rpc.reply(&waiting.id, (waiting.word)(Some(verdict)), out);
    }

    /// The agent has taken its request `id` back.
    pub fn withdraw(&mut self, id: &Value, out: &mut Outbox) {
        let Some(handle) = self.waiting.iter().find(|(_, waiting)| waiting.id == *id).map(|(handle, _)| handle.clone())
        else {
            return;
        };
        self.waiting.remove(&handle);
        self.rpc.refuse(id, REQUEST_CANCELLED, "Request cancelled", out);
        out.emit(AgentEvent::Withdrawn { handle });
    }

    /// Tells the agent that no verdict will come: for the turn's requests, or for all.
    pub fn close_requests(&mut self, all: bool, out: &mut Outbox) {
        for (handle, waiting) in std::mem::take(&mut self.waiting) {
            if waiting.outlives_turn && !all {
                self.waiting.insert(handle, waiting);
            } else {
                self.rpc.reply(&waiting.id, (waiting.word)(None), out);
            }
        }
    }

    /// The agent has changed its own mode.
    pub fn mode_changed(&mut self, mode: Mode, out: &mut Outbox) {
        if std::mem::replace(&mut self.tuning.mode, mode) != mode {
            out.emit(AgentEvent::ModeChanged(mode));
        }
    }

    /// The servers that the agent `reported`, then those of ours that it left out, with the status `otherwise`.
    pub fn mcp_status(&self, mut reported: Vec<McpStatus>, otherwise: Option<McpState>) -> Vec<McpStatus> {
        for McpServer { name, .. } in &self.mcp_servers {
            if !reported.iter().any(|server| server.name == *name) {
                let status = if self.tuning.mcp_disabled.contains(name) { Some(McpState::Disabled) } else { otherwise };
                reported.push(McpStatus { name: name.clone(), status, tools: Vec::new(), error: None });
            }
        }
        reported
    }
}
