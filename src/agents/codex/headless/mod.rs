//! Turns that nobody attends: one in a conversation on this machine, or a new task in Codex's cloud.

mod cloud;
mod exec;

use super::confines;
use super::live::{Access, AppServer};
use crate::agents::{Launch, Probe, Start, one_turn};
use crate::model::{Code, Failure, Headless, Mode, Opening, Sandbox};

pub const CLOUD_PROBE: Probe = Probe { args: &["--help"], launch: cloud::launch };

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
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
    Ok(one_turn::launch(AppServer::new(start, Some(access)).launch(start), turn, exec::refusal))
}

fn refuse_live_settings(start: &Start<'_>) -> Result<(), Failure> {
    refuse(start.tuning.mode == Mode::Plan, "--mode plan", "Codex's headless command")?;
    refuse(!start.mcp_servers.is_empty(), "--mcp-config", "Codex's headless command")
}

fn refuse(is_set: bool, flag: &str, by: &str) -> Result<(), Failure> {
    if is_set { Err(Failure::new(Code::Unsupported, format!("{by} cannot take {flag}"))) } else { Ok(()) }
}
