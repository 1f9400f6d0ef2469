//! What each setting means for the agent: whether it takes a new process, is part of the tuning, or needs a capability.
//!
//! The patterns here name every setting and have no `..`, so that a new setting does not compile until it is placed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::on_limit::Fallback;
use super::table::{Profile, Settings};
use super::values::{Mode, Sandbox};
use crate::model::{Capabilities, Capability, Kind, Provider};

impl Settings {
    /// The settings that only a new agent process can change.
    pub fn program(&self) -> Program {
        let Profile { command, model: _, effort: _, sandbox: _, login_method } = self.profile();
        let Self {
            provider,
            driven_as,
            profiles: _,
            instructions: _,
            title: _,
            mode: _,
            on_approval: _,
            allow: _,
            deny: _,
            add_dir: _,
            untrusted: _,
            request_ttl: _,
            idle: _,
            silence_limit: _,
            notify: _,
            mcp_config,
            mcp_disabled: _,
            env_file,
            clean_env,
            on_limit: _,
            budget: _,
            check: _,
            tries: _,
            turn_budget: _,
        } = self;
        Program {
            provider: driven_as.as_ref().unwrap_or(provider).clone(),
            command,
            login_method,
            mcp_config: mcp_config.clone(),
            env_file: env_file.clone(),
            clean_env: *clean_env,
        }
    }

    /// The settings that the driver is told.
    pub fn tuning(&self, schema: Option<Arc<Value>>) -> Tuning {
        let Profile { command: _, model, effort, sandbox, login_method: _ } = self.profile();
        let Self {
            provider: _,
            driven_as: _,
            profiles: _,
            instructions,
            title: _,
            mode,
            on_approval: _,
            allow: _,
            deny,
            add_dir,
            untrusted: _,
            request_ttl: _,
            idle: _,
            silence_limit: _,
            notify: _,
            mcp_config: _,
            mcp_disabled,
            env_file: _,
            clean_env: _,
            on_limit: _,
            budget: _,
            check: _,
            tries: _,
            turn_budget: _,
        } = self;
        Tuning {
            model,
            effort,
            sandbox,
            instructions: instructions.clone(),
            mode: *mode,
            mcp_disabled: mcp_disabled.clone(),
            untrusted: self.untrusted(),
            add_dirs: add_dir.clone(),
            denied_kinds: deny.iter().map(|rule| rule.kind).collect(),
            schema,
        }
    }

    /// The flag of the first setting in use that an agent with these capabilities lacks.
    pub fn unsupported_by(&self, capabilities: &Capabilities) -> Option<&'static str> {
        let Profile { command: _, model, effort, sandbox, login_method: _ } = self.profile();
        let Self {
            provider: _,
            driven_as: _,
            profiles: _,
            instructions,
            title: _,
            mode,
            on_approval: _,
            allow: _,
            deny: _,
            add_dir: _,
            untrusted: _,
            request_ttl: _,
            idle: _,
            silence_limit: _,
            notify: _,
            mcp_config,
            mcp_disabled: _,
            env_file: _,
            clean_env: _,
            on_limit: _,
            budget: _,
            check: _,
            tries: _,
            turn_budget: _,
        } = self;
        let needs = [
            (model.is_some(), Capability::Model, "--model"),
            (effort.is_some(), Capability::Effort, "--effort"),
            (sandbox.is_some(), Capability::Sandbox, "--sandbox"),
            (instructions.is_some(), Capability::Instructions, "--instructions"),
            (*mode == Mode::Plan, Capability::Plan, "--mode plan"),
            (mcp_config.is_some(), Capability::Mcp, "--mcp-config"),
        ];
        needs.into_iter().find(|(used, needed, _)| *used && !capabilities.contains(needed)).map(|(.., flag)| flag)
    }

    /// These settings while `fallback` stands in. It is never looser than the session, nor than its own table.
    pub fn with_fallback(&self, fallback: &Fallback) -> Self {
        let Fallback {
            name,
            provider,
            command,
            model,
            effort,
            sandbox,
            instructions,
            mcp_config,
            env_file,
            deny,
            untrusted,
            clean_env,
            login_method,
        } = fallback.clone();
        let mut settings = self.clone();
        // Another command or env file may keep conversations elsewhere, so such an agent has one under its own name.
        let has_own_store = command.is_some() || env_file.is_some();
        settings.provider = if has_own_store { name } else { provider.clone() };
        let known = self.profiles.get(&provider).cloned().unwrap_or_default();
        let confining = self.profile().sandbox.filter(|sandbox| *sandbox != Sandbox::Full);
        let profile = Profile {
            command: command.or(known.command),
            model: model.or(known.model),
            effort: effort.or(known.effort),
            sandbox: sandbox.or(known.sandbox).into_iter().chain(confining).min(),
            login_method: login_method.or(known.login_method),
        };
        settings.profiles.insert(settings.provider.clone(), profile);
        settings.driven_as = Some(provider);
        settings.instructions = instructions.or(settings.instructions);
        settings.mcp_config = mcp_config.or(settings.mcp_config);
        settings.env_file = env_file.or(settings.env_file);
        settings.deny.extend(deny);
        settings.untrusted = untrusted.then_some(true).or(settings.untrusted);
        settings.clean_env |= clean_env;
        settings
    }

    /// Whether an agent that runs with these settings also runs with `other`.
    pub fn has_same_agent(&self, other: &Self) -> bool {
        self.program() == other.program() && self.tuning(None).serves(other)
    }
}

/// The settings that only a new process can change.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub provider: Provider,
    pub command: Option<Vec<String>>,
    pub login_method: Option<String>,
    pub mcp_config: Option<PathBuf>,
    pub env_file: Option<PathBuf>,
    pub clean_env: bool,
}

/// The settings that a driver applies at the start, and may be able to change in a live agent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tuning {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub sandbox: Option<Sandbox>,
    pub instructions: Option<String>,
    pub mode: Mode,
    /// MCP servers that are switched off for this session, be they ours or the user's.
    pub mcp_disabled: BTreeSet<String>,
    /// The directory's own hooks, MCP servers and agent settings must not be loaded.
    pub untrusted: bool,
    /// More directories that the agent is to treat as its own.
    pub add_dirs: Vec<PathBuf>,
    /// The kinds that deny rules name. No call of these may run without `Asked` or `Screen`. A driver that cannot
    /// see to that emits a `Warning` that says what runs unasked.
    pub denied_kinds: BTreeSet<Kind>,
    /// The JSON Schema that the coming turns' answers must fit.
    pub schema: Option<Arc<Value>>,
}

impl Tuning {
    /// Whether this tuning is what `settings` ask for, apart from the schema and the denied kinds. Those two are set as
    /// each turn is dispatched, so that a new deny rule never has to wait for the running turn.
    pub fn serves(&self, settings: &Settings) -> bool {
        *self == Self { denied_kinds: self.denied_kinds.clone(), ..settings.tuning(self.schema.clone()) }
    }

    /// What to add to a prompt for an agent that has no structured output of its own.
    pub fn schema_instruction(&self) -> Option<String> {
        let schema = self.schema.as_ref()?;
        Some(format!("Your last message must be one JSON value and nothing else. It must fit this schema:\n{schema}"))
    }
}
