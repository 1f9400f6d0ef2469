//! The driver: sorts Claude Code's frames and the session's commands, and follows the process from start to end.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::asks::Asks;
use super::catalog::Catalog;
use super::control::Awaited;
use super::errors::{self, PlanLimit};
use super::message::UserMessage;
use super::tasks::Tasks;
use super::transcript::Transcript;
use super::turn::{Delegation, Turn};
use super::usage::{self, Meter};
use super::{USER_SETTINGS_ONLY, no_conversation, outcome, text, word};
use crate::agents::verdict::VendorError;
use crate::agents::{Driver, Outbox, ReadTail, Start};
use crate::model::{
    AgentCommand, AgentEvent, Capability, Code, Failure, McpServer, Message, NativeId, Opening, Readiness, Tuning,
    TurnEnd, Usage,
};

/// How long a process that does not report its state is given to begin its answer to the last subagent's report.
const REPORT_GRACE: Duration = Duration::from_secs(2);

const CAPABILITIES: [Capability; 22] = {
    use Capability::*;
    [
        Resume,
        Fork,
        Headless,
        Steer,
        Compact,
        RewindFiles,
        RewindConversation,
        Images,
        Questions,
        Plan,
        Model,
        Effort,
        Instructions,
        Mcp,
        Tasks,
        Usage,
        InspectModels,
        InspectCommands,
        InspectAgents,
        InspectMcp,
        InspectAccount,
        InspectContext,
    ]
};

pub struct Live {
    pub(super) id: NativeId,
    pub(super) stage: Stage,
    /// Between an `init` and its `result`.
    pub(super) running: bool,
    /// It reports on single messages, as every release does that we can steer.
    tracks_messages: bool,
    /// It says when it is idle. A wrapper such as `docker run` may drop the variable that asks for that.
    pub(super) reports_state: bool,
    pub(super) limit: Option<PlanLimit>,
    meter: Meter,
    pub(super) cwd: PathBuf,
    pub(super) asks: Asks,
    pub(super) tasks: Tasks,
    pub(super) watches_schedule: bool,
    pub(super) transcript: Transcript,
    pub(super) tuning: Tuning,
    /// Until they have been sent.
    pub(super) mcp_servers: Vec<McpServer>,
    /// Those of them that are not known to have failed.
    pub(super) working_servers: BTreeSet<String>,
    pub(super) catalog: Catalog,
    pub(super) turn: Option<Turn>,
    pub(super) requests_sent: u64,
    pub(super) awaited: BTreeMap<String, Awaited>,
}

#[derive(PartialEq)]
pub enum Stage {
    Starting,
    /// It names its conversation only when a run begins, so it has yet to confirm the one that we asked for.
    Ready,
    Confirmed,
    Over,
}

impl Live {
    pub fn new(id: NativeId, transcript: Option<PathBuf>, start: &Start<'_>) -> Self {
        Self {
            id,
            stage: Stage::Starting,
            running: false,
            tracks_messages: false,
            reports_state: false,
            limit: None,
            meter: Meter::default(),
            cwd: start.cwd.to_owned(),
            asks: Asks::default(),
            tasks: Tasks::default(),
            // An earlier process's schedule comes back with the conversation. The hook names the transcript too.
            watches_schedule: *start.opening != Opening::New || transcript.is_none(),
            transcript: Transcript::new(transcript),
            working_servers: BTreeSet::new(),
            tuning: start.tuning.clone(),
            mcp_servers: start.mcp_servers.to_vec(),
            catalog: Catalog::default(),
            turn: None,
            requests_sent: 0,
            awaited: BTreeMap::new(),
        }
    }

    pub(super) fn become_ready(&mut self, out: &mut Outbox) {
        self.stage = Stage::Ready;
        out.emit(AgentEvent::Commands(self.catalog.command_names()));
        out.emit(AgentEvent::Ready(Readiness {
            native_id: self.id.clone(),
            capabilities: CAPABILITIES.into(),
            version: self.catalog.version().map(str::to_owned),
            resume_command: self.resume_command(),
        }));
    }

