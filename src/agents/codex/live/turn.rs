//! One of our turns. It can span several of Codex's, because guidance, a late answer or an approved plan may reach
//! Codex just after its own turn has ended.
//!
//! All of those are sent by `turn/start`, which joins the running turn or else begins one, so none can fall between.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{AppServer, Purpose, done};
use crate::agents::codex::{errors, schema};
use crate::agents::json::{list, owned, word};
use crate::agents::rpc::take;
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, Image, Message, Mode, TurnEnd, UsageSum};

#[derive(Default)]
pub struct Turn {
    native: Native,
    /// The last of Codex's turns to end. The response that names a turn can come after its end.
    finished: Option<String>,
    /// Our messages that the model has not been given yet, by client id.
    unread: BTreeMap<String, Sent>,
    /// How Codex's last turn ended.
    end: Option<TurnEnd>,
    /// How the turn is to end once Codex has stopped.
    stopping: Option<TurnEnd>,
    /// Proposed in Codex's running turn.
    plan: Option<String>,
    /// What a hook said as it blocked a prompt.
    blocked: Option<String>,
    usage: UsageSum,
}

#[derive(Default, PartialEq)]
enum Native {
    #[default]
    Idle,
    /// Codex has taken a message, but cannot be interrupted until it announces the turn.
    Promised,
    /// A compaction has been asked for. Its turn is the next to be announced.
    Compacting,
    Running(String),
}

enum Sent {
    Prompt,
    Guidance { id: ControlId, confirmed: bool },
    FollowUp,
}

impl AppServer {
    pub(super) fn prompt(&mut self, message: Message, out: &mut Outbox) {
        let turn = self.turn.get_or_insert_default();
        let (prompt, images) = match message {
            Message::Text { text, images, .. } => (text, images),
            // The commands that we list are skills, which Codex calls by `$name`.
            Message::Command(command) => (command.replacen('/', "$", 1), Vec::new()),
            Message::Compact(keep) => {
                turn.native = Native::Compacting;
                if keep.is_empty() {
                    return self.call("thread/compact/start", json!({}), Purpose::Compact, out);
                }
                let note = format!("The user asks this of the coming summary of the conversation:\n{keep}");
                return self.note(&self.thread.clone(), &note, Purpose::CompactionNote, out);
            }
        };
        self.say(schema::in_words(prompt, &self.tuning), &images, Sent::Prompt, out);
    }

    pub(super) fn steer(&mut self, id: ControlId, guidance: String, out: &mut Outbox) {
        if self.turn.as_ref().is_none_or(|turn| turn.stopping.is_some()) {
            return done(id, Err(Failure::new(Code::NoActiveTurn, "the turn has ended")), out);
        }
        self.say(guidance, &[], Sent::Guidance { id, confirmed: false }, out);
    }

    /// Goes on with the open turn in the user's name.
    pub(super) fn follow_up(&mut self, message: String, out: &mut Outbox) {
        self.say(message, &[], Sent::FollowUp, out);
    }

    fn say(&mut self, message: String, images: &[Image], sent: Sent, out: &mut Outbox) {
        let client_id = format!("sidecall-{}", self.next_serial());
        let Some(turn) = &mut self.turn else { return };
        let image =
            |image: &Image| json!({"type": "image", "url": format!("data:{};base64,{}", image.media_type, image.data)});
        let input: Value =
            [json!({"type": "text", "text": message})].into_iter().chain(images.iter().map(image)).collect();
        // A resumed thread ignores new `developerInstructions` until it is compacted. Context is added whenever it
        // changes, and outlasts a compaction.
        let instructions = self.tuning.instructions.iter();
        let context = instructions.map(|value| ("user_instructions", json!({"kind": "application", "value": value})));
        let mut params = json!({
            "clientUserMessageId": client_id,
            "additionalContext": context.collect::<Value>(),
            "outputSchema": schema::native(&self.tuning),
        });
        params["input"] = input;
        if matches!(sent, Sent::FollowUp) {
            // An approved plan has changed the mode.
            params["collaborationMode"] = self.facts.collaboration_mode(self.tuning.mode);
        }
        turn.unread.insert(client_id.clone(), sent);
        self.call("turn/start", params, Purpose::Say(client_id), out);
    }

