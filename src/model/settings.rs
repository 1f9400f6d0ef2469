//! A session's settings, a change to them, and the part of them that an agent process is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Capabilities, Capability, Feature, Kind, NativeId, Provider, Rule, Span, words};

words! {
    #[derive(Default)]
    Mode {
        #[default]
        Ask = "ask",
        Plan = "plan",
    }
}

words! {
    Sandbox {
        ReadOnly = "read-only",
        WorkspaceWrite = "workspace-write",
        Full = "full",
    }
}

words! {
    /// What becomes of an approval that no rule allows.
    OnApproval {
        Ask = "ask",
        Deny = "deny",
        Allow = "allow",
    }
}

words! {
    /// How the next agent process is to get the conversation.
    ContextChoice {
        Resume = "resume",
        Handoff = "handoff",
        Fresh = "fresh",
    }
}

impl ContextChoice {
    pub fn renews_conversation(self) -> bool {
        self != Self::Resume
    }
}

/// The settings that a call names. `None` is no change; an empty text, list or path clears the setting.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub provider: Option<Provider>,
    pub command: Option<Vec<String>>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub sandbox: Option<Sandbox>,
    pub instructions: Option<String>,
    pub title: Option<String>,
    pub mode: Option<Mode>,
    pub on_approval: Option<OnApproval>,
    pub allow: Option<Vec<Rule>>,
    // A keyed `set` is known by the digest of this JSON, so a field that 0.1.0 lacks is left out while it is unset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<Rule>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add_dir: Option<Vec<PathBuf>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untrusted: Option<bool>,
    pub request_ttl: Option<Span>,
    pub idle: Option<Span>,
    pub silence_limit: Option<Span>,
    pub notify: Option<Vec<String>>,
    /// Absolute, like the other paths here: the sidecar has no directory of its own.
    pub mcp_config: Option<PathBuf>,
    pub env_file: Option<PathBuf>,
    pub clean_env: Option<bool>,
    /// For this call only.
    pub context: Option<ContextChoice>,
    /// Not a change but a check: the directory, with links resolved, that the session must have.
    pub cwd: Option<PathBuf>,
    /// Not a change but a check: the conversation that the provider must be on.
    pub native_id: Option<NativeId>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn needs(&self) -> Vec<Feature> {
        let denies = self.deny.as_ref().is_some_and(|rules| !rules.is_empty());
        let adds_dir = self.add_dir.as_ref().is_some_and(|paths| !paths.is_empty());
        Feature::of_settings(denies, adds_dir, self.untrusted == Some(true))
    }

    /// This change as a queued turn is to make it, once a `later` call has named some of the same settings. `current`
    /// is the session's provider after that call. A turn that was sent to another provider stays with it, and keeps
    /// the settings that are that provider's own.
    pub fn overruled_by(&self, later: &Self, current: &Provider) -> Self {
        macro_rules! overrule {
            ($change:ident: $($field:ident)+) => {
                $(if $change.$field.is_some() && later.$field.is_some() {
                    $change.$field.clone_from(&later.$field);
                })+
            };
        }
        let mut change = self.clone();
        overrule!(change: instructions title mode on_approval allow deny add_dir untrusted request_ttl idle
            silence_limit notify mcp_config env_file clean_env);
        if self.provider.as_ref().is_none_or(|provider| provider == current) {
            overrule!(change: command model effort sandbox);
        }
        change
    }

    /// Whether it asks for a new conversation in place of the provider's own.
    pub fn renews_conversation(&self) -> bool {
        self.context.is_some_and(ContextChoice::renews_conversation)
    }
}

/// What is kept for each provider apart, so that none is given another's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub command: Option<Vec<String>>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub sandbox: Option<Sandbox>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub provider: Provider,
    pub profiles: BTreeMap<Provider, Profile>,
    pub instructions: Option<String>,
    pub title: Option<String>,
    pub mode: Mode,
    pub on_approval: OnApproval,
    pub allow: Vec<Rule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<Rule>,
    /// With their links resolved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub add_dir: Vec<PathBuf>,
    /// `None` if the user has not said whether the directory is trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untrusted: Option<bool>,
    pub request_ttl: Span,
    pub idle: Span,
    pub silence_limit: Span,
    pub notify: Option<Vec<String>>,
    pub mcp_config: Option<PathBuf>,
    pub mcp_disabled: BTreeSet<String>,
    pub env_file: Option<PathBuf>,
    pub clean_env: bool,
}

impl Settings {
    pub fn new(provider: Provider) -> Self {
        Self {
            provider,
            profiles: BTreeMap::new(),
            instructions: None,
            title: None,
            mode: Mode::Ask,
            on_approval: OnApproval::Ask,
            allow: Vec::new(),
            deny: Vec::new(),
            add_dir: Vec::new(),
            untrusted: None,
            request_ttl: Span::seconds(12 * 3600),
            idle: Span::seconds(30 * 60),
            silence_limit: Span::seconds(30 * 60),
            notify: None,
            mcp_config: None,
            mcp_disabled: BTreeSet::new(),
            env_file: None,
            clean_env: false,
        }
    }

