//! Owns the tool calls that have started and not completed, in every thread. A command that outlives its turn is a
//! background task.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::agents::vendors::codex::tools::{self, ToolItem};
use crate::model::{Kind, Task, TaskKind};

#[derive(Default)]
pub struct ToolCalls {
    /// By item id.
    open: BTreeMap<String, OpenCall>,
}

struct OpenCall {
    thread: String,
    item: ToolItem,
    was_asked_about: bool,
    in_background: bool,
}

impl ToolCalls {
    pub fn item_started(&mut self, params: &Value, is_in_turn: bool, out: &mut Outbox) {
        let Some(item) = ToolItem::of(&params["item"]) else { return };
        let (id, thread) = (string(&params["item"]["id"]), string(&params["threadId"]).to_owned());
        if self.open.contains_key(id) {
            return;
        }
        if is_in_turn {
            out.emit(item.started(id));
        }
        self.open.insert(id.to_owned(), OpenCall { thread, item, was_asked_about: false, in_background: false });
    }

    pub fn patch_updated(&mut self, params: &Value) {
        if let Some(call) = self.open.get_mut(string(&params["itemId"])).filter(|call| call.item.kind == Kind::Edit) {
            call.item.input = json!({"changes": params["changes"]});
        }
    }

    pub fn item_completed(&mut self, item: &Value, is_in_turn: bool, out: &mut Outbox) {
        if let Some(call) = self.open.remove(string(&item["id"]))
            && is_in_turn
        {
            out.emit(tools::ended(item));
            if item["status"] == "declined" && !call.was_asked_about {
                out.emit(call.item.refused("Codex's own rules forbid it"));
            }
        }
    }

    /// Returns the call that a request is about. If it is declined later, that is our doing and not Codex's.
    pub fn mark_asked_about(&mut self, id: &str) -> Option<&ToolItem> {
        let call = self.open.get_mut(id)?;
        call.was_asked_about = true;
        Some(&call.item)
    }

    pub fn thread_of(&self, id: &str) -> Option<&str> {
        Some(&self.open.get(id)?.thread)
    }

    pub fn background_tasks(&self) -> impl Iterator<Item = Task> {
        self.open.iter().filter(|(_, call)| call.in_background).map(|(id, call)| Task {
            id: id.clone(),
            kind: TaskKind::Shell,
            description: tools::task_description(&call.item.summary()),
            scheduled: false,
        })
    }

    /// A turn of `thread` has ended, and of its calls only commands can go on. Returns true if any of those was not
    /// in the background before.
    pub fn move_to_background(&mut self, thread: &str) -> bool {
        self.open.retain(|_, call| call.thread != thread || call.item.kind == Kind::Shell);
        let mut any_is_new = false;
        for call in self.open.values_mut().filter(|call| call.thread == thread) {
            any_is_new |= !std::mem::replace(&mut call.in_background, true);
        }
        any_is_new
    }

    /// Forgets the background commands of `thread` that no longer run.
    pub fn retain_running(&mut self, thread: &str, is_running: impl Fn(&str) -> bool) {
        self.open.retain(|id, call| call.thread != thread || !call.in_background || is_running(id));
    }

    pub fn forget(&mut self, id: &str) {
        self.open.remove(id);
    }

    pub fn forget_thread(&mut self, thread: &str) {
        self.open.retain(|_, call| call.thread != thread);
    }
}
