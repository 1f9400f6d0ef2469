//! The work that Claude Code has in the background, or has scheduled for later.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{list, owned, word};
use crate::model::{AgentEvent, Task, TaskKind};

/// Stands for a wake-up, whose own id only a `Stop` hook tells. A new wake-up replaces the last.
const WAKE_UP_ID: &str = "wake-up";

#[derive(Default)]
pub struct Tasks {
    running: Vec<Task>,
    scheduled: Vec<Task>,
    /// The `tool_use` block of each call that is about to change the schedule, by its id.
    calls: BTreeMap<String, Value>,
    pub was_schedule_listed: bool,
    /// Some of the running tasks are subagents or workflows.
    pub has_delegated: bool,
    /// A subagent has reported, and will go on when a background command of its own ends.
    pub has_waiting_subagent: bool,
}

/// Whether a task, as listed or started, is work that the model has handed to other agents.
pub fn is_delegated(task: &Value) -> bool {
    matches!(word(&task["task_type"]), "local_agent" | "local_workflow") && task["ambient"] != true
}

impl Tasks {
    pub fn event(&self) -> AgentEvent {
        AgentEvent::Tasks(self.running.iter().chain(&self.scheduled).cloned().collect())
    }

    pub fn has_scheduled(&self) -> bool {
        !self.scheduled.is_empty()
    }

    pub fn is_scheduled(&self, id: &str) -> bool {
        self.scheduled.iter().any(|task| task.id == id)
    }

    /// Takes in a `background_tasks_changed`.
    pub fn set_running(&mut self, frame: &Value) {
        let task = |task: &Value| {
            let kind = match word(&task["task_type"]) {
                "local_bash" => TaskKind::Shell,
                "local_agent" => TaskKind::Agent,
                _ => TaskKind::Other,
            };
            let description = word(&task["description"]).to_owned();
            Some(Task { id: owned(&task["task_id"])?, kind, description, scheduled: false })
        };
        self.running = list(&frame["tasks"]).iter().filter_map(task).collect();
        self.has_delegated = list(&frame["tasks"]).iter().any(is_delegated);
        self.has_waiting_subagent = !list(&frame["waiting_task_ids"]).is_empty();
    }

    /// Takes in the `session_crons` of a `Stop` hook, which is the only full list that it gives.
    pub fn set_scheduled(&mut self, crons: &[Value]) {
        self.was_schedule_listed = true;
        self.scheduled = crons.iter().map(|cron| scheduled(word(&cron["id"]), cron, word(&cron["schedule"]))).collect();
    }

    /// Whether this frame shows that a call has changed the schedule. Not every run ends with our `Stop` hook.
    pub fn follow_calls(&mut self, frame: &Value) -> bool {
        let mut has_changed = false;
        for block in list(&frame["message"]["content"]) {
            if matches!(word(&block["name"]), "CronCreate" | "CronDelete" | "ScheduleWakeup") {
                self.calls.insert(word(&block["id"]).to_owned(), block.clone());
            } else if let Some(call) = self.calls.remove(word(&block["tool_use_id"]))
                && block["is_error"] != true
            {
                self.note_call(word(&call["name"]), &call["input"], &frame["tool_use_result"]);
                has_changed = true;
            }
        }
        has_changed
    }

    fn note_call(&mut self, tool: &str, input: &Value, output: &Value) {
        let id = if tool == "ScheduleWakeup" { WAKE_UP_ID } else { word(&output["id"]) };
        self.scheduled.retain(|task| task.id != id);
        match (tool, output["scheduledFor"].as_u64()) {
            ("CronCreate", _) => self.scheduled.push(scheduled(id, input, word(&input["cron"]))),
            ("ScheduleWakeup", Some(1..)) => self.scheduled.push(scheduled(id, input, "once")),
            _ => {}
        }
    }
}

fn scheduled(id: &str, job: &Value, when: &str) -> Task {
    let description = format!("{} ({when})", word(&job["prompt"]));
    Task { id: id.to_owned(), kind: TaskKind::Other, description, scheduled: true }
}
