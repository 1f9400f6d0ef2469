//! What the journals say of one turn on either route: its tokens, its retries, its last message and what it awaits.
//!
//! A turn of ours can span several of Kimi's runs, since Kimi answers a subagent's result in a run of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::ending;
use super::journal::is_main;
use crate::agents::Outbox;
use crate::agents::json::{list, owned, word};
use crate::agents::verdict::{self, Stop, Throttle, Wait};
use crate::model::{AgentEvent, Code, Failure, Reason, Task, TaskKind, Timestamp, TurnEnd, Usage, UsageSum, redact};

#[derive(Default)]
pub struct Tally {
    pub tasks: Vec<Task>,
    /// The tasks of this turn's background subagents that are at work.
    delegated: BTreeSet<String>,
    /// The tasks of those that have ended, and whose result the model is yet to be given.
    undelivered: BTreeSet<String>,
    usage: UsageSum,
    /// By agent.
    requests: BTreeMap<String, Request>,
    /// The text of the main agent's latest step, and that step's `step.end` once it has one.
    pub text: String,
    last_step: Value,
    /// The wire has run `text` together with that of a failed try or of an earlier message.
    pub needs_retelling: bool,
    hook_words: String,
}

/// An agent's current request to its model.
#[derive(Default)]
struct Request {
    throttle: Throttle,
    has_output: bool,
}

impl Tally {
    /// Takes in any record, whether or not a turn is open.
    pub fn note(&mut self, record: &Value, out: &mut Outbox) {
        if !is_main(record) {
            return;
        }
        let (event, message) = (&record["event"], &record["message"]);
        match word(&record["type"]) {
            "turn.prompt" => {
                (self.text, self.last_step, self.needs_retelling) = Default::default();
                self.undelivered.remove(word(&record["origin"]["taskId"]));
            }
            "context.append_loop_event" if event["type"] == "step.begin" => {
                let finish = self.last_step.take()["finishReason"].take();
                // What follows a message that was cut off is the rest of it.
                if finish != "max_tokens" {
                    self.needs_retelling |= !finish.is_null() && finish != "tool_use";
                    self.text.clear();
                }
            }
            "context.append_loop_event" if event["type"] == "step.end" => self.last_step = event.clone(),
            "context.append_loop_event" => self.text.push_str(word(&event["part"]["text"])),
            "turn.step.retrying" => self.needs_retelling = true,
            "context.append_message" if message["origin"]["blocked"] == true => {
                let lines = word(&message["content"][0]["text"]).lines();
                let words = lines.filter(|line| !line.starts_with("<hook_result") && *line != "</hook_result>");
                self.hook_words = words.collect::<Vec<_>>().join("\n");
            }
            "context.append_message" => drop(self.undelivered.remove(word(&message["origin"]["taskId"]))),
            "task.waitDelivered" => {
                let is_delivered = |id: &str| list(&record["keys"]).iter().any(|key| word(key).starts_with(id));
                self.undelivered.retain(|id| !is_delivered(id));
            }
            "task.started" if record["info"]["detached"] != false => self.add_task(task(&record["info"]), out),
            "task.terminated" => {
                let (info, id) = (&record["info"], word(&record["info"]["taskId"]));
                if self.delegated.remove(id) && info["terminalNotificationSuppressed"] != true {
                    self.undelivered.insert(id.to_owned());
                }
                self.remove_task(id, out);
            }
            "cron.add" => self.add_task(wake_up(&record["task"]), out),
            "cron.delete" => list(&record["ids"]).iter().for_each(|id| self.remove_task(word(id), out)),
            _ => {}
        }
    }

    /// Counts a record of the open turn, be it a subagent's. Returns the failure if it is time to stop retrying.
    pub fn count(&mut self, record: &Value, out: &mut Outbox) -> Option<Failure> {
        let (agent, event) = (word(&record["agentId"]), &record["event"]);
        let request = self.requests.entry(agent.to_owned()).or_default();
        let part = match (word(&record["type"]), word(&event["type"])) {
            ("turn.step.retrying", _) => return retrying(record, &mut request.throttle, out),
            ("usage.record", _) => {
                request.throttle = Throttle::default();
                usage(&record["usage"])
            }
            (_, kind @ ("step.begin" | "content.part")) => {
                request.has_output = kind == "content.part";
                return None;
            }
            // A request that was refused used nothing. What one used that broke off is not recorded.
            (_, "step.end") if event["finishReason"] == "error" && !request.has_output => Usage::NO_TOKENS,
            (_, "step.end") if event["finishReason"] == "error" => Usage::default(),
            _ => return None,
        };
        out.emit(AgentEvent::Usage(self.usage.add(part)));
        None
    }

