//! The steps from which a test of one rule is written.

use std::time::Duration;

use serde_json::Value;

use super::machine::{Machine, call, prompt, ready};
use crate::model::*;
use crate::session::{CallerId, Input};

pub const RESUMES: &[Capability] =
    &[Capability::Resume, Capability::Model, Capability::Steer, Capability::RewindConversation];
pub const DONE: AgentEvent = AgentEvent::TurnEnded(TurnEnd::Completed(None));

impl Machine {
    pub fn settle(&mut self) {
        while self.act() || self.finish_sweep() {}
    }

    pub fn ask(&mut self, op: Op) -> CallerId {
        let caller = self.call(call(&format!("{}/{:?}", self.disk.records.len(), self.replies.len()), op));
        self.settle();
        caller
    }

    pub fn ask_within(&mut self, seconds: u64, op: Op) -> CallerId {
        let caller = self.call(Call { timeout: Span::seconds(seconds), ..call("timed", op) });
        self.settle();
        caller
    }

    pub fn say(&mut self, events: impl IntoIterator<Item = AgentEvent>) {
        for event in events {
            self.say_at_once([event]);
        }
    }

    /// Events that came in one read.
    pub fn say_at_once(&mut self, events: impl IntoIterator<Item = AgentEvent>) {
        self.feed(Input::Agent(Vec::from_iter(events)));
        self.settle();
    }

    /// The agent's last events are only read once it has exited.
    pub fn exit_after(&mut self, events: impl IntoIterator<Item = AgentEvent>) {
        self.feed(Input::Exited { how: "exited".into(), last_events: Vec::from_iter(events) });
        self.settle();
    }

    /// Has an agent that was told to leave do so, and a new one start.
    pub fn boot(&mut self, capabilities: &[Capability]) {
        if self.told(|command| *command == AgentCommand::Shutdown) {
            self.exit_after([]);
        }
        self.say([ready(&self.process.as_ref().unwrap().startup, capabilities)]);
    }

    pub fn told(&self, which: impl Fn(&AgentCommand) -> bool) -> bool {
        self.process.as_ref().is_some_and(|process| process.told.iter().any(which))
    }

    pub fn pass(&mut self, seconds: u64) {
        let limit = self.tick + Duration::from_secs(seconds);
        while self.next_timer(limit) {
            self.settle();
        }
    }

    pub fn running(op: Op) -> (Self, CallerId) {
        let mut machine = Self::new();
        let caller = machine.ask(op);
        machine.boot(RESUMES);
        (machine, caller)
    }

    /// Runs a whole turn, and returns what the agent was sent.
    pub fn turn(&mut self, text: &str, change: Change) -> String {
        let sent = self.received.len();
        self.ask(prompt(text, change));
        if self.received.len() == sent {
            self.boot(RESUMES);
        }
        self.say([
            AgentEvent::Accepted { native_turn: Some(text.into()) },
            AgentEvent::Text(format!("re {text}")),
            DONE,
        ]);
        self.received[sent].1.clone()
    }

    #[track_caller]
    pub fn heard(&self, caller: CallerId, expected: Value) -> Value {
        let report = self.replies[&caller].clone();
        let mut reply = report.clone().into_json();
        reply["code"] = to_json(report.error.map(|error| error.code));
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&reply[field], value, "{field} of {reply}");
        }
        reply
    }
}

pub fn plain(text: &str) -> Op {
    prompt(text, Change::default())
}

pub fn switch(provider: &str) -> Change {
    Change { provider: provider.parse().ok(), ..Change::default() }
}

pub const CANCEL: Op = Op::Cancel { target: CancelTarget::Current, grace: None };
