//! Decides which of Codex's retries are worth waiting for. The notification of a retry does not say how long Codex
//! will wait, but the log on stderr does.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::shared::classify::{self, RetryDelay, Throttle, VendorError};
use crate::agents::shared::json::non_empty;
use crate::agents::vendors::codex::app_server::connection::{Connection, TimerKind};
use crate::agents::vendors::codex::errors::{self, RateLimits};
use crate::model::{AgentEvent, Code, Failure, Reason, Timestamp};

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
pub fn retry_log_filter(own: Option<&str>) -> String {
    format!("{},{LOG_TARGET}=warn", own.unwrap_or("error"))
}

impl Retries {
    pub fn model_answered(&mut self, native_turn: &str) {
        self.throttles.remove(native_turn);
        self.unlogged = None;
    }

    /// Takes in the `error` of a notification that announces a retry. Returns a failure if the turn should give up.
    pub fn announced(
        &mut self,
        error: &Value,
        limits: &RateLimits,
        connection: &mut Connection,
        out: &mut Outbox,
    ) -> Option<Failure> {
        let failure = errors::of_turn(error, limits);
        // Codex would send the same credentials five more times.
        if failure.code == Code::AuthRequired {
            let details = non_empty(&error["additionalDetails"]);
            return Some(details.map_or(failure, |cause| classify::failure(Some(401), &cause)));
        }
        out.emit(AgentEvent::Notice(failure.message.clone()));
        if failure.reason == Some(Reason::Throttled)
            && self.throttles.is_empty()
            && self.unlogged.replace(failure).is_none()
            && connection.timer() != Some(TimerKind::Screen)
        {
            connection.set_timer(TimerKind::Throttle, MAX_UNLOGGED_WAIT, out);
        }
        None
    }

    /// Takes in a line of stderr. Returns a failure if the line tells of a wait that is too long.
    pub fn logged(&mut self, line: &str) -> Option<Failure> {
        let LoggedRetry { turn, delay, status } = LoggedRetry::parse(line)?;
        if !matches!(status, Some(429 | 503 | 529)) {
            return None;
        }
        self.unlogged = None;
        if self.throttles.entry(turn).or_default().allows(RetryDelay::Told(delay)) {
            return None;
        }
        let seconds = delay.as_secs_f64().ceil();
        let message = &format!("the model's API refused the request, and Codex would wait {seconds} s to try again");
        let retry_at = Timestamp::from(SystemTime::now()).after(delay.saturating_add(Duration::from_secs(1)));
        Some(VendorError { cause: None, status, message, retry_at: Some(retry_at.utc()) }.failure())
    }

    /// The timer has fired. Returns the throttle that it was set for, unless that has cleared or been logged since.
    pub fn timed_out(&mut self) -> Option<Failure> {
        self.unlogged.take()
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_logged_retry_is_read_in_each_of_its_forms(turn in "[0-9a-f-]{1,12}", millis in 1..10_000_000u64, status in 400..600u64, form in 0..3) {
            let field = |(name, value): (&str, String)| match form {
                0 => format!("{name}={value}"),
                1 => format!("\x1b[3m{name}\x1b[0m\x1b[2m=\x1b[0m{value}"),
                _ => format!("\"{name}\":\"{value}\","),
            };
            let delay = Duration::from_millis(millis);
            let fields = [("turn_id", turn.clone()), ("delay", format!("{delay:?}")), ("http_status_code", status.to_string())];
            let retry = LoggedRetry::parse(&format!("WARN {LOG_TARGET}: retrying {}", fields.map(field).join(" "))).unwrap();
            prop_assert_eq!((retry.turn, retry.delay, retry.status), (turn, delay, Some(status)));
        }
    }
}
