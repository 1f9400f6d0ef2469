//! Claude Code behind the ACP project's adapter, which a bare `--command` starts.

use std::path::PathBuf;

use serde_json::json;

use super::Vendor;
use super::claude::Claude;
use crate::rig::{Rig, mentions};
use crate::support::{World, lab};

pub struct ClaudeAdapter;

impl Vendor for ClaudeAdapter {
    fn name(&self) -> &'static str {
        "claude-agent-acp"
    }

    fn flags(&self) -> String {
        format!("--command {}", self.name())
    }

    fn acp_command(&self) -> String {
        self.name().to_owned()
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&[])
    }

    fn seal(&self, world: &mut World, url: &str) {
        Claude.seal(world, url);
    }

    fn api(&self) -> &'static str {
        Claude.api()
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        Claude.config_files(world)
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("sonnet", "claude-sonnet-5-5")
    }

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }

    fn pays_for_titles(&self) -> bool {
        true
    }

    fn counts_each_call(&self) -> bool {
        false
    }
}

#[test]
#[ignore = "run by --all"]
fn no_settings_file_switches_asking_off() {
    let lax = json!({"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Write", "mcp__near"]}});
    let rig = Rig::prepared(&ClaudeAdapter, |world| {
        world.write(world.home().join(".claude/settings.json"), lax.to_string());
        world.write(".claude/settings.local.json", lax.to_string());
    });
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
    let launched = rig.start("--on-approval deny --mcp-config servers.json");
    assert!(mentions(&launched["warnings"], ".claude/settings.local.json"), "{launched}");
    let script =
        format!("[[run touch made]] [[write {} text]] [[mcp near]] [[say done]]", rig.path("written").display());
    let denied = json!([{"kind": "shell"}, {"kind": "edit"}, {"kind": "mcp"}]);
    rig.send(script).ok().has(json!({"text": "done", "denied": denied}));
    assert!(!rig.path("made").exists() && !rig.path("written").exists());
    let cron = json!({"cron": "0 0 * * *", "prompt": "Work", "durable": true});
    let turn = rig.send(format!(r#"[[tool CronCreate {cron}]] [[tool EnterWorktree {{"name": "w"}}]] [[say done]]"#));
    turn.ok().has(json!({"denied": [{"tool": "CronCreate"}, {"tool": "EnterWorktree"}]}));
    let isolated =
        json!({"description": "Work", "prompt": "Work", "subagent_type": "general-purpose", "isolation": "worktree"});
    rig.send(format!("[[tool Agent {isolated}]] [[say done]]")).ok().has(json!({"denied": [{"tool": "Agent"}]}));
}

#[test]
#[ignore = "run by --all"]
fn its_own_refusal_is_in_denied_and_a_subagents_words_are_no_answer() {
    let rules = json!({"permissions": {"deny": ["Bash(touch *)"]}}).to_string();
    let rig =
        Rig::prepared(&ClaudeAdapter, |world| drop(world.write(world.home().join(".claude/settings.json"), rules)));
    rig.start("--on-approval allow");
    rig.send("[[run touch made]] [[say done]]").ok().has(json!({"text": "done", "denied": [{"by": "agent"}]}));
    assert!(!rig.answer("[[delegate [[say inner]]]] [[say outer]]").contains("inner"));
}
