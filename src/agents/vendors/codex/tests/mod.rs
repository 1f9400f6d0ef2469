//! The drivers, fed frames in the shapes that Codex 0.177 sends.

mod any_frame;
mod endings;
mod headless;
mod opening;
mod records;
mod requests;
mod screen;
mod subagents;
mod turns;

use std::path::Path;

use serde_json::{Value, json};

use super::Codex;
use crate::agents::{Driver, Environment, Launch, LaunchContext, Outbox, Vendor};
use crate::model::{AgentCommand, AgentEvent, Control, Failure, McpServer, Message, Opening, Tuning, TurnEnd};

const THREAD: &str = "01a2ac4c-35a3-72a2-804e-4dd1bb00bd7c";

const COMPLETED: AgentEvent = AgentEvent::TurnEnded(TurnEnd::Completed(None));

/// A driver, and all that it has asked for since it was last looked at.
struct Rig {
    driver: Box<dyn Driver>,
    out: Outbox,
    /// Its calls that have not been answered.
    calls: Vec<Value>,
    /// Its replies to Codex's requests.
    replies: Vec<Value>,
}

fn starting<T>(
    opening: &Opening,
    tuning: &Tuning,
    servers: &[McpServer],
    launch: impl FnOnce(&LaunchContext) -> T,
) -> T {
    let (cwd, scratch, env) = (Path::new("/w"), Path::new("/scratch"), &Environment::default());
    launch(&LaunchContext {
        cwd,
        opening,
        tuning,
        mcp_servers: servers,
        env,
        scratch,
        login_method: None,
        is_recognized: false,
    })
}

fn resumed() -> Opening {
    Opening::Resume(THREAD.parse().unwrap())
}

impl Rig {
    fn new(launch: Launch) -> Self {
        let mut rig = Self { driver: launch.driver, out: Outbox::default(), calls: Vec::new(), replies: Vec::new() };
        rig.driver.start(&mut rig.out);
        rig
    }

    /// Up to the call that opens the thread.
    fn greeted(opening: &Opening, tuning: &Tuning, servers: &[McpServer], config: Value) -> Self {
        Self::greet(starting(opening, tuning, servers, |start| Codex.live(start)).unwrap(), config)
    }

    fn greet(launch: Launch, config: Value) -> Self {
        let mut rig = Self::new(launch);
        rig.answer("initialize", json!({"userAgent": "sidecall/0.177.3 (Debian)"}));
        rig.answer("config/read", json!({"config": config}));
        let efforts = json!([{"reasoningEffort": "low"}, {"reasoningEffort": "high"}]);
        let models =
            json!([{"model": "big", "isDefault": true, "supportedReasoningEfforts": efforts}, {"model": "small"}]);
        rig.answer("model/list", json!({"data": models}));
        rig.answer(
            "skills/list",
            json!({"data": [{"skills": [{"name": "greet"}, {"name": "off", "enabled": false}]}]}),
        );
        if rig.has_called("thread/queue/list") {
            rig.answer("thread/queue/list", json!({"data": []}));
        }
        if rig.has_called("hooks/list") {
            let hook = json!({"source": "sessionFlags", "command": "/bin/sh /scratch/screen.sh", "key": "k"});
            rig.answer("hooks/list", json!({"data": [{"hooks": [hook]}]}));
        }
        rig
    }

    /// Answers the call that opens the thread as it asks, with `more` laid over that.
    fn open(&mut self, method: &str, more: Value) -> Value {
        let asked = self.call(method)["params"].clone();
        let sandbox = match asked["sandbox"].as_str() {
            Some("read-only") => "readOnly",
            Some("workspace-write") => "workspaceWrite",
            _ => "dangerFullAccess",
        };
        let mut thread = json!({
            "thread": {"id": THREAD},
            "model": asked["model"].as_str().unwrap_or("big"),
            "approvalPolicy": asked["approvalPolicy"],
            "sandbox": {"type": sandbox},
        });
        thread.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.answer(method, thread)
    }

    fn ready(tuning: Tuning) -> Self {
        let mut rig = Self::greeted(&Opening::New, &tuning, &[], json!({"mcp_servers": {"mine": {}}}));
        rig.open("thread/start", Value::Null);
        if rig.has_called("thread/settings/update") {
            rig.answer("thread/settings/update", json!({}));
        }
        assert!(matches!(rig.events().last(), Some(AgentEvent::Ready(_))));
        rig
    }

