//! Stopping a turn before its time, and saying truthfully what was stopped.

use serde_json::json;

use super::calls::{Caller, unsupported};
use super::errands::Errand;
use super::lifecycle::{Agent, DRAIN_AFTER_INTERRUPT};
use super::receipts::Repeat;
use super::running::{Course, Fate};
use super::{History, State, Step, Tick, history, view};
use crate::model::{
    AgentCommand, CancelTarget, Cancellation, Capability, Code, Control, Delivery, Ending, Entry, Failure, Phase,
    Report, Span, Subject, TurnNumber, Until,
};

/// The time that the agent gets to confirm a `cancel`.
pub(super) const GRACE: Span = Span::seconds(10);

pub(super) struct Halt {
    reason: Reason,
    phase: Phase,
    pub deadline: Option<Tick>,
}

pub(super) enum Reason {
    Cancel,
    /// The turn fails with this.
    Limit(Failure),
    /// The sidecar got this signal.
    Signal(&'static str),
}

impl Halt {
    fn fate(&self, turn: TurnNumber, forced: bool) -> Fate {
        let message = match &self.reason {
            Reason::Limit(failure) => return Fate::failed(failure.clone()),
            Reason::Signal(signal) if forced => {
                return Fate::lost(view::loss(turn, &format!("the sidecar got {signal}")));
            }
            Reason::Signal(signal) => format!("turn {turn} was cancelled because the sidecar got {signal}"),
            Reason::Cancel => format!("turn {turn} was cancelled"),
        };
        cancelled(message, Cancellation { phase: self.phase, forced })
    }
}

fn cancelled(message: String, cancellation: Cancellation) -> Fate {
    Fate {
        cancellation: Some(cancellation),
        ..Fate::of(Ending::Cancelled, Some(Failure::new(Code::Cancelled, message)))
    }
}

/// The report of a `cancel` that found nothing to stop.
pub(super) fn nothing(state: &State) -> Report {
    Report::of(json!({
        "session": state.name, "turn": null, "cancelled": false, "disposition": "absent", "phase": null,
        "forced": false, "dropped": [],
    }))
}

/// The report of a `cancel` whose turn has now ended, whether by that or not.
pub(super) fn past(state: &State, history: &dyn History, turn: TurnNumber) -> Report {
    let report = nothing(state).with("turn", turn).with("phase", Phase::Terminal);
    let outcome = match history::outcome(history, turn) {
        Ok(outcome) => outcome.map(|(outcome, _)| outcome).filter(|outcome| outcome.status != Ending::Lost),
        Err(failure) => return report.failing(failure),
    };
    let Some(outcome) = outcome else {
        return report
            .with("disposition", "provider_state_lost")
            .failing(view::loss(turn, "it can no longer be traced"));
    };
    let Some(Cancellation { phase, forced }) = outcome.cancellation else { return report };
    let disposition = if outcome.turn.delivery == Delivery::Accepted { "provider_active" } else { "pre_accept" };
    report.with("cancelled", true).with("disposition", disposition).with("phase", phase).with("forced", forced)
}

impl Step<'_> {
    pub(super) fn cancel(&mut self, call: &Caller, target: CancelTarget, grace: Option<Span>) -> Result<(), Failure> {
        let grace = grace.unwrap_or(GRACE);
        let just_lost = self.tenure.found_lost.filter(|_| !self.tenure.runs_queue);
        let current = self.state.running_turn().or(just_lost).or(self.state.queue.front().map(|turn| turn.number));
        let turn = match &target {
            CancelTarget::Task(id) => return self.cancel_task(call, id),
            CancelTarget::SentBy(sender) => return self.cancel_sent_by(call, sender, grace),
            CancelTarget::Current | CancelTarget::All => current,
            CancelTarget::Turn(turn) if (1..self.state.next_turn).contains(turn) => Some(*turn),
            CancelTarget::Turn(turn) => return view::turn(self.state, self, *turn, self.presence()).map(drop),
        };
        let was_open = turn.is_some_and(|turn| self.state.is_open(turn));
        let operation = self.begin(call, turn, if was_open { Repeat::Harmful } else { Repeat::Harmless });
        let dropped = self.drop_queued(|queued| target == CancelTarget::All || Some(queued) == turn);
        let report = match (turn, self.progress.as_mut()) {
            (None, _) => nothing(self.state),
            (Some(turn), Some(progress)) if progress.number == turn => {
                progress.cancels.push((operation, dropped));
                self.halt(Reason::Cancel, grace);
                return Ok(());
            }
            (Some(turn), _) if was_open => past(self.state, self, turn),
            (Some(turn), _) => self.too_late(turn),
        };
        self.finish(operation, report.with("dropped", dropped));
        Ok(())
    }

