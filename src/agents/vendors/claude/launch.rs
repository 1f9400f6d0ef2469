//! The command line and the environment of Claude Code.

use std::ffi::OsString;

use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::driver::ClaudeDriver;
use super::files::{ClaudeHome, checked_id};
use super::project::USER_SETTINGS_ONLY;
use super::settings::mode_name;
use crate::agents::{Launch, LaunchContext};
use crate::model::{Code, Failure, NativeId, Opening, Tuning};

pub const ARGUMENTS: [&str; 7] = [
    "-p",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--include-hook-events",
    "--permission-prompt-tool=stdio",
];
/// What a caller inherits when it is itself a tool of Claude Code. They describe that session, not ours.
const INHERITED: [&str; 7] = [
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
];
/// Outranks an effort that is set in any other way.
const EFFORT_VARIABLE: &str = "CLAUDE_CODE_EFFORT_LEVEL";

/// Instructions, schema and MCP servers go over stdin: argv is public, and a file is out of a container's reach.
pub fn launch(start: &LaunchContext<'_>) -> Result<Launch, Failure> {
    let mut args: Vec<OsString> = ARGUMENTS.map(Into::into).into();
    args.extend(common_arguments(start.tuning)?);
    let (id, opening) = opening(start.opening)?;
    args.extend(opening.into_iter().map(Into::into));
    let settings = settings(start.tuning);
    if !settings.is_empty() {
        args.extend(["--settings".into(), Value::from(settings).to_string().into()]);
    }
    let mut env = inherited_variables(start.tuning);
    env.push(("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING".into(), Some("true".into())));
    env.push(("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), Some("1".into())));
    let transcript = ClaudeHome::of(start.env).and_then(|home| home.transcript(&id, start.cwd, start.opening));
    Ok(Launch { args, env, files: Vec::new(), driver: Box::new(ClaudeDriver::new(id, transcript, start)) })
}

/// The arguments that confine a live agent and the terminal client alike.
pub fn common_arguments(tuning: &Tuning) -> Result<Vec<OsString>, Failure> {
    if tuning.sandbox.is_some() {
        return Err(Failure::new(Code::Unsupported, "Claude Code has no --sandbox"));
    }
    let mut args: Vec<OsString> = ["--permission-mode", mode_name(tuning.mode)].map(Into::into).into();
    args.extend(tuning.untrusted.then(|| USER_SETTINGS_ONLY.into()));
    args.extend(tuning.add_dirs.iter().flat_map(|folder| ["--add-dir".into(), folder.into()]));
    Ok(args)
}

/// What goes in `--settings`. Claude Code's own switch for a server would be saved in the user's configuration.
pub fn settings(tuning: &Tuning) -> Map<String, Value> {
    let denied: Vec<_> = tuning.mcp_disabled.iter().map(|name| json!({"serverName": name})).collect();
    (!denied.is_empty()).then(|| ("deniedMcpServers".to_owned(), denied.into())).into_iter().collect()
}

/// The removal of each variable that would speak for another session, or outrank ours.
pub fn inherited_variables(tuning: &Tuning) -> Vec<(OsString, Option<OsString>)> {
    let names = INHERITED.into_iter().chain(tuning.effort.as_ref().map(|_| EFFORT_VARIABLE));
    names.map(|name| (name.into(), None)).collect()
}

/// The id that the conversation will have, and the arguments that open it.
fn opening(opening: &Opening) -> Result<(NativeId, Vec<String>), Failure> {
    let new = Uuid::new_v4().to_string();
    let (id, args) = match opening {
        Opening::New => (new.as_str(), vec!["--session-id", &new]),
        Opening::Resume(id) => (id.as_str(), vec!["--resume", checked_id(id)?]),
        Opening::Fork(id) => (new.as_str(), vec!["--resume", checked_id(id)?, "--fork-session", "--session-id", &new]),
    };
    let id = id.parse().map_err(|rule| Failure::new(Code::Internal, rule))?;
    Ok((id, args.into_iter().map(str::to_owned).collect()))
}
