//! Routes Codex's frames and the session's commands to the parts, passes each part's result on, and decides when a turn
//! is over. It keeps no state of its own beside the parts.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::connection::{Connection, Purpose, TimerKind};
use super::handshake::{self, Handshake};
use super::queue::NativeQueue;
use super::quota::Quota;
use super::requests::{FollowUp, Requests, RpcRequest};
use super::screen::{Hook, Screen};
use super::servers::Servers;
use super::settings::ThreadSettings;
use super::tasks::Tasks;
use super::turn::CodexTurn;
use super::usage::TokenCounter;
use super::{inspect, text_delta};
use crate::agents::shared::delta::DeltaShortcut;
use crate::agents::shared::json::string;
use crate::agents::shared::rpc::{Incoming, take};
use crate::agents::vendors::codex::errors::{self, RateLimits};
use crate::agents::vendors::codex::sandbox::Access;
use crate::agents::vendors::codex::schema;
use crate::agents::{Driver, LaunchContext, Outbox};
use crate::model::{
    AgentCommand, AgentEvent, Code, Control, ControlId, ControlReply, Failure, Mode, Restored, TurnEnd, Verdict,
};

pub struct CodexDriver {
    connection: Connection,
    settings: ThreadSettings,
    servers: Servers,
    /// Present until `Ready`.
    handshake: Option<Handshake>,
    turn: Option<CodexTurn>,
    queue: NativeQueue,
    requests: Requests,
    tasks: Tasks,
    /// Present if there are deny rules.
    screen: Option<Screen>,
    tokens: TokenCounter,
    limits: RateLimits,
    quota: Quota,
    deltas: DeltaShortcut,
}

impl Driver for CodexDriver {
    fn start(&mut self, out: &mut Outbox) {
        handshake::initialize(&mut self.connection, out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if self.turn.is_some() { text_delta::read(line, self.connection.thread(), &mut self.deltas) } else { None }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        let incoming = self.connection.receive(frame);
        self.receive(incoming, out);
    }

    fn stderr_line(&mut self, line: &str, out: &mut Outbox) {
        if let Some(failure) = self.turn.as_mut().and_then(|turn| turn.retries_mut().logged(line)) {
            self.stop_turn(TurnEnd::Failed(failure), out);
        }
    }

    fn timer(&mut self, out: &mut Outbox) {
        match (self.connection.take_timer(), &mut self.turn) {
            (Some(TimerKind::Servers), _) => {
                self.servers.stop_waiting();
                self.finish_handshake(out);
            }
            (Some(TimerKind::Screen), _) => {
                self.screen.iter().for_each(|screen| screen.poll(&mut self.connection, out))
            }
            (Some(TimerKind::Queue), Some(turn)) if turn.is_queued() => {
                self.queue = NativeQueue::default();
                turn.give_up_on_queue(&mut self.connection, out);
                self.end_turn_if_over(out);
            }
            (Some(TimerKind::Throttle), Some(turn)) => {
                if let Some(failure) = turn.retries_mut().timed_out() {
                    self.stop_turn(TurnEnd::Failed(failure), out);
                }
            }
            (Some(TimerKind::Queue | TimerKind::Throttle) | None, _) => {}
        }
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Prompt(message) => {
                self.turn.get_or_insert_default().prompt(message, &self.settings, &mut self.connection, out);
            }
            AgentCommand::ReportCost => {}
            AgentCommand::Interrupt => self.stop_turn(TurnEnd::Cancelled, out),
            AgentCommand::Decide { handle, verdict } => self.decide(&handle, &verdict, out),
            AgentCommand::Control { id, control } => self.control(id, control, out),
            AgentCommand::Shutdown => out.close_input(),
        }
    }
}

