//! How long a sidecar stays with nothing to do. It is told whether there is work, and does not stop the agent itself.

use std::time::Duration;

use super::agent::{CONTROL_TIMEOUT, Supervisor};
use super::output::Transaction;
use super::ports::{CallerId, Tick};
use super::state::State;
use crate::model::{Op, Purpose};

/// How long a new sidecar waits for the call that it was started for.
const FIRST_CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a sidecar that `wake` started waits for more messages, which tend to come in bursts.
const BRIEF_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct IdleTimer {
    /// A call has come of the kind that a sidecar is started for.
    was_called: bool,
    /// The sidecar was started by `wake`, and goes back to sleep when the queue is done.
    is_brief: bool,
    /// The caller whose connection keeps the session awake.
    lease: Option<CallerId>,
    idle_since: Option<Tick>,
    sleep_at: Option<Tick>,
}

/// What the other parts have to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    Busy,
    /// Nothing is left but controls that the agent may never answer.
    OnlyControls,
    Nothing,
}

impl IdleTimer {
    pub fn called(&mut self, op: &Op) {
        match op {
            // The journal answers this call, so no sidecar is started for it. It may come from a passing `list`.
            Op::Status => return,
            Op::Prompt { prompt, .. } if prompt.purpose == Purpose::Wake => self.restart(),
            Op::Prompt { .. } | Op::Open { .. } | Op::Set { .. } => {
                self.is_brief = false;
                self.restart();
            }
            Op::Wait { .. }
            | Op::Decide { .. }
            | Op::Steer { .. }
            | Op::Cancel { .. }
            | Op::Close { .. }
            | Op::Inspect { .. }
            | Op::Rewind { .. }
            | Op::Mcp { .. }
            | Op::Lease
            | Op::Revive
            | Op::Attach { .. }
            | Op::Detach { .. } => {}
        }
        self.was_called = true;
    }

    pub fn restart(&mut self) {
        self.idle_since = None;
    }

    pub fn make_brief(&mut self) {
        self.is_brief = true;
    }

    pub fn grant_lease(&mut self, caller: CallerId) {
        self.lease = Some(caller);
    }

    /// Returns whether this caller held the lease.
    pub fn end_lease(&mut self, caller: CallerId) -> bool {
        self.lease.take_if(|holder| *holder == caller).is_some()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.sleep_at
    }

    /// Starts or stops the timer by how things stand. Returns whether it is time to sleep.
    #[must_use]
    pub fn update(&mut self, tx: &Transaction, agent: &Supervisor, workload: Workload) -> bool {
        let state = tx.state();
        let is_idle = workload != Workload::Busy
            && state.requests.is_empty()
            && state.tasks.iter().all(|task| task.scheduled)
            && self.lease.is_none();
        self.idle_since = is_idle.then(|| self.idle_since.unwrap_or(tx.now.tick));
        let at_least = if workload == Workload::OnlyControls { CONTROL_TIMEOUT } else { Duration::ZERO };
        self.sleep_at =
            self.idle_since.zip(self.timeout(state, agent)).map(|(since, timeout)| since + timeout.max(at_least));
        self.sleep_at.take_if(|at| *at <= tx.now.tick).is_some()
    }

    /// `None` is for ever.
    fn timeout(&self, state: &State, agent: &Supervisor) -> Option<Duration> {
        let idle = state.settings.idle.length();
        if !self.was_called {
            Some(FIRST_CALL_TIMEOUT)
        } else if state.throwaway {
            // This `run` session lost its caller when the previous sidecar died, so remove it now.
            Some(Duration::ZERO)
        } else if agent.is_irreplaceable() {
            None
        } else if state.generation == 0 && state.branch_tip.is_some() && !agent.start_failed() {
            // The `launch` that has waited for the worktree is about to ask for the agent.
            Some(BRIEF_TIMEOUT)
        } else if agent.is_down() && !agent.has_good_environment() {
            Some(Duration::ZERO)
        } else if self.is_brief {
            Some(idle.map_or(BRIEF_TIMEOUT, |idle| idle.min(BRIEF_TIMEOUT)))
        } else {
            idle
        }
    }
}