    fn too_late(&self, turn: TurnNumber) -> Report {
        let untouched = nothing(self.state).with("turn", turn).with("phase", Phase::Terminal);
        match (self.state.running_turn(), past(self.state, self, turn)) {
            (Some(other), _) => {
                let message = format!("turn {turn} has ended; turn {other} is running and was left alone");
                untouched.with("disposition", "mismatch").failing(Failure::new(Code::TurnMismatch, message))
            }
            (None, lost) if lost.error.is_some() => lost,
            (None, _) => untouched,
        }
    }

    fn cancel_sent_by(&mut self, call: &Caller, sender: &str, grace: Span) -> Result<(), Failure> {
        let turn = history::sent_by(self, sender)?;
        let turn = turn.ok_or_else(|| Failure::new(Code::UnknownTurn, "that call sent no turn"))?;
        self.drop_queued(|queued| queued == turn);
        if self.state.running_turn() == Some(turn) {
            self.halt(Reason::Cancel, grace);
        }
        self.wait_for_turn(call, turn, Until::Done);
        Ok(())
    }

    fn cancel_task(&mut self, call: &Caller, id: &str) -> Result<(), Failure> {
        if self.state.conversation().is_some_and(|own| own.lacks(Capability::Tasks)) {
            return Err(unsupported(&self.state.settings.provider, "background tasks"));
        }
        let operation = self.begin(call, None, Repeat::Harmless);
        if self.agent.can(Capability::Tasks) && self.state.tasks.iter().any(|task| task.id == id) {
            self.send_errand(Control::StopTask(id.to_owned()), Errand::StopTask(operation, id.to_owned()));
        } else {
            self.finish(operation, nothing(self.state).with("task", id));
        }
        Ok(())
    }

    /// Cancels the queued turns that `which` picks, and returns them.
    pub(super) fn drop_queued(&mut self, which: impl Fn(TurnNumber) -> bool) -> Vec<TurnNumber> {
        let dropped: Vec<_> = self.state.queue.iter().map(|turn| turn.number).filter(|&turn| which(turn)).collect();
        for &turn in &dropped {
            let message = format!("turn {turn} was cancelled before it was sent");
            self.drop_turn(turn, cancelled(message, Cancellation { phase: Phase::Queued, forced: false }));
        }
        dropped
    }

    /// Tells the agent to stop the running turn. A second halt can only shorten the grace.
    pub(super) fn halt(&mut self, reason: Reason, grace: Span) {
        let (phase, deadline) = (self.phase(), self.now.after(grace));
        let Some(progress) = self.progress else { return };
        let number = progress.number;
        match &mut progress.course {
            Course::Sealed(_) => {}
            Course::Halting(halt) => halt.deadline = halt.deadline.into_iter().chain(deadline).min(),
            Course::Open => {
                progress.course = Course::Halting(Halt { reason, phase, deadline });
                self.record(Some(number), Entry::Cancelling { phase });
                self.withdraw_requests(|_| true);
                match self.agent {
                    Agent::Live(_) => self.tell(AgentCommand::Interrupt),
                    _ => self.force_halt(),
                }
            }
        }
    }

    pub(super) fn confirm_halt(&mut self) {
        if let Some(fate) = self.halted(false) {
            self.seal(fate);
        }
        if self.agent.is_irreplaceable() {
            self.end_sealed_turn(true);
        } else {
            self.stop_agent_within(DRAIN_AFTER_INTERRUPT, "its turn was stopped");
        }
    }

    pub(super) fn force_halt(&mut self) {
        if let Some(fate) = self.halted(true) {
            self.seal(fate);
        }
        self.kill_agent("it did not confirm that its turn had stopped");
    }

    /// Settles the turn of an agent that will say no more: as halted if it was, else as `otherwise`.
    pub(super) fn seal_unconfirmed(&mut self, otherwise: Fate) {
        self.seal(self.halted(true).unwrap_or(otherwise));
    }

    fn halted(&self, forced: bool) -> Option<Fate> {
        let progress = self.progress.as_ref()?;
        if let Course::Halting(halt) = &progress.course { Some(halt.fate(progress.number, forced)) } else { None }
    }

    fn phase(&self) -> Phase {
        let Some(running) = &self.state.running else { return Phase::Terminal };
        match self.state.requests_of(running.turn.number).next().map(|request| &request.subject) {
            Some(Subject::Approval { .. }) => Phase::WaitingApproval,
            Some(Subject::Question { .. }) => Phase::WaitingInput,
            None if !running.open_tools.is_empty() => Phase::RunningTool,
            None if running.turn.delivery == Delivery::Accepted => Phase::Streaming,
            None => Phase::Dispatched,
        }
    }
}
