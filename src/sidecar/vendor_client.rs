//! The vendor's own client on a session's conversation, as `attach` runs it.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::launcher::{Launcher, apply_changes};
use crate::agents::{ClientLaunch, LaunchContext, registry};
use crate::config::mcp_file;
use crate::model::{Code, Failure, Opening};
use crate::os::{self, ExitWatch, Interest, Poller, Sweep};
use crate::session::State;
use crate::store;

pub struct VendorClient {
    command: Command,
    marker: String,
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
        Ok(Self { command, marker: marker.to_owned(), warnings })
    }

    pub fn program(&self) -> &OsStr {
        self.command.get_program()
    }

    /// Runs it on our terminal. If that closes, SIGHUP may be ignored or never be sent, so the client is ended.
    pub fn run(&mut self) -> io::Result<ExitStatus> {
        let (mut child, terminal) = (self.command.spawn()?, io::stdin());
        if let Ok(Some(exit)) = ExitWatch::new(child.id()) {
            let mut poller = Poller::default();
            poller.add(exit.as_fd(), Interest::Read, false);
            poller.add(terminal.as_fd(), Interest::Hangup, true);
            if poller.wait(None).is_ok_and(|ready| ready.iter().any(|(has_hung_up, _)| *has_hung_up)) {
                Sweep::new(&self.marker, None).finish();
            }
        }
        child.wait()
    }
}
