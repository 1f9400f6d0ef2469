//! Warns of the servers of `--mcp-config` that did not start. Grok connects to them while it already takes prompts.

use serde_json::{Value, json};

use super::control;
use super::purpose::{GrokClient, GrokPurpose};
use crate::agents::acp::{AppliedSettings, Response};
use crate::agents::shared::json::string;
use crate::agents::shared::mcp::ServerFailures;
use crate::agents::{LaunchContext, Outbox};
use crate::model::{AgentEvent, McpState, McpStatus, redact};

pub struct ServerWatch {
    /// No list has yet shown that none is still starting.
    may_be_starting: bool,
    failures: ServerFailures,
}

impl ServerWatch {
    pub fn new(start: &LaunchContext<'_>) -> Self {
        Self { may_be_starting: true, failures: ServerFailures::new(start.mcp_servers, &start.tuning.mcp_disabled) }
    }

    /// Asks for their states, unless those are known. A server whose program is missing is never announced.
    pub fn check(&self, client: &mut GrokClient, out: &mut Outbox) {
        if self.may_be_starting && client.settings.has_enabled_servers() {
            client.request("_x.ai/mcp/list", json!({}), GrokPurpose::CheckServers, out);
        }
    }

    pub fn listed(&mut self, response: Response, settings: &AppliedSettings, out: &mut Outbox) {
        self.may_be_starting = false;
        let Ok(result) = control::inner_result(response) else { return };
        for McpStatus { name, status, .. } in control::servers(&result, settings) {
            match status {
                Some(McpState::Failed) => self.warn(&name, "", out),
                Some(McpState::Pending) if settings.enabled_servers().any(|ours| ours.name == name) => {
                    self.may_be_starting = true;
                    let warning = format!("the MCP server {name} is still starting, so Grok went on without its tools");
                    out.emit(AgentEvent::Warning(warning));
                }
                _ => {}
            }
        }
    }

    /// Takes in a `server_status`, which also comes when a server dies later on.
    pub fn changed(&mut self, status: &Value, out: &mut Outbox) {
        let name = string(&status["name"]);
        match string(&status["status"]) {
            "ready" => self.failures.note_recovery(name),
            "unavailable" => self.warn(name, string(&status["detail"]), out),
            _ => {}
        }
    }

    fn warn(&mut self, name: &str, detail: &str, out: &mut Outbox) {
        if self.failures.note_failure(name) {
            let colon = if detail.is_empty() { "" } else { ": " };
            let detail = redact::excerpt(detail, 500);
            let warning = format!("the MCP server {name} failed, so Grok lacks its tools{colon}{detail}");
            out.emit(AgentEvent::Warning(warning));
        }
    }
}
