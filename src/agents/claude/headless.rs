//! One turn of `claude --resume ID -p` with nobody to ask. The prompt is framed as for a live agent, because as plain
//! text it could be taken for a slash command.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use serde_json::Value;

use super::live::Live;
use crate::agents::{Driver, Outbox, verdict};
use crate::model::{AgentCommand, AgentEvent, Ask, Code, Failure, Headless, Kind, Message, TaskKind};
use crate::model::{TurnEnd, Usage, Verdict};

const NOBODY_TO_ASK: &str = "This is a headless run, and nobody is there to approve it.";

/// Stands in for the session before a live driver.
pub struct OneTurn {
    live: Live,
    approves_all: bool,
    stage: Stage,
    has_subagents: bool,
    /// What the runs that have ended used, and what the current one has.
    usage: (Usage, Usage),
}

enum Stage {
    Starting(String),
    Running,
    /// The prompt has been answered, but subagents have yet to report, and the answer to them is the last word.
    Lingering(TurnEnd),
    Ended,
}

impl OneTurn {
    pub fn new(live: Live, turn: &Headless) -> Self {
        let stage = Stage::Starting(turn.text.clone());
        Self { live, approves_all: turn.approves_all, stage, has_subagents: false, usage: (Usage::ZERO, Usage::ZERO) }
    }

    /// Lets the live driver take a step, and then answers or passes on what it says.
    fn step(&mut self, out: &mut Outbox, step: impl FnOnce(&mut Live, &mut Outbox)) {
        let earlier = std::mem::take(&mut out.events);
        step(&mut self.live, out);
        for event in std::mem::replace(&mut out.events, earlier) {
            self.event(event, out);
        }
    }

    fn tell(&mut self, command: AgentCommand, out: &mut Outbox) {
        self.step(out, |live, out| live.command(command, out));
    }

    fn event(&mut self, event: AgentEvent, out: &mut Outbox) {
        match event {
            AgentEvent::Ready(_) => {
                if let Stage::Starting(text) = std::mem::replace(&mut self.stage, Stage::Running) {
                    self.tell(AgentCommand::Prompt(Message::Text { text, attachable: 0..0, images: Vec::new() }), out);
                }
            }
            AgentEvent::Failed(failure) if matches!(self.stage, Stage::Starting(_)) => {
                self.end(TurnEnd::Rejected(failure), out);
            }
            AgentEvent::Failed(failure) => self.end(TurnEnd::Failed(failure), out),
            AgentEvent::Asked { handle, ask, .. } => {
                let verdict = self.verdict(&ask, out);
                self.tell(AgentCommand::Decide { handle, verdict }, out);
            }
            AgentEvent::Tasks(tasks) => {
                self.has_subagents = tasks.iter().any(|task| task.kind == TaskKind::Agent);
                if !self.has_subagents && matches!(self.stage, Stage::Lingering(_)) {
                    // It answers their reports if it means to, and then exits.
                    out.close_input();
                }
            }
            AgentEvent::Usage(usage) => {
                self.usage.1 = usage;
                out.emit(AgentEvent::Usage(self.usage.0.plus(usage)));
            }
            AgentEvent::TurnEnded(end @ TurnEnd::Completed(_)) if self.has_subagents => {
                self.usage = (self.usage.0.plus(self.usage.1), Usage::ZERO);
                self.stage = Stage::Lingering(end);
            }
            AgentEvent::TurnEnded(end) => self.end(end, out),
            AgentEvent::TurnBegan if matches!(self.stage, Stage::Lingering(_)) => self.stage = Stage::Running,
            AgentEvent::TurnBegan | AgentEvent::Commands(_) | AgentEvent::Withdrawn { .. } => {}
            event => out.emit(event),
        }
    }

    fn verdict(&self, ask: &Ask, out: &mut Outbox) -> Verdict {
        let Ask::Approval(action) = ask else { return Verdict::Dismiss };
        if self.approves_all && action.kind != Kind::Plan && action.preview.is_some() && !action.leaves_sandbox {
            return Verdict::Allow;
        }
        let denial = verdict::denial(action.kind, &action.tool, action.preview.as_deref(), Some(NOBODY_TO_ASK));
        out.emit(AgentEvent::Denied(denial));
        Verdict::Deny { reason: NOBODY_TO_ASK.to_owned() }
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
            (AgentCommand::Interrupt, Stage::Starting(_) | Stage::Lingering(_)) => self.end(TurnEnd::Cancelled, out),
            (command, _) => self.tell(command, out),
        }
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.step(out, |live, out| live.file_read(path, tail, out));
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        match std::mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Starting(_) => {
                let failure = verdict::failure(None, &format!("Claude Code did not start ({status}): {stderr}"));
                out.emit(AgentEvent::TurnEnded(TurnEnd::Rejected(Failure { code: Code::StartFailed, ..failure })));
            }
            Stage::Lingering(end) if !self.has_subagents => out.emit(AgentEvent::TurnEnded(end)),
            // What came of it is not known, which is how the session records a turn that nobody ends.
            Stage::Running | Stage::Lingering(_) | Stage::Ended => {}
        }
    }
}
