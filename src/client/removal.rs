//! Deleting a session, once nothing of it runs. It needs no free space and no readable journal.

use std::time::{Duration, Instant};

use super::connection::is_listening;
use super::deadline::Deadline;
use super::single::Client;
use super::stored::Stored;
use crate::model::{Code, Failure, Op};
use crate::session::State;
use crate::sidecar;
use crate::store::{Journal, SessionDir};

/// How long to wait for the lock before checking again whether its holder is a sidecar that has begun to listen.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Removal {
    /// A live session is closed first, instead of being refused.
    pub force: bool,
    pub deadline: Deadline,
}

impl Removal {
    pub fn is_live(dir: &SessionDir) -> bool {
        is_listening(dir) || is_attached(dir)
    }

    /// Refuses what `remove` would, and changes nothing.
    pub fn check(&self, dir: &SessionDir) -> Result<(), Failure> {
        let name = dir.name();
        match self.force {
            false if !dir.exists() => {
                Err(Failure::new(Code::UnknownSession, format!("there is no session named {name}")))
            }
            false if is_attached(dir) => {
                Err(Failure::new(Code::SessionLive, format!("the session {name} is attached at a terminal"))
                    .with_hint(format!("Quit the client there, or have that ended too: sidecall rm {name} --force")))
            }
            false if is_listening(dir) => Err(Failure::new(Code::SessionLive, format!("the session {name} is live"))),
            _ => Ok(()),
        }
    }

    /// False if there was no such session. What is kept of a worktree is named in `warnings`.
    pub fn remove(&self, dir: &SessionDir, warnings: &mut Vec<String>) -> Result<bool, Failure> {
        let existed = dir.exists();
        while dir.exists() {
            if is_listening(dir) {
                self.check(dir)?;
                self.close(dir)?;
            }
            if let Some(life) = dir.lock_life(Some(Instant::now() + POLL_INTERVAL))? {
                // Only the journal knows the worktree, and the processes that a crash left.
                let Ok((_, state)) = Journal::open::<State>(dir) else { return Ok(dir.remove(&life)? || existed) };
                sidecar::end_leftovers(&state);
                warnings.extend(sidecar::discard(dir, &state, &life)?);
                return Ok(true);
            } else if self.deadline.has_passed() {
                return Err(Failure::new(Code::Timeout, format!("the sidecar of {} has not left", dir.name()))
                    .with_hint(format!("Try again: sidecall rm {} --force", dir.name())));
            }
        }
        Ok(existed)
    }

    fn close(&self, dir: &SessionDir) -> Result<(), Failure> {
        let reply = Client::new(dir.clone()).send(Op::Close { force: true, keep: false }, self.deadline);
        // A sidecar that cannot write still stops every process.
        let matters = |failure: &Failure| !matches!(failure.code, Code::StorageFailed | Code::UnknownSession);
        reply.error.filter(matters).map_or(Ok(()), Err)
    }
}

fn is_attached(dir: &SessionDir) -> bool {
    Stored::read(dir).is_ok_and(|stored| stored.state.attacher().is_some())
}
