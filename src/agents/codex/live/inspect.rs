//! The topics of `inspect`.

use serde_json::{Value, json};

use super::{AppServer, Purpose, done};
use crate::agents::Outbox;
use crate::agents::json::{list, owned, word};
use crate::model::{Code, ControlId, ControlReply, Failure, Inspection, McpState, McpStatus, Topic};

impl AppServer {
    pub(super) fn inspect(&mut self, id: ControlId, topic: Topic, out: &mut Outbox) {
        let purpose = Purpose::Inspect(id, topic);
        match topic {
            Topic::Mcp => self.call("mcpServerStatus/list", json!({"detail": "toolsAndAuthOnly"}), purpose, out),
            Topic::Account => self.rpc.request("account/read", json!({}), purpose, out),
            Topic::Agents => done(id, Err(Failure::new(Code::Unsupported, "Codex does not list its subagents")), out),
            Topic::Models | Topic::Commands | Topic::Context => {
                done(id, Ok(ControlReply::Inspection(self.inspection(topic, &Value::Null))), out);
            }
        }
    }

    /// `result` is Codex's answer, for the topics that it has to be asked about.
    pub(super) fn inspection(&self, topic: Topic, result: &Value) -> Inspection {
        let account = &result["account"];
        match topic {
            Topic::Models => Inspection::Models(self.facts.models()),
            Topic::Commands | Topic::Agents => Inspection::Named(self.facts.skills.clone()),
            Topic::Context => self.meter.context(),
            Topic::Mcp => Inspection::Mcp(list(&result["data"]).iter().map(server).collect()),
            Topic::Account => Inspection::Account {
                // A provider that needs no login of Codex's may or may not have a key of its own.
                logged_in: (account.is_object() || result["requiresOpenaiAuth"] == true).then(|| account.is_object()),
                method: owned(&account["type"]),
                email: owned(&account["email"]),
                plan: owned(&account["planType"]),
            },
        }
    }
}

fn server(server: &Value) -> McpStatus {
    let state = word(&server["runtimeStatus"]);
    McpStatus {
        name: word(&server["name"]).to_owned(),
        status: match state {
            "notStarted" | "starting" => Some(McpState::Pending),
            "connected" => Some(McpState::Connected),
            "failed" | "cancelled" | "authenticationRequired" => Some(McpState::Failed),
            "disabled" => Some(McpState::Disabled),
            _ => None,
        },
        tools: server["tools"].as_object().into_iter().flat_map(|tools| tools.keys().cloned()).collect(),
        error: owned(&server["toolsError"]).or((state == "authenticationRequired").then(|| "it needs a login".into())),
    }
}
