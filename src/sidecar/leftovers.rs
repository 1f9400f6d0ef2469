//! What a session leaves behind: processes after a crash, and its worktree and folder when it is removed. The caller
//! has the session's life lock.

use super::notify;
use crate::model::Failure;
use crate::session::State;
use crate::store::{Lock, SessionDir};
use crate::{git, os};

/// Ends the processes that a dead sidecar left.
pub fn end_leftovers(state: &State) {
    if state.needs_recovery() {
        os::Sweep::new(&state.marker(), state.agent_process()).finish();
        if state.settings.notify.is_some() {
            for marker in notify::markers(&state.marker()) {
                os::Sweep::new(&marker, None).finish();
            }
        }
    }
    if state.attacher().is_some_and(|attacher| !os::process::is_running(&attacher.process)) {
        end_client(state);
    }
    // Git also runs between turns, which leaves no trace in the journal.
    if state.is_running() || state.worktree.is_some() {
        os::Sweep::new(&state.job_marker(), None).finish();
    }
}

fn end_client(state: &State) {
    if let Some(marker) = state.attached_marker() {
        os::Sweep::new(&marker, None).awaiting_dying().finish();
    }
}

/// Removes the worktree and then the session, which is all that knows of the worktree. Returns the warnings.
pub fn discard(dir: &SessionDir, state: &State, life: &Lock) -> Result<Vec<String>, Failure> {
    // An attached client works in that worktree, and has its deny rules judged by that session.
    end_client(state);
    let warnings = state.worktree.as_ref().map(git::remove).transpose()?.unwrap_or_default();
    dir.remove(life).map(|_| warnings)
}
