//! The MCP servers of `--mcp-config`: giving them to the thread, and telling the caller of one that fails.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::agents::Outbox;
use crate::agents::json::word;
use crate::model::{AgentEvent, McpServer, McpTransport, head};

/// Codex's message about a failed server is cut here, because the rest only names Codex's own types.
const CAUSE_BYTES: usize = 300;

pub struct Servers {
    ours: Vec<McpServer>,
    /// Those of ours that are switched on, and have neither started nor failed yet.
    starting: BTreeSet<String>,
}

impl Servers {
    pub fn new(ours: &[McpServer], switched_off: &BTreeSet<String>) -> Self {
        let names = ours.iter().map(|server| server.name.clone());
        Self { ours: ours.to_vec(), starting: names.filter(|name| !switched_off.contains(name)).collect() }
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
    pub fn config<'a>(&self, switched_off: impl Iterator<Item = &'a String>) -> Value {
        let mut servers: Value =
            self.ours.iter().map(|server| (server.name.as_str(), entry(&server.transport))).collect();
        for name in switched_off {
            servers[name]["enabled"] = false.into();
        }
        servers
    }

    pub fn status_updated(&mut self, params: &Value, out: &mut Outbox) {
        let (name, cause) = (word(&params["name"]), word(&params["error"]));
        if params["status"] != "starting" {
            self.starting.remove(name);
        }
        if params["status"] == "failed" {
            out.emit(if self.names().any(|ours| ours == name) {
                AgentEvent::Warning(format!("the MCP server {name} did not start: {}", head(cause, CAUSE_BYTES)))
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
        McpTransport::Http { url, headers } => json!({"url": url, "http_headers": headers, "enabled": true}),
    }
}
