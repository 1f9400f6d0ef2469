//! The vendor's own client on a session's conversation, as `attach` runs it.

use std::ffi::{OsStr, OsString};
use std::fs::DirBuilder;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use super::launcher::{AgentFiles, Launcher, apply_changes};
use super::{rehearsal, screen};
use crate::agents::{ClientLaunch, Environment, LaunchContext, registry};
use crate::model::{Code, Failure, Opening};
use crate::os::{self, ExitWatch, Interest, Poller, Sweep};
use crate::session::State;
use crate::store::{self, SessionDir};

/// How the client would be run. Making a plan starts no process, and leaves the conversation alone.
pub struct ClientPlan {
    /// The words that start the vendor's program.
    program: Vec<OsString>,
    launch: ClientLaunch,
    cwd: PathBuf,
    env: Environment,
    dir: SessionDir,
    marker: String,
}

pub struct VendorClient {
    command: Command,
    marker: String,
    _scratch: Scratch,
    /// What it does not keep of the session's settings.
    pub warnings: Vec<String>,
}

/// The folder of the client's files, which is removed when this is dropped. The session is pinned, since another may
/// have its name by then.
struct Scratch(SessionDir);

impl ClientPlan {
    /// `call` is the id of the `attach`.
    pub fn new(dir: &SessionDir, state: &State, call: &str) -> Result<Self, Failure> {
        let (launcher, program) = (Launcher::new(state), state.settings.program());
        let (cwd, entry) = (&launcher.cwd, registry::for_program(&program)?);
        launcher.directory()?;
        let id = state.native_id()?;
        let (opening, tuning) = (&Opening::Resume(id.clone()), &state.settings.tuning(None));
        let AgentFiles { env, mcp_servers, findings } = launcher.read_files(&program, tuning, &state.inherited)?;
        // A sandbox could write to the system's temporary folder. And if we are killed, the sidecar empties this one.
        let scratch = dir.client_files();
        let start = LaunchContext {
            cwd,
            opening,
            tuning,
            mcp_servers: &mcp_servers,
            env: &env,
            scratch: &scratch,
            login_method: None,
            is_recognized: false,
        };
        let mut launch = entry.vendor.client(&start, &screen::command(entry.name, dir)?)?;
        launch.warnings.extend(findings.warnings);
        if !state.may_open_empty(id) {
            let hint = "If it is a fork that has had no turn yet, send one first: sidecall prompt NAME TEXT";
            entry.vendor.locate(id, &env).map_err(|failure| failure.with_hint(hint))?;
        }
        let program = entry.program(program.command.as_deref(), &env, cwd)?;
        Ok(Self { program, launch, cwd: cwd.clone(), env, dir: dir.pin()?, marker: state.client_marker(call) })
    }

    /// Call it only once the conversation is free, because a rehearsal may open that.
    pub fn prepare(self) -> Result<VendorClient, Failure> {
        let Self { program, launch, cwd, env, dir, marker } = self;
        let ClientLaunch { mut args, env: changes, files, warnings, rehearsal } = launch;
        let scratch = Scratch::make(dir)?;
        for (path, bytes) in files {
            store::write_private(&path, &bytes)?;
        }
        let env = apply_changes(env, changes);
        if let Some(mut rehearsal) = rehearsal {
            args.extend(rehearsal::run(&mut *rehearsal, &program, &cwd, &env, &marker)?);
        }
        let (path, own_args) = program.split_first().ok_or_else(|| Failure::new(Code::Internal, "no program"))?;
        let mut command = Command::new(path);
        command.args(own_args).args(args).current_dir(cwd).env_clear().envs(env.iter()).env(os::MARKER_VAR, &marker);
        Ok(VendorClient { command, marker, _scratch: scratch, warnings })
    }
}

impl VendorClient {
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
                Sweep::new(&self.marker, None).awaiting_dying().finish();
            }
        }
        child.wait()
    }
}

impl Scratch {
    fn make(dir: SessionDir) -> Result<Self, Failure> {
        dir.clear_client_files();
        let path = dir.client_files();
        match DirBuilder::new().mode(0o700).create(&path) {
            Ok(()) => Ok(Self(dir)),
            Err(error) => Err(Failure::new(Code::StorageFailed, format!("cannot create {}: {error}", path.display()))),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.0.clear_client_files();
    }
}
