//! What a caller must hear of although no turn fails for it. A warning goes into the reply of the next turn to end.

use super::Step;
use crate::model::Entry;

/// A reply holds no more than this many. The journal has all.
const MAX_WARNINGS: usize = 32;

#[derive(Default)]
pub(super) struct Warnings(Vec<String>);

impl Warnings {
    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}

impl Step<'_> {
    pub(super) fn warn(&mut self, message: String) {
        if self.warnings.0.contains(&message) {
            return;
        }
        if self.warnings.0.len() < MAX_WARNINGS {
            self.warnings.0.push(message.clone());
        }
        self.record(self.state.running_turn(), Entry::Notice { message });
    }
}
