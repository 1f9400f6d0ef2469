//! The one place that says what an agent's error, ending, retry or exit comes to.
//!
//! A driver translates its vendor's fields into a [`Cause`] or a [`Stop`], and this module picks the error code. A
//! driver picks a code itself only for what these two cannot say, such as an answer that does not fit a schema.

mod prose;
mod throttle;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde_json::Value;

pub use throttle::{Throttle, Wait};

use crate::model::{Code, Decider, Denial, Failure, Kind, Reason, TurnEnd, Utc, head, limits, redact, tail};

const MESSAGE_BYTES: usize = 4 << 10;
const STDERR_BYTES: usize = 2 << 10;

/// What a field of the vendor's says about an error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Because(Reason),
    /// A rate or usage limit, and the vendor does not say of which sort.
    Limit,
    Login,
    /// The vendor names a cause, and it is none of these.
    Other,
}

/// An error as the vendor reports it. The cause outranks the status, and the message counts only without either.
#[derive(Debug, Clone, Copy, Default)]
pub struct VendorError<'a> {
    pub cause: Option<Cause>,
    /// The HTTP status of the model's API.
    pub status: Option<u64>,
    pub message: &'a str,
    /// When the limit ends. It is dropped from any other error.
    pub retry_at: Option<Utc>,
}

/// How the vendor says that a turn stopped, if not by an error.
#[derive(Debug, Clone, PartialEq)]
pub enum Stop<'a> {
    /// The model gave its whole answer. This holds the vendor's own structured output, if there is any.
    Answered(Option<Value>),
    Cancelled,
    /// It stopped early for this reason. The text holds the vendor's own words, and may be empty.
    Early(Reason, &'a str),
    /// Any other ending, known to us or not, in the vendor's word for it.
    Other(&'a str),
}

impl Cause {
    fn of_status(status: u64) -> Self {
        match status {
            401 => Self::Login,
            402 => Self::Because(Reason::OutOfCredit),
            413 => Self::Because(Reason::ContextFull),
            429 => Self::Because(Reason::Throttled),
            503 | 529 => Self::Because(Reason::Overloaded),
            _ => Self::Other,
        }
    }

    fn code(self) -> Code {
        match self {
            Self::Because(reason) => reason.code(),
            Self::Limit => Code::RateLimited,
            Self::Login => Code::AuthRequired,
            Self::Other => Code::AgentError,
        }
    }
}

impl VendorError<'_> {
    pub fn failure(self) -> Failure {
        let message = head(self.message.trim(), MESSAGE_BYTES);
        // Providers answer 400 and 403 for spent credit and bad keys too, so these two settle nothing.
        let by_status = self.status.filter(|status| ![400, 403].contains(status)).map(Cause::of_status);
        let cause = self.cause.or(by_status).unwrap_or_else(|| prose::cause(message));
        let reason = if let Cause::Because(reason) = cause { Some(reason) } else { None };
        let is_worth_a_wait = cause.code() == Code::RateLimited && reason != Some(Reason::OutOfCredit);
        let retry_at = if is_worth_a_wait { self.retry_at } else { None };
        Failure { reason, retry_at, ..Failure::new(cause.code(), redact::text(message)) }
    }
}

/// An error of which the vendor gives a message, and at most an HTTP status.
pub fn failure(status: Option<u64>, message: &str) -> Failure {
    VendorError { status, message, ..VendorError::default() }.failure()
}

/// Nothing but a whole answer completes a turn.
pub fn ending(stop: Stop<'_>) -> TurnEnd {
    let (cause, message) = match stop {
        Stop::Answered(output) => return TurnEnd::Completed(output),
        Stop::Cancelled => return TurnEnd::Cancelled,
        Stop::Early(reason, words) => match words.trim() {
            "" => (Cause::Because(reason), describe(reason).to_owned()),
            words => (Cause::Because(reason), format!("{}: {words}", describe(reason))),
        },
        Stop::Other(word) => {
            (Cause::Other, format!("the agent ended the turn with {:?}, not with a whole answer", head(word, 200)))
        }
    };
    TurnEnd::Failed(VendorError { cause: Some(cause), message: &message, ..VendorError::default() }.failure())
}

fn describe(reason: Reason) -> &'static str {
    match reason {
        Reason::UsageWindow => "the plan's usage limit is reached",
        Reason::Throttled => "the model's API is throttling requests",
        Reason::OutOfCredit => "the account is out of credit",
        Reason::AnswerCut => "the answer was cut off at the model's output limit",
        Reason::Blocked => "a hook blocked the turn",
        Reason::Refused => "the model refused to answer",
        Reason::ContextFull => "the conversation no longer fits the model's context",
        Reason::Overloaded => "the model's API is overloaded",
    }
}

/// For a headless command that has exited without saying how its turn ended. `None` if it was killed, be it behind a
/// wrapper: what it had done is then unknown, so the turn is left to be `lost` and is never sent again.
pub fn exit(vendor: &str, status: ExitStatus, stderr: &str) -> Option<Failure> {
    if was_killed(status) {
        return None;
    }
    let said = failure(None, tail(stderr.trim(), STDERR_BYTES));
    let cause = if said.message.is_empty() { String::new() } else { format!(": {said}") };
    Some(Failure { message: format!("{vendor} ended without an answer ({status}){cause}"), ..said })
}

/// For an agent that has exited before it was sent anything.
pub fn start_failure(vendor: &str, status: ExitStatus, stderr: &str) -> Failure {
    let said = failure(None, tail(stderr.trim(), STDERR_BYTES));
    let code = if said.code == Code::AgentError { Code::StartFailed } else { said.code };
    Failure::new(code, format!("{vendor} did not start ({status}): {said}"))
}

/// A shell reports a signal as 128 plus its number, `timeout` exits with 124, and `ssh` with 255 when its line drops.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal().is_some() || status.code().is_some_and(|code| code == 124 || code > 128)
}

/// A tool call that the agent refused by its own rules, fit to be stored.
pub fn denial(kind: Kind, tool: &str, preview: Option<&str>, reason: Option<&str>) -> Denial {
    Denial {
        id: None,
        kind,
        tool: tool.to_owned(),
        preview: preview.map(|preview| head(&redact::preview(preview), limits::PREVIEW_BYTES).to_owned()),
        by: Decider::Agent,
        reason: reason.map(|reason| head(&redact::text(reason), MESSAGE_BYTES).to_owned()),
    }
}

#[cfg(test)]
mod tests;
