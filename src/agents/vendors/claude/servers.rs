//! Owns the MCP servers of `--mcp-config`: describes them to Claude Code, and warns once of each that fails.

use serde_json::{Map, Value, json};

use crate::agents::shared::json::{list, string};
use crate::agents::shared::mcp::{self, ServerFailures};
use crate::agents::{LaunchContext, Outbox};
use crate::model::{AgentEvent, McpServer, McpTransport, redact};

pub struct Servers {
    /// The configuration of the enabled servers, until it has been sent.
    unsent: Map<String, Value>,
    failures: ServerFailures,
}

impl Servers {
    pub fn new(start: &LaunchContext<'_>) -> Self {
        let (servers, disabled) = (start.mcp_servers, &start.tuning.mcp_disabled);
        Self {
            unsent: mcp::enabled(servers, disabled)
                .map(|server| (server.name.clone(), server_config(server)))
                .collect(),
            failures: ServerFailures::new(servers, disabled),
        }
    }

    pub fn take_config(&mut self) -> Map<String, Value> {
        std::mem::take(&mut self.unsent)
    }

    /// Takes in the `errors` of a reply, which `mcp_set_servers` has.
    pub fn note_errors(&mut self, reply: &Value, out: &mut Outbox) {
        for (server, error) in reply["errors"].as_object().into_iter().flatten() {
            self.warn(server, string(error), out);
        }
    }

    /// Takes in the statuses that an `init` frame lists.
    pub fn note_statuses(&mut self, init: &Value, out: &mut Outbox) {
        for server in list(&init["mcp_servers"]) {
            if let status @ ("failed" | "needs-auth") = string(&server["status"]) {
                self.warn(string(&server["name"]), status, out);
            }
        }
    }

    fn warn(&mut self, server: &str, error: &str, out: &mut Outbox) {
        if self.failures.note_failure(server) {
            let warning = format!("the MCP server {server} is not running, so its tools are missing: {error}");
            out.emit(AgentEvent::Warning(redact::text(&warning).into_owned()));
        }
    }
}

fn server_config(server: &McpServer) -> Value {
    let mut config = match &server.transport {
        McpTransport::Stdio { command, args, env } => {
            json!({"type": "stdio", "command": command, "args": args, "env": env})
        }
        McpTransport::Remote { kind, url, headers } => json!({"type": kind.name(), "url": url, "headers": headers}),
    };
    for (key, value) in &server.vendor_keys {
        config[key] = value.clone();
    }
    config
}
