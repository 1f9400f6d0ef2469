//! Recognising a call that was made before, by its id when it reattaches or by its `--key`.

use serde_json::json;

use super::{History, Step, history};
use crate::model::{
    Call, Code, Delivery, Ending, Entry, Failure, Label, Op, Purpose, Record, Report, Ticket, TurnNumber, digest,
    to_json,
};

pub(super) enum Precedent {
    None,
    Turn {
        number: TurnNumber,
        replayed: bool,
    },
    /// Begun by the call with this id, and not answered: it is under way, or its sidecar died.
    Begun {
        call: String,
        turn: Option<TurnNumber>,
        replayed: bool,
    },
    Answered(Report),
}

/// A call other than a prompt, from its beginning to its one reply.
#[derive(Debug)]
#[must_use]
pub(super) struct Operation {
    ticket: Ticket,
    journalled: bool,
}

/// Whether doing a call a second time could do harm.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    Harmless,
    Harmful,
}

impl Operation {
    pub fn id(&self) -> &str {
        &self.ticket.call
    }
}

pub(super) fn ticket(call: &Call) -> Ticket {
    let key = call.key.clone().filter(|_| !call.op.only_reads());
    Ticket { call: call.id.clone(), fingerprint: key.as_ref().map(|_| fingerprint(&call.op)), key }
}

/// What a call says, leaving out how it is to be carried out and waited for.
fn fingerprint(op: &Op) -> String {
    match op {
        Op::Prompt { prompt, .. } => {
            let verb = if prompt.purpose == Purpose::Compact { "compact" } else { "prompt" };
            digest([verb, &prompt.text].into_iter().chain(prompt.images.iter().map(|image| image.data.as_str())))
        }
        Op::Open { .. } => digest(["open"]),
        Op::Decide { request, choice, .. } => digest(["decide", request, &to_json(choice).to_string()]),
        Op::Cancel { target, .. } => digest(["cancel", &to_json(target).to_string()]),
        // Where the text came from is no part of what it says.
        Op::Steer { text, .. } => digest([json!({"op": "steer", "text": text}).to_string().as_str()]),
        op => digest([to_json(op).to_string().as_str()]),
    }
}

pub(super) fn precedent(history: &dyn History, call: &Call) -> Result<Precedent, Failure> {
    if call.op.only_reads() {
        return Ok(Precedent::None);
    }
    let own = history.find(&Label::Call(call.id.clone()))?.map_or(Precedent::None, |record| stands_for(record, false));
    // A call that is still to be done must win its key again: another may have taken it since.
    let (Precedent::None | Precedent::Begun { .. }, Some(key)) = (&own, &call.key) else { return Ok(own) };
    let Some(record) = history.find(&Label::Key(key.clone()))? else { return Ok(Precedent::None) };
    let (earlier, outcome) = match (&record.entry, record.turn) {
        (Entry::Queued { ticket, .. }, Some(turn)) => (ticket, history::outcome(history, turn)?),
        (Entry::Called { ticket } | Entry::Answered { ticket, report: Some(_) }, _) => (ticket, None),
        _ => return Ok(Precedent::None),
    };
    let outcome = outcome.map(|(outcome, _)| (outcome.status, outcome.turn.delivery));
    if matches!(outcome, Some((_, Delivery::NotDispatched))) {
        return Ok(Precedent::None);
    }
    if earlier.fingerprint != Some(fingerprint(&call.op)) {
        return Err(Failure::new(Code::KeyReused, format!("the key {:?} was used for other content", key.as_str())));
    }
    let replayed = earlier.call != call.id;
    Ok(match (&call.op, outcome) {
        (Op::Prompt { retry_failed: true, .. }, Some((Ending::Failed, _))) => Precedent::None,
        _ => stands_for(record, replayed),
    })
}

fn stands_for(record: Record, replayed: bool) -> Precedent {
    match (record.entry, record.turn) {
        (Entry::Queued { .. }, Some(number)) => Precedent::Turn { number, replayed },
        (Entry::Called { ticket }, turn) => Precedent::Begun { call: ticket.call, turn, replayed },
        (Entry::Answered { report: Some(report), .. }, _) => Precedent::Answered(mark(*report, replayed)),
        _ => Precedent::None,
    }
}

pub(super) fn mark(report: Report, replayed: bool) -> Report {
    if replayed { report.with("replayed", true) } else { report }
}

impl Step<'_> {
    /// Begins an operation on `turn`, and has the caller wait for it.
    pub(super) fn begin(&mut self, call: &super::calls::Caller, turn: Option<TurnNumber>, repeat: Repeat) -> Operation {
        let ticket = call.ticket.clone();
        let journalled = repeat == Repeat::Harmful || ticket.key.is_some();
        if journalled {
            self.record(turn, Entry::Called { ticket: ticket.clone() });
        }
        self.waiters.begin(call);
        Operation { ticket, journalled }
    }

    /// Ends an operation that had its effect, or may have had.
    pub(super) fn finish(&mut self, operation: Operation, report: Report) {
        let report = if operation.ticket.key.is_some() { report.with("replayed", false) } else { report };
        self.conclude(operation, report, true);
    }

    /// Ends an operation that changed nothing, which frees its key.
    pub(super) fn refuse(&mut self, operation: Operation, failure: Failure) {
        self.conclude(operation, super::view::about(self.state).failing(failure), false);
    }

    pub(super) fn conclude(&mut self, Operation { ticket, journalled }: Operation, report: Report, stands: bool) {
        self.answer_operation(&ticket.call, &report);
        if journalled {
            self.record(None, Entry::Answered { ticket, report: stands.then(|| Box::new(report)) });
        }
    }
}