    pub fn changed(&self, change: &Change) -> Self {
        fn set<T: Clone>(setting: &mut T, new: &Option<T>) {
            if let Some(new) = new {
                setting.clone_from(new);
            }
        }
        fn set_or_clear<T: Clone + Default + PartialEq>(setting: &mut Option<T>, new: &Option<T>) {
            if let Some(new) = new {
                *setting = (*new != T::default()).then(|| new.clone());
            }
        }

        let mut next = self.clone();
        set(&mut next.provider, &change.provider);
        let profile = next.profiles.entry(next.provider.clone()).or_default();
        set_or_clear(&mut profile.command, &change.command);
        set_or_clear(&mut profile.model, &change.model);
        set_or_clear(&mut profile.effort, &change.effort);
        profile.sandbox = change.sandbox.or(profile.sandbox);
        next.profiles.retain(|_, profile| *profile != Profile::default());
        set_or_clear(&mut next.instructions, &change.instructions);
        set_or_clear(&mut next.title, &change.title);
        set(&mut next.mode, &change.mode);
        set(&mut next.on_approval, &change.on_approval);
        set(&mut next.allow, &change.allow);
        set(&mut next.deny, &change.deny);
        set(&mut next.add_dir, &change.add_dir);
        next.untrusted = change.untrusted.or(next.untrusted);
        set(&mut next.request_ttl, &change.request_ttl);
        set(&mut next.idle, &change.idle);
        set(&mut next.silence_limit, &change.silence_limit);
        set_or_clear(&mut next.notify, &change.notify);
        set_or_clear(&mut next.mcp_config, &change.mcp_config);
        set_or_clear(&mut next.env_file, &change.env_file);
        set(&mut next.clean_env, &change.clean_env);
        next
    }

    /// The current provider's own settings.
    pub fn profile(&self) -> Profile {
        self.profiles.get(&self.provider).cloned().unwrap_or_default()
    }

    pub fn program(&self) -> Program {
        Program {
            provider: self.provider.clone(),
            command: self.profile().command,
            mcp_config: self.mcp_config.clone(),
            env_file: self.env_file.clone(),
            clean_env: self.clean_env,
        }
    }

    pub fn needs(&self) -> Vec<Feature> {
        Feature::of_settings(!self.deny.is_empty(), !self.add_dir.is_empty(), self.is_untrusted())
    }

    /// A warning if these settings have deny rules in place of `earlier` ones, which their author may think still hold.
    pub fn replaced_denials(&self, earlier: &[Rule]) -> Option<String> {
        let gone: Vec<_> = earlier.iter().filter(|rule| !self.deny.contains(rule)).map(Rule::to_string).collect();
        (!gone.is_empty() && !self.deny.is_empty())
            .then(|| format!("deny rules replace the earlier ones, so these no longer apply: {}", gone.join(", ")))
    }

    pub fn is_untrusted(&self) -> bool {
        self.untrusted == Some(true)
    }

    pub fn tuning(&self, schema: Option<Value>) -> Tuning {
        let Profile { model, effort, sandbox, .. } = self.profile();
        Tuning {
            model,
            effort,
            sandbox,
            instructions: self.instructions.clone(),
            mode: self.mode,
            mcp_disabled: self.mcp_disabled.clone(),
            untrusted: self.is_untrusted(),
            add_dirs: self.add_dir.clone(),
            denied_kinds: self.deny.iter().map(|rule| rule.kind).collect(),
            schema,
        }
    }

    /// Whether an agent that runs with these settings also runs with `other`.
    pub fn has_same_agent(&self, other: &Self) -> bool {
        self.program() == other.program() && self.tuning(None).serves(other)
    }

    /// The flag of the first setting in use that an agent with these capabilities lacks.
    pub fn unsupported_by(&self, capabilities: &Capabilities) -> Option<&'static str> {
        let profile = self.profile();
        let needs = [
            (profile.model.is_some(), Capability::Model, "--model"),
            (profile.effort.is_some(), Capability::Effort, "--effort"),
            (profile.sandbox.is_some(), Capability::Sandbox, "--sandbox"),
            (self.instructions.is_some(), Capability::Instructions, "--instructions"),
            (self.mode == Mode::Plan, Capability::Plan, "--mode plan"),
            (self.mcp_config.is_some(), Capability::Mcp, "--mcp-config"),
        ];
        needs.into_iter().find(|(used, needed, _)| *used && !capabilities.contains(needed)).map(|(.., flag)| flag)
    }
}

/// The settings that only a new process can change.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub provider: Provider,
    pub command: Option<Vec<String>>,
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
    pub schema: Option<Value>,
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
