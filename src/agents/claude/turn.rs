//! One of our turns. To Claude Code it may be no run (`init` to `result`) or several, since guidance can miss the
//! run that it was meant for. So it ends when no run is on and each message that we sent is accounted for.

use serde_json::{Value, json};
use uuid::Uuid;

use super::outcome::{self, Retry};
use super::text::Text;
use super::{list, owned, text_of, tools, word};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, Image, TurnEnd, UsageSum, Utc};

#[derive(Default)]
pub struct Turn {
    pub text: Text,
    /// The id of the prompt. `None` if the agent began the turn.
    prompt: Option<Uuid>,
    guidance_sent: u32,
    unsettled: Vec<Sent>,
    /// The last run's outcome.
    end: Option<TurnEnd>,
    stop: Stop,
    /// The `error` of this run's API failure.
    label: Option<String>,
    compaction_failure: Option<Failure>,
    limit_ends: Option<Utc>,
    usage: UsageSum,
}

/// A message of ours.
struct Sent {
    id: String,
    /// `None` for the prompt.
    guidance: Option<ControlId>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Sent,
    Queued,
    Started,
}

/// Why the turn is being interrupted.
#[derive(Default)]
enum Stop {
    #[default]
    No,
    Asked,
    Because(Failure),
}

/// The id of a turn's `nth` piece of guidance. It follows from the prompt's, so that a rewind can name it even in a
/// later process.
pub fn guidance_id(prompt: Uuid, nth: u32) -> Uuid {
    Uuid::from_u128(prompt.as_u128().wrapping_add(nth.into()))
}

impl Turn {
    /// A `literal` text is no slash command, however it starts.
    pub fn prompt(&mut self, text: &str, images: &[Image], literal: bool, out: &mut Outbox) {
        let id = Uuid::new_v4();
        (self.prompt, self.guidance_sent, self.end) = (Some(id), 0, None);
        self.unsettled.push(Sent { id: id.to_string(), guidance: None, stage: Stage::Sent });
        out.send(&user_message(id, text, images, literal));
    }

    pub fn steer(&mut self, control: ControlId, text: &str, out: &mut Outbox) -> Result<(), Failure> {
        if !matches!(self.stop, Stop::No) {
            return Err(Failure::new(Code::NoActiveTurn, "the turn is ending"));
        }
        self.guidance_sent += 1;
        let id = self.prompt.map_or_else(Uuid::new_v4, |prompt| guidance_id(prompt, self.guidance_sent));
        self.unsettled.push(Sent { id: id.to_string(), guidance: Some(control), stage: Stage::Sent });
        out.send(&user_message(id, text, &[], true));
        Ok(())
    }

    pub fn interrupt(&mut self, out: &mut Outbox) {
        self.stop(Stop::Asked, out);
    }

    fn stop(&mut self, why: Stop, out: &mut Outbox) {
        // Its reply says nothing that the frames after it do not, so the id is never looked up.
        let request = json!({"subtype": "interrupt", "cancel_queued": true});
        out.send(&json!({"type": "control_request", "request_id": Uuid::new_v4().to_string(), "request": request}));
        self.stop = why;
    }

    /// Takes in a `command_lifecycle`.
    pub fn lifecycle(&mut self, frame: &Value, out: &mut Outbox) {
        let Some(at) = self.unsettled.iter().position(|sent| frame["command_uuid"] == *sent.id) else { return };
        match word(&frame["state"]) {
            "queued" => self.unsettled[at].reach(Stage::Queued, out),
            "started" => self.unsettled[at].reach(Stage::Started, out),
            "completed" => self.unsettled.remove(at).reach(Stage::Started, out),
            "cancelled" | "discarded" | "refused" => self.unsettled.remove(at).give_up(out),
            other => out.log(format!("a message is in the unknown state {other:?}")),
        }
    }

    pub fn stream_event(&mut self, event: &Value, out: &mut Outbox) {
        if event["type"] == "message_start" {
            self.text.enter(word(&event["message"]["id"]), out);
        } else if event["delta"]["type"] == "text_delta" {
            self.text.streamed();
            out.text(word(&event["delta"]["text"]));
        }
    }

    pub fn assistant(&mut self, frame: &Value, out: &mut Outbox) {
        if frame["error"].is_string() || frame["is_api_error_message"] == true {
            // The text is the error's, not the model's, and the result repeats it.
            self.label = owned(&frame["error"]);
            return;
        }
        self.text.enter(word(&frame["message"]["id"]), out);
        for block in list(&frame["message"]["content"]) {
            match word(&block["type"]) {
                "text" => self.text.block(word(&block["text"]), out),
                "tool_use" => {
                    let (id, tool) = (word(&block["id"]).to_owned(), word(&block["name"]));
                    let (kind, input) = (tools::kind(tool), block["input"].clone());
                    self.text.tool_called();
                    out.emit(AgentEvent::ToolStarted { id, tool: tool.to_owned(), kind, input });
                }
                _ => {}
            }
        }
    }

