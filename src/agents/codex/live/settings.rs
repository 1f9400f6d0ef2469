//! Our settings in Codex's terms, and changing them in a thread that is open.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{AppServer, Purpose, done};
use crate::agents::Outbox;
use crate::agents::codex::confines;
use crate::agents::json::{list, owned, word};
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, Mode, ModelInfo, Named, Sandbox, Tuning};

/// What Codex has told us of itself and of the thread.
#[derive(Default)]
pub struct Facts {
    /// The thread's own, now.
    pub model: String,
    pub effort: Option<String>,
    pub skills: Vec<Named>,
    /// The paths of the skills that the project brings.
    pub project_skills: Vec<String>,
    /// The MCP servers that can be switched: ours and the user's, but not those that plugins bring.
    pub servers: BTreeSet<String>,
    catalogue: Vec<Value>,
    configured_model: Option<String>,
    configured_effort: Option<String>,
    has_configured_sandbox: bool,
    /// The user's `[sandbox_workspace_write]`.
    workspace: Value,
}

/// A tuning, and the model and effort that it comes to.
#[derive(Debug, PartialEq)]
pub struct Update {
    tuning: Tuning,
    model: String,
    effort: Option<String>,
}

/// The sandbox and the approval policy of a thread.
#[derive(Clone, Copy)]
pub struct Access {
    /// `None` leaves it to the user's configuration.
    pub sandbox: Option<Sandbox>,
    pub policy: &'static str,
}

/// Inside a sandbox, Codex asks only about what would leave it. Without one, only `untrusted` asks at all.
pub fn approval_policy(sandbox: Option<Sandbox>) -> &'static str {
    if confines(sandbox) { "on-request" } else { "untrusted" }
}

/// As responses and updates spell it.
pub fn sandbox_type(sandbox: Sandbox) -> &'static str {
    match sandbox {
        Sandbox::ReadOnly => "readOnly",
        Sandbox::WorkspaceWrite => "workspaceWrite",
        Sandbox::Full => "dangerFullAccess",
    }
}

/// A mode carries the model and the effort, and outranks the parameters of those names.
fn collaboration_mode(mode: Mode, model: &str, effort: Option<&str>) -> Value {
    let mode = if mode == Mode::Plan { "plan" } else { "default" };
    json!({"mode": mode, "settings": {"model": model, "reasoning_effort": effort}})
}

impl Update {
    pub fn mode(&self) -> Value {
        collaboration_mode(self.tuning.mode, &self.model, self.effort.as_deref())
    }
}

