//! The topics of `inspect`: answers from what we know already, or from a call to Codex.

use serde_json::{Value, json};

use super::connection::{Connection, Purpose};
use super::settings::ThreadSettings;
use super::usage::TokenCounter;
use crate::agents::Outbox;
use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{Code, ControlId, ControlReply, Failure, Inspection, McpState, McpStatus, Topic};

pub fn begin(
    id: ControlId,
    topic: Topic,
    settings: &ThreadSettings,
    tokens: &TokenCounter,
    connection: &mut Connection,
    out: &mut Outbox,
) {
    let inspection = match topic {
        Topic::Mcp => return connection.list_servers(Purpose::InspectMcp(id), out),
        Topic::Account => return connection.call("account/read", json!({}), Purpose::InspectAccount(id), out),
        Topic::Quota => return connection.call("account/rateLimits/read", Value::Null, Purpose::InspectQuota(id), out),
        Topic::Agents => Err(Failure::new(Code::Unsupported, "Codex does not list its subagents")),
        Topic::Models => Ok(Inspection::Models(settings.models())),
        Topic::Commands => Ok(Inspection::Named(settings.catalog().skills().to_vec())),
        Topic::Context => Ok(tokens.context()),
    };
    out.control_done(id, inspection.map(ControlReply::Inspection));
}

/// Reads the result of `mcpServerStatus/list`.
pub fn servers(result: Value) -> ControlReply {
    ControlReply::Inspection(Inspection::Mcp(list(&result["data"]).iter().map(server).collect()))
}

/// Reads the result of `account/read`.
pub fn account(result: Value) -> ControlReply {
    let account = &result["account"];
    ControlReply::Inspection(Inspection::Account {
        // A provider that needs no login of Codex's may or may not have a key of its own.
        logged_in: (account.is_object() || result["requiresOpenaiAuth"] == true).then(|| account.is_object()),
        method: non_empty(&account["type"]),
        email: non_empty(&account["email"]),
        plan: non_empty(&account["planType"]),
    })
}

fn server(server: &Value) -> McpStatus {
    let state = string(&server["runtimeStatus"]);
    McpStatus {
        name: string(&server["name"]).to_owned(),
        status: match state {
            "notStarted" | "starting" => Some(McpState::Pending),
            "connected" => Some(McpState::Connected),
            "failed" | "cancelled" | "authenticationRequired" => Some(McpState::Failed),
            "disabled" => Some(McpState::Disabled),
            _ => None,
        },
        tools: server["tools"].as_object().into_iter().flat_map(|tools| tools.keys().cloned()).collect(),
        error: non_empty(&server["toolsError"])
            .or((state == "authenticationRequired").then(|| "it needs a login".into())),
    }
}
