//! Checking an answer against its turn's schema, whatever the agent claims about it.

use crate::model::{Entry, Failure, TurnNumber, answer};
use crate::session::output::Transaction;
use crate::session::ports::Job;
use crate::session::state::history;

/// For the running turn, whose last attempt has given an answer.
pub fn job(tx: &Transaction, turn: TurnNumber) -> Result<Job, Failure> {
    let schema = history::prompt(tx, turn)?.and_then(|(prompt, _)| prompt.schema);
    match (schema, tx.state().running.as_ref().and_then(|running| running.output.clone())) {
        (Some(schema), Some(answer)) => Ok(Job::Validate { schema, answer }),
        _ => Err(answer::unchecked("the record of its prompt is damaged")),
    }
}

pub fn record(tx: &mut Transaction, turn: TurnNumber, verdict: Result<(), Failure>) {
    tx.record(Some(turn), Entry::Validated { error: verdict.err() });
}
