//! Callers who are waiting for a reply, and when each is given one.

use std::collections::BTreeSet;

use serde_json::Value;

use super::calls::{self, Caller};
use super::view::{self, Presence};
use super::{CallerId, Effect, State, Step, Tick, receipts};
use crate::model::{Code, Delivery, Failure, Report, TurnNumber, Until};

#[derive(Default)]
pub(super) struct Waiters {
    all: Vec<Waiter>,
    /// The ids of the operations that are under way.
    under_way: BTreeSet<String>,
}

struct Waiter {
    caller: CallerId,
    deadline: Option<Tick>,
    stream: bool,
    replayed: bool,
    awaited: Awaited,
}

#[derive(PartialEq)]
pub(super) enum Awaited {
    Turn(TurnNumber, Until),
    Operation(String),
    /// The call is for the next sidecar. It gets no reply from this one, unless its time runs out.
    Departure {
        sends_text: bool,
    },
}

impl Waiters {
    pub fn add(&mut self, call: &Caller, awaited: Awaited) {
        let Caller { id: caller, deadline, stream, replayed, .. } = *call;
        self.all.push(Waiter { caller, deadline, stream, replayed, awaited });
    }

    pub fn begin(&mut self, call: &Caller) {
        self.under_way.insert(call.ticket.call.clone());
        self.add(call, Awaited::Operation(call.ticket.call.clone()));
    }

    pub fn is_under_way(&self, operation: &str) -> bool {
        self.under_way.contains(operation)
    }

    /// For an operation whose reply is decided, and only waits for processes to end.
    pub fn be_patient(&mut self, operation: &str) {
        let awaited = Awaited::Operation(operation.to_owned());
        for waiter in self.all.iter_mut().filter(|waiter| waiter.awaited == awaited) {
            waiter.deadline = None;
        }
    }

    pub fn has_caller(&self, operation: &str) -> bool {
        self.all.iter().any(|waiter| matches!(&waiter.awaited, Awaited::Operation(id) if id == operation))
    }

    pub fn forget(&mut self, caller: CallerId) {
        self.all.retain(|waiter| waiter.caller != caller);
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.all.iter().filter_map(|waiter| waiter.deadline).min()
    }

    fn take(&mut self, which: impl Fn(&Waiter) -> bool) -> Vec<Waiter> {
        self.all.extract_if(.., |waiter| which(waiter)).collect()
    }
}

impl Waiter {
    fn turn(&self) -> Option<TurnNumber> {
        if let Awaited::Turn(number, _) = self.awaited { Some(number) } else { None }
    }

    /// Whether a turn that is still open has come as far as was asked.
    fn is_satisfied(&self, state: &State) -> bool {
        let Awaited::Turn(number, until) = self.awaited else { return false };
        let running = state.running.as_ref().filter(|running| running.turn.number == number);
        let accepted = running.is_some_and(|running| running.turn.delivery == Delivery::Accepted);
        match until {
            Until::Saved => true,
            Until::Delivered => accepted || state.blocker(number).is_some(),
            Until::Accepted => accepted,
            Until::Done => state.requests_of(number).next().is_some(),
        }
    }
}

/// A turn that goes on, for a caller who cannot.
pub(super) fn timed_out(report: Report, turn: TurnNumber) -> Report {
    let name = report.fields.get("session").and_then(Value::as_str).unwrap_or("NAME");
    let timeout = Failure::new(Code::Timeout, format!("the time is up, and turn {turn} goes on"))
        .with_hint(format!("Go on waiting: sidecall wait {name}:{turn}"));
    Report { error: report.error.or(Some(timeout)), ..report }
}

impl Step<'_> {
    pub(super) fn presence(&self) -> Presence {
        Presence::Live { sidecar_pid: self.tenure.pid }
    }

    pub(super) fn status(&self) -> Report {
        view::status(self.state, self.presence())
    }

    /// The turn, with what has been streamed of its current message.
    pub(super) fn show_turn(&self, number: TurnNumber) -> Report {
        let report = view::turn(self.state, self, number, self.presence());
        let report = report.unwrap_or_else(|failure| view::about(self.state).failing(failure));
        match self.text_so_far(number) {
            Some(text) => report.with("text", text),
            None => report,
        }
    }

    fn text_so_far(&self, turn: TurnNumber) -> Option<&str> {
        let progress = self.progress.as_ref()?;
        (progress.number == turn && !progress.text.is_empty()).then_some(&progress.text)
    }

    pub(super) fn reply(&mut self, caller: CallerId, report: Report) {
        self.effect(Effect::Reply { caller, report });
    }

    pub(super) fn wait_for_turn(&mut self, call: &Caller, number: TurnNumber, until: Until) {
        if !self.state.is_open(number) {
            let report = receipts::mark(self.show_turn(number), call.replayed);
            return self.reply(call.id, report);
        }
        self.waiters.add(call, Awaited::Turn(number, until));
        if call.stream
            && let Some(text) = self.text_so_far(number)
        {
            let event = super::events::text_delta(number, text);
            self.effect(Effect::Stream { caller: call.id, event });
        }
    }

    /// Sends an event of `turn` to those who asked for its stream. It is only made if there are any.
    pub(super) fn stream(&mut self, turn: Option<TurnNumber>, event: impl Fn(&State) -> Value) {
        let Some(turn) = turn else { return };
        for waiter in self.waiters.all.iter().filter(|waiter| waiter.stream && waiter.turn() == Some(turn)) {
            self.out.effects.push(Effect::Stream { caller: waiter.caller, event: event(self.state) });
        }
    }

    pub(super) fn is_awaited(&self, turn: TurnNumber) -> bool {
        self.waiters.all.iter().any(|waiter| waiter.turn() == Some(turn))
    }

    pub(super) fn answer_turn(&mut self, turn: TurnNumber, report: Report) {
        let waiters = self.waiters.take(|waiter| waiter.turn() == Some(turn));
        for (waiter, report) in waiters.iter().zip(std::iter::repeat_n(report, waiters.len())) {
            self.reply(waiter.caller, receipts::mark(report, waiter.replayed));
        }
    }

    pub(super) fn answer_operation(&mut self, operation: &str, report: &Report) {
        self.waiters.under_way.remove(operation);
        let awaited = Awaited::Operation(operation.to_owned());
        for waiter in self.waiters.take(|waiter| waiter.awaited == awaited) {
            self.reply(waiter.caller, receipts::mark(report.clone(), waiter.replayed));
        }
    }

    /// Answers those whose turn has come far enough, and those whose time is up.
    pub(super) fn answer_waiters(&mut self) {
        let (state, now) = (&*self.state, self.now.tick);
        let is_due = |waiter: &Waiter| waiter.is_satisfied(state) || waiter.deadline.is_some_and(|at| at <= now);
        for waiter in self.waiters.take(is_due) {
            let late = |what| Failure::new(Code::Timeout, format!("the time is up, and {what}"));
            let report = match waiter.awaited {
                Awaited::Turn(number, _) if !waiter.is_satisfied(self.state) => {
                    timed_out(self.show_turn(number), number)
                }
                Awaited::Turn(number, Until::Done) => self.show_turn(number),
                Awaited::Turn(number, _) => Report { error: None, ..self.show_turn(number) },
                Awaited::Operation(_) => view::about(self.state).failing(late("what was asked may yet be done")),
                Awaited::Departure { sends_text } => {
                    let failure = late("the session is still going to sleep; nothing was done");
                    calls::refusal_of(self.state, sends_text, failure)
                }
            };
            self.reply(waiter.caller, receipts::mark(report, waiter.replayed));
        }
    }
}
