//! Tool calls that are open and subagents that are at work. A subagent is a background task from its start, and a
//! command becomes one when its turn ends without it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{AppServer, Purpose, done};
use crate::agents::Outbox;
use crate::agents::codex::tools::{self, Call};
use crate::agents::json::{list, owned, word};
use crate::model::{AgentEvent, ControlId, ControlReply, Failure, Kind, Task, TaskKind, head, redact};

const DESCRIPTION_BYTES: usize = 200;

#[derive(Default)]
pub struct Work {
    /// By item id, of every thread.
    calls: BTreeMap<String, OpenCall>,
    /// By thread id.
    subagents: BTreeMap<String, Subagent>,
    reported: Vec<Task>,
}

struct OpenCall {
    thread: String,
    call: Call,
    was_asked_about: bool,
    in_background: bool,
}

struct Subagent {
    description: String,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Spawned,
    Running(String),
    Resting,
}

impl Work {
    pub fn call_started(&mut self, params: &Value, is_in_turn: bool, out: &mut Outbox) {
        let Some(call) = Call::of(&params["item"]) else { return };
        let (id, thread) = (word(&params["item"]["id"]), word(&params["threadId"]).to_owned());
        if is_in_turn && !self.calls.contains_key(id) {
            out.emit(call.started(id));
        }
        self.calls.entry(id.to_owned()).or_insert(OpenCall {
            thread,
            call,
            was_asked_about: false,
            in_background: false,
        });
    }

    pub fn patch_updated(&mut self, params: &Value) {
        if let Some(open) = self.calls.get_mut(word(&params["itemId"])).filter(|open| open.call.kind == Kind::Edit) {
            open.call.input = json!({"changes": params["changes"]});
        }
    }

    pub fn item_completed(&mut self, params: &Value, is_in_turn: bool, out: &mut Outbox) {
        let item = &params["item"];
        if let Some(open) = self.calls.remove(word(&item["id"]))
            && is_in_turn
        {
            out.emit(tools::ended(item));
            if item["status"] == "declined" && !open.was_asked_about {
                out.emit(open.call.refused("Codex's own rules forbid it"));
            }
        }
        let (spawned, description) = match (word(&item["type"]), word(&item["tool"]), word(&item["kind"])) {
            ("collabAgentToolCall", "spawnAgent", _) => (list(&item["receiverThreadIds"]), &item["prompt"]),
            ("subAgentActivity", _, "started") => (std::slice::from_ref(&item["agentThreadId"]), &item["agentPath"]),
            _ => (&[][..], &Value::Null),
        };
        for thread in spawned.iter().filter_map(Value::as_str) {
            self.subagent(thread).description = describe(word(description));
        }
        self.report(out);
    }

    /// The call that a request is about. How it ends is then our doing, and no refusal of Codex's.
    pub fn asked_about(&mut self, item: &str) -> Option<&Call> {
        let open = self.calls.get_mut(item)?;
        open.was_asked_about = true;
        Some(&open.call)
    }

    fn subagent(&mut self, thread: &str) -> &mut Subagent {
        let unknown = || Subagent { description: "subagent".to_owned(), state: State::Spawned };
        self.subagents.entry(thread.to_owned()).or_insert_with(unknown)
    }

    fn report(&mut self, out: &mut Outbox) {
        let commands = self.calls.iter().filter(|(_, open)| open.in_background).map(|(id, open)| Task {
            scheduled: false,
            id: id.clone(),
            kind: TaskKind::Shell,
            description: describe(&open.call.summary()),
        });
        let subagents = self.subagents.iter().filter(|(_, agent)| agent.state != State::Resting).map(|(id, agent)| {
            Task { id: id.clone(), kind: TaskKind::Agent, description: agent.description.clone(), scheduled: false }
        });
        let tasks: Vec<_> = commands.chain(subagents).collect();
        if tasks != self.reported {
            self.reported.clone_from(&tasks);
            out.emit(AgentEvent::Tasks(tasks));
        }
    }
}

fn describe(text: &str) -> String {
    head(&redact::preview(text), DESCRIPTION_BYTES).to_owned()
}

