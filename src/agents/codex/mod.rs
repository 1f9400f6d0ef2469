//! Codex: live and headless turns over `codex app-server`, tasks in its cloud, and its records on disk.

mod errors;
mod headless;
mod live;
mod project;
mod records;
mod schema;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use super::{Environment, Holder, Launch, NativeConversation, Probe, Start, Vendor};
use crate::model::{Failure, Headless, NativeId, Sandbox};

pub const HOME_VARIABLE: &str = "CODEX_HOME";

pub struct Codex;

impl Vendor for Codex {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        Ok(live::AppServer::new(start, None).launch(start))
    }

    fn headless(&self, start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
        headless::launch(start, turn)
    }

    fn probe(&self, turn: &Headless) -> Option<Probe> {
        turn.cloud_env.is_some().then_some(headless::CLOUD_PROBE)
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        project::settings(cwd, env)
    }

    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> Holder {
        records::holder(id, env, ours)
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        records::locate(id, env)
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        Ok(records::all(env))
    }
}

/// As thread calls spell it.
fn sandbox_mode(sandbox: Sandbox) -> &'static str {
    match sandbox {
        Sandbox::ReadOnly => "read-only",
        Sandbox::WorkspaceWrite => "workspace-write",
        Sandbox::Full => "danger-full-access",
    }
}

fn confines(sandbox: Option<Sandbox>) -> bool {
    matches!(sandbox, Some(Sandbox::ReadOnly | Sandbox::WorkspaceWrite))
}
