//! How one of Grok's runs ended, from its stop reason, its cancellation category or its error.

use serde_json::Value;

use crate::agents::acp;
use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::json::string;
use crate::agents::shared::rpc::RpcError;
use crate::model::{Code, Failure, Reason, TurnEnd};

/// The JSON-RPC error for HTTP 429, and for nothing else.
const RATE_LIMITED: i64 = -32003;
/// The API's error code for a spent free plan. Grok passes it on in front of the message.
const PLAN_SPENT: &str = "subscription:free-usage-exhausted";

/// `meta` holds the category, which can turn even an `end_turn` into a failure.
pub fn stopped(reason: &str, meta: &Value, interrupted: bool) -> TurnEnd {
    match string(&meta["cancellationCategory"]) {
        _ if interrupted && reason == "cancelled" => classify::ending(StopReason::Cancelled),
        "" => acp::stop_reason(reason, interrupted),
        "HookDenied" => {
            classify::ending(StopReason::Early(Reason::Blocked, string(&meta["cancellationContext"]["reason"])))
        }
        "PermissionRejected" => {
            let failure = Failure::new(Code::Denied, "Grok gave up the turn at a tool that needs approval");
            TurnEnd::Failed(failure.with_hint("Wake it without --headless, or with --on-approval allow"))
        }
        category => classify::ending(StopReason::Other(category)),
    }
}

/// The error that answers a prompt. `kind` is the `error_type` that Grok announced just before it.
pub fn refused(error: &RpcError, kind: &str) -> Option<Failure> {
    let kind = match error.data["error_kind"].as_str() {
        _ if error.code == Some(RATE_LIMITED) => "rate_limited",
        named => named.unwrap_or(kind),
    };
    let message = error.data["message"].as_str().or(error.data.as_str()).unwrap_or(&error.message);
    Some(VendorError { cause: Some(cause(kind, message)?), message, ..VendorError::default() }.failure())
}

/// A failure of this `error_type`.
pub fn failed(kind: &str, message: &str) -> Failure {
    VendorError { cause: cause(kind, message), message, ..VendorError::default() }.failure()
}

/// A run that Grok began has no JSON-RPC result, only `turn_completed`. `last_error` is its `error_type` and message.
pub fn completed(params: &Value, last_error: (&str, &str), interrupted: bool) -> TurnEnd {
    let (update, (kind, message)) = (&params["update"], last_error);
    let message = update["agent_result"].as_str().unwrap_or(message);
    match string(&update["stop_reason"]) {
        "error" | "rate_limit" if interrupted => classify::ending(StopReason::Cancelled),
        "error" => TurnEnd::Failed(failed(update["error_kind"].as_str().unwrap_or(kind), message)),
        "rate_limit" => TurnEnd::Failed(failed("rate_limited", message)),
        reason => stopped(reason, &params["_meta"], interrupted),
    }
}

/// Whether this failure comes before the model is asked, or in place of its answer.
pub fn used_nothing(failure: &Failure) -> bool {
    failure.code == Code::RateLimited || failure.reason == Some(Reason::Blocked)
}

fn cause(kind: &str, message: &str) -> Option<ErrorCause> {
    Some(match kind {
        // The HTTP status says more than this does.
        "" | "api" => return None,
        "rate_limited" if message.contains(PLAN_SPENT) => ErrorCause::Because(Reason::UsageWindow),
        "rate_limited" => ErrorCause::Because(Reason::Throttled),
        "max_tokens_truncation" => ErrorCause::Because(Reason::AnswerCut),
        "context_length" => ErrorCause::Because(Reason::ContextFull),
        "auth" | "legacy_auth" => ErrorCause::Login,
        _ => ErrorCause::Other,
    })
}
