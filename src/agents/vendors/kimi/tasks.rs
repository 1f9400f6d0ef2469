//! Kimi's background work as its main journal tells it, and which of it the open turn has to wait for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{AgentEvent, Task, TaskKind, redact};

#[derive(Default)]
pub struct BackgroundTasks {
    running: Vec<Task>,
    /// The tasks of this turn's background subagents that are at work.
    delegated: BTreeSet<String>,
    /// The tasks of those that have ended, and whose result the model is yet to be given.
    undelivered: BTreeSet<String>,
}

impl BackgroundTasks {
    /// Takes in a record of the main agent.
    pub fn note(&mut self, record: &Value, out: &mut Outbox) {
        match string(&record["type"]) {
            "turn.prompt" => self.delivered(&record["origin"]),
            "context.append_message" if record["message"]["origin"]["blocked"] != true => {
                self.delivered(&record["message"]["origin"]);
            }
            "task.waitDelivered" => {
                let is_delivered = |id: &str| list(&record["keys"]).iter().any(|key| string(key).starts_with(id));
                self.undelivered.retain(|id| !is_delivered(id));
            }
            "task.started" if record["info"]["detached"] != false => self.add(task(&record["info"]), out),
            "task.terminated" => {
                let (info, id) = (&record["info"], string(&record["info"]["taskId"]));
                if self.delegated.remove(id) && info["terminalNotificationSuppressed"] != true {
                    self.undelivered.insert(id.to_owned());
                }
                self.remove(id, out);
            }
            "cron.add" => self.add(wake_up(&record["task"]), out),
            "cron.delete" => list(&record["ids"]).iter().for_each(|id| self.remove(string(id), out)),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// Whether any task is at work, as opposed to scheduled.
    pub fn has_active(&self) -> bool {
        self.running.iter().any(|task| !task.scheduled)
    }

    pub fn has_subagents_at_work(&self) -> bool {
        !self.delegated.is_empty()
    }

    pub fn has_undelivered_results(&self) -> bool {
        !self.undelivered.is_empty()
    }

    /// What still runs goes on in the background, and holds no later turn.
    pub fn end_turn(&mut self) {
        self.delegated.clear();
        self.undelivered.clear();
    }

    /// The model has been given a message, which is a task's result if its `origin` names one.
    fn delivered(&mut self, origin: &Value) {
        self.undelivered.remove(string(&origin["taskId"]));
    }

    fn add(&mut self, task: Option<Task>, out: &mut Outbox) {
        let Some(task) = task.filter(|new| self.running.iter().all(|known| known.id != new.id)) else { return };
        if task.kind == TaskKind::Agent {
            self.delegated.insert(task.id.clone());
        }
        self.running.push(task);
        out.emit(AgentEvent::Tasks(self.running.clone()));
    }

    fn remove(&mut self, id: &str, out: &mut Outbox) {
        if let Some(at) = self.running.iter().position(|task| task.id == id) {
            self.running.remove(at);
            out.emit(AgentEvent::Tasks(self.running.clone()));
        }
    }
}

fn task(info: &Value) -> Option<Task> {
    let kind = match info["kind"].as_str() {
        Some("process") => TaskKind::Shell,
        Some("agent") => TaskKind::Agent,
        _ => TaskKind::Other,
    };
    let description = redact::text(string(&info["description"])).into_owned();
    Some(Task { id: non_empty(&info["taskId"])?, kind, description, scheduled: false })
}

fn wake_up(job: &Value) -> Option<Task> {
    let description = redact::text(&format!("{} ({})", string(&job["prompt"]), string(&job["cron"]))).into_owned();
    Some(Task { id: non_empty(&job["id"])?, kind: TaskKind::Other, description, scheduled: true })
}
