//! The settings, spelt the same as flags and as keys of the config file.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{Args, ValueHint};
use serde::{Deserialize, Deserializer};

use super::rules::{DenyRule, RuleOrNone};
use super::{config, one_of};
use crate::agents::{env_file, mcp_file, registry};
use crate::cli::invocation::Invocation;
use crate::model::{Change, Code, ContextChoice, Failure, Mode, OnApproval, Provider, Rule, Sandbox, Span};

#[derive(Args, Deserialize, Clone, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Settings (they stay until changed; '' clears one)")]
pub struct SettingFlags {
    /// claude, codex, kimi, grok, cursor, demo, a known ACP agent, or an agent named in config.toml
    #[arg(long, short, value_name = "P")]
    pub provider: Option<Provider>,
    /// Any ACP agent's command; with --provider, what stands for that program. Never run by a shell
    #[arg(long, value_name = "CMD", value_hint = ValueHint::CommandString)]
    pub command: Option<Words>,
    /// The model; see: sidecall inspect NAME models
    #[arg(long, short, value_name = "M")]
    pub model: Option<String>,
    /// How hard the model thinks, in the agent's own words
    #[arg(long, value_name = "E")]
    pub effort: Option<String>,
    /// Standing instructions, added to the agent's own
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    instructions: Option<String>,
    /// A title for the session
    #[arg(long, value_name = "T")]
    title: Option<String>,
    /// Ask before acting, or only plan [default: ask]
    #[arg(long, value_parser = one_of::<Mode>(Mode::WORDS))]
    mode: Option<Mode>,
    /// The agent's own sandbox, where it has one
    #[arg(long, value_parser = one_of::<Sandbox>(Sandbox::WORDS))]
    sandbox: Option<Sandbox>,
    /// What becomes of an approval that no rule allows [default: ask]
    #[arg(long, value_name = "POLICY", value_parser = one_of::<OnApproval>(OnApproval::WORDS))]
    #[serde(alias = "on_approval")]
    on_approval: Option<OnApproval>,
    /// Allow KIND[:GLOB] unasked, KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules
    #[arg(long, value_name = "RULE")]
    allow: Option<Vec<RuleOrNone>>,
    /// Refuse KIND[:GLOB], whatever --allow and --on-approval say; none clears the rules
    #[arg(long, value_name = "RULE")]
    deny: Option<Vec<DenyRule>>,
    /// One more directory that counts as inside, for the rules and for the agent
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    #[serde(alias = "add_dir")]
    add_dir: Option<Vec<String>>,
    /// Load none of the directory's own hooks, MCP servers or agent settings, and let no prompt attach a file
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    untrusted: Option<bool>,
    /// Deny or dismiss a request that has waited this long [default: 12h]
    #[arg(long, value_name = "D")]
    #[serde(alias = "request_ttl", deserialize_with = "span")]
    request_ttl: Option<Span>,
    /// Sleep after this long with nothing to do [default: 30m]
    #[arg(long, value_name = "D")]
    #[serde(deserialize_with = "span")]
    idle: Option<Span>,
    /// Fail a turn whose agent sends nothing for this long [default: 30m]
    #[arg(long, value_name = "D")]
    #[serde(alias = "silence_limit", deserialize_with = "span")]
    silence_limit: Option<Span>,
    /// Run this for each request and each ending, with the turn's JSON on stdin
    #[arg(long, value_name = "CMD", value_hint = ValueHint::CommandString)]
    notify: Option<Words>,
    /// A JSON file of mcpServers, read at each start of the agent
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "mcp_config")]
    mcp_config: Option<String>,
    /// NAME=value lines for the agent's environment, read at each start and never stored
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(alias = "env_file")]
    env_file: Option<String>,
    /// Pass on only HOME, PATH, the locale and a few more variables
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[serde(alias = "clean_env")]
    clean_env: Option<bool>,
}

#[derive(Args)]
pub struct SessionFlags {
    /// The directory that the agent works in, for life [default: the current one]
    #[arg(long, short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,
    /// How the next agent process gets the conversation; for this call only
    #[arg(long, value_name = "HOW", value_parser = one_of::<ContextChoice>(ContextChoice::WORDS))]
    context: Option<ContextChoice>,
    #[command(flatten)]
    settings: SettingFlags,
}

impl SessionFlags {
    /// The change that the flags ask for, with a named agent spelt out and the files that it names checked.
    pub fn change(&self, invocation: &mut Invocation) -> Result<Change, Failure> {
        let mut change = self.settings.change(Path::new("."))?;
        match &self.settings.provider {
            Some(name) if registry::find(name).is_err() => change = over(change, config::Config::load()?.agent(name)?),
            Some(name) => change.provider = Some(name.clone()),
            None if self.settings.names_a_command() => change.provider = registry::BY_COMMAND.parse().ok(),
            None => {}
        }
        check_files(&change)?;
        invocation.warn_of_rules(change.allow.iter().flatten());
        Ok(Change { context: self.context, cwd: self.cwd.as_deref().map(directory).transpose()?, ..change })
    }
}

