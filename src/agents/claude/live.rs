//! The driver: sorts Claude Code's frames and the session's commands, and follows the process from start to end.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::asks::Asks;
use super::catalog::{self, Catalog};
use super::control::Awaited;
use super::tuning::Step;
use super::turn::Turn;
use super::{mode_name, no_conversation, outcome, owned, text, word};
use crate::agents::{Driver, Outbox, Start, verdict};
use crate::model::{
    AgentCommand, AgentEvent, Capability, Code, Failure, McpServer, Message, Mode, NativeId, Readiness, Tuning, redact,
};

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
    id: NativeId,
    stage: Stage,
    /// Between an `init` and its `result`.
    running: bool,
    /// It reports on single messages, as every release does that we can steer.
    tracks_messages: bool,
    asks: Asks,
    pub(super) tuning: Tuning,
    /// Until they have been sent.
    pub(super) mcp_servers: Vec<McpServer>,
    pub(super) catalog: Catalog,
    pub(super) turn: Option<Turn>,
    pub(super) requests_sent: u64,
    pub(super) awaited: BTreeMap<String, Awaited>,
}

#[derive(PartialEq)]
enum Stage {
    Starting,
    /// It names its conversation only when a run begins, so it has yet to confirm the one that we asked for.
    Ready,
    Confirmed,
    Over,
}

impl Live {
    pub fn new(id: NativeId, start: &Start<'_>) -> Self {
        Self {
            id,
            stage: Stage::Starting,
            running: false,
            tracks_messages: false,
            asks: Asks::default(),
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
            version: self.catalog.version(),
            resume_command: self.resume_command(),
        }));
    }

    pub(super) fn fail(&mut self, failure: Failure, out: &mut Outbox) {
        (self.stage, self.turn) = (Stage::Over, None);
        out.emit(AgentEvent::Failed(failure));
    }

    fn resume_command(&self) -> Option<Vec<String>> {
        Some(["claude", "--resume", self.id.as_str()].map(str::to_owned).into())
    }

    fn prompt(&mut self, message: Message, out: &mut Outbox) {
        let turn = self.turn.get_or_insert_default();
        match message {
            Message::Text { mut text, images, .. } => {
                // It drops a schema that its validator does not like, and does not say so.
                if let Some(instruction) = self.tuning.schema_instruction() {
                    text += "\n\nAnswer through the StructuredOutput tool. Only if you have no such tool: ";
                    text += &instruction;
                }
                turn.prompt(&text, &images, true, out);
            }
            Message::Command(command) => turn.prompt(&command, &[], false, out),
            Message::Compact(keep) => turn.prompt(format!("/compact {keep}").trim_end(), &[], false, out),
        }
    }

    fn system(&mut self, frame: &Value, out: &mut Outbox) {
        let notice = |text: &str| AgentEvent::Notice(redact::text(text).into_owned());
        match (word(&frame["subtype"]), &mut self.turn) {
            ("init", _) => self.run_began(frame, out),
            ("status", turn) => {
                if let Some(turn) = turn.as_mut().filter(|_| frame["compact_result"] == "failed") {
                    turn.compaction_failed(word(&frame["compact_error"]));
                }
                if let Some(mode) = frame["permissionMode"].as_str() {
                    self.mode_changed(mode, out);
                }
            }
            ("api_retry", Some(turn)) => turn.retry(frame, out),
            ("compact_boundary", _) => out.emit(AgentEvent::Compacted),
            ("permission_denied", _) => self.asks.note_refusal(frame),
            ("background_tasks_changed", _) => out.emit(AgentEvent::Tasks(catalog::tasks(frame))),
            ("commands_changed", _) if frame["commands"].is_array() => {
                self.catalog.set_commands(&frame["commands"]);
                out.emit(AgentEvent::Commands(self.catalog.command_names()));
            }
            ("model_fallback" | "model_refusal_fallback", _) => {
                let (from, to) = (word(&frame["original_model"]), word(&frame["fallback_model"]));
                out.emit(notice(&format!("Claude Code fell back from the model {from} to {to}")));
            }
            ("informational", _) => out.events.extend(owned(&frame["content"]).as_deref().map(notice)),
            _ => {}
        }
    }

    fn run_began(&mut self, init: &Value, out: &mut Outbox) {
        self.running = true;
        if self.stage == Stage::Starting {
            return;
        }
        if let Some(id) = word(&init["session_id"]).parse().ok().filter(|id| *id != self.id) {
            if self.stage == Stage::Ready {
                let message = format!("Claude Code opened the conversation {id} in place of {}", self.id);
                return self.fail(Failure::new(Code::ConversationLost, message), out);
            }
            self.id = id;
            let (native_id, resume_command) = (self.id.clone(), self.resume_command());
            out.emit(AgentEvent::ConversationChanged { native_id, resume_command });
        }
        self.stage = Stage::Confirmed;
    }

    /// A run of its own is a turn once it goes to the model. After a crash it has an empty one for each lost task.
    fn notice_own_turn(&mut self, frame: &Value, out: &mut Outbox) {
        let is_at_work = || {
            matches!(word(&frame["type"]), "stream_event" | "assistant")
                || matches!(word(&frame["status"]), "requesting" | "compacting")
                || frame["subtype"] == "api_retry"
        };
        if self.running && self.turn.is_none() && self.stage != Stage::Starting && is_at_work() {
            self.turn = Some(Turn::default());
            out.emit(AgentEvent::TurnBegan);
        }
    }

    fn mode_changed(&mut self, name: &str, out: &mut Outbox) {
        let mode = if name == mode_name(Mode::Plan) { Mode::Plan } else { Mode::Ask };
        let is_ours = self.awaited.values().any(|awaited| matches!(awaited, Awaited::Tune(..)));
        if mode != self.tuning.mode && !is_ours {
            self.tuning.mode = mode;
            out.emit(AgentEvent::ModeChanged(mode));
        }
        if name != mode_name(mode) && name != "manual" {
            // A hook or a command has chosen a mode that would act without asking.
            self.ask(&Step::Mode(mode).request(), Awaited::Nothing, out);
        }
    }

    fn result(&mut self, result: &Value, out: &mut Outbox) {
        self.running = false;
        let is_own = result["origin"].is_object();
        if self.stage == Stage::Starting && !is_own {
            let complaint = outcome::complaint(result);
            let is_lost = result["startup_failure_reason"] == "resume_target_not_found"
                || complaint.starts_with("No conversation found");
            let failure = match verdict::failure(None, &complaint) {
                _ if is_lost => no_conversation(&self.id),
                failure if failure.code == Code::AgentError => Failure { code: Code::StartFailed, ..failure },
                failure => failure,
            };
            return self.fail(failure, out);
        }
        self.asks.report_refusals(result, out);
        match &mut self.turn {
            Some(turn) => turn.result(result, self.tracks_messages || is_own, out),
            None => out.emit(AgentEvent::Totals(outcome::totals(result))),
        }
    }
}

