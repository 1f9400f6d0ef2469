//! The settings that a prompt gives for its own turn. What it leaves out is as `config.toml` had it for the session.

use serde::{Deserialize, Serialize};

use super::patch::{Apply, Patch, is_unset};
use super::table::Settings;
use crate::model::{Amount, Budget, Feature};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnSettings {
    #[serde(skip_serializing_if = "is_unset")]
    pub check: Patch<Vec<String>>,
    #[serde(skip_serializing_if = "is_unset")]
    pub tries: Option<u32>,
    #[serde(skip_serializing_if = "is_unset")]
    pub turn_budget: Patch<Budget>,
}

impl TurnSettings {
    pub fn is_empty(&self) -> bool {
        is_unset(self)
    }

    pub fn check(&self, session: &Settings) -> Option<Vec<String>> {
        let mut check = session.check.clone();
        self.check.apply(&mut check);
        check
    }

    pub fn tries(&self, session: &Settings) -> u32 {
        self.tries.unwrap_or_else(|| session.tries())
    }

    pub fn budget(&self, session: &Settings) -> Option<Amount> {
        let mut budget = session.turn_budget;
        self.turn_budget.apply(&mut budget);
        budget?.0
    }

    /// The session's budget and the turn's own, where they are set.
    pub fn all_budgets(&self, session: &Settings) -> impl Iterator<Item = Amount> + use<> {
        session.total_budget().into_iter().chain(self.budget(session))
    }

    pub fn needs(&self) -> Vec<Feature> {
        let check = self.check.value().map(|_| Feature::Attempts);
        check.into_iter().chain(self.turn_budget.value().map(|_| Feature::Budget)).collect()
    }
}
