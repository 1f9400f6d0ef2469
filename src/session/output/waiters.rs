//! The table of callers who wait for a reply. It does not know when a reply is due, or what it says.

use std::collections::BTreeSet;

use crate::model::{Report, Ticket, TurnNumber, Until};
use crate::session::ports::{CallerId, Tick};

/// Who made a call, and how they wait for it.
pub struct Caller {
    pub id: CallerId,
    pub ticket: Ticket,
    pub deadline: Option<Tick>,
    pub stream: bool,
    /// A person is there to be asked another turn's request.
    pub attended: bool,
    /// Its key stands for an earlier call.
    pub replayed: bool,
}

#[derive(PartialEq)]
pub enum Awaited {
    Turn(TurnNumber, Until),
    /// The operation that the call with this id began.
    Operation(String),
    /// This sidecar is leaving. The caller reattaches to the next one, unless its time runs out first.
    NextSidecar {
        sends_text: bool,
    },
}

pub struct Waiter {
    pub caller: CallerId,
    pub deadline: Option<Tick>,
    pub replayed: bool,
    pub awaited: Awaited,
    pub attended: bool,
    stream: bool,
}

#[derive(Default)]
pub struct Waiters {
    all: Vec<Waiter>,
    /// The ids of the operations that are under way, even if their callers have gone.
    operations: BTreeSet<String>,
}

impl Waiter {
    fn awaits_turn(&self, turn: TurnNumber) -> bool {
        matches!(self.awaited, Awaited::Turn(number, _) if number == turn)
    }

    fn awaits_operation(&self, operation: &str) -> bool {
        matches!(&self.awaited, Awaited::Operation(id) if id == operation)
    }
}

impl Waiters {
    pub fn add(&mut self, caller: &Caller, awaited: Awaited) {
        let Caller { id, deadline, stream, attended, replayed, .. } = *caller;
        self.all.push(Waiter { caller: id, deadline, stream, attended, replayed, awaited });
    }

    pub fn remove(&mut self, caller: CallerId) {
        self.all.retain(|waiter| waiter.caller != caller);
    }

    pub fn take(&mut self, which: impl Fn(&Waiter) -> bool) -> Vec<Waiter> {
        self.all.extract_if(.., |waiter| which(waiter)).collect()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.all.iter().filter_map(|waiter| waiter.deadline).min()
    }

    pub fn has_caller_for_turn(&self, turn: TurnNumber) -> bool {
        self.all.iter().any(|waiter| waiter.awaits_turn(turn))
    }

    pub fn has_caller_for_operation(&self, operation: &str) -> bool {
        self.all.iter().any(|waiter| waiter.awaits_operation(operation))
    }

    pub fn is_under_way(&self, operation: &str) -> bool {
        self.operations.contains(operation)
    }

    /// Lets an operation's callers wait past their time, because its reply is decided and only waits for processes
    /// to end.
    pub fn lift_deadline(&mut self, operation: &str) {
        for waiter in self.all.iter_mut().filter(|waiter| waiter.awaits_operation(operation)) {
            waiter.deadline = None;
        }
    }

    pub(super) fn streaming(&self, turn: TurnNumber) -> impl Iterator<Item = CallerId> {
        self.all.iter().filter(move |waiter| waiter.stream && waiter.awaits_turn(turn)).map(|waiter| waiter.caller)
    }

    pub(super) fn take_for_turn(&mut self, turn: TurnNumber) -> Vec<Waiter> {
        self.take(|waiter| waiter.awaits_turn(turn))
    }

    pub(super) fn begin_operation(&mut self, caller: &Caller) {
        self.operations.insert(caller.ticket.call.clone());
        self.add(caller, Awaited::Operation(caller.ticket.call.clone()));
    }

    pub(super) fn end_operation(&mut self, operation: &str) -> Vec<Waiter> {
        self.operations.remove(operation);
        self.take(|waiter| waiter.awaits_operation(operation))
    }
}

/// Tells a caller whose key stood for an earlier call that this is that call's reply.
pub fn mark_replayed(report: Report, replayed: bool) -> Report {
    if replayed { report.with_replayed(true) } else { report }
}
