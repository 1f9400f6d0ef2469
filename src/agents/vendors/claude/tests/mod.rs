//! The driver on frames shaped like those that Claude Code sends. The real binary is in `tests/real`.

mod controls;
mod endings;
mod files;
mod fuzz;
mod messages;
mod requests;
mod spending;
mod subagents;
mod turns;

use std::path::Path;

use serde_json::{Value, json};

use super::Claude;
use crate::agents::{Driver, Environment, Launch, LaunchContext, Outbox, Vendor};
use crate::model::*;

const ID: &str = "8873d329-50ef-4796-8650-0f2c2c31d781";

fn launch(opening: &Opening, tuning: &Tuning, mcp_servers: &[McpServer], turn: Option<&Headless>) -> Launch {
    let (cwd, scratch, env) = (Path::new("/project"), Path::new("/scratch"), &Environment::default());
    let start =
        LaunchContext { cwd, opening, tuning, mcp_servers, env, scratch, login_method: None, is_recognized: false };
    turn.map_or_else(|| Claude.live(&start), |turn| Claude.headless(&start, turn)).unwrap()
}

/// A driver, with all that it has sent.
struct Bench {
    driver: Box<dyn Driver>,
    sent: Vec<Value>,
    input_closed: bool,
}

impl Bench {
    /// It has asked to initialize, and has no reply yet.
    fn starting(tuning: &Tuning, mcp_servers: &[McpServer], turn: Option<&Headless>) -> Self {
        let driver = launch(&Opening::Resume(ID.parse().unwrap()), tuning, mcp_servers, turn).driver;
        let mut bench = Self { driver, sent: Vec::new(), input_closed: false };
        bench.step(|driver, out| driver.start(out));
        bench
    }

    fn ready() -> Self {
        let mut bench = Self::starting(&Tuning::default(), &[], None);
        assert!(matches!(bench.reply(catalog())[..], [AgentEvent::Commands(_), AgentEvent::Ready(_)]));
        bench
    }

    /// With a prompt that is being run, and that prompt's id.
    fn running() -> (Self, Value) {
        let mut bench = Self::ready();
        let prompt = bench.prompt("hello");
        bench.frames([lifecycle(&prompt, "queued"), lifecycle(&prompt, "started"), init(ID)]);
        (bench, prompt)
    }

    fn step(&mut self, step: impl FnOnce(&mut dyn Driver, &mut Outbox)) -> Vec<AgentEvent> {
        let mut out = Outbox::default();
        step(&mut *self.driver, &mut out);
        self.sent.extend(serde_json::Deserializer::from_slice(&out.input).into_iter::<Value>().map(Result::unwrap));
        self.input_closed |= out.input_closed;
        out.events
    }

    fn frames(&mut self, frames: impl IntoIterator<Item = Value>) -> Vec<AgentEvent> {
        self.step(|driver, out| frames.into_iter().for_each(|frame| driver.frame(frame, out)))
    }

    fn command(&mut self, command: AgentCommand) -> Vec<AgentEvent> {
        self.step(|driver, out| driver.command(command, out))
    }

    fn control(&mut self, control: Control) -> Vec<AgentEvent> {
        self.command(AgentCommand::Control { id: 7, control })
    }

    fn prompt(&mut self, text: &str) -> Value {
        self.command(AgentCommand::Prompt(Message::Text {
            text: text.to_owned(),
            attachable: 0..0,
            images: Vec::new(),
        }));
        self.last()["uuid"].clone()
    }

    fn last(&self) -> &Value {
        self.sent.last().unwrap()
    }

    /// Answers the last request.
    fn reply(&mut self, reply: Value) -> Vec<AgentEvent> {
        let response = json!({"subtype": "success", "request_id": self.last()["request_id"], "response": reply});
        self.frames([json!({"type": "control_response", "response": response})])
    }

