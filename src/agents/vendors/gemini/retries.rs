//! Gemini announces each retry in a thought. That is its only sign of a throttle, and of a reply that it threw away.

use std::time::Duration;

use crate::agents::shared::classify::{self, RetryDelay, StopReason, Throttle};
use crate::model::{Code, Failure, Reason, TurnEnd};

/// What has gone wrong since the model last gave a whole reply.
#[derive(Default)]
pub struct Retries {
    throttle: Throttle,
    /// Why the latest reply was thrown away. If the last try goes the same way, Gemini ends the turn as a good one.
    pub bad_reply: Option<TurnEnd>,
    pub has_text_since: bool,
}

impl Retries {
    /// Takes in a thought. Returns the failure if it announces a wait that is too long.
    pub fn note(&mut self, thought: &str) -> Option<Failure> {
        let (error, wait) = thought.strip_prefix("[Retry ")?.split_once("] ")?.1.rsplit_once(". Retrying in ")?;
        let stop = match error {
            "MAX_TOKENS_EXCEEDED" => StopReason::Early(Reason::AnswerCut, ""),
            "SAFETY_BLOCKED" | "RECITATION_BLOCKED" | "OTHER_BLOCKED" => StopReason::Early(Reason::Refused, error),
            "NO_RESPONSE_TEXT"
            | "NO_FINISH_REASON"
            | "THINKING_ONLY_RESPONSE"
            | "MALFORMED_FUNCTION_CALL"
            | "UNEXPECTED_TOOL_CALL" => StopReason::Other(error),
            _ => {
                let wait = Duration::from_secs(wait.strip_suffix("s...")?.parse().ok()?);
                let is_told = error.contains("retryDelay") || error.contains("Please retry in");
                let delay = if is_told { RetryDelay::Told(wait) } else { RetryDelay::Backoff(wait) };
                let is_limit = classify::failure(None, error).code == Code::RateLimited;
                return (is_limit && !self.throttle.allows(delay)).then(|| classify::failure(Some(429), error));
            }
        };
        (self.bad_reply, self.has_text_since) = (Some(classify::ending(stop)), false);
        None
    }

    /// A reply has come to its end.
    pub fn note_usage(&mut self) {
        self.throttle = Throttle::default();
        self.bad_reply.take_if(|_| self.has_text_since);
    }
}
