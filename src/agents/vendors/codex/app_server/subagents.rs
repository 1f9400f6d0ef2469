//! Owns the state of each subagent. Codex ends the parent's turn while subagents are active, and gives the parent
//! their reports only with its next request. So our turn stays open until they have ended and the parent has answered.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::connection::{Connection, Purpose};
use crate::agents::Outbox;
use crate::agents::shared::json::{list, string};
use crate::agents::vendors::codex::tools::task_description;
use crate::model::{Task, TaskKind};

#[derive(Default)]
pub struct Subagents {
    /// By thread id.
    all: BTreeMap<String, Subagent>,
    /// How many requests of the parent's must yet end before it has surely seen every report. The request that is
    /// under way when a subagent ends has not seen that one.
    requests_until_read: u8,
}

struct Subagent {
    description: String,
    state: SubagentState,
    /// The report of its latest turn has been counted in `requests_until_read`.
    is_report_counted: bool,
}

#[derive(PartialEq)]
enum SubagentState {
    Spawned,
    Running(String),
    Idle,
}

impl Subagents {
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        self.active().map(|(id, agent)| Task {
            id: id.clone(),
            kind: TaskKind::Agent,
            description: agent.description.clone(),
            scheduled: false,
        })
    }

    pub fn contains(&self, thread: &str) -> bool {
        self.all.contains_key(thread)
    }

    pub fn any_active(&self) -> bool {
        self.active().next().is_some()
    }

    pub fn runs(&self, thread: &str, turn: &Value) -> bool {
        self.all
            .get(thread)
            .is_some_and(|agent| matches!(&agent.state, SubagentState::Running(running) if turn == running))
    }

    /// The parameters of `turn/interrupt` for a subagent, if it is active.
    pub fn interrupt_params(&self, thread: &str) -> Option<Value> {
        let turn = match &self.all.get(thread)?.state {
            SubagentState::Running(turn) => turn,
            // An empty id stops whichever turn there is.
            SubagentState::Spawned => "",
            SubagentState::Idle => return None,
        };
        Some(json!({"threadId": thread, "turnId": turn}))
    }

    pub fn stop_all(&self, connection: &mut Connection, out: &mut Outbox) {
        for thread in self.all.keys() {
            if let Some(params) = self.interrupt_params(thread) {
                connection.call("turn/interrupt", params, Purpose::StopSubagent(thread.clone()), out);
            }
        }
    }

    pub fn has_unread_report(&self) -> bool {
        self.requests_until_read > 0
    }

    pub fn parent_began_turn(&mut self) {
        self.requests_until_read = 0;
    }

    pub fn parent_ended_request(&mut self) {
        self.requests_until_read = self.requests_until_read.saturating_sub(1);
    }

    /// An item can say that a subagent has ended before that subagent's own stream does.
    pub fn item_completed(&mut self, item: &Value) {
        let one = std::slice::from_ref(&item["agentThreadId"]);
        let (spawned, description) = match (string(&item["type"]), string(&item["tool"]), string(&item["kind"])) {
            ("collabAgentToolCall", "spawnAgent", _) => (list(&item["receiverThreadIds"]), &item["prompt"]),
            ("subAgentActivity", _, "started") => (one, &item["agentPath"]),
            ("subAgentActivity", _, "completed") => return self.note_report(string(&item["agentThreadId"])),
            ("collabAgentToolCall", "wait", _) => {
                let states = item["agentsStates"].as_object().into_iter().flatten();
                let ended = states.filter(|(_, state)| matches!(string(&state["status"]), "completed" | "errored"));
                return ended.for_each(|(thread, _)| self.note_report(thread));
            }
            _ => return,
        };
        for thread in spawned.iter().filter_map(Value::as_str) {
            self.entry(thread).description = task_description(string(description));
        }
    }

    pub fn turn_started(&mut self, thread: &str, native_turn: &str) {
        let agent = self.entry(thread);
        (agent.state, agent.is_report_counted) = (SubagentState::Running(native_turn.to_owned()), false);
    }

    pub fn turn_ended(&mut self, thread: &str) {
        self.note_report(thread);
        if let Some(agent) = self.all.get_mut(thread) {
            agent.state = SubagentState::Idle;
        }
    }

    fn note_report(&mut self, thread: &str) {
        if self.all.get_mut(thread).is_some_and(|agent| !std::mem::replace(&mut agent.is_report_counted, true)) {
            self.requests_until_read = 2;
        }
    }

    fn active(&self) -> impl Iterator<Item = (&String, &Subagent)> {
        self.all.iter().filter(|(_, agent)| agent.state != SubagentState::Idle)
    }

    fn entry(&mut self, thread: &str) -> &mut Subagent {
        let unknown =
            || Subagent { description: "subagent".to_owned(), state: SubagentState::Spawned, is_report_counted: false };
        self.all.entry(thread.to_owned()).or_insert_with(unknown)
    }
}
