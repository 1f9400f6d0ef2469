//! Kimi's turns as its journal tells them.
//!
//! On the wire, a failed turn ends like a good one. A turn that Kimi begins itself is not on the wire at all, and a
//! prompt that is sent during one is answered at once and runs later, unseen too.

use serde_json::Value;

use super::{kind_of, retry};
use crate::agents::acp::link::Link;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{owned, word};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Failure, Task, TaskKind, TurnEnd, Usage, UsageSum, redact};

#[derive(Default)]
pub struct Runs {
    pub prompt: Option<Prompt>,
    /// Whose turn the journal is in the midst of.
    pub running: Option<Whose>,
    pub tasks: Vec<Task>,
    usage: UsageSum,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    Ours,
    Its,
}

/// Our open prompt, which ends when both the wire and the journal have said so.
#[derive(Default)]
pub struct Prompt {
    /// Some of its output has come over the wire.
    pub heard: bool,
    pub begun: bool,
    pub on_wire: Option<TurnEnd>,
    pub in_journal: Option<TurnEnd>,
    /// Why we cancelled it.
    pub given_up: Option<Failure>,
    /// The last message, kept once a request has been tried again: the wire has the failed try's text before it.
    retold: Option<String>,
}

impl Runs {
    pub fn note<C>(&mut self, record: &Value, link: &mut Link<C>, out: &mut Outbox) {
        match word(&record["type"]) {
            "turn.prompt" => self.begin(record, link, out),
            "turn.ended" => match (self.running.take(), &mut self.prompt) {
                (Some(Whose::Ours), Some(prompt)) if prompt.begun => {
                    prompt.in_journal = Some(ending(record, link));
                    out.events.extend(
                        prompt.retold.take().filter(|_| record["reason"] == "completed").map(AgentEvent::Message),
                    );
                }
                (Some(Whose::Its), None) if link.is_own_turn() => link.end_turn(ending(record, link), out),
                _ => {}
            },
            "usage.record" if self.is_current(link) => {
                out.emit(AgentEvent::Usage(self.usage.add(usage(&record["usage"]))));
            }
            "context.append_loop_event" if self.is_current(link) && self.is_unseen() => relay(&record["event"], out),
            "context.append_loop_event" => {
                let Some(retold) = self.prompt.as_mut().and_then(|prompt| prompt.retold.as_mut()) else { return };
                match &record["event"] {
                    event if event["type"] == "step.begin" => retold.clear(),
                    event => retold.push_str(word(&event["part"]["text"])),
                }
            }
            "turn.step.retrying" if self.is_current(link) => self.retrying(record, link, out),
            news @ ("task.started" | "task.terminated") => {
                let (info, known) = (&record["info"], self.tasks.len());
                self.tasks.retain(|task| info["taskId"] != *task.id);
                self.tasks.extend(task(info).filter(|_| news == "task.started" && info["detached"] != false));
                if self.tasks.len() != known {
                    out.emit(AgentEvent::Tasks(self.tasks.clone()));
                }
            }
            _ => {}
        }
    }

    /// Whether Kimi is at work on something that `session/cancel` does not reach.
    pub fn is_unseen(&self) -> bool {
        let is_put_off = |prompt: &Prompt| prompt.on_wire.is_some() && !prompt.heard;
        self.running.is_some() && self.prompt.as_ref().is_none_or(is_put_off)
    }

    /// Whether the journal's turn is the one that the session has open.
    fn is_current<C>(&self, link: &Link<C>) -> bool {
        match self.running {
            Some(Whose::Ours) => self.prompt.as_ref().is_some_and(|prompt| prompt.begun),
            Some(Whose::Its) => link.is_own_turn(),
            None => false,
        }
    }

    fn retrying<C>(&mut self, record: &Value, link: &mut Link<C>, out: &mut Outbox) {
        let hopeless = retry(["failedAttempt", "statusCode", "errorMessage"].map(|member| &record[member]), out);
        let Some(prompt) = self.prompt.as_mut().filter(|prompt| prompt.on_wire.is_none() || prompt.heard) else {
            return;
        };
        prompt.retold = Some(String::new());
        if hopeless.is_some() {
            prompt.given_up = hopeless;
            link.notify("session/cancel", out);
        }
    }

    fn begin<C>(&mut self, record: &Value, link: &mut Link<C>, out: &mut Outbox) {
        self.usage = UsageSum::default();
        let is_prompted = matches!(record["origin"]["kind"].as_str(), Some("user" | "skill_activation"));
        self.running = Some(if is_prompted { Whose::Ours } else { Whose::Its });
        match &mut self.prompt {
            Some(prompt) if is_prompted => {
                prompt.begun = true;
                link.accept(None, out);
            }
            None if !is_prompted && link.turn.is_none() => link.begin_turn(out),
            _ => {}
        }
    }
}

fn ending<C>(record: &Value, link: &Link<C>) -> TurnEnd {
    let error = &record["error"];
    match (word(&record["reason"]), owned(&error["message"])) {
        ("completed", _) => TurnEnd::Completed(None),
        ("cancelled", _) => link.stopped("cancelled"),
        (_, Some(message)) => {
            let cause = format!("{}: {message}", error["code"].as_str().unwrap_or("error"));
            TurnEnd::Failed(verdict::failure(error["details"]["statusCode"].as_u64(), &cause))
        }
        (reason, None) => link.stopped(reason),
    }
}

fn relay(event: &Value, out: &mut Outbox) {
    let id = owned(&event["toolCallId"]).unwrap_or_default();
    match word(&event["type"]) {
        "step.begin" => out.emit(AgentEvent::MessageBreak),
        "content.part" if event["part"]["type"] == "text" => out.text(word(&event["part"]["text"])),
        "tool.call" => {
            let name = word(&event["name"]);
            out.emit(ToolCall::new(id, name, kind_of(name), event["args"].clone()).started());
        }
        "tool.result" => {
            let result = &event["result"];
            let output = owned(&result["output"]).unwrap_or_default();
            out.emit(AgentEvent::ToolEnded { id, ok: result["isError"] != true, output });
        }
        _ => {}
    }
}

fn usage(tokens: &Value) -> Usage {
    let input = ["inputOther", "inputCacheRead", "inputCacheCreation"].map(|name| tokens[name].as_u64());
    Usage {
        input_tokens: input.into_iter().flatten().reduce(u64::saturating_add),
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
