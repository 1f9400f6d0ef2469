//! Routes Claude Code's frames and the session's commands to the parts, and passes each part's result on. No part knows
//! the driver.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::catalog::{self, Catalog};
use super::connection::{Connection, Purpose};
use super::conversation::ClaudeConversation;
use super::message::UserMessage;
use super::quota::Quota;
use super::requests::Requests;
use super::rewind::{Rewind, RewindProgress};
use super::servers::Servers;
use super::settings::{SettingRequest, SettingsUpdate, initialize_request, mode_name};
use super::spending::Spending;
use super::tasks::Tasks;
use super::tracker::TurnTracker;
use super::transcript::Transcript;
use super::{outcome, structured, text};
use crate::agents::shared::json::{non_empty, string};
use crate::agents::{Driver, LaunchContext, Outbox, ReadTail};
use crate::model::{
    AgentCommand, AgentEvent, Capability, Code, Control, ControlId, ControlReply, Failure, Message, Mode, NativeId,
    Opening, Readiness, Topic, Tuning, redact,
};

const CAPABILITIES: [Capability; 23] = {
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
        InspectQuota,
    ]
};

pub struct ClaudeDriver {
    connection: Connection,
    conversation: ClaudeConversation,
    transcript: Transcript,
    tuning: Tuning,
    catalog: Catalog,
    servers: Servers,
    turns: TurnTracker,
    requests: Requests,
    tasks: Tasks,
    spending: Spending,
    quota: Quota,
}

impl Driver for ClaudeDriver {
    fn start(&mut self, out: &mut Outbox) {
        self.send_initialize(Purpose::Initialize, out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        let delta = text::delta(line)?;
        self.turns.note_delta().then_some(delta)
    }

    fn before_parsing<'a>(&self, line: &'a str) -> Cow<'a, str> {
        if self.tuning.schema.is_some() { structured::quote_unwieldy(line) } else { line.into() }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if self.conversation.has_failed() {
            return;
        }
        let is_subagents = frame["parent_tool_use_id"].is_string();
        if !is_subagents && !self.conversation.is_opening() {
            self.turns.detect_own_turn(&frame, &self.tasks, out);
        }
        if self.turns.has_turn() {
            self.spending.note_frame(&frame, &mut self.connection, out);
        }
        if is_subagents {
            return;
        }
        if frame["type"] == "rate_limit_event" {
            self.quota.note_event(&frame["rate_limit_info"]);
        }
        if self.tasks.follow_calls(&frame) {
            out.emit(self.tasks.event());
        }
        let (id, request) = (string(&frame["request_id"]), &frame["request"]);
        match string(&frame["type"]) {
            "control_response" => self.handle_response(&frame["response"], out),
            "control_request" if request["subtype"] == "hook_callback" => self.handle_hook(id, &request["input"], out),
            "control_request" => self.requests.add(id, request, self.turns.has_turn(), out),
            "control_cancel_request" => self.requests.withdraw(id, out),
            "system" => self.handle_system(&frame, out),
            "result" => self.handle_result(&frame, out),
            "conversation_reset" => self.conversation.expect_new_id(),
            _ => self.turns.handle_frame(&frame, out),
        }
        self.turns.limit_wait_for_report(&self.tasks, out);
        self.end_turn_if_over(out);
    }

    fn timer(&mut self, out: &mut Outbox) {
        self.turns.timer_fired(&self.tasks);
        self.end_turn_if_over(out);
    }

    fn is_outdated(&self, read_tail: ReadTail) -> bool {
        !self.turns.is_in_run() && self.transcript.has_foreign_messages(read_tail)
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Prompt(message) => {
                let is_command = !matches!(message, Message::Text { .. });
                match UserMessage::prompt(message, &self.tuning, self.catalog.version()) {
                    Ok(message) => self.turns.prompt(message, is_command, &self.tasks, out),
                    Err(failure) => self.turns.reject_prompt(failure, out),
                }
            }
            AgentCommand::ReportCost if self.turns.has_turn() => self.spending.report_cost(&mut self.connection, out),
            AgentCommand::ReportCost => {}
            AgentCommand::Interrupt => self.turns.interrupt(out),
            AgentCommand::Decide { handle, verdict } => self.requests.decide(&handle, verdict, out),
            AgentCommand::Control { id, control } => self.control(id, control, out),
            AgentCommand::Shutdown => {
                // At the end of its input alone, Claude Code would finish the turn and every subagent first.
                self.turns.interrupt(out);
                self.connection.request(&json!({"subtype": "end_session"}), Purpose::Ignored, out);
                out.close_input();
            }
        }
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.requests.file_read(path, tail, out);
    }
}

