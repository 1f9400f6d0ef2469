//! One turn of `claude --resume ID -p` with nobody to ask. The prompt is framed as for a live agent, because as plain
//! text it could be taken for a slash command.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use serde_json::Value;

use super::live::Live;
use crate::agents::{Driver, Outbox, verdict};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, Message, TurnEnd};

/// Sends a live driver its one prompt, and passes on what it says of that turn.
pub struct OneTurn {
    live: Live,
    stage: Stage,
}

enum Stage {
    Starting(Message),
    Running,
    Ended,
}

impl OneTurn {
    pub fn new(live: Live, turn: &Headless) -> Self {
        let prompt = Message::Text { text: turn.text.clone(), attachable: turn.attachable.clone(), images: Vec::new() };
        Self { live, stage: Stage::Starting(prompt) }
    }

    /// Lets the live driver take a step, and then acts on or passes on what it says.
    fn step(&mut self, out: &mut Outbox, step: impl FnOnce(&mut Live, &mut Outbox)) {
        let earlier = std::mem::take(&mut out.events);
        step(&mut self.live, out);
        for event in std::mem::replace(&mut out.events, earlier) {
            self.event(event, out);
        }
    }

    fn event(&mut self, event: AgentEvent, out: &mut Outbox) {
        match event {
            AgentEvent::Ready(_) => {
                if let Stage::Starting(prompt) = std::mem::replace(&mut self.stage, Stage::Running) {
                    self.command(AgentCommand::Prompt(prompt), out);
                }
            }
            AgentEvent::Failed(failure) if matches!(self.stage, Stage::Starting(_)) => {
                self.end(TurnEnd::Rejected(failure), out);
            }
            AgentEvent::Failed(failure) => self.end(TurnEnd::Failed(failure), out),
            AgentEvent::TurnEnded(end) => self.end(end, out),
            AgentEvent::TurnBegan | AgentEvent::Commands(_) => {}
            event => out.emit(event),
        }
    }

    fn end(&mut self, end: TurnEnd, out: &mut Outbox) {
        if !matches!(std::mem::replace(&mut self.stage, Stage::Ended), Stage::Ended) {
            out.emit(AgentEvent::TurnEnded(end));
        }
    }
}

impl Driver for OneTurn {
    fn start(&mut self, out: &mut Outbox) {
        self.live.start(out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        self.live.text_delta(line)
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if !matches!(self.stage, Stage::Ended) {
            self.step(out, |live, out| live.frame(frame, out));
        }
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match (command, &self.stage) {
            (AgentCommand::Interrupt, Stage::Starting(_)) => self.end(TurnEnd::Cancelled, out),
            (command, _) => self.step(out, |live, out| live.command(command, out)),
        }
    }

    fn timer(&mut self, out: &mut Outbox) {
        self.step(out, Live::timer);
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.step(out, |live, out| live.file_read(path, tail, out));
    }

    /// Once the prompt is sent, what came of it is not known, which is how the session records a turn that nobody ends.
    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        if let Stage::Starting(_) = std::mem::replace(&mut self.stage, Stage::Ended) {
            let said = verdict::failure(None, &format!("Claude Code did not start ({status}): {stderr}"));
            out.emit(AgentEvent::TurnEnded(TurnEnd::Rejected(Failure::new(Code::StartFailed, said.message))));
        }
    }
}
