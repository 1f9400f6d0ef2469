//! One call on its way to a reply, through any number of sidecars. It never blocks, so that one loop can drive many.

use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::connection::{Connection, Heard};
use super::revival::Revival;
use super::{Deadline, Stored, delivery, sooner};
use crate::model::{Call, Code, Failure, Feature, Op, Report, Span};
use crate::os::{ExitWatch, Interest};
use crate::store::SessionDir;
use crate::wire::{self, Greeting};

/// A sidecar answers by the deadline, or for a start that timed out, once it has stopped the agent. This long after
/// the deadline, and after its last byte, it counts as hung.
const SLACK: Duration = Duration::from_secs(4);
/// Ends a call that kills each sidecar that it reaches.
const MOST_SETBACKS: u32 = 32;
/// For the states that no descriptor tells the end of: a sidecar that is leaving, or whose backlog is full.
const PAUSE: Duration = Duration::from_millis(5);

pub struct Exchange {
    pub(super) dir: SessionDir,
    /// The session's creation id, from the first contact on.
    pub(super) session_id: Option<String>,
    pub(super) call: Call,
    /// The sidecar that a `close` has reached.
    pub(super) leaving: Option<ExitWatch>,
    /// The call was not sent, because the sidecar lacks a feature that it needs.
    pub(super) met_older_sidecar: bool,
    deadline: Deadline,
    stage: Stage,
    /// A sidecar that has since gone was sent the whole call.
    sent_before: bool,
    setbacks: u32,
    last_heard: Instant,
}

enum Stage {
    Due(Instant),
    Reviving(Revival),
    Talking(Connection),
}

impl Exchange {
    pub fn new(dir: SessionDir, session_id: Option<String>, call: Call, deadline: Deadline) -> Self {
        let now = Instant::now();
        let stage = Stage::Due(now);
        Self {
            dir,
            session_id,
            call,
            leaving: None,
            met_older_sidecar: false,
            deadline,
            stage,
            sent_before: false,
            setbacks: 0,
            last_heard: now,
        }
    }

    pub fn descriptor(&self) -> Option<(BorrowedFd<'_>, Interest)> {
        match &self.stage {
            Stage::Due(_) => None,
            Stage::Reviving(revival) => Some((revival.as_fd(), Interest::Read)),
            Stage::Talking(connection) => Some((connection.as_fd(), connection.interest())),
        }
    }

    /// When to `advance` even if the descriptor is not ready.
    pub fn alarm(&self) -> Option<Instant> {
        sooner(if let Stage::Due(at) = self.stage { Some(at) } else { None }, self.hung_at())
    }

    fn hung_at(&self) -> Option<Instant> {
        Some(self.deadline.instant()?.max(self.last_heard) + SLACK)
    }

    pub fn was_sent(&self) -> bool {
        self.sent_before || matches!(&self.stage, Stage::Talking(connection) if connection.has_sent())
    }

    /// Does what can be done now, and gives the reply once there is one. `ready` is about the descriptor.
    pub fn advance(&mut self, ready: bool, events: &mut Vec<Value>) -> Option<Report> {
        let now = Instant::now();
        if ready {
            self.last_heard = now;
        }
        let step = match &mut self.stage {
            Stage::Talking(_) if ready => self.converse(events),
            Stage::Reviving(revival) if ready => revival.read()?.and_then(|()| self.connect()),
            &mut Stage::Due(at) if at <= now => self.connect(),
            _ => Ok(None),
        };
        match step {
            Ok(None) if !ready && self.hung_at().is_some_and(|at| at <= now) => Some(self.give_up(self.hung())),
            Ok(None) => None,
            Ok(Some(reply)) => self.conclude(reply),
            Err(failure) => Some(self.give_up(failure)),
        }
    }

    /// "The last turn" would be another by the time that we reattach, so such a wait first only looks which it is.
    fn only_looks(&self) -> bool {
        self.call.op == Op::Wait { turn: None }
    }

    fn set_timeout(&mut self) {
        self.call.timeout = if self.only_looks() { Span::seconds(0) } else { self.deadline.span() };
    }

    fn conclude(&mut self, reply: Report) -> Option<Report> {
        // A turn that died with its sidecar is still to be ended, and its processes with it.
        let is_abandoned = reply.fails_with(Code::Lost) && reply.fields.get("ended_at") == Some(&Value::Null);
        let goes_on = (reply.fails_with(Code::Timeout) || is_abandoned) && !self.deadline.has_passed();
        match (&mut self.call.op, reply.fields.get("turn").and_then(Value::as_u64)) {
            (Op::Wait { turn: turn @ None }, Some(number)) if goes_on => {
                *turn = Some(number);
                self.set_stage(Stage::Due(Instant::now()));
                None
            }
            _ => Some(delivery::of_reply(self, reply)),
        }
    }

