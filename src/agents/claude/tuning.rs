//! Applies settings, at the start and to a live process, one request at a time.

use std::collections::VecDeque;

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::control::Awaited;
use super::live::Live;
use super::{mode_name, word};
use crate::agents::Outbox;
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, McpServer, McpTransport, Mode, Tuning, redact};

/// Settings that are being applied.
pub struct Tune {
    /// `None` at the start.
    control: Option<ControlId>,
    tuning: Tuning,
    steps: VecDeque<Step>,
    changed_something: bool,
}

pub enum Step {
    /// Finds the user's own default, which the model called `default` is not.
    FindModel,
    /// By request, because `--model` would not be checked until a turn failed.
    Model(String),
    Effort(Option<String>),
    /// It accepts any effort, and then uses what the model has.
    CheckEffort(String),
    Mode(Mode),
    Servers(Map<String, Value>),
}

impl Step {
    pub fn request(&self) -> Value {
        match self {
            Self::FindModel | Self::CheckEffort(_) => json!({"subtype": "get_settings"}),
            Self::Model(model) => json!({"subtype": "set_model", "model": model}),
            Self::Effort(effort) => json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": effort}}),
            Self::Mode(mode) => json!({"subtype": "set_permission_mode", "mode": mode_name(*mode)}),
            Self::Servers(servers) => json!({"subtype": "mcp_set_servers", "servers": servers}),
        }
    }
}

impl Live {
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

    pub fn initialized(&mut self, reply: &Value, out: &mut Outbox) {
        self.catalog = Catalog::new(reply);
        let tuning = self.tuning.clone();
        let mut steps = match self.steps(&Tuning { mode: tuning.mode, ..Tuning::default() }, &tuning) {
            Ok(steps) => steps,
            Err(failure) => return self.fail(failure, out),
        };
        if reply["current_permission_mode"].as_str().is_some_and(|mode| mode != mode_name(tuning.mode)) {
            steps.push_back(Step::Mode(tuning.mode));
        }
        let servers = std::mem::take(&mut self.mcp_servers);
        let enabled = servers.iter().filter(|server| !tuning.mcp_disabled.contains(&server.name));
        let servers: Map<_, _> = enabled.map(|server| (server.name.clone(), server_config(server))).collect();
        steps.extend((!servers.is_empty()).then_some(Step::Servers(servers)));
        self.tune(Tune { control: None, tuning, steps, changed_something: false }, out);
    }

    pub fn configure(&mut self, id: ControlId, tuning: Tuning, out: &mut Outbox) {
        let Tuning { model, effort, mode, .. } = tuning.clone();
        let is_live = tuning == Tuning { model, effort, mode, ..self.tuning.clone() };
        match self.steps(&self.tuning, &tuning) {
            Ok(steps) if is_live => self.tune(Tune { control: Some(id), tuning, steps, changed_something: false }, out),
            checked => out.emit(AgentEvent::Done { id, reply: checked.map(|_| ControlReply::NeedsRestart) }),
        }
    }

    /// The one that is likely to be refused comes first, so that a refusal changes nothing.
    fn steps(&self, old: &Tuning, new: &Tuning) -> Result<VecDeque<Step>, Failure> {
        if let Some(effort) = &new.effort {
            self.catalog.check_effort(new.model.as_deref(), effort)?;
        }
        let steps = [
            (new.model != old.model).then(|| new.model.clone().map_or(Step::FindModel, Step::Model)),
            (new.effort != old.effort).then(|| Step::Effort(new.effort.clone())),
            new.effort.clone().map(Step::CheckEffort),
            (new.mode != old.mode).then_some(Step::Mode(new.mode)),
        ];
        Ok(steps.into_iter().flatten().collect())
    }

    fn tune(&mut self, mut tune: Tune, out: &mut Outbox) {
        if let Some(step) = tune.steps.pop_front() {
            return self.ask(&step.request(), Awaited::Tune(Box::new(tune), step), out);
        }
        self.tuning = tune.tuning;
        match tune.control {
            Some(id) => out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::Done) }),
            None => self.become_ready(out),
        }
    }

    pub fn tuned(&mut self, mut tune: Tune, step: Step, reply: Result<&Value, Failure>, out: &mut Outbox) {
        let outcome = match (step, reply) {
            (Step::Model(model), Err(failure)) => Err(self.catalog.refused_model(&model, failure)),
            (_, Err(failure)) => Err(failure),
            (Step::FindModel, Ok(settings)) => {
                let model = settings["effective"]["model"].as_str().unwrap_or("default");
                tune.steps.push_front(Step::Model(model.to_owned()));
                Ok(())
            }
            (Step::CheckEffort(effort), Ok(settings)) => check_applied(&effort, &settings["applied"]),
            (_, Ok(reply)) => {
                for (server, error) in reply["errors"].as_object().into_iter().flatten() {
                    let notice = format!("the MCP server {server} did not start: {}", word(error));
                    out.emit(AgentEvent::Notice(redact::text(&notice).into_owned()));
                }
                tune.changed_something = true;
                Ok(())
            }
        };
        match (outcome, tune.control) {
            (Ok(()), _) => self.tune(tune, out),
            (Err(failure), None) => self.fail(failure, out),
            (Err(failure), Some(id)) => {
                let reply = if tune.changed_something { Ok(ControlReply::NeedsRestart) } else { Err(failure) };
                out.emit(AgentEvent::Done { id, reply });
            }
        }
    }
}

fn check_applied(effort: &str, applied: &Value) -> Result<(), Failure> {
    if applied.get("effort").is_none_or(|used| used == effort) {
        return Ok(());
    }
    let (model, used) = (word(&applied["model"]), applied["effort"].as_str().unwrap_or("none"));
    let message = format!("Claude Code has no effort {effort} for {model}; it would use: {used}");
    Err(Failure::new(Code::Unsupported, message).with_hint("Give another --effort, or clear it: --effort ''"))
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
