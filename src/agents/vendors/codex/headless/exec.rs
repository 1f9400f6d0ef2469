//! The driver for `codex exec --cloud --json`. Only `turn.completed` is success, whatever the exit status.

use std::process::ExitStatus;

use serde_json::Value;

use crate::agents::shared::classify::{self, ExitKind, StopReason};
use crate::agents::shared::json::string;
use crate::agents::vendors::codex::errors::{self, RateLimits};
use crate::agents::vendors::codex::tools::{self, ToolItem};
use crate::agents::{Driver, Outbox};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Kind, TurnEnd, Usage, tail};

const STDERR_BYTES: usize = 2 << 10;

pub struct ExecDriver {
    prompt: String,
    state: ExecState,
    has_worked: bool,
    last_error: Option<String>,
}

#[derive(PartialEq)]
enum ExecState {
    Launched,
    Opened,
    Ended,
}

impl ExecDriver {
    pub fn new(prompt: String) -> Self {
        Self { prompt, state: ExecState::Launched, has_worked: false, last_error: None }
    }

    fn end(&mut self, end: TurnEnd, out: &mut Outbox) {
        self.state = ExecState::Ended;
        out.emit(AgentEvent::TurnEnded(end));
    }

    fn opened(&mut self, thread: &str, out: &mut Outbox) {
        self.state = ExecState::Opened;
        out.emit(AgentEvent::Notice(format!("the cloud task is {thread}")));
    }

    /// A turn whose prompt a hook blocked is called completed too.
    fn completed(&mut self, tokens: &Value, out: &mut Outbox) {
        let [input_tokens, output_tokens, cached_input_tokens] =
            ["input_tokens", "output_tokens", "cached_input_tokens"].map(|name| tokens[name].as_u64());
        let usage = Usage { input_tokens, output_tokens, cached_input_tokens, cost_usd: None };
        out.emit(AgentEvent::Usage(usage));
        if self.has_worked || usage.output_tokens > Some(0) {
            return self.end(classify::ending(StopReason::Answered(None)), out);
        }
        let message = "Codex ended the turn with nothing from its model; a hook may have blocked the prompt";
        self.end(TurnEnd::Failed(classify::failure(None, message)), out);
    }

    fn item_completed(&mut self, item: &Value, out: &mut Outbox) {
        self.has_worked |= item["type"] != "error";
        match (string(&item["type"]), ToolItem::of(item)) {
            ("agent_message", _) => {
                out.emit(AgentEvent::MessageBreak);
                out.text(string(&item["text"]));
            }
            ("error", _) => out.log(format!("Codex warns: {}", string(&item["message"]))),
            (_, Some(call)) => {
                out.emit(tools::ended(item));
                if Self::was_refused(call.kind, item) {
                    out.emit(call.refused("it needed an approval, and a headless turn has nobody to ask"));
                }
            }
            _ => {}
        }
    }

    /// `exec` reports a call whose approval it refused as one that failed.
    fn was_refused(kind: Kind, item: &Value) -> bool {
        let never_ran = match kind {
            Kind::Shell => item["exit_code"].is_null(),
            Kind::Mcp => string(&item["error"]["message"]).contains("approval is unavailable"),
            _ => false,
        };
        item["status"] == "declined" || (item["status"] == "failed" && never_ran)
    }
}

impl Driver for ExecDriver {
    fn start(&mut self, out: &mut Outbox) {
        out.input.append(&mut std::mem::take(&mut self.prompt).into_bytes());
        out.close_input();
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        match string(&frame["type"]) {
            _ if self.state == ExecState::Ended => {}
            "thread.started" => self.opened(string(&frame["thread_id"]), out),
            "turn.started" => out.emit(AgentEvent::Accepted { native_turn: None }),
            "item.started" => {
                out.events.extend(ToolItem::of(&frame["item"]).map(|call| call.started(string(&frame["item"]["id"]))))
            }
            "item.completed" => self.item_completed(&frame["item"], out),
            "error" => match classify::failure(None, string(&frame["message"])) {
                // It would send the same credentials five more times.
                failure if failure.code == Code::AuthRequired => self.end(TurnEnd::Failed(failure), out),
                failure => out.emit(AgentEvent::Notice(self.last_error.insert(failure.message).clone())),
            },
            "turn.completed" => self.completed(&frame["usage"], out),
            "turn.failed" => self.end(TurnEnd::Failed(errors::of_turn(&frame["error"], &RateLimits::default())), out),
            _ => {}
        }
    }

    /// It reads nothing after the prompt, so only a signal stops it.
    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        // With no ending from Codex the turn is lost, unless the command left by itself and says why.
        match (&self.state, self.last_error.take()) {
            _ if ExitKind::of(status) != ExitKind::Error => {}
            (ExecState::Launched, _) => self.end(TurnEnd::Rejected(start_failure(status, stderr)), out),
            (ExecState::Opened, Some(error)) => self.end(TurnEnd::Failed(classify::failure(None, &error)), out),
            _ => {}
        }
    }
}

/// Why the command left before it opened a thread. Its own error message follows the logs on stderr.
pub fn start_failure(status: ExitStatus, stderr: &str) -> Failure {
    let said = stderr.rsplit_once("Error: ").map_or(stderr, |(_, said)| said);
    match tail(said.trim(), STDERR_BYTES) {
        "" => Failure::new(Code::StartFailed, format!("Codex ended with {status} and said nothing")),
        said if said.contains("Sign in") || said.contains("signed in") => classify::failure(Some(401), said),
        said => errors::of_opening(said),
    }
}
