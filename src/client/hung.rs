//! Ends a sidecar that cannot be asked to leave, for `close --force` and `rm --force`.

use super::stored::Stored;
use crate::os::process;
use crate::sidecar;
use crate::store::SessionDir;

/// Whether the session's sidecar seems to be stopped by a signal, so that waiting for its answer is of no use.
pub fn is_suspended(dir: &SessionDir) -> bool {
    dir.life_holder().and_then(|holder| holder.pid).is_some_and(process::is_suspended)
}

/// Kills the sidecar that has the session, and its agent. Returns the warnings, or `None` if no sidecar was ended.
pub fn end(dir: &SessionDir) -> Option<Vec<String>> {
    let hung = dir.sidecar()?;
    let stored = Stored::read(dir).ok();
    let detached = stored.as_ref().map(Stored::detached).unwrap_or_default();
    sidecar::end_hung(&hung, stored.as_ref().map(|stored| &stored.state)).then(|| {
        let killed = format!("the sidecar of {}, process {}, did not answer and was killed", dir.name(), hung.pid);
        let ended = detached.iter().filter(|detached| !process::is_running(&detached.process));
        [killed].into_iter().chain(ended.map(|detached| detached.ended_warning(false))).collect()
    })
}
