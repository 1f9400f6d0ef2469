//! Starting the agent and `--notify` commands: their program, environment and files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agent::Agent;
use super::child::Child;
use super::hooks::Hook;
use super::probe::Output;
use crate::agents::{Environment, Launch, Start, env_file, mcp_file, registry};
use crate::model::{Code, Failure, Program};
use crate::session::{Startup, State};
use crate::store::{self, SessionDir};
use crate::{os, wire};

pub(super) struct Launcher {
    pub cwd: PathBuf,
    pinned: BTreeMap<String, String>,
}

impl Launcher {
    pub fn new(state: &State) -> Self {
        Self { cwd: state.cwd.clone(), pinned: state.pinned_env.clone() }
    }

    /// Ours, then what was pinned at launch, then the env file as it is now.
    pub fn environment(&self, program: &Program) -> Result<Environment, Failure> {
        let mut env = registry::with_pinned(Environment::current(), &self.pinned, program.clean_env);
        for (name, value) in program.env_file.as_deref().map(env_file::read).transpose()?.into_iter().flatten() {
            env.set(name, value);
        }
        env.set("PWD", &self.cwd);
        Ok(env)
    }

    /// Starts the agent, or else the probe that must come first, whose output comes back as `probed`.
    pub fn start(
        &self,
        dir: &SessionDir,
        startup: &Startup,
        probed: Option<&str>,
    ) -> Result<(Agent, Option<Output>), Failure> {
        let Startup { marker, program, tuning, opening, headless, warns_of_project } = startup;
        let cwd = &self.cwd;
        self.directory()?;
        let directory = File::open(cwd).ok();
        let known = registry::behind(program)?;
        if tuning.untrusted && !known.vendor.can_distrust() {
            let message = format!("{} cannot be kept from loading the directory's own settings", program.provider);
            return Err(Failure::new(Code::Unsupported, format!("--untrusted is not supported: {message}")));
        }
        let env = self.environment(program)?;
        let mut words = known.program(program.command.as_deref(), &env, cwd)?;
        let mcp_servers = program.mcp_config.as_deref().map(mcp_file::read).transpose()?.unwrap_or_default();
        let scratch = dir.scratch()?;
        let mcp_servers = &mcp_servers;
        let start = Start { cwd, opening, tuning, mcp_servers, env: &env, program: &words, scratch: &scratch };
        let mut output = None;
        let Launch { args, env: changes, files, driver } = match headless {
            Some(turn) => match (known.vendor.probe(turn), probed) {
                (Some(probe), None) => output.insert(Output::default()).launch(&probe),
                (Some(probe), Some(probed)) => (probe.launch)(&start, turn, probed)?,
                (None, _) => known.vendor.headless(&start, turn)?,
            },
            None => known.vendor.live(&start)?,
        };
        for (path, bytes) in files {
            let unwritable =
                |error| Failure::new(Code::StorageFailed, format!("cannot write {}: {error}", path.display()));
            store::write_private(&path, &bytes).map_err(unwritable)?;
        }
        let mut whole_env = env.clone();
        for (name, value) in changes {
            match value {
                Some(value) => whole_env.set(name, value),
                None => whole_env.remove(name),
            }
        }
        words.extend(args);
        let child =
            spawn(&words, cwd, &whole_env, marker).map_err(|message| Failure::new(Code::StartFailed, message))?;
        let is_warned = *warns_of_project && output.is_none();
        let project_settings = if is_warned { known.vendor.project_settings(cwd, &env) } else { Vec::new() };
        let mut agent = Agent::new(child, driver, startup, env, directory);
        if !project_settings.is_empty() {
            agent.warn(self.trust_warning(&project_settings, known.vendor.can_distrust()));
        }
        Ok((agent, output))
    }

    fn trust_warning(&self, files: &[PathBuf], can_distrust: bool) -> String {
        let names: Vec<_> =
            files.iter().map(|file| file.strip_prefix(&self.cwd).unwrap_or(file).to_string_lossy()).collect();
        let remedy = if can_distrust { "--untrusted leaves them out, and " } else { "" };
        format!(
            "the agent loads the project's {}, whose hooks, servers and permissions no approval holds back; \
             {remedy}--untrusted=false silences this",
            names.join(" and ")
        )
    }

    /// Whatever now has the path of the session's directory.
    pub fn directory(&self) -> Result<Metadata, Failure> {
        self.cwd.metadata().ok().filter(Metadata::is_dir).ok_or_else(|| {
            Failure::new(Code::CwdMissing, format!("the session's directory {} is gone", self.cwd.display()))
        })
    }

    /// The command is the user's own, so `--clean-env` does not apply, and it runs even if the env file is at fault.
    pub fn hook(&self, state: &State, command: Vec<String>, input: &Value) -> Hook {
        let program = Program { clean_env: false, ..state.settings.program() };
        let env = self.environment(&program).or_else(|_| self.environment(&Program { env_file: None, ..program }));
        let mut line = Vec::new();
        wire::encode(input, &mut line);
        let words = command.into_iter().map(OsString::from).collect();
        Hook { words, cwd: self.cwd.clone(), env: env.unwrap_or_default(), agent_marker: state.marker(), input: line }
    }
}

pub(super) fn spawn(words: &[OsString], cwd: &Path, env: &Environment, marker: &str) -> Result<Child, String> {
    let (name, args) = words.split_first().ok_or("the command is empty")?;
    let cannot_run = |error: &dyn std::fmt::Display| format!("cannot run {}: {error}", name.display());
    let path = which::which_in(name, env.get("PATH"), cwd).map_err(|error| cannot_run(&error))?;
    let env: Vec<_> = env.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
    let child = os::Program { path: &path, args, cwd, env: &env, marker }.spawn();
    child.map(Child::from).map_err(|error| cannot_run(&error))
}
