//! Reads the places where Grok's tool calls differ from ACP's.

use crate::agents::acp::ToolCall;
use crate::agents::shared::json::{non_empty, string};

/// A call's kind comes late, and Grok's MCP tools all go through one tool of its own.
pub fn complete(call: &mut ToolCall) {
    let tool = &call.meta["x.ai/tool"];
    if let Some(name) = non_empty(&tool["name"]) {
        call.name = name;
    }
    if call.kind.is_empty() {
        let kind = string(&tool["kind"]);
        call.kind = match kind {
            "write" => "edit",
            "list" => "read",
            "web_fetch" => "fetch",
            same => same,
        }
        .to_owned();
    }
    if call.name == "monitor" {
        call.kind = "execute".to_owned();
    }
    if call.name == "use_tool" {
        call.mcp = call.input["tool_name"].as_str().map(|name| name.replacen("__", "/", 1));
    }
}
