//! The hooks that we register. Through them we see the calls that Claude Code would run unasked, and its schedule.

use std::path::Path;

use serde_json::{Value, json};

use super::asks::respond;
use super::control::Awaited;
use super::live::Live;
use super::{tools, word};
use crate::agents::Outbox;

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

/// The answer that stops the call which the hook `event` is about. The model is given the reason.
pub fn denial(event: &str, reason: &str) -> Value {
    let output = json!({"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason});
    json!({"hookSpecificOutput": output})
}

impl Live {
    /// Takes in a `hook_callback`.
    pub fn hook(&mut self, id: &str, input: &Value, out: &mut Outbox) {
        if let Some(path) = input["transcript_path"].as_str().filter(|_| input["agent_id"].is_null()) {
            self.transcript.set_path(path.into());
        }
        if let Some(crons) = input["session_crons"].as_array() {
            self.tasks.set_scheduled(crons);
            out.emit(self.tasks.event());
        }
        let Some(tool) = input["tool_name"].as_str() else { return respond(id, json!({}), out) };
        let cwd = input["cwd"].as_str().map_or(self.cwd.as_path(), Path::new);
        if cwd != self.cwd {
            self.asks.note_directory(word(&input["tool_use_id"]), cwd);
        }
        if self.tuning.denied_kinds.contains(&tools::kind(tool)) && !UNSCREENED.contains(&tool) {
            self.asks.screen(id, input, cwd, out);
        } else {
            respond(id, json!({}), out);
        }
    }

    /// Keeps the `Stop` hook for just as long as it has something to tell, since it slows every run. A repeated
    /// `initialize` replaces the hooks, so this is for between turns, when none is being called.
    pub fn update_schedule_hook(&mut self, out: &mut Outbox) {
        let is_needed = self.tasks.has_scheduled() || self.watches_schedule && !self.tasks.was_schedule_listed;
        if std::mem::replace(&mut self.watches_schedule, is_needed) != is_needed {
            self.ask(&self.initialization(&self.tuning), Awaited::Nothing, out);
        }
    }
}
