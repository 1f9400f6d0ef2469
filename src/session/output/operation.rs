//! A call other than a prompt, from its beginning to its one reply.

use super::transaction::Transaction;
use super::waiters::Caller;
use crate::model::{Entry, Failure, Report, Ticket, TurnNumber};
use crate::session::view;

/// Each way to end an operation consumes it, so it cannot be answered twice.
#[must_use]
pub struct Operation {
    ticket: Ticket,
    is_journalled: bool,
}

/// Whether doing a call a second time could do harm. If so, the call is journalled even without a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    Harmless,
    Harmful,
}

impl Operation {
    /// Begins an operation on `turn`, and has the caller wait for it.
    pub fn begin(tx: &mut Transaction, caller: &Caller, turn: Option<TurnNumber>, repeat: Repeat) -> Self {
        let ticket = caller.ticket.clone();
        let is_journalled = repeat == Repeat::Harmful || ticket.key.is_some();
        if is_journalled {
            tx.record(turn, Entry::Called { ticket: ticket.clone() });
        }
        tx.waiters_mut().begin_operation(caller);
        Self { ticket, is_journalled }
    }

    pub fn id(&self) -> &str {
        &self.ticket.call
    }

    /// Ends an operation that had its effect, or may have had. A repeat of the call gets the same report.
    pub fn finish(self, tx: &mut Transaction, report: Report) {
        let report = if self.ticket.key.is_some() { report.with_replayed(false) } else { report };
        let kept = self.is_journalled.then(|| Box::new(report.clone()));
        self.end(tx, report, kept);
    }

    /// Ends an operation that changed nothing, which frees its key.
    pub fn refuse(self, tx: &mut Transaction, failure: Failure) {
        let report = view::failure(tx.state(), failure);
        self.refuse_with(tx, report);
    }

    /// As [`Operation::refuse`], with a report that says more than its error.
    pub fn refuse_with(self, tx: &mut Transaction, report: Report) {
        self.end(tx, report, None);
    }

    fn end(self, tx: &mut Transaction, report: Report, kept: Option<Box<Report>>) {
        let waiters = tx.waiters_mut().end_operation(self.id());
        tx.reply_to_each(&waiters, report);
        if self.is_journalled {
            tx.record(None, Entry::Answered { ticket: self.ticket, report: kept });
        }
    }
}
