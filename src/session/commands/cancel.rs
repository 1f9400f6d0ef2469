//! `cancel`: which turn or task is meant, and a truthful report of what was stopped.

use crate::model::{CancelTarget, Capability, Code, ControlReply, Failure, Report, TurnNumber};
use crate::session::agent::{Supervisor, unsupported};
use crate::session::output::{Caller, Operation, Repeat, Transaction};
use crate::session::state::history;
use crate::session::turns::queue;
use crate::session::view;

#[derive(Default)]
pub struct Cancels {
    /// The calls that wait for the active turn to end, each with the queued turns that it dropped.
    waiting: Vec<(Operation, Vec<TurnNumber>)>,
    /// The turn that the last sidecar died in. Until the queue runs again, that is the turn a bare `cancel` means.
    just_lost: Option<TurnNumber>,
}

#[must_use]
pub enum AfterCancel {
    Answered,
    /// No turn is running. End the detached processes, and then give this answer.
    EndDetached(Operation, Box<Report>),
    /// Halt the running turn, and end the detached processes.
    HaltTurn,
    /// For Ctrl-C: halt this turn if it is running, and answer with the turn itself once it has ended.
    HaltAndWait(TurnNumber),
    StopTask(StopTask),
}

/// A `cancel --task` that the agent must carry out.
pub struct StopTask {
    pub operation: Operation,
    pub task: String,
}

impl Cancels {
    pub fn set_just_lost(&mut self, turn: Option<TurnNumber>) {
        self.just_lost = turn;
    }

    pub fn cancel(
        &mut self,
        tx: &mut Transaction,
        agent: &Supervisor,
        caller: &Caller,
        target: CancelTarget,
    ) -> Result<AfterCancel, Failure> {
        let state = tx.state();
        let running = state.running_turn();
        let turn = match target {
            CancelTarget::Task(task) => return cancel_task(tx, agent, caller, task),
            CancelTarget::SentBy(call) => return cancel_sent_by(tx, &call),
            CancelTarget::Current | CancelTarget::All => {
                running.or(self.just_lost).or(state.queue.front().map(|turn| turn.number))
            }
            CancelTarget::Turn(turn) if state.turns().contains(&turn) => Some(turn),
            CancelTarget::Turn(turn) => return Err(view::unknown_turn(state, turn)),
        };
        let was_open = turn.is_some_and(|turn| state.is_open(turn));
        let operation = Operation::begin(tx, caller, turn, if was_open { Repeat::Harmful } else { Repeat::Harmless });
        let dropped = queue::cancel(tx, |queued| target == CancelTarget::All || Some(queued) == turn);
        let report = match turn {
            None => view::cancel::nothing(tx.state()),
            Some(_) if turn == running => {
                self.waiting.push((operation, dropped));
                return Ok(AfterCancel::HaltTurn);
            }
            Some(turn) if was_open => view::cancel::past(tx.state(), tx, turn, dropped),
            Some(turn) => view::cancel::too_late(tx.state(), tx, turn, dropped),
        };
        if !matches!(target, CancelTarget::Turn(_)) {
            return Ok(AfterCancel::EndDetached(operation, Box::new(report)));
        }
        operation.finish(tx, report);
        Ok(AfterCancel::Answered)
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The answers to the calls that waited for `turn` to end. The first of them gets the `warning`.
    pub fn turn_ended(
        &mut self,
        tx: &Transaction,
        turn: TurnNumber,
        mut warning: Option<String>,
    ) -> Vec<(Operation, Report)> {
        let answer = |(operation, dropped)| {
            let mut report = view::cancel::past(tx.state(), tx, turn, dropped);
            report.warnings.extend(warning.take());
            (operation, report)
        };
        self.waiting.drain(..).map(answer).collect()
    }
}

impl StopTask {
    pub fn answered(self, tx: &mut Transaction, reply: Result<ControlReply, Failure>) {
        match reply {
            Ok(_) => self.operation.finish(tx, view::cancel::task(tx.state(), self.task, true)),
            Err(failure) => self.operation.refuse(tx, failure),
        }
    }
}

fn cancel_sent_by(tx: &mut Transaction, call: &str) -> Result<AfterCancel, Failure> {
    let turn = history::sent_by(tx, call)?.ok_or_else(|| Failure::new(Code::UnknownTurn, "that call sent no turn"))?;
    queue::cancel(tx, |queued| queued == turn);
    Ok(AfterCancel::HaltAndWait(turn))
}

fn cancel_task(
    tx: &mut Transaction,
    agent: &Supervisor,
    caller: &Caller,
    task: String,
) -> Result<AfterCancel, Failure> {
    let provider = &tx.state().agent_settings().provider;
    if tx.state().conversations.get(provider).is_some_and(|own| own.lacks(Capability::Tasks)) {
        return Err(unsupported(provider, "background tasks"));
    }
    let operation = Operation::begin(tx, caller, None, Repeat::Harmless);
    if agent.can(Capability::Tasks) && tx.state().tasks.iter().any(|known| known.id == task) {
        return Ok(AfterCancel::StopTask(StopTask { operation, task }));
    }
    operation.finish(tx, view::cancel::task(tx.state(), task, false));
    Ok(AfterCancel::Answered)
}
