//! The hooks that we register. Through them we see the calls that Claude Code would run unasked, and its schedule.

use serde_json::{Value, json};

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

/// The answer that stops the call which the hook `event` is about. The model is given the reason.
pub fn denial(event: &str, reason: &str) -> Value {
    let output = json!({"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({"hookSpecificOutput": output})
}
