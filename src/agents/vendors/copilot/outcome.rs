//! How a turn has really ended, and what it has used. Over ACP every failure is answer text and `end_turn`.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::acp::{self, TurnTracker};
use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Failure, Message, Reason, TurnEnd, Usage};

/// Copilot does not say how long it waits after a 429, so a run of them is given up after this time.
const MAX_THROTTLE: Duration = Duration::from_secs(10);
/// The calls of the model that are for the answer, and not for a title or a summary.
const ANSWERING: [&str; 2] = ["conversation-agent", "conversation-user"];
const UNCONFIRMED: &str = "Copilot sent no event for the end of this turn, so sidecall cannot tell whether the text \
    is a whole answer or an error, and its usage may be too low";

#[derive(Default)]
pub struct Outcome {
    /// What the turn comes to if nothing follows. `None` until the latest reply of the model has ended.
    end: Option<TurnEnd>,
    /// When the current run of 429s began.
    throttled_since: Option<Instant>,
    /// The 429 after which Copilot is waiting. The turn is given up if it is still there when the timer runs out.
    pub throttle: Option<Failure>,
}

impl Outcome {
    /// A slash command need not ask the model.
    pub fn of(prompt: &Message) -> Self {
        Self { end: matches!(prompt, Message::Command(_)).then_some(TurnEnd::Completed(None)), ..Self::default() }
    }

    /// Takes in an event. One that is not `of_main` is a subagent's.
    pub fn note(&mut self, kind: &str, data: &Value, of_main: bool, turn: &mut TurnTracker, out: &mut Outbox) {
        match (kind, of_main) {
            ("assistant.usage", _) => {
                let cached_input_tokens = data["cacheReadTokens"].as_u64();
                turn.add_usage(Usage { cached_input_tokens, ..acp::usage(data).unwrap_or_default() }, out);
                self.throttled_since = None;
                if of_main && data["interactionType"].as_str().is_none_or(|it| ANSWERING.contains(&it)) {
                    self.end = Some(reply_ending(data));
                }
            }
            ("model.call_failure", _) if data["statusCode"] == 429 => {
                self.throttle = Some(classify::failure(Some(429), &format!("429 {}", string(&data["errorMessage"]))));
                let waited = self.throttled_since.get_or_insert_with(Instant::now).elapsed();
                out.set_timer(MAX_THROTTLE.saturating_sub(waited));
            }
            ("assistant.turn_retry", _) | ("session.error", false) => self.throttle = None,
            ("assistant.message_start", true) => self.end = None,
            ("session.error", true) => (self.end, self.throttle) = (Some(TurnEnd::Failed(failure(data))), None),
            ("abort", true) => self.end = Some(classify::ending(StopReason::Other("abort"))),
            _ => {}
        }
    }

    /// The real ending of a turn that ACP calls completed.
    pub fn confirm(self, is_interrupted: bool, out: &mut Outbox) -> TurnEnd {
        match self.end {
            Some(TurnEnd::Failed(_)) if is_interrupted => TurnEnd::Cancelled,
            Some(end) => end,
            None => {
                out.emit(AgentEvent::Warning(UNCONFIRMED.to_owned()));
                TurnEnd::Completed(None)
            }
        }
    }
}

fn reply_ending(data: &Value) -> TurnEnd {
    classify::ending(match string(&data["finishReason"]) {
        "length" => StopReason::Early(Reason::AnswerCut, ""),
        "content_filter" => StopReason::Early(Reason::Refused, ""),
        _ if data["contentFilterTriggered"] == true => StopReason::Early(Reason::Refused, ""),
        "" | "stop" | "tool_calls" | "function_call" => StopReason::Answered(None),
        other => StopReason::Other(other),
    })
}

fn failure(data: &Value) -> Failure {
    let cause = match string(&data["errorType"]) {
        "authentication" => Some(ErrorCause::Login),
        "quota" => Some(ErrorCause::Because(Reason::OutOfCredit)),
        "context_limit" => Some(ErrorCause::Because(Reason::ContextFull)),
        "rate_limit" => Some(ErrorCause::Because(Reason::Throttled)),
        _ => None,
    };
    let message = data["message"].as_str().unwrap_or("Copilot reported an error without its words");
    VendorError { cause, status: data["statusCode"].as_u64(), message, retry_at: None }.failure()
}
