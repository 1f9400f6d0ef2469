//! The vendor's own client on a session's conversation, as `attach` runs it.

use std::path::Path;
use std::process::Command;

use super::launcher::{Launcher, apply_changes};
use crate::agents::{ClientLaunch, LaunchContext, registry};
use crate::config::mcp_file;
use crate::model::{Code, Failure, Opening};
use crate::session::State;
use crate::{os, store};

pub struct VendorClient {
    pub command: Command,
    /// What it does not keep of the session's settings.
    pub warnings: Vec<String>,
}

impl VendorClient {
    /// `scratch` is a private folder that outlasts the client, whose processes will carry `marker`.
    pub fn prepare(state: &State, scratch: &Path, marker: &str) -> Result<Self, Failure> {
        let (launcher, program) = (Launcher::new(state), state.settings.program());
        let (cwd, entry) = (&launcher.cwd, registry::for_program(&program)?);
        launcher.directory()?;
        let env = launcher.environment(&program)?;
        let mcp_servers = program.mcp_config.as_deref().map(mcp_file::read).transpose()?.unwrap_or_default();
        let (opening, tuning) = (&Opening::Resume(state.native_id()?.clone()), &state.settings.tuning(None));
        let start = LaunchContext { cwd, opening, tuning, mcp_servers: &mcp_servers, env: &env, scratch };
        let ClientLaunch { args, env: changes, files, warnings } = entry.vendor.client(&start)?;
        let words = entry.program(program.command.as_deref(), &env, cwd)?;
        let (path, own_args) = words.split_first().ok_or_else(|| Failure::new(Code::Internal, "no program"))?;
        for (path, bytes) in files {
            store::write_private(&path, &bytes)?;
        }
        let mut command = Command::new(path);
        command.args(own_args).args(args).current_dir(cwd);
        command.env_clear().envs(apply_changes(env, changes).iter()).env(os::MARKER_VAR, marker);
        Ok(Self { command, warnings })
    }
}
