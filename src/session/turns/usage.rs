//! What an attempt has cost. An agent reports the attempt's own figures, the conversation's running totals, or both.

use super::ending::Ending;
use crate::model::{Spending, Unit, Usage};
use crate::session::state::State;

#[derive(Default)]
pub struct UsageMeter {
    totals_before: Usage,
    totals: Option<Usage>,
    own: Usage,
    /// The totals up to which budgets have counted, and what they have grown by in this attempt.
    counted_totals: Usage,
    growth: Spending,
    /// The most that was ever known to be spent, since a figure can turn unknown when an attempt is cut short.
    spent: Spending,
}

impl UsageMeter {
    /// For the agent that runs with the state's present settings, whose running totals are `totals_before`.
    pub fn new(state: &State, totals_before: Usage) -> Self {
        let counted = state.conversations.get(&state.agent_settings().provider).map(|own| own.counted_totals);
        Self { totals_before, counted_totals: totals_before.or(counted.unwrap_or_default()), ..Self::default() }
    }

    pub fn set_own(&mut self, usage: Usage) {
        self.own = usage;
        self.used_at_least(usage);
    }

    pub fn used_at_least(&mut self, usage: Usage) {
        self.spent = self.spent.max(Spending::of(usage));
    }

    pub fn set_totals(&mut self, totals: Usage) {
        // A total that has shrunk was started again from zero.
        let grown = |unit: Unit| unit.of(totals).zip(unit.of(self.counted_totals));
        let grown = |unit| grown(unit).map_or(0, |(now, then)| now.checked_sub(then).unwrap_or(now));
        self.growth = self.growth.plus(Spending::from_fn(grown));
        (self.totals, self.counted_totals) = (Some(totals), totals.or(self.counted_totals));
        let known = Spending::from_fn(|unit| unit.of(self.own).unwrap_or(self.growth.count(unit)));
        self.spent = self.spent.max(known);
    }

    pub fn of_attempt(&self) -> Usage {
        self.own.or(self.totals.unwrap_or_default().since(self.totals_before))
    }

    pub fn spent(&self) -> Spending {
        self.spent
    }

    pub fn counted_totals(&self) -> Usage {
        self.counted_totals
    }

    /// Whether the agent has given any figure in this unit.
    pub fn has_heard(&self, unit: Unit) -> bool {
        self.spent.count(unit) > 0 || unit.of(self.own.or(self.totals.unwrap_or_default())).is_some()
    }

    /// The totals from which the next attempt's cost is measured.
    pub fn totals_after(&self, ending: &Ending) -> Usage {
        self.totals.unwrap_or(match ending {
            Ending::Completed { .. } | Ending::Failed(_) | Ending::Rejected(_) => self.totals_before,
            // The totals are unknown now, or the next turn would be charged for what this one cost.
            Ending::Cancelled { .. } | Ending::CancelledByAgent | Ending::Lost(_) => Usage::default(),
        })
    }
}
