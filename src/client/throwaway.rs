//! The session of a `run`, which goes when its caller does, or else with the next `run`.

use std::time::{Duration, SystemTime};

use super::deadline::Deadline;
use super::removal::Removal;
use super::single::CANCEL_TIMEOUT;
use super::stored::Stored;
use crate::model::{Code, Creation, Failure, Timestamp, Worktree};
use crate::session::State;
use crate::store::{Home, Lock, SessionDir};
use crate::{git, sidecar};

/// How long an abandoned session waits for a `run` that can reach its processes. Its container may have gone for good.
const OUT_OF_REACH_WAIT: Duration = Duration::from_secs(24 * 3600);

pub struct Throwaway {
    dir: SessionDir,
    id: String,
    worktree: Option<Worktree>,
    lock: Lock,
}

impl Throwaway {
    /// This must come before the session is created, so that it is found whenever this process is killed.
    pub fn claim(dir: &SessionDir, creation: &Creation, deadline: Deadline) -> Result<Self, Failure> {
        let timeout = || Failure::new(Code::Timeout, format!("another process has the lock of {}", dir.name()));
        let lock = dir.lock_run(deadline.instant())?.ok_or_else(timeout)?;
        Ok(Self { dir: dir.clone(), id: creation.id.clone(), worktree: creation.worktree.clone(), lock })
    }

    /// Returns the warnings.
    pub fn remove(self) -> Vec<String> {
        let removal = Removal { force: true, deadline: Deadline::after(CANCEL_TIMEOUT) };
        let mut warnings = Vec::new();
        if let Err(failure) = removal.remove(&self.dir, |state| state.id == self.id, &mut warnings) {
            warnings.push(not_removed(&self.dir, &failure));
            self.lock.leave_file();
        } else if let Some(worktree) = self.worktree.filter(|_| !self.dir.exists()) {
            // The sidecar removed the worktree after its last reply, so only a second removal can say what is kept.
            warnings.extend(git::remove(&worktree).unwrap_or_else(|failure| vec![failure.message]));
        }
        warnings
    }

    /// Removes the sessions whose `run` was killed, and returns the warnings. What it has no time for is left.
    pub fn remove_abandoned(home: &Home) -> Vec<String> {
        let deadline = Deadline::after(CANCEL_TIMEOUT);
        let mut warnings = Vec::new();
        for (dir, lock) in home.abandoned_runs() {
            if deadline.has_passed() || Stored::read(&dir).is_ok_and(|stored| waits_to_be_reached(&stored.state)) {
                lock.leave_file();
                continue;
            }
            let (removal, mut said) = (Removal { force: true, deadline: Deadline::after(CANCEL_TIMEOUT) }, Vec::new());
            match removal.remove(&dir, State::is_throwaway, &mut said) {
                Ok(_) => dir.clear_locks(),
                Err(failure) => {
                    said.push(not_removed(&dir, &failure));
                    lock.leave_file();
                }
            }
            warnings.extend(said.iter().map(|warning| format!("of an earlier run that was killed: {warning}")));
        }
        warnings
    }
}

fn waits_to_be_reached(state: &State) -> bool {
    let age = Timestamp::from(SystemTime::now()).since(state.updated_at);
    age < OUT_OF_REACH_WAIT && sidecar::out_of_reach(state).is_some()
}

fn not_removed(dir: &SessionDir, failure: &Failure) -> String {
    format!("the session {} is not removed yet: {failure}", dir.name())
}
