//! What a caller should know of an agent before trusting it with work, and when that is worth saying.

use crate::model::{OnApproval, Settings};
use crate::session::output::Transaction;

pub enum Caveat {
    RunsUnasked(String),
    Unverified(String),
}

/// One process's caveats that have not been shown.
#[derive(Default)]
pub struct Caveats {
    runs_unasked: Vec<String>,
    unverified: Vec<String>,
}

impl Caveats {
    pub fn add(&mut self, caveat: Caveat) {
        match caveat {
            Caveat::RunsUnasked(text) => self.runs_unasked.push(text),
            Caveat::Unverified(text) => self.unverified.push(text),
        }
    }

    /// For an agent that is ready and not yet recorded as such. A session that has run this `version` has been told.
    pub fn warn_if_new(&mut self, tx: &mut Transaction, settings: &Settings, version: Option<&str>) {
        let own = tx.state().conversations.get(&settings.provider);
        let has_run = own.is_some_and(|own| own.capabilities.is_some() && own.version.as_deref() == version);
        for text in self.unverified.drain(..).filter(|_| !has_run) {
            tx.warn(text);
        }
    }

    /// What runs unasked matters only where not everything is allowed, which may begin while the agent runs.
    pub fn warn_if_policy_asks(&mut self, tx: &mut Transaction, settings: &Settings) {
        if settings.on_approval != OnApproval::Allow {
            self.runs_unasked.drain(..).for_each(|text| tx.warn_for_agent(text));
        }
    }
}
