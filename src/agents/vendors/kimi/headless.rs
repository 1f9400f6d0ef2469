//! `kimi -S ID -p TEXT`, which approves every tool.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::{Value, json};

use super::files::{NAME, STATE, journal_of, sessions};
use super::journal::{JournalReader, is_main};
use super::turn_log::TurnLog;
use super::{commands, project, tools};
use crate::agents::acp::WORD_JOINER;
use crate::agents::shared::classify::{self, StopReason};
use crate::agents::shared::headless_command::{self, EXIT_TIMEOUT};
use crate::agents::shared::json::{list, non_empty};
use crate::agents::shared::vendor_file;
use crate::agents::{Driver, Launch, LaunchContext, Outbox};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, Mode, NativeId, Reason, TurnEnd};
use crate::os;
use crate::wire::frames;

/// The pause between reads of the journal.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Kimi does not exit while a background shell or a wake-up is pending, so it then only gets time to print its last lines.
const EXIT_TIMEOUT_WITH_TASKS: Duration = Duration::from_millis(200);

pub fn launch(start: &LaunchContext<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    let lacks = [&[(tuning.mode == Mode::Plan, "--mode plan")][..], &headless_command::live_settings(tuning)].concat();
    let id = headless_command::conversation(NAME, start, turn, &lacks)?;
    if !turn.approves_all {
        let failure = Failure::new(Code::Unsupported, "Kimi's headless command approves every tool without asking");
        return Err(failure.with_hint("Add --on-approval allow, or wake it without --headless"));
    }
    let mut args: Vec<OsString> = ["-S", id.as_str(), "--output-format=stream-json"].map(Into::into).into();
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    // Kimi trims the text before it looks for this command, so a space would not hide it.
    let escape = if turn.text.trim_start().starts_with("/goal") { WORD_JOINER } else { commands::escape(&turn.text) };
    args.extend(["-p".into(), headless_command::prompt_argument(NAME, start, turn, escape)?]);
    let folder = sessions(start.env).and_then(|dirs| dirs.find(id, STATE));
    let notice = "Kimi's headless command has no shell or file tools in a conversation once opened over ACP";
    let notice = folder.as_deref().is_some_and(was_opened_by_acp).then(|| AgentEvent::Notice(notice.to_owned()));
    let driver = KimiHeadless {
        id: id.clone(),
        journal: folder.map_or(JournalReader::Unavailable, JournalReader::in_folder),
        log: TurnLog::default(),
        events_at_start: notice.into_iter().chain(project::directories_ignored(tuning)).collect(),
        has_spoken: false,
        end_in_journal: None,
        end_on_stdout: None,
        time_since_end: Duration::ZERO,
        exit: None,
        is_over: false,
    };
    // In its other modes Kimi would exit without answering what its subagents found.
    let env = vec![("KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE".into(), Some("steer".into()))];
    Ok(Launch { args, env, files: Vec::new(), driver: Box::new(driver) })
}