    pub fn tool_results(frame: &Value, out: &mut Outbox) {
        for block in list(&frame["message"]["content"]).iter().filter(|block| block["type"] == "tool_result") {
            let id = word(&block["tool_use_id"]).to_owned();
            out.emit(AgentEvent::ToolEnded { id, ok: block["is_error"] != true, output: text_of(&block["content"]) });
        }
    }

    pub fn retry(&mut self, frame: &Value, out: &mut Outbox) {
        let Retry { failure, hopeless } = Retry::of(frame);
        out.emit(AgentEvent::Notice(failure.message.clone()));
        if hopeless && matches!(self.stop, Stop::No) {
            self.stop(Stop::Because(failure), out);
        }
    }

    pub fn rate_limit(&mut self, frame: &Value) {
        self.limit_ends = outcome::limit_ends(frame);
    }

    pub fn compaction_failed(&mut self, error: &str) {
        self.compaction_failure = Some(verdict::failure(None, &format!("compaction failed: {error}")));
    }

    /// `tracked` is false for a release that says nothing of single messages. Any result is then taken for ours.
    pub fn result(&mut self, result: &Value, tracked: bool, out: &mut Outbox) {
        out.emit(AgentEvent::Usage(self.usage.add(outcome::own_usage(result))));
        out.emit(AgentEvent::Totals(outcome::totals(result)));

        let answered = list(&result["user_message_uuids"]);
        let is_answered =
            |sent: &mut Sent| sent.stage == Stage::Started || answered.iter().any(|id| *id == *sent.id) || !tracked;
        for mut sent in self.unsettled.extract_if(.., is_answered) {
            if tracked || sent.guidance.is_none() { sent.reach(Stage::Started, out) } else { sent.give_up(out) }
        }
        let mut end = outcome::ending(result, self.label.take().as_deref());
        if self.unsettled.iter().any(|sent| sent.guidance.is_none()) {
            // The run was the agent's own, and our prompt is still to come.
            return;
        }
        // A compaction that failed is a success whose text is the error.
        if let Some(failure) = self.compaction_failure.take().filter(|_| result["local_command"] == "compact") {
            end = TurnEnd::Failed(failure);
        }
        match &end {
            TurnEnd::Completed(Some(_)) => {
                self.text.enter(word(&result["uuid"]), out);
                self.text.block(word(&result["result"]), out);
            }
            TurnEnd::Failed(failure) if !self.unsettled.is_empty() && matches!(self.stop, Stop::No) => {
                // Left alone, the guidance would run by itself and hide the failure.
                self.stop(Stop::Because(failure.clone()), out);
            }
            _ => {}
        }
        self.end = Some(end);
    }

    pub fn is_settled(&self) -> bool {
        self.unsettled.is_empty()
    }

    pub fn into_end(self) -> TurnEnd {
        let mut failure = match (self.end, self.stop) {
            (Some(end @ (TurnEnd::Completed(_) | TurnEnd::Rejected(_))), _) => return end,
            (_, Stop::Because(failure)) | (Some(TurnEnd::Failed(failure)), _) => failure,
            (_, Stop::Asked) | (Some(TurnEnd::Cancelled), _) => return TurnEnd::Cancelled,
            (None, Stop::No) => Failure::new(Code::AgentError, "Claude Code dropped the prompt without running it"),
        };
        if failure.code == Code::RateLimited {
            failure.retry_at = self.limit_ends.or(failure.retry_at);
        }
        TurnEnd::Failed(failure)
    }
}

impl Sent {
    fn reach(&mut self, stage: Stage, out: &mut Outbox) {
        if self.stage == Stage::Sent {
            out.emit(match self.guidance {
                None => AgentEvent::Accepted { native_turn: Some(self.id.clone()) },
                Some(id) => AgentEvent::Done { id, reply: Ok(ControlReply::Done) },
            });
        }
        if stage > self.stage {
            self.stage = stage;
            if let (Stage::Started, Some(id)) = (stage, self.guidance) {
                out.emit(AgentEvent::GuidanceRead(id));
            }
        }
    }

    fn give_up(self, out: &mut Outbox) {
        if let (Stage::Sent, Some(id)) = (self.stage, self.guidance) {
            let failure = Failure::new(Code::AgentError, "Claude Code did not confirm that it has the guidance");
            out.emit(AgentEvent::Done { id, reply: Err(failure) });
        }
    }
}

fn user_message(id: Uuid, text: &str, images: &[Image], literal: bool) -> Value {
    let image = |image: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}});
    let content = match images {
        [] => Value::from(text),
        _ => images.iter().map(image).chain([json!({"type": "text", "text": text})]).collect(),
    };
    let message = json!({"role": "user", "content": content});
    let mut frame = json!({"type": "user", "uuid": id.to_string(), "parent_tool_use_id": null, "message": message});
    // Only where it is needed, because the flag also keeps the usual context from the turn.
    if literal && text.trim_start().starts_with('/') {
        frame["client_composed"] = true.into();
    }
    frame
}
