//! Headless turns: one in a conversation on this machine, or a new task in Codex's cloud.

mod cloud;
mod exec;
mod unsupported;

use self::unsupported::refuse_live_settings;
use super::app_server;
use super::sandbox::{Access, confines};
use crate::agents::{Launch, LaunchContext, Probe, shared::one_turn};
use crate::model::{Code, Failure, Headless, Opening, Sandbox};

pub const CLOUD_PROBE: Probe = Probe { args: &["--help"], launch: cloud::launch };

pub fn launch(start: &LaunchContext<'_>, turn: &Headless) -> Result<Launch, Failure> {
    refuse_live_settings(start)?;
    if !matches!(start.opening, Opening::Resume(_)) {
        return Err(Failure::new(Code::Unsupported, "a headless turn needs a conversation that has begun"));
    }
    // Reading needs nobody's approval inside a read-only sandbox, so that is the default. Only `--sandbox full`
    // lifts the sandbox.
    let (sandbox, policy) = match (start.tuning.sandbox, turn.approves_all) {
        (Some(sandbox), approves_all) if approves_all || confines(Some(sandbox)) => (sandbox, "on-request"),
        (_, true) => (Sandbox::WorkspaceWrite, "never"),
        (_, false) => (Sandbox::ReadOnly, "on-request"),
    };
    let access = Access { sandbox: Some(sandbox), policy };
    // The output of `codex exec` has no phases, error kinds, limits or hook messages, and it leaves subagents at work.
    Ok(one_turn::launch(app_server::launch(start, Some(access)), turn, exec::start_failure))
}
