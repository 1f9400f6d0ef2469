//! Claude Code, driven by its own stream-json protocol.

mod asks;
mod catalog;
mod control;
mod errors;
mod files;
mod hooks;
mod live;
mod message;
mod outcome;
mod project;
mod rewind;
mod system;
mod tasks;
mod text;
mod tools;
mod transcript;
mod tuning;
mod turn;
mod usage;

#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use uuid::Uuid;

use self::live::Live;
use super::json::{list, owned, word};
use super::{Environment, Holder, Launch, NativeConversation, Start, Vendor, one_turn, verdict};
use crate::model::{Code, Failure, Headless, Mode, NativeId, Opening};

pub const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

const ARGUMENTS: [&str; 7] = [
    "-p",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--include-hook-events",
    "--permission-prompt-tool=stdio",
];
/// Leaves out the project's settings, hooks, MCP servers, plugins, skills, commands, subagents and `CLAUDE.md`.
const USER_SETTINGS_ONLY: &str = "--setting-sources=user";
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

pub struct Claude;

impl Vendor for Claude {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        launch(start)
    }

    fn headless(&self, start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
        if turn.cloud_env.is_some() {
            return Err(Failure::new(Code::Unsupported, "Claude Code has no --cloud-env"));
        }
        // As plain text on stdin, the prompt could be taken for a slash command.
        Ok(one_turn::launch(launch(start)?, turn, |status, stderr| {
            verdict::start_failure("Claude Code", status, stderr)
        }))
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        project::settings(cwd, env.vendor_home(HOME_VARIABLE, ".claude").as_deref())
    }

    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> Holder {
        files::Home::of(env).map_or(Holder::Unknown, |home| home.holder(id, ours))
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        files::Home::of(env).map(|home| home.locate(id)).transpose()
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        Ok(files::Home::of(env).map(|home| home.conversations()).unwrap_or_default())
    }
}

/// Instructions, schema and MCP servers go over stdin: argv is public, and a file is out of a container's reach.
fn launch(start: &Start<'_>) -> Result<Launch, Failure> {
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
    let transcript = files::Home::of(start.env).and_then(|home| home.transcript(&id, start.cwd, start.opening));
    Ok(Launch { args, env, files: Vec::new(), driver: Box::new(Live::new(id, transcript, start)) })
}

/// The id that the conversation will have, and the arguments that open it.
fn opening(opening: &Opening) -> Result<(NativeId, Vec<String>), Failure> {
    let new = Uuid::new_v4().to_string();
    let (id, args) = match opening {
        Opening::New => (new.as_str(), vec!["--session-id", &new]),
        Opening::Resume(id) => (id.as_str(), vec!["--resume", checked(id)?]),
        Opening::Fork(id) => (new.as_str(), vec!["--resume", checked(id)?, "--fork-session", "--session-id", &new]),
    };
    let id = id.parse().map_err(|rule| Failure::new(Code::Internal, rule))?;
    Ok((id, args.into_iter().map(str::to_owned).collect()))
}

/// `--resume` would take anything but a UUID for a title or a path.
fn checked(id: &NativeId) -> Result<&str, Failure> {
    match Uuid::try_parse(id.as_str()) {
        Ok(_) => Ok(id.as_str()),
        Err(_) => Err(no_conversation(id)),
    }
}

fn no_conversation(id: &NativeId) -> Failure {
    Failure::new(Code::ConversationLost, format!("Claude Code has no conversation {id}"))
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Ask => "default",
        Mode::Plan => "plan",
    }
}

/// The text of a `content`, which is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = list(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}
