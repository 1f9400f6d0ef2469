//! One turn of `grok agent stdio`, with nobody to ask.
//!
//! `grok --single` would not do. It prints a subagent's text as if it were the answer, exits before the model has read
//! the subagent's report, waits ten minutes for a background shell, and shows deny rules nothing.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use serde_json::Value;

use super::NAME;
use crate::agents::{Driver, Outbox, verdict};
use crate::model::{AgentCommand, AgentEvent, Code, Headless, Message, TurnEnd};

/// Stands in for the session before a live driver.
pub struct OneTurn {
    live: Box<dyn Driver>,
    stage: Stage,
}

enum Stage {
    Starting(Message),
    Running,
    Ended,
}

impl OneTurn {
    pub fn new(live: Box<dyn Driver>, turn: &Headless) -> Self {
        let prompt = Message::Text { text: turn.text.clone(), attachable: turn.attachable.clone(), images: Vec::new() };
        Self { live, stage: Stage::Starting(prompt) }
    }

    /// Lets the live driver take a step, and passes on what it says about the turn.
    fn drive(&mut self, out: &mut Outbox, step: impl FnOnce(&mut dyn Driver, &mut Outbox)) {
        let known = std::mem::take(&mut out.events);
        step(&mut *self.live, out);
        for event in std::mem::replace(&mut out.events, known) {
            match (event, &self.stage) {
                (AgentEvent::Ready(_), _) => self.send_prompt(out),
                (AgentEvent::Failed(failure), Stage::Starting(_)) => self.end(TurnEnd::Rejected(failure), out),
                (AgentEvent::Failed(failure), _) => self.end(TurnEnd::Failed(failure), out),
                // A run that Grok begins as it resumes is not our turn.
                (AgentEvent::TurnEnded(_), Stage::Starting(_)) => {}
                (AgentEvent::TurnEnded(end), _) => self.end(end, out),
                (_, Stage::Ended) | (AgentEvent::TurnBegan | AgentEvent::Commands(_), _) => {}
                (event, _) => out.emit(event),
            }
        }
    }

    fn send_prompt(&mut self, out: &mut Outbox) {
        match std::mem::replace(&mut self.stage, Stage::Running) {
            Stage::Starting(prompt) => self.drive(out, |live, out| live.command(AgentCommand::Prompt(prompt), out)),
            stage => self.stage = stage,
        }
    }

    fn end(&mut self, end: TurnEnd, out: &mut Outbox) {
        if !matches!(self.stage, Stage::Ended) {
            self.stage = Stage::Ended;
            out.emit(AgentEvent::TurnEnded(end));
        }
    }
}

impl Driver for OneTurn {
    fn start(&mut self, out: &mut Outbox) {
        self.drive(out, |live, out| live.start(out));
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if matches!(self.stage, Stage::Running) { self.live.text_delta(line) } else { None }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        self.drive(out, |live, out| live.frame(frame, out));
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        if command == AgentCommand::Interrupt && matches!(self.stage, Stage::Starting(_)) {
            return self.end(TurnEnd::Cancelled, out);
        }
        self.drive(out, |live, out| live.command(command, out));
    }

    fn timer(&mut self, out: &mut Outbox) {
        self.drive(out, |live, out| live.timer(out));
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.drive(out, |live, out| live.file_read(path, tail, out));
    }

    /// Once the prompt is sent, an exit leaves the turn to be `lost`.
    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        if let (Stage::Starting(_), Some(mut failure)) = (&self.stage, verdict::exit(NAME, status, stderr)) {
            if failure.code == Code::AgentError {
                failure.code = Code::StartFailed;
            }
            self.end(TurnEnd::Rejected(failure), out);
        }
    }
}