    /// The response says only that Codex has taken the message in. It is on disk once its item completes.
    pub(super) fn said(&mut self, client_id: &str, result: Result<Value, Failure>, out: &mut Outbox) {
        let Some(turn) = &mut self.turn else { return };
        match result {
            Ok(result) => {
                if let Some(Sent::Guidance { id, confirmed }) = turn.unread.get_mut(client_id) {
                    *confirmed = true;
                    done(*id, Ok(ControlReply::Done), out);
                }
                if turn.native == Native::Idle && turn.finished.as_deref() != result["turn"]["id"].as_str() {
                    turn.native = Native::Promised;
                }
            }
            Err(failure) => match turn.unread.remove(client_id) {
                Some(Sent::Prompt) => return self.not_taken(Some(failure), out),
                Some(Sent::Guidance { id, .. }) => done(id, Err(failure), out),
                Some(Sent::FollowUp) => return self.stop(TurnEnd::Failed(failure), out),
                None => {}
            },
        }
        self.settle(out);
    }

    /// Codex refused the prompt. A turn of its own that the prompt was to join is not left to run unheard.
    pub(super) fn not_taken(&mut self, failure: Option<Failure>, out: &mut Outbox) {
        if let (Some(turn), Some(failure)) = (&mut self.turn, failure) {
            if turn.native == Native::Compacting {
                turn.native = Native::Idle;
            }
            self.stop(TurnEnd::Rejected(failure), out);
        }
    }

    pub(super) fn interrupt(&mut self, out: &mut Outbox) {
        self.stop(TurnEnd::Cancelled, out);
    }

    fn stop(&mut self, end: TurnEnd, out: &mut Outbox) {
        let Some(turn) = &mut self.turn else { return };
        if turn.stopping.is_none() {
            turn.stopping = Some(end);
            self.interrupt_native(out);
        }
        self.settle(out);
    }

    fn interrupt_native(&mut self, out: &mut Outbox) {
        if let Some(Turn { native: Native::Running(id), stopping: Some(_), .. }) = &self.turn {
            self.call("turn/interrupt", json!({"turnId": id}), Purpose::Nothing, out);
        }
    }

    /// Ends the turn if nothing more can come of it.
    pub(super) fn settle(&mut self, out: &mut Outbox) {
        let Some(turn) = self.turn.as_ref().filter(|turn| turn.native == Native::Idle) else { return };
        let is_sending = self.rpc.pending().any(|purpose| matches!(purpose, Purpose::Say(_) | Purpose::Compact));
        let may_go_on = turn.stopping.is_none() && matches!(turn.end, Some(TurnEnd::Completed(_)));
        if is_sending || (may_go_on && self.awaits_follow_up()) {
            return;
        }
        let Some(turn) = self.turn.take() else { return };
        let is_prompt_unread = turn.unread.values().any(|sent| matches!(sent, Sent::Prompt));
        let end = match (turn.stopping, turn.end) {
            (Some(end), _) => end,
            // A prompt that a hook blocks leaves a turn that Codex calls completed.
            (None, Some(TurnEnd::Completed(_)) | None) if is_prompt_unread => {
                let reason = turn.blocked.map(|reason| format!(": a hook blocked it: {reason}")).unwrap_or_default();
                TurnEnd::Rejected(verdict::failure(None, &format!("Codex did not take the prompt{reason}")))
            }
            (None, end) => end.unwrap_or(TurnEnd::Completed(None)),
        };
        self.drop_follow_ups();
        out.emit(AgentEvent::TurnEnded(end));
    }

    /// A notification about our own thread, items aside.
    pub(super) fn turn_notified(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        match (method, &mut self.turn) {
            ("turn/started", _) => self.native_started(word(&params["turn"]["id"]), out),
            ("thread/tokenUsage/updated", turn) => {
                let spent = self.meter.report(&params["tokenUsage"]);
                // A resume repeats the last report of an old turn.
                if let (Some(turn), Some(spent)) = (turn.as_mut().filter(|turn| turn.runs(&params["turnId"])), spent) {
                    out.emit(AgentEvent::Usage(turn.usage.add(spent)));
                }
            }
            ("thread/closed", _) => {
                out.emit(AgentEvent::Failed(Failure::new(Code::AgentError, "Codex closed the conversation")));
            }
            ("turn/completed", Some(turn)) if turn.runs(&params["turn"]["id"]) => {
                self.native_ended(&params["turn"], out)
            }
            ("item/agentMessage/delta", Some(_)) => out.text(word(&params["delta"])),
            ("hook/completed", Some(turn)) if params["run"]["status"] == "blocked" => {
                let said: Vec<_> = list(&params["run"]["entries"]).iter().map(|entry| word(&entry["text"])).collect();
                turn.blocked = Some(said.join(" "));
            }
            ("model/rerouted", Some(_)) => {
                out.emit(AgentEvent::Notice(format!("Codex moved the turn to {}", word(&params["toModel"]))));
            }
            ("error", Some(_)) if params["willRetry"] == true => match errors::of_turn(&params["error"]) {
                // It would send the same credentials five more times.
                failure if failure.code == Code::AuthRequired => {
                    let cause = owned(&params["error"]["additionalDetails"]);
                    let failure = cause.map_or(failure, |cause| verdict::failure(Some(401), &cause));
                    self.stop(TurnEnd::Failed(failure), out);
                }
                failure => out.emit(AgentEvent::Notice(failure.message)),
            },
            _ => {}
        }
    }

