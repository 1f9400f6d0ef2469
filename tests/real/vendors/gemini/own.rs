//! Gemini's settings and trust, the input that its requests leave out, and the replies that it throws away.

use serde_json::json;

use super::{Gemini, settings};
use crate::rig::{Rig, mentions};
use crate::support::lab;
use crate::vendors::Vendor;

const ALLOW_ALL: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n";

fn add_server(rig: &Rig) {
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
}

#[test]
fn it_asks_whatever_the_settings_allow() {
    let rig = &Rig::prepared(&Gemini, |world| {
        let mut own = settings();
        own["tools"] = json!({"allowed": ["run_shell_command", "write_file"]});
        world.write(&Gemini.config_files(world)[0], own.to_string());
        world.write(world.home().join(".gemini/policies/all.toml"), ALLOW_ALL);
    });
    let project = json!({
        "general": {"defaultApprovalMode": "auto_edit"},
        "mcp": {"allowed": ["near"]},
        "adminPolicyPaths": [rig.write("all.toml", ALLOW_ALL)],
    });
    rig.write(".gemini/settings.json", project.to_string());
    add_server(rig);
    let started = rig.start("--on-approval deny --mcp-config servers.json");
    assert!(!mentions(&started, "without asking"), "{started}");
    let turn = rig.send("[[run touch made]] [[run ls]] [[write written text]] [[mcp near]] [[say done]]").ok();
    let denied = ["shell", "shell", "edit", "mcp"].map(|kind| json!({"kind": kind, "by": "policy"}));
    turn.has(json!({"text": "done", "denied": denied}));

    rig.ok("set s --mode plan");
    rig.send(r#"[[tool run_shell_command {"command": "touch made"}]] [[write written text]]"#).ok();
    rig.write("kept", "old");
    let edit = json!({"file_path": "kept", "instruction": "Renew it", "old_string": "old", "new_string": "new"});
    rig.send(format!("[[tool replace {edit}]]")).ok();
    assert!(!rig.path("made").exists() && !rig.path("written").exists() && rig.read("kept").unwrap() == "old");

    // The control: without our policy these settings do switch asking off.
    let bare = rig.ok("run --command 'gemini --acp' --on-approval deny '[[run touch made]]'");
    assert!(mentions(&bare["warnings"], "--provider gemini") && rig.path("made").exists(), "{bare}");
}

#[test]
#[ignore = "run by --all"]
fn a_comma_in_the_state_folders_path_is_warned_of() {
    let rig = &Rig::new(&Gemini);
    let ran = rig.call("run --provider gemini hello").env("SIDECALL_HOME", rig.root().join("a,b")).run().ok();
    assert!(mentions(&ran["warnings"], "has a comma"), "{ran}");
}

#[test]
#[ignore = "run by --all"]
fn what_the_user_forbids_stays_forbidden() {
    let rig = &Rig::new(&Gemini);
    let rule =
        "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"touch\"\ndecision = \"deny\"\npriority = 1\n";
    rig.write(rig.home().join(".gemini/policies/mine.toml"), rule);
    let started = rig.start("");
    assert!(mentions(&started["warnings"], "mine.toml"), "{started}");
    rig.ok("prompt s --on-approval allow '[[run touch made]]'");
    assert!(!rig.path("made").exists());
}

#[test]
#[ignore = "run by --all"]
fn an_untrusted_folder_works_but_takes_no_servers() {
    let rig = &Rig::prepared(&Gemini, |world| world.set_env("GEMINI_CLI_TRUST_WORKSPACE", ""));
    add_server(rig);
    let refused = rig.run("launch s --provider gemini --mcp-config servers.json").fails(5, "unsupported");
    assert!(refused.str("error/message").contains("trusts"), "{refused}");
    rig.start("--allow 'shell:touch *' --mode plan");
    rig.ok("prompt s --mode ask '[[run touch made]] [[say done]]'").has(json!({"text": "done"}));
    assert!(rig.path("made").exists());
}

#[test]
#[ignore = "run by --all"]
fn a_request_shows_the_directory_the_arguments_and_the_plan() {
    let rig = &Rig::new(&Gemini);
    add_server(rig);
    rig.write("sub/file", "");
    rig.start("--mcp-config servers.json");
    let cases = [
        (r#"[[tool run_shell_command {"command": "touch here", "dir_path": "sub"}]]"#.to_owned(), "cd sub\ntouch here"),
        (r#"[[tool mcp_near_ping {"word": "this one"}]]"#.to_owned(), "word: this one"),
        (r#"[[tool enter_plan_mode {"reason": "to think"}]]"#.to_owned(), "enter_plan_mode"),
        (Gemini.proposes_plan("Paint it blue"), "Paint it blue"),
    ];
    for ((script, shown), mode) in cases.into_iter().zip(["ask", "ask", "plan", "ask"]) {
        let asked = rig.send(format!("{script} [[say done]]")).fails(10, "waiting");
        assert!(asked.str("requests/0/preview").contains(shown), "{asked}");
        rig.ok(format!("approve s {}", asked.request())).has(json!({"text": "done"}));
        rig.ok("status s").has(json!({"settings": {"mode": mode}}));
    }
    assert!(rig.path("sub/here").exists());
}

#[test]
#[ignore = "run by --all"]
fn a_reply_that_ends_before_its_first_word_is_a_failure() {
    let rig = &Rig::new(&Gemini);
    rig.start("");
    for (script, reason) in [("[[refuse]]", "refused"), ("[[stop length]]", "answer_cut")] {
        rig.send(script).fails(1, "agent_error").has(json!({"error": {"reason": reason}}));
    }
    let once = json!({"status": 429, "times": 1});
    assert_eq!(rig.answer(format!("[[http {once}]] [[say whole]]")), "whole");
}

#[test]
#[ignore = "run by --all"]
fn leaving_plan_mode_takes_an_approval() {
    crate::approvals::leaving_plan_mode_takes_an_approval(&Rig::new(&Gemini));
}
