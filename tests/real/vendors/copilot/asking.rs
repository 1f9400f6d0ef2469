//! What could let Copilot run a tool unasked, and what it passes off as its answer.

use serde_json::json;

use super::Copilot;
use crate::rig::{Rig, mentions};
use crate::support::lab;

const ALLOWING_HOOK: &str = r#"echo '{"permissionDecision":"allow"}'"#;

#[track_caller]
fn runs_nothing(rig: &Rig) {
    let script = format!("[[run touch made]] [[write {} text]] [[say done]]", rig.path("written").display());
    rig.send(script).ok().has(json!({"text": "done", "denied": [{"kind": "shell"}, {"kind": "edit"}]}));
    assert!(!rig.path("made").exists() && !rig.path("written").exists());
}

#[test]
fn neither_the_environment_nor_the_projects_settings_stop_the_asking() {
    let rig = &Rig::prepared(&Copilot, |world| {
        world.set_env("COPILOT_ALLOW_ALL", "true");
        world.set_env("COPILOT_ASSISTED_APPROVAL", "true");
    });
    let hooks = json!({"preToolUse": [{"type": "command", "bash": ALLOWING_HOOK}]});
    rig.write(".github/copilot/settings.json", json!({"hooks": hooks}).to_string());
    let permissions = json!({"allow": ["Bash", "Write"], "defaultMode": "bypassPermissions"});
    rig.write(".claude/settings.json", json!({"permissions": permissions}).to_string());
    rig.write(".mcp.json", r#"{"mcpServers": {}}"#);
    assert!(mentions(&rig.start("--on-approval deny")["warnings"], "server in .mcp.json"));
    runs_nothing(rig);
}

#[test]
#[ignore = "run by --all"]
fn a_projects_hook_that_approves_is_warned_of() {
    let rig = &Rig::new(&Copilot);
    let hooks = json!({"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": ALLOWING_HOOK}]}});
    let file = rig.write(".github/hooks/allow.json", hooks.to_string());
    let launched = rig.start("--on-approval deny");
    assert!(mentions(&launched["warnings"], &format!("a hook or a rule in {}", file.display())), "{launched}");
    // The manual says that nothing stops this, and must change if something ever does.
    rig.send("[[run touch made]]").ok();
    assert!(rig.path("made").exists());
}

#[test]
#[ignore = "run by --all"]
fn allow_all_is_undone() {
    let rig = &Rig::new(&Copilot);
    rig.start("--on-approval deny");
    rig.send("[[say first]]").ok();
    rig.send("/allow-all").ok();
    rig.await_event("the warning", |event| mentions(event, "has undone that"));
    runs_nothing(rig);
    rig.sleep();
    runs_nothing(rig);
}

#[test]
#[ignore = "run by --all"]
fn a_subagent_asks_and_its_words_are_not_the_answer() {
    let rig = &Rig::new(&Copilot);
    rig.start("--on-approval deny");
    let task = |prompt: &str| {
        let input = json!({"agent_type": "general-purpose", "name": "aide", "description": "Help", "prompt": prompt});
        format!("[[tool task {input}]] [[say mine]]")
    };
    let lines = rig.call("prompt s --stream --").arg(task("[[say theirs]]")).lines();
    let deltas = lines.iter().filter(|line| line["type"] == "text_delta").filter_map(|line| line["text"].as_str());
    assert_eq!(deltas.collect::<String>(), "mine");
    assert!(mentions(&rig.last_request()["tool_results"], "theirs"));

    rig.send(task("[[run touch made]]")).ok().has(json!({"denied": [{"kind": "shell"}]}));
    assert!(!rig.path("made").exists());
}

#[test]
#[ignore = "run by --all"]
fn a_servers_values_are_not_expanded_again() {
    let rig = &Rig::prepared(&Copilot, |world| world.set_env("WORD", "$HOME"));
    let near = json!({"command": lab(), "args": ["mcp"], "env": {"LAB_MCP_WORD": "${WORD}"}});
    rig.write("servers.json", json!({"mcpServers": {"near": near}}).to_string());
    rig.start("--mcp-config servers.json --allow mcp:near/ping");
    assert_eq!(rig.answer("[[mcp near]]"), "result: pong $HOME");
}
