//! Shows every tool call to the deny rules, through a `PreToolUse` hook that a client can register over ACP. The hook
//! comes before Grok's own allow-lists, and subagents inherit it.

use std::path::Path;

use serde_json::{Value, json};

use super::purpose::GrokClient;
use crate::agents::Outbox;
use crate::agents::acp::ToolCall;
use crate::agents::shared::json::string;
use crate::agents::shared::rpc::take;
use crate::model::{AgentEvent, Target, Verdict};

/// Grok runs the call if the hook does not answer in time, so this is the longest time that it accepts.
const TIMEOUT_SECONDS: u64 = 600;
const HOOK_DENIED: &str = "Hook denied: ";
const OUR_DENIAL: &str = "The call was denied: ";

/// The `x.ai/hooks` with which a conversation is opened.
pub fn hooks() -> Value {
    json!({"PreToolUse": [{"hookCallbackIds": ["sidecall"], "timeout": TIMEOUT_SECONDS}]})
}

/// Answers `_x.ai/hooks/run`.
pub fn run(id: Value, mut params: Value, client: &mut GrokClient, out: &mut Outbox) {
    let input = take(&mut params, "toolInput");
    let name = string(&params["toolName"]);
    let mut call = ToolCall::new(string(&params["toolUseId"]).to_owned(), name, kind(name, &input), input);
    call.mcp = name.contains("__").then(|| name.replacen("__", "/", 1));
    if !client.settings.tuning().denied_kinds.contains(&call.our_kind()) {
        return client.reply(&id, json!({}), out);
    }
    let mut action = call.action();
    // A search of a folder reads files that its input does not name.
    let searches_folder = name == "grep" && Path::new(string(&call.input["path"])).extension().is_none();
    if params["toolInputTruncated"] == true && call.mcp.is_none() || searches_folder {
        action.target = Target::Unknown;
    }
    let decision = |verdict| match verdict {
        Some(Verdict::Allow) => json!({}),
        Some(Verdict::Deny { reason }) => json!({"decision": "deny", "systemMessage": format!("{OUR_DENIAL}{reason}")}),
        _ => json!({"decision": "deny", "systemMessage": format!("{OUR_DENIAL}the turn is over")}),
    };
    client.screen(id, action, decision, out);
}

/// The denial, if one of the user's own hooks stopped this call.
pub fn denied_by_another_hook(call: &ToolCall) -> Option<AgentEvent> {
    if call.succeeded != Some(false) {
        return None;
    }
    let output = call.texts.first()?;
    (!output.strip_prefix(HOOK_DENIED)?.starts_with(OUR_DENIAL)).then(|| call.denied(output))
}

/// The hook is told only a tool's name. Other agent profiles have other names, so the input counts too.
fn kind(name: &str, input: &Value) -> &'static str {
    let has = |members: &[&str]| members.iter().any(|member| input.get(member).is_some());
    match name {
        "read_file" | "read" | "list_dir" | "grep" | "glob" => "read",
        "write" | "search_replace" | "edit" | "apply_patch" => "edit",
        "web_fetch" | "web_search" => "fetch",
        "exit_plan_mode" => "switch_mode",
        _ if has(&["command", "cmd"]) => "execute",
        _ if has(&["new_string", "edits", "patch"]) => "edit",
        _ if has(&["target_file", "file_path", "pattern"]) => "read",
        _ => "other",
    }
}
