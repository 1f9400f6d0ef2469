//! The controls that the agent has been sent and has yet to answer. `T` says what each was sent for, which this
//! table does not look into.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{AgentCommand, Code, Control, ControlId, Failure};
use crate::session::output::Transaction;
use crate::session::ports::Tick;

/// An agent that takes longer over a control that holds up turns counts as hung. Any other control holds off sleep
/// for this long.
pub const CONTROL_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Controls<T> {
    pending: BTreeMap<ControlId, T>,
    last_id: ControlId,
    /// The one control that must be answered before the next turn, and its deadline.
    blocking: Option<(ControlId, Tick)>,
}

impl<T> Default for Controls<T> {
    fn default() -> Self {
        Self { pending: BTreeMap::new(), last_id: 0, blocking: None }
    }
}

impl<T> Controls<T> {
    pub fn send(&mut self, tx: &mut Transaction, control: Control, purpose: T, blocks_turns: bool) {
        self.last_id += 1;
        let id = self.last_id;
        if blocks_turns {
            debug_assert!(self.blocking.is_none(), "two controls hold up turns at once");
            self.blocking = Some((id, tx.now.tick + CONTROL_TIMEOUT));
        }
        self.pending.insert(id, purpose);
        tx.tell_agent(AgentCommand::Control { id, control });
    }

    pub fn get_mut(&mut self, id: ControlId) -> Option<&mut T> {
        self.pending.get_mut(&id)
    }

    pub fn take(&mut self, id: ControlId) -> Option<T> {
        self.blocking.take_if(|(blocker, _)| *blocker == id);
        self.pending.remove(&id)
    }

    pub fn take_all(&mut self) -> BTreeMap<ControlId, T> {
        self.blocking = None;
        std::mem::take(&mut self.pending)
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn blocks_turns(&self) -> bool {
        self.blocking.is_some()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.blocking.map(|(_, deadline)| deadline)
    }
}

pub fn unexpected_reply() -> Failure {
    Failure::new(Code::AgentError, "the agent gave an answer that does not fit the question")
}
