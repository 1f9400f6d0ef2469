//! Owns the list of work that Claude Code has in the background, or has scheduled for later.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{AgentEvent, Task, TaskKind};

/// Stands for a wake-up, whose own id only a `Stop` hook tells. A new wake-up replaces the last.
const WAKE_UP_ID: &str = "wake-up";

#[derive(Default)]
pub struct Tasks {
    running: Vec<Task>,
    scheduled: Vec<Task>,
    /// The `tool_use` block of each call that is about to change the schedule, by its id.
    calls: BTreeMap<String, Value>,
    /// Our `Stop` hook is registered.
    watches_schedule: bool,
    was_schedule_listed: bool,
    /// Some of the running tasks are subagents or workflows.
    has_delegated: bool,
    /// A subagent has reported, and will go on when a background command of its own ends.
    has_waiting_subagent: bool,
}

/// Whether a task, as listed or started, is work that the model has handed to other agents.
pub fn is_delegated(task: &Value) -> bool {
    matches!(string(&task["task_type"]), "local_agent" | "local_workflow") && task["ambient"] != true
}

impl Tasks {
    pub fn new(watches_schedule: bool) -> Self {
        Self { watches_schedule, ..Self::default() }
    }

    pub fn event(&self) -> AgentEvent {
        AgentEvent::Tasks(self.running.iter().chain(&self.scheduled).cloned().collect())
    }

    pub fn has_delegated(&self) -> bool {
        self.has_delegated
    }

    pub fn has_waiting_subagent(&self) -> bool {
        self.has_waiting_subagent
    }

    pub fn watches_schedule(&self) -> bool {
        self.watches_schedule
    }

    /// Keeps the `Stop` hook only for as long as it has something to tell, since it slows every run. Returns true if
    /// the hooks must be registered anew.
    pub fn update_schedule_watch(&mut self) -> bool {
        let is_needed = !self.scheduled.is_empty() || self.watches_schedule && !self.was_schedule_listed;
        std::mem::replace(&mut self.watches_schedule, is_needed) != is_needed
    }

    pub fn is_scheduled(&self, id: &str) -> bool {
        self.scheduled.iter().any(|task| task.id == id)
    }

    /// Takes in a `background_tasks_changed`.
    pub fn set_running(&mut self, frame: &Value) {
        let task = |task: &Value| {
            let kind = match string(&task["task_type"]) {
                "local_bash" => TaskKind::Shell,
                "local_agent" => TaskKind::Agent,
                _ => TaskKind::Other,
            };
            let description = string(&task["description"]).to_owned();
            Some(Task { id: non_empty(&task["task_id"])?, kind, description, scheduled: false })
        };
        self.running = list(&frame["tasks"]).iter().filter_map(task).collect();
        self.has_delegated = list(&frame["tasks"]).iter().any(is_delegated);
        self.has_waiting_subagent = !list(&frame["waiting_task_ids"]).is_empty();
    }

    /// Takes in the `session_crons` of a `Stop` hook, which is the only full list that Claude Code gives.
    pub fn set_scheduled(&mut self, crons: &[Value]) {
        self.was_schedule_listed = true;
        self.scheduled =
            crons.iter().map(|cron| scheduled(string(&cron["id"]), cron, string(&cron["schedule"]))).collect();
    }

    /// Whether this frame shows that a call has changed the schedule. Not every run ends with our `Stop` hook.
    pub fn follow_calls(&mut self, frame: &Value) -> bool {
        let mut has_changed = false;
        for block in list(&frame["message"]["content"]) {
            if matches!(string(&block["name"]), "CronCreate" | "CronDelete" | "ScheduleWakeup") {
                self.calls.insert(string(&block["id"]).to_owned(), block.clone());
            } else if let Some(call) = self.calls.remove(string(&block["tool_use_id"]))
                && block["is_error"] != true
            {
                self.note_call(string(&call["name"]), &call["input"], &frame["tool_use_result"]);
                has_changed = true;
            }
        }
        has_changed
    }

    fn note_call(&mut self, tool: &str, input: &Value, output: &Value) {
        let id = if tool == "ScheduleWakeup" { WAKE_UP_ID } else { string(&output["id"]) };
        self.scheduled.retain(|task| task.id != id);
        match (tool, output["scheduledFor"].as_u64()) {
            ("CronCreate", _) => self.scheduled.push(scheduled(id, input, string(&input["cron"]))),
            ("ScheduleWakeup", Some(1..)) => self.scheduled.push(scheduled(id, input, "once")),
            _ => {}
        }
    }
}

fn scheduled(id: &str, job: &Value, when: &str) -> Task {
    let description = format!("{} ({when})", string(&job["prompt"]));
    Task { id: id.to_owned(), kind: TaskKind::Other, description, scheduled: true }
}
