//! A plan's limit, which a test sets from outside by writing a file.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

/// The reply with which the API refuses every request, in the shape that `[[http]]` takes. There is one only while
/// the file `api` in `folder` holds a Unix time that is still to come.
pub fn refusal(folder: &Path, api: &str) -> Option<Value> {
    let reset: u64 = fs::read_to_string(folder.join(api)).ok()?.trim().parse().ok()?;
    let wait = reset.checked_sub(UNIX_EPOCH.elapsed().ok()?.as_secs()).filter(|wait| *wait > 0)?;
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
        // No agent on this API reads a reset time.
        _ => json!({"status": 403, "body": {"error": {"message": "You've reached your usage limit for this cycle."}}}),
    })
}
