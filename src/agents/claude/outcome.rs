//! Reads how a run ended and what it cost, and decides when its retries are not worth waiting for.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{list, word};
use crate::agents::verdict;
use crate::model::{Code, Failure, Timestamp, TurnEnd, Usage, Utc};

/// It retries a rate limit for three minutes. A passing one is ridden out, but a script should hear of any other.
const PATIENT_ATTEMPTS: u64 = 3;
const PATIENT_DELAY: Duration = Duration::from_secs(5);

/// `label` is the `error` of the API failure that came before this result, if one did. The result's `subtype` is
/// `success` for those too.
pub fn ending(result: &Value, label: Option<&str>) -> TurnEnd {
    let reason = word(&result["terminal_reason"]);
    let failed = |code, message: &str| TurnEnd::Failed(Failure::new(code, message));
    if reason.starts_with("aborted") {
        TurnEnd::Cancelled
    } else if result["subtype"] == "error_max_structured_output_retries" {
        failed(Code::SchemaMismatch, "the model kept giving answers that do not fit the schema")
    } else if result["is_error"] == true || word(&result["subtype"]).starts_with("error") {
        TurnEnd::Failed(failure(result["api_error_status"].as_u64(), label, &complaint(result)))
    } else if result["stop_reason"] == "refusal" {
        failed(Code::AgentError, "the model refused to answer")
    } else if !matches!(reason, "" | "completed") {
        failed(Code::AgentError, &format!("Claude Code ended the turn early: {reason}"))
    } else {
        TurnEnd::Completed(result.get("structured_output").filter(|output| !output.is_null()).cloned())
    }
}

/// What a failed result has to say.
pub fn complaint(result: &Value) -> String {
    let errors = list(&result["errors"]).iter().chain([&result["result"]]).filter_map(Value::as_str);
    let said: Vec<_> = errors.filter(|error| !error.is_empty() && !error.starts_with("[ede_diagnostic]")).collect();
    if said.is_empty() { format!("Claude Code failed: {}", word(&result["subtype"])) } else { said.join("; ") }
}

fn failure(status: Option<u64>, label: Option<&str>, message: &str) -> Failure {
    let failure = verdict::failure(status, message);
    let code = match label {
        Some("authentication_failed") => Code::AuthRequired,
        Some("rate_limit" | "billing_error") => Code::RateLimited,
        _ => failure.code,
    };
    Failure { code, ..failure }
}

/// An `api_retry` frame.
pub struct Retry {
    pub failure: Failure,
    pub hopeless: bool,
}

impl Retry {
    pub fn of(frame: &Value) -> Self {
        let (status, label) = (frame["error_status"].as_u64(), word(&frame["error"]));
        let attempt = frame["attempt"].as_u64().unwrap_or(1);
        let delay = frame["retry_delay_ms"].as_f64().and_then(|delay| Duration::try_from_secs_f64(delay / 1e3).ok());
        let delay = delay.unwrap_or_default();
        let answer = status.map_or_else(|| "no answer".to_owned(), |status| format!("HTTP {status}"));
        let mut failure = failure(status, Some(label), &format!("the API gave {answer} ({label}) on try {attempt}"));
        let hopeless = match failure.code {
            // The first retry follows a refresh of the login token.
            Code::AuthRequired => attempt > 1,
            Code::RateLimited => attempt >= PATIENT_ATTEMPTS || delay > PATIENT_DELAY,
            _ => false,
        };
        if failure.code == Code::RateLimited {
            let now = word(&frame["written_at"]).parse().map_or_else(|_| SystemTime::now().into(), Utc::timestamp);
            failure.retry_at = Some(Timestamp::after(now, delay).after(Duration::from_secs(1)).utc());
        }
        Self { failure, hopeless }
    }
}

/// When the limit ends, if a `rate_limit_event` says that one is in force.
pub fn limit_ends(frame: &Value) -> Option<Utc> {
    let info = &frame["rate_limit_info"];
    info["resetsAt"].as_u64().filter(|_| info["status"] == "rejected").map(Utc::from_seconds)
}

/// What this run used, subagents included where it says so. Input counts cached tokens too.
pub fn own_usage(result: &Value) -> Usage {
    by_model(&result["model_usage_since_last_result"]).unwrap_or_else(|| {
        tokens(
            &result["usage"],
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"],
        )
    })
}

/// What the conversation has used so far.
pub fn totals(result: &Value) -> Usage {
    Usage { cost_usd: result["total_cost_usd"].as_f64(), ..by_model(&result["modelUsage"]).unwrap_or_default() }
}

fn by_model(models: &Value) -> Option<Usage> {
    let usage = |model: &Value| Usage {
        cost_usd: model["costUSD"].as_f64(),
        ..tokens(model, ["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens"])
    };
    Some(models.as_object()?.values().map(usage).fold(Usage::ZERO, Usage::plus))
}

fn tokens(counts: &Value, names: [&str; 4]) -> Usage {
    let [fresh, stored, cached, output] = names.map(|name| counts[name].as_u64());
    let input_tokens = [fresh, stored, cached].into_iter().flatten().reduce(u64::saturating_add);
    Usage { input_tokens, output_tokens: output, cached_input_tokens: cached, cost_usd: None }
}
