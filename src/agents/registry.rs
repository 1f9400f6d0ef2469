//! The providers that we know by name, and how their programs are found.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::acp::Plain;
use super::vendors::{claude, codex, cursor, grok, kimi};
use super::{Environment, Vendor};
use crate::model::{Capability, Code, Failure, Program, Provider};

/// The provider of a session that has `--command` and no `--provider`.
pub const BY_COMMAND: &str = "acp";
pub const DEMO: &str = "demo";
/// The hidden verb by which our own binary becomes the demo agent.
pub const DEMO_VERB: &str = "__demo";
const CURSOR: &str = "cursor";

pub struct ProviderEntry {
    pub name: &'static str,
    /// The names that its program goes by on PATH, the likeliest first.
    pub programs: &'static [&'static str],
    /// The variable that moves its files, if it has one.
    pub home_variable: Option<&'static str>,
    pub vendor: &'static dyn Vendor,
}

pub static PROVIDERS: &[ProviderEntry] = &[
    ProviderEntry {
        name: "claude",
        programs: &["claude"],
        home_variable: Some(claude::HOME_VARIABLE),
        vendor: &claude::Claude,
    },
    ProviderEntry {
        name: "codex",
        programs: &["codex"],
        home_variable: Some(codex::HOME_VARIABLE),
        vendor: &codex::Codex,
    },
    ProviderEntry { name: "kimi", programs: &["kimi"], home_variable: Some(kimi::HOME_VARIABLE), vendor: &kimi::Kimi },
    ProviderEntry { name: "grok", programs: &["grok"], home_variable: Some(grok::HOME_VARIABLE), vendor: &grok::Grok },
    ProviderEntry {
        name: CURSOR,
        programs: &["cursor-agent", "agent"],
        home_variable: Some(cursor::HOME_VARIABLE),
        vendor: &cursor::Cursor,
    },
    plain("gemini", &["gemini"], &Plain::new(&["--acp"])),
    plain("opencode", &["opencode"], &Plain::new(&["acp"])),
    plain("copilot", &["copilot"], &Plain::new(&["--acp", "--stdio"])),
    plain("qwen", &["qwen"], &Plain::new(&["--acp"])),
    plain("droid", &["droid"], &Plain::new(&["exec", "--output-format", "acp"])),
    plain("devin", &["devin"], &Plain::new(&["acp"])),
    plain("openclaw", &["openclaw"], &Plain::new(&["acp"])),
    plain("pi", &["pi-acp"], &Plain::new(&[])),
    plain("kiro", &["kiro-cli-chat"], &Plain::new(&["acp"])),
    plain("kilo", &["kilo"], &Plain::new(&["acp"])),
    plain("junie", &["junie"], &Plain::new(&["--acp=true"])),
    plain("qoder", &["qodercli"], &Plain::new(&["--acp"])),
    plain("iflow", &["iflow"], &Plain::new(&["--experimental-acp"])),
    plain("trae", &["traecli"], &Plain::new(&["acp", "serve"])),
    plain("poolside", &["pool"], &Plain::new(&["acp"])),
    plain("fast-agent", &["fast-agent-mcp"], &Plain::new(&["acp"])),
    plain(BY_COMMAND, &[], &Plain::new(&[])),
    plain(
        DEMO,
        &[],
        &Plain::ours(&[DEMO_VERB], &[Capability::Mcp, Capability::InspectMcp, Capability::InspectContext]),
    ),
];

/// An ACP agent that needs no dialect.
const fn plain(name: &'static str, programs: &'static [&'static str], vendor: &'static Plain) -> ProviderEntry {
    ProviderEntry { name, programs, home_variable: None, vendor }
}

pub fn find(provider: &Provider) -> Result<&'static ProviderEntry, Failure> {
    PROVIDERS.iter().find(|entry| entry.name == provider.as_str()).ok_or_else(|| {
        let names: Vec<_> = PROVIDERS.iter().map(|entry| entry.name).collect();
        Failure::new(Code::Usage, format!("there is no provider {provider}; there are: {}", names.join(", ")))
            .with_hint("Any other ACP agent runs by its command: sidecall launch NAME --command 'PROGRAM ARGS'")
    })
}

