//! The parts, and the chains of consequences that run through several of them.

use crate::model::{Control, Decider, Failure, Request, Span, TurnNumber};
use crate::session::agent::{AgentSpec, Controls, HeldEvents, Stop, Supervisor, remnants};
use crate::session::approvals::{self, Approvals, Ruling};
use crate::session::commands::{Cancels, CommandQueue, DetachedEndings, FollowUp, PendingControl};
use crate::session::holds::Holds;
use crate::session::idle::IdleTimer;
use crate::session::jobs::Jobs;
use crate::session::output::Transaction;
use crate::session::recovery;
use crate::session::shutdown::Shutdown;
use crate::session::turns::{ActiveTurn, Ending, HaltReason, attempts, queue};

#[derive(Default)]
pub struct Coordinator {
    pub(super) agent: Supervisor,
    pub(super) controls: Controls<PendingControl>,
    /// Present exactly while the running turn is in an attempt.
    pub(super) turn: Option<ActiveTurn>,
    pub(super) jobs: Jobs,
    pub(super) held: HeldEvents,
    pub(super) approvals: Approvals,
    pub(super) commands: CommandQueue,
    pub(super) cancels: Cancels,
    pub holds: Holds,
    pub detached: DetachedEndings,
    pub(super) idle: IdleTimer,
    pub(super) shutdown: Shutdown,
    /// A call has come that wants the queued turns to run. A call that only stops things or looks does not.
    pub(super) runs_queue: bool,
}

impl Coordinator {
    pub fn recover(&mut self, tx: &mut Transaction, cause: &str) {
        self.cancels.set_just_lost(recovery::recover(tx, cause));
    }

    pub fn has_left(&self) -> bool {
        self.shutdown.has_left()
    }

    pub fn active_turn(&self) -> Option<TurnNumber> {
        self.turn.as_ref().map(ActiveTurn::number)
    }

    pub(super) fn follow_up(&mut self, tx: &mut Transaction, follow_up: FollowUp) {
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::Send(control, pending) => self.send_control(tx, control, pending),
            FollowUp::PutBack(command, stop) => {
                self.commands.put_back(command);
                if let Some(stop) = stop {
                    self.stop_agent(tx, stop);
                }
            }
            FollowUp::Configured(tuning) => self.agent.configured(tuning),
            FollowUp::Restore(restore) => self.jobs.restore(tx, restore),
            FollowUp::StopAgent(stop) => self.stop_agent(tx, stop),
            FollowUp::AgentUnavailable(spec, failure) => self.fail_dependents(tx, &spec, &failure),
        }
    }

    pub(super) fn send_control(&mut self, tx: &mut Transaction, control: Control, pending: PendingControl) {
        let blocks_turns = pending.blocks_turns();
        self.controls.send(tx, control, pending, blocks_turns);
        self.idle.restart();
    }

    pub(super) fn decide_request(&mut self, tx: &mut Transaction, request: &Request, by: Decider, ruling: Ruling) {
        if let Some(mode) = approvals::decide(tx, request, by, ruling) {
            self.agent.mode_changed(tx, mode);
        }
    }

    pub(super) fn halt_turn(&mut self, tx: &mut Transaction, reason: HaltReason, grace: Span) {
        let stop = match (&mut self.turn, reason) {
            (Some(turn), reason) => turn.halt(tx, &self.agent, reason, grace),
            (None, HaltReason::Cancel) if !self.jobs.is_committing() && attempts::cancel(tx) => {
                self.jobs.abandon_check(tx);
                self.agent.starting().map(|_| Stop::kill("its turn was cancelled"))
            }
            (None, _) => None,
        };
        if let Some(stop) = stop {
            self.stop_agent(tx, stop);
        }
    }

    /// Records the active attempt's ending, if that is decided.
    pub(super) fn finish_attempt(&mut self, tx: &mut Transaction, was_spawned: bool) {
        let Some(turn) = self.turn.take_if(|turn| turn.is_sealed()) else { return };
        let (number, is_cancelled) = (turn.number(), turn.is_cancelled());
        if !is_cancelled {
            remnants::spare(tx);
        }
        turn.finish(tx, was_spawned);
        self.agent.turn_ended(number);
        if is_cancelled {
            attempts::cancel(tx);
        }
        self.answer_cancels(tx, number);
    }

    pub(super) fn answer_cancels(&mut self, tx: &mut Transaction, number: TurnNumber) {
        if self.cancels.is_waiting() && !tx.state().is_running() {
            for (operation, report) in self.cancels.turn_ended(tx, number, self.agent.take_survivors_warning()) {
                self.detached.answer(tx, operation, report);
            }
        }
    }

    /// An agent that stops takes its open requests and its unanswered controls with it.
    pub(super) fn stop_agent(&mut self, tx: &mut Transaction, stop: Stop) {
        if self.agent.begin_stopping(tx, &stop) {
            if tx.state().closed {
                self.detached.note_doomed(tx);
            } else if stop.spares_detached && !tx.state().is_throwaway() {
                remnants::spare_at_stop(tx);
            } else {
                self.detached.note_before_sweep(tx);
            }
            tx.withdraw_requests(|_| true);
            self.held.release();
            for pending in self.controls.take_all().into_values() {
                // The turn that a leaving sidecar was configuring the agent for stays queued for the next sidecar.
                if !(self.shutdown.is_leaving() && matches!(pending, PendingControl::Configure(_))) {
                    let follow_up = pending.abandoned(tx, self.turn.as_ref(), &stop.reason);
                    self.follow_up(tx, follow_up);
                }
            }
        }
        self.agent.sweep_if_due(tx);
    }

    /// The agent is of no more use.
    pub(super) fn agent_broke(&mut self, tx: &mut Transaction, failure: Failure) {
        if self.agent.starting().is_some() {
            return self.agent.fail_start(tx, failure);
        }
        let stop = Stop::kill(&failure.message);
        if let Some(turn) = &mut self.turn {
            turn.abandon(Ending::Failed(failure));
        }
        self.stop_agent(tx, stop);
    }

    /// Fails the commands and turns that needed the agent of `spec`, which could not be started or configured.
    pub(super) fn fail_dependents(&mut self, tx: &mut Transaction, spec: &AgentSpec, failure: &Failure) {
        let is_own_agent = self.agent.note_unavailable(&tx.state().settings, spec);
        self.commands.fail_dependents(tx, &spec.owner, is_own_agent, failure);
        if !attempts::survive_failed_start(tx, spec, failure) {
            queue::fail_dependents(tx, &spec.owner, is_own_agent, failure);
        }
    }
}