    /// Ends the call without a reply, and says what the disk knows of it.
    pub fn give_up(&mut self, failure: Failure) -> Report {
        // A call that is cut short here can never be completed.
        self.set_stage(Stage::Due(Instant::now()));
        delivery::without_reply(self, failure)
    }

    fn hung(&self) -> Failure {
        let pid = self.dir.life_holder().and_then(|holder| holder.pid);
        let failure = Failure::new(Code::Timeout, format!("the sidecar of {} does not answer", self.dir.name()));
        match pid {
            Some(pid) => failure.with_hint(format!("See whether it is stopped or stuck: ps -o stat,wchan -p {pid}")),
            None => failure,
        }
    }

    fn set_stage(&mut self, stage: Stage) {
        self.sent_before = self.was_sent();
        self.stage = stage;
    }

    fn connect(&mut self) -> Result<Option<Report>, Failure> {
        let later = || Stage::Due(Instant::now() + PAUSE);
        let stage = match Connection::open(&self.dir) {
            Ok(Some(connection)) => Stage::Talking(connection),
            Err(error) if error.kind() == ErrorKind::WouldBlock => later(),
            Err(error) => {
                let message = format!("cannot connect to {}: {error}", self.dir.socket().display());
                return Err(Failure::new(Code::SidecarFailed, message));
            }
            Ok(None) => {
                let stored = Stored::read(&self.dir)?;
                self.recognise(&stored.state.id)?;
                self.set_timeout();
                match stored.answer(&self.call)? {
                    Some(reply) => return Ok(Some(reply)),
                    None if stored.is_live() => later(),
                    None => {
                        self.count_setback()?;
                        Stage::Reviving(Revival::begin(&self.dir)?)
                    }
                }
            }
        };
        self.set_stage(stage);
        Ok(None)
    }

    fn converse(&mut self, events: &mut Vec<Value>) -> Result<Option<Report>, Failure> {
        let open = self.connection().is_some_and(Connection::read);
        while let Some(heard) = self.connection().and_then(Connection::heard) {
            match heard {
                Heard::Greeting(greeting) => self.greet(&greeting)?,
                // A sidecar that could not read the call cannot repeat its id.
                Heard::Frame(frame) if frame.id == self.call.id || frame.id.is_empty() => {
                    events.extend(frame.event.filter(|_| !self.only_looks()));
                    if frame.reply.is_some() {
                        return Ok(frame.reply);
                    }
                }
                Heard::Frame(_) => {}
                Heard::Garbled(failure) => return Err(failure),
            }
        }
        match self.connection() {
            Some(connection) if open => connection.write(),
            _ => {
                if self.call.stream && self.was_sent() {
                    events.push(json!({"type": "gap"}));
                }
                self.set_stage(Stage::Due(Instant::now() + PAUSE * self.setbacks));
                self.count_setback()?;
            }
        }
        Ok(None)
    }

    fn connection(&mut self) -> Option<&mut Connection> {
        if let Stage::Talking(connection) = &mut self.stage { Some(connection) } else { None }
    }

    fn greet(&mut self, greeting: &Greeting) -> Result<(), Failure> {
        self.recognise(&greeting.session_id)?;
        if greeting.v != wire::PROTOCOL && !self.call.op.crosses_versions() {
            let mut failure = wire::version_mismatch(wire::PROTOCOL, greeting.v);
            failure.message += &format!(" (releases {} and {})", wire::RELEASE, greeting.release);
            return Err(failure);
        }
        let is_offered = |needed: &Feature| greeting.features.iter().any(|offered| offered == needed.as_str());
        if let Some(feature) = self.call.op.needs().into_iter().find(|needed| !is_offered(needed)) {
            self.met_older_sidecar = true;
            return Err(wire::lacking(feature.as_str()));
        }
        self.set_timeout();
        if let Stage::Talking(connection) = &mut self.stage {
            connection.send(&self.call);
            if matches!(self.call.op, Op::Close { .. }) {
                self.leaving = connection.sidecar();
            }
        }
        Ok(())
    }

    fn recognise(&mut self, session_id: &str) -> Result<(), Failure> {
        if self.session_id.get_or_insert_with(|| session_id.to_owned()) == session_id {
            return Ok(());
        }
        let message = format!("the session {} was deleted during this call, and another has its name", self.dir.name());
        Err(Failure::new(Code::UnknownSession, message))
    }

    fn count_setback(&mut self) -> Result<(), Failure> {
        self.setbacks += 1;
        if self.setbacks <= MOST_SETBACKS {
            return Ok(());
        }
        let name = self.dir.name();
        Err(Failure::new(Code::SidecarFailed, format!("the sidecar of {name} keeps dying"))
            .with_hint(format!("See its log: sidecall inspect {name} diagnostics")))
    }
}