    pub(super) fn fail(&mut self, failure: Failure, out: &mut Outbox) {
        (self.stage, self.turn) = (Stage::Over, None);
        out.emit(AgentEvent::Failed(failure));
    }

    pub(super) fn resume_command(&self) -> Option<Vec<String>> {
        let distrust = self.tuning.untrusted.then_some(USER_SETTINGS_ONLY);
        Some(["claude", "--resume", self.id.as_str()].into_iter().chain(distrust).map(str::to_owned).collect())
    }

    fn prompt(&mut self, message: Message, out: &mut Outbox) {
        let is_command = !matches!(message, Message::Text { .. });
        let message = match message {
            Message::Text { mut text, attachable, images } => {
                // It drops a schema that its validator does not like, and does not say so.
                if let Some(instruction) = self.tuning.schema_instruction() {
                    text += "\n\nAnswer through the StructuredOutput tool. Only if you have no such tool: ";
                    text += &instruction;
                }
                UserMessage::text(&text, attachable, &images, self.catalog.version())
            }
            Message::Command(command) => Ok(UserMessage::command(&command)),
            Message::Compact(keep) => Ok(UserMessage::command(format!("/compact {keep}").trim_end())),
        };
        match message {
            Ok(message) => self.open_turn().prompt(message, is_command, out),
            Err(failure) => {
                out.emit(AgentEvent::Usage(Usage::ZERO));
                out.emit(AgentEvent::TurnEnded(TurnEnd::Rejected(failure)));
                out.events.extend(self.turn.is_some().then_some(AgentEvent::TurnBegan));
            }
        }
    }

    fn open_turn(&mut self) -> &mut Turn {
        let turn = self.turn.get_or_insert_default();
        if self.tasks.has_delegated {
            turn.delegation = Delegation::Pending;
        }
        turn
    }

    /// Whether the turn's subagents are gone, and only a run that answers them may be still to come.
    fn awaits_only_report(&self) -> bool {
        let is_pending = self.turn.as_ref().is_some_and(|turn| turn.delegation == Delegation::Pending);
        is_pending && !self.running && !self.tasks.has_delegated
    }