impl CodexDriver {
    pub fn new(start: &LaunchContext<'_>, headless_access: Option<Access>, hook: Option<Hook>) -> Self {
        Self {
            connection: Connection::new(),
            settings: ThreadSettings::new(start, headless_access),
            servers: Servers::new(start.mcp_servers, &start.tuning.mcp_disabled),
            handshake: Some(Handshake::new(start, hook.as_ref().map(Hook::command))),
            turn: None,
            queue: NativeQueue::default(),
            requests: Requests::default(),
            tasks: Tasks::default(),
            screen: hook.map(|hook| Screen::new(hook, start)),
            tokens: TokenCounter::default(),
            limits: RateLimits::default(),
            quota: Quota::default(),
            deltas: DeltaShortcut::default(),
        }
    }

    fn receive(&mut self, incoming: Incoming<Purpose>, out: &mut Outbox) {
        let Self { connection, settings, .. } = self;
        match (incoming, &mut self.handshake) {
            (Incoming::Stray(_), _) => out.log("Codex sent a frame that answers no call"),
            (Incoming::Notification { method, params }, _) if method == "mcpServer/startupStatus/updated" => {
                self.servers.status_updated(&params, out);
                self.finish_handshake(out);
            }
            (Incoming::Response { purpose, result }, Some(handshake)) => {
                handshake.handle_response(purpose, result, settings, &self.servers, connection, out);
                self.finish_handshake(out);
            }
            (incoming, Some(handshake)) => handshake.defer(incoming, out),
            (Incoming::Response { purpose, result }, None) => {
                self.handle_response(purpose, result.map_err(|error| errors::of_call(&error)), out);
            }
            (Incoming::Request { id, method, params }, None) => {
                let calls = self.tasks.calls_mut();
                if let Some((request, ask)) = RpcRequest::read(id, &method, params, calls, settings, connection, out) {
                    self.requests.add(request, ask, self.turn.is_none(), connection, out);
                }
            }
            (Incoming::Notification { method, params }, None) => self.handle_notification(&method, params, out),
        }
    }

    /// Emits `Ready` if nothing is awaited any more.
    fn finish_handshake(&mut self, out: &mut Outbox) {
        if self.connection.has_pending() || self.servers.are_starting() {
            return;
        }
        let Some(thread) = self.handshake.as_mut().and_then(Handshake::take_ready_thread) else { return };
        (self.handshake, self.queue) = (None, thread.queue);
        if thread.is_new {
            self.tokens.start_at_zero(self.connection.thread());
        }
        out.emit(self.settings.catalog().commands_event());
        out.emit(AgentEvent::Ready(thread.readiness));
        self.begin_queued_turn(out);
        thread.deferred.into_iter().for_each(|incoming| self.receive(incoming, out));
    }

