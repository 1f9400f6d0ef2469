//! The events of a turn that the agent has begun while the last one is still being committed. They wait, so that one
//! turn runs at a time.

use crate::model::AgentEvent;

/// A commit takes a moment. An agent that says more meanwhile is stopped, so that memory stays bounded.
const MAX_EVENTS: usize = 10_000;

#[derive(Default)]
pub struct HeldEvents(Vec<AgentEvent>);

impl HeldEvents {
    pub fn is_holding(&self) -> bool {
        !self.0.is_empty()
    }

    /// False if there is no room for more.
    #[must_use]
    pub fn hold(&mut self, event: AgentEvent) -> bool {
        self.0.push(event);
        self.0.len() < MAX_EVENTS
    }

    pub fn release(&mut self) -> Vec<AgentEvent> {
        std::mem::take(&mut self.0)
    }
}
