//! The commit in which a turn ends, in a session that has a worktree.

use crate::model::{Code, Failure, GitJob, GitReport, TurnNumber, head, redact};
use crate::session::output::Transaction;
use crate::session::state::history;
use crate::session::turns::{Ending, conclude};

const MAX_SUMMARY_CHARS: usize = 60;

/// `None` if the session has no worktree, or no agent has had the turn.
pub fn job(tx: &Transaction, ending: &Ending) -> Option<GitJob> {
    let state = tx.state();
    let (from, turn) = (state.branch_tip.clone()?, &state.running.as_ref()?.turn);
    turn.started_at?;
    let (name, number) = (&state.name, turn.number);
    let message = format!(
        "{name}:{number} {}\n\nSidecall-Provider: {}\nSidecall-Status: {}\n",
        summary(tx, number),
        turn.provider,
        ending.status()
    );
    Some(GitJob::Commit { from, message })
}

/// A turn whose work is not on the branch is not completed, since a merge would leave that work out.
pub fn finish(tx: &mut Transaction, ending: Ending, report: Result<GitReport, Failure>) {
    match (report, ending) {
        (Ok(GitReport { changes, warnings }), ending) => {
            warnings.into_iter().for_each(|warning| tx.warn(warning));
            conclude(tx, ending, Some(changes));
        }
        (Err(failure), Ending::Completed { .. }) => {
            let message = format!("the agent finished, but its changes are not committed: {failure}");
            conclude(tx, Ending::Failed(Failure::new(Code::GitFailed, message)), None);
        }
        (Err(failure), ending) => {
            tx.warn(format!("the turn's changes are not committed: {failure}"));
            conclude(tx, ending, None);
        }
    }
}

/// The start of the prompt's first line, as one line that holds nothing for a terminal to act on.
fn summary(tx: &Transaction, turn: TurnNumber) -> String {
    let prompt = history::prompt(tx, turn).ok().flatten().map(|(prompt, _)| prompt.text).unwrap_or_default();
    let start = redact::text(head(prompt.trim_start(), 4 << 10));
    let line = start.lines().next().unwrap_or("(begun by the agent)").trim_start_matches(['#', ' ']);
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars().take(MAX_SUMMARY_CHARS).map(|c| if is_unprintable(c) { ' ' } else { c }).collect()
}
