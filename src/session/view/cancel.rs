//! What a `cancel` stopped. `dropped` is the queued turns that it took out.

use super::turn::loss;
use crate::model::{
    CancelView, Cancellation, Code, Delivery, Disposition, EndStatus, Failure, Phase, Report, TurnNumber,
};
use crate::session::state::{History, State, history};

/// The `cancel` found nothing to stop.
pub fn nothing(state: &State) -> Report {
    Report::of(absent(state))
}

/// The `cancel` named a background task, which it has `stopped` or did not find.
pub fn task(state: &State, id: String, stopped: bool) -> Report {
    let disposition = if stopped { Disposition::ProviderActive } else { Disposition::Absent };
    Report::of(CancelView { cancelled: stopped, disposition: disposition.into(), task: Some(id), ..absent(state) })
}

/// The turn of the `cancel` has now ended, whether because of the `cancel` or not.
pub fn past(state: &State, history: &dyn History, turn: TurnNumber, dropped: Vec<TurnNumber>) -> Report {
    let view = untouched(state, turn, dropped);
    let outcome = match history::outcome(history, turn) {
        Ok(Some((outcome, _))) if outcome.status != EndStatus::Lost => outcome,
        Ok(lost) => {
            let view = CancelView { disposition: Disposition::ProviderStateLost.into(), ..view };
            let failure = lost.and_then(|(outcome, _)| outcome.error);
            return Report::of(view).failing(failure.unwrap_or_else(|| loss(turn, "it can no longer be traced")));
        }
        Err(failure) => return Report::of(view).failing(failure),
    };
    let Some(Cancellation { phase, forced }) = outcome.cancellation else { return Report::of(view) };
    let was_accepted = outcome.turn.delivery == Delivery::Accepted;
    let disposition = if was_accepted { Disposition::ProviderActive } else { Disposition::PreAccept }.into();
    Report::of(CancelView { cancelled: true, disposition, phase: Some(phase.into()), forced, ..view })
}

/// The turn had ended before the `cancel` came.
pub fn too_late(state: &State, history: &dyn History, turn: TurnNumber, dropped: Vec<TurnNumber>) -> Report {
    let view = untouched(state, turn, dropped.clone());
    if let Some(other) = state.running_turn() {
        let message = format!("turn {turn} has ended; turn {other} is running and was left alone");
        let view = CancelView { disposition: Disposition::Mismatch.into(), ..view };
        return Report::of(view).failing(Failure::new(Code::TurnMismatch, message));
    }
    let report = past(state, history, turn, dropped);
    if report.error.is_some() { report } else { Report::of(view) }
}

fn untouched(state: &State, turn: TurnNumber, dropped: Vec<TurnNumber>) -> CancelView {
    CancelView { turn: Some(turn), phase: Some(Phase::Terminal.into()), dropped, ..absent(state) }
}

fn absent(state: &State) -> CancelView {
    CancelView {
        session: state.name.clone(),
        turn: None,
        cancelled: false,
        disposition: Disposition::Absent.into(),
        phase: None,
        forced: false,
        dropped: Vec::new(),
        task: None,
        replayed: None,
    }
}