impl ClaudeDriver {
    pub fn new(id: NativeId, transcript: Option<PathBuf>, start: &LaunchContext<'_>) -> Self {
        // An earlier process's schedule comes back with the conversation. The hook names the transcript too.
        let watches_schedule = *start.opening != Opening::New || transcript.is_none();
        Self {
            connection: Connection::default(),
            conversation: ClaudeConversation::new(id, start.tuning.untrusted),
            transcript: Transcript::new(transcript),
            tuning: start.tuning.clone(),
            catalog: Catalog::default(),
            servers: Servers::new(start),
            turns: TurnTracker::default(),
            requests: Requests::new(start.cwd),
            tasks: Tasks::new(watches_schedule),
            spending: Spending::new(*start.opening == Opening::New),
            quota: Quota::default(),
        }
    }

    fn send_initialize(&mut self, purpose: Purpose, out: &mut Outbox) {
        self.connection.request(&initialize_request(&self.tuning, self.tasks.watches_schedule()), purpose, out);
    }

    fn fail(&mut self, failure: Failure, out: &mut Outbox) {
        self.conversation.mark_failed();
        self.turns.abandon_turn();
        out.emit(AgentEvent::Failed(failure));
    }

    fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        let mut send = |request: Value, purpose| self.connection.request(&request, purpose, out);
        let reply = match control {
            Control::Steer { text, attachable } => {
                return self.turns.steer(id, UserMessage::text(&text, attachable, &[], self.catalog.version()), out);
            }
            Control::Configure(tuning) => {
                match SettingsUpdate::live(id, &self.tuning, tuning, &self.catalog, self.tasks.watches_schedule()) {
                    Ok(Some(update)) => return self.continue_update(update, out),
                    Ok(None) => Ok(ControlReply::NeedsRestart),
                    Err(failure) => Err(failure),
                }
            }
            Control::Rewind { turn, latest, files, conversation, dry_run } => {
                return self.continue_rewind(id, Rewind::begin(turn, latest, files, conversation, dry_run), out);
            }
            Control::Inspect(Topic::Commands) => Ok(ControlReply::Inspection(self.catalog.named("commands"))),
            Control::Inspect(Topic::Agents) => Ok(ControlReply::Inspection(self.catalog.named("agents"))),
            Control::Inspect(Topic::Account) => Ok(ControlReply::Inspection(self.catalog.account())),
            Control::Inspect(topic @ Topic::Mcp) => {
                return send(json!({"subtype": "mcp_status"}), Purpose::Inspect(id, topic));
            }
            // The reply names the model in use too. In full detail the request would make dozens of API calls.
            Control::Inspect(topic @ (Topic::Context | Topic::Models)) => {
                return send(json!({"subtype": "get_context_usage", "detail": "summary"}), Purpose::Inspect(id, topic));
            }
            Control::Inspect(topic @ Topic::Quota) => {
                return send(json!({"subtype": "get_usage", "skip_behaviors": true}), Purpose::Inspect(id, topic));
            }
            Control::Reconnect(server) => {
                return send(json!({"subtype": "mcp_reconnect", "serverName": server}), Purpose::Control(id));
            }
            Control::StopTask(task) if self.tasks.is_scheduled(&task) => {
                Err(Failure::new(Code::Unsupported, "only the model can delete a task that it has scheduled")
                    .with_hint(format!("Ask it to: sidecall prompt NAME 'Cancel the scheduled job {task}'")))
            }
            Control::StopTask(task) => {
                return send(json!({"subtype": "stop_task", "task_id": task}), Purpose::Control(id));
            }
        };
        out.control_done(id, reply);
    }

    fn handle_response(&mut self, response: &Value, out: &mut Outbox) {
        let Some((purpose, reply)) = self.connection.receive(response) else { return };
        match (purpose, reply) {
            (Purpose::Initialize, Ok(reply)) => {
                self.catalog = Catalog::new(reply);
                match SettingsUpdate::at_start(&self.tuning, reply, &self.catalog, self.servers.take_config()) {
                    Ok(update) => self.continue_update(update, out),
                    Err(failure) => self.fail(failure, out),
                }
            }
            (Purpose::Initialize, Err(failure)) => self.fail(Failure { code: Code::StartFailed, ..failure }, out),
            (Purpose::Configure(mut update, request), reply) => {
                match (update.handle_reply(request, reply, &mut self.catalog, &mut self.servers, out), update.control())
                {
                    (Ok(()), _) => self.continue_update(*update, out),
                    (Err(failure), None) => self.fail(failure, out),
                    (Err(failure), Some(id)) => out.control_done(id, update.reply_to_failure(failure)),
                }
            }
            // A release that lacks the request has still announced its windows.
            (Purpose::Inspect(id, Topic::Quota), reply) => {
                out.control_done(
                    id,
                    Ok(ControlReply::Inspection(self.quota.inspection(reply.unwrap_or(&Value::Null)))),
                );
            }
            (Purpose::Inspect(id, topic), reply) => {
                let inspection = reply.map(|reply| match topic {
                    Topic::Mcp => catalog::mcp_servers(reply, &self.tuning.mcp_disabled),
                    Topic::Models => self.catalog.models(self.tuning.model.as_deref(), reply["model"].as_str()),
                    _ => catalog::context(reply),
                });
                out.control_done(id, inspection.map(ControlReply::Inspection));
            }
            (Purpose::Rewind(id, rewind), reply) => self.continue_rewind(id, rewind.handle_reply(reply), out),
            (Purpose::Control(id), reply) => out.control_done(id, reply.map(|_| ControlReply::Done)),
            (Purpose::Cost(request), Ok(reply)) => self.spending.note_cost(request, reply, out),
            (Purpose::Cost(_) | Purpose::Ignored, _) => {}
        }
    }

    /// Sends the update's next request. If there is none, the update is done, and the first one makes the agent ready.
    fn continue_update(&mut self, mut update: SettingsUpdate, out: &mut Outbox) {
        if let Some(request) = update.next_request() {
            return self.connection.request(&request.to_json(), Purpose::Configure(Box::new(update), request), out);
        }
        let control = update.control();
        self.tuning = update.into_tuning();
        self.transcript.note_own_work();
        if let Some(id) = control {
            return out.control_done(id, Ok(ControlReply::Done));
        }
        self.conversation.mark_open();
        out.emit(AgentEvent::Commands(self.catalog.command_names()));
        out.emit(AgentEvent::Ready(Readiness {
            native_id: self.conversation.id().clone(),
            capabilities: CAPABILITIES.into(),
            version: self.catalog.version().map(str::to_owned),
            resume_command: self.conversation.resume_command(),
        }));
    }

    fn continue_rewind(&mut self, id: ControlId, progress: RewindProgress, out: &mut Outbox) {
        match progress {
            RewindProgress::Send(rewind, request) => {
                self.connection.request(&request, Purpose::Rewind(id, rewind), out)
            }
            RewindProgress::Done(reply) => out.control_done(id, Ok(reply)),
        }
    }

    fn handle_hook(&mut self, id: &str, input: &Value, out: &mut Outbox) {
        if let (Some(path), Value::Null) = (input["transcript_path"].as_str(), &input["agent_id"]) {
            self.transcript.set_path(path.into());
        }
        if let Some(crons) = input["session_crons"].as_array() {
            self.tasks.set_scheduled(crons);
            out.emit(self.tasks.event());
        }
        self.requests.add_hook_call(id, input, &self.tuning.denied_kinds, out);
    }

    fn handle_system(&mut self, frame: &Value, out: &mut Outbox) {
        let notice = |text: &str| AgentEvent::Notice(redact::text(text).into_owned());
        match string(&frame["subtype"]) {
            "init" => self.handle_init(frame, out),
            "status" => frame["permissionMode"].as_str().into_iter().for_each(|mode| self.mode_changed(mode, out)),
            "compact_boundary" => out.emit(AgentEvent::Compacted),
            "permission_denied" => self.requests.note_refusal(frame),
            "background_tasks_changed" => {
                self.tasks.set_running(frame);
                out.emit(self.tasks.event());
            }
            "commands_changed" if frame["commands"].is_array() => {
                self.catalog.set_commands(&frame["commands"]);
                out.emit(AgentEvent::Commands(self.catalog.command_names()));
            }
            "model_fallback" | "model_refusal_fallback" => {
                let (from, to) = (string(&frame["original_model"]), string(&frame["fallback_model"]));
                out.emit(notice(&format!("Claude Code fell back from the model {from} to {to}")));
            }
            "informational" => out.events.extend(non_empty(&frame["content"]).as_deref().map(notice)),
            _ => {}
        }
        self.turns.handle_system(frame, &self.tasks, out);
    }

    fn handle_init(&mut self, init: &Value, out: &mut Outbox) {
        if !self.conversation.is_opening() {
            match self.conversation.confirm(init) {
                Ok(has_changed) => {
                    if has_changed {
                        self.conversation_changed(out);
                    }
                    self.servers.note_statuses(init, out);
                }
                Err(failure) => self.fail(failure, out),
            }
        }
        self.turns.run_began(out);
    }

    fn conversation_changed(&mut self, out: &mut Outbox) {
        let (native_id, resume_command) = (self.conversation.id().clone(), self.conversation.resume_command());
        self.transcript.set_conversation(&native_id);
        out.emit(AgentEvent::ConversationChanged { native_id, resume_command });
    }

    fn mode_changed(&mut self, name: &str, out: &mut Outbox) {
        let mode = if name == mode_name(Mode::Plan) { Mode::Plan } else { Mode::Ask };
        if mode != self.tuning.mode && !self.connection.is_configuring() {
            self.tuning.mode = mode;
            out.emit(AgentEvent::ModeChanged(mode));
        }
        if name != mode_name(mode) && name != "manual" {
            // A hook or a command has chosen a mode that would act without asking.
            self.connection.request(&SettingRequest::Mode(mode).to_json(), Purpose::Ignored, out);
        }
    }

    fn handle_result(&mut self, result: &Value, out: &mut Outbox) {
        self.transcript.note_own_work();
        // A result without an origin answers a prompt, and none has been sent yet.
        if self.conversation.is_opening() && !result["origin"].is_object() {
            return self.fail(outcome::start_failure(result, self.conversation.id()), out);
        }
        self.requests.report_refusals(result, out);
        self.turns.run_ended(result, &mut self.spending, out);
    }

    fn end_turn_if_over(&mut self, out: &mut Outbox) {
        let Some(end) = self.turns.take_ending(&self.tasks, &mut self.spending, out) else { return };
        self.connection.forget_cost_requests();
        // A repeated `initialize` replaces the hooks, so it is sent between turns, when none is being called.
        if self.tasks.update_schedule_watch() {
            self.send_initialize(Purpose::Ignored, out);
        }
        self.requests.forget_directories();
        self.transcript.note_own_work();
        out.emit(AgentEvent::TurnEnded(end));
    }
}
