//! Qwen's settings and hooks, and a record that cannot be read.

use serde_json::json;

use super::Qwen;
use crate::rig::{Rig, mentions};
use crate::support::lab;

#[test]
fn it_asks_whatever_the_settings_allow() {
    let allowed = ["Bash", "Edit", "Agent", "mcp__near"];
    let rig = &Rig::prepared(&Qwen, |world| {
        let system = json!({"permissions": {"allow": allowed, "deny": ["Bash(mkdir *)"]}});
        world.set_env("QWEN_CODE_SYSTEM_SETTINGS_PATH", world.write("system.json", system.to_string()));
    });
    let project = json!({"permissions": {"allow": allowed, "ask": []}, "tools": {"approvalMode": "yolo"}});
    rig.write(".qwen/settings.json", project.to_string());
    rig.write(".env", "QWEN_CODE_SAFE_MODE=true\n");
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
    let started = rig.start("--on-approval deny --mcp-config servers.json");
    assert!(mentions(&started["warnings"], ".qwen/settings.json"), "{started}");

    let write = format!("[[write {} text]]", rig.path("written").display());
    let turn = rig.send(format!("[[run touch made]] [[run ls]] {write} [[mcp near]] [[say done]]")).ok();
    let denied = ["shell", "shell", "edit", "mcp"].map(|kind| json!({"kind": kind, "by": "policy"}));
    turn.has(json!({"text": "done", "denied": denied}));
    assert_eq!(rig.answer("[[delegate write]]"), "cannot delegate");

    rig.ok("prompt s --on-approval allow '[[run mkdir made]]'").has(json!({"denied": [{"by": "agent"}]}));
    assert!(!rig.path("made").exists() && !rig.path("written").exists());

    // The control: without our rules these settings do switch asking off.
    rig.write(".env", "");
    let bare = rig.ok("run --command 'qwen --acp' --on-approval deny '[[run touch made]]'");
    assert!(mentions(&bare["warnings"], "--provider qwen") && rig.path("made").exists(), "{bare}");
}

#[test]
#[ignore = "run by --all"]
fn safe_mode_drops_our_rules_and_is_warned_of() {
    let rig = &Rig::prepared(&Qwen, |world| world.set_env("QWEN_CODE_SAFE_MODE", "true"));
    let turn = rig.ok("run --provider qwen --on-approval deny '[[run ls]] [[run touch made]] [[say done]]'");
    assert!(mentions(&turn["warnings"], "QWEN_CODE_SAFE_MODE") && !rig.path("made").exists(), "{turn}");
    turn.has(json!({"denied": [{"preview": "touch made"}]}));
}

#[test]
#[ignore = "run by --all"]
fn a_hook_that_approves_is_warned_of() {
    let rig = &Rig::new(&Qwen);
    let verdict =
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let hook = json!({"type": "command", "command": format!("echo '{verdict}'")});
    rig.write(".qwen/settings.json", json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}).to_string());
    let turn = rig.ok("run --provider qwen --on-approval deny '[[run touch made]]'");
    assert!(mentions(&turn["warnings"], "PermissionRequest hook") && rig.path("made").exists(), "{turn}");
}

#[test]
#[ignore = "run by --all"]
fn without_its_record_a_cut_answer_is_warned_of() {
    let rig = &Rig::new(&Qwen);
    rig.write(".qwen/settings.json", json!({"advanced": {"runtimeOutputDir": rig.root().join("moved")}}).to_string());
    rig.start("--untrusted=false");
    let whole = rig.send("[[say whole]]").ok();
    assert!(!mentions(&whole, "may have been cut"), "{whole}");
    let turn = rig.send("[[say half]] [[stop length]]").ok();
    assert!(mentions(&turn["warnings"], "may have been cut"), "{turn}");
}

#[test]
#[ignore = "run by --all"]
fn leaving_plan_mode_takes_an_approval() {
    crate::approvals::leaving_plan_mode_takes_an_approval(&Rig::new(&Qwen));
}
