//! How a turn ends. Every outcome is recorded here, and nowhere else.

use serde_json::Value;

use crate::model::{Cancellation, Code, Delivery, EndStatus, Entry, Failure, Outcome, Phase, Route, Turn, Usage};
use crate::session::output::Transaction;
use crate::session::view;

#[derive(Clone)]
pub enum Ending {
    /// `output` is the answer as JSON, if a schema was given.
    Completed {
        output: Option<Value>,
    },
    Failed(Failure),
    /// The agent did not take the prompt.
    Rejected(Failure),
    /// We stopped it. It is `forced` if the agent did not confirm.
    Cancelled {
        message: String,
        phase: Phase,
        forced: bool,
    },
    CancelledByAgent,
    /// Nobody knows how it ended.
    Lost(Failure),
}

/// Records the outcome of a turn that no process of this sidecar's saw, and that so has no figures.
pub fn record_unsent(tx: &mut Transaction, turn: Turn, delivery: Delivery, ending: Ending) {
    record(tx, Turn { delivery, ..turn }, ending, Usage::default(), Usage::default());
}

/// Records the outcome, runs `--notify` and answers those who wait for the turn.
pub(super) fn record(tx: &mut Transaction, turn: Turn, ending: Ending, usage: Usage, totals: Usage) {
    let cancelled = |message| Some(Failure::new(Code::Cancelled, message));
    let (status, error, output, cancellation) = match ending {
        Ending::Completed { output } => (EndStatus::Completed, denial_failure(&turn), output, None),
        Ending::Failed(failure) | Ending::Rejected(failure) => (EndStatus::Failed, Some(failure), None, None),
        Ending::Cancelled { message, phase, forced } => {
            (EndStatus::Cancelled, cancelled(message), None, Some(Cancellation { phase, forced }))
        }
        Ending::CancelledByAgent => {
            (EndStatus::Cancelled, cancelled("the agent cancelled the turn itself".to_owned()), None, None)
        }
        Ending::Lost(failure) => (EndStatus::Lost, Some(failure), None, None),
    };
    let (number, state) = (turn.number, tx.state());
    let previous = state.conversations.last_completed;
    let (mut tasks, mut warnings) = (Vec::new(), Vec::new());
    if state.running_turn() == Some(number) {
        // A headless command has been stopped by now, and its tasks with it.
        tasks.clone_from(if turn.route == Some(Route::Headless) { &state.stopped_tasks } else { &state.tasks });
        warnings.extend(view::stopped_tasks(state));
        warnings.extend(tx.take_warnings());
    }
    let outcome = Outcome { turn, status, error, output, usage, totals, previous, cancellation, tasks, warnings };
    let is_wanted = tx.waiters().has_caller_for_turn(number) || tx.state().settings.notify.is_some();
    let report = is_wanted.then(|| view::ended(tx.state(), &outcome, tx.now.wall));
    tx.record(Some(number), Entry::Ended(Box::new(outcome)));
    if let Some(report) = report {
        tx.notify(|_| report.clone());
        tx.reply_for_turn(number, report);
    }
}

/// The error that `--fail-on-denied` gives a completed turn.
fn denial_failure(turn: &Turn) -> Option<Failure> {
    let denied = turn.denied.len();
    (turn.fail_on_denied && denied > 0)
        .then(|| Failure::new(Code::Denied, format!("{denied} of the turn's tool calls were denied")))
}