    /// In Codex's turn `U`, with the prompt accepted.
    fn running(tuning: Tuning) -> Self {
        let mut rig = Self::ready(tuning);
        rig.prompt("hi");
        rig.take_up("U");
        assert_eq!(rig.events(), [AgentEvent::Accepted { native_turn: Some("U".into()) }]);
        rig
    }

    /// Begins the turn `id` for the message that was last sent, and returns that message's parameters.
    fn take_up(&mut self, id: &str) -> Value {
        let sent = self.answer("turn/start", json!({"turn": {"id": id}}));
        self.notify("turn/started", json!({"turn": {"id": id}}));
        self.read(&sent, id);
        sent
    }

    fn read(&mut self, sent: &Value, turn: &str) {
        let item = json!({"type": "userMessage", "clientId": sent["clientUserMessageId"]});
        self.notify("item/completed", json!({"turnId": turn, "item": item}));
    }

    fn prompt(&mut self, text: &str) {
        self.command(AgentCommand::Prompt(Message::Text { text: text.into(), attachable: 0..0, images: Vec::new() }));
    }

    fn control(&mut self, control: Control) {
        self.command(AgentCommand::Control { id: 7, control });
    }

    fn command(&mut self, command: AgentCommand) {
        self.driver.command(command, &mut self.out);
    }

    fn frame(&mut self, frame: Value) {
        self.driver.frame(frame, &mut self.out);
    }

    /// It is about our thread unless it names another.
    fn notify(&mut self, method: &str, params: Value) {
        self.frame(json!({"method": method, "params": of_thread(params)}));
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.frame(json!({"id": 0, "method": method, "params": of_thread(params)}));
    }

    fn item(&mut self, stage: &str, item: Value) {
        self.notify(&format!("item/{stage}"), json!({"turnId": "U", "item": item}));
    }

    fn end(&mut self, id: &str, status: &str) {
        self.notify("turn/completed", json!({"turn": {"id": id, "status": status}}));
    }

    fn collect(&mut self) {
        let input = std::mem::take(&mut self.out.input);
        for frame in serde_json::Deserializer::from_slice(&input).into_iter::<Value>().map(Result::unwrap) {
            if frame["method"].is_string() { &mut self.calls } else { &mut self.replies }.push(frame);
        }
    }

    fn has_called(&mut self, method: &str) -> bool {
        self.collect();
        self.calls.iter().any(|call| call["method"] == method)
    }

    #[track_caller]
    fn call(&mut self, method: &str) -> &Value {
        assert!(self.has_called(method), "no {method} in {:?}", self.calls);
        self.calls.iter().find(|call| call["method"] == method).unwrap()
    }

    /// Returns the call's parameters.
    #[track_caller]
    fn respond(&mut self, method: &str, member: &str, value: Value) -> Value {
        let call = self.call(method).clone();
        self.calls.retain(|other| *other != call);
        self.frame(json!({"id": call["id"], member: value}));
        call["params"].clone()
    }

    #[track_caller]
    fn answer(&mut self, method: &str, result: Value) -> Value {
        self.respond(method, "result", result)
    }

    #[track_caller]
    fn refuse(&mut self, method: &str, message: &str) {
        self.respond(method, "error", json!({"code": -32600, "message": message}));
    }

    fn replies(&mut self) -> Vec<Value> {
        self.collect();
        self.replies.drain(..).map(|reply| reply.get("result").unwrap_or(&reply).clone()).collect()
    }

    fn events(&mut self) -> Vec<AgentEvent> {
        std::mem::take(&mut self.out.events)
    }
}

#[track_caller]
fn failure(rig: &mut Rig) -> Failure {
    match rig.events().pop() {
        Some(AgentEvent::TurnEnded(TurnEnd::Failed(failure) | TurnEnd::Rejected(failure))) => failure,
        other => panic!("{other:?}"),
    }
}

fn of_thread(mut params: Value) -> Value {
    if params["threadId"].is_null() {
        params["threadId"] = THREAD.into();
    }
    params
}
