//! One of our turns. To Claude Code it may be no run (`init` to `result`) or several, since guidance can miss the
//! run that it was meant for, and a subagent's report is answered in a run of its own. So it ends when no run is on,
//! each message that we sent is accounted for, and the work that it delegated is over.

use serde_json::{Value, json};
use uuid::Uuid;

use super::errors::{ApiError, PlanLimit, Retry};
use super::message::{UserMessage, text_of};
use super::outcome::RunNotes;
use super::structured::WrittenOutput;
use super::text::MessageText;
use super::tools;
use crate::agents::Outbox;
use crate::agents::shared::classify::{self, Throttle};
use crate::agents::shared::json::{list, string};
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, TurnEnd, Usage, UsageSum};

#[derive(Default)]
pub struct ClaudeTurn {
    text: MessageText,
    written_output: WrittenOutput,
    run: RunNotes,
    delegation: Delegation,
    /// The id of the prompt. `None` if the agent began the turn.
    prompt: Option<Uuid>,
    is_command: bool,
    guidance_sent: u32,
    unfinished: Vec<SentMessage>,
    /// The last run's outcome.
    end: Option<TurnEnd>,
    interruption: Interruption,
    /// No result has come since the interrupt.
    lacks_last_result: bool,
    compaction_failure: Option<Failure>,
    throttle: Throttle,
    usage: UsageSum,
}

/// The turn's subagents and workflows.
#[derive(Clone, Copy, Default, PartialEq)]
enum Delegation {
    #[default]
    None,
    /// Some are at work, or the model has yet to answer their reports.
    Pending,
    Over,
}

/// A message of ours.
struct SentMessage {
    id: String,
    /// `None` for the prompt.
    guidance: Option<ControlId>,
    lifecycle: Lifecycle,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Lifecycle {
    Sent,
    Queued,
    Started,
}

/// Why the turn is being interrupted.
#[derive(Default)]
enum Interruption {
    #[default]
    None,
    Requested,
    Failure(Failure),
}

/// The id of a turn's `nth` piece of guidance. It follows from the prompt's, so that a rewind can name it even in a
/// later process.
pub fn guidance_id(prompt: Uuid, nth: u32) -> Uuid {
    Uuid::from_u128(prompt.as_u128().wrapping_add(nth.into()))
}

impl ClaudeTurn {
    pub fn prompt(&mut self, message: UserMessage, is_command: bool, out: &mut Outbox) {
        let id = Uuid::new_v4();
        (self.prompt, self.is_command, self.guidance_sent, self.end) = (Some(id), is_command, 0, None);
        self.unfinished.push(SentMessage { id: id.to_string(), guidance: None, lifecycle: Lifecycle::Sent });
        out.send(&message.into_frame(&id.to_string()));
    }

    pub fn steer(&mut self, control: ControlId, message: UserMessage, out: &mut Outbox) -> Result<(), Failure> {
        if !matches!(self.interruption, Interruption::None) {
            return Err(Failure::new(Code::NoActiveTurn, "the turn is ending"));
        }
        self.guidance_sent += 1;
        let id = self.prompt.map_or_else(Uuid::new_v4, |prompt| guidance_id(prompt, self.guidance_sent));
        self.unfinished.push(SentMessage { id: id.to_string(), guidance: Some(control), lifecycle: Lifecycle::Sent });
        out.send(&message.into_frame(&id.to_string()));
        Ok(())
    }

    pub fn interrupt(&mut self, out: &mut Outbox) {
        self.stop(Interruption::Requested, out);
    }

    fn stop(&mut self, why: Interruption, out: &mut Outbox) {
        send_interrupt(out);
        (self.interruption, self.lacks_last_result) = (why, true);
    }

    /// An interrupt leaves a subagent's report in the queue, and the run that answers it must be stopped too.
    pub fn run_began(&self, out: &mut Outbox) {
        if self.was_delegation_stopped() {
            send_interrupt(out);
        }
    }

    pub fn note_delta(&mut self) {
        self.text.note_delta();
    }