    fn refuse(&mut self, error: &str) -> Vec<AgentEvent> {
        let response = json!({"subtype": "error", "request_id": self.last()["request_id"], "error": error});
        self.frames([json!({"type": "control_response", "response": response})])
    }
}

/// The one ending among `events`, if there is one.
fn ending(events: Vec<AgentEvent>) -> Option<TurnEnd> {
    let mut ends = events.into_iter().filter_map(|event| match event {
        AgentEvent::TurnEnded(end) => Some(end),
        _ => None,
    });
    let end = ends.next();
    assert_eq!(ends.next(), None);
    end
}

const COMPLETED: Option<TurnEnd> = Some(TurnEnd::Completed(None));

fn failure(end: Option<TurnEnd>) -> Failure {
    let Some(TurnEnd::Failed(failure)) = end else { panic!("{end:?}") };
    failure
}

fn with(mut frame: Value, fields: Value) -> Value {
    frame.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap());
    frame
}

fn catalog() -> Value {
    json!({
        "claude_code_version": "2.1.358",
        "commands": [{"name": "clear", "aliases": ["new"], "description": "Start anew"}, {"name": "__hidden"}],
        "models": [
            {"value": "default", "resolvedModel": "big-1", "supportedEffortLevels": ["low", "high"]},
            {"value": "small", "resolvedModel": "small-1"},
        ],
        "account": {"tokenSource": "none", "apiKeySource": "ANTHROPIC_API_KEY", "apiProvider": "firstParty"},
    })
}

fn system(subtype: &str, fields: Value) -> Value {
    with(json!({"type": "system", "subtype": subtype}), fields)
}

fn init(id: &str) -> Value {
    system("init", json!({"session_id": id}))
}

fn lifecycle(message: &Value, state: &str) -> Value {
    json!({"type": "command_lifecycle", "command_uuid": message, "state": state})
}

fn delta(text: &str) -> Value {
    let event = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}});
    json!({"type": "stream_event", "event": event, "session_id": ID, "parent_tool_use_id": null})
}

fn assistant(id: &str, block: Value) -> Value {
    json!({"type": "assistant", "message": {"id": id, "content": [block]}, "parent_tool_use_id": null})
}

fn said(id: &str, text: &str) -> Value {
    assistant(id, json!({"type": "text", "text": text}))
}

fn result(answered: &[&Value]) -> Value {
    json!({
        "type": "result", "subtype": "success", "is_error": false, "terminal_reason": "completed", "result": "hi",
        "user_message_uuids": answered,
    })
}

fn aborted(answered: &[&Value]) -> Value {
    with(
        result(answered),
        json!({"subtype": "error_during_execution", "is_error": true, "terminal_reason": "aborted_tools"}),
    )
}

fn own_result() -> Value {
    with(result(&[]), json!({"origin": {"kind": "task-notification"}}))
}

fn retry(status: u64, label: &str, attempt: u64, delay: u64) -> Value {
    let fields = json!({"attempt": attempt, "retry_delay_ms": delay, "error_status": status, "error": label});
    with(system("api_retry", fields), json!({"written_at": "2026-03-01T02:00:00.500Z"}))
}

fn subagents(count: usize) -> Value {
    system(
        "background_tasks_changed",
        json!({"tasks": vec![json!({"task_id": "a1", "task_type": "local_agent"}); count]}),
    )
}

fn state(state: &str) -> Value {
    system("session_state_changed", json!({"state": state}))
}

fn hook(input: Value) -> Value {
    json!({"type": "control_request", "request_id": "H", "request": {"subtype": "hook_callback", "input": input}})
}

fn before_call(tool: &str, input: Value, cwd: &str) -> Value {
    let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": "toolu_1", "cwd": cwd});
    hook(with(call, json!({"hook_event_name": "PreToolUse"})))
}

fn can_use(tool: &str, input: Value) -> Value {
    let request = json!({"subtype": "can_use_tool", "tool_name": tool, "tool_use_id": "toolu_1", "input": input});
    json!({"type": "control_request", "request_id": "P", "request": request})
}
