//! What Claude Code says of itself, in the shapes that `inspect` and `status` print.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{Code, Failure, Inspection, McpState, McpStatus, ModelInfo, Named};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// Holds the reply to `initialize`.
#[derive(Default)]
pub struct Catalog(Value);

impl Catalog {
    pub fn new(reply: &Value) -> Self {
        Self(reply.as_object().cloned().unwrap_or_default().into())
    }

    pub fn version(&self) -> Option<&str> {
        self.0["claude_code_version"].as_str().filter(|version| !version.is_empty())
    }

    pub fn set_version(&mut self, version: &Value) {
        self.0["claude_code_version"] = version.clone();
    }

    pub fn set_commands(&mut self, commands: &Value) {
        self.0["commands"] = commands.clone();
    }

    /// Every word that Claude Code takes for a command.
    pub fn command_names(&self) -> Vec<String> {
        let names = self.offered("commands").flat_map(|one| list(&one["aliases"]).iter().chain([&one["name"]]));
        names.filter_map(non_empty).collect()
    }

    /// `what` is `commands` or `agents`.
    pub fn named(&self, what: &str) -> Inspection {
        let named =
            |one: &Value| Some(Named { name: non_empty(&one["name"])?, description: non_empty(&one["description"]) });
        Inspection::Named(self.offered(what).filter_map(named).collect())
    }

    fn offered(&self, what: &str) -> impl Iterator<Item = &Value> {
        list(&self.0[what]).iter().filter(|one| !string(&one["name"]).starts_with("__"))
    }

    /// `chosen` is our `--model`, and `in_use` the full name of the model at work. Several rows can stand for that.
    pub fn models(&self, chosen: Option<&str>, in_use: Option<&str>) -> Inspection {
        let rows = list(&self.0["models"]);
        let fits = |row: &Value| in_use.is_none_or(|model| row["resolvedModel"] == model || row["value"] == model);
        let current = (rows.iter().position(|row| fits(row) && row["value"].as_str() == chosen))
            .or_else(|| rows.iter().position(fits));
        let info = |(at, row): (usize, &Value)| ModelInfo {
            id: string(&row["value"]).to_owned(),
            name: non_empty(&row["displayName"]),
            current: Some(at) == current,
            efforts: list(&row["supportedEffortLevels"]).iter().filter_map(non_empty).collect(),
        };
        let unlisted = if current.is_none() { in_use } else { None };
        let unlisted =
            unlisted.map(|id| ModelInfo { id: id.to_owned(), name: None, current: true, efforts: Vec::new() });
        Inspection::Models(rows.iter().enumerate().map(info).chain(unlisted).collect())
    }

    pub fn refused_model(&self, model: &str, failure: Failure) -> Failure {
        if failure.code != Code::AgentError {
            return failure;
        }
        let names: Vec<_> = list(&self.0["models"]).iter().map(|row| string(&row["value"])).collect();
        let message = format!("Claude Code refuses the model {model} ({failure}); it has: {}", names.join(", "));
        Failure::new(Code::Unsupported, message).with_hint("Give --model one of those, or the full name of a model")
    }

    /// A model that Claude Code does not list may have any effort.
    pub fn check_effort(&self, model: Option<&str>, effort: &str) -> Result<(), Failure> {
        let is_chosen = |row: &&Value| model.is_some_and(|name| row["value"] == name || row["resolvedModel"] == name);
        let efforts = match list(&self.0["models"]).iter().find(is_chosen) {
            Some(row) => list(&row["supportedEffortLevels"]).iter().map(string).collect(),
            None => EFFORTS.to_vec(),
        };
        if efforts.contains(&effort) {
            return Ok(());
        }
        let offered = if efforts.is_empty() { "none".to_owned() } else { efforts.join(", ") };
        let message = format!("Claude Code has no effort {effort} for this model; it has: {offered}");
        let takes_none = efforts.is_empty() && EFFORTS.contains(&effort);
        let code = if takes_none { Code::Unsupported } else { Code::InvalidInput };
        Err(Failure::new(code, message).with_hint("Give --effort one of those, or clear it: --effort ''"))
    }

    pub fn account(&self) -> Inspection {
        let account = &self.0["account"];
        let given =
            |field: &str| non_empty(&account[field]).filter(|source| source != "none" && source != "firstParty");
        let (plan, email) = (given("subscriptionType"), given("email"));
        let method = given("apiKeySource").or_else(|| given("tokenSource"));
        let logged_in = method.is_some() || plan.is_some() || email.is_some();
        // A cloud provider's credentials are not looked at until they are used.
        let cloud = given("apiProvider");
        let logged_in = Some(logged_in).filter(|known| account.is_object() && (*known || cloud.is_none()));
        Inspection::Account { logged_in, method: method.or(cloud), email, plan }
    }
}

/// From the reply to `mcp_status`, which leaves out the servers that we have disabled.
pub fn mcp_servers(reply: &Value, disabled: &BTreeSet<String>) -> Inspection {
    let status = |server: &Value| McpStatus {
        name: string(&server["name"]).to_owned(),
        status: match string(&server["status"]) {
            "needs-auth" => Some(McpState::Failed),
            other => other.parse().ok(),
        },
        tools: list(&server["tools"]).iter().filter_map(|tool| non_empty(&tool["name"])).collect(),
        error: non_empty(&server["error"])
            .or_else(|| (server["status"] == "needs-auth").then(|| "needs a login".into())),
    };
    let mut servers: Vec<_> = list(&reply["mcpServers"]).iter().map(status).collect();
    for name in disabled {
        McpStatus::add_if_missing(&mut servers, name, Some(McpState::Disabled));
    }
    Inspection::Mcp(servers)
}

/// From the reply to `get_context_usage`.
pub fn context(reply: &Value) -> Inspection {
    Inspection::Context { used_tokens: reply["totalTokens"].as_u64(), max_tokens: reply["maxTokens"].as_u64() }
}
