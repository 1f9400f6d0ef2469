//! How Kimi's journal says that a run ended.

use serde_json::Value;

use crate::agents::acp::turn;
use crate::agents::json::word;
use crate::agents::verdict::{self, Cause, Stop, VendorError};
use crate::model::{Failure, Reason, TurnEnd, Utc};

/// What a `turn.ended` record comes to. Kimi calls a run completed however its model stopped, so `last_step`, the
/// run's last `step.end`, decides that.
pub fn of_run(ended: &Value, last_step: &Value, interrupted: bool) -> TurnEnd {
    let error = &ended["error"];
    verdict::ending(match word(&ended["reason"]) {
        // Kimi itself has stopped the model, as when it repeats a call for ever.
        "completed" if ended["stopReason"].is_string() => Stop::Other(word(&ended["stopReason"])),
        "completed" => match last_step["finishReason"].as_str() {
            Some("end_turn") if last_step["providerFinishReason"].is_null() => Stop::Other("no finish reason"),
            None | Some("end_turn") => Stop::Answered(None),
            Some("max_tokens") => Stop::Early(Reason::AnswerCut, ""),
            Some("filtered") => Stop::Early(Reason::Refused, ""),
            Some(other) => Stop::Other(last_step["rawFinishReason"].as_str().unwrap_or(other)),
        },
        "cancelled" if interrupted => Stop::Cancelled,
        "blocked" => Stop::Early(Reason::Blocked, word(&error["message"])),
        "failed" if error.is_object() => return TurnEnd::Failed(failure(error, None)),
        other => Stop::Other(other),
    })
}

/// `error` has Kimi's `code`, `name`, `message` and `details`.
pub fn failure(error: &Value, retry_at: Option<Utc>) -> Failure {
    let (code, details) = (word(&error["code"]), &error["details"]);
    let message = error["message"].as_str().unwrap_or("the model request failed");
    let message = if code.is_empty() { message.to_owned() } else { format!("{code}: {message}") };
    let reported = VendorError { cause: None, status: details["statusCode"].as_u64(), message: &message, retry_at };
    let cause = match (code, word(&error["name"])) {
        (_, "APIProviderQuotaExhaustedError") => Cause::Because(Reason::OutOfCredit),
        ("provider.rate_limit", _) | (_, "APIProviderRateLimitError") => Cause::Because(Reason::Throttled),
        ("provider.overloaded", _) | (_, "APIProviderOverloadedError") => Cause::Because(Reason::Overloaded),
        ("context.overflow", _) | (_, "APIContextOverflowError") => Cause::Because(Reason::ContextFull),
        ("provider.filtered", _) => Cause::Because(Reason::Refused),
        _ if details["finishReason"] == "truncated" => Cause::Because(Reason::AnswerCut),
        _ if code == "provider.auth_error" || code.starts_with("auth.") => return turn::login_failure(reported),
        ("provider.api_error" | "", _) => return reported.failure(),
        _ => Cause::Other,
    };
    VendorError { cause: Some(cause), ..reported }.failure()
}