impl Facts {
    pub fn learn_config(&mut self, config: &Value) {
        self.configured_model = owned(&config["model"]);
        self.configured_effort = owned(&config["model_reasoning_effort"]);
        self.has_configured_sandbox = !(config["sandbox_mode"].is_null() && config["default_permissions"].is_null());
        self.workspace = config["sandbox_workspace_write"].clone();
        self.servers.extend(config["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys().cloned()));
    }

    pub fn check_server(&self, name: &str) -> Result<(), Failure> {
        let message = format!("{name} is neither in --mcp-config nor in Codex's config.toml");
        if self.servers.contains(name) { Ok(()) } else { Err(Failure::new(Code::UnknownServer, message)) }
    }

    pub fn learn_models(&mut self, result: &Value) {
        self.catalogue = list(&result["data"]).to_vec();
    }

    pub fn learn_skills(&mut self, result: &Value, is_untrusted: bool) {
        let skills = list(&result["data"]).iter().flat_map(|folder| list(&folder["skills"]));
        let (projects, others): (Vec<_>, Vec<_>) = skills.clone().partition(|skill| skill["scope"] == "repo");
        self.project_skills = projects.iter().filter_map(|skill| owned(&skill["path"])).collect();
        let offered = if is_untrusted { others } else { skills.collect() };
        let named =
            |skill: &Value| Some(Named { name: owned(&skill["name"])?, description: owned(&skill["description"]) });
        self.skills = offered.into_iter().filter(|skill| skill["enabled"] != false).filter_map(named).collect();
    }

    pub fn collaboration_mode(&self, mode: Mode) -> Value {
        collaboration_mode(mode, &self.model, self.effort.as_deref())
    }

    pub fn commands(&self) -> AgentEvent {
        AgentEvent::Commands(self.skills.iter().map(|skill| skill.name.clone()).collect())
    }

    /// `None` leaves it to the user's configuration. Where nobody has chosen, there is none and every command is
    /// asked about: under Codex's own default, an approved command is tried read-only and then perhaps run again.
    pub fn sandbox(&self, asked: Option<Sandbox>) -> Option<Sandbox> {
        asked.or((!self.has_configured_sandbox).then_some(Sandbox::Full))
    }

    /// The catalogue is OpenAI's whoever the provider is, so the current model may be none of these.
    pub fn models(&self) -> Vec<ModelInfo> {
        let shown = self.catalogue.iter().filter(|model| model["hidden"] != true || model["model"] == *self.model);
        let info = |model: &Value| ModelInfo {
            id: word(&model["model"]).to_owned(),
            name: owned(&model["displayName"]),
            current: model["model"] == *self.model,
            efforts: efforts(model),
        };
        let mut models: Vec<_> = shown.map(info).collect();
        for id in self.configured_model.iter().chain([&self.model]) {
            if models.iter().all(|model| model.id != *id) {
                models.push(ModelInfo { id: id.clone(), name: None, current: *id == self.model, efforts: Vec::new() });
            }
        }
        models
    }

    /// Adds the models that there are to the error of a turn whose model was refused.
    pub fn offering_models(&self, failure: Failure) -> Failure {
        let others: Vec<_> = self.models().into_iter().filter(|model| !model.current).map(|model| model.id).collect();
        let others = others.join(", ");
        let message = format!("the model {} was refused: {failure}; Codex has: {others}", self.model);
        Failure { message, ..failure }.with_hint(format!("Give --model one of: {others}"))
    }

    fn default_model(&self) -> Option<String> {
        let listed = || self.catalogue.iter().find(|model| model["isDefault"] == true);
        self.configured_model.clone().or_else(|| owned(&listed()?["model"]))
    }

    /// Codex checks no effort, but its catalogue says which ones a model takes.
    fn check_effort(&self, model: &str, effort: &str) -> Result<(), Failure> {
        let known = self.catalogue.iter().find(|listed| listed["model"] == model).map(efforts).unwrap_or_default();
        if known.is_empty() || known.iter().any(|one| one == effort) {
            return Ok(());
        }
        let known = known.join(", ");
        let failure = Failure::new(Code::InvalidInput, format!("{model} has no effort {effort}; it has: {known}"));
        Err(failure.with_hint(format!("Give --effort one of: {known}")))
    }

    fn sandbox_policy(&self, sandbox: Sandbox) -> Value {
        let mut policy = json!({"type": sandbox_type(sandbox)});
        for (name, configured) in [
            ("writableRoots", "writable_roots"),
            ("networkAccess", "network_access"),
            ("excludeSlashTmp", "exclude_slash_tmp"),
            ("excludeTmpdirEnvVar", "exclude_tmpdir_env_var"),
        ] {
            if sandbox == Sandbox::WorkspaceWrite && !self.workspace[configured].is_null() {
                policy[name] = self.workspace[configured].clone();
            }
        }
        policy
    }
}

fn efforts(model: &Value) -> Vec<String> {
    list(&model["supportedReasoningEfforts"]).iter().filter_map(|option| owned(&option["reasoningEffort"])).collect()
}

impl AppServer {
    pub(super) fn configure(&mut self, id: ControlId, tuning: Tuning, out: &mut Outbox) {
        let new_sandbox = (tuning.sandbox != self.tuning.sandbox).then_some(tuning.sandbox);
        let fixed_at_start = |tuning: &Tuning| {
            (tuning.mcp_disabled.clone(), tuning.untrusted, tuning.add_dirs.clone(), tuning.denied_kinds.clone())
        };
        if fixed_at_start(&tuning) != fixed_at_start(&self.tuning) || new_sandbox == Some(None) {
            let mut switched_off = tuning.mcp_disabled.difference(&self.tuning.mcp_disabled);
            let known = switched_off.try_for_each(|name| self.facts.check_server(name));
            return done(id, known.map(|()| ControlReply::NeedsRestart), out);
        }
        let update = match self.update_for(tuning, false) {
            Ok(update) => update,
            Err(failure) => return done(id, Err(failure), out),
        };
        let mut params = json!({"collaborationMode": update.mode()});
        if let Some(Some(sandbox)) = new_sandbox {
            params["approvalPolicy"] = approval_policy(Some(sandbox)).into();
            params["sandboxPolicy"] = self.facts.sandbox_policy(sandbox);
        }
        // The instructions and the schema go with each message.
        self.call("thread/settings/update", params, Purpose::Configure(id, Box::new(update)), out);
    }

    /// A model or an effort that is not set goes back to the default if it was our choice, or may have been. Else
    /// it is left as the thread has it.
    pub(super) fn update_for(&self, tuning: Tuning, may_be_ours: bool) -> Result<Update, Failure> {
        let default = self.facts.default_model().filter(|_| may_be_ours || self.tuning.model.is_some());
        let model = tuning.model.clone().or(default).unwrap_or_else(|| self.facts.model.clone());
        let effort = match &tuning.effort {
            Some(effort) => self.facts.check_effort(&model, effort).map(|()| Some(effort.clone()))?,
            None if may_be_ours || self.tuning.effort.is_some() => self.facts.configured_effort.clone(),
            None => self.facts.effort.clone(),
        };
        Ok(Update { tuning, model, effort })
    }

    pub(super) fn updated(&mut self, update: Update) {
        (self.tuning, self.facts.model, self.facts.effort) = (update.tuning, update.model, update.effort);
    }

    pub(super) fn list_skills(&mut self, out: &mut Outbox) {
        self.rpc.request("skills/list", json!({}), Purpose::ListSkills, out);
    }

    pub(super) fn skills_listed(&mut self, result: &Value, out: &mut Outbox) {
        self.facts.learn_skills(result, self.tuning.untrusted);
        out.emit(self.facts.commands());
    }
}
