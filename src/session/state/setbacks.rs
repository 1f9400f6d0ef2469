//! The latest turns that failed, were lost, or had a tool call denied or a question expire, so that a later good turn
//! hides none of them.

use serde::{Deserialize, Serialize};

use crate::model::{Attention, Code, Concern, Decider, EndStatus, Entry, Record, Verdict};

/// The state keeps this many of each kind. The journal has all.
const MAX_OF_A_KIND: usize = 5;

/// The oldest comes first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setbacks(Vec<Concern>);

impl Setbacks {
    pub fn iter(&self) -> impl Iterator<Item = &Concern> {
        self.0.iter()
    }

    pub(super) fn observe(&mut self, record: &Record) {
        match &record.entry {
            Entry::Denied(_)
            | Entry::Decided { verdict: Verdict::Deny { .. }, .. }
            | Entry::Decided { by: Decider::Expiry, .. } => {
                self.add(Attention::Denied, None, record);
            }
            Entry::Ended(outcome) => {
                if !outcome.turn.denied.is_empty() {
                    self.add(Attention::Denied, None, record);
                }
                let code = outcome.error.as_ref().map(|error| error.code);
                match outcome.status {
                    EndStatus::Failed => self.add(Attention::Failed, code, record),
                    EndStatus::Lost => self.add(Attention::Lost, code, record),
                    EndStatus::Completed | EndStatus::Cancelled => {}
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, kind: Attention, code: Option<Code>, record: &Record) {
        self.0.retain(|earlier| (earlier.kind, earlier.turn) != (kind, record.turn));
        self.0.push(Concern { kind, turn: record.turn, code: code.map(Into::into), at: Some(record.at.utc()) });
        let mut places = (0..self.0.len()).filter(|&place| self.0[place].kind == kind);
        if let Some(oldest) = places.nth_back(MAX_OF_A_KIND) {
            self.0.remove(oldest);
        }
    }
}
