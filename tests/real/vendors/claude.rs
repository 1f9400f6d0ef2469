//! Claude Code.

use std::path::PathBuf;

use super::Vendor;
use crate::support::{Call, Running, World, eventually};

pub struct Claude;

impl Vendor for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn lacks(&self) -> Vec<&'static str> {
        vec!["sandbox"]
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("ANTHROPIC_BASE_URL", url);
        world.set_env("ANTHROPIC_API_KEY", "dummy");
        world.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        world.set_env("CLAUDE_CODE_TMPDIR", world.home().parent().unwrap());
        // The scripted model calls only the tools that it is shown.
        world.set_env("ENABLE_TOOL_SEARCH", "false");
        world.write(world.home().join(".claude/settings.json"), "{}\n");
    }

    fn api(&self) -> &'static str {
        "messages"
    }

    fn subscribe(&self, world: &mut World) {
        world.set_env("ANTHROPIC_API_KEY", "");
        world.set_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        vec![world.home().join(".claude/settings.json"), world.path(".claude/settings.local.json")]
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("claude-sonnet-4-6", "claude-sonnet-4-6")
    }

    fn partner(&self) -> &'static dyn Vendor {
        &super::codex::Codex
    }

    fn subagents_outlive_turns(&self) -> bool {
        false
    }

    fn begin(&self, world: &World, prompt: &str) -> String {
        let call = Call::new(world.program("claude")).arg("-p").arg("--output-format=json").input(prompt);
        let output = call.output();
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        result["session_id"].as_str().unwrap_or_else(|| panic!("{output:?}")).to_owned()
    }

    fn hold(&self, world: &World, id: &str) -> Option<Running> {
        let mut command = world.program("claude");
        command.args(["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json", "--resume", id]);
        let client = Call::new(command).stdin(std::process::Stdio::piped()).spawn();
        let entry = world.home().join(format!(".claude/sessions/{}.json", client.pid()));
        eventually("Claude Code to register", || world.read(&entry).is_some_and(|entry| entry.contains(id)));
        Some(client)
    }
}
