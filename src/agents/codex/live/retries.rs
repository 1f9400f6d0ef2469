//! Which of Codex's retries are worth waiting for. Its notification of a retry does not say how long it will wait,
//! and its log on stderr does.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{Alarm, AppServer};
use crate::agents::Outbox;
use crate::agents::codex::errors;
use crate::agents::json::owned;
use crate::agents::verdict::{self, Throttle, VendorError, Wait};
use crate::model::{AgentEvent, Code, Failure, Reason, Timestamp, TurnEnd};

const LOG_TARGET: &str = "codex_core::responses_retry";
/// The longest throttle that is ridden out, and time for the answer to begin.
const MAX_UNLOGGED_WAIT: Duration = Duration::from_secs(65);

#[derive(Default)]
pub struct Retries {
    /// By Codex's turn, since each subagent waits by itself.
    throttles: BTreeMap<String, Throttle>,
    /// A 429 for which no wait has been logged, as when a wrapper drops the variable that turns the log on.
    unlogged: Option<Failure>,
}

struct LoggedRetry {
    turn: String,
    delay: Duration,
    status: Option<u64>,
}

/// The value of `RUST_LOG` that adds retries to what the user has Codex log.
pub fn log_filter(own: Option<&str>) -> String {
    format!("{},{LOG_TARGET}=warn", own.unwrap_or("error"))
}

impl Retries {
    /// The model has answered in this turn of Codex's.
    pub fn clear(&mut self, turn: &str) {
        self.throttles.remove(turn);
        self.unlogged = None;
    }
}

impl LoggedRetry {
    /// The line is coloured `name=value` pairs, or JSON under `LOG_FORMAT=json`.
    fn parse(line: &str) -> Option<Self> {
        if !line.contains(LOG_TARGET) {
            return None;
        }
        let mut pieces = line.split('\x1b');
        let start = pieces.next().unwrap_or_default();
        let plain: String =
            [start].into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once('m')?.1))).collect();
        let field = |name: &str| {
            let words = plain.split([' ', '=', '"', ':', ',', '{', '}']).filter(|word| !word.is_empty());
            words.skip_while(|word| *word != name).nth(1)
        };
        let status = field("http_status_code").and_then(|status| status.parse().ok());
        Some(Self {
            turn: field("turn_id")?.to_owned(),
            delay: humantime::parse_duration(field("delay")?).ok()?,
            // A throttle that is reported inside a stream has no status of its own.
            status: status.or((field("error_kind") == Some("rate_limit_exceeded")).then_some(429)),
        })
    }
}

impl AppServer {
    pub(super) fn retry_announced(&mut self, error: &Value, out: &mut Outbox) {
        let failure = errors::of_turn(error, &self.limits);
        // It would send the same credentials five more times.
        if failure.code == Code::AuthRequired {
            let failure =
                owned(&error["additionalDetails"]).map_or(failure, |cause| verdict::failure(Some(401), &cause));
            return self.stop(TurnEnd::Failed(failure), out);
        }
        out.emit(AgentEvent::Notice(failure.message.clone()));
        if let Some(turn) = &mut self.turn
            && failure.reason == Some(Reason::Throttled)
            && turn.retries.throttles.is_empty()
            && turn.retries.unlogged.replace(failure).is_none()
            && self.alarm != Some(Alarm::Screen)
        {
            self.set_alarm(Alarm::Throttle, MAX_UNLOGGED_WAIT, out);
        }
    }

    pub(super) fn retry_logged(&mut self, line: &str, out: &mut Outbox) {
        let Some(LoggedRetry { turn: native, delay, status }) = LoggedRetry::parse(line) else { return };
        let Some(turn) = self.turn.as_mut().filter(|_| matches!(status, Some(429 | 503 | 529))) else { return };
        turn.retries.unlogged = None;
        if !turn.retries.throttles.entry(native).or_default().allows(Wait::Told(delay)) {
            let seconds = delay.as_secs_f64().ceil();
            let message =
                &format!("the model's API refused the request, and Codex would wait {seconds} s to try again");
            let retry_at =
                Some(Timestamp::from(SystemTime::now()).after(delay.saturating_add(Duration::from_secs(1))).utc());
            self.stop(TurnEnd::Failed(VendorError { cause: None, status, message, retry_at }.failure()), out);
        }
    }

    pub(super) fn unlogged_wait_passed(&mut self, out: &mut Outbox) {
        if let Some(failure) = self.turn.as_mut().and_then(|turn| turn.retries.unlogged.take()) {
            self.stop(TurnEnd::Failed(failure), out);
        }
    }
}
