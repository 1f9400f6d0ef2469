//! How Kimi's journal says that a run ended.

use serde_json::Value;

use crate::agents::acp;
use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::json::string;
use crate::model::{Failure, Reason, TurnEnd, Utc};

/// What a `turn.ended` record comes to. Kimi calls a run completed however its model stopped, so `last_step`, the
/// run's last `step.end`, decides that.
pub fn of_run(ended: &Value, last_step: &Value, interrupted: bool) -> TurnEnd {
    let error = &ended["error"];
    classify::ending(match string(&ended["reason"]) {
        // Kimi itself has stopped the model, as when it repeats a call for ever.
        "completed" if ended["stopReason"].is_string() => StopReason::Other(string(&ended["stopReason"])),
        "completed" => match last_step["finishReason"].as_str() {
            Some("end_turn") if last_step["providerFinishReason"].is_null() => StopReason::Other("no finish reason"),
            None | Some("end_turn") => StopReason::Answered(None),
            Some("max_tokens") => StopReason::Early(Reason::AnswerCut, ""),
            Some("filtered") => StopReason::Early(Reason::Refused, ""),
            Some(other) => StopReason::Other(last_step["rawFinishReason"].as_str().unwrap_or(other)),
        },
        "cancelled" if interrupted => StopReason::Cancelled,
        "blocked" => StopReason::Early(Reason::Blocked, string(&error["message"])),
        "failed" if error.is_object() => return TurnEnd::Failed(failure(error, None)),
        other => StopReason::Other(other),
    })
}

/// `error` has Kimi's `code`, `name`, `message` and `details`.
pub fn failure(error: &Value, retry_at: Option<Utc>) -> Failure {
    let (code, details) = (string(&error["code"]), &error["details"]);
    let message = error["message"].as_str().unwrap_or("the model request failed");
    let message = if code.is_empty() { message.to_owned() } else { format!("{code}: {message}") };
    let reported = VendorError { cause: None, status: details["statusCode"].as_u64(), message: &message, retry_at };
    let cause = match (code, string(&error["name"])) {
        (_, "APIProviderQuotaExhaustedError") => ErrorCause::Because(Reason::OutOfCredit),
        ("provider.rate_limit", _) | (_, "APIProviderRateLimitError") => ErrorCause::Because(Reason::Throttled),
        ("provider.overloaded", _) | (_, "APIProviderOverloadedError") => ErrorCause::Because(Reason::Overloaded),
        ("context.overflow", _) | (_, "APIContextOverflowError") => ErrorCause::Because(Reason::ContextFull),
        ("provider.filtered", _) => ErrorCause::Because(Reason::Refused),
        _ if details["finishReason"] == "truncated" => ErrorCause::Because(Reason::AnswerCut),
        _ if code == "provider.auth_error" || code.starts_with("auth.") => return acp::login_failure(reported),
        ("provider.api_error" | "", _) => return reported.failure(),
        _ => ErrorCause::Other,
    };
    VendorError { cause: Some(cause), ..reported }.failure()
}