impl SettingFlags {
    pub fn names_a_command(&self) -> bool {
        self.command.as_ref().is_some_and(|words| !words.0.is_empty())
    }

    pub fn denials(&self) -> Option<Vec<Rule>> {
        self.deny.as_ref().map(|rules| RuleOrNone::kept(rules.iter().map(|rule| &rule.0)))
    }

    /// All but the provider, which may be a named agent. Relative paths start at `base`.
    pub fn change(&self, base: &Path) -> Result<Change, Failure> {
        let Self { model, effort, instructions, title, .. } = self.clone();
        let Self { mode, sandbox, on_approval, request_ttl, idle, silence_limit, clean_env, untrusted, .. } = *self;
        let path = |path: &Option<String>| path.as_deref().map(|path| anchored(path, base)).transpose();
        Ok(Change {
            command: self.command.as_ref().map(|words| words.anchored(base)),
            notify: self.notify.as_ref().map(|words| words.anchored(base)),
            allow: self.allow.as_ref().map(RuleOrNone::kept),
            deny: self.denials(),
            add_dir: self.add_dir.as_deref().map(|paths| added_directories(paths, base)).transpose()?,
            untrusted,
            mcp_config: path(&self.mcp_config)?,
            env_file: path(&self.env_file)?,
            model,
            effort,
            instructions,
            title,
            mode,
            sandbox,
            on_approval,
            request_ttl,
            idle,
            silence_limit,
            clean_env,
            ..Change::default()
        })
    }
}

/// Each setting of `upper`, or else that of `lower`.
pub fn over(upper: Change, lower: Change) -> Change {
    macro_rules! either {
        ($($field:ident)+) => { Change { $($field: upper.$field.or(lower.$field)),+ } };
    }
    either!(provider command model effort sandbox instructions title mode on_approval allow deny add_dir untrusted request_ttl idle
        silence_limit notify mcp_config env_file clean_env context cwd native_id)
}

/// A file that the agent's start would refuse is refused now, while nothing has happened.
pub fn check_files(change: &Change) -> Result<(), Failure> {
    let named = |path: &&PathBuf| !path.as_os_str().is_empty();
    for path in change.env_file.iter().chain(&change.mcp_config).filter(named) {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
            || path.starts_with("/dev") && !path.starts_with("/dev/shm")
        {
            let message = format!("{} is not a plain file, so it cannot be read at each start", path.display());
            return Err(Failure::new(Code::InvalidInput, message).with_hint("Save it as a file, and name that"));
        }
    }
    change.env_file.iter().filter(named).try_for_each(|path| env_file::read(path).map(drop))?;
    change.mcp_config.iter().filter(named).try_for_each(|path| mcp_file::read(path).map(drop))
}

/// A directory with its links resolved.
pub fn directory(path: &Path) -> Result<PathBuf, Failure> {
    let cause = match path.canonicalize() {
        Ok(real) if real.to_str().is_none() => "its path is not UTF-8".to_owned(),
        Ok(real) if real.is_dir() => return Ok(real),
        Ok(_) => "it is not a directory".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Failure::new(Code::InvalidInput, format!("the agent cannot work in {}: {cause}", path.display()))
        .with_hint("Name a directory that exists: --cwd DIR"))
}

/// The empty path clears those before it.
fn added_directories(paths: &[String], base: &Path) -> Result<Vec<PathBuf>, Failure> {
    let hint = "Name a directory that exists: --add-dir DIR";
    let kept = paths.rsplit(String::is_empty).take(1).flatten();
    kept.map(|path| directory(&anchored(path, base)?).map_err(|failure| failure.with_hint(hint))).collect()
}

/// An absolute path, since a sidecar has no directory of its own. The empty path stays, and clears the setting.
fn anchored(path: &str, base: &Path) -> Result<PathBuf, Failure> {
    let whole = match (path.strip_prefix("~/"), std::env::home_dir()) {
        _ if path.is_empty() => return Ok(PathBuf::new()),
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    };
    std::path::absolute(whole).ok().filter(|whole| whole.to_str().is_some()).ok_or_else(|| {
        Failure::new(Code::InvalidInput, format!("cannot tell where {path} is")).with_hint("Give its absolute path")
    })
}

/// A command, split as a shell would split it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Words(Vec<String>);

impl Words {
    /// `./agent` is the one that the user can see from here, wherever the session works.
    fn anchored(&self, base: &Path) -> Vec<String> {
        let mut words = self.0.clone();
        if let Some(program) = words.first_mut().filter(|program| program.contains('/'))
            && let Some(path) = anchored(program, base).ok().filter(|path| path.exists())
        {
            *program = path.to_string_lossy().into_owned();
        }
        words
    }
}

impl FromStr for Words {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        shell_words::split(line).map(Self).map_err(|error| error.to_string())
    }
}

impl TryFrom<String> for Words {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        line.parse()
    }
}

/// In the config file, plain seconds need no quotes.
fn span<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Span>, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.parse().map(Some).map_err(serde::de::Error::custom)
}
