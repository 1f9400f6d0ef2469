//! What our extension reports of a reply of the model, in Pi's own words.

use serde_json::Value;

use crate::agents::shared::classify::{self, StopReason};
use crate::agents::shared::json::string;
use crate::model::{Reason, TurnEnd, Usage};

/// What the turn comes to if this reply is its last.
pub fn ending(stop_reason: &str, report: &Value) -> TurnEnd {
    let error = string(&report["errorMessage"]);
    classify::ending(match stop_reason {
        // A tool can end the turn, and then it has the last word.
        "stop" | "toolUse" => StopReason::Answered(None),
        "length" => StopReason::Early(Reason::AnswerCut, ""),
        "error" if error.ends_with("finish_reason: content_filter") => StopReason::Early(Reason::Refused, ""),
        "error" => {
            let status = error.split([':', ' ']).next().and_then(|word| word.parse().ok());
            return TurnEnd::Failed(classify::failure(status, error));
        }
        other => StopReason::Other(other),
    })
}

pub fn usage(usage: &Value) -> Option<Usage> {
    let [input, read, written] = ["input", "cacheRead", "cacheWrite"].map(|name| usage[name].as_u64());
    Some(Usage {
        input_tokens: Some([read, written].into_iter().flatten().fold(input?, u64::saturating_add)),
        output_tokens: usage["output"].as_u64(),
        cached_input_tokens: read,
        // A model whose prices Pi does not know costs 0.
        cost_usd: usage["cost"]["total"].as_f64().filter(|cost| *cost > 0.0),
    })
}
