//! Gemini gives no call's input. This rebuilds it from the title and the text, and leaves out one that is not whole.

use serde_json::json;

use crate::agents::acp::ToolCall;

/// Returns false for an MCP call whose request, which names its server, is still to come.
pub fn complete(call: &mut ToolCall) -> bool {
    // The title may be the model's own words, but the id begins with the tool's name.
    if let Some((name, _)) = call.id.split_once("__") {
        name.clone_into(&mut call.name);
    }
    let named = &call.meta["gemini-cli"]["mcp"];
    if let (Some(server), Some(tool)) = (named["server_name"].as_str(), named["tool_name"].as_str()) {
        call.mcp = Some(format!("{server}/{tool}"));
    }
    // The text of a call that has ended is its output.
    let text = call.texts.first().filter(|_| call.succeeded.is_none()).map_or("", String::as_str);
    match call.kind.as_str() {
        "execute" if call.input.is_object() => {
            if let Some(rest) = text.strip_prefix("[in ") {
                // The model's description follows, so with a second bracket the directory could end at either.
                match rest.strip_suffix(" [background]").unwrap_or(rest).split_once(']') {
                    Some((directory, after)) if !after.contains(']') => call.input["dir_path"] = directory.into(),
                    _ => call.input["where"] = text.into(),
                }
            }
        }
        "other" | "fetch" if call.input.is_null() => {
            let is_cut = (call.kind == "fetch" && call.title.ends_with("...\""))
                || (text.len() > 500 && text.ends_with("..."))
                || text.starts_with("[Payload omitted");
            if !is_cut {
                call.input = json!({"call": ([call.title.as_str(), text].join(" ").trim_end())});
            }
        }
        _ => {}
    }
    call.mcp.is_some() || call.has_begun || !call.name.starts_with("mcp_")
}
