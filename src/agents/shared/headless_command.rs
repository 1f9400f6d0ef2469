//! The command line of a vendor's headless command, which continues a conversation by one turn. Reading its output is
//! up to each driver. Exit 0 proves nothing, so a turn completes only if that output says so.

use std::ffi::OsString;
use std::time::Duration;

use serde_json::Value;

use super::mcp;
use crate::agents::LaunchContext;
use crate::model::{Code, Failure, Headless, NativeId, Opening, Tuning, TurnEnd, limits, redact};

/// How long a command whose turn is over may take to save the conversation and exit.
pub const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// The settings that only a live protocol can carry, each with whether `tuning` has it.
pub fn live_settings(tuning: &Tuning) -> [(bool, &'static str); 4] {
    [
        (tuning.effort.is_some(), "--effort"),
        (tuning.sandbox.is_some(), "--sandbox"),
        (tuning.instructions.is_some(), "--instructions"),
        (!tuning.denied_kinds.is_empty(), "way to keep --deny rules"),
    ]
}

/// The conversation to continue, unless the turn needs something that the command `lacks`.
pub fn conversation<'a>(
    vendor: &str,
    start: &LaunchContext<'a>,
    turn: &Headless,
    lacks: &[(bool, &str)],
) -> Result<&'a NativeId, Failure> {
    let has_servers = mcp::enabled(start.mcp_servers, &start.tuning.mcp_disabled).next().is_some();
    let always = [(turn.cloud_env.is_some(), "--cloud-env"), (has_servers, "--mcp-config")];
    let message = match (always.iter().chain(lacks).find(|(used, _)| *used), start.opening) {
        (None, Opening::Resume(id)) => return Ok(id),
        (None, _) => format!("{vendor}'s headless command can only continue a conversation, and there is none yet"),
        (Some((_, flag)), _) => format!("{vendor}'s headless command has no {flag}"),
    };
    Err(Failure::new(Code::Unsupported, message))
}

/// The turn's text as an argument, after an `escape` that keeps it from being read as an option or a command.
pub fn prompt_argument(
    vendor: &str,
    start: &LaunchContext<'_>,
    turn: &Headless,
    escape: &str,
) -> Result<OsString, Failure> {
    let schema = start.tuning.schema_instruction().map(|instruction| format!("\n\n{instruction}"));
    let prompt = format!("{escape}{}{}", turn.text, schema.unwrap_or_default());
    let (length, limit) = (prompt.len(), limits::ARGV_PROMPT_BYTES);
    if length > limit {
        let message =
            format!("{vendor} takes a headless prompt as an argument, of {limit} bytes at most, not {length}");
        return Err(Failure::new(Code::TooLarge, message));
    }
    Ok(prompt.into())
}

/// A failure if the command says that it was on another conversation than `ours`.
pub fn wrong_conversation(ours: &NativeId, named: &Value) -> Option<TurnEnd> {
    let other = redact::excerpt(named.as_str().filter(|named| *named != ours.as_str())?, 200);
    let message = format!("asked to continue the conversation {ours}, the agent used {other} instead");
    Some(TurnEnd::Failed(Failure::new(Code::ConversationLost, message)))
}
