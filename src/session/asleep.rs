//! The calls that the journal alone can answer, so that no process is started for them.

use super::receipts::{self, Precedent};
use super::view::{self, Presence};
use super::{History, State, calls, cancel, requests, waiters};
use crate::model::{Call, CancelTarget, Failure, Op, Report, Span};

/// For a session that has no sidecar. `None` if the call needs one.
pub fn answer(state: &State, history: &dyn History, call: &Call) -> Result<Option<Report>, Failure> {
    try_answer(state, history, call).or_else(|failure| Ok(Some(calls::refusal(state, &call.op, failure))))
}

fn try_answer(state: &State, history: &dyn History, call: &Call) -> Result<Option<Report>, Failure> {
    let show = |number| view::turn(state, history, number, Presence::Asleep);
    match &call.op {
        Op::Status => return Ok(Some(view::status(state, Presence::Asleep))),
        Op::Inspect { subject } => return view::inspection(state, history, subject, Presence::Asleep),
        Op::Wait { turn } => {
            let number = calls::awaited_turn(state, *turn)?;
            return match state.is_open(number) {
                true if call.timeout == Span::seconds(0) => Ok(Some(waiters::timed_out(show(number)?, number))),
                true => Ok(None),
                false => show(number).map(Some),
            };
        }
        _ if state.needs_recovery() => return Ok(None),
        _ => {}
    }
    match receipts::precedent(history, call)? {
        Precedent::Turn { number, replayed } if !state.is_open(number) => {
            return Ok(Some(show(number)?.with("replayed", replayed)));
        }
        Precedent::Answered(report) => return Ok(Some(report)),
        Precedent::Turn { .. } | Precedent::Begun { .. } => return Ok(None),
        Precedent::None => calls::check(state, &call.op)?,
    }
    let unkeyed = call.key.is_none();
    Ok(match &call.op {
        Op::Close { keep, .. } if unkeyed && (*keep || state.closed) => Some(view::status(state, Presence::Asleep)),
        Op::Cancel { target: CancelTarget::Current | CancelTarget::All, .. } if unkeyed && state.queue.is_empty() => {
            Some(cancel::nothing(state))
        }
        Op::Steer { .. } => return Err(calls::no_active_turn(state)),
        Op::Decide { request, choice, .. } => {
            requests::repeated(history, request, choice)?;
            None
        }
        _ => None,
    })
}
