//! `kimi -S ID -p TEXT`, which approves every tool.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::journal::Journal;
use super::{NAME, STATE, journal_of, kind_of, retry, sessions, shield};
use crate::agents::acp::headless::{self, Reader};
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{list, owned};
use crate::agents::{Launch, Outbox, Start};
use crate::model::{AgentEvent, Code, Failure, Headless, Mode, NativeId, TurnEnd};

/// Between looks at the journal.
const PAUSE: Duration = Duration::from_millis(50);

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    let lacks = [
        (tuning.mode == Mode::Plan, "--mode plan"),
        (tuning.effort.is_some(), "--effort"),
        (tuning.sandbox.is_some(), "--sandbox"),
        (tuning.instructions.is_some(), "--instructions"),
    ];
    let id = headless::conversation(NAME, start, turn, &lacks)?;
    if !turn.approves_all {
        let failure = Failure::new(Code::Unsupported, "Kimi's headless command approves every tool without asking");
        return Err(failure.with_hint("Add --on-approval allow, or wake it without --headless"));
    }
    let mut args: Vec<OsString> = ["-S", id.as_str(), "--output-format=stream-json"].map(Into::into).into();
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    args.extend(["-p".into(), headless::argument(NAME, headless::prompt(start, turn, shield(&turn.text)))?]);
    let folder = sessions(start.env).and_then(|shelf| shelf.find(id, STATE));
    let lacks_tools = folder.as_deref().is_some_and(was_opened_by_acp);
    let journal = folder.map_or(Journal::OutOfReach, Journal::within);
    Ok(headless::launch(args, Stream { id: id.clone(), journal, lacks_tools, spoke: false }))
}

fn was_opened_by_acp(folder: &Path) -> bool {
    let Ok(journal) = File::open(journal_of(folder, "main")) else { return false };
    let is_binding = |line: String| line.starts_with(r#"{"type":"runtime.set_binding""#) && line.contains(r#""acp:"#);
    BufReader::new(journal).lines().map_while(Result::ok).any(is_binding)
}

struct Stream {
    id: NativeId,
    /// It prints nothing until a tool or the turn has ended, so only this says that it has the prompt.
    journal: Journal,
    lacks_tools: bool,
    spoke: bool,
}

impl Reader for Stream {
    const VENDOR: &'static str = NAME;

    fn timer(&mut self, out: &mut Outbox) {
        self.journal.look(out);
    }

    fn file_read(&mut self, tail: &[u8], out: &mut Outbox) {
        let Some(records) = self.journal.read(self.id.as_str(), tail, out) else { return };
        if records.iter().any(|record| record["type"] == "turn.prompt") {
            out.emit(AgentEvent::Accepted { native_turn: None });
        } else if !self.spoke {
            out.set_timer(PAUSE);
        }
    }

    fn start(&mut self, out: &mut Outbox) {
        self.journal.look(out);
        if self.lacks_tools {
            let notice = "Kimi's headless command has no shell or file tools in a conversation once opened over ACP";
            out.emit(AgentEvent::Notice(notice.to_owned()));
        }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) -> Option<TurnEnd> {
        match frame["role"].as_str()? {
            "assistant" => {
                self.spoke = true;
                out.emit(AgentEvent::MessageBreak);
                out.events.extend(owned(&frame["content"]).map(AgentEvent::Text));
                out.events.extend(list(&frame["tool_calls"]).iter().filter_map(started));
            }
            "tool" => {
                let (id, output) = (owned(&frame["tool_call_id"])?, owned(&frame["content"]).unwrap_or_default());
                out.emit(AgentEvent::ToolEnded { id, ok: frame["is_error"] != true, output });
            }
            "meta" if frame["type"] == "turn.step.retrying" => {
                out.emit(AgentEvent::Accepted { native_turn: None });
                let hopeless = retry(["failed_attempt", "status_code", "error_message"].map(|it| &frame[it]), out);
                out.events.extend(hopeless.map(AgentEvent::Failed));
            }
            // Its last line, which a turn that failed does not get to.
            "meta" if frame["type"] == "session.resume_hint" && self.spoke => {
                return headless::strayed(&self.id, &frame["session_id"]).or(Some(TurnEnd::Completed(None)));
            }
            _ => {}
        }
        None
    }
}

fn started(call: &Value) -> Option<AgentEvent> {
    let name = call["function"]["name"].as_str()?;
    let input = serde_json::from_str(call["function"]["arguments"].as_str()?).unwrap_or_default();
    Some(ToolCall::new(owned(&call["id"])?, name, kind_of(name), input).started())
}
