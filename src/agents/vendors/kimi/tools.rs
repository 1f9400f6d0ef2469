//! Kimi's tools. Its requests, its journal and its headless output give only a tool's name.

use serde_json::Value;

use crate::agents::acp::ToolCall;
use crate::model::AgentEvent;
use crate::wire::frames;

/// A tool's kind in ACP's words.
pub fn kind_of(tool: &str) -> &'static str {
    match tool {
        "Bash" => "execute",
        "Read" | "ReadMediaFile" | "Glob" | "Grep" => "read",
        "Write" | "Edit" => "edit",
        "FetchURL" | "WebFetch" | "WebSearch" => "fetch",
        "ExitPlanMode" => "switch_mode",
        _ => "other",
    }
}

/// The start of a call that did not come over ACP.
pub fn started(id: String, tool: &str, input: Value) -> AgentEvent {
    ToolCall::new(id, tool, kind_of(tool), input).started()
}

/// Until a call runs, its input is only the text of its content, which is sent whole each time it grows. Returns
/// whether the input is known.
pub fn complete(call: &mut ToolCall) -> bool {
    call.kind = kind_of(&call.name).to_owned();
    if call.input.is_null() && call.succeeded.is_none() {
        let arguments = call.texts.first().filter(|text| text.trim_end().ends_with('}'));
        call.input = arguments.and_then(|text| frames::value(text.as_bytes())).unwrap_or_default();
    }
    !call.input.is_null()
}
