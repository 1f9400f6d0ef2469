//! Counts tokens, and keeps what Codex last said of the context and the rate limits. It cannot be asked for either.

use serde_json::Value;

use crate::model::{Inspection, Usage, Utc};

#[derive(Default)]
pub struct Meter {
    totals: Option<Usage>,
    used_tokens: Option<u64>,
    max_tokens: Option<u64>,
    limit_ends_at: Option<Utc>,
}

impl Meter {
    /// What the latest request spent. The totals shrink on a rewind and are unknown after a fork, so they serve only
    /// to tell a report that is a repeat.
    pub fn report(&mut self, report: &Value) -> Option<Usage> {
        let totals = usage(&report["total"]);
        self.used_tokens = report["last"]["totalTokens"].as_u64();
        self.max_tokens = report["modelContextWindow"].as_u64();
        (self.totals.replace(totals) != Some(totals)).then(|| usage(&report["last"]))
    }

    /// The conversation was rewound.
    pub fn forget(&mut self) {
        (self.totals, self.used_tokens) = (None, None);
    }

    pub fn context(&self) -> Inspection {
        Inspection::Context { used_tokens: self.used_tokens, max_tokens: self.max_tokens }
    }

    pub fn limits(&mut self, limits: &Value) {
        let is_spent = |window: &&Value| window["usedPercent"].as_f64().is_some_and(|used| used >= 100.0);
        let spent = [&limits["primary"], &limits["secondary"]].into_iter().filter(is_spent);
        self.limit_ends_at = spent.filter_map(|window| window["resetsAt"].as_u64()).max().map(Utc::from_seconds);
    }

    pub fn limit_ends_at(&self) -> Option<Utc> {
        self.limit_ends_at
    }
}

fn usage(tokens: &Value) -> Usage {
    Usage {
        input_tokens: tokens["inputTokens"].as_u64(),
        output_tokens: tokens["outputTokens"].as_u64(),
        cached_input_tokens: tokens["cachedInputTokens"].as_u64(),
        cost_usd: None,
    }
}