    fn end_turn_if_over(&mut self, out: &mut Outbox) {
        let Some(turn) = self.turn.take_if(|turn| !self.running && turn.is_settled()) else { return };
        if turn.has_uncounted_usage() {
            self.meter.note_leftovers();
            out.events.extend([AgentEvent::Usage(Usage::default()), AgentEvent::Totals(Usage::default())]);
        }
        if turn.delegation != Delegation::None && self.tasks.has_waiting_subagent {
            let warning = "a subagent left a background command running, and may have more to report when that ends";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
        self.update_schedule_hook(out);
        self.asks.forget_directories();
        self.transcript.note_own_work();
        out.emit(AgentEvent::TurnEnded(turn.into_end()));
    }

    /// A run of its own is a turn once it goes to the model. After a crash it has an empty one for each lost task.
    fn notice_own_turn(&mut self, frame: &Value, out: &mut Outbox) {
        let is_at_work = || {
            matches!(word(&frame["type"]), "stream_event" | "assistant")
                || matches!(word(&frame["status"]), "requesting" | "compacting")
                || frame["subtype"] == "api_retry"
        };
        if self.running && self.turn.is_none() && self.stage != Stage::Starting && is_at_work() {
            self.open_turn();
            out.emit(AgentEvent::TurnBegan);
        }
    }

    fn result(&mut self, result: &Value, out: &mut Outbox) {
        self.running = false;
        self.transcript.note_own_work();
        let is_own = result["origin"].is_object();
        if self.stage == Stage::Starting && !is_own {
            let complaint = outcome::complaint(result);
            let is_lost = result["startup_failure_reason"] == "resume_target_not_found"
                || complaint.starts_with("No conversation found");
            let cause = errors::startup_cause(word(&result["startup_failure_reason"]));
            let failure = match (VendorError { cause, message: &complaint, ..VendorError::default() }).failure() {
                _ if is_lost => no_conversation(&self.id),
                failure if failure.code == Code::AgentError => Failure { code: Code::StartFailed, ..failure },
                failure => failure,
            };
            return self.fail(failure, out);
        }
        self.asks.report_refusals(result, out);
        let has_subagents = self.turn.as_ref().is_some_and(|turn| turn.delegation != Delegation::None);
        let used = self.meter.run(result, has_subagents);
        if let Some(turn) = &mut self.turn {
            turn.result(result, used, self.tracks_messages || is_own, out);
        }
        out.emit(AgentEvent::Totals(usage::totals(result)));
    }
}

impl Driver for Live {
    fn start(&mut self, out: &mut Outbox) {
        self.ask(&self.initialization(&self.tuning), Awaited::Initialize, out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        let (turn, delta) = (self.turn.as_mut()?, text::delta(line)?);
        turn.text.streamed();
        Some(delta)
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if self.stage == Stage::Over || frame["parent_tool_use_id"].is_string() {
            return;
        }
        self.notice_own_turn(&frame, out);
        if self.tasks.follow_calls(&frame) {
            out.emit(self.tasks.event());
        }
        let (id, request) = (word(&frame["request_id"]), &frame["request"]);
        match (word(&frame["type"]), &mut self.turn) {
            ("control_response", _) => self.response(&frame["response"], out),
            ("control_request", _) if request["subtype"] == "hook_callback" => self.hook(id, &request["input"], out),
            ("control_request", turn) => self.asks.request(id, request, turn.is_some(), out),
            ("control_cancel_request", _) => self.asks.withdraw(id, out),
            ("system", _) => self.system(&frame, out),
            ("result", _) => self.result(&frame, out),
            // The new id comes with the next `init`. The one in this frame is another.
            ("conversation_reset", _) if self.stage == Stage::Ready => self.stage = Stage::Confirmed,
            ("command_lifecycle", Some(turn)) => {
                self.tracks_messages = true;
                turn.lifecycle(&frame, out);
            }
            ("stream_event", Some(turn)) => turn.stream_event(&frame["event"], out),
            ("assistant", Some(turn)) => turn.assistant(&frame, self.limit, out),
            ("user", Some(turn)) => turn.user(&frame, out),
            ("rate_limit_event", _) => self.limit = PlanLimit::of(&frame["rate_limit_info"]),
            _ => {}
        }
        if !self.reports_state && self.awaits_only_report() {
            out.set_timer(REPORT_GRACE);
        }
        self.end_turn_if_over(out);
    }

    fn timer(&mut self, out: &mut Outbox) {
        if self.awaits_only_report() {
            self.turn.iter_mut().for_each(Turn::end_delegation);
            self.end_turn_if_over(out);
        }
    }

    fn is_outdated(&self, read_tail: ReadTail) -> bool {
        !self.running && self.transcript.has_foreign_messages(read_tail)
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Prompt(message) => self.prompt(message, out),
            AgentCommand::Interrupt => self.turn.iter_mut().for_each(|turn| turn.interrupt(out)),
            AgentCommand::Decide { handle, verdict } => self.asks.decide(&handle, verdict, out),
            AgentCommand::Control { id, control } => self.control(id, control, out),
            AgentCommand::Shutdown => {
                // The end of its input alone would let it finish the turn and every subagent first.
                self.turn.iter_mut().for_each(|turn| turn.interrupt(out));
                self.ask(&json!({"subtype": "end_session"}), Awaited::Nothing, out);
                out.close_input();
            }
        }
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.asks.file_read(path, tail, out);
    }
}
