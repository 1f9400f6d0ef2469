//! Applies settings, at the start and to a live process, one request at a time.

use std::collections::VecDeque;

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::control::Awaited;
use super::live::Live;
use super::{hooks, mode_name, word};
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
    /// For a release whose reply to `initialize` leaves its version out.
    FindVersion,
    /// Repeats `initialize` with other hooks.
    Hooks(Value),
    /// In bare mode Claude Code accepts our hooks, and never calls them.
    CheckHooks,
}

impl Step {
    pub fn request(&self) -> Value {
        match self {
            Self::FindModel | Self::CheckEffort(_) => json!({"subtype": "get_settings"}),
            Self::Model(model) => json!({"subtype": "set_model", "model": model}),
            Self::Effort(effort) => json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": effort}}),
            Self::Mode(mode) => json!({"subtype": "set_permission_mode", "mode": mode_name(*mode)}),
            Self::Servers(servers) => json!({"subtype": "mcp_set_servers", "servers": servers}),
            Self::FindVersion => json!({"subtype": "get_binary_version"}),
            Self::Hooks(request) => request.clone(),
            Self::CheckHooks => json!({"subtype": "get_hooks_listing"}),
        }
    }
}

impl Live {
    /// Without `perTaskStopAffordance`, an interrupt ends the turn's subagents too.
    pub fn initialization(&self, tuning: &Tuning) -> Value {
        let hooks = hooks::registration(!tuning.denied_kinds.is_empty(), self.watches_schedule);
        let mut request = json!({"subtype": "initialize", "hooks": hooks});
        if let Some(instructions) = &tuning.instructions {
            request["appendSystemPrompt"] = instructions.as_str().into();
            // A resumed conversation would otherwise keep the system prompt that it began with.
            request["systemPromptSnapshot"] = false.into();
        }
        if let Some(schema) = tuning.schema.as_ref().and_then(native_schema) {
            request["jsonSchema"] = schema;
        }
        request
    }

    pub fn initialized(&mut self, reply: &Value, out: &mut Outbox) {
        self.catalog = Catalog::new(reply);
        let tuning = self.tuning.clone();
        let mut steps = match self.steps(&Tuning { model: None, effort: None, ..tuning.clone() }, &tuning) {
            Ok(steps) => steps,
            Err(failure) => return self.fail(failure, out),
        };
        if reply["current_permission_mode"].as_str().is_some_and(|mode| mode != mode_name(tuning.mode)) {
            steps.push_back(Step::Mode(tuning.mode));
        }
        steps.extend(self.catalog.version().is_none().then_some(Step::FindVersion));
        steps.extend((!tuning.denied_kinds.is_empty()).then_some(Step::CheckHooks));
        let servers = std::mem::take(&mut self.mcp_servers);
        let enabled = servers.iter().filter(|server| !tuning.mcp_disabled.contains(&server.name));
        let servers: Map<_, _> = enabled.map(|server| (server.name.clone(), server_config(server))).collect();
        self.working_servers = servers.keys().cloned().collect();
        steps.extend((!servers.is_empty()).then_some(Step::Servers(servers)));
        self.tune(Tune { control: None, tuning, steps, changed_something: false }, out);
    }

    pub fn configure(&mut self, id: ControlId, tuning: Tuning, out: &mut Outbox) {
        let Tuning { model, effort, mode, denied_kinds, .. } = tuning.clone();
        let is_live = tuning == Tuning { model, effort, mode, denied_kinds, ..self.tuning.clone() };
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
        let begins_screening = old.denied_kinds.is_empty() && !new.denied_kinds.is_empty();
        let steps = [
            begins_screening.then_some(Step::CheckHooks),
            (new.model != old.model).then(|| new.model.clone().map_or(Step::FindModel, Step::Model)),
            (new.effort != old.effort).then(|| Step::Effort(new.effort.clone())),
            new.effort.clone().map(Step::CheckEffort),
            (new.mode != old.mode).then_some(Step::Mode(new.mode)),
            begins_screening.then(|| Step::Hooks(self.initialization(new))),
        ];
        Ok(steps.into_iter().flatten().collect())
    }

    fn tune(&mut self, mut tune: Tune, out: &mut Outbox) {
        if let Some(step) = tune.steps.pop_front() {
            return self.ask(&step.request(), Awaited::Tune(Box::new(tune), step), out);
        }
        self.tuning = tune.tuning;
        self.transcript.note_own_work();
        match tune.control {
            Some(id) => out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::Done) }),
            None => self.become_ready(out),
        }
    }

    pub fn tuned(&mut self, mut tune: Tune, step: Step, reply: Result<&Value, Failure>, out: &mut Outbox) {
        let outcome = match (step, reply) {
            (Step::Model(model), Err(failure)) => Err(self.catalog.refused_model(&model, failure)),
            // A release that is too old for these requests still works.
            (Step::FindVersion | Step::CheckHooks, Err(_)) => Ok(()),
            (Step::FindVersion, Ok(reply)) => {
                self.catalog.set_version(&reply["version"]);
                Ok(())
            }
            (Step::CheckHooks, Ok(listing)) => check_hooks(listing),
            (Step::Hooks(_), reply) if !reply.as_ref().is_ok_and(|reply| reply["hooks_applied"] == true) => {
                // An older release takes hooks only at its start, so this has to end in a restart.
                tune.changed_something = true;
                Err(Failure::new(Code::Unsupported, "Claude Code did not take new hooks"))
            }
            (_, Err(failure)) => Err(failure),
            (Step::FindModel, Ok(settings)) => {
                let model = settings["effective"]["model"].as_str().unwrap_or("default");
                tune.steps.push_front(Step::Model(model.to_owned()));
                Ok(())
            }
            (Step::CheckEffort(effort), Ok(settings)) => check_applied(&effort, &settings["applied"]),
            (_, Ok(reply)) => {
                for (server, error) in reply["errors"].as_object().into_iter().flatten() {
                    self.server_failed(server, word(error), out);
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

    /// Warns, once, if this is a server of `--mcp-config`.
    pub fn server_failed(&mut self, server: &str, error: &str, out: &mut Outbox) {
        if self.working_servers.remove(server) {
            let warning = format!("the MCP server {server} is not running, so its tools are missing: {error}");
            out.emit(AgentEvent::Warning(redact::text(&warning).into_owned()));
        }
    }
}

fn check_hooks(listing: &Value) -> Result<(), Failure> {
    if listing["bareMode"].is_null() {
        return Ok(());
    }
    let message = "Claude Code in bare mode runs some calls without telling us, so --deny cannot hold";
    Err(Failure::new(Code::Unsupported, message).with_hint("Start it without --bare and without CLAUDE_CODE_SIMPLE"))
}

fn check_applied(effort: &str, applied: &Value) -> Result<(), Failure> {
    if applied.get("effort").is_none_or(|used| used == effort) {
        return Ok(());
    }
    let (model, used) = (word(&applied["model"]), applied["effort"].as_str().unwrap_or("none"));
    let message = format!("Claude Code has no effort {effort} for {model}; it would use: {used}");
    let code = if applied["effort"].is_null() { Code::Unsupported } else { Code::InvalidInput };
    Err(Failure::new(code, message).with_hint("Give another --effort, or clear it: --effort ''"))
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
