//! `agent --resume ID -p TEXT`, which is the only way into a chat of Cursor's own client.

use std::ffi::OsString;
use std::process::ExitStatus;

use serde_json::Value;

use super::errors::failure_in;
use super::files::CursorHome;
use crate::agents::shared::classify::{self, StopReason};
use crate::agents::shared::headless_command::{self, EXIT_TIMEOUT};
use crate::agents::shared::json::{list, non_empty, string};
use crate::agents::{Driver, Launch, LaunchContext, Outbox};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, Kind, Mode, NativeId, TurnEnd};

const NAME: &str = "Cursor";

pub fn launch(start: &LaunchContext<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    let id = headless_command::conversation(NAME, start, turn, &headless_command::live_settings(tuning))?;
    if CursorHome::of(start.env).and_then(|home| home.find(id)).is_some_and(|stored| !stored.is_chat) {
        let message = "Cursor keeps its ACP sessions apart, and its headless command would not find this one";
        return Err(Failure::new(Code::Unsupported, message).with_hint("Wake it without --headless"));
    }
    let mut args: Vec<OsString> = ["--resume", id.as_str(), "-p", "--output-format=stream-json"].map(Into::into).into();
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    args.extend((tuning.mode == Mode::Plan).then(|| "--mode=plan".into()));
    args.extend(turn.approves_all.then(|| "--force".into()));
    // The prompt is positional, so a dash would make it an option, and a lone word may name a subcommand.
    let is_ambiguous = turn.text.starts_with(['-', '/']) || !turn.text.contains(char::is_whitespace);
    args.push(headless_command::prompt_argument(NAME, start, turn, if is_ambiguous { " " } else { "" })?);
    let has_added_dirs = !tuning.add_dirs.is_empty();
    let driver = CursorHeadless { id: id.clone(), has_added_dirs, failure: None, state: CommandState::Running };
    Ok(Launch { args, env: Vec::new(), files: Vec::new(), driver: Box::new(driver) })
}

struct CursorHeadless {
    id: NativeId,
    has_added_dirs: bool,
    /// What the last message is, if it is really a failure.
    failure: Option<Failure>,
    state: CommandState,
}

enum CommandState {
    Running,
    /// The turn's end is known, and is reported once the process has gone.
    Exiting(TurnEnd),
    Ended,
}

impl Driver for CursorHeadless {
    fn start(&mut self, out: &mut Outbox) {
        out.close_input();
        if self.has_added_dirs {
            out.emit(AgentEvent::Warning("Cursor's headless command cannot be told of --add-dir".to_owned()));
        }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if let CommandState::Running = self.state
            && let Some(end) = self.read(&frame, out)
        {
            self.state = CommandState::Exiting(end);
            out.set_timer(EXIT_TIMEOUT);
        }
    }

    /// The command can be told nothing, and is stopped by signals.
    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn timer(&mut self, out: &mut Outbox) {
        if let CommandState::Exiting(_) = self.state {
            self.end_turn(None, out);
        }
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        self.end_turn(classify::exit(NAME, status, stderr).map(TurnEnd::Failed), out);
    }
}

impl CursorHeadless {
    /// Ends the turn as the output said, or else as `otherwise`.
    fn end_turn(&mut self, otherwise: Option<TurnEnd>, out: &mut Outbox) {
        let end = match std::mem::replace(&mut self.state, CommandState::Ended) {
            CommandState::Running => otherwise,
            CommandState::Exiting(end) => Some(end),
            CommandState::Ended => None,
        };
        out.events.extend(end.map(AgentEvent::TurnEnded));
    }

    /// Passes a frame on, and returns how the turn ended if the frame says so.
    fn read(&mut self, frame: &Value, out: &mut Outbox) -> Option<TurnEnd> {
        match frame["type"].as_str()? {
            "system" => return headless_command::wrong_conversation(&self.id, &frame["session_id"]),
            "user" => out.emit(AgentEvent::Accepted { native_turn: None }),
            "assistant" => {
                let message: String =
                    list(&frame["message"]["content"]).iter().filter_map(|it| it["text"].as_str()).collect();
                self.failure = failure_in(&message);
                if self.failure.is_none() {
                    out.events.extend([AgentEvent::MessageBreak, AgentEvent::Text(message)]);
                }
            }
            "tool_call" => tool_call(frame, out)?,
            // Cursor's `result` is all the messages run together, so the last one stands as the answer.
            "result" if frame["is_error"] != true && frame["subtype"] == "success" => {
                return Some(self.failure.take().map_or(classify::ending(StopReason::Answered(None)), TurnEnd::Failed));
            }
            "result" if frame["is_error"] != true => {
                return Some(classify::ending(StopReason::Other(string(&frame["subtype"]))));
            }
            "result" => {
                let message = non_empty(&frame["result"]).unwrap_or_else(|| "Cursor reported an error".to_owned());
                return Some(TurnEnd::Failed(classify::failure(None, &message)));
            }
            _ => {}
        }
        None
    }
}

/// A call is an object with one member that names the tool, such as `shellToolCall`.
fn tool_call(frame: &Value, out: &mut Outbox) -> Option<()> {
    let (member, call) = frame["tool_call"].as_object()?.iter().find(|(_, call)| call.is_object())?;
    let (id, tool) = (non_empty(&frame["call_id"])?, member.trim_end_matches("ToolCall"));
    let kind = match tool {
        "shell" => Kind::Shell,
        "read" | "ls" | "glob" | "grep" => Kind::Read,
        "write" | "edit" | "delete" => Kind::Edit,
        "mcp" => Kind::Mcp,
        _ => Kind::Other,
    };
    let (input, result) = (&call["args"], &call["result"]);
    if frame["subtype"] == "started" {
        out.emit(AgentEvent::ToolStarted { id, tool: tool.to_owned(), kind, input: input.clone() });
        return Some(());
    }
    if let Some(rejection) = result.get("rejected") {
        let preview = [input, rejection].into_iter().find_map(|it| it["command"].as_str().or(it["path"].as_str()));
        out.emit(AgentEvent::Denied(classify::denial(kind, tool, preview, rejection["reason"].as_str())));
    }
    out.emit(AgentEvent::ToolEnded { id, ok: result.get("success").is_some(), output: result.to_string() });
    Some(())
}
