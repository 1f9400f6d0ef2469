//! The command line and the environment of Claude Code.

use std::ffi::OsString;

use serde_json::json;
use uuid::Uuid;

use super::driver::ClaudeDriver;
use super::files::{ClaudeHome, checked_id};
use super::project::USER_SETTINGS_ONLY;
use super::settings::mode_name;
use crate::agents::{Launch, LaunchContext};
use crate::model::{Code, Failure, NativeId, Opening};

const ARGUMENTS: [&str; 7] = [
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
    if start.tuning.sandbox.is_some() {
        return Err(Failure::new(Code::Unsupported, "Claude Code has no --sandbox"));
    }
    let (id, opening) = opening(start.opening)?;
    let mut args: Vec<OsString> = ARGUMENTS.map(Into::into).into();
    args.extend(["--permission-mode", mode_name(start.tuning.mode)].map(Into::into));
    args.extend(opening.into_iter().map(Into::into));
    if start.tuning.untrusted {
        args.push(USER_SETTINGS_ONLY.into());
    }
    for folder in &start.tuning.add_dirs {
        args.extend(["--add-dir".into(), folder.into()]);
    }
    if !start.tuning.mcp_disabled.is_empty() {
        // Its own switch for a server would be saved in the user's configuration.
        let denied: Vec<_> = start.tuning.mcp_disabled.iter().map(|name| json!({"serverName": name})).collect();
        args.extend(["--settings".into(), json!({"deniedMcpServers": denied}).to_string().into()]);
    }
    let unset = INHERITED.into_iter().chain(start.tuning.effort.as_ref().map(|_| EFFORT_VARIABLE));
    let mut env: Vec<_> = unset.map(|name| (name.into(), None)).collect();
    env.push(("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING".into(), Some("true".into())));
    env.push(("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), Some("1".into())));
    let transcript = ClaudeHome::of(start.env).and_then(|home| home.transcript(&id, start.cwd, start.opening));
    Ok(Launch { args, env, files: Vec::new(), driver: Box::new(ClaudeDriver::new(id, transcript, start)) })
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
