//! Codex's errors in our terms.

use serde_json::Value;

use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::json::string;
use crate::agents::shared::rpc::RpcError;
use crate::model::{Code, Failure, Reason, TurnEnd, Utc};

/// Codex has no error kind for an incomplete response. It passes the API's `incomplete_details.reason` on after this.
const INCOMPLETE: &str = "Incomplete response returned, reason: ";

/// What the headers of the latest reply said of the account's limits.
#[derive(Default)]
pub struct RateLimits {
    reason: Option<Reason>,
    resets_at: Option<Utc>,
}

impl RateLimits {
    pub fn of(snapshot: &Value) -> Self {
        let windows = [&snapshot["primary"], &snapshot["secondary"]];
        let reason = match string(&snapshot["rateLimitReachedType"]) {
            // Its credits are spent, or a cap that only its owner can raise is reached.
            reached if reached.starts_with("workspace_") => Some(Reason::OutOfCredit),
            "rate_limit_reached" => Some(Reason::UsageWindow),
            _ => windows.iter().any(|window| window.is_object()).then_some(Reason::UsageWindow),
        };
        let spent =
            windows.into_iter().filter(|window| window["usedPercent"].as_f64().is_some_and(|used| used >= 100.0));
        Self { reason, resets_at: spent.filter_map(|window| window["resetsAt"].as_u64()).max().map(Utc::from_seconds) }
    }
}

/// How one of Codex's turns ended, by its `status` and `error`.
pub fn ending(turn: &Value, limits: &RateLimits) -> TurnEnd {
    match (string(&turn["status"]), &turn["error"]) {
        ("completed", Value::Null) => classify::ending(StopReason::Answered(None)),
        (status, Value::Null) => classify::ending(StopReason::Other(status)),
        (_, error) => TurnEnd::Failed(of_turn(error, limits)),
    }
}

/// The `error` of a turn, or of a notification that announces a retry.
pub fn of_turn(error: &Value, limits: &RateLimits) -> Failure {
    let message = match (string(&error["message"]), string(&error["additionalDetails"])) {
        ("", "") => "Codex failed the turn and gave no reason".to_owned(),
        (only, "") | ("", only) => only.to_owned(),
        (message, details) => format!("{message} ({details})"),
    };
    let retry_at = if error["codexErrorInfo"] == "usageLimitExceeded" { limits.resets_at } else { None };
    VendorError { cause: cause(error, limits), status: http_status(error), message: &message, retry_at }.failure()
}

/// `None` leaves it to the HTTP status, or else to the message.
fn cause(error: &Value, limits: &RateLimits) -> Option<ErrorCause> {
    let reason = match string(&error["codexErrorInfo"]) {
        // Codex also says this of a spent quota and of a plan without Codex, so only the headers tell which it is.
        "usageLimitExceeded" => return Some(limits.reason.map_or(ErrorCause::Limit, ErrorCause::Because)),
        "unauthorized" => return Some(ErrorCause::Login),
        "rateLimitExceeded" => Reason::Throttled,
        "apiKeySpendLimitExceeded" | "projectSpendLimitExceeded" | "organizationSpendLimitExceeded" => {
            Reason::OutOfCredit
        }
        "contextWindowExceeded" => Reason::ContextFull,
        "serverOverloaded" | "flexUnavailable" | "policyCapacityUnavailable" => Reason::Overloaded,
        "cyberPolicy" | "bioPolicy" | "misalignmentPolicyViolation" => Reason::Refused,
        "inferenceHookDenied" => Reason::Blocked,
        "" | "other" | "badRequest" => {
            let message = string(&error["message"]);
            let message = message.strip_prefix("stream disconnected before completion: ").unwrap_or(message);
            match message.strip_prefix(INCOMPLETE)? {
                "max_output_tokens" => Reason::AnswerCut,
                "content_filter" => Reason::Refused,
                _ => return Some(ErrorCause::Other),
            }
        }
        _ => return Some(ErrorCause::Other),
    };
    Some(ErrorCause::Because(reason))
}

/// Whether the provider may have turned down `model` itself. Codex passes any name on unchecked.
pub fn blames_model(error: &Value, model: &str) -> bool {
    match http_status(error) {
        Some(404) => true,
        None if error["codexErrorInfo"] == "modelNotFound" => true,
        None | Some(400 | 403) => {
            let message = string(&error["message"]);
            message.contains("model")
                && ["'", "`"].iter().any(|quote| message.contains(&format!("{quote}{model}{quote}")))
        }
        Some(_) => false,
    }
}

/// `codexErrorInfo` is a word, or an object of one member that holds a status.
fn http_status(error: &Value) -> Option<u64> {
    error["codexErrorInfo"].as_object()?.values().find_map(|detail| detail["httpStatusCode"].as_u64())
}

pub fn of_call(error: &RpcError) -> Failure {
    if error.data["input_error_code"] == "input_too_large" {
        return Failure::new(Code::TooLarge, format!("Codex refused the prompt: {}", error.message));
    }
    classify::failure(None, &error.to_string())
}

/// Why a thread could not be opened. Nearly all of Codex's errors share one number, so the words decide.
pub fn of_opening(message: &str) -> Failure {
    let failure = classify::failure(None, message);
    let says = |cues: &[&str]| cues.iter().any(|cue| message.contains(cue));
    let code = match failure.code {
        _ if says(&["active writer"]) => Code::SessionHeld,
        _ if says(&["no rollout found", "invalid session id", "invalid thread id"]) => Code::ConversationLost,
        Code::AgentError => Code::StartFailed,
        code => code,
    };
    Failure { code, ..failure }
}
