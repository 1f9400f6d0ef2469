//! Our requests to Claude Code: the start, changes of settings, and the session's controls.

use std::collections::VecDeque;

use serde_json::{Map, Value, json};

use super::catalog::{self, Catalog};
use super::live::Live;
use super::rewind::{Progress, Rewind};
use super::{mode_name, owned, word};
use crate::agents::{Outbox, trouble};
use crate::model::{
    AgentEvent, Code, Control, ControlId, ControlReply, Failure, McpServer, McpTransport, Topic, Tuning, redact,
};

/// What a reply is wanted for.
pub enum Awaited {
    Initialize,
    Tune(Box<Tune>),
    Inspect(ControlId, Topic),
    Rewind(ControlId, Rewind),
    Done(ControlId),
    Nothing,
}

/// Settings that are being applied, one request at a time.
pub struct Tune {
    /// `None` at the start.
    control: Option<ControlId>,
    tuning: Tuning,
    /// The first is the one that has been asked.
    requests: VecDeque<Value>,
    changed_something: bool,
}

impl Live {
    pub fn ask(&mut self, request: &Value, awaited: Awaited, out: &mut Outbox) {
        self.requests_sent += 1;
        let id = format!("sidecall-{}", self.requests_sent);
        out.send(&json!({"type": "control_request", "request_id": id, "request": request}));
        self.awaited.insert(id, awaited);
    }

    pub fn initialize(&mut self, out: &mut Outbox) {
        // Without the affordance, giving up on one turn would also kill the subagents of earlier ones.
        let mut request = json!({"subtype": "initialize", "perTaskStopAffordance": true});
        if let Some(instructions) = &self.tuning.instructions {
            request["appendSystemPrompt"] = instructions.as_str().into();
            // A resumed conversation would otherwise keep the system prompt that it began with.
            request["systemPromptSnapshot"] = false.into();
        }
        if let Some(schema) = self.tuning.schema.as_ref().and_then(native_schema) {
            request["jsonSchema"] = schema;
        }
        self.ask(&request, Awaited::Initialize, out);
    }