    pub fn run_mut(&mut self) -> &mut RunNotes {
        &mut self.run
    }

    pub fn begin_delegation(&mut self) {
        self.delegation = Delegation::Pending;
    }

    pub fn has_delegated(&self) -> bool {
        self.delegation != Delegation::None
    }

    pub fn awaits_delegation(&self) -> bool {
        self.delegation == Delegation::Pending
    }

    /// Claude Code has nothing left to do for this turn's subagents.
    pub fn end_delegation(&mut self) {
        if self.awaits_delegation() {
            self.delegation = Delegation::Over;
        }
    }

    fn was_delegation_stopped(&self) -> bool {
        self.has_delegated() && !matches!(self.interruption, Interruption::None)
    }

    /// Whether subagents have used tokens that no result has counted.
    pub fn has_uncounted_usage(&self) -> bool {
        self.was_delegation_stopped() && self.lacks_last_result
    }

    /// Takes in a `command_lifecycle`.
    pub fn lifecycle(&mut self, frame: &Value, out: &mut Outbox) {
        let Some(at) = self.unfinished.iter().position(|sent| frame["command_uuid"] == *sent.id) else { return };
        match string(&frame["state"]) {
            "queued" => self.unfinished[at].reach(Lifecycle::Queued, out),
            "started" => self.unfinished[at].reach(Lifecycle::Started, out),
            "completed" => self.unfinished.remove(at).reach(Lifecycle::Started, out),
            "cancelled" | "discarded" | "refused" => self.unfinished.remove(at).give_up(out),
            other => out.log(format!("a message is in the unknown state {other:?}")),
        }
    }

    pub fn stream_event(&mut self, event: &Value, out: &mut Outbox) {
        self.written_output.stream_event(event);
        if event["type"] == "message_start" {
            self.throttle = Throttle::default();
            self.text.enter_message(string(&event["message"]["id"]), out);
        } else if event["type"] == "message_delta" {
            self.text.stopped(&event["delta"]["stop_reason"]);
        } else if event["delta"]["type"] == "text_delta" {
            self.text.note_delta();
            out.text(string(&event["delta"]["text"]));
        }
    }

    pub fn assistant(&mut self, frame: &Value, limit: Option<PlanLimit>, out: &mut Outbox) {
        if frame["error"].is_string() || frame["is_api_error_message"] == true {
            // The text is the error's, not the model's, and the result repeats it.
            self.run.note_error(ApiError::of(frame, limit));
            return;
        }
        self.text.enter_message(string(&frame["message"]["id"]), out);
        for block in list(&frame["message"]["content"]) {
            match string(&block["type"]) {
                "text" => self.text.block(string(&block["text"]), out),
                "tool_use" => {
                    let (id, tool) = (string(&block["id"]).to_owned(), string(&block["name"]));
                    let (kind, input) = (tools::kind(tool), block["input"].clone());
                    self.text.tool_called();
                    out.emit(AgentEvent::ToolStarted { id, tool: tool.to_owned(), kind, input });
                }
                _ => {}
            }
        }
        self.text.stopped(&frame["message"]["stop_reason"]);
    }

    pub fn user(&mut self, frame: &Value, out: &mut Outbox) {
        if frame["isSynthetic"] == true {
            self.text.note_synthetic_message();
        }
        for block in list(&frame["message"]["content"]).iter().filter(|block| block["type"] == "tool_result") {
            let id = string(&block["tool_use_id"]).to_owned();
            out.emit(AgentEvent::ToolEnded { id, ok: block["is_error"] != true, output: text_of(&block["content"]) });
        }
    }

    pub fn retry(&mut self, frame: &Value, limit: Option<PlanLimit>, out: &mut Outbox) {
        let Retry { failure, should_give_up } = Retry::of(frame, limit, &mut self.throttle);
        out.emit(AgentEvent::Notice(failure.message.clone()));
        if should_give_up && matches!(self.interruption, Interruption::None) {
            self.stop(Interruption::Failure(failure), out);
        }
    }

