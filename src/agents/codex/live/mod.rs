//! The driver for `codex app-server`. This file routes frames and commands; each neighbour owns one subject.

mod answer;
mod forms;
mod inspect;
mod launch;
mod opening;
mod queue;
mod requests;
mod retries;
mod screen;
mod servers;
mod settings;
mod subagents;
mod tasks;
mod turn;
mod usage;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::opening::Startup;
use self::requests::Request;
use self::screen::Screen;
use self::servers::Servers;
pub use self::settings::Access;
use self::settings::Facts;
use self::tasks::Work;
use self::turn::Turn;
use self::usage::Meter;
use super::errors::{self, Limits};
use crate::agents::delta::DeltaShortcut;
use crate::agents::json::word;
use crate::agents::rpc::{Incoming, Rpc, RpcError};
use crate::agents::{Driver, Outbox, Start};
use crate::model::{
    AgentCommand, AgentEvent, Code, Control, ControlId, ControlReply, Failure, Restored, Topic, Tuning,
};

pub struct AppServer {
    rpc: Rpc<Purpose>,
    cwd: PathBuf,
    tuning: Tuning,
    /// What a headless turn may do, in place of what the tuning says.
    unattended: Option<Access>,
    /// Present until `Ready`.
    startup: Option<Startup>,
    /// Our thread. Frames of any other are a subagent's.
    thread: String,
    facts: Facts,
    turn: Option<Turn>,
    /// By handle.
    requests: BTreeMap<String, Request>,
    work: Work,
    meter: Meter,
    limits: Limits,
    servers: Servers,
    /// Present if there are deny rules.
    screen: Option<Screen>,
    /// How many messages wait in Codex's own queue.
    queued: usize,
    alarm: Option<Alarm>,
    shortcut: DeltaShortcut,
    /// Numbers our messages and handles.
    serial: u64,
}

/// What the driver's one timer was last set for.
#[derive(Clone, Copy, PartialEq)]
enum Alarm {
    Servers,
    Queue,
    Screen,
    Throttle,
}

/// What a call was made for.
#[derive(Debug, PartialEq)]
enum Purpose {
    Initialize,
    ReadConfig,
    ListModels,
    ListSkills,
    ListHooks,
    ListQueue,
    Login,
    OpenThread,
    /// Settings that a thread cannot be opened with.
    Tune,
    Configure(ControlId, Box<settings::Update>),
    /// The message with this client id.
    Say(String),
    /// A turn without a message, in which the parent reads its subagents' reports.
    Wake,
    /// What a compaction is to keep, which goes ahead of it.
    CompactionNote,
    Compact,
    /// The reason for a denial, which goes ahead of this reply to Codex's request.
    DenialNote {
        id: Value,
        reply: Value,
    },
    Inspect(ControlId, Topic),
    Revert(ControlId),
    /// Which commands of this thread still run, perhaps so as to stop one.
    ListCommands {
        thread: String,
        stop: Option<(ControlId, String)>,
    },
    StopTask(ControlId, String),
    StopSubagent(String),
    /// Ends the commands of a subagent that was stopped.
    CleanUp,
    Screen(screen::Step),
    /// A notification tells of the outcome, or nothing depends on it.
    Nothing,
}

