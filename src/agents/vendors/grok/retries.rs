//! Grok's retries of a model request. It announces each one, but never says how long it will wait.

use std::time::Duration;

use serde_json::Value;

use super::ending;
use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Failure};

/// How long the model may stay silent after a 429. A `Retry-After` of an hour looks the same as one of a second until
/// it is over, so this weighs riding out a throttle against reporting a limit soon.
const MAX_THROTTLED_SILENCE: Duration = Duration::from_secs(12);

#[derive(Default)]
pub struct Retries {
    /// The `error_type` and message of the request that failed last, unless the model has answered since.
    kind: String,
    message: String,
    state: ThrottleState,
}

#[derive(Default, PartialEq)]
enum ThrottleState {
    #[default]
    Unthrottled,
    Throttled,
    /// We cancelled the run, because the wait was too long.
    GivenUp,
}

impl Retries {
    /// Takes in a `retry_state`.
    pub fn announced(&mut self, update: &Value, out: &mut Outbox) {
        if self.state == ThrottleState::GivenUp {
            return;
        }
        let message = update["reason"].as_str().or(update["message"].as_str()).unwrap_or("the model request failed");
        *self = Self {
            kind: string(&update["error_type"]).into(),
            message: message.into(),
            state: ThrottleState::Unthrottled,
        };
        if update["type"] == "retrying" {
            // What was streamed of the failed attempt will be said again.
            out.emit(AgentEvent::Message(String::new()));
            out.emit(AgentEvent::Notice(format!("Grok is retrying: {}", ending::failed(&self.kind, message))));
            if self.kind == "rate_limited" {
                self.state = ThrottleState::Throttled;
                out.set_timer(MAX_THROTTLED_SILENCE);
            }
        }
    }

    pub fn model_spoke(&mut self) {
        if self.state != ThrottleState::GivenUp {
            *self = Self::default();
        }
    }

    pub fn last_error(&self) -> (&str, &str) {
        (&self.kind, &self.message)
    }

    /// Whether a request has failed, and the model has not spoken since.
    pub fn is_pending(&self) -> bool {
        !self.message.is_empty()
    }

    pub fn is_throttled(&self) -> bool {
        self.state == ThrottleState::Throttled
    }

    pub fn give_up(&mut self) {
        self.state = ThrottleState::GivenUp;
    }

    /// The limit, if the run was cancelled for it.
    pub fn given_up(&self) -> Option<Failure> {
        (self.state == ThrottleState::GivenUp).then(|| ending::failed(&self.kind, &self.message))
    }
}
