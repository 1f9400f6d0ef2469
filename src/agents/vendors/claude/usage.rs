//! Reads what a run and its conversation have used. Input counts cached tokens too.

use serde_json::Value;

use crate::model::Usage;

/// Tells a run's own usage from that of earlier subagents.
#[derive(Default)]
pub struct TokenCounter {
    /// Subagents of an earlier turn were stopped with no result after them, so the next one counts their use too.
    has_leftovers: bool,
}

impl TokenCounter {
    pub fn note_leftovers(&mut self) {
        self.has_leftovers = true;
    }

    /// What this run used, subagents included.
    pub fn count_run(&mut self, result: &Value, has_subagents: bool) -> Usage {
        let has_leftovers = std::mem::take(&mut self.has_leftovers);
        match by_model(&result["model_usage_since_last_result"]) {
            Some(usage) if !has_leftovers => usage,
            _ if has_subagents => Usage::default(),
            // These figures are the main agent's alone.
            _ => of_message(&result["usage"]),
        }
    }
}

/// What the conversation has used so far.
pub fn totals(result: &Value) -> Usage {
    Usage { cost_usd: result["total_cost_usd"].as_f64(), ..by_model(&result["modelUsage"]).unwrap_or_default() }
}

/// Reads a `usage` in the API's own shape.
pub fn of_message(usage: &Value) -> Usage {
    tokens(usage, ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"])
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
    let input_tokens = fresh.map(|fresh| [stored, cached].into_iter().flatten().fold(fresh, u64::saturating_add));
    Usage { input_tokens, output_tokens: output, cached_input_tokens: cached, cost_usd: None }
}
