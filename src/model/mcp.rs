//! MCP servers as `--mcp-config` describes them. They hold secrets, so they cannot be serialized or printed.

use std::collections::BTreeMap;

#[derive(Clone, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub transport: McpTransport,
}

#[derive(Clone, PartialEq)]
pub enum McpTransport {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
}
