//! The sidecar's shutdown, after `close`, a signal or its idle time. It holds the `close` calls, and does not stop the
//! turn or the agent itself.

use std::time::Duration;

use super::agent::Supervisor;
use super::calls::admission::session_closed;
use super::output::{Operation, Transaction};
use super::ports::{Effect, Tick};
use super::state::State;
use super::turns::queue;
use super::view::{self, Presence};
use crate::model::{Code, Entry, Failure};

/// How long `close` lets the running turn go on.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Shutdown {
    stage: ShutdownStage,
    /// These are answered when every process of the agent is gone.
    closes: Vec<Operation>,
    /// A signal has come, so a turn that is between attempts is left to the next sidecar.
    is_urgent: bool,
}

#[derive(Default)]
enum ShutdownStage {
    #[default]
    Staying,
    /// The sidecar leaves once the running turn is over. At `cancel_at` that turn is cancelled.
    Leaving {
        cancel_at: Option<Tick>,
    },
    Left,
}

impl Shutdown {
    /// A shutdown that is under way keeps its own deadline.
    pub fn begin(&mut self, cancel_at: Option<Tick>, close: Option<Operation>) {
        self.closes.extend(close);
        if !self.is_leaving() {
            self.stage = ShutdownStage::Leaving { cancel_at };
        }
    }

    pub fn begin_urgently(&mut self) {
        self.is_urgent = true;
        self.begin(None, None);
    }

    pub fn is_urgent(&self) -> bool {
        self.is_urgent
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.stage, ShutdownStage::Leaving { .. })
    }

    pub fn has_left(&self) -> bool {
        matches!(self.stage, ShutdownStage::Left)
    }

    pub fn deadline(&self) -> Option<Tick> {
        if let ShutdownStage::Leaving { cancel_at } = self.stage { cancel_at } else { None }
    }

    /// Returns true once, when the running turn has had its time.
    #[must_use]
    pub fn expire(&mut self, tx: &Transaction) -> bool {
        let is_due = tx.is_due(self.deadline());
        if is_due {
            self.stage = ShutdownStage::Leaving { cancel_at: None };
        }
        is_due
    }

    /// After a `close`, the error for all who still wait. They would otherwise reattach, and wake the session again.
    pub fn refusal(&self, state: &State) -> Option<Failure> {
        if self.closes.is_empty() {
            None
        } else if state.closed {
            Some(session_closed(state))
        } else {
            Some(Failure::new(Code::SessionClosed, format!("session {} was put to sleep, with its queue", state.name)))
        }
    }

    /// Answers the `close` calls with the session as it will be once asleep.
    pub fn answer_closes(&mut self, tx: &mut Transaction, warnings: Vec<String>) {
        let mut report = view::status(tx.state(), Presence::Asleep, &tx.world.detached(tx.state()));
        if tx.state().closed {
            report.warnings.extend(view::stopped_tasks(tx.state()));
        }
        report.warnings.extend(warnings);
        if tx.state().is_attached() {
            report.warnings.push("the client that attach opened is left running, until its person quits it".to_owned());
        }
        for operation in self.closes.drain(..) {
            operation.finish(tx, report.clone());
        }
    }

    pub fn leave(&mut self, tx: &mut Transaction, agent: &Supervisor) {
        debug_assert!(agent.is_down() && self.closes.is_empty(), "the sidecar leaves something behind");
        let state = tx.state();
        // A session whose first start failed holds nothing, and must not stand in the way of a second try.
        let never_started =
            agent.start_failed() && !state.was_ever_ready && state.next_turn == 1 && state.remnants.is_empty();
        self.stage = ShutdownStage::Left;
        tx.effect(Effect::Leave { remove: never_started || state.goes_with_sidecar() });
    }
}

/// Cancels the queue before it records the closing, so that no crash leaves a closed session with a queue to run.
pub fn close_session(tx: &mut Transaction) {
    queue::cancel(tx, |_| true);
    if !tx.state().closed {
        tx.record(None, Entry::Closed);
    }
}
