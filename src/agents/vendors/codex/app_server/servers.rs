//! Owns the MCP servers of `--mcp-config`: gives them to the thread, and tells the caller of one that fails.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::agents::shared::mcp;
use crate::model::{AgentEvent, McpServer, McpTransport, redact};

/// Codex's message about a failed server is cut here, because the rest only names Codex's own types.
const MAX_CAUSE_BYTES: usize = 300;

pub struct Servers {
    ours: Vec<McpServer>,
    /// Those of ours that are switched on, and have neither started nor failed yet.
    starting: BTreeSet<String>,
}

impl Servers {
    pub fn new(ours: &[McpServer], disabled: &BTreeSet<String>) -> Self {
        Self { ours: ours.to_vec(), starting: mcp::enabled(ours, disabled).map(|server| server.name.clone()).collect() }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.ours.iter().map(|server| server.name.clone())
    }

    pub fn are_starting(&self) -> bool {
        !self.starting.is_empty()
    }

    pub fn stop_waiting(&mut self) {
        self.starting.clear();
    }

    /// The value of `mcp_servers`. Codex would not start if a server that it does not know were switched off.
    pub fn config<'a>(&self, disabled: impl Iterator<Item = &'a String>) -> Value {
        let mut servers: Value =
            self.ours.iter().map(|server| (server.name.as_str(), entry(&server.transport))).collect();
        for name in disabled {
            servers[name]["enabled"] = false.into();
        }
        servers
    }

    pub fn status_updated(&mut self, params: &Value, out: &mut Outbox) {
        let (name, cause) = (string(&params["name"]), string(&params["error"]));
        if params["status"] != "starting" {
            self.starting.remove(name);
        }
        if params["status"] == "failed" {
            out.emit(if self.names().any(|ours| ours == name) {
                let cause = redact::excerpt(cause, MAX_CAUSE_BYTES);
                AgentEvent::Warning(format!("the MCP server {name} did not start: {cause}"))
            } else {
                AgentEvent::Notice(cause.to_owned())
            });
        }
    }
}

fn entry(transport: &McpTransport) -> Value {
    match transport {
        McpTransport::Stdio { command, args, env } => {
            json!({"command": command, "args": args, "env": env, "enabled": true})
        }
        McpTransport::Remote { url, headers, .. } => json!({"url": url, "http_headers": headers, "enabled": true}),
    }
}
