//! A plan's limit, which a test sets from outside by writing a file.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use super::gemini;

/// The reply with which the API refuses every request, in the shape that `[[http]]` takes. There is one only while
/// the file `api` in `folder` holds a Unix time that is still to come, or `+SECONDS`.
pub fn refusal(folder: &Path, api: &str) -> Option<Value> {
    let (text, now) = (fs::read_to_string(folder.join(api)).ok()?, UNIX_EPOCH.elapsed().ok()?.as_secs());
    let reset = text.trim().parse::<u64>().ok()? + if text.starts_with('+') { now } else { 0 };
    let wait = reset.checked_sub(now).filter(|wait| *wait > 0)?;
    Some(match api {
        "messages" => json!({
            "status": 429,
            "headers": {
                "retry-after": wait,
                "anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": reset,
                "anthropic-ratelimit-unified-representative-claim": "five_hour",
                "anthropic-ratelimit-unified-5h-utilization": 1,
                "anthropic-ratelimit-unified-5h-reset": reset,
                "anthropic-ratelimit-unified-overage-status": "rejected",
                "anthropic-ratelimit-unified-overage-disabled-reason": "org_level_disabled",
            },
        }),
        "responses" => json!({
            "status": 429,
            "headers": {
                "x-codex-primary-used-percent": 100,
                "x-codex-primary-window-minutes": 300,
                "x-codex-primary-reset-at": reset,
            },
            "body": {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset}},
        }),
        gemini::NAME => json!({
            "status": 429,
            "body": {"error": {
                "code": 429,
                "status": "RESOURCE_EXHAUSTED",
                "message": "You exceeded your current quota.",
                "details": [{
                    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
                }],
            }},
        }),
        // No agent on this API reads a reset time.
        _ => json!({"status": 403, "body": {"error": {"message": "You've reached your usage limit for this cycle."}}}),
    })
}
