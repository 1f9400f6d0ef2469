//! `agent --resume ID -p TEXT`, which is the only way into a chat of Cursor's own client.

use std::ffi::OsString;

use serde_json::Value;

use super::{Home, NAME, complaint};
use crate::agents::acp::headless::{self, Reader};
use crate::agents::json::{list, owned, word};
use crate::agents::verdict::{self, Stop};
use crate::agents::{Launch, Outbox, Start};
use crate::model::{AgentEvent, Code, Failure, Headless, Kind, Mode, NativeId, TurnEnd};

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    let lacks = [
        (tuning.effort.is_some(), "--effort"),
        (tuning.sandbox.is_some(), "--sandbox"),
        (tuning.instructions.is_some(), "--instructions"),
        (!tuning.denied_kinds.is_empty(), "way to keep --deny rules"),
    ];
    let id = headless::conversation(NAME, start, turn, &lacks)?;
    if Home::of(start.env).and_then(|home| home.find(id)).is_some_and(|stored| !stored.is_chat) {
        let message = "Cursor keeps its ACP sessions apart, and its headless command would not find this one";
        return Err(Failure::new(Code::Unsupported, message).with_hint("Wake it without --headless"));
    }
    let mut args: Vec<OsString> = ["--resume", id.as_str(), "-p", "--output-format=stream-json"].map(Into::into).into();
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    args.extend((tuning.mode == Mode::Plan).then(|| "--mode=plan".into()));
    args.extend(turn.approves_all.then(|| "--force".into()));
    // The prompt is positional, so a dash would make it an option, and a lone word may name a subcommand.
    let is_ambiguous = turn.text.starts_with(['-', '/']) || !turn.text.contains(char::is_whitespace);
    args.push(headless::argument(NAME, headless::prompt(start, turn, if is_ambiguous { " " } else { "" }))?);
    Ok(headless::launch(
        args,
        Stream { id: id.clone(), complaint: None, has_more_directories: !tuning.add_dirs.is_empty() },
    ))
}

struct Stream {
    id: NativeId,
    /// What the last message is, if it is really a failure.
    complaint: Option<Failure>,
    has_more_directories: bool,
}

impl Reader for Stream {
    const VENDOR: &'static str = NAME;

    fn start(&mut self, out: &mut Outbox) {
        if self.has_more_directories {
            out.emit(AgentEvent::Warning("Cursor's headless command cannot be told of --add-dir".to_owned()));
        }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) -> Option<TurnEnd> {
        match frame["type"].as_str()? {
            "system" => return headless::strayed(&self.id, &frame["session_id"]),
            "user" => out.emit(AgentEvent::Accepted { native_turn: None }),
            "assistant" => {
                let message: String =
                    list(&frame["message"]["content"]).iter().filter_map(|it| it["text"].as_str()).collect();
                self.complaint = complaint(&message);
                if self.complaint.is_none() {
                    out.events.extend([AgentEvent::MessageBreak, AgentEvent::Text(message)]);
                }
            }
            "tool_call" => tool_call(&frame, out)?,
            // Its `result` is all the messages run together, so the last one stands as the answer.
            "result" if frame["is_error"] != true && frame["subtype"] == "success" => {
                return Some(self.complaint.take().map_or(verdict::ending(Stop::Answered(None)), TurnEnd::Failed));
            }
            "result" if frame["is_error"] != true => {
                return Some(verdict::ending(Stop::Other(word(&frame["subtype"]))));
            }
            "result" => {
                let message = owned(&frame["result"]).unwrap_or_else(|| "Cursor reported an error".to_owned());
                return Some(TurnEnd::Failed(verdict::failure(None, &message)));
            }
            _ => {}
        }
        None
    }
}

/// A call is an object with one member that names the tool, such as `shellToolCall`.
fn tool_call(frame: &Value, out: &mut Outbox) -> Option<()> {
    let (member, call) = frame["tool_call"].as_object()?.iter().find(|(_, call)| call.is_object())?;
    let (id, tool) = (owned(&frame["call_id"])?, member.trim_end_matches("ToolCall"));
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
        out.emit(AgentEvent::Denied(verdict::denial(kind, tool, preview, rejection["reason"].as_str())));
    }
    out.emit(AgentEvent::ToolEnded { id, ok: result.get("success").is_some(), output: result.to_string() });
    Some(())
}
