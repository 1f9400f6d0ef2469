//! Translates what Claude Code says of an API failure or a retry into the terms of `classify`.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::agents::shared::classify::{ErrorCause, RetryDelay, Throttle, VendorError};
use crate::agents::shared::json::{non_empty, string};
use crate::model::{Code, Failure, NativeId, Reason, Timestamp, Utc};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(32);
/// Claude Code lengthens each wait at random, by up to this factor.
const MAX_JITTER: f64 = 1.25;

/// The fields that name an API failure. They come in an `assistant` frame, ahead of the result.
#[derive(Default)]
pub struct ApiError {
    label: Option<String>,
    /// A finer name than the label, which few failures have.
    detail: Option<String>,
    limit: Option<PlanLimit>,
}

/// A limit of the subscription that is in force.
#[derive(Clone, Copy)]
pub struct PlanLimit {
    reason: Reason,
    ends: Option<Utc>,
}

impl PlanLimit {
    /// From a `rate_limit_info`. A passing 429 is `rejected` too, but names no window.
    pub fn of(info: &Value) -> Option<Self> {
        let ends = info["resetsAt"].as_u64().map(Utc::from_seconds);
        if info["status"] != "rejected" || info["isUsingOverage"] == true {
            None
        } else if info["errorCode"] == "credits_required" {
            Some(Self { reason: Reason::OutOfCredit, ends })
        } else if ends.is_some() || info["rateLimitType"].is_string() {
            Some(Self { reason: Reason::UsageWindow, ends })
        } else {
            None
        }
    }
}

impl ApiError {
    /// `announced` is from the last `rate_limit_event`. That comes only on a change, maybe in an earlier turn.
    pub fn of(frame: &Value, announced: Option<PlanLimit>) -> Self {
        let limit = frame["api_error_params"].get("rate_limit_info").map_or(announced, PlanLimit::of);
        Self { label: non_empty(&frame["error"]), detail: non_empty(&frame["api_error"]), limit }
    }

    /// `cause` is what the caller knows already, if anything.
    pub fn failure(&self, cause: Option<ErrorCause>, status: Option<u64>, message: &str) -> Failure {
        let retry_at = self.limit.and_then(|limit| limit.ends);
        VendorError { cause: cause.or_else(|| self.cause(status)), status, message, retry_at }.failure()
    }

    fn cause(&self, status: Option<u64>) -> Option<ErrorCause> {
        let because = |reason| Some(ErrorCause::Because(reason));
        match (self.detail.as_deref().unwrap_or_default(), self.label.as_deref().unwrap_or_default()) {
            ("usage_limit_reached", _) => because(self.limit.map_or(Reason::UsageWindow, |limit| limit.reason)),
            ("prompt_too_long" | "request_too_large", _) => because(Reason::ContextFull),
            ("hook_denied", _) => because(Reason::Blocked),
            ("repeated_529", _) | (_, "overloaded") => because(Reason::Overloaded),
            (
                "org_disabled_credential"
                | "invalid_credential_header"
                | "provider_credentials"
                | "gateway_signin_required"
                | "gateway_session_expired",
                _,
            )
            | (
                _,
                "authentication_failed"
                | "oauth_org_not_allowed"
                | "account_on_hold"
                | "verification_required"
                | "cloud_credential_error",
            ) => Some(ErrorCause::Login),
            (_, "billing_error") => because(Reason::OutOfCredit),
            (_, "max_output_tokens") => because(Reason::AnswerCut),
            (_, "rate_limit") => match self.limit {
                Some(limit) => because(limit.reason),
                None if status == Some(429) => because(Reason::Throttled),
                None => Some(ErrorCause::Limit),
            },
            (_, "server_error") if status.is_some() => None,
            (_, "server_error" | "invalid_request" | "model_not_found") => Some(ErrorCause::Other),
            _ => None,
        }
    }
}

pub fn no_conversation(id: &NativeId) -> Failure {
    Failure::new(Code::ConversationLost, format!("Claude Code has no conversation {id}"))
}

/// Why Claude Code did not start, from a result's `startup_failure_reason`.
pub fn startup_cause(reason: &str) -> Option<ErrorCause> {
    match reason {
        "" => None,
        "org_pin_api_key_conflict"
        | "org_pin_mismatch"
        | "org_signin_ended"
        | "gateway_signin_required"
        | "gateway_access_denied" => Some(ErrorCause::Login),
        _ => Some(ErrorCause::Other),
    }
}

/// An `api_retry` frame.
pub struct Retry {
    pub failure: Failure,
    pub should_give_up: bool,
}

impl Retry {
    pub fn of(frame: &Value, announced: Option<PlanLimit>, throttle: &mut Throttle) -> Self {
        let (status, label) = (frame["error_status"].as_u64(), string(&frame["error"]));
        let attempt = frame["attempt"].as_u64().unwrap_or(1);
        let delay = frame["retry_delay_ms"].as_f64().and_then(|delay| Duration::try_from_secs_f64(delay / 1e3).ok());
        let delay = delay.unwrap_or_default();
        let answer = status.map_or_else(|| "no answer".to_owned(), |status| format!("HTTP {status}"));
        let message = format!("the API gave {answer} ({label}) on try {attempt}");
        let mut failure = ApiError::of(frame, announced).failure(None, status, &message);
        let should_give_up = match failure.code {
            // The first retry follows a refresh of the login token.
            Code::AuthRequired => attempt > 1,
            Code::RateLimited => !throttle.allows(wait(attempt, delay)),
            _ => false,
        };
        if failure.reason == Some(Reason::Throttled) {
            let now = string(&frame["written_at"]).parse().map_or_else(|_| SystemTime::now().into(), Utc::timestamp);
            failure.retry_at = Some(Timestamp::after(now, delay).after(Duration::from_secs(1)).utc());
        }
        Self { failure, should_give_up }
    }
}

/// The frame does not say who chose the delay. It is the API's if Claude Code's own doubling would not give it.
fn wait(attempt: u64, delay: Duration) -> RetryDelay {
    let own = (FIRST_BACKOFF * (1 << (attempt.clamp(1, 16) - 1))).min(MAX_BACKOFF);
    if (own..=own.mul_f64(MAX_JITTER)).contains(&delay) {
        RetryDelay::Backoff(delay)
    } else {
        RetryDelay::Told(delay.div_f64(MAX_JITTER))
    }
}