impl AppServer {
    pub fn new(start: &Start<'_>, unattended: Option<Access>) -> Self {
        Self {
            rpc: Rpc::bare(),
            cwd: start.cwd.to_owned(),
            tuning: start.tuning.clone(),
            unattended,
            startup: Some(Startup::new(start)),
            thread: String::new(),
            facts: Facts::default(),
            turn: None,
            requests: BTreeMap::new(),
            work: Work::default(),
            meter: Meter::default(),
            limits: Limits::default(),
            servers: Servers::new(start.mcp_servers, &start.tuning.mcp_disabled),
            screen: (!start.tuning.denied_kinds.is_empty()).then(|| Screen::new(start.scratch)),
            queued: 0,
            alarm: None,
            shortcut: DeltaShortcut::default(),
            serial: 0,
        }
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn set_alarm(&mut self, alarm: Alarm, after: Duration, out: &mut Outbox) {
        self.alarm = Some(alarm);
        out.set_timer(after);
    }

    /// Calls a method of our own thread.
    fn call(&mut self, method: &str, mut params: Value, purpose: Purpose, out: &mut Outbox) {
        params["threadId"] = self.thread.as_str().into();
        self.rpc.request(method, params, purpose, out);
    }

    /// Tells a thread's model something that Codex's calls have no parameter for.
    fn note(&mut self, thread: &str, note: &str, purpose: Purpose, out: &mut Outbox) {
        let item = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": note}]});
        self.rpc.request("thread/inject_items", json!({"threadId": thread, "items": [item]}), purpose, out);
    }

    fn receive(&mut self, incoming: Incoming<Purpose>, out: &mut Outbox) {
        match (incoming, &mut self.startup) {
            (Incoming::Response { purpose, result }, _) => self.response(purpose, result, out),
            (Incoming::Stray(_), _) => out.log("Codex sent a frame that answers no call"),
            (Incoming::Notification { method, params }, _) if method == "mcpServer/startupStatus/updated" => {
                self.servers.status_updated(&params, out);
                self.finish_start(out);
            }
            (incoming, Some(startup)) => startup.defer(incoming),
            (Incoming::Request { id, method, params }, None) => self.asked(id, &method, params, out),
            (Incoming::Notification { method, params }, None) => self.notified(&method, params, out),
        }
    }

    fn response(&mut self, purpose: Purpose, result: Result<Value, RpcError>, out: &mut Outbox) {
        if self.startup.is_some() {
            return self.starting(purpose, result, out);
        }
        let result = result.map_err(|error| errors::of_call(&error));
        match purpose {
            Purpose::Say(message) => self.said(&message, result, out),
            Purpose::Wake => self.woken(result, out),
            Purpose::ListQueue if self.turn.as_ref().is_some_and(Turn::is_running) => {
                self.queue_listed(&result.unwrap_or_default());
            }
            Purpose::Screen(step) => self.screen_step(step, &result.unwrap_or_default(), out),
            Purpose::StopSubagent(thread) => self.forget_task(&thread, out),
            Purpose::CompactionNote | Purpose::Compact if result.is_err() => self.not_taken(result.err(), out),
            Purpose::CompactionNote => self.call("thread/compact/start", json!({}), Purpose::Compact, out),
            Purpose::Compact | Purpose::CleanUp => self.settle(out),
            Purpose::DenialNote { id, reply } => self.rpc.reply(&id, reply, out),
            Purpose::ListSkills => self.skills_listed(&result.unwrap_or_default(), out),
            Purpose::Configure(id, update) => {
                let reply = result.map(|_| self.updated(*update));
                done(id, reply.map(|()| ControlReply::Done), out);
            }
            Purpose::Inspect(id, topic) => {
                done(id, result.map(|result| ControlReply::Inspection(self.inspection(topic, &result))), out);
            }
            Purpose::Revert(id) => {
                self.meter.forget();
                done(id, result.map(|_| rewound()), out);
            }
            Purpose::ListCommands { thread, stop } => self.commands_listed(&thread, stop, result, out),
            Purpose::StopTask(id, task) => self.task_stopped(id, &task, result, out),
            _ => out.log.extend(result.err().map(|failure| format!("Codex refused a call: {failure}"))),
        }
    }

    fn notified(&mut self, method: &str, params: Value, out: &mut Outbox) {
        let is_ours = params["threadId"] == self.thread.as_str();
        match method {
            "item/started" => self.item_started(&params, is_ours, out),
            "item/completed" => self.item_completed(params, is_ours, out),
            "item/fileChange/patchUpdated" => self.work.patch_updated(&params),
            "serverRequest/resolved" => self.resolved(&params["requestId"], out),
            "account/rateLimits/updated" => self.limits = Limits::of(&params["rateLimits"]),
            "thread/tokenUsage/updated" => self.tokens_reported(&params, is_ours, out),
            "skills/changed" => self.list_skills(out),
            "warning" => out.log(format!("Codex warns: {}", word(&params["message"]))),
            "configWarning" => {
                out.log(format!("Codex warns: {} {}", word(&params["summary"]), word(&params["details"])))
            }
            "hook/started" => self.hook_notified(true, &params, out),
            "hook/completed" => {
                self.hook_notified(false, &params, out);
                if let Some(turn) = self.turn.as_mut().filter(|_| is_ours) {
                    turn.hook_completed(&params["run"]);
                }
            }
            _ if is_ours => self.turn_notified(method, &params, out),
            _ => self.subagent_notified(method, &params, out),
        }
    }

    fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        match control {
            Control::Steer { text: guidance, .. } => self.steer(id, guidance, out),
            Control::Configure(tuning) => self.configure(id, tuning, out),
            Control::Inspect(topic) => self.inspect(id, topic, out),
            Control::Rewind { files: true, .. } | Control::Rewind { conversation: false, .. } => {
                done(id, Err(Failure::new(Code::Unsupported, "Codex cannot restore files")), out);
            }
            Control::Rewind { dry_run: true, .. } => done(id, Ok(rewound()), out),
            Control::Rewind { turn, .. } => {
                self.call("thread/revert", json!({"beforeTurnId": turn}), Purpose::Revert(id), out);
            }
            // Codex's own reload leaves a server alone that it believes to be healthy, even a dead one.
            Control::Reconnect(name) => {
                done(id, self.facts.check_server(&name).map(|()| ControlReply::NeedsRestart), out)
            }
            Control::StopTask(task) => self.stop_task(id, task, out),
        }
    }
}

