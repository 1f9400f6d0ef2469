//! Ending all that the last sidecar left open. An attempt that it had dispatched is lost, and nothing follows it.
//! A turn that was between attempts needs nothing here: it goes on from the journal.

use super::agent::remnants;
use super::output::Transaction;
use super::turns::{ActiveTurn, Ending, record_unsent};
use super::view;
use crate::model::{Delivery, Entry, TurnNumber};

/// `cause` says why the last sidecar ended. Returns the turn that it died in.
pub fn recover(tx: &mut Transaction, cause: &str) -> Option<TurnNumber> {
    for damage in tx.state().mended.clone() {
        tx.record(None, Entry::Repaired { damage });
    }
    tx.withdraw_requests(|_| true);
    let unreachable = remnants::recover(tx);
    if tx.state().process.is_some() {
        tx.record(None, Entry::AgentStopped { reason: cause.to_owned() });
    }
    let lost = tx.state().running_turn().filter(|_| tx.state().between_attempts().is_none());
    if let Some(turn) = lost {
        ActiveTurn::finish_lost(tx, turn, cause);
    }
    for turn in tx.state().maybe_sent().cloned().collect::<Vec<_>>() {
        let ending = Ending::Lost(view::loss(turn.number, view::MAYBE_SENT));
        record_unsent(tx, turn, Delivery::Unknown, ending);
    }
    // This comes last, or else the lost turn would take the warning, which the next caller is to hear.
    unreachable.into_iter().for_each(|warning| tx.warn(warning));
    lost
}