    pub fn compaction_failed(&mut self, error: &str) {
        self.compaction_failure = Some(classify::failure(None, &format!("compaction failed: {error}")));
    }

    /// `tracked` is false for a release that says nothing of single messages. Any result is then taken for ours.
    pub fn result(&mut self, result: &Value, usage: Usage, tracked: bool, out: &mut Outbox) {
        out.emit(AgentEvent::Usage(self.usage.add(usage)));
        self.lacks_last_result = false;
        self.text.run_ended();

        let answered = list(&result["user_message_uuids"]);
        let is_answered = |sent: &mut SentMessage| {
            sent.lifecycle == Lifecycle::Started || answered.iter().any(|id| *id == *sent.id) || !tracked
        };
        for mut sent in self.unfinished.extract_if(.., is_answered) {
            if tracked || sent.guidance.is_none() { sent.reach(Lifecycle::Started, out) } else { sent.give_up(out) }
        }
        let mut end = std::mem::take(&mut self.run).ending(result, self.is_command || result["origin"].is_object());
        if self.unfinished.iter().any(|sent| sent.guidance.is_none()) {
            // The run was the agent's own, and our prompt is still to come.
            return;
        }
        // A compaction that failed is a success whose text is the error.
        if let Some(failure) = self.compaction_failure.take()
            && result["local_command"] == "compact"
        {
            end = TurnEnd::Failed(failure);
        }
        match &mut end {
            TurnEnd::Completed(Some(output)) => {
                self.written_output.restore(output);
                self.text.enter_message(string(&result["uuid"]), out);
                self.text.block(output, out);
            }
            TurnEnd::Failed(failure) if !self.awaits_nothing() && matches!(self.interruption, Interruption::None) => {
                // Left alone, guidance or a subagent's report would begin a run and hide the failure.
                self.stop(Interruption::Failure(failure.clone()), out);
            }
            _ => {}
        }
        self.end = Some(end);
    }

    pub fn awaits_nothing(&self) -> bool {
        self.unfinished.is_empty() && !self.awaits_delegation()
    }

    pub fn into_end(self) -> TurnEnd {
        // An answer that came before its subagents were stopped is not the whole one.
        let is_cut_short = self.was_delegation_stopped();
        match (self.end, self.interruption) {
            (Some(end @ TurnEnd::Completed(_)), _) if !is_cut_short => end,
            (_, Interruption::Failure(failure)) | (Some(TurnEnd::Failed(failure)), _) => TurnEnd::Failed(failure),
            (_, Interruption::Requested) | (Some(TurnEnd::Cancelled), _) => TurnEnd::Cancelled,
            (_, Interruption::None) => {
                TurnEnd::Failed(Failure::new(Code::AgentError, "Claude Code dropped the prompt without running it"))
            }
        }
    }
}

impl SentMessage {
    fn reach(&mut self, lifecycle: Lifecycle, out: &mut Outbox) {
        if self.lifecycle == Lifecycle::Sent {
            out.emit(match self.guidance {
                None => AgentEvent::Accepted { native_turn: Some(self.id.clone()) },
                Some(id) => AgentEvent::Done { id, reply: Ok(ControlReply::Done) },
            });
        }
        if lifecycle > self.lifecycle {
            self.lifecycle = lifecycle;
            if let (Lifecycle::Started, Some(id)) = (lifecycle, self.guidance) {
                out.emit(AgentEvent::GuidanceRead(id));
            }
        }
    }

    fn give_up(self, out: &mut Outbox) {
        if let (Lifecycle::Sent, Some(id)) = (self.lifecycle, self.guidance) {
            let failure = Failure::new(Code::AgentError, "Claude Code did not confirm that it has the guidance");
            out.control_done(id, Err(failure));
        }
    }
}

/// The reply to an interrupt adds nothing to the frames that follow it, so its id is never looked up.
fn send_interrupt(out: &mut Outbox) {
    let request = json!({"subtype": "interrupt", "cancel_queued": true});
    out.send(&json!({"type": "control_request", "request_id": Uuid::new_v4().to_string(), "request": request}));
}
