//! Warns of the servers of `--mcp-config` that did not start. Grok connects to them while it already takes prompts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::control::{self, Call};
use crate::agents::Outbox;
use crate::agents::acp::dialect::Response;
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::json::word;
use crate::model::{AgentEvent, McpState, head, redact};

#[derive(Default)]
pub struct Servers {
    /// A list has shown that none is still starting.
    are_settled: bool,
    failed: BTreeSet<String>,
}

impl Servers {
    /// Asks for their states, unless those are known. A server whose program is missing is never announced.
    pub fn check(&self, link: &mut Link<Call>, out: &mut Outbox) {
        if !self.are_settled && link.mcp_servers.iter().any(|it| !link.tuning.mcp_disabled.contains(&it.name)) {
            link.request("_x.ai/mcp/list", json!({}), Purpose::Dialect(Call::Servers), out);
        }
    }

    pub fn listed(&mut self, response: Response, link: &Link<Call>, out: &mut Outbox) {
        self.are_settled = true;
        let Ok(result) = control::unwrap(response) else { return };
        for server in control::servers(&result, link).iter().filter(|it| is_ours(&it.name, link)) {
            match server.status {
                Some(McpState::Failed) => self.warn(&server.name, "", out),
                Some(McpState::Pending) => {
                    self.are_settled = false;
                    let name = &server.name;
                    let warning = format!("the MCP server {name} is still starting, so Grok went on without its tools");
                    out.emit(AgentEvent::Warning(warning));
                }
                _ => {}
            }
        }
    }

    /// Takes in a `server_status`, which also comes when a server dies later on.
    pub fn changed(&mut self, status: &Value, link: &Link<Call>, out: &mut Outbox) {
        let name = word(&status["name"]);
        match word(&status["status"]) {
            "ready" => drop(self.failed.remove(name)),
            "unavailable" if is_ours(name, link) => self.warn(name, word(&status["detail"]), out),
            _ => {}
        }
    }

    fn warn(&mut self, name: &str, detail: &str, out: &mut Outbox) {
        if self.failed.insert(name.to_owned()) {
            let colon = if detail.is_empty() { "" } else { ": " };
            let detail = redact::text(detail);
            let warning = format!("the MCP server {name} failed, so Grok lacks its tools{colon}{}", head(&detail, 500));
            out.emit(AgentEvent::Warning(warning));
        }
    }
}

fn is_ours(name: &str, link: &Link<Call>) -> bool {
    link.mcp_servers.iter().any(|server| server.name == name) && !link.tuning.mcp_disabled.contains(name)
}