/// What a new session keeps of its caller's environment, so that cron finds the same agent and conversations.
pub fn pinned(env: &Environment) -> BTreeMap<String, String> {
    let of_vendors = PROVIDERS.iter().flat_map(|entry| entry.home_variable.map(str::to_owned));
    let names = of_vendors.chain(PROVIDERS.iter().map(ProviderEntry::program_variable)).chain(["PATH".to_owned()]);
    names.filter_map(|name| Some((name.clone(), env.get(&name)?.to_str()?.to_owned()))).collect()
}

/// `env`, cleaned if asked, as the session pinned it. A vendor's home that was unset then is unset now; a program
/// that the caller names wins, so that one that has moved can be found again.
pub fn with_pinned(env: Environment, pinned: &BTreeMap<String, String>, clean: bool) -> Environment {
    let named = PROVIDERS
        .iter()
        .map(ProviderEntry::program_variable)
        .filter_map(|name| Some((env.get(&name)?.to_owned(), name)));
    let named: Vec<_> = named.collect();
    let mut env = if clean { env.cleaned() } else { env };
    PROVIDERS.iter().filter_map(|entry| entry.home_variable).for_each(|name| env.remove(name));
    pinned.iter().for_each(|(name, value)| env.set(name, value));
    named.into_iter().for_each(|(value, name)| env.set(name, value));
    env
}

/// The row that drives a program. A name that is not ours is a configured agent, which speaks plain ACP.
pub fn for_program(program: &Program) -> Result<&'static ProviderEntry, Failure> {
    let by_command = PROVIDERS.iter().find(|entry| entry.name == BY_COMMAND && program.command.is_some());
    find(&program.provider).or_else(|unknown| by_command.ok_or(unknown))
}

impl ProviderEntry {
    /// `SIDECALL_<P>_BIN`.
    pub fn program_variable(&self) -> String {
        format!("SIDECALL_{}_BIN", self.name.to_ascii_uppercase().replace('-', "_"))
    }

    /// Where its own program is installed.
    pub fn installed(&self, env: &Environment, cwd: &Path) -> Result<PathBuf, Failure> {
        if self.name == DEMO {
            // Its file is gone once an upgrade has replaced it.
            let file = std::env::current_exe().ok().filter(|file| file.exists());
            return (file.map_or_else(crate::os::own_program, Ok))
                .map_err(|error| Failure::new(Code::AgentNotFound, format!("cannot find our own program: {error}")));
        }
        let variable = self.program_variable();
        let found = match env.get(&variable) {
            Some(program) => which::which_in(program, env.get("PATH"), cwd)
                .map_err(|_| format!("{variable} names {}, which cannot be run", program.display())),
            None => {
                (self.programs.iter().flat_map(|program| which::which_in_all(program, env.get("PATH"), cwd)).flatten())
                    .find(|path| self.name != CURSOR || cursor::is_its_program(path))
                    .ok_or_else(|| match self.programs.first() {
                        Some(program) => format!("{program} is not on PATH, and {variable} is not set"),
                        None => format!("the provider {} needs --command", self.name),
                    })
            }
        };
        found.map_err(|message| Failure::new(Code::AgentNotFound, message))
    }

    /// The words that start it, up to the vendor's own arguments.
    pub fn program(&self, command: Option<&[String]>, env: &Environment, cwd: &Path) -> Result<Vec<OsString>, Failure> {
        let Some((program, args)) = command.and_then(<[String]>::split_first) else {
            return Ok(vec![self.installed(env, cwd)?.into()]);
        };
        let path = which::which_in(program, env.get("PATH"), cwd).map_err(|_| {
            Failure::new(Code::AgentNotFound, format!("--command names {program}, which is not a program on PATH"))
        })?;
        Ok(std::iter::once(path.into()).chain(args.iter().map(OsString::from)).collect())
    }
}
