//! Keeps `log --follow` from hanging the turn that started it.

use super::default_timeout;
use crate::client::{Client, Deadline};
use crate::model::{Failure, TurnNumber};
use crate::os;

/// Fails where `wait` would be `self_control`. Without `turn`, the whole session is followed. `timeout` is `--timeout`.
pub fn check_follower(client: &Client, turn: Option<TurnNumber>, timeout: Option<Deadline>) -> Result<(), Failure> {
    let is_own = std::env::var_os(os::SESSION_VAR).is_some_and(|name| name == client.dir().name().as_str());
    if !is_own || timeout.is_some_and(Deadline::has_passed) || os::is_background_job() {
        return Ok(());
    }
    match client.refusal_to_wait(turn, Deadline::after(default_timeout::SHORT)) {
        Some(refusal) => Err(refusal.with_hint("See what there is so far: leave out --follow")),
        None => Ok(()),
    }
}
