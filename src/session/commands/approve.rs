//! `approve` and `answer`.

use crate::model::{Choice, Code, Entry, Failure, Request, Until};
use crate::session::approvals::{self, Approvals, Ruling, choice};
use crate::session::calls::waiting::wait_for_turn;
use crate::session::output::{Caller, Transaction};
use crate::session::turns::ActiveTurn;

/// Checks the choice, and has the caller wait for the request's turn if it has one. Returns the request with the
/// ruling to give it, or with `None` if the call only repeats how it was decided.
pub fn admit(
    tx: &mut Transaction,
    approvals: &Approvals,
    active: Option<&ActiveTurn>,
    caller: &Caller,
    name: &str,
    choice: &Choice,
    wait: bool,
) -> Result<(Request, Option<Ruling>), Failure> {
    // A request's time counts by the wall clock, which may have jumped past a timer that has not fired yet.
    approvals::expire(tx);
    let state = tx.state();
    let (request, ruling) = match state.requests.iter().find(|request| name == request.id() || name == request.digest) {
        Some(open) => (open.clone(), Some(ruling(tx, approvals, open, name, choice)?)),
        None => (choice::check_repeat(tx, name, choice)?, None),
    };
    if caller.ticket.key.is_some() && !caller.replayed {
        tx.record(request.turn, Entry::Called { ticket: caller.ticket.clone() });
    }
    if let Some(turn) = request.turn {
        wait_for_turn(tx, active, caller, turn, if wait { Until::Done } else { Until::Saved });
    }
    Ok((request, ruling))
}

fn ruling(
    tx: &Transaction,
    approvals: &Approvals,
    request: &Request,
    name: &str,
    choice: &Choice,
) -> Result<Ruling, Failure> {
    let session = tx.state().name.as_str();
    let verdict = choice::checked_verdict(request, name, choice, session)?;
    let added_rules = (*choice == Choice::Always).then(|| approvals.narrowest_rules(tx, &request.digest));
    let added_rules = added_rules.transpose().map_err(|cause| {
        Failure::new(Code::NoRuleFits, format!("no rule can be added for request {}: {cause}", request.id()))
            .with_hint(format!("It is still open. Allow it once, or add --deny: sidecall approve {session} {name}"))
    })?;
    Ok(Ruling { verdict, added_rules })
}