    fn handle_response(&mut self, purpose: Purpose, result: Result<Value, Failure>, out: &mut Outbox) {
        let Self { connection, settings, tasks, .. } = self;
        match (purpose, result) {
            (Purpose::Message(client_id), result) => {
                self.update_turn(out, |turn, connection, out| {
                    turn.start_answered(Some(&client_id), result, connection, out)
                });
            }
            (Purpose::ReadReports, result) => {
                self.update_turn(out, |turn, connection, out| turn.start_answered(None, result, connection, out));
            }
            (Purpose::CompactionNote | Purpose::Compact, Err(failure)) => {
                self.update_turn(out, |turn, connection, out| turn.reject(failure, connection, out));
            }
            (Purpose::CompactionNote, Ok(_)) => CodexTurn::request_compaction(connection, out),
            (Purpose::Compact | Purpose::CleanUp, _) => self.end_turn_if_over(out),
            (Purpose::ListQueue, result) if self.turn.as_ref().is_some_and(CodexTurn::is_running) => {
                self.queue = NativeQueue::from_listing(&result.unwrap_or_default());
            }
            (Purpose::Screen(purpose), result) => {
                if let Some(screen) = &mut self.screen {
                    screen.handle_response(purpose, &result.unwrap_or_default(), connection, out);
                }
            }
            (Purpose::DenialNote { id, reply }, _) => connection.reply(&id, reply, out),
            (Purpose::ListSkills, result) => {
                settings.set_skills(&result.unwrap_or_default());
                out.emit(settings.catalog().commands_event());
            }
            (Purpose::Configure(id, change), Ok(_)) => {
                settings.apply(*change);
                out.control_done(id, Ok(ControlReply::Done));
            }
            (Purpose::Configure(id, _), Err(failure)) => out.control_done(id, Err(failure)),
            (Purpose::InspectMcp(id), result) => out.control_done(id, result.map(inspect::servers)),
            (Purpose::InspectAccount(id), result) => out.control_done(id, result.map(inspect::account)),
            (Purpose::InspectQuota(id), result) => {
                out.control_done(id, Ok(self.quota.reply(&result.unwrap_or_default())))
            }
            (Purpose::Revert(id), result) => {
                self.tokens.reset();
                out.control_done(id, result.map(|_| rewound()));
            }
            (Purpose::ListCommands { thread, stop }, result) => {
                tasks.commands_listed(&thread, stop, result, connection, out)
            }
            (Purpose::StopSubagent(thread), _) => tasks.stopped(&thread, connection, out),
            // An error counts only if the task has not ended by itself in the meantime.
            (Purpose::StopTask(id, task), Err(failure)) if tasks.is_listed(&task) => out.control_done(id, Err(failure)),
            (Purpose::StopTask(id, task), _) => {
                tasks.stopped(&task, connection, out);
                out.control_done(id, Ok(ControlReply::Done));
                self.end_turn_if_over(out);
            }
            (_, Err(failure)) => out.log(format!("Codex refused a call: {failure}")),
            (_, Ok(_)) => {}
        }
    }

    fn handle_notification(&mut self, method: &str, params: Value, out: &mut Outbox) {
        let is_ours = params["threadId"] == self.connection.thread();
        match method {
            "item/started" => {
                self.turn.iter_mut().for_each(|turn| turn.item_started(&params, is_ours, out));
                self.tasks.calls_mut().item_started(&params, is_ours && self.turn.is_some(), out);
            }
            "item/completed" => self.item_completed(params, is_ours, out),
            "item/fileChange/patchUpdated" => self.tasks.calls_mut().patch_updated(&params),
            "serverRequest/resolved" => self.requests.resolved(&params["requestId"], out),
            "account/rateLimits/updated" => {
                self.limits = RateLimits::of(&params["rateLimits"]);
                self.quota.note_update(&params["rateLimits"]);
            }
            "thread/tokenUsage/updated" => self.tokens_reported(&params, is_ours, out),
            "skills/changed" => self.connection.list_skills(out),
            "warning" => out.log(format!("Codex warns: {}", string(&params["message"]))),
            "configWarning" => {
                out.log(format!("Codex warns: {} {}", string(&params["summary"]), string(&params["details"])))
            }
            "hook/started" => {
                self.screen.iter_mut().for_each(|screen| screen.hook_started(&params, &mut self.connection, out));
            }
            "hook/completed" => {
                self.screen.iter_mut().for_each(|screen| screen.hook_completed(&params));
                if is_ours && let Some(turn) = &mut self.turn {
                    turn.hook_completed(&params["run"]);
                }
            }
            _ if is_ours => self.handle_own_thread(method, &params, out),
            _ => self.handle_subagent_thread(method, &params, out),
        }
    }

