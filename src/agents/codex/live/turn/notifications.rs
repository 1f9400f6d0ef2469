//! What Codex says while a turn is open.

use serde_json::Value;

use super::{Native, Sent, Turn};
use crate::agents::Outbox;
use crate::agents::codex::live::answer::{Answer, Phase};
use crate::agents::codex::live::{AppServer, done};
use crate::agents::codex::tools::Call;
use crate::agents::codex::{errors, schema};
use crate::agents::json::{list, owned, word};
use crate::agents::rpc::take;
use crate::model::{AgentEvent, Code, ControlReply, Failure, Mode, TurnEnd};

impl AppServer {
    pub fn tokens_reported(&mut self, params: &Value, is_ours: bool, out: &mut Outbox) {
        let (thread, native, report) = (word(&params["threadId"]), &params["turnId"], &params["tokenUsage"]);
        if is_ours {
            self.meter.note_context(report);
        }
        let (Some(spent), Some(turn)) = (self.meter.report(thread, report), &mut self.turn) else { return };
        // A resume repeats the last report of an old turn.
        let is_current = if is_ours { turn.runs(native) } else { self.work.subagents.runs(thread, native) };
        if is_current {
            turn.bill.add(thread, spent, out);
            turn.retries.clear(word(native));
            if is_ours {
                self.work.subagents.parent_ended_request();
            }
        }
    }

    /// A notification about our own thread, items aside.
    pub fn turn_notified(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        match (method, &mut self.turn) {
            ("turn/started", _) => self.native_started(word(&params["turn"]["id"]), out),
            ("thread/queue/changed", Some(turn)) if turn.is_running() => self.list_queue(&self.thread.clone(), out),
            ("thread/closed", _) => {
                out.emit(AgentEvent::Failed(Failure::new(Code::AgentError, "Codex closed the conversation")));
            }
            ("turn/completed", Some(turn)) if turn.runs(&params["turn"]["id"]) => {
                self.native_ended(&params["turn"], out)
            }
            ("item/agentMessage/delta", Some(_)) => out.text(word(&params["delta"])),
            ("model/rerouted", Some(_)) => {
                out.emit(AgentEvent::Notice(format!("Codex moved the turn to {}", word(&params["toModel"]))));
            }
            ("error", Some(_)) if params["willRetry"] == true => self.retry_announced(&params["error"], out),
            _ => {}
        }
    }

    fn native_started(&mut self, id: &str, out: &mut Outbox) {
        let turn = self.turn.get_or_insert_with(|| {
            out.emit(AgentEvent::TurnBegan);
            Turn::default()
        });
        let was = std::mem::replace(&mut turn.native, Native::Running(id.to_owned()));
        turn.answer.outdate();
        self.limits = errors::Limits::default();
        self.work.subagents.parent_began_turn();
        // Neither a compaction nor a turn of Codex's own has a prompt whose item would say this.
        if was == Native::Compacting || (turn.unread.is_empty() && turn.finished.is_none()) {
            out.emit(AgentEvent::Accepted { native_turn: Some(id.to_owned()) });
        }
        match (was, self.queued) {
            (_, 0) => {}
            (Native::Queued, _) => self.queued -= 1,
            // The queue was paused, or went on while we waited for subagents.
            _ => self.list_queue(&self.thread.clone(), out),
        }
        self.interrupt_native(out);
    }

    fn native_ended(&mut self, native: &Value, out: &mut Outbox) {
        let end = match errors::ending(native, &self.limits) {
            TurnEnd::Failed(failure)
                if self.tuning.model.is_some() && errors::blames_model(&native["error"], &self.facts.model) =>
            {
                TurnEnd::Failed(self.facts.offering_models(failure))
            }
            end => end,
        };
        let Some(turn) = &mut self.turn else { return };
        let plan = turn.plan.take().filter(|_| matches!(end, TurnEnd::Completed(_)));
        (turn.native, turn.finished, turn.end) = (Native::Idle, owned(&native["id"]), Some(end));
        if let Some(plan) = plan.filter(|_| turn.stopping.is_none() && self.tuning.mode == Mode::Plan) {
            out.emit(AgentEvent::MessageBreak);
            turn.answer = Answer::default();
            turn.answer.add(Phase::Final, plan.clone(), out);
            self.propose(plan, word(&native["id"]), out);
        }
        self.thread_rested(&self.thread.clone(), out);
        self.settle(out);
    }

    pub fn item_started(&mut self, params: &Value, is_ours: bool, out: &mut Outbox) {
        let is_in_turn = is_ours && self.turn.is_some();
        if is_in_turn && params["item"]["type"] == "agentMessage" {
            out.emit(AgentEvent::MessageBreak);
        }
        let item = &params["item"];
        if let Some(turn) = &mut self.turn
            && (matches!(word(&item["type"]), "agentMessage" | "reasoning") || Call::of(item).is_some())
        {
            turn.bill.note_output(word(&params["threadId"]));
            turn.retries.clear(word(&params["turnId"]));
            if is_ours {
                turn.blocked = None;
            }
        }
        self.work.call_started(params, is_in_turn, out);
    }

    pub fn item_completed(&mut self, mut params: Value, is_ours: bool, out: &mut Outbox) {
        // A command can end long after its turn, and during another.
        let turn = self.turn.as_mut().filter(|turn| is_ours && turn.runs(&params["turnId"]));
        self.work.item_completed(&params, turn.is_some(), out);
        let Some(turn) = turn else { return };
        let mut item = take(&mut params, "item");
        let body = if let Value::String(body) = take(&mut item, "text") { body } else { String::new() };
        if matches!(word(&item["type"]), "userMessage" | "hookPrompt") {
            turn.answer.outdate();
        }
        match word(&item["type"]) {
            "userMessage" => match turn.unread.remove(word(&item["clientId"])) {
                Some(Sent::Prompt) => out.emit(AgentEvent::Accepted { native_turn: owned(&params["turnId"]) }),
                Some(Sent::Guidance { id, confirmed }) => {
                    if !confirmed {
                        done(id, Ok(ControlReply::Done), out);
                    }
                    out.emit(AgentEvent::GuidanceRead(id));
                }
                Some(Sent::FollowUp) => {}
                None => {
                    let texts: Vec<_> =
                        list(&item["content"]).iter().filter_map(|part| part["text"].as_str()).collect();
                    out.emit(AgentEvent::Notice(format!("Codex took a message from its queue: {}", texts.join("\n"))));
                }
            },
            "agentMessage" => {
                let phase = match Phase::of(word(&item["phase"]), word(&item["delivery"])) {
                    // Each final message is then a whole JSON value, and two of them would be none.
                    Phase::Final if self.tuning.schema.is_some() => Phase::Unknown,
                    Phase::Partial if schema::native(&self.tuning).is_some() => Phase::Unknown,
                    phase => phase,
                };
                turn.answer.add(phase, body, out);
                self.asked_in_passing(list(&item["questions"]), out);
            }
            "plan" => turn.plan = Some(body),
            "contextCompaction" => out.emit(AgentEvent::Compacted),
            _ => {}
        }
    }
}
