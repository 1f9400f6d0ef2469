//! The hooks that we register. Through them we see the calls that Claude Code would run unasked, and its schedule.

use std::path::Path;

use serde_json::{Value, json};

use super::tools::{self, OldContent};
use crate::model::Action;

/// These only carry the answer, a question or the definitions of other tools, so no rule is meant for them.
const UNSCREENED: [&str; 3] = ["StructuredOutput", "AskUserQuestion", "ToolSearch"];

/// The `hooks` of `initialize`. Each costs a round trip when it fires, so none is registered before it is needed.
pub fn registration(screens_calls: bool, watches_schedule: bool) -> Value {
    let callback = json!({"hookCallbackIds": ["sidecall"]});
    let mut before_call = callback.clone();
    if screens_calls {
        before_call["onFailure"] = "block".into();
    } else {
        // The shell keeps its directory from call to call, and a request for approval does not name it.
        before_call["matcher"] = "Bash|Monitor".into();
    }
    let mut hooks = json!({"PreToolUse": [before_call]});
    if screens_calls {
        hooks["PreSkillShellCommand"] = hooks["PreToolUse"].clone();
    }
    if watches_schedule {
        hooks["Stop"] = json!([callback]);
    }
    hooks
}

/// The `hooks` of a settings file that put every call to a shell `command`.
pub fn as_command(command: &str) -> Value {
    let before_call = json!([{"hooks": [{"type": "command", "command": command, "onFailure": "block"}]}]);
    json!({"PreToolUse": before_call, "PreSkillShellCommand": before_call})
}

/// What the call in a hook's `input` would do. `None` if no rule is meant for it.
pub fn action(input: &Value, session_cwd: &Path) -> Option<Action> {
    input["tool_name"].as_str().filter(|tool| !UNSCREENED.contains(tool))?;
    let mut call = input.clone();
    call["input"] = call["tool_input"].take();
    Some(tools::action(&call, Some(input["cwd"].as_str().map_or(session_cwd, Path::new)), OldContent::Unknown))
}

/// The answer that stops the call which the hook `event` is about. The model is given the reason.
pub fn denial(event: &str, reason: &str) -> Value {
    let output = json!({"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({"hookSpecificOutput": output})
}
