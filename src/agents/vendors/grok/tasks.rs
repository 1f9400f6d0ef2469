//! Grok's background work, and which of it the open turn has to wait for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{AgentEvent, Task, TaskKind, redact};

const MAX_DESCRIPTION_BYTES: usize = 500;
/// How the id of a run begins in which the model reads a report. The id of the work follows.
const REPORT_RUNS: [&str; 2] = ["subagent-completed-", "workflow-completed-"];

#[derive(Default)]
pub struct Tasks {
    /// A workflow has the kind `Other`, and its name for a description.
    running: Vec<Task>,
    /// The subagents and workflows that the open turn has started, and that still run.
    delegated: BTreeSet<String>,
    /// Those that have ended, and for whose report Grok may yet begin a run.
    unreported: BTreeSet<String>,
    /// The calls that started a subagent, less the subagents announced. The announcement can come after the run ends.
    unannounced: i64,
}

impl Tasks {
    /// Takes in any update of the conversation, and says whether it was about a task.
    pub fn update(&mut self, update: &Value, in_turn: bool, out: &mut Outbox) -> bool {
        match string(&update["sessionUpdate"]) {
            "background_tasks" => {
                self.running.retain(|task| task.kind != TaskKind::Shell);
                for shell in list(&update["tasks"]).iter().filter(|task| task["status"] == "running") {
                    let parts = [&shell["description"], &shell["command"]].map(non_empty);
                    let description = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
                    self.add(task(&shell["task_id"], TaskKind::Shell, &description));
                }
            }
            "subagent_spawned" => {
                self.unannounced -= i64::from(update["workflow_run_id"].is_null());
                self.delegate(task(&update["subagent_id"], TaskKind::Agent, string(&update["description"])), in_turn);
            }
            "subagent_finished" => self.finish(string(&update["subagent_id"]), update["will_wake"] == true),
            "workflow_updated" if update["status"] == "active" => {
                if self.find(string(&update["run_id"])).is_some() {
                    return true;
                }
                self.delegate(task(&update["run_id"], TaskKind::Other, string(&update["name"])), in_turn);
            }
            "workflow_updated" => self.finish(string(&update["run_id"]), true),
            "scheduled_task_created" => {
                let description = format!("{}: {}", string(&update["human_schedule"]), string(&update["prompt"]));
                self.add(Task { scheduled: true, ..task(&update["task_id"], TaskKind::Other, &description) });
            }
            "scheduled_task_deleted" => self.finish(string(&update["task_id"]), false),
            _ => return false,
        }
        self.announce(out);
        true
    }

    pub fn announce(&self, out: &mut Outbox) {
        out.emit(AgentEvent::Tasks(self.running.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn find(&self, id: &str) -> Option<&Task> {
        self.running.iter().find(|task| task.id == id)
    }

    /// The workflows that the open turn waits for.
    pub fn workflows(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().filter(|task| task.kind == TaskKind::Other && self.delegated.contains(&task.id))
    }

    pub fn subagent_started(&mut self) {
        self.unannounced += 1;
    }

    pub fn run_began(&mut self, run: &str) {
        if let Some(work) = REPORT_RUNS.iter().find_map(|prefix| run.strip_prefix(prefix)) {
            self.unreported.retain(|id| !work.starts_with(id));
        }
    }

    pub fn holds_turn(&self) -> bool {
        !self.delegated.is_empty()
    }

    /// Whether a subagent or a report may be about to be announced. Grok begins no run for a report that the model
    /// has read in the meantime, and does not say that it has.
    pub fn expects_news(&self) -> bool {
        !self.unreported.is_empty() || self.unannounced > 0
    }

    pub fn stop_expecting(&mut self) {
        self.unreported.clear();
        self.unannounced = 0;
    }

    /// What still runs goes on in the background, and holds no later turn.
    pub fn end_turn(&mut self) {
        self.delegated.clear();
        self.stop_expecting();
    }

    fn add(&mut self, task: Task) {
        self.running.retain(|other| other.id != task.id);
        if !task.id.is_empty() {
            self.running.push(task);
        }
    }

    fn delegate(&mut self, task: Task, in_turn: bool) {
        if in_turn && !task.id.is_empty() {
            self.delegated.insert(task.id.clone());
        }
        self.add(task);
    }

    fn finish(&mut self, id: &str, will_report: bool) {
        self.running.retain(|task| task.id != id);
        if self.delegated.remove(id) && will_report {
            self.unreported.insert(id.to_owned());
        }
    }
}

fn task(id: &Value, kind: TaskKind, description: &str) -> Task {
    let description = redact::preview_excerpt(description, MAX_DESCRIPTION_BYTES);
    Task { id: string(id).to_owned(), kind, description, scheduled: false }
}
