//! The wording of `session_held` for a conversation that something else has open.

use crate::model::{Code, Failure, NativeId};
use crate::os::{Pid, process};
use crate::store::LockHolder;

/// What has a conversation open.
pub enum HeldBy {
    /// Another of our sessions, which has the conversation's lock.
    Session(LockHolder),
    /// Another program, by the vendor's own records.
    Process(Pid),
}

impl HeldBy {
    /// For a session that was about to use its own conversation.
    pub(super) fn refuse_use(self, id: &NativeId) -> Failure {
        let open_in = |place: &str, pid: Option<Pid>| {
            let pid = pid.map_or("unknown".to_owned(), |pid| pid.to_string());
            Failure::new(Code::SessionHeld, format!("conversation {id} is open in {place} (pid {pid})"))
        };
        match self {
            Self::Session(LockHolder { session: Some(name), pid }) => open_in(&format!("session {name}"), pid)
                .with_hint(format!("Use that session, or put it to sleep: sidecall close {name} --keep")),
            Self::Session(LockHolder { session: None, pid }) => open_in("another session", pid),
            Self::Process(pid) => open_in(process::name(pid).as_deref().unwrap_or("a program"), Some(pid)),
        }
    }

    /// For a caller that asked to adopt the conversation.
    pub fn refuse_adoption(self, id: &NativeId) -> Failure {
        let open_in = |place: &str, pid: Option<Pid>| {
            let pid = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
            Failure::new(Code::SessionHeld, format!("the conversation {id} is open in {place}{pid}"))
        };
        match self {
            Self::Session(LockHolder { session: Some(name), pid }) => open_in(&format!("the session {name}"), pid)
                .with_hint(format!("Use that session: sidecall prompt {name} TEXT")),
            Self::Session(LockHolder { session: None, pid }) => {
                open_in("another session", pid).with_hint("See which: sidecall list")
            }
            Self::Process(pid) => open_in(process::name(pid).as_deref().unwrap_or("another program"), Some(pid))
                .with_hint(format!("Quit that program, then run this again; see it with: ps -f -p {pid}")),
        }
    }

    /// For a caller that asked to adopt a conversation of an agent that keeps no record of who has it open.
    pub fn refuse_unchecked_adoption(id: &NativeId) -> Failure {
        let message = format!("the conversation {id} may be open in another program: with this agent we cannot tell");
        Failure::new(Code::SessionHeld, message).with_hint("If you know that it is not, add: --assume-free")
    }
}
