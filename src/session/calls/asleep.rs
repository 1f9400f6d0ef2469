//! The calls that the journal alone can answer, so that no process is started for them.

use super::admission;
use super::idempotency::{self, PriorCall};
use crate::model::{Call, CancelTarget, Code, Detached, Failure, Inspect, Op, Report, Span};
use crate::session::approvals::choice;
use crate::session::state::{History, State};
use crate::session::view::{self, Presence};

/// For a session that has no sidecar. `None` if the call needs one. `detached` is only asked for a status.
pub fn answer(
    state: &State,
    history: &dyn History,
    call: &Call,
    detached: impl Fn() -> Vec<Detached>,
) -> Result<Option<Report>, Failure> {
    try_answer(state, history, call, &|| view::status(state, Presence::Asleep, &detached()))
        .or_else(|failure| Ok(Some(view::refusal(state, call.op.traits().sends_text, failure))))
}

/// The turn that a call queued, or that its key stands for.
pub fn sent_by(
    state: &State,
    history: &dyn History,
    call: &Call,
    presence: Presence,
) -> Result<Option<Report>, Failure> {
    match idempotency::prior_call(history, call) {
        Ok(PriorCall::Turn { number, replayed }) => {
            Ok(Some(view::turn(state, history, number, presence)?.with_replayed(replayed)))
        }
        Err(failure) if failure.code != Code::KeyReused => Err(failure),
        _ => Ok(None),
    }
}

fn try_answer(
    state: &State,
    history: &dyn History,
    call: &Call,
    status: &dyn Fn() -> Report,
) -> Result<Option<Report>, Failure> {
    if call.op.traits().only_reads {
        read(state, history, call, status)
    } else if state.needs_recovery() {
        Ok(None)
    } else {
        without_change(state, history, call, status)
    }
}

/// Answers a call that only reads. That works even if a sidecar died here and nothing has been recovered yet.
fn read(
    state: &State,
    history: &dyn History,
    call: &Call,
    status: &dyn Fn() -> Report,
) -> Result<Option<Report>, Failure> {
    Ok(Some(match &call.op {
        Op::Status => status(),
        Op::Inspect { subject: Inspect::Request(name) } => {
            view::stored_request(state, history, name, Presence::Asleep, |_| None, |_| None)?
        }
        Op::Wait { turn } => {
            let number = view::awaited_turn(state, *turn)?;
            if state.is_open(number) && call.timeout != Span::seconds(0) {
                return Ok(None);
            }
            let report = view::turn(state, history, number, Presence::Asleep)?;
            if state.is_open(number) { view::timed_out(report, number) } else { report }
        }
        _ => return Ok(None),
    }))
}

/// Answers a call that could change the session, if it is a repeat, is refused, or finds nothing to do.
fn without_change(
    state: &State,
    history: &dyn History,
    call: &Call,
    status: &dyn Fn() -> Report,
) -> Result<Option<Report>, Failure> {
    match idempotency::prior_call(history, call)? {
        PriorCall::Turn { number, replayed } if !state.is_open(number) => {
            return Ok(Some(view::turn(state, history, number, Presence::Asleep)?.with_replayed(replayed)));
        }
        PriorCall::Answered(report) => return Ok(Some(report)),
        PriorCall::Turn { .. } | PriorCall::Begun { .. } => return Ok(None),
        PriorCall::None => admission::check(state, &call.op)?,
    }
    let unkeyed = call.key.is_none();
    Ok(match &call.op {
        Op::Close { keep: false, .. } | Op::Cancel { .. } if !state.remnants.is_empty() => None,
        Op::Close { keep, .. } if unkeyed && (*keep || state.closed) => Some(status()),
        Op::Cancel { target: CancelTarget::Current | CancelTarget::All, .. } if unkeyed && !state.has_open_turns() => {
            Some(view::cancel::nothing(state))
        }
        Op::Steer { .. } => return Err(admission::no_active_turn(state)),
        Op::Decide { request, choice, .. } => {
            choice::check_repeat(history, request, choice)?;
            None
        }
        _ => None,
    })
}
