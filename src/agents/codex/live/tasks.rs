//! Tool calls that are open, and the list of background tasks. A subagent is one from its start, and a command
//! becomes one when its turn ends without it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::subagents::Subagents;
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
    pub subagents: Subagents,
    reported: Vec<Task>,
}

struct OpenCall {
    thread: String,
    call: Call,
    was_asked_about: bool,
    in_background: bool,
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
        self.subagents.item_completed(item);
        self.report(out);
    }

    /// The call that a request is about. How it ends is then our doing, and no refusal of Codex's.
    pub fn asked_about(&mut self, item: &str) -> Option<&Call> {
        let open = self.calls.get_mut(item)?;
        open.was_asked_about = true;
        Some(&open.call)
    }

    pub fn report(&mut self, out: &mut Outbox) {
        let commands = self.calls.iter().filter(|(_, open)| open.in_background).map(|(id, open)| Task {
            scheduled: false,
            id: id.clone(),
            kind: TaskKind::Shell,
            description: describe(&open.call.summary()),
        });
        let tasks: Vec<_> = commands.chain(self.subagents.tasks()).collect();
        if tasks != self.reported {
            self.reported.clone_from(&tasks);
            out.emit(AgentEvent::Tasks(tasks));
        }
    }
}

pub fn describe(text: &str) -> String {
    head(&redact::preview(text), DESCRIPTION_BYTES).to_owned()
}

impl AppServer {
    /// A turn of `thread` has ended. Of its calls, only commands can go on.
    pub(super) fn thread_rested(&mut self, thread: &str, out: &mut Outbox) {
        self.close_requests(thread, out);
        if let Some(screen) = &mut self.screen {
            screen.thread_rested(thread);
        }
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
        let Some(turn) = self.work.subagents.turn_of(&task) else { return done(id, Ok(ControlReply::Done), out) };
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
        self.forget_task(task, out);
        done(id, Ok(ControlReply::Done), out);
        self.settle(out);
    }

    /// The task has been stopped.
    pub(super) fn forget_task(&mut self, task: &str, out: &mut Outbox) {
        self.work.calls.remove(task);
        if self.work.subagents.has(task) {
            self.work.subagents.rest(task);
            // An interrupt leaves a subagent's commands running.
            self.work.calls.retain(|_, open| open.thread != task);
            self.rpc.request("thread/backgroundTerminals/clean", json!({"threadId": task}), Purpose::CleanUp, out);
        }
        self.work.report(out);
    }
}