    fn handle_own_thread(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        let (connection, native) = (&mut self.connection, &params["turn"]);
        match (method, &mut self.turn) {
            ("turn/started", turn) => {
                let turn = turn.get_or_insert_with(|| {
                    out.emit(AgentEvent::TurnBegan);
                    CodexTurn::default()
                });
                self.limits = RateLimits::default();
                self.tasks.subagents_mut().parent_began_turn();
                self.queue.turn_started(turn.is_queued(), connection, out);
                turn.native_started(string(&native["id"]), connection, out);
            }
            ("turn/completed", Some(turn)) if turn.runs(&native["id"]) => {
                if let Some(plan) = turn.native_ended(native, &self.limits, &self.settings, out) {
                    self.requests.add_plan(plan, string(&native["id"]), connection, out);
                }
                self.native_turn_ended(string(&params["threadId"]), out);
            }
            ("thread/queue/changed", Some(turn)) if turn.is_running() => {
                NativeQueue::request_listing(connection.thread().to_owned(), connection, out);
            }
            ("thread/closed", _) => {
                out.emit(AgentEvent::Failed(Failure::new(Code::AgentError, "Codex closed the conversation")));
            }
            ("item/agentMessage/delta", Some(_)) => out.text(string(&params["delta"])),
            ("model/rerouted", Some(_)) => {
                out.emit(AgentEvent::Notice(format!("Codex moved the turn to {}", string(&params["toModel"]))));
            }
            ("error", Some(turn)) if params["willRetry"] == true => {
                if let Some(failure) = turn.retries_mut().announced(&params["error"], &self.limits, connection, out) {
                    self.stop_turn(TurnEnd::Failed(failure), out);
                }
            }
            _ => {}
        }
    }

    fn handle_subagent_thread(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        let Some(thread) = params["threadId"].as_str() else { return };
        match method {
            "turn/started" => self.tasks.subagent_turn_started(thread, string(&params["turn"]["id"]), out),
            "turn/completed" | "thread/closed" => {
                self.tasks.subagents_mut().turn_ended(thread);
                self.native_turn_ended(thread, out);
            }
            _ => {}
        }
    }

    fn item_completed(&mut self, mut params: Value, is_ours: bool, out: &mut Outbox) {
        let (mut item, native_turn) = (take(&mut params, "item"), &params["turnId"]);
        // A command can end long after its turn, and during another.
        let turn = self.turn.as_mut().filter(|turn| is_ours && turn.runs(native_turn));
        self.tasks.item_completed(&item, turn.is_some(), out);
        let Some(turn) = turn else { return };
        turn.item_completed(&mut item, native_turn, self.settings.tuning(), out);
        if item["type"] == "agentMessage" {
            self.requests.add_from_message(&item, &mut self.connection, out);
        }
    }

    fn tokens_reported(&mut self, params: &Value, is_ours: bool, out: &mut Outbox) {
        let (thread, native_turn, report) = (string(&params["threadId"]), &params["turnId"], &params["tokenUsage"]);
        if is_ours {
            self.tokens.note_context(report);
        }
        let (Some(spent), Some(turn)) = (self.tokens.count(thread, report), &mut self.turn) else { return };
        let subagents = self.tasks.subagents_mut();
        // A resume repeats the last report of an old turn.
        let is_current = if is_ours { turn.runs(native_turn) } else { subagents.runs(thread, native_turn) };
        if is_current {
            turn.add_usage(thread, string(native_turn), spent, out);
            if is_ours {
                subagents.parent_ended_request();
            }
        }
    }

    /// A native turn has ended in `thread`, which is ours or a subagent's.
    fn native_turn_ended(&mut self, thread: &str, out: &mut Outbox) {
        self.requests.native_turn_ended(thread, &mut self.connection, out);
        self.screen.iter_mut().for_each(|screen| screen.native_turn_ended(thread));
        self.tasks.native_turn_ended(thread, &mut self.connection, out);
        self.end_turn_if_over(out);
    }

    fn decide(&mut self, handle: &str, verdict: &Verdict, out: &mut Outbox) {
        let Self { connection, settings, .. } = self;
        if !self.requests.contains(handle) {
            return self.screen.iter_mut().for_each(|screen| screen.decide(handle, verdict, connection, out));
        }
        if let Some(follow_up) = self.requests.decide(handle, verdict, connection, out) {
            let text = match follow_up {
                FollowUp::Answers(text) => text,
                FollowUp::ImplementPlan => {
                    settings.set_mode(Mode::Ask);
                    out.emit(AgentEvent::ModeChanged(Mode::Ask));
                    "Implement the plan.".to_owned()
                }
            };
            debug_assert!(self.turn.is_some(), "a request that needs a follow-up is dropped with its turn");
            if let Some(turn) = &mut self.turn {
                turn.follow_up(text, settings, connection, out);
            }
        }
        self.end_turn_if_over(out);
    }

    fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        let Self { connection, settings, .. } = self;
        let reply = match control {
            Control::Steer { text, .. } => match &mut self.turn {
                Some(turn) if !turn.is_stopping() => return turn.steer(id, text, settings, connection, out),
                _ => Err(Failure::new(Code::NoActiveTurn, "the turn has ended")),
            },
            Control::Configure(tuning) => match settings.update_to(tuning) {
                Ok(Some((change, params))) => {
                    let purpose = Purpose::Configure(id, Box::new(change));
                    return connection.call_thread("thread/settings/update", params, purpose, out);
                }
                Ok(None) => Ok(ControlReply::NeedsRestart),
                Err(failure) => Err(failure),
            },
            Control::Inspect(topic) => return inspect::begin(id, topic, settings, &self.tokens, connection, out),
            Control::Rewind { files: true, .. } | Control::Rewind { conversation: false, .. } => {
                Err(Failure::new(Code::Unsupported, "Codex cannot restore files"))
            }
            Control::Rewind { dry_run: true, .. } => Ok(rewound()),
            Control::Rewind { turn, .. } => {
                return connection.call_thread(
                    "thread/revert",
                    json!({"beforeTurnId": turn}),
                    Purpose::Revert(id),
                    out,
                );
            }
            // Codex's own reload leaves a server alone that it believes to be healthy, even a dead one.
            Control::Reconnect(name) => settings.catalog().check_server(&name).map(|()| ControlReply::NeedsRestart),
            Control::StopTask(task) => return self.tasks.stop(id, task, connection, out),
        };
        out.control_done(id, reply);
    }

    fn begin_queued_turn(&mut self, out: &mut Outbox) {
        if self.queue.start_next(&mut self.connection, out) {
            self.turn = Some(CodexTurn::queued());
            out.emit(AgentEvent::TurnBegan);
        }
    }

    fn stop_turn(&mut self, end: TurnEnd, out: &mut Outbox) {
        self.update_turn(out, |turn, connection, out| turn.stop(end, connection, out));
    }

    /// Applies `update` to the open turn, if there is one, and ends the turn if it is over after that.
    fn update_turn(&mut self, out: &mut Outbox, update: impl FnOnce(&mut CodexTurn, &mut Connection, &mut Outbox)) {
        if let Some(turn) = &mut self.turn {
            update(turn, &mut self.connection, out);
            self.end_turn_if_over(out);
        }
    }

    /// A turn is over when Codex and its subagents are idle, and no response, follow-up or report could continue it.
    fn end_turn_if_over(&mut self, out: &mut Outbox) {
        let (connection, subagents) = (&mut self.connection, self.tasks.subagents_mut());
        let Some(turn) = &self.turn else { return };
        if !turn.is_idle() || connection.pending().any(Purpose::keeps_turn_open) {
            return;
        }
        if !turn.may_continue() {
            if subagents.any_active() {
                // A turn that is cancelled or has failed leaves nobody to read their reports.
                return subagents.stop_all(connection, out);
            }
        } else if subagents.any_active() || self.requests.awaits_follow_up() {
            return;
        } else if subagents.has_unread_report() {
            subagents.parent_began_turn();
            let params = json!({"input": [], "outputSchema": schema::native(self.settings.tuning())});
            return connection.call_thread("turn/start", params, Purpose::ReadReports, out);
        }
        // Codex pauses its queue when a turn is interrupted.
        let is_queue_paused = turn.is_stopping();
        self.turn.take().into_iter().for_each(|turn| turn.finish(out));
        self.requests.drop_follow_ups();
        if !is_queue_paused {
            self.begin_queued_turn(out);
        }
    }
}

fn rewound() -> ControlReply {
    ControlReply::Rewound { restored: Restored { conversation: true, ..Restored::default() }, failure: None }
}
