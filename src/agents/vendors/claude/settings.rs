//! Works out the requests that apply settings, at the start or to a live process, and checks each reply. The driver
//! sends the requests, one at a time.

use std::collections::VecDeque;

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::hooks;
use super::servers::Servers;
use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::model::{Code, ControlId, ControlReply, Failure, Mode, Tuning};

/// Settings that are being applied.
pub struct SettingsUpdate {
    /// `None` at the start.
    control: Option<ControlId>,
    tuning: Tuning,
    requests: VecDeque<SettingRequest>,
    changed_something: bool,
}

pub enum SettingRequest {
    /// Finds the user's own default model, which is not the model called `default`.
    FindModel,
    /// The model is set by request, because `--model` would not be checked until a turn failed.
    Model(String),
    Effort(Option<String>),
    /// Claude Code accepts any effort, and then uses one that the model has.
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

impl SettingRequest {
    pub fn to_json(&self) -> Value {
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

impl SettingsUpdate {
    /// Applies what the command line could not. `initialized` is the reply to `initialize`.
    pub fn at_start(
        tuning: &Tuning,
        initialized: &Value,
        catalog: &Catalog,
        servers: Map<String, Value>,
    ) -> Result<Self, Failure> {
        let launched = Tuning { model: None, effort: None, ..tuning.clone() };
        let mut requests = requests_between(&launched, tuning, catalog)?;
        if initialized["current_permission_mode"].as_str().is_some_and(|mode| mode != mode_name(tuning.mode)) {
            requests.push_back(SettingRequest::Mode(tuning.mode));
        }
        requests.extend(catalog.version().is_none().then_some(SettingRequest::FindVersion));
        requests.extend((!tuning.denied_kinds.is_empty()).then_some(SettingRequest::CheckHooks));
        requests.extend((!servers.is_empty()).then_some(SettingRequest::Servers(servers)));
        Ok(Self { control: None, tuning: tuning.clone(), requests, changed_something: false })
    }

    /// Changes a live process from `old` to `new`. `None` if only a new process can do that.
    pub fn live(
        id: ControlId,
        old: &Tuning,
        new: Tuning,
        catalog: &Catalog,
        watches_schedule: bool,
    ) -> Result<Option<Self>, Failure> {
        let mut requests = requests_between(old, &new, catalog)?;
        if fixed_at_start(&new) != fixed_at_start(old) {
            return Ok(None);
        }
        if old.denied_kinds.is_empty() && !new.denied_kinds.is_empty() {
            requests.push_front(SettingRequest::CheckHooks);
            requests.push_back(SettingRequest::Hooks(initialize_request(&new, watches_schedule)));
        }
        Ok(Some(Self { control: Some(id), tuning: new, requests, changed_something: false }))
    }

    pub fn control(&self) -> Option<ControlId> {
        self.control
    }

    pub fn next_request(&mut self) -> Option<SettingRequest> {
        self.requests.pop_front()
    }

    pub fn into_tuning(self) -> Tuning {
        self.tuning
    }

    /// The control's reply after a `failure`. An error must mean that nothing changed, so a half-made update restarts.
    pub fn reply_to_failure(&self, failure: Failure) -> Result<ControlReply, Failure> {
        if self.changed_something { Ok(ControlReply::NeedsRestart) } else { Err(failure) }
    }

    pub fn handle_reply(
        &mut self,
        request: SettingRequest,
        reply: Result<&Value, Failure>,
        catalog: &mut Catalog,
        servers: &mut Servers,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        use SettingRequest::*;
        match (request, reply) {
            (Model(model), Err(failure)) => return Err(catalog.refused_model(&model, failure)),
            // A release that is too old for these requests still works.
            (FindVersion | CheckHooks, Err(_)) => {}
            (FindVersion, Ok(reply)) => catalog.set_version(&reply["version"]),
            (CheckHooks, Ok(listing)) => check_hooks(listing)?,
            (Hooks(_), reply) if !reply.as_ref().is_ok_and(|reply| reply["hooks_applied"] == true) => {
                // An older release takes hooks only at its start, so this has to end in a restart.
                self.changed_something = true;
                return Err(Failure::new(Code::Unsupported, "Claude Code did not take new hooks"));
            }
            (_, Err(failure)) => return Err(failure),
            (FindModel, Ok(settings)) => {
                let model = settings["effective"]["model"].as_str().unwrap_or("default");
                self.requests.push_front(Model(model.to_owned()));
            }
            (CheckEffort(effort), Ok(settings)) => check_applied(&effort, &settings["applied"])?,
            (_, Ok(reply)) => {
                servers.note_errors(reply, out);
                self.changed_something = true;
            }
        }
        Ok(())
    }
}

/// The request leaves out `perTaskStopAffordance`, so an interrupt ends the turn's subagents too.
pub fn initialize_request(tuning: &Tuning, watches_schedule: bool) -> Value {
    let hooks = hooks::registration(!tuning.denied_kinds.is_empty(), watches_schedule);
    let mut request = json!({"subtype": "initialize", "hooks": hooks});
    if let Some(instructions) = &tuning.instructions {
        request["appendSystemPrompt"] = instructions.as_str().into();
        // A resumed conversation would otherwise keep the system prompt that it began with.
        request["systemPromptSnapshot"] = false.into();
    }
    if let Some(schema) = tuning.schema.as_deref().and_then(native_schema) {
        request["jsonSchema"] = schema;
    }
    request
}

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Ask => "default",
        Mode::Plan => "plan",
    }
}

/// The settings that only a new process can change. The pattern names every field, so that a new one must be placed.
fn fixed_at_start(tuning: &Tuning) -> impl PartialEq {
    let Tuning {
        sandbox,
        instructions,
        mcp_disabled,
        untrusted,
        add_dirs,
        schema,
        model: _,
        effort: _,
        mode: _,
        denied_kinds: _,
    } = tuning;
    (sandbox, instructions, mcp_disabled, untrusted, add_dirs, schema)
}

/// The request that is likeliest to be refused comes first, so that a refusal changes nothing.
fn requests_between(old: &Tuning, new: &Tuning, catalog: &Catalog) -> Result<VecDeque<SettingRequest>, Failure> {
    if let Some(effort) = &new.effort {
        catalog.check_effort(new.model.as_deref(), effort)?;
    }
    let requests = [
        (new.model != old.model).then(|| new.model.clone().map_or(SettingRequest::FindModel, SettingRequest::Model)),
        (new.effort != old.effort).then(|| SettingRequest::Effort(new.effort.clone())),
        new.effort.clone().map(SettingRequest::CheckEffort),
        (new.mode != old.mode).then_some(SettingRequest::Mode(new.mode)),
    ];
    Ok(requests.into_iter().flatten().collect())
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
    let (model, used) = (string(&applied["model"]), applied["effort"].as_str().unwrap_or("none"));
    let message = format!("Claude Code has no effort {effort} for {model}; it would use: {used}");
    let code = if applied["effort"].is_null() { Code::Unsupported } else { Code::InvalidInput };
    Err(Failure::new(code, message).with_hint("Give another --effort, or clear it: --effort ''"))
}

/// Structured output is a tool's input, so the schema must be an object's. Claude Code knows only one `$schema`.
fn native_schema(schema: &Value) -> Option<Value> {
    if schema["type"] != "object" {
        return None;
    }
    let mut schema = schema.as_object()?.clone();
    schema.shift_remove("$schema");
    Some(schema.into())
}
