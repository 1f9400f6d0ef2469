//! Ends a sidecar that cannot be asked to leave, for `close --force` and `rm --force`.

use super::stored::Stored;
use crate::os::process;
use crate::sidecar;
use crate::store::SessionDir;

/// Whether the session's sidecar seems to be stopped by a signal, so that waiting for its answer is of no use.
pub fn is_suspended(dir: &SessionDir) -> bool {
    let pid = match dir.life_holder() {
        Some(holder) => holder.pid,
        // The lock's file may have been deleted. The search is slow, so it takes some other sign of a sidecar.
        None if dir.socket().exists() || Stored::read(dir).is_ok_and(|stored| stored.state.needs_recovery()) => {
            dir.sidecar().map(|sidecar| sidecar.pid)
        }
        None => None,
    };
    pid.is_some_and(process::is_suspended)
}

/// Kills the sidecar that has the session, and its agent. Returns the warnings, or `None` if no sidecar was ended.
pub fn end(dir: &SessionDir) -> Option<Vec<String>> {
    let hung = dir.sidecar()?;
    let state = Stored::read(dir).ok().map(|stored| stored.state);
    if state.as_ref().is_some_and(|state| sidecar::goes_with_agent(state, Some(hung.pid))) {
        return None;
    }
    let detached = state.as_ref().map(|state| sidecar::find_detached(state, Some(hung.pid))).unwrap_or_default();
    sidecar::end_hung(&hung, state.as_ref()).then(|| {
        let killed = format!("the sidecar of {}, process {}, did not answer and was killed", dir.name(), hung.pid);
        let ended = detached.iter().filter(|detached| !process::is_running(&detached.process));
        [killed].into_iter().chain(ended.map(|detached| detached.ended_warning(false))).collect()
    })
}