    /// Some of the turn's tokens are in no record that we have.
    pub fn lose_count(&mut self, out: &mut Outbox) {
        if self.usage.total() != Usage::default() {
            out.emit(AgentEvent::Usage(Usage::default()));
        }
        self.usage.add(Usage::default());
    }

    /// What the run that `ended` closes comes to.
    pub fn ending(&self, ended: &Value, interrupted: bool) -> TurnEnd {
        ending::of_run(ended, &self.last_step, interrupted)
    }

    /// The end of a prompt for which no run began, if `record` is that.
    pub fn refusal(&mut self, record: &Value, out: &mut Outbox) -> Option<TurnEnd> {
        let stop = match (word(&record["type"]), word(&record["reason"])) {
            ("prompt.completed", "blocked") => Stop::Early(Reason::Blocked, &self.hook_words),
            _ => return None,
        };
        out.emit(AgentEvent::Usage(self.usage.add(Usage::NO_TOKENS)));
        Some(verdict::ending(stop))
    }

    pub fn has_subagents_at_work(&self) -> bool {
        !self.delegated.is_empty()
    }

    pub fn has_undelivered_results(&self) -> bool {
        !self.undelivered.is_empty()
    }

    pub fn end_turn(&mut self) {
        *self = Self { tasks: std::mem::take(&mut self.tasks), ..Self::default() };
    }

    fn add_task(&mut self, task: Option<Task>, out: &mut Outbox) {
        let Some(task) = task.filter(|new| self.tasks.iter().all(|known| known.id != new.id)) else { return };
        if task.kind == TaskKind::Agent {
            self.delegated.insert(task.id.clone());
        }
        self.tasks.push(task);
        out.emit(AgentEvent::Tasks(self.tasks.clone()));
    }

    fn remove_task(&mut self, id: &str, out: &mut Outbox) {
        if let Some(at) = self.tasks.iter().position(|task| task.id == id) {
            self.tasks.remove(at);
            out.emit(AgentEvent::Tasks(self.tasks.clone()));
        }
    }
}

fn retrying(record: &Value, throttle: &mut Throttle, out: &mut Outbox) -> Option<Failure> {
    let millis = record["delayMs"].as_f64().unwrap_or_default();
    let delay = Duration::try_from_secs_f64(millis / 1000.0).unwrap_or(Duration::MAX);
    // Kimi's own backoff has a random fraction, so a whole number is the API's `Retry-After`.
    let is_told = millis > 0.0 && millis.fract() == 0.0;
    let since = record["time"].as_u64().filter(|_| is_told);
    let retry_at = since.map(|since| Timestamp(since).after(delay).utc());
    let details = json!({"statusCode": record["statusCode"]});
    let error = json!({"name": record["errorName"], "message": record["errorMessage"], "details": details});
    let failure = ending::failure(&error, retry_at);
    out.emit(AgentEvent::Notice(format!("Kimi is retrying: {failure}")));
    let goes_on = match failure.code {
        _ if is_told => throttle.allows(Wait::Told(delay)),
        Code::RateLimited => throttle.allows(Wait::Backoff(delay)),
        _ => true,
    };
    (!goes_on).then_some(failure)
}

fn usage(tokens: &Value) -> Usage {
    let cached = ["inputCacheRead", "inputCacheCreation"].into_iter().filter_map(|name| tokens[name].as_u64());
    Usage {
        input_tokens: tokens["inputOther"].as_u64().map(|other| cached.fold(other, u64::saturating_add)),
        output_tokens: tokens["output"].as_u64(),
        cached_input_tokens: tokens["inputCacheRead"].as_u64(),
        cost_usd: None,
    }
}

fn task(info: &Value) -> Option<Task> {
    let kind = match info["kind"].as_str() {
        Some("process") => TaskKind::Shell,
        Some("agent") => TaskKind::Agent,
        _ => TaskKind::Other,
    };
    let description = redact::text(word(&info["description"])).into_owned();
    Some(Task { id: owned(&info["taskId"])?, kind, description, scheduled: false })
}

fn wake_up(job: &Value) -> Option<Task> {
    let description = redact::text(&format!("{} ({})", word(&job["prompt"]), word(&job["cron"]))).into_owned();
    Some(Task { id: owned(&job["id"])?, kind: TaskKind::Other, description, scheduled: true })
}