fn was_opened_by_acp(folder: &Path) -> bool {
    let Ok(journal) = os::open_regular(&journal_of(folder, "main")) else { return false };
    let is_binding = |line: &[u8]| {
        line.starts_with(br#"{"type":"runtime.set_binding""#) && String::from_utf8_lossy(line).contains(r#""acp:"#)
    };
    vendor_file::lines(journal, |line| is_binding(line).then_some(())).next().is_some()
}

/// Stdout has the messages and the tool calls. All else, from the acceptance to the ending, is only in the journal.
struct KimiHeadless {
    id: NativeId,
    journal: JournalReader,
    log: TurnLog,
    events_at_start: Vec<AgentEvent>,
    has_spoken: bool,
    /// How the latest run ended, unless another has begun since.
    end_in_journal: Option<TurnEnd>,
    /// What the last line of stdout says. A turn that failed does not get to that line.
    end_on_stdout: Option<TurnEnd>,
    /// How long the process has stayed since its turn was over.
    time_since_end: Duration,
    exit: Option<(ExitStatus, String)>,
    is_over: bool,
}

impl Driver for KimiHeadless {
    fn start(&mut self, out: &mut Outbox) {
        out.close_input();
        out.events.append(&mut self.events_at_start);
        self.journal.poll(out);
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        match frame["role"].as_str() {
            _ if self.is_over => {}
            Some("assistant") => {
                self.has_spoken = true;
                out.emit(AgentEvent::MessageBreak);
                out.events.extend(non_empty(&frame["content"]).map(AgentEvent::Text));
                out.events.extend(list(&frame["tool_calls"]).iter().filter_map(started));
            }
            Some("tool") => {
                let (ok, output) = (frame["is_error"] != true, non_empty(&frame["content"]).unwrap_or_default());
                out.events.extend(non_empty(&frame["tool_call_id"]).map(|id| AgentEvent::ToolEnded { id, ok, output }));
            }
            Some("meta") if frame["type"] == "turn.step.retrying" && !self.journal.is_following() => {
                out.emit(AgentEvent::Accepted { native_turn: None });
                let record = json!({
                    "type": frame["type"], "delayMs": frame["delay_ms"], "statusCode": frame["status_code"],
                    "errorName": frame["error_name"], "errorMessage": frame["error_message"],
                });
                self.note(&record, out);
            }
            Some("meta") if frame["type"] == "session.resume_hint" => {
                let answered = self.has_spoken.then(|| classify::ending(StopReason::Answered(None)));
                self.end_on_stdout = headless_command::wrong_conversation(&self.id, &frame["session_id"]).or(answered);
                out.set_timer(POLL_INTERVAL);
            }
            _ => {}
        }
    }

    /// The command can be told nothing, and is stopped by signals.
    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn timer(&mut self, out: &mut Outbox) {
        if self.journal.is_following() { self.journal.poll(out) } else { self.end_turn_if_over(out) }
    }

    fn file_read(&mut self, _path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        let Some(records) = self.journal.read(self.id.as_str(), &tail.unwrap_or_default(), out) else { return };
        records.iter().for_each(|record| self.note(record, out));
        self.end_turn_if_over(out);
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        self.exit = Some((status, stderr.to_owned()));
        self.timer(out);
    }
}

impl KimiHeadless {
    fn note(&mut self, record: &Value, out: &mut Outbox) {
        if self.is_over {
            return;
        }
        self.log.note(record, out);
        if let Some(failure) = self.log.usage.count(record, out) {
            return self.end_turn(Some(TurnEnd::Failed(failure)), out);
        }
        match record["type"].as_str() {
            _ if !is_main(record) => {}
            Some("turn.prompt") => {
                (self.end_in_journal, self.time_since_end) = (None, Duration::ZERO);
                out.emit(AgentEvent::Accepted { native_turn: None });
            }
            Some("turn.ended") => self.end_in_journal = Some(self.log.run_end(record, false)),
            _ if self.end_in_journal.is_none() => self.end_in_journal = self.log.blocked_prompt(record, out),
            _ => {}
        }
    }

    fn end_turn_if_over(&mut self, out: &mut Outbox) {
        if self.is_over {
            return;
        }
        let (tasks, last_message) = (&self.log.tasks, self.log.last_message());
        let is_delegated = tasks.has_subagents_at_work() || tasks.has_undelivered_results();
        let is_answered = matches!(self.end_in_journal, Some(TurnEnd::Completed(_)));
        if self.end_on_stdout.is_some() || (self.end_in_journal.is_some() && !(is_answered && is_delegated)) {
            self.time_since_end += POLL_INTERVAL;
        }
        let timeout = if tasks.is_empty() { EXIT_TIMEOUT } else { EXIT_TIMEOUT_WITH_TASKS };
        if self.exit.is_none() && self.time_since_end <= timeout {
            return out.set_timer(POLL_INTERVAL);
        }
        let end = match (self.end_on_stdout.take(), self.end_in_journal.take()) {
            (Some(wrong_conversation @ TurnEnd::Failed(_)), _) => Some(wrong_conversation),
            (Some(_), _) if is_answered && tasks.has_subagents_at_work() => {
                Some(classify::ending(StopReason::Other("subagents still at work")))
            }
            (None, _) if is_answered && is_delegated => None,
            (end_on_stdout, end_in_journal) => end_in_journal.or(end_on_stdout),
        };
        match &end {
            // Kimi prints a hook's words as if the model had said them.
            Some(TurnEnd::Failed(failure)) if failure.reason == Some(Reason::Blocked) => {
                out.emit(AgentEvent::Message(String::new()));
            }
            // Kimi prints a run's last message only once it has stopped waiting for tasks.
            Some(_) if !last_message.is_empty() => out.emit(AgentEvent::Message(last_message.to_owned())),
            Some(_) => {}
            None => self.log.usage.mark_unknown(out),
        }
        let by_exit = || self.exit.as_ref().and_then(|(status, stderr)| classify::exit(NAME, *status, stderr));
        self.end_turn(end.or_else(|| by_exit().map(TurnEnd::Failed)), out);
    }

    fn end_turn(&mut self, end: Option<TurnEnd>, out: &mut Outbox) {
        self.is_over = true;
        if !self.journal.end_turn() {
            self.log.usage.mark_unknown(out);
        }
        out.events.extend(end.map(AgentEvent::TurnEnded));
    }
}

fn started(call: &Value) -> Option<AgentEvent> {
    let name = call["function"]["name"].as_str()?;
    let input = frames::value(call["function"]["arguments"].as_str()?.as_bytes()).unwrap_or_default();
    Some(tools::started(non_empty(&call["id"])?, name, input))
}
