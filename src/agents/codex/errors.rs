//! Codex's errors in our terms.

use serde_json::Value;

use crate::agents::json::word;
use crate::agents::rpc::RpcError;
use crate::agents::verdict;
use crate::model::{Code, Failure};

/// The `error` of a turn, or of a notification that announces a retry.
pub fn of_turn(error: &Value) -> Failure {
    let message = match (word(&error["message"]), word(&error["additionalDetails"])) {
        ("", "") => "Codex failed the turn and gave no reason".to_owned(),
        (only, "") | ("", only) => only.to_owned(),
        (message, details) => format!("{message} ({details})"),
    };
    verdict::failure(http_status(error), &message)
}

/// Whether the provider may have turned down `model` itself. Codex passes any name on unchecked.
pub fn blames_model(error: &Value, model: &str) -> bool {
    match http_status(error) {
        Some(404) => true,
        None | Some(400 | 403) => {
            let message = word(&error["message"]);
            message.contains("model")
                && ["'", "`"].iter().any(|quote| message.contains(&format!("{quote}{model}{quote}")))
        }
        Some(_) => false,
    }
}

/// `codexErrorInfo` is a word, or an object of one member that holds a status.
fn http_status(error: &Value) -> Option<u64> {
    match &error["codexErrorInfo"] {
        Value::Object(info) => info.values().find_map(|detail| detail["httpStatusCode"].as_u64()),
        info => match word(info) {
            "unauthorized" => Some(401),
            "modelNotFound" => Some(404),
            "usageLimitExceeded" | "rateLimitExceeded" => Some(429),
            word => word.ends_with("SpendLimitExceeded").then_some(402),
        },
    }
}

pub fn of_call(error: &RpcError) -> Failure {
    if error.data["input_error_code"] == "input_too_large" {
        return Failure::new(Code::TooLarge, format!("Codex refused the prompt: {}", error.message));
    }
    verdict::failure(None, &error.to_string())
}

/// Why a thread could not be opened. Nearly all of Codex's errors share one number, so the words decide.
pub fn of_opening(message: &str) -> Failure {
    let failure = verdict::failure(None, message);
    let says = |cues: &[&str]| cues.iter().any(|cue| message.contains(cue));
    let code = match failure.code {
        _ if says(&["active writer"]) => Code::SessionHeld,
        _ if says(&["no rollout found", "invalid session id", "invalid thread id"]) => Code::ConversationLost,
        Code::AgentError => Code::StartFailed,
        code => code,
    };
    Failure { code, ..failure }
}
