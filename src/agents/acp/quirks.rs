//! The ways in which an agent differs from plain ACP that are only data. Behaviour belongs in a dialect's hooks.

use serde_json::Value;

use crate::model::{Capability, NativeId, redact};

/// One agent's row. Write only what differs, and end the row with `..Quirks::NONE`.
#[derive(Clone, Copy)]
pub struct Quirks {
    /// The arguments that make its program speak ACP.
    pub args: &'static [&'static str],
    /// The variables that it is always started with.
    pub env: &'static [(&'static str, &'static str)],
    /// What it can do without advertising it.
    pub has: &'static [Capability],
    /// What it cannot do, although it advertises it or the protocol takes it for granted.
    pub lacks: &'static [Capability],
    /// The version that the real-agent suite runs. Any other is warned of.
    pub tested: Option<Tested>,
    /// The authentication method to try unasked. It must neither start a sign-in nor replace a stored login.
    pub login_method: Option<&'static str>,
    pub fork: Option<ForkMethod>,
    /// The words that, followed by a conversation's id, open it in the vendor's own client.
    pub resume_command: Option<&'static [&'static str]>,
    /// The modes that work, for an agent that lists none.
    pub unlisted_modes: &'static [&'static str],
    /// The mode in which it works and asks first, where the usual names would pick another.
    pub asking_mode: Option<&'static str>,
    /// The flag that chooses its model, for when it offers none over ACP. A change then takes a new process.
    pub model_flag: Option<&'static str>,
    /// It reaches `--add-dir` without ACP's `additionalDirectories`.
    pub reaches_added_dirs: bool,
    /// It is given the servers of `--mcp-config` as it starts, so none is passed over ACP.
    pub gets_servers_at_start: bool,
    /// Returns what to put before a text so that it is not taken for a command. Without this, the commands that the
    /// agent lists decide.
    pub command_escape: Option<fn(&str) -> &'static str>,
    /// Words in the output of a tool call that the agent refused by its own rules.
    pub refusal_words: Option<&'static str>,
    /// In a form, the field NAME plus this suffix takes a free-text answer to the question in the field NAME.
    pub free_text_suffix: Option<&'static str>,
    /// It may send text after it has ended its turn. The driver then needs the timer, so the dialect must not set it.
    pub sends_text_late: bool,
    /// Tells from the `_meta` of a message chunk that it is a notice of the agent's, and no part of the answer.
    pub is_notice: Option<fn(meta: &Value) -> bool>,
    /// A shell call has no input, but its title is the exact command.
    pub command_in_title: bool,
    /// A call's input is whole only once the call is in progress, which may be after its request for permission.
    pub input_follows_request: bool,
    /// What it puts between the names of an MCP server and its tool, if it does not write `mcp__SERVER__TOOL`.
    pub mcp_separator: Option<&'static str>,
    /// A denial ends its turn without an answer, so it is told of the denial and goes on.
    pub stops_at_denial: bool,
    /// The dialect adds up each call's usage, so the tokens and the cost in ACP's own frames are ignored.
    pub dialect_counts_usage: bool,
}

#[derive(Clone, Copy)]
pub struct Tested {
    /// As the agent gives it in `initialize`.
    pub version: &'static str,
    /// What rests on the ways of that version. It completes "sidecall cannot vouch for".
    pub relied_on: &'static str,
}

/// A method that copies a conversation, after which the copy must be resumed like any other.
#[derive(Clone, Copy)]
pub struct ForkMethod {
    pub name: &'static str,
    pub params: fn(source: &NativeId, cwd: &str) -> Value,
}

impl Quirks {
    /// An agent of which nothing is known, not even that its text comes in time.
    pub const NONE: Self = Self {
        args: &[],
        env: &[],
        has: &[],
        lacks: &[],
        tested: None,
        login_method: None,
        fork: None,
        resume_command: None,
        unlisted_modes: &[],
        asking_mode: None,
        model_flag: None,
        reaches_added_dirs: false,
        gets_servers_at_start: false,
        command_escape: None,
        refusal_words: None,
        free_text_suffix: None,
        sends_text_late: true,
        is_notice: None,
        command_in_title: false,
        input_follows_request: false,
        mcp_separator: None,
        stops_at_denial: false,
        dialect_counts_usage: false,
    };
}

impl Tested {
    /// The warning for an agent that gives this `version`, unless it is the tested one.
    pub(super) fn warning(self, version: Option<&str>) -> Option<String> {
        let Self { version: tested, relied_on } = self;
        let found = match version {
            Some(version) if version == tested => return None,
            Some(version) => format!("is version {}", redact::excerpt(version, 100)),
            None => "does not give its version".to_owned(),
        };
        Some(format!("the agent {found} and was tested as {tested}, so sidecall cannot vouch for {relied_on}"))
    }
}
