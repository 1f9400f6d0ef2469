//! What Codex has told us of itself: its models, skills and MCP servers, and the user's configuration. It does not
//! know what our thread is set to.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::agents::shared::json::{list, non_empty, string};
use crate::agents::vendors::codex::sandbox::sandbox_type;
use crate::model::{AgentEvent, Code, Failure, ModelInfo, Named, Sandbox};

#[derive(Default)]
pub struct Catalog {
    models: Vec<Value>,
    skills: Vec<Named>,
    /// The paths of the skills that the project brings.
    project_skills: Vec<String>,
    /// The MCP servers that can be switched: ours and the user's, but not those that plugins bring.
    servers: BTreeSet<String>,
    configured_model: Option<String>,
    configured_effort: Option<String>,
    has_configured_sandbox: bool,
    /// The user's `[sandbox_workspace_write]`.
    workspace: Value,
}

impl Catalog {
    pub fn set_config(&mut self, config: &Value, our_servers: impl Iterator<Item = String>) {
        self.configured_model = non_empty(&config["model"]);
        self.configured_effort = non_empty(&config["model_reasoning_effort"]);
        self.has_configured_sandbox = !(config["sandbox_mode"].is_null() && config["default_permissions"].is_null());
        self.workspace = config["sandbox_workspace_write"].clone();
        let users_servers = config["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys().cloned());
        self.servers = our_servers.chain(users_servers).collect();
    }

    pub fn set_models(&mut self, result: &Value) {
        self.models = list(&result["data"]).to_vec();
    }

    pub fn set_skills(&mut self, result: &Value, is_untrusted: bool) {
        let skills = list(&result["data"]).iter().flat_map(|folder| list(&folder["skills"]));
        let (projects, others): (Vec<_>, Vec<_>) = skills.clone().partition(|skill| skill["scope"] == "repo");
        self.project_skills = projects.iter().filter_map(|skill| non_empty(&skill["path"])).collect();
        let offered = if is_untrusted { others } else { skills.collect() };
        let named = |skill: &Value| {
            Some(Named { name: non_empty(&skill["name"])?, description: non_empty(&skill["description"]) })
        };
        self.skills = offered.into_iter().filter(|skill| skill["enabled"] != false).filter_map(named).collect();
    }

    pub fn skills(&self) -> &[Named] {
        &self.skills
    }

    pub fn project_skills(&self) -> &[String] {
        &self.project_skills
    }

    /// We offer Codex's skills as its commands.
    pub fn commands_event(&self) -> AgentEvent {
        AgentEvent::Commands(self.skills.iter().map(|skill| skill.name.clone()).collect())
    }

    pub fn servers(&self) -> &BTreeSet<String> {
        &self.servers
    }

    pub fn check_server(&self, name: &str) -> Result<(), Failure> {
        let message = format!("{name} is neither in --mcp-config nor in Codex's config.toml");
        if self.servers.contains(name) { Ok(()) } else { Err(Failure::new(Code::UnknownServer, message)) }
    }

    /// The list is OpenAI's whoever the provider is, so the `current` model may have to be added to it.
    pub fn models(&self, current: &str) -> Vec<ModelInfo> {
        let shown = self.models.iter().filter(|model| model["hidden"] != true || model["model"] == current);
        let info = |model: &Value| ModelInfo {
            id: string(&model["model"]).to_owned(),
            name: non_empty(&model["displayName"]),
            current: model["model"] == current,
            efforts: efforts(model),
        };
        let mut models: Vec<_> = shown.map(info).collect();
        for id in self.configured_model.as_deref().into_iter().chain([current]) {
            if models.iter().all(|model| model.id != id) {
                models.push(ModelInfo { id: id.to_owned(), name: None, current: id == current, efforts: Vec::new() });
            }
        }
        models
    }

    pub fn default_model(&self) -> Option<String> {
        let listed = || self.models.iter().find(|model| model["isDefault"] == true);
        self.configured_model.clone().or_else(|| non_empty(&listed()?["model"]))
    }

    pub fn default_effort(&self) -> Option<String> {
        self.configured_effort.clone()
    }

    /// Codex checks no effort, but its list of models says which ones each takes.
    pub fn check_effort(&self, model: &str, effort: &str) -> Result<(), Failure> {
        let known = self.models.iter().find(|listed| listed["model"] == model).map(efforts).unwrap_or_default();
        if known.is_empty() || known.iter().any(|one| one == effort) {
            return Ok(());
        }
        let known = known.join(", ");
        let failure = Failure::new(Code::InvalidInput, format!("{model} has no effort {effort}; it has: {known}"));
        Err(failure.with_hint(format!("Give --effort one of: {known}")))
    }

    /// The sandbox to ask for if the caller chose none. `None` leaves it to the user's configuration. If that has
    /// none either, there is no sandbox and every command is asked about: under Codex's own default, an approved
    /// command is tried read-only and then perhaps run again.
    pub fn default_sandbox(&self) -> Option<Sandbox> {
        if self.has_configured_sandbox { None } else { Some(Sandbox::Full) }
    }

    pub fn sandbox_policy(&self, sandbox: Sandbox) -> Value {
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
    list(&model["supportedReasoningEfforts"])
        .iter()
        .filter_map(|option| non_empty(&option["reasoningEffort"]))
        .collect()
}
