//! The ways in which an agent differs from plain ACP that are only data. Behaviour belongs in a dialect's hooks.

use serde_json::Value;

use crate::model::{Capability, NativeId};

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
    /// The authentication method that takes up stored credentials, if the agent waits to be told.
    pub login_method: Option<&'static str>,
    pub fork: Option<ForkMethod>,
    /// The words that, followed by a conversation's id, open it in the vendor's own client.
    pub resume_command: Option<&'static [&'static str]>,
    /// The modes that work, for an agent that lists none.
    pub unlisted_modes: &'static [&'static str],
    /// It reaches `--add-dir` without ACP's `additionalDirectories`.
    pub reaches_added_dirs: bool,
    /// Returns what to put before a text so that it is not taken for a command. Without this, the commands that the
    /// agent lists decide.
    pub command_escape: Option<fn(&str) -> &'static str>,
    /// Words in the output of a tool call that the agent refused by its own rules.
    pub refusal_words: Option<&'static str>,
    /// It may send text after it has ended its turn. The driver then needs the timer, so the dialect must not set it.
    pub sends_text_late: bool,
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
        login_method: None,
        fork: None,
        resume_command: None,
        unlisted_modes: &[],
        reaches_added_dirs: false,
        command_escape: None,
        refusal_words: None,
        sends_text_late: true,
    };
}
