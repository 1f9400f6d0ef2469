//! The checks that a call passes before it is carried out.

use super::idempotency::PriorCall;
use super::waiting::wait_for_turn;
use crate::model::{Change, Code, Delivery, Failure, IfHeld, Inspect, Op, Prompt, Report, TurnNumber, Until, schema};
use crate::session::agent::concerns_agent;
use crate::session::output::{Awaited, Caller, Transaction, mark_replayed};
use crate::session::state::State;
use crate::session::turns::{ActiveTurn, show_turn};
use crate::session::view;

/// Treats a call like the one that it repeats. Returns false if it is still to be done.
#[must_use]
pub fn replay(
    tx: &mut Transaction,
    active: Option<&ActiveTurn>,
    caller: &mut Caller,
    op: &Op,
    prior: PriorCall,
) -> bool {
    match prior {
        PriorCall::None => return false,
        PriorCall::Answered(report) => tx.reply(caller.id, report),
        PriorCall::Turn { number, replayed } => {
            caller.replayed = replayed;
            let until = if let Op::Prompt { until, .. } = op { *until } else { Until::Done };
            wait_for_turn(tx, active, caller, number, until);
        }
        PriorCall::Begun { call: first, turn, replayed } => {
            caller.replayed = replayed;
            if tx.waiters().is_under_way(&first) {
                tx.waiters_mut().add(caller, Awaited::Operation(first));
            } else if let Some(report) = cut_short(tx, active, op, turn) {
                tx.reply(caller.id, mark_replayed(report, replayed));
            } else {
                return false;
            }
        }
    }
    true
}

/// The reply to a call that an earlier sidecar began and never answered. `None` if it can just be done again.
fn cut_short(tx: &Transaction, active: Option<&ActiveTurn>, op: &Op, turn: Option<TurnNumber>) -> Option<Report> {
    let unknown = |what| Failure::new(Code::Lost, format!("the sidecar died, and it is not known whether {what}"));
    match (op, turn) {
        (Op::Cancel { .. }, Some(turn)) if !tx.state().is_open(turn) => {
            Some(view::cancel::past(tx.state(), tx, turn, Vec::new()))
        }
        (Op::Steer { .. }, Some(turn)) => {
            let report = show_turn(tx, active, turn).with_delivery(Delivery::Unknown);
            Some(report.failing(unknown("the agent got the guidance")))
        }
        (Op::Rewind { dry_run: false, .. }, _) => Some(view::failure(tx.state(), unknown("the rewind was done"))),
        _ => None,
    }
}

/// Refuses a new call that does not fit the session.
pub fn check(state: &State, op: &Op) -> Result<(), Failure> {
    if let Some(change) = op.change() {
        check_identity(state, change)?;
    }
    if let Op::Prompt { prompt: Prompt { schema: Some(given), .. }, .. } = op {
        schema::check_size(given, "the schema")?;
    }
    let needs_agent = match op {
        Op::Prompt { .. } | Op::Rewind { .. } | Op::Mcp { .. } | Op::Inspect { subject: Inspect::Agent(_) } => true,
        Op::Set { change } => concerns_agent(&state.settings, change),
        // `Open` needs the agent too, but opens a closed session first.
        Op::Open { .. }
        | Op::Wait { .. }
        | Op::Decide { .. }
        | Op::Steer { .. }
        | Op::Cancel { .. }
        | Op::Close { .. }
        | Op::Status
        | Op::Inspect { .. }
        | Op::Lease
        | Op::Revive
        | Op::Attach { .. }
        | Op::Detach { .. } => false,
    };
    if state.closed && needs_agent { Err(session_closed(state)) } else { Ok(()) }
}

/// Refuses settings that the agents cannot keep, while nothing has been sent.
pub fn check_fitness(tx: &Transaction, op: &Op) -> Result<(), Failure> {
    if let Op::Prompt { prompt, change, .. } = op
        && prompt.if_held != IfHeld::Refuse
    {
        tx.world.check_if_held(&tx.state().settings.changed(change).program(), prompt.if_held)?;
    }
    let Some(change) = op.change().filter(|_| op.names_settings()) else { return Ok(()) };
    let turn = op.turn_settings().cloned().unwrap_or_default();
    let settings = tx.state().settings.changed(change);
    if turn.is_empty() && settings == tx.state().settings { Ok(()) } else { tx.world.check_fitness(&settings, &turn) }
}

fn check_identity(state: &State, change: &Change) -> Result<(), Failure> {
    let name = &state.name;
    if let Some(cwd) = change.cwd.as_ref().filter(|cwd| !state.is_at(cwd)) {
        let message = format!("session {name} is in {}, not {}", state.cwd.display(), cwd.display());
        return Err(Failure::new(Code::CwdMismatch, message));
    }
    let provider = change.provider.as_ref().unwrap_or(&state.settings.provider);
    let own = state.conversations.get(provider).map(|own| &own.native_id);
    match &change.native_id {
        Some(id) if own != Some(id) => {
            let own = own.map_or("none".to_owned(), ToString::to_string);
            let message = format!("the {provider} conversation of session {name} is {own}, not {id}");
            Err(Failure::new(Code::NativeIdMismatch, message))
        }
        _ => Ok(()),
    }
}

/// Refuses a call by which the session's own agent would loosen its bounds.
pub fn check_from_agent(state: &State, op: &Op) -> Result<(), Failure> {
    let changes = |change: &Change| change.context.is_some() || state.settings.changed(change) != state.settings;
    // A check would run outside the agent's sandbox, and unasked.
    let has_turn_settings = op.turn_settings().is_some_and(|turn| !turn.is_empty());
    if op.traits().is_barred_to_agent || op.change().is_some_and(changes) || has_turn_settings {
        let message = "an agent cannot decide its own session's requests or change its settings";
        return Err(Failure::new(Code::SelfControl, message));
    }
    Ok(())
}

pub fn session_closed(state: &State) -> Failure {
    Failure::new(Code::SessionClosed, format!("session {} is closed", state.name))
}

pub fn no_active_turn(state: &State) -> Failure {
    let message = match state.between_attempts() {
        Some(running) => format!("turn {} is paused or being checked, so no agent has it", running.turn.number),
        None => format!("session {} has no running turn", state.name),
    };
    Failure::new(Code::NoActiveTurn, message)
}