impl Driver for Live {
    fn start(&mut self, out: &mut Outbox) {
        self.initialize(out);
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
        match (word(&frame["type"]), &mut self.turn) {
            ("control_response", _) => self.response(&frame["response"], out),
            ("control_request", _) => self.asks.request(word(&frame["request_id"]), &frame["request"], out),
            ("control_cancel_request", _) => self.asks.withdraw(word(&frame["request_id"]), out),
            ("system", _) => self.system(&frame, out),
            ("result", _) => self.result(&frame, out),
            // The new id comes with the next `init`. The one in this frame is another.
            ("conversation_reset", _) if self.stage == Stage::Ready => self.stage = Stage::Confirmed,
            ("command_lifecycle", Some(turn)) => {
                self.tracks_messages = true;
                turn.lifecycle(&frame, out);
            }
            ("stream_event", Some(turn)) => turn.stream_event(&frame["event"], out),
            ("assistant", Some(turn)) => turn.assistant(&frame, out),
            ("user", Some(_)) => Turn::tool_results(&frame, out),
            ("rate_limit_event", Some(turn)) => turn.rate_limit(&frame),
            _ => {}
        }
        if let Some(turn) = self.turn.take_if(|turn| !self.running && turn.is_settled()) {
            out.emit(AgentEvent::TurnEnded(turn.into_end()));
        }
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
