//! `kimi -S ID -p TEXT`, which approves every tool.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::{Value, json};

use super::journal::{Journal, is_main};
use super::tally::Tally;
use super::{NAME, STATE, journal_of, kind_of, project, sessions, shield};
use crate::agents::acp::headless;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{list, owned};
use crate::agents::verdict::{self, Stop};
use crate::agents::{Driver, Launch, Outbox, Start};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, Mode, NativeId, Reason, TurnEnd};

/// Between looks at the journal.
const PAUSE: Duration = Duration::from_millis(50);
/// How long a command whose turn is over may take to exit.
const PARTING: Duration = Duration::from_secs(3);
/// Kimi does not exit while a background shell or a wake-up is pending, so it then only gets time to print its last lines.
const PARTING_WITH_TASKS: Duration = Duration::from_millis(200);

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    let lacks = [
        (tuning.mode == Mode::Plan, "--mode plan"),
        (tuning.effort.is_some(), "--effort"),
        (tuning.sandbox.is_some(), "--sandbox"),
        (tuning.instructions.is_some(), "--instructions"),
        (!tuning.denied_kinds.is_empty(), "way to keep --deny rules"),
    ];
    let id = headless::conversation(NAME, start, turn, &lacks)?;
    if !turn.approves_all {
        let failure = Failure::new(Code::Unsupported, "Kimi's headless command approves every tool without asking");
        return Err(failure.with_hint("Add --on-approval allow, or wake it without --headless"));
    }
    let mut args: Vec<OsString> = ["-S", id.as_str(), "--output-format=stream-json"].map(Into::into).into();
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    // It trims the text before it looks for this command, so a space would not hide it.
    let shield = if turn.text.trim_start().starts_with("/goal") { "\u{2060}" } else { shield(&turn.text) };
    args.extend(["-p".into(), headless::argument(NAME, headless::prompt(start, turn, shield))?]);
    let folder = sessions(start.env).and_then(|shelf| shelf.find(id, STATE));
    let notice = "Kimi's headless command has no shell or file tools in a conversation once opened over ACP";
    let notice = folder.as_deref().is_some_and(was_opened_by_acp).then(|| AgentEvent::Notice(notice.to_owned()));
    let stream = Stream {
        id: id.clone(),
        journal: folder.map_or(Journal::OutOfReach, Journal::within),
        tally: Tally::default(),
        at_start: notice.into_iter().chain(project::directories_ignored(tuning)).collect(),
        spoke: false,
        in_journal: None,
        on_stdout: None,
        lingered: Duration::ZERO,
        exit: None,
        is_over: false,
    };
    // In its other modes it would exit without answering what its subagents found.
    let env = vec![("KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE".into(), Some("steer".into()))];
    Ok(Launch { args, env, files: Vec::new(), driver: Box::new(stream) })
}