impl AppServer {
    pub(super) fn subagent_notified(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        let Some(thread) = params["threadId"].as_str() else { return };
        match method {
            "turn/started" => {
                self.work.subagent(thread).state = State::Running(word(&params["turn"]["id"]).to_owned());
                self.work.report(out);
            }
            "turn/completed" | "thread/closed" => {
                self.work.subagent(thread).state = State::Resting;
                self.thread_rested(thread, out);
            }
            _ => {}
        }
    }

    /// A turn of `thread` has ended. Of its calls, only commands can go on.
    pub(super) fn thread_rested(&mut self, thread: &str, out: &mut Outbox) {
        self.close_requests(thread, out);
        self.work.calls.retain(|_, open| open.thread != thread || open.call.kind == Kind::Shell);
        let mut any_is_new = false;
        for open in self.work.calls.values_mut().filter(|open| open.thread == thread) {
            any_is_new |= !std::mem::replace(&mut open.in_background, true);
        }
        self.work.report(out);
        // An item that Codex never completes must not keep the session awake.
        if any_is_new {
            self.list_commands(thread.to_owned(), None, out);
        }
    }

    fn list_commands(&mut self, thread: String, stop: Option<(ControlId, String)>, out: &mut Outbox) {
        let params = json!({"threadId": thread});
        self.rpc.request("thread/backgroundTerminals/list", params, Purpose::ListCommands { thread, stop }, out);
    }

    pub(super) fn stop_task(&mut self, id: ControlId, task: String, out: &mut Outbox) {
        if let Some(open) = self.work.calls.get(&task) {
            // Only the list has the id by which a command is stopped.
            return self.list_commands(open.thread.clone(), Some((id, task)), out);
        }
        let turn = match self.work.subagents.get(&task).map(|agent| &agent.state) {
            Some(State::Running(turn)) => turn.as_str(),
            // No id stops whichever turn there is.
            Some(State::Spawned) => "",
            Some(State::Resting) | None => return done(id, Ok(ControlReply::Done), out),
        };
        let params = json!({"threadId": task, "turnId": turn});
        self.rpc.request("turn/interrupt", params, Purpose::StopTask(id, task), out);
    }

    pub(super) fn commands_listed(
        &mut self,
        thread: &str,
        stop: Option<(ControlId, String)>,
        result: Result<Value, Failure>,
        out: &mut Outbox,
    ) {
        let result = match (result, &stop) {
            (Ok(result), _) => result,
            (Err(failure), Some((id, _))) => return done(*id, Err(failure), out),
            (Err(_), None) => return,
        };
        let process_of = |item: &str| {
            list(&result["data"])
                .iter()
                .find(|command| command["itemId"] == item)
                .and_then(|one| owned(&one["processId"]))
        };
        if result["nextCursor"].is_null() {
            self.work
                .calls
                .retain(|item, open| open.thread != thread || !open.in_background || process_of(item).is_some());
            self.work.report(out);
        }
        let Some((id, task)) = stop else { return };
        let Some(process) = process_of(&task) else { return done(id, Ok(ControlReply::Done), out) };
        let params = json!({"threadId": thread, "processId": process});
        self.rpc.request("thread/backgroundTerminals/terminate", params, Purpose::StopTask(id, task), out);
    }

    pub(super) fn task_stopped(&mut self, id: ControlId, task: &str, result: Result<Value, Failure>, out: &mut Outbox) {
        let is_listed = self.work.reported.iter().any(|listed| listed.id == task);
        if let (Err(failure), true) = (result, is_listed) {
            return done(id, Err(failure), out);
        }
        self.work.calls.remove(task);
        if let Some(agent) = self.work.subagents.get_mut(task) {
            agent.state = State::Resting;
            // An interrupt leaves its commands running.
            self.work.calls.retain(|_, open| open.thread != task);
            self.rpc.request("thread/backgroundTerminals/clean", json!({"threadId": task}), Purpose::Nothing, out);
        }
        self.work.report(out);
        done(id, Ok(ControlReply::Done), out);
    }
}
