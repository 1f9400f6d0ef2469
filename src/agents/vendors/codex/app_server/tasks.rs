//! Lists and stops background tasks. A subagent is one from its start, and a command becomes one when its turn ends
//! without it. This part does not know whether a turn of ours is open.

use serde_json::{Value, json};

use super::connection::{Connection, Purpose};
use super::subagents::Subagents;
use super::tool_calls::ToolCalls;
use crate::agents::Outbox;
use crate::agents::shared::json::{list, non_empty};
use crate::model::{AgentEvent, ControlId, ControlReply, Failure, Task};

#[derive(Default)]
pub struct Tasks {
    calls: ToolCalls,
    subagents: Subagents,
    /// The list that the session was last given.
    reported: Vec<Task>,
}

impl Tasks {
    pub fn calls_mut(&mut self) -> &mut ToolCalls {
        &mut self.calls
    }

    pub fn subagents_mut(&mut self) -> &mut Subagents {
        &mut self.subagents
    }

    pub fn item_completed(&mut self, item: &Value, is_in_turn: bool, out: &mut Outbox) {
        self.calls.item_completed(item, is_in_turn, out);
        self.subagents.item_completed(item);
        self.report(out);
    }

    pub fn subagent_turn_started(&mut self, thread: &str, native_turn: &str, out: &mut Outbox) {
        self.subagents.turn_started(thread, native_turn);
        self.report(out);
    }

    /// A turn has ended in `thread`, which is ours or a subagent's.
    pub fn native_turn_ended(&mut self, thread: &str, connection: &mut Connection, out: &mut Outbox) {
        // An item that Codex never completes must not keep the session awake, so new tasks are checked.
        if self.calls.move_to_background(thread) {
            list_commands(thread.to_owned(), None, connection, out);
        }
        self.report(out);
    }

    pub fn stop(&self, id: ControlId, task: String, connection: &mut Connection, out: &mut Outbox) {
        if let Some(thread) = self.calls.thread_of(&task) {
            // Only the list has the id by which a command is stopped.
            list_commands(thread.to_owned(), Some((id, task)), connection, out);
        } else if let Some(params) = self.subagents.interrupt_params(&task) {
            connection.call("turn/interrupt", params, Purpose::StopTask(id, task), out);
        } else {
            out.control_done(id, Ok(ControlReply::Done));
        }
    }

    pub fn commands_listed(
        &mut self,
        thread: &str,
        stop: Option<(ControlId, String)>,
        result: Result<Value, Failure>,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        let result = match (result, &stop) {
            (Ok(result), _) => result,
            (Err(failure), Some((id, _))) => return out.control_done(*id, Err(failure)),
            (Err(_), None) => return,
        };
        let process_of = |item: &str| {
            let command = list(&result["data"]).iter().find(|command| command["itemId"] == item)?;
            non_empty(&command["processId"])
        };
        if result["nextCursor"].is_null() {
            self.calls.retain_running(thread, |item| process_of(item).is_some());
            self.report(out);
        }
        let Some((id, task)) = stop else { return };
        let Some(process) = process_of(&task) else { return out.control_done(id, Ok(ControlReply::Done)) };
        let params = json!({"threadId": thread, "processId": process});
        connection.call("thread/backgroundTerminals/terminate", params, Purpose::StopTask(id, task), out);
    }

    pub fn is_listed(&self, task: &str) -> bool {
        self.reported.iter().any(|listed| listed.id == task)
    }

    pub fn stopped(&mut self, task: &str, connection: &mut Connection, out: &mut Outbox) {
        self.calls.forget(task);
        if self.subagents.contains(task) {
            self.subagents.turn_ended(task);
            // An interrupt leaves a subagent's commands running.
            self.calls.forget_thread(task);
            connection.call("thread/backgroundTerminals/clean", json!({"threadId": task}), Purpose::CleanUp, out);
        }
        self.report(out);
    }

    fn report(&mut self, out: &mut Outbox) {
        let tasks: Vec<_> = self.calls.background_tasks().chain(self.subagents.tasks()).collect();
        if tasks != self.reported {
            self.reported.clone_from(&tasks);
            out.emit(AgentEvent::Tasks(tasks));
        }
    }
}

fn list_commands(thread: String, stop: Option<(ControlId, String)>, connection: &mut Connection, out: &mut Outbox) {
    let params = json!({"threadId": thread});
    connection.call("thread/backgroundTerminals/list", params, Purpose::ListCommands { thread, stop }, out);
}
