//! Deleting a session, once nothing of it runs. It needs no free space and no intact journal.

use std::time::{Duration, Instant};

use super::connection::is_listening;
use super::deadline::Deadline;
use super::single::Client;
use super::stored::Stored;
use super::{hung, inside};
use crate::model::{Code, Detached, Failure};
use crate::os::process;
use crate::session::State;
use crate::sidecar;
use crate::store::{Journal, Lock, SessionDir};

/// How long to wait for the lock before checking again whether its holder is a sidecar that has begun to listen.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Removal {
    /// A live session is closed first, instead of being refused.
    pub force: bool,
    pub deadline: Deadline,
}

impl Removal {
    /// Why a session that was not asked for by name is kept, unless by force.
    pub fn reason_to_keep(dir: &SessionDir, stored: &Stored) -> Option<String> {
        if is_listening(dir) || stored.state.attacher().is_some() {
            Some("it is live".to_owned())
        } else if let Some(turns) = pending_turns(&stored.state) {
            Some(format!("it has {turns}"))
        } else if sidecar::out_of_reach(&stored.state).is_some() {
            Some("it may have processes in another PID namespace".to_owned())
        } else {
            let detached = stored.detached().into_iter().next()?;
            Some(format!("its detached process {} still runs", detached.process.pid))
        }
    }

    /// Refuses what `remove` would, and changes nothing. False if there is no such session, which force forgives.
    pub fn check(&self, dir: &SessionDir) -> Result<bool, Failure> {
        let (name, exists) = (dir.name(), dir.exists_readably()?);
        let stored = Stored::read(dir).ok();
        stored.iter().try_for_each(inside::check_removal)?;
        if self.force {
            return Ok(exists);
        }
        let state = stored.map(|stored| stored.state);
        if !exists {
            Err(dir.unknown())
        } else if state.as_ref().is_some_and(|state| state.attacher().is_some()) {
            Err(Failure::new(Code::SessionLive, format!("the session {name} is attached at a terminal"))
                .with_hint(format!("Quit the client there, or have that ended too: sidecall rm {name} --force")))
        } else if is_listening(dir) {
            Err(Failure::new(Code::SessionLive, format!("the session {name} is live")))
        } else if let Some(process) = state.as_ref().and_then(sidecar::out_of_reach) {
            Err(Failure::new(Code::SessionLive, process.unreachable_warning())
                .with_hint(format!("If that container has gone for good: sidecall rm {name} --force")))
        } else {
            Ok(true)
        }
    }

    /// Warnings that name what would go with the session.
    pub fn forecast(stored: &Stored) -> Vec<String> {
        let name = &stored.state.name;
        let turns = pending_turns(&stored.state).map(|turns| format!("{name} would be removed with {turns}"));
        let ended = |it: Detached| format!("the detached process {} would be ended: {}", it.process.pid, it.command);
        turns.into_iter().chain(stored.detached().into_iter().map(ended)).collect()
    }

    /// False if there was no such session, or `is_meant` refuses the one that has the name now. The `warnings` name
    /// what is kept of a worktree, the turns that are dropped, and the detached processes that are ended.
    pub fn remove(
        &self,
        dir: &SessionDir,
        is_meant: impl Fn(&State) -> bool,
        warnings: &mut Vec<String>,
    ) -> Result<bool, Failure> {
        let stored = Stored::read(dir).ok();
        if !dir.exists_readably()? || stored.as_ref().is_some_and(|stored| !is_meant(&stored.state)) {
            return Ok(false);
        }
        stored.iter().try_for_each(inside::check_removal)?;
        let detached = stored.as_ref().map(Stored::detached).unwrap_or_default();
        let removed = match self.lock(dir, warnings)? {
            Some(life) => delete(dir, &life, is_meant, warnings)?,
            None => true,
        };
        if removed {
            let turns = stored.and_then(|stored| pending_turns(&stored.state));
            warnings.extend(turns.map(|turns| format!("{} was removed with {turns}", dir.name())));
            warnings.extend(detached.iter().map(|it| it.ended_warning(process::is_running(&it.process))));
        }
        Ok(removed)
    }

    /// Takes the life lock, by force from a sidecar. `None` if the session has gone meanwhile.
    fn lock(&self, dir: &SessionDir, warnings: &mut Vec<String>) -> Result<Option<Lock>, Failure> {
        let mut may_kill = self.force;
        // A sidecar that has lost its socket and its lock's file would not show below.
        if self.force && hung::is_suspended(dir) {
            warnings.extend(hung::end(dir).into_iter().flatten());
        }
        while dir.exists() {
            if is_listening(dir) {
                self.check(dir)?;
                let reply = Client::new(dir.clone()).close_for_removal(self.deadline, warnings);
                // A sidecar that cannot write still stops every process.
                let matters = |failure: &Failure| !matches!(failure.code, Code::StorageFailed | Code::UnknownSession);
                reply.error.filter(matters).map_or(Ok(()), Err)?;
            }
            if let Some(life) = dir.lock_life(Some(Instant::now() + POLL_INTERVAL))? {
                return Ok(Some(life));
            }
            let is_late = self.deadline.has_passed();
            if (is_late || hung::is_suspended(dir))
                && std::mem::take(&mut may_kill)
                && let Some(killed) = hung::end(dir)
            {
                warnings.extend(killed);
            } else if is_late {
                return Err(Failure::new(Code::Timeout, format!("the sidecar of {} has not left", dir.name()))
                    .with_hint(format!("Try again: sidecall rm {} --force", dir.name())));
            }
            dir.wake_sidecar();
        }
        Ok(None)
    }
}

fn delete(
    dir: &SessionDir,
    life: &Lock,
    is_meant: impl Fn(&State) -> bool,
    warnings: &mut Vec<String>,
) -> Result<bool, Failure> {
    let dir = match dir.pin() {
        Err(failure) if failure.code == Code::UnknownSession => return Ok(true),
        pinned => pinned?,
    };
    // Only the journal knows the worktree, and the processes that a crash left.
    let Ok((_, state)) = Journal::open::<State>(&dir) else { return dir.remove(life).map(|_| true) };
    if !is_meant(&state) {
        return Ok(false);
    }
    sidecar::end_leftovers(&state);
    let unreachable = sidecar::out_of_reach(&state).map(|process| {
        let namespace = process.pid_namespace.as_deref().unwrap_or_default();
        format!("cannot reach the processes that {} may have left in another PID namespace, {namespace}", state.name)
    });
    warnings.extend(sidecar::discard(&dir, &state, life)?.into_iter().chain(unreachable));
    Ok(true)
}

/// The turns that a sidecar would go on with, in words. Nobody waits for those of a `run` that is being removed.
fn pending_turns(state: &State) -> Option<String> {
    match state.pending_turns() {
        _ if state.is_throwaway() => None,
        0 => None,
        1 => Some("a queued or paused turn".to_owned()),
        count => Some(format!("{count} queued or paused turns")),
    }
}
