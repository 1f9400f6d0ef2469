//! The session's one entrance: an input and the time go in, and records and effects come out.

use std::time::Duration;

use super::coordinator::Coordinator;
use super::output::{Audience, Transaction};
use super::ports::{Decision, Input, Now, Tick, World};
use super::state::State;
use crate::model::{Entry, ProcessIdentity, Timestamp};

/// Ticks stand still while the machine is suspended, so a paused session looks at the wall clock this often.
const WALL_CLOCK_INTERVAL: Duration = Duration::from_secs(60);

/// A session in the hands of a sidecar: the state on disk, and what only matters while this process lives.
pub struct Session {
    state: State,
    audience: Audience,
    coordinator: Coordinator,
}

impl Session {
    /// The first input must be [`Input::Recovered`].
    pub fn new(state: State, sidecar_pid: u32) -> Self {
        Self { state, audience: Audience::new(sidecar_pid), coordinator: Coordinator::default() }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// [`Input::AttacherGone`] is due once this process has gone.
    pub fn unconnected_attacher(&self) -> Option<&ProcessIdentity> {
        self.coordinator.holds.unconnected_attacher(&self.state)
    }

    #[cfg(test)]
    pub(super) fn active_turn(&self) -> Option<crate::model::TurnNumber> {
        self.coordinator.active_turn()
    }

    /// The records must be on disk before any effect is carried out, and `world` must find them from then on.
    pub fn decide(&mut self, input: Input, now: Now, world: &dyn World) -> Decision {
        let Self { state, audience, coordinator } = self;
        if coordinator.has_left() {
            return Decision::default();
        }
        let mut transaction = Transaction::new(state, audience, now, world);
        let tx = &mut transaction;
        // Expire commands first: their timeout error is more specific than the caller's.
        coordinator.expire_commands(tx);
        match input {
            Input::Recovered(cause) => coordinator.recover(tx, &cause),
            Input::Call { caller, call, sender } => coordinator.call(tx, caller, *call, sender),
            Input::HungUp(caller) => coordinator.hung_up(tx, caller),
            Input::Signalled(signal) => coordinator.signalled(tx, signal),
            Input::Spawned { process, inherited } => tx.record(None, Entry::AgentSpawned { process, inherited }),
            Input::Heard => coordinator.heard(tx),
            Input::Agent(events) => coordinator.agent_events(tx, events),
            Input::Exited { how, last_events } => coordinator.exited(tx, &how, last_events),
            Input::Swept { survivors } => coordinator.swept(tx, &survivors),
            Input::NotifyEnded(failure) => tx.notify_ended(failure),
            Input::JobEnded(end) => coordinator.job_ended(tx, end),
            Input::HolderChanged => coordinator.holds.stop_watching(tx),
            Input::AttacherGone => coordinator.holds.end_client(tx),
            Input::ClientEnded => coordinator.holds.client_ended(tx),
            Input::DetachedEnded => coordinator.detached.ended(tx),
            Input::Timer => coordinator.timer(tx),
        }
        coordinator.advance(tx);
        transaction.into_decision()
    }

    /// The time on the wall clock at which a pause ends. [`Input::Timer`] is due then too, even if ticks stood still.
    pub fn alarm(&self) -> Option<Timestamp> {
        self.coordinator.pause_end(&self.state)
    }

    /// When [`Input::Timer`] is next due.
    pub fn deadline(&self, now: Now) -> Option<Tick> {
        let request_expiry = self.state.next_expiry().map(|at| now.tick + at.since(now.wall));
        let pause_end = self.alarm().map(|at| now.tick + at.since(now.wall).min(WALL_CLOCK_INTERVAL));
        [request_expiry, pause_end, self.audience.deadline(), self.coordinator.deadline(&self.state)]
            .into_iter()
            .flatten()
            .min()
    }
}
