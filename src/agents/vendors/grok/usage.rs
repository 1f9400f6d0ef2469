//! What a turn has used, over all its runs and subagents.

use serde_json::Value;

use crate::agents::shared::usage_floor::UsageFloor;
use crate::agents::{Outbox, acp};
use crate::model::{AgentEvent, Usage, UsageSum};

const TICKS_PER_DOLLAR: f64 = 1e10;

/// Grok totals each run, with its cost, but leaves out a subagent that outlasts the run and gives no total with an
/// error. The sum of the single responses, which have no cost, stands in then.
#[derive(Default)]
pub struct GrokUsage {
    runs: UsageSum,
    responses: UsageSum,
    /// The responses whose usage is known, with the cost of the runs that have ended.
    floor: UsageFloor,
    has_responses: bool,
    runs_lack_a_part: bool,
    responses_lack_a_part: bool,
}

impl GrokUsage {
    /// Takes in the usage of a `response_completed`, in which the input leaves out what was cached.
    pub fn add_response(&mut self, tokens: &Value, out: &mut Outbox) {
        let [read, written] = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|it| tokens[it].as_u64());
        let cached = read.unwrap_or(0).saturating_add(written.unwrap_or(0));
        self.has_responses = true;
        let used = Usage {
            input_tokens: tokens["input_tokens"].as_u64().map(|input| input.saturating_add(cached)),
            output_tokens: tokens["output_tokens"].as_u64(),
            cached_input_tokens: read,
            cost_usd: None,
        };
        self.responses.add(used);
        if used != Usage::default() {
            out.emit(AgentEvent::UsedAtLeast(self.floor.add(used)));
        }
    }

    /// Takes in the total of one of the conversation's own runs.
    pub fn add_run(&mut self, tokens: &Value) {
        match acp::usage(tokens) {
            Some(usage) if tokens["usageIsIncomplete"] != true => {
                let ticks = if tokens["costIsPartial"] == true { None } else { tokens["costUsdTicks"].as_f64() };
                let cost_usd = ticks.map(|ticks| ticks / TICKS_PER_DOLLAR);
                self.runs.add(Usage { cost_usd, ..usage });
                self.floor.add(Usage { cost_usd, ..Usage::default() });
            }
            _ => self.runs_lack_a_part = true,
        }
    }

    /// A response may have been broken off, and Grok never says what that one used.
    pub fn lose_response(&mut self) {
        self.responses_lack_a_part = true;
    }

    /// Emits the turn's last figures.
    pub fn finish(self, out: &mut Outbox) {
        self.floor.emit_usage(self.total(), out);
    }

    fn total(&self) -> Usage {
        match self {
            Self { runs_lack_a_part: false, .. } => self.runs.total(),
            Self { responses_lack_a_part: true, .. } => Usage::default(),
            Self { has_responses: true, .. } => self.responses.total(),
            Self { has_responses: false, .. } => Usage::ZERO,
        }
    }
}
