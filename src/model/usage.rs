//! What an agent says that it has used.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Number;

use super::delivery::Delivery;

/// Tokens and money. A figure that the agent does not give is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    #[serde(deserialize_with = "read_cost")]
    pub cost_usd: Option<f64>,
}

/// serde_json keeps the digits of a fraction, and only a [`Number`] can be read from them once serde has buffered them,
/// as it does with every record. A plain `f64` in a record would not be read back.
fn read_cost<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    Ok(Option::<Number>::deserialize(from)?.and_then(|cost| cost.as_f64()))
}

impl Usage {
    pub const ZERO: Self =
        Self { input_tokens: Some(0), output_tokens: Some(0), cached_input_tokens: Some(0), cost_usd: Some(0.0) };
    /// What an agent that never reports a cost has used before its model is asked.
    pub const NO_TOKENS: Self = Self { cost_usd: None, ..Self::ZERO };

    /// Each figure of `self`, or else that of `other`.
    pub fn or(self, other: Self) -> Self {
        self.zip(other, Option::or, Option::or)
    }

    /// A figure that either part lacks is unknown, never a smaller number.
    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| Some(a?.saturating_add(b?)), |a, b| Some(round_money(a? + b?)))
    }

    /// What running totals grew by. Unknown where either is, and where a total shrank.
    pub fn since(self, earlier: Self) -> Self {
        self.zip(
            earlier,
            |now, then| now?.checked_sub(then?),
            |now, then| Some(round_money(now? - then?)).filter(|cost| *cost >= 0.0),
        )
    }

    fn zip(
        self,
        other: Self,
        tokens: impl Fn(Option<u64>, Option<u64>) -> Option<u64>,
        money: impl Fn(Option<f64>, Option<f64>) -> Option<f64>,
    ) -> Self {
        Self {
            input_tokens: tokens(self.input_tokens, other.input_tokens),
            output_tokens: tokens(self.output_tokens, other.output_tokens),
            cached_input_tokens: tokens(self.cached_input_tokens, other.cached_input_tokens),
            cost_usd: money(self.cost_usd, other.cost_usd),
        }
    }
}

/// A sum of parts, whose figures are unknown until it has one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageSum(Option<Usage>);

impl UsageSum {
    /// Returns the new total.
    pub fn add(&mut self, part: Usage) -> Usage {
        *self.0.insert(self.0.map_or(part, |sum| sum.plus(part)))
    }

    /// A prompt that no agent took has cost nothing, so its lack of figures leaves the total known.
    pub fn add_if_run(&mut self, part: Usage, delivery: Delivery) {
        if part != Usage::default() || delivery.may_have_run() {
            self.add(part);
        }
    }

    pub fn total(self) -> Usage {
        self.0.unwrap_or_default()
    }
}

/// Keeps the noise of binary fractions out of sums of dollars.
fn round_money(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}
