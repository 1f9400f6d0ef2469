//! Subagents. Codex ends the parent's turn while they are at work, and gives the parent their reports only with its
//! next request. Our turn stays open until they have ended and the parent has answered their reports.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::tasks::describe;
use super::{AppServer, Purpose};
use crate::agents::Outbox;
use crate::agents::json::{list, word};
use crate::model::{Task, TaskKind};

#[derive(Default)]
pub struct Subagents {
    /// By thread id.
    all: BTreeMap<String, Subagent>,
    /// How many requests of the parent's must yet end before it has surely seen every report. The request that is
    /// under way when a subagent ends has not seen that one.
    requests_owed: u8,
}

struct Subagent {
    description: String,
    state: State,
    /// The report of its latest turn has been counted in `requests_owed`.
    is_accounted_for: bool,
}

#[derive(PartialEq)]
enum State {
    Spawned,
    Running(String),
    Resting,
}

impl Subagents {
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        self.at_work().map(|(id, agent)| Task {
            id: id.clone(),
            kind: TaskKind::Agent,
            description: agent.description.clone(),
            scheduled: false,
        })
    }

    pub fn has(&self, thread: &str) -> bool {
        self.all.contains_key(thread)
    }

    pub fn are_at_work(&self) -> bool {
        self.at_work().next().is_some()
    }

    pub fn runs(&self, thread: &str, turn: &Value) -> bool {
        self.all.get(thread).is_some_and(|agent| matches!(&agent.state, State::Running(running) if turn == running))
    }

    /// The id by which its turn is interrupted, if it is at work. An empty one stops whichever turn there is.
    pub fn turn_of(&self, thread: &str) -> Option<&str> {
        match &self.all.get(thread)?.state {
            State::Running(turn) => Some(turn),
            State::Spawned => Some(""),
            State::Resting => None,
        }
    }

    pub fn has_unread_report(&self) -> bool {
        self.requests_owed > 0
    }

    pub fn parent_began_turn(&mut self) {
        self.requests_owed = 0;
    }

    pub fn parent_ended_request(&mut self) {
        self.requests_owed = self.requests_owed.saturating_sub(1);
    }

    /// An item can say that a subagent has ended before that subagent's own stream does.
    pub fn item_completed(&mut self, item: &Value) {
        let one = std::slice::from_ref(&item["agentThreadId"]);
        let (spawned, description) = match (word(&item["type"]), word(&item["tool"]), word(&item["kind"])) {
            ("collabAgentToolCall", "spawnAgent", _) => (list(&item["receiverThreadIds"]), &item["prompt"]),
            ("subAgentActivity", _, "started") => (one, &item["agentPath"]),
            ("subAgentActivity", _, "completed") => return self.reported(word(&item["agentThreadId"])),
            ("collabAgentToolCall", "wait", _) => {
                let states = item["agentsStates"].as_object().into_iter().flatten();
                let ended = states.filter(|(_, state)| matches!(word(&state["status"]), "completed" | "errored"));
                return ended.for_each(|(thread, _)| self.reported(thread));
            }
            _ => return,
        };
        for thread in spawned.iter().filter_map(Value::as_str) {
            self.entry(thread).description = describe(word(description));
        }
    }

    pub fn rest(&mut self, thread: &str) {
        self.reported(thread);
        if let Some(agent) = self.all.get_mut(thread) {
            agent.state = State::Resting;
        }
    }

    fn reported(&mut self, thread: &str) {
        if self.all.get_mut(thread).is_some_and(|agent| !std::mem::replace(&mut agent.is_accounted_for, true)) {
            self.requests_owed = 2;
        }
    }

    fn at_work(&self) -> impl Iterator<Item = (&String, &Subagent)> {
        self.all.iter().filter(|(_, agent)| agent.state != State::Resting)
    }

    fn entry(&mut self, thread: &str) -> &mut Subagent {
        let unknown =
            || Subagent { description: "subagent".to_owned(), state: State::Spawned, is_accounted_for: false };
        self.all.entry(thread.to_owned()).or_insert_with(unknown)
    }
}

impl AppServer {
    pub(super) fn subagent_notified(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        let Some(thread) = params["threadId"].as_str() else { return };
        match method {
            "turn/started" => {
                let agent = self.work.subagents.entry(thread);
                (agent.state, agent.is_accounted_for) = (State::Running(word(&params["turn"]["id"]).to_owned()), false);
                self.work.report(out);
            }
            "turn/completed" | "thread/closed" => {
                self.work.subagents.rest(thread);
                self.thread_rested(thread, out);
                self.settle(out);
            }
            _ => {}
        }
    }

    /// A turn that is cancelled or has failed leaves nobody to read their reports.
    pub(super) fn stop_subagents(&mut self, out: &mut Outbox) {
        let unstopped = self.work.subagents.at_work().map(|(thread, _)| thread.clone());
        for thread in unstopped.collect::<Vec<_>>() {
            let is_asked = |purpose: &Purpose| matches!(purpose, Purpose::StopSubagent(other) if *other == thread);
            if !self.rpc.pending().any(is_asked) {
                let params = json!({"threadId": thread, "turnId": self.work.subagents.turn_of(&thread)});
                self.rpc.request("turn/interrupt", params, Purpose::StopSubagent(thread), out);
            }
        }
    }
}
