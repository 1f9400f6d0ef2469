//! Stopping a running turn before its time: why, in which phase, and what ending that comes to.

use super::ending::Ending;
use crate::model::{Delivery, Failure, Phase, Span, Subject, TurnNumber};
use crate::session::ports::Tick;
use crate::session::state::State;
use crate::session::view;

/// The time that the agent gets to confirm a `cancel`.
pub const CANCEL_GRACE: Span = Span::seconds(10);
/// The time that it gets to confirm an interrupt for a limit or a signal.
pub const SHORT_GRACE: Span = Span::seconds(2);

pub enum HaltReason {
    Cancel,
    /// The turn ran past a limit, and fails with this.
    Limit(Failure),
    /// The sidecar got this signal.
    Signal(&'static str),
}

pub struct Halt {
    pub reason: HaltReason,
    pub phase: Phase,
    /// When the agent is killed if it has not confirmed.
    pub deadline: Option<Tick>,
}

impl Halt {
    /// The halt is `forced` if the agent did not confirm it.
    pub fn ending(&self, turn: TurnNumber, forced: bool) -> Ending {
        let message = match &self.reason {
            HaltReason::Limit(failure) => return Ending::Failed(failure.clone()),
            HaltReason::Signal(signal) if forced => {
                return Ending::Lost(view::loss(turn, &format!("the sidecar got {signal}")));
            }
            HaltReason::Signal(signal) => format!("turn {turn} was cancelled because the sidecar got {signal}"),
            HaltReason::Cancel => format!("turn {turn} was cancelled"),
        };
        Ending::Cancelled { message, phase: self.phase, forced }
    }
}

/// Where the running turn is.
pub fn phase(state: &State) -> Phase {
    let Some(running) = &state.running else { return Phase::Terminal };
    match state.requests_of(running.turn.number).next().map(|request| &request.subject) {
        Some(Subject::Approval { .. }) => Phase::WaitingApproval,
        Some(Subject::Question { .. }) => Phase::WaitingInput,
        None if !running.open_tools.is_empty() => Phase::RunningTool,
        None if running.turn.delivery == Delivery::Accepted => Phase::Streaming,
        None => Phase::Dispatched,
    }
}
