//! What a turn has cost. An agent reports the turn's own figures, the conversation's running totals, or both.

use super::ending::Ending;
use crate::model::Usage;

pub struct UsageMeter {
    totals_before: Usage,
    totals: Option<Usage>,
    own: Usage,
}

impl UsageMeter {
    pub fn new(totals_before: Usage) -> Self {
        Self { totals_before, totals: None, own: Usage::default() }
    }

    pub fn set_own(&mut self, usage: Usage) {
        self.own = usage;
    }

    pub fn set_totals(&mut self, totals: Usage) {
        self.totals = Some(totals);
    }

    pub fn of_turn(&self) -> Usage {
        self.own.or(self.totals.unwrap_or_default().since(self.totals_before))
    }

    /// The totals from which the next turn's cost is measured.
    pub fn totals_after(&self, ending: &Ending) -> Usage {
        self.totals.unwrap_or(match ending {
            Ending::Completed { .. } | Ending::Failed(_) | Ending::Rejected(_) => self.totals_before,
            // The totals are unknown now, or the next turn would be charged for what this one cost.
            Ending::Cancelled { .. } | Ending::CancelledByAgent | Ending::Lost(_) => Usage::default(),
        })
    }
}