impl Driver for AppServer {
    fn start(&mut self, out: &mut Outbox) {
        self.initialize(out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Delta<'a> {
            thread_id: &'a str,
            #[serde(borrow)]
            delta: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Frame<'a> {
            #[serde(borrow)]
            params: Delta<'a>,
        }

        if self.turn.is_none() || !line.starts_with(r#"{"method":"item/agentMessage/delta","#) {
            return None;
        }
        self.shortcut.text(line, |line| {
            let Frame { params } = serde_json::from_str(line).ok()?;
            (params.thread_id == self.thread).then_some(params.delta)
        })
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        let incoming = self.rpc.receive(frame);
        self.receive(incoming, out);
    }

    fn stderr_line(&mut self, line: &str, out: &mut Outbox) {
        self.retry_logged(line, out);
    }

    fn timer(&mut self, out: &mut Outbox) {
        match self.alarm.take() {
            Some(Alarm::Servers) => {
                self.servers.stop_waiting();
                self.finish_start(out);
            }
            Some(Alarm::Queue) => self.give_up_on_queue(out),
            Some(Alarm::Screen) => self.poll_screen(out),
            Some(Alarm::Throttle) => self.unlogged_wait_passed(out),
            None => {}
        }
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Prompt(message) => self.prompt(message, out),
            AgentCommand::Interrupt => self.interrupt(out),
            AgentCommand::Decide { handle, verdict } => self.decide(&handle, verdict, out),
            AgentCommand::Control { id, control } => self.control(id, control, out),
            AgentCommand::Shutdown => out.close_input(),
        }
    }
}

fn done(id: ControlId, reply: Result<ControlReply, Failure>, out: &mut Outbox) {
    out.emit(AgentEvent::Done { id, reply });
}

fn rewound() -> ControlReply {
    ControlReply::Rewound { restored: Restored { conversation: true, ..Restored::default() }, failure: None }
}
