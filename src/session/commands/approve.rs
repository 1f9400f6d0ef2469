//! `approve` and `answer`.

use crate::model::{Choice, Entry, Failure, Request, Until, Verdict};
use crate::session::approvals::{self, choice};
use crate::session::calls::waiting::wait_for_turn;
use crate::session::output::{Caller, Transaction};
use crate::session::turns::ActiveTurn;

/// Checks the choice, and has the caller wait for the request's turn if it has one. Returns the request with the
/// verdict to give it, or with `None` if the call only repeats how it was decided.
pub fn admit(
    tx: &mut Transaction,
    active: Option<&ActiveTurn>,
    caller: &Caller,
    name: &str,
    choice: &Choice,
    wait: bool,
) -> Result<(Request, Option<Verdict>), Failure> {
    // A request's time counts by the wall clock, which may have jumped past a timer that has not fired yet.
    approvals::expire(tx);
    let state = tx.state();
    let (request, verdict) = match state.requests.iter().find(|request| name == request.id() || name == request.digest)
    {
        Some(open) => (open.clone(), Some(choice::checked_verdict(open, name, choice, state.name.as_str())?)),
        None => (choice::check_repeat(tx, name, choice)?, None),
    };
    if caller.ticket.key.is_some() && !caller.replayed {
        tx.record(request.turn, Entry::Called { ticket: caller.ticket.clone() });
    }
    if let Some(turn) = request.turn {
        wait_for_turn(tx, active, caller, turn, if wait { Until::Done } else { Until::Saved });
    }
    Ok((request, verdict))
}
