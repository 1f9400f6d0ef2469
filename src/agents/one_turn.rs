//! One turn with nobody to ask. It runs on `codex app-server`, as `codex exec` itself does: the output of `exec` has
//! no phases, error kinds, limits or hook messages, and `exec` exits while subagents are at work.

use std::borrow::Cow;
use std::process::ExitStatus;

use serde_json::Value;

use super::exec::refusal;
use crate::agents::codex::live::AppServer;
use crate::agents::{Driver, Outbox, verdict};
use crate::model::{AgentCommand, AgentEvent, Headless, Message, TurnEnd, Usage, UsageSum};

/// Stands in for the session before the live driver.
pub struct OneTurn {
    live: AppServer,
    stage: Stage,
    /// Until it is sent.
    prompt: Option<Message>,
    /// What the queued turns that went ahead have used.
    earlier: UsageSum,
}

enum Stage {
    Starting,
    /// Between turns, with the prompt not sent yet.
    Idle,
    /// Codex runs a message that `codex queue` left. The session has no turn for it, so its answer becomes a notice.
    Queued {
        answer: String,
        usage: Usage,
    },
    Running,
    Ended,
}

impl OneTurn {
    pub fn new(live: AppServer, turn: &Headless) -> Self {
        let prompt = Message::Text { text: turn.text.clone(), attachable: turn.attachable.clone(), images: Vec::new() };
        Self { live, stage: Stage::Starting, prompt: Some(prompt), earlier: UsageSum::default() }
    }

    /// Lets the live driver take a step, and then passes on what it says of our turn.
    fn relay(&mut self, out: &mut Outbox, step: impl FnOnce(&mut AppServer, &mut Outbox)) {
        let before = std::mem::take(&mut out.events);
        step(&mut self.live, out);
        for event in std::mem::replace(&mut out.events, before) {
            self.event(event, out);
        }
    }

    /// The prompt is sent only after all events of the step, since one of them may begin a queued turn.
    fn step(&mut self, out: &mut Outbox, step: impl FnOnce(&mut AppServer, &mut Outbox)) {
        self.relay(out, step);
        if matches!(self.stage, Stage::Idle)
            && let Some(prompt) = self.prompt.take()
        {
            self.stage = Stage::Running;
            self.relay(out, |live, out| live.command(AgentCommand::Prompt(prompt), out));
        }
    }

    fn event(&mut self, event: AgentEvent, out: &mut Outbox) {
        match (event, &mut self.stage) {
            (_, Stage::Ended) | (AgentEvent::Commands(_), _) => {}
            (AgentEvent::Ready(_), _) => self.stage = Stage::Idle,
            (AgentEvent::Failed(failure), Stage::Running) => self.end(TurnEnd::Failed(failure), out),
            (AgentEvent::Failed(failure), _) => self.end(TurnEnd::Rejected(failure), out),
            (AgentEvent::TurnBegan, _) => self.stage = Stage::Queued { answer: String::new(), usage: Usage::default() },
            (AgentEvent::Message(message), Stage::Queued { answer, .. }) => *answer = message,
            (AgentEvent::Usage(so_far), Stage::Queued { usage, .. }) => *usage = so_far,
            (AgentEvent::TurnEnded(end), Stage::Queued { answer, usage }) => {
                out.emit(AgentEvent::Notice(match end {
                    TurnEnd::Failed(failure) | TurnEnd::Rejected(failure) => {
                        format!("the queued message failed: {failure}")
                    }
                    _ => format!("Codex answered the queued message: {answer}"),
                }));
                self.earlier.add(*usage);
                self.stage = Stage::Idle;
            }
            (AgentEvent::TurnEnded(end), _) => self.end(end, out),
            (AgentEvent::Usage(usage), _) => out.emit(AgentEvent::Usage({ self.earlier }.add(usage))),
            (
                AgentEvent::Accepted { .. }
                | AgentEvent::Text(_)
                | AgentEvent::MessageBreak
                | AgentEvent::ToolStarted { .. }
                | AgentEvent::ToolEnded { .. },
                Stage::Queued { .. },
            ) => {}
            (event, _) => out.emit(event),
        }
    }

    fn end(&mut self, end: TurnEnd, out: &mut Outbox) {
        self.stage = Stage::Ended;
        out.emit(AgentEvent::TurnEnded(end));
    }
}

impl Driver for OneTurn {
    fn start(&mut self, out: &mut Outbox) {
        self.live.start(out);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if matches!(self.stage, Stage::Running) { self.live.text_delta(line) } else { None }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        self.step(out, |live, out| live.frame(frame, out));
    }

    fn stderr_line(&mut self, line: &str, out: &mut Outbox) {
        self.step(out, |live, out| live.stderr_line(line, out));
    }

    fn timer(&mut self, out: &mut Outbox) {
        self.step(out, AppServer::timer);
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match (command, &self.stage) {
            (AgentCommand::Interrupt, Stage::Starting | Stage::Queued { .. }) => self.end(TurnEnd::Cancelled, out),
            (command, _) => self.step(out, |live, out| live.command(command, out)),
        }
    }

    /// Once the prompt has been sent, a turn with no ending from Codex is lost.
    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        if matches!(self.stage, Stage::Starting) && !status.success() && !verdict::was_killed(status) {
            self.end(TurnEnd::Rejected(refusal(status, stderr)), out);
        }
    }
}
