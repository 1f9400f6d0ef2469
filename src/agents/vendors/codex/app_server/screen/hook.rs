//! Our `PreToolUse` hook: its script, how it is registered and trusted, and the folder in which it leaves calls.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::shared::json::list;

const SCRIPT: &str = include_str!("hook.sh");
const SCRIPT_NAME: &str = "screen.sh";
/// A hook that gets no verdict in this time blocks its call.
const HOOK_TIMEOUT_SECONDS: u32 = 60;

#[derive(Clone)]
pub struct Hook {
    folder: PathBuf,
}

impl Hook {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn script(&self) -> (PathBuf, Vec<u8>) {
        (self.folder.join(SCRIPT_NAME), SCRIPT.into())
    }

    pub fn command(&self) -> HookCommand {
        HookCommand(format!("/bin/sh {}", shell_words::quote(&self.folder.join(SCRIPT_NAME).to_string_lossy())))
    }

    pub fn path(&self, call: &str, extension: &str) -> String {
        format!("{}/{call}.{extension}", self.folder.display())
    }
}

/// The shell command that Codex is to run before each tool call.
pub struct HookCommand(pub String);

impl HookCommand {
    /// The value of `hooks.PreToolUse`. Codex runs it beside the user's own hooks.
    pub fn registration(&self) -> String {
        let command = Value::from(self.0.as_str());
        format!(
            r#"[{{hooks=[{{type="command",command={command},onFailure="block",timeout={HOOK_TIMEOUT_SECONDS}}}]}}]"#
        )
    }

    /// The value of `hooks.state` that makes Codex trust our hook and no other. `None` if Codex would not run it.
    pub fn trust(&self, listed: &Value) -> Option<Value> {
        let mut hooks = list(&listed["data"]).iter().flat_map(|folder| list(&folder["hooks"]));
        let ours = hooks.find(|hook| hook["source"] == "sessionFlags" && hook["command"] == self.0)?;
        Some(json!({ours["key"].as_str()?: {"enabled": true, "trusted_hash": ours["currentHash"]}}))
    }
}
