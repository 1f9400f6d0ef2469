//! MCP servers as `--mcp-config` describes them. They hold secrets, so they cannot be serialized or printed.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

#[derive(Clone, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub transport: McpTransport,
    /// Those of its keys that are among the agent's [`McpSupport::keys`].
    pub vendor_keys: Map<String, Value>,
}

#[derive(Clone, PartialEq)]
pub enum McpTransport {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Remote { kind: RemoteKind, url: String, headers: BTreeMap<String, String> },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RemoteKind {
    Http,
    Sse,
    /// The file names no type, and the address ends in `/sse`. Many such servers speak both.
    SseOrHttp,
    WebSocket,
}

/// What an agent takes of an MCP file, beside programs and HTTP.
#[derive(Clone, Copy)]
pub struct McpSupport {
    pub sse: bool,
    pub web_socket: bool,
    /// The keys that it understands as they are written.
    pub keys: &'static [&'static str],
    /// What a server's name may hold beside ASCII letters and digits. `None` if it may hold anything.
    pub name_punctuation: Option<&'static str>,
}

impl McpServer {
    pub fn new(name: impl Into<String>, transport: McpTransport) -> Self {
        Self { name: name.into(), transport, vendor_keys: Map::new() }
    }
}

impl RemoteKind {
    /// Its `type`, in MCP files and in ACP.
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Sse | Self::SseOrHttp => "sse",
            Self::WebSocket => "ws",
        }
    }

    /// Why a server of this kind is left out.
    pub fn unreachable(self) -> String {
        format!("this agent cannot reach a server of the type {}", self.name())
    }
}

impl McpSupport {
    pub const PLAIN: Self = Self { sse: false, web_socket: false, keys: &[], name_punctuation: None };

    /// The name as the agent can take it.
    pub fn spelling(self, name: &str) -> String {
        let fits = |it: char| it.is_ascii_alphanumeric() || self.name_punctuation.is_none_or(|all| all.contains(it));
        name.replace(|character| !fits(character), "_")
    }

    /// How the agent is to reach a server of this kind, if it can.
    pub fn reaches(self, kind: RemoteKind) -> Option<RemoteKind> {
        match kind {
            RemoteKind::Sse if !self.sse => None,
            RemoteKind::WebSocket if !self.web_socket => None,
            RemoteKind::SseOrHttp if !self.sse => Some(RemoteKind::Http),
            RemoteKind::Http | RemoteKind::Sse | RemoteKind::SseOrHttp | RemoteKind::WebSocket => Some(kind),
        }
    }
}