fn was_opened_by_acp(folder: &Path) -> bool {
    let Ok(journal) = File::open(journal_of(folder, "main")) else { return false };
    let is_binding = |line: String| line.starts_with(r#"{"type":"runtime.set_binding""#) && line.contains(r#""acp:"#);
    BufReader::new(journal).lines().map_while(Result::ok).any(is_binding)
}

/// Stdout has the messages and the tool calls. All else, from the acceptance to the ending, is only in the journal.
struct Stream {
    id: NativeId,
    journal: Journal,
    tally: Tally,
    at_start: Vec<AgentEvent>,
    spoke: bool,
    /// How the latest run ended, unless another has begun since.
    in_journal: Option<TurnEnd>,
    /// What its last line says, which a turn that failed does not get to.
    on_stdout: Option<TurnEnd>,
    /// How long the process has stayed since its turn was over.
    lingered: Duration,
    exit: Option<(ExitStatus, String)>,
    is_over: bool,
}

impl Driver for Stream {
    fn start(&mut self, out: &mut Outbox) {
        out.close_input();
        out.events.append(&mut self.at_start);
        self.journal.look(out);
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        match frame["role"].as_str() {
            _ if self.is_over => {}
            Some("assistant") => {
                self.spoke = true;
                out.emit(AgentEvent::MessageBreak);
                out.events.extend(owned(&frame["content"]).map(AgentEvent::Text));
                out.events.extend(list(&frame["tool_calls"]).iter().filter_map(started));
            }
            Some("tool") => {
                let (ok, output) = (frame["is_error"] != true, owned(&frame["content"]).unwrap_or_default());
                out.events.extend(owned(&frame["tool_call_id"]).map(|id| AgentEvent::ToolEnded { id, ok, output }));
            }
            Some("meta") if frame["type"] == "turn.step.retrying" && self.journal.folder().is_none() => {
                out.emit(AgentEvent::Accepted { native_turn: None });
                let record = json!({
                    "type": frame["type"], "delayMs": frame["delay_ms"], "statusCode": frame["status_code"],
                    "errorName": frame["error_name"], "errorMessage": frame["error_message"],
                });
                self.note(&record, out);
            }
            Some("meta") if frame["type"] == "session.resume_hint" => {
                let answered = self.spoke.then(|| verdict::ending(Stop::Answered(None)));
                self.on_stdout = headless::strayed(&self.id, &frame["session_id"]).or(answered);
                out.set_timer(PAUSE);
            }
            _ => {}
        }
    }

    /// It can be told nothing, and is stopped by signals.
    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn timer(&mut self, out: &mut Outbox) {
        match self.journal.folder() {
            Some(_) => self.journal.look(out),
            None => self.settle(out),
        }
    }

    fn file_read(&mut self, _path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        let Some(records) = self.journal.read(self.id.as_str(), &tail.unwrap_or_default(), out) else { return };
        records.iter().for_each(|record| self.note(record, out));
        self.settle(out);
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        self.exit = Some((status, stderr.to_owned()));
        self.timer(out);
    }
}

impl Stream {
    fn note(&mut self, record: &Value, out: &mut Outbox) {
        if self.is_over {
            return;
        }
        self.tally.note(record, out);
        if let Some(failure) = self.tally.count(record, out) {
            return self.end(Some(TurnEnd::Failed(failure)), out);
        }
        match record["type"].as_str() {
            _ if !is_main(record) => {}
            Some("turn.prompt") => {
                (self.in_journal, self.lingered) = (None, Duration::ZERO);
                out.emit(AgentEvent::Accepted { native_turn: None });
            }
            Some("turn.ended") => self.in_journal = Some(self.tally.ending(record, false)),
            _ if self.in_journal.is_none() => self.in_journal = self.tally.refusal(record, out),
            _ => {}
        }
    }

    fn settle(&mut self, out: &mut Outbox) {
        if self.is_over {
            return;
        }
        let tally = &self.tally;
        let is_delegated = tally.has_subagents_at_work() || tally.has_undelivered_results();
        let is_answered = matches!(self.in_journal, Some(TurnEnd::Completed(_)));
        if self.on_stdout.is_some() || (self.in_journal.is_some() && !(is_answered && is_delegated)) {
            self.lingered += PAUSE;
        }
        if self.exit.is_none() && self.lingered <= if tally.tasks.is_empty() { PARTING } else { PARTING_WITH_TASKS } {
            return out.set_timer(PAUSE);
        }
        let end = match (self.on_stdout.take(), self.in_journal.take()) {
            (Some(strayed @ TurnEnd::Failed(_)), _) => Some(strayed),
            (Some(_), _) if is_answered && tally.has_subagents_at_work() => {
                Some(verdict::ending(Stop::Other("subagents still at work")))
            }
            (None, _) if is_answered && is_delegated => None,
            (on_stdout, in_journal) => in_journal.or(on_stdout),
        };
        match &end {
            // It prints a hook's words as if the model had said them.
            Some(TurnEnd::Failed(failure)) if failure.reason == Some(Reason::Blocked) => {
                out.emit(AgentEvent::Message(String::new()));
            }
            // It prints a run's last message only once it has stopped waiting for tasks.
            Some(_) if !tally.text.is_empty() => out.emit(AgentEvent::Message(tally.text.clone())),
            Some(_) => {}
            None => self.tally.lose_count(out),
        }
        let by_exit = || self.exit.as_ref().and_then(|(status, stderr)| verdict::exit(NAME, *status, stderr));
        self.end(end.or_else(|| by_exit().map(TurnEnd::Failed)), out);
    }

    fn end(&mut self, end: Option<TurnEnd>, out: &mut Outbox) {
        self.is_over = true;
        if !self.journal.end_turn() {
            self.tally.lose_count(out);
        }
        out.events.extend(end.map(AgentEvent::TurnEnded));
    }
}

fn started(call: &Value) -> Option<AgentEvent> {
    let name = call["function"]["name"].as_str()?;
    let input = serde_json::from_str(call["function"]["arguments"].as_str()?).unwrap_or_default();
    Some(ToolCall::new(owned(&call["id"])?, name, kind_of(name), input).started())
}