    pub fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        let inspected = |inspection| AgentEvent::Done { id, reply: Ok(ControlReply::Inspection(inspection)) };
        let (request, awaited) = match control {
            Control::Steer(text) => {
                let no_turn = || Failure::new(Code::NoActiveTurn, "the turn has ended");
                let sent = self.turn.as_mut().ok_or_else(no_turn).and_then(|turn| turn.steer(id, &text, out));
                return sent.unwrap_or_else(|failure| out.emit(AgentEvent::Done { id, reply: Err(failure) }));
            }
            Control::Configure(tuning) => return self.configure(id, tuning, out),
            Control::Rewind { turn, latest, files, conversation, dry_run } => {
                return self.rewind(id, Rewind::begin(turn, latest, files, conversation, dry_run), out);
            }
            Control::Inspect(Topic::Commands) => return out.emit(inspected(self.catalog.named("commands"))),
            Control::Inspect(Topic::Agents) => return out.emit(inspected(self.catalog.named("agents"))),
            Control::Inspect(Topic::Account) => return out.emit(inspected(self.catalog.account())),
            Control::Inspect(topic @ Topic::Mcp) => (json!({"subtype": "mcp_status"}), Awaited::Inspect(id, topic)),
            // It names the model in use too. In full detail it would make dozens of API calls.
            Control::Inspect(topic @ (Topic::Context | Topic::Models)) => {
                (json!({"subtype": "get_context_usage", "detail": "summary"}), Awaited::Inspect(id, topic))
            }
            Control::Reconnect(server) => {
                (json!({"subtype": "mcp_reconnect", "serverName": server}), Awaited::Done(id))
            }
            Control::StopTask(task) => (json!({"subtype": "stop_task", "task_id": task}), Awaited::Done(id)),
        };
        self.ask(&request, awaited, out);
    }

    /// Takes in a `control_response`. Our own answers come back as these too, under ids that we did not issue.
    pub fn response(&mut self, response: &Value, out: &mut Outbox) {
        let Some(awaited) = self.awaited.remove(word(&response["request_id"])) else { return };
        let reply = if response["subtype"] == "success" { Ok(&response["response"]) } else { Err(refusal(response)) };
        match awaited {
            Awaited::Initialize => match reply {
                Ok(reply) => self.initialized(reply, out),
                Err(failure) => self.fail(Failure { code: Code::StartFailed, ..failure }, out),
            },
            Awaited::Tune(tune) => self.tuned(*tune, reply, out),
            Awaited::Inspect(id, topic) => {
                let inspection = reply.map(|reply| match topic {
                    Topic::Mcp => catalog::mcp_servers(reply, &self.tuning.mcp_disabled),
                    Topic::Models => self.catalog.models(self.tuning.model.as_deref(), reply["model"].as_str()),
                    _ => catalog::context(reply),
                });
                out.emit(AgentEvent::Done { id, reply: inspection.map(ControlReply::Inspection) });
            }
            Awaited::Rewind(id, rewind) => self.rewind(id, rewind.answered(reply), out),
            Awaited::Done(id) => out.emit(AgentEvent::Done { id, reply: reply.map(|_| ControlReply::Done) }),
            Awaited::Nothing => {}
        }
    }

    /// The model is set by request because `--model` would not be checked until a turn failed.
    fn initialized(&mut self, reply: &Value, out: &mut Outbox) {
        self.catalog = Catalog::new(reply);
        let mode = reply["current_permission_mode"].as_str();
        let mut requests = match self.changes(&Tuning { mode: self.tuning.mode, ..Tuning::default() }, &self.tuning) {
            Ok(requests) => requests,
            Err(failure) => return self.fail(failure, out),
        };
        if mode.is_some_and(|mode| mode != mode_name(self.tuning.mode)) {
            requests.push_back(set_mode(&self.tuning));
        }
        let servers = std::mem::take(&mut self.mcp_servers);
        let enabled = servers.iter().filter(|server| !self.tuning.mcp_disabled.contains(&server.name));
        let servers: Map<_, _> = enabled.map(|server| (server.name.clone(), server_config(server))).collect();
        if !servers.is_empty() {
            requests.push_back(json!({"subtype": "mcp_set_servers", "servers": servers}));
        }
        self.tune(Tune { control: None, tuning: self.tuning.clone(), requests, changed_something: false }, out);
    }

    fn configure(&mut self, id: ControlId, tuning: Tuning, out: &mut Outbox) {
        let Tuning { model, effort, mode, .. } = tuning.clone();
        let is_live = tuning == Tuning { model, effort, mode, ..self.tuning.clone() }
            && (tuning.effort == self.tuning.effort || !self.effort_is_pinned);
        match self.changes(&self.tuning, &tuning) {
            Ok(requests) if is_live => {
                self.tune(Tune { control: Some(id), tuning, requests, changed_something: false }, out);
            }
            checked => out.emit(AgentEvent::Done { id, reply: checked.map(|_| ControlReply::NeedsRestart) }),
        }
    }

    /// The one that is likely to be refused comes first, so that a refusal changes nothing.
    fn changes(&self, old: &Tuning, new: &Tuning) -> Result<VecDeque<Value>, Failure> {
        if let Some(effort) = &new.effort {
            self.catalog.check_effort(new.model.as_deref(), effort)?;
        }
        let model = (new.model != old.model).then(|| match &new.model {
            Some(model) => set_model(model),
            // The model called `default` is not the user's own default.
            None => json!({"subtype": "get_settings"}),
        });
        let effort = json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": new.effort}});
        let others = [(new.effort != old.effort).then_some(effort), (new.mode != old.mode).then(|| set_mode(new))];
        Ok(model.into_iter().chain(others.into_iter().flatten()).collect())
    }

    fn tune(&mut self, tune: Tune, out: &mut Outbox) {
        if let Some(request) = tune.requests.front().cloned() {
            return self.ask(&request, Awaited::Tune(Box::new(tune)), out);
        }
        self.tuning = tune.tuning;
        match tune.control {
            Some(id) => out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::Done) }),
            None => self.become_ready(out),
        }
    }

    fn tuned(&mut self, mut tune: Tune, reply: Result<&Value, Failure>, out: &mut Outbox) {
        let request = tune.requests.pop_front().unwrap_or_default();
        let failure = match reply {
            Ok(reply) if request["subtype"] == "get_settings" => {
                tune.requests.push_front(set_model(reply["effective"]["model"].as_str().unwrap_or("default")));
                return self.tune(tune, out);
            }
            Ok(reply) => {
                for (server, error) in reply["errors"].as_object().into_iter().flatten() {
                    let notice = format!("the MCP server {server} did not start: {}", word(error));
                    out.emit(AgentEvent::Notice(redact::text(&notice).into_owned()));
                }
                return self.tune(Tune { changed_something: true, ..tune }, out);
            }
            Err(failure) => match owned(&request["model"]) {
                Some(model) => self.catalog.refused_model(&model, failure),
                None => failure,
            },
        };
        match tune.control {
            None => self.fail(failure, out),
            Some(id) if tune.changed_something => {
                out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::NeedsRestart) })
            }
            Some(id) => out.emit(AgentEvent::Done { id, reply: Err(failure) }),
        }
    }

    fn rewind(&mut self, id: ControlId, progress: Progress, out: &mut Outbox) {
        match progress {
            Progress::Ask(rewind, request) => self.ask(&request, Awaited::Rewind(id, rewind), out),
            Progress::Done(reply) => out.emit(AgentEvent::Done { id, reply: Ok(reply) }),
        }
    }
}

pub fn set_mode(tuning: &Tuning) -> Value {
    json!({"subtype": "set_permission_mode", "mode": mode_name(tuning.mode)})
}

fn set_model(model: &str) -> Value {
    json!({"subtype": "set_model", "model": model})
}

fn refusal(response: &Value) -> Failure {
    let error = word(&response["error"]);
    let failure = trouble::failure(None, error);
    if error.starts_with("Unsupported control request") {
        Failure::new(Code::Unsupported, format!("this release of Claude Code is too old: {failure}"))
    } else if error.starts_with("Server not found") {
        Failure { code: Code::UnknownServer, ..failure }
    } else {
        failure
    }
}

/// Its structured output is a tool's input, so it must be an object. It knows only one value of `$schema`.
fn native_schema(schema: &Value) -> Option<Value> {
    let mut schema = schema.as_object().filter(|_| schema["type"] == "object")?.clone();
    schema.shift_remove("$schema");
    Some(schema.into())
}

fn server_config(server: &McpServer) -> Value {
    match &server.transport {
        McpTransport::Stdio { command, args, env } => {
            json!({"type": "stdio", "command": command, "args": args, "env": env})
        }
        McpTransport::Http { url, headers } => json!({"type": "http", "url": url, "headers": headers}),
    }
}
