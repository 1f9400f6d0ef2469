//! Counts tokens, and keeps what Codex last said of the context. Codex has no call that asks for either.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::shared::usage_floor::UsageFloor;
use crate::model::{AgentEvent, Inspection, Usage, UsageSum};

#[derive(Default)]
pub struct TokenCounter {
    /// By thread.
    totals: BTreeMap<String, Usage>,
    used_tokens: Option<u64>,
    max_tokens: Option<u64>,
}

/// What one of our turns has used, with its subagents.
#[derive(Default)]
pub struct TurnUsage {
    sum: UsageSum,
    floor: UsageFloor,
    /// The threads whose model has given output since their last report.
    unreported: BTreeSet<String>,
}

impl TokenCounter {
    pub fn start_at_zero(&mut self, thread: &str) {
        self.totals.insert(thread.to_owned(), Usage::NO_TOKENS);
    }

    /// What the latest request spent, or `None` if the report is a repeat. The growth of the totals is trusted first,
    /// because `last` can be zero for a response that was cut off. But the totals are unknown after a fork, and
    /// Codex resets them when the context is full.
    pub fn count(&mut self, thread: &str, report: &Value) -> Option<Usage> {
        let totals = usage(&report["total"]);
        let before = self.totals.insert(thread.to_owned(), totals);
        let grown = before.map(|before| totals.since(before)).filter(|grown| grown.input_tokens.is_some());
        let last = if report["last"]["totalTokens"] == 0 { Usage::default() } else { usage(&report["last"]) };
        (before != Some(totals)).then(|| grown.unwrap_or(last))
    }

    pub fn note_context(&mut self, report: &Value) {
        self.used_tokens = report["last"]["totalTokens"].as_u64();
        self.max_tokens = report["modelContextWindow"].as_u64();
    }

    /// Forgets the counts, because the conversation was rewound.
    pub fn reset(&mut self) {
        self.totals.clear();
        self.used_tokens = None;
    }

    pub fn context(&self) -> Inspection {
        Inspection::Context { used_tokens: self.used_tokens, max_tokens: self.max_tokens }
    }
}

impl TurnUsage {
    pub fn note_output(&mut self, thread: &str) {
        self.unreported.insert(thread.to_owned());
    }

    pub fn add(&mut self, thread: &str, spent: Usage, out: &mut Outbox) {
        self.unreported.remove(thread);
        self.floor.add(spent);
        self.floor.emit_usage(self.sum.add(spent), out);
    }

    /// A turn that failed before any output used nothing, and one with output that was never reported is unknown.
    pub fn finish(self, has_failed: bool, out: &mut Outbox) {
        match (self.unreported.is_empty(), self.sum == UsageSum::default()) {
            (false, false) => self.floor.emit_usage(Usage::default(), out),
            (true, true) if has_failed => out.emit(AgentEvent::Usage(Usage::NO_TOKENS)),
            _ => {}
        }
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