    fn native_started(&mut self, id: &str, out: &mut Outbox) {
        let turn = self.turn.get_or_insert_with(|| {
            out.emit(AgentEvent::TurnBegan);
            Turn::default()
        });
        let was = std::mem::replace(&mut turn.native, Native::Running(id.to_owned()));
        // Neither a compaction nor a turn of Codex's own has a prompt whose item would say this.
        if was == Native::Compacting || (turn.unread.is_empty() && turn.finished.is_none()) {
            out.emit(AgentEvent::Accepted { native_turn: Some(id.to_owned()) });
        }
        self.interrupt_native(out);
    }

    fn native_ended(&mut self, native: &Value, out: &mut Outbox) {
        let end = match word(&native["status"]) {
            "completed" => TurnEnd::Completed(None),
            "interrupted" if native["error"].is_null() => {
                TurnEnd::Failed(Failure::new(Code::AgentError, "Codex interrupted the turn by itself"))
            }
            _ => TurnEnd::Failed(self.failure(&native["error"])),
        };
        let Some(turn) = &mut self.turn else { return };
        let plan = turn.plan.take().filter(|_| matches!(end, TurnEnd::Completed(_)));
        (turn.native, turn.finished, turn.end) = (Native::Idle, owned(&native["id"]), Some(end));
        if let Some(plan) = plan.filter(|_| turn.stopping.is_none() && self.tuning.mode == Mode::Plan) {
            out.emit(AgentEvent::MessageBreak);
            out.emit(AgentEvent::Message(plan.clone()));
            self.propose(plan, word(&native["id"]), out);
        }
        self.thread_rested(&self.thread.clone(), out);
        self.settle(out);
    }

    fn failure(&self, error: &Value) -> Failure {
        match errors::of_turn(error) {
            failure if failure.code == Code::RateLimited => Failure { retry_at: self.meter.limit_ends_at(), ..failure },
            failure if self.tuning.model.is_some() && errors::blames_model(error, &self.facts.model) => {
                self.facts.offering_models(failure)
            }
            failure => failure,
        }
    }

    pub(super) fn item_started(&mut self, params: &Value, is_ours: bool, out: &mut Outbox) {
        let is_in_turn = is_ours && self.turn.is_some();
        if is_in_turn && params["item"]["type"] == "agentMessage" {
            out.emit(AgentEvent::MessageBreak);
        }
        self.work.call_started(params, is_in_turn, out);
    }

    pub(super) fn item_completed(&mut self, mut params: Value, is_ours: bool, out: &mut Outbox) {
        // A command can end long after its turn, and during another.
        let turn = self.turn.as_mut().filter(|turn| is_ours && turn.runs(&params["turnId"]));
        self.work.item_completed(&params, turn.is_some(), out);
        let Some(turn) = turn else { return };
        let mut item = take(&mut params, "item");
        let body = if let Value::String(body) = take(&mut item, "text") { body } else { String::new() };
        match word(&item["type"]) {
            "userMessage" => match turn.unread.remove(word(&item["clientId"])) {
                Some(Sent::Prompt) => out.emit(AgentEvent::Accepted { native_turn: owned(&params["turnId"]) }),
                Some(Sent::Guidance { id, confirmed }) => {
                    if !confirmed {
                        done(id, Ok(ControlReply::Done), out);
                    }
                    out.emit(AgentEvent::GuidanceRead(id));
                }
                Some(Sent::FollowUp) | None => {}
            },
            "agentMessage" => {
                out.emit(AgentEvent::Message(body));
                self.asked_in_passing(list(&item["questions"]), out);
            }
            "plan" => turn.plan = Some(body),
            "contextCompaction" => out.emit(AgentEvent::Compacted),
            _ => {}
        }
    }
}

impl Turn {
    fn runs(&self, id: &Value) -> bool {
        matches!(&self.native, Native::Running(running) if id == running)
    }
}
