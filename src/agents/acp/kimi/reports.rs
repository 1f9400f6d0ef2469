//! Kimi's built-in commands as a way to inspect it. They are answered even in mid-turn, and never reach the model.

use std::collections::VecDeque;

use serde_json::json;

use super::live::Call;
use super::prose;
use crate::agents::Outbox;
use crate::agents::acp::link::{Link, Purpose};
use crate::model::{AgentEvent, Code, ControlId, ControlReply, Failure, Inspection, McpState, McpStatus};

#[derive(Default)]
pub struct Reports {
    /// The answers to our commands, which come as text ahead of their results.
    answers: VecDeque<Inspection>,
    awaited: usize,
    /// Some of our MCP servers were still starting. Kimi waits for them before it first asks its model.
    has_pending_servers: bool,
}

impl Reports {
    pub fn ask(&mut self, command: &str, call: Call, link: &mut Link<Call>, out: &mut Outbox) {
        self.awaited += 1;
        let params = json!({"prompt": [{"type": "text", "text": command}]});
        link.request("session/prompt", params, Purpose::Dialect(call), out);
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited > 0
    }

    /// Keeps `text` if it is the answer to one of our commands.
    pub fn takes(&mut self, text: &str) -> bool {
        let known = self.answers.len();
        if known < self.awaited {
            self.answers.extend(prose::report(text));
        }
        self.answers.len() > known
    }

    pub fn inspected(&mut self, id: ControlId, link: &Link<Call>, out: &mut Outbox) {
        let reply = match self.next() {
            Some(Inspection::Mcp(servers)) => Ok(Inspection::Mcp(link.mcp_status(servers, None))),
            Some(report) => Ok(report),
            None => Err(Failure::new(Code::AgentError, "Kimi's answer was not understood")),
        };
        out.emit(AgentEvent::Done { id, reply: reply.map(ControlReply::Inspection) });
    }

    /// A server that fails shows nowhere but in `/mcp`.
    pub fn check_servers(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        if link.mcp_servers.iter().any(|server| !link.tuning.mcp_disabled.contains(&server.name)) {
            self.has_pending_servers = true;
            self.ask("/mcp", Call::CheckServers, link, out);
        }
    }

    /// Whether a turn may end as far as the servers go. Those that were pending at the start are checked once more.
    pub fn servers_are_known(&mut self, link: &mut Link<Call>, out: &mut Outbox) -> bool {
        if link.rpc.pending().any(|purpose| matches!(purpose, Purpose::Dialect(Call::CheckServers))) {
            return false;
        }
        let checks_again = std::mem::take(&mut self.has_pending_servers);
        if checks_again {
            self.ask("/mcp", Call::CheckServers, link, out);
        }
        !checks_again
    }

    pub fn servers_checked(&mut self, link: &Link<Call>, out: &mut Outbox) {
        let Some(Inspection::Mcp(mut servers)) = self.next() else { return };
        servers.retain(|server| link.mcp_servers.iter().any(|ours| ours.name == server.name));
        self.has_pending_servers &= servers.iter().any(|server| server.status == Some(McpState::Pending));
        for McpStatus { name, error, .. } in servers.iter().filter(|server| server.status == Some(McpState::Failed)) {
            let cause = error.as_deref().unwrap_or("Kimi does not say why");
            out.emit(AgentEvent::Warning(format!("the MCP server {name} failed to start: {cause}")));
        }
    }

    fn next(&mut self) -> Option<Inspection> {
        self.awaited = self.awaited.saturating_sub(1);
        self.answers.pop_front()
    }
}
