//! Reads how a run ended, from its result and the frames that came before.

use serde_json::Value;

use super::errors::{self, ApiError};
use super::structured;
use crate::agents::shared::classify::{self, ErrorCause, StopReason, VendorError};
use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{Code, Failure, NativeId, Reason, TurnEnd};
use crate::wire::frames;

/// What a run has said that its result leaves out.
#[derive(Default)]
pub struct RunNotes {
    error: ApiError,
    /// The words of a hook that stopped it.
    hook_words: Option<String>,
}

impl RunNotes {
    pub fn note_error(&mut self, error: ApiError) {
        self.error = error;
    }

    /// Takes in an `informational` frame that has `prevent_continuation`.
    pub fn note_stop(&mut self, frame: &Value) {
        // The whole notice goes on to repeat the prompt.
        let notice = string(&frame["content"]).split("\n\nOriginal prompt:").next().unwrap_or_default();
        self.hook_words =
            Some(non_empty(&frame["prompt_submit_outcome"]["reason"]).unwrap_or_else(|| notice.to_owned()));
    }

    /// Takes in a `hook_response`. Nothing else tells why a tool's hook stopped the run.
    pub fn note_hook(&mut self, frame: &Value) {
        let output = frames::value(string(&frame["stdout"]).as_bytes()).unwrap_or_default();
        if output["continue"] == false {
            self.hook_words = Some(string(&output["stopReason"]).to_owned());
        }
    }

    /// The result's `subtype` is `success` for most failures too, so other fields decide. `may_skip_model` is true for a
    /// slash command and for a run that Claude Code began, since neither has to ask the model.
    pub fn ending(self, result: &Value, may_skip_model: bool) -> TurnEnd {
        let is_error = result["is_error"] == true || string(&result["subtype"]).starts_with("error");
        let failed = |cause: Option<ErrorCause>| {
            TurnEnd::Failed(self.error.failure(cause, result["api_error_status"].as_u64(), &error_message(result)))
        };
        let early = |reason| {
            if is_error {
                failed(Some(ErrorCause::Because(reason)))
            } else {
                classify::ending(StopReason::Early(reason, ""))
            }
        };
        let blocked = StopReason::Early(Reason::Blocked, self.hook_words.as_deref().unwrap_or_default());
        let saw_no_model = result["num_turns"] == 0;
        let is_prompt_blocked =
            string(&result["prompt_ending"]["kind"]).ends_with("_by_hook") || saw_no_model && self.hook_words.is_some();
        let stop = match (string(&result["terminal_reason"]), string(&result["stop_reason"])) {
            ("aborted_streaming" | "aborted_tools", _) => StopReason::Cancelled,
            ("hook_stopped" | "stop_hook_prevented", _) => blocked,
            _ if is_prompt_blocked => blocked,
            _ if result["subtype"] == "error_max_structured_output_retries" => return schema_mismatch(),
            ("structured_output_retry_exhausted", _) => return schema_mismatch(),
            ("prompt_too_long" | "blocking_limit" | "rapid_refill_breaker", _) => return early(Reason::ContextFull),
            ("five_hour_line_reached", _) => return early(Reason::UsageWindow),
            ("max_turns" | "budget_exhausted", _) if is_error => return failed(Some(ErrorCause::Other)),
            (_, "refusal") => return early(Reason::Refused),
            _ if is_error => return failed(None),
            ("" | "completed", "max_tokens") => return early(Reason::AnswerCut),
            ("" | "completed", "model_context_window_exceeded") => return early(Reason::ContextFull),
            ("" | "completed", _) if saw_no_model && !may_skip_model => match string(&result["result"]) {
                "" => StopReason::Other("no request to the model"),
                words => StopReason::Other(words),
            },
            // A call of some tools ends the run, as that for structured output does.
            ("" | "completed", "" | "end_turn" | "stop_sequence" | "tool_use") => {
                StopReason::Answered(structured::reported(result))
            }
            ("" | "completed", other) | (other, _) => StopReason::Other(other),
        };
        classify::ending(stop)
    }
}

/// Reads the result with which Claude Code exits when it cannot open the conversation `id`.
pub fn start_failure(result: &Value, id: &NativeId) -> Failure {
    let (reason, message) = (string(&result["startup_failure_reason"]), error_message(result));
    if reason == "resume_target_not_found" || message.starts_with("No conversation found") {
        return errors::no_conversation(id);
    }
    let failure =
        VendorError { cause: errors::startup_cause(reason), message: &message, ..VendorError::default() }.failure();
    if failure.code == Code::AgentError { Failure { code: Code::StartFailed, ..failure } } else { failure }
}

fn schema_mismatch() -> TurnEnd {
    TurnEnd::Failed(Failure::new(Code::SchemaMismatch, "the model kept giving answers that do not fit the schema"))
}

/// What a failed result has to say.
fn error_message(result: &Value) -> String {
    let errors = list(&result["errors"]).iter().chain([&result["result"]]).filter_map(Value::as_str);
    let said: Vec<_> = errors.filter(|error| !error.is_empty() && !error.starts_with("[ede_diagnostic]")).collect();
    let ending = result["terminal_reason"].as_str().unwrap_or(string(&result["subtype"]));
    if said.is_empty() { format!("Claude Code failed: {ending}") } else { said.join("; ") }
}
