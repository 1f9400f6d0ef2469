//! Refuses a command that runs among the processes which it would end, if it would not live to finish its job.

use super::connection::is_listening;
use super::hung;
use super::stored::Stored;
use crate::model::{Code, Failure, Op, SessionName};
use crate::sidecar;
use crate::store::SessionDir;

/// A removal is this process's own work to the last.
pub fn check_removal(stored: &Stored) -> Result<(), Failure> {
    if !sidecar::goes_with_session(&stored.state, stored.sidecar_pid()) {
        return Ok(());
    }
    Err(refusal(&stored.state.name, "be ended before it had removed the session"))
}

/// A sidecar finishes a `cancel` or a `close` whatever becomes of the caller. But one that takes the place of a dead or
/// hung sidecar ends the last agent's processes before it takes any call.
pub fn check_call(dir: &SessionDir, op: &Op) -> Result<(), Failure> {
    let needs_new_sidecar = match op {
        Op::Close { force: true, .. } if hung::is_suspended(dir) => true,
        Op::Close { .. } | Op::Cancel { .. } => dir.life_holder().is_none() && !is_listening(dir),
        _ => false,
    };
    if needs_new_sidecar && Stored::read(dir).is_ok_and(|it| sidecar::goes_with_agent(&it.state, it.sidecar_pid())) {
        return Err(refusal(dir.name(), "be ended before a new sidecar had heard it"));
    }
    Ok(())
}

fn refusal(name: &SessionName, fate: &str) -> Failure {
    let message = format!("this command runs among the processes of session {name}, and would {fate}");
    Failure::new(Code::SelfControl, message)
        .with_hint("Run it from outside the agent and all that the agent started, such as a tmux server")
}
