//! The commands that wait for the agent. Those that change it go between turns or in a pause, ahead of the queue.

use std::collections::VecDeque;

use super::command::QueuedCommand;
use crate::model::{Code, Failure};
use crate::session::agent::{Owner, Supervisor, start_timeout};
use crate::session::output::Transaction;
use crate::session::ports::Tick;
use crate::session::state::State;

#[derive(Default)]
pub struct CommandQueue(VecDeque<QueuedCommand>);

impl CommandQueue {
    pub fn push(&mut self, command: QueuedCommand) {
        self.0.push_back(command);
    }

    /// Puts a command back at the head, while the agent is made ready for it.
    pub fn put_back(&mut self, command: QueuedCommand) {
        self.0.push_front(command);
    }

    pub fn pop(&mut self, state: &State) -> Option<QueuedCommand> {
        self.pop_first(|command| command.is_due(state))
    }

    /// The first command that need not wait for the running turn or for another agent.
    pub fn pop_immediate(&mut self, tx: &Transaction, agent: &Supervisor) -> Option<QueuedCommand> {
        self.pop_first(|command| command.is_immediate(tx, agent))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.0.iter().filter_map(|command| command.deadline).min()
    }

    pub fn refuse_all(&mut self, tx: &mut Transaction, failure: &Failure) {
        self.refuse(tx, failure, |_, _| true);
    }

    /// A change whose caller has gone must not happen later, when nobody expects it.
    pub fn drop_abandoned(&mut self, tx: &mut Transaction) {
        self.refuse(tx, &Failure::new(Code::Interrupted, "its caller went away"), |tx, command| {
            command.changes_something(&tx.state().settings)
                && !tx.waiters().has_caller_for_operation(command.operation.id())
        });
    }

    /// Fails the `owner` of an agent that could not be started or configured. With `is_own_agent`, that was the
    /// session's current agent, so each command that asks for no other agent fails too.
    pub fn fail_dependents(&mut self, tx: &mut Transaction, owner: &Owner, is_own_agent: bool, failure: &Failure) {
        self.refuse(tx, failure, |tx, command| {
            command.owner() == *owner || is_own_agent && !command.asks_for_other_agent(&tx.state().settings)
        });
    }

    /// Refuses the commands whose time is up. If one of them was all that a starting agent was wanted for, it stays,
    /// and this returns the failure with which that start must be given up.
    #[must_use]
    pub fn expire(&mut self, tx: &mut Transaction, agent: &Supervisor, has_turns_to_run: bool) -> Option<Failure> {
        while let Some(late) = self.pop_first(|command| tx.is_due(command.deadline)) {
            let failure = match (agent.starting(), tx.state().running_turn()) {
                (Some(spec), _) if spec.owner == late.owner() && self.is_empty() && !has_turns_to_run => {
                    // The reply waits until the agent's processes are gone.
                    tx.waiters_mut().lift_deadline(late.operation.id());
                    self.push(QueuedCommand { deadline: None, ..late });
                    return Some(start_timeout(tx));
                }
                (Some(_), _) => start_timeout(tx),
                (None, Some(turn)) => {
                    Failure::new(Code::Timeout, format!("turn {turn} is still running; nothing was changed"))
                }
                (None, None) if tx.state().awaits_worktree() => {
                    Failure::new(Code::Timeout, "the worktree is still being checked out; launch again to go on")
                }
                (None, None) => Failure::new(Code::Timeout, "the agent is still busy; nothing was changed"),
            };
            late.operation.refuse(tx, failure);
        }
        None
    }

    fn pop_first(&mut self, which: impl Fn(&QueuedCommand) -> bool) -> Option<QueuedCommand> {
        self.0.remove(self.0.iter().position(which)?)
    }

    fn refuse(
        &mut self,
        tx: &mut Transaction,
        failure: &Failure,
        which: impl Fn(&Transaction, &QueuedCommand) -> bool,
    ) {
        for command in std::mem::take(&mut self.0) {
            if which(tx, &command) {
                command.operation.refuse(tx, failure.clone());
            } else {
                self.push(command);
            }
        }
    }
}
