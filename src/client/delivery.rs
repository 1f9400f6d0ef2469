//! What to say of a call that failed: the turn beside the error, and a `delivery` no more certain than the facts.

use super::Stored;
use super::exchange::Exchange;
use crate::model::{Code, Delivery, Failure, Report};

/// Adds `delivery` to a refusal that has none.
pub fn of_reply(exchange: &Exchange, reply: Report) -> Report {
    let Some(failure) = reply.error.as_ref().filter(|_| exchange.call.op.sends_text()) else { return reply };
    if reply.fields.contains_key("delivery") {
        return reply;
    }
    // A call that timed out may yet be done. Whether one whose write failed was saved, the journal shows.
    let settled = failure.code != Code::Timeout;
    let mut known = from_disk(exchange, settled);
    known.fields.extend(reply.fields);
    Report { fields: known.fields, ..reply }
}

pub fn without_reply(exchange: &Exchange, failure: Failure) -> Report {
    // Asked before the journal is read: with no sidecar now, whichever had the call has written all that it will.
    let settled = exchange.dir.life_holder().is_none();
    let known = from_disk(exchange, settled);
    // An outcome that is on disk needs no sidecar to tell it.
    let has_ended = known.fields.get("ended_at").is_some_and(|at| at.is_string());
    if has_ended && matches!(failure.code, Code::Timeout | Code::SidecarFailed) {
        known
    } else {
        known.failing(failure)
    }
}

/// `settled` says that nobody can still act on the call.
fn from_disk(exchange: &Exchange, settled: bool) -> Report {
    let call = &exchange.call;
    let stored = Stored::read(&exchange.dir).ok();
    let stored = stored.filter(|stored| exchange.session_id.as_ref().is_none_or(|id| *id == stored.state.id));
    let subject = stored.as_ref().and_then(|stored| stored.subject_of(call));
    let report = subject.unwrap_or_default().with("session", exchange.dir.name());
    if !call.op.sends_text() || report.fields.contains_key("delivery") {
        return report;
    }
    let never_done = !exchange.was_sent() || settled && stored.is_some_and(|stored| stored.has_no_trace_of(call));
    report.with("delivery", if never_done { Delivery::NotDispatched } else { Delivery::Unknown })
}
