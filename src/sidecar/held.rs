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
    /// For the conversation's own session, and for a caller that asked to adopt it.
    pub fn refusal(self, id: &NativeId) -> Failure {
        let open_in = |place: &str, pid: Option<Pid>| {
            let pid = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
            Failure::new(Code::SessionHeld, format!("the conversation {id} is open in {place}{pid}"))
        };
        match self {
            Self::Session(LockHolder { session: Some(name), pid }) => open_in(&format!("the session {name}"), pid)
                .with_hint(format!("Send your prompts to {name}, or put it to sleep: sidecall close {name} --keep")),
            Self::Session(LockHolder { session: None, pid }) => {
                open_in("another session", pid).with_hint("See which: sidecall list")
            }
            Self::Process(pid) => open_in(process::name(pid).as_deref().unwrap_or("another program"), Some(pid))
                .with_hint(format!(
                    "Quit that program (ps -f -p {pid}), or use: sidecall wake NAME TEXT --if-held wait"
                )),
        }
    }

    /// For a caller that asked to adopt a conversation of an agent that keeps no record of who has it open.
    pub fn refuse_unchecked_adoption(id: &NativeId) -> Failure {
        let message = format!("the conversation {id} may be open in another program: with this agent we cannot tell");
        Failure::new(Code::SessionHeld, message).with_hint("If you know that it is not, add: --assume-free")
    }
}
