//! Routes each frame and command to the part that handles it.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::{Value, json};

use super::dialect::{Dialect, Response};
use super::late::Late;
use super::link::{Link, Purpose};
use super::opening::Handshake;
use super::tuning::Retuning;
use crate::agents::delta::DeltaShortcut;
use crate::agents::rpc::Incoming;
use crate::agents::{Driver, Outbox, ReadTail, Start};
use crate::model::{
    AgentCommand, AgentEvent, Code, Control, ControlId, ControlReply, Failure, Inspection, Topic, head,
};

/// How long `session/close` may take before stdin is closed all the same.
const CLOSING: Duration = Duration::from_secs(2);

pub struct Acp<D: Dialect> {
    pub(super) dialect: D,
    pub(super) link: Link<D::Call>,
    pub(super) handshake: Handshake,
    pub(super) life: Life,
    pub(super) retuning: Option<Retuning>,
    pub(super) shortcut: DeltaShortcut,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Life {
    Starting,
    Ready,
    Leaving,
}

impl<D: Dialect> Acp<D> {
    pub fn new(dialect: D, start: &Start<'_>) -> Self {
        Self {
            link: Link::new(start.tuning.clone(), start.mcp_servers.to_vec(), Late::new(dialect.may_send_late())),
            dialect,
            handshake: Handshake::new(start),
            life: Life::Starting,
            retuning: None,
            shortcut: DeltaShortcut::default(),
        }
    }

    /// `params` with the dialect's `_meta` for this method.
    pub(super) fn with_meta(&mut self, method: &str, mut params: Value) -> Value {
        if let meta @ Value::Object(_) = self.dialect.meta(method) {
            params["_meta"] = meta;
        }
        params
    }

    fn response(&mut self, purpose: Purpose<D::Call>, response: Response, out: &mut Outbox) {
        match purpose {
            Purpose::Close => out.close_input(),
            Purpose::Opening(_) | Purpose::Tuning if self.life == Life::Leaving => {}
            Purpose::Opening(stage) => self.advance(stage, response, out),
            Purpose::Tuning => self.turned(response, out),
            Purpose::Prompt => self.prompt_answered(response, out),
            Purpose::Dialect(call) => self.dialect.response(call, response, &mut self.link, out),
        }
    }

    fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        let Some(control) = self.dialect.control(id, control, &mut self.link, out) else { return };
        let unsupported = |what| Err(Failure::new(Code::Unsupported, format!("this agent cannot {what}")));
        let offers = &self.link.offers;
        let found = |inspection| Ok(ControlReply::Inspection(inspection));
        let reply = match control {
            Control::Configure(wanted) => return self.configure(id, wanted, out),
            Control::Reconnect(server) => self.check_server(&server).map(|()| ControlReply::NeedsRestart),
            Control::Inspect(Topic::Models) => found(Inspection::Models(offers.models())),
            Control::Inspect(Topic::Commands) => found(Inspection::Named(offers.commands.clone().unwrap_or_default())),
            Control::Inspect(Topic::Mcp) => found(Inspection::Mcp(self.link.mcp_status(Vec::new(), None))),
            Control::Inspect(Topic::Context) => {
                found(Inspection::Context { used_tokens: offers.used_tokens, max_tokens: offers.max_tokens })
            }
            Control::Inspect(Topic::Agents | Topic::Account) => unsupported("tell that"),
            Control::Steer { .. } => unsupported("be steered"),
            Control::Rewind { .. } => unsupported("rewind"),
            Control::StopTask(_) => unsupported("stop a task"),
        };
        out.emit(AgentEvent::Done { id, reply });
    }

    /// Some agents stop their tools on `session/close` and not at the end of stdin.
    fn shut_down(&mut self, out: &mut Outbox) {
        let was_ready = std::mem::replace(&mut self.life, Life::Leaving) == Life::Ready;
        self.link.close_requests(true, out);
        if was_ready && self.handshake.offers_method("close") {
            self.link.request("session/close", json!({}), Purpose::Close, out);
            out.set_timer(CLOSING);
        } else {
            out.close_input();
        }
    }
}

impl<D: Dialect> Driver for Acp<D> {
    fn start(&mut self, out: &mut Outbox) {
        self.initialize(out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        self.delta(line)
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        match self.link.rpc.receive(frame) {
            Incoming::Response { purpose, result } => self.response(purpose, result, out),
            Incoming::Request { id, method, params } => match method.as_str() {
                "session/request_permission" => self.permission(id, params, out),
                "elicitation/create" => self.link.elicit(id, &params, out),
                _ => self.dialect.request(id, &method, params, &mut self.link, out),
            },
            Incoming::Notification { method, params } => {
                self.dialect.notification(&method, &params, &mut self.link, out);
                match method.as_str() {
                    "session/update" => self.update(params, out),
                    "$/cancel_request" => self.link.withdraw(&params["requestId"], out),
                    _ => {}
                }
            }
            Incoming::Stray(frame) => out.log(format!("skipped a stray frame: {}", head(&frame.to_string(), 500))),
        }
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Prompt(message) => self.prompt_when_quiet(message, out),
            AgentCommand::Interrupt => {
                self.stop_awaiting_answer(out);
                self.drop_held_prompt(out);
                let Some(turn) = &mut self.link.turn else { return };
                turn.interrupted = true;
                self.dialect.interrupt(&mut self.link, out);
            }
            AgentCommand::Decide { handle, verdict } => self.link.decide(&handle, verdict, out),
            AgentCommand::Control { id, control } => self.control(id, control, out),
            AgentCommand::Shutdown => self.shut_down(out),
        }
    }

    fn timer(&mut self, out: &mut Outbox) {
        match self.life {
            Life::Leaving => out.close_input(),
            Life::Starting if self.is_logging_in() => self.give_up_login(out),
            Life::Ready if self.link.late.is_waiting() => self.quiet_time_passed(out),
            Life::Starting | Life::Ready => self.dialect.timer(&mut self.link, out),
        }
    }

    fn exited(&mut self, _status: ExitStatus, _stderr: &str, out: &mut Outbox) {
        self.stop_awaiting_answer(out);
    }

    fn is_outdated(&self, read_tail: ReadTail) -> bool {
        self.dialect.is_outdated(&self.link, read_tail)
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        if self.life != Life::Leaving {
            self.dialect.file_read(path, tail, &mut self.link, out);
        }
    }
}
