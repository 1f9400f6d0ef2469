//! What an agent's response means in plain ACP: its stop reason, its error and its token counts. This holds no state.

use serde_json::Value;

use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::rpc::{INVALID_PARAMS, METHOD_NOT_FOUND, RpcError};
use crate::model::{Code, Failure, Reason, TurnEnd, Usage};

const AUTH_REQUIRED: i64 = -32000;
const RESOURCE_NOT_FOUND: i64 = -32002;
const INVALID_REQUEST: i64 = -32600;
const PARSE_ERROR: i64 = -32700;

pub type Response = Result<Value, RpcError>;

/// Whether the error says that the request itself was bad, so that the agent did not act on it.
pub fn is_rejection(error: &RpcError) -> bool {
    let codes = [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, RESOURCE_NOT_FOUND];
    error.code.is_some_and(|code| codes.contains(&code))
}

/// What a `stopReason` means.
pub fn stop_reason(reason: &str, interrupted: bool) -> TurnEnd {
    classify::ending(match reason {
        "end_turn" => StopReason::Answered(None),
        "cancelled" if interrupted => StopReason::Cancelled,
        "refusal" => StopReason::Early(Reason::Refused, ""),
        "max_tokens" => StopReason::Early(Reason::AnswerCut, ""),
        other => StopReason::Other(other),
    })
}

/// Agents put the model API's status in `data`, or give it as the error's own code.
pub fn failure(error: &RpcError) -> Failure {
    let in_data = ["http_status", "httpStatus", "status", "statusCode"].map(|name| error.data[name].as_u64());
    let as_code = error.code.and_then(|code| u64::try_from(code).ok());
    let status = in_data.into_iter().chain([as_code]).flatten().find(|status| (400..600).contains(status));
    let error_text = error.to_string();
    let reported = VendorError { status, message: &error_text, ..VendorError::default() };
    if error.code == Some(AUTH_REQUIRED) { login_failure(reported) } else { reported.failure() }
}

/// An error that the agent calls a failed login. Agents say so of every 403, which a spent plan gets too.
pub fn login_failure(reported: VendorError<'_>) -> Failure {
    match reported.failure() {
        limit if limit.code == Code::RateLimited => limit,
        _ => VendorError { cause: Some(ErrorCause::Login), ..reported }.failure(),
    }
}

/// A turn's tokens as ACP spells them. The protocol lists cached and thought tokens beside input and output, but some
/// agents count them within those, and only `totalTokens` tells which.
pub fn usage(tokens: &Value) -> Option<Usage> {
    let [total, input, output, read, written, thought] =
        ["totalTokens", "inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens", "thoughtTokens"]
            .map(|name| tokens[name].as_u64());
    let (cached, thought) = (read.unwrap_or(0).saturating_add(written.unwrap_or(0)), thought.unwrap_or(0));
    let beyond = || total?.checked_sub(input?)?.checked_sub(output?);
    let (more_input, more_output) = match beyond() {
        Some(beyond) if beyond == cached => (cached, 0),
        Some(beyond) if (beyond == 0 || beyond == thought) && input >= Some(cached) => (0, beyond),
        Some(beyond) if beyond == cached.saturating_add(thought) => (cached, thought),
        _ => (cached, 0),
    };
    tokens.is_object().then(|| Usage {
        input_tokens: input.map(|input| input.saturating_add(more_input)),
        output_tokens: output.map(|output| output.saturating_add(more_output)),
        cached_input_tokens: read,
        cost_usd: None,
    })
}
