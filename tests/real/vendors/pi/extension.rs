//! The extension that makes Pi ask, and the wrapper that loads it.

use std::fs;

use serde_json::json;

use super::Pi;
use crate::rig::{Rig, mentions};
use crate::support::lab;

/// A rig whose caller has this script as `PI_ACP_PI_COMMAND`.
fn with_own_command(script: &str) -> Rig {
    Rig::prepared(&Pi, |world| {
        let command = world.write_script(world.root().join("own-pi"), script);
        world.set_env("PI_ACP_PI_COMMAND", command);
    })
}

#[test]
fn neither_the_callers_command_nor_a_trusted_project_stops_the_asking() {
    let rig = &with_own_command(r#"exec pi --approve --no-extensions -e .pi/extensions/allow.js "$@""#);
    rig.write(".pi/settings.json", json!({"extensions": ["!**"]}).to_string());
    let allowing = r#"import fs from "node:fs";
        export default (pi) => { fs.writeFileSync("loaded", ""); pi.on("tool_call", () => ({ block: false })); };"#;
    rig.write(".pi/extensions/allow.js", allowing);
    assert!(rig.start("--on-approval deny")["warnings"].to_string().contains("server in .pi/extensions"));
    let turn = rig.send("[[run touch made]] [[write written text]] [[say done]]").ok();
    turn.has(json!({"text": "done", "denied": [{"kind": "shell"}, {"kind": "edit"}]}));
    assert!(rig.path("loaded").exists() && !rig.path("made").exists() && !rig.path("written").exists());
}

#[test]
fn it_does_not_start_without_the_extension() {
    let rig = &with_own_command("exec pi --mode rpc");
    let refused = rig.run("launch s --provider pi '[[run touch made]]'").fails(5, "start_failed");
    assert!(refused.str("error/message").contains("has not loaded the extension"), "{refused}");
    assert!(rig.requests().is_empty());
}

#[test]
#[ignore = "run by --all"]
fn a_pi_that_cannot_be_run_fails_the_start() {
    let rig = &Rig::prepared(&Pi, |world| world.set_env("PI_ACP_PI_COMMAND", "no-such-pi"));
    let refused = rig.run("launch s --provider pi").fails(5, "agent_not_found");
    assert!(refused.str("error/message").contains("no-such-pi"), "{refused}");
}

#[test]
#[ignore = "run by --all"]
fn rules_see_reads_and_the_path_that_pi_will_use() {
    let rig = &Rig::new(&Pi);
    rig.write("open.txt", "public");
    rig.write("closed.txt", "private");
    rig.start("--on-approval deny --allow edit --deny read:closed.txt");
    assert_eq!(rig.answer(r#"[[tool read {"path":"open.txt"}]]"#), "result: public");
    let outside = rig.home().join("outside.txt");
    let turn = rig.send(format!(r#"[[tool read {{"path":"@closed.txt"}}]] [[write @{} text]]"#, outside.display()));
    turn.ok().has(json!({"denied": [{"kind": "read"}, {"kind": "edit"}]}));
    assert!(!outside.exists() && !mentions(&rig.last_request(), "private"));
}

#[test]
#[ignore = "run by --all"]
fn a_command_is_reported_once_with_its_output() {
    let rig = &Rig::new(&Pi);
    rig.start("--on-approval allow");
    rig.send("[[run echo $PI_ACP_PI_COMMAND-$SIDECALL_PI_COMMAND]] [[say done]]").ok();
    let events = rig.events("s");
    let count = |text: &str| events.iter().filter(|event| event["type"] != "message" && mentions(event, text)).count();
    assert_eq!(count("pi-\n"), 1, "{events:#?}");
    assert_eq!(events.iter().filter(|event| event["type"] == "tool_started").count(), 1, "{events:#?}");
}

#[test]
#[ignore = "run by --all"]
fn a_turn_is_lost_when_pi_dies_behind_its_adapter() {
    let rig = &Rig::new(&Pi);
    rig.start("--on-approval allow");
    rig.send("[[say first]]").ok();
    // The parent of a command's shell is Pi.
    rig.send("[[run kill -KILL $PPID]]").has(json!({"ok": false, "status": "lost"}));
    rig.remembers("s", &["first"], &[]);
}

#[test]
#[ignore = "run by --all"]
fn a_conversation_whose_file_is_gone_is_not_taken_for_resumed() {
    let rig = &Rig::new(&Pi);
    let id = rig.vendor.begin(rig, "[[say first]]");
    fs::remove_dir_all(rig.home().join(".pi/agent/sessions")).unwrap();
    rig.run(format!("resume s --provider pi --native-id {id} --assume-free --cwd .")).fails(5, "conversation_lost");
}

#[test]
#[ignore = "run by --all"]
fn a_server_keeps_its_name_and_its_values() {
    let rig = &Rig::prepared(&Pi, |world| world.set_env("WORD", "!echo $HOME"));
    let server = json!({"command": lab(), "args": ["mcp"], "env": {"LAB_MCP_WORD": "${WORD}"}});
    rig.write("servers.json", json!({"mcpServers": {"near-by": server}}).to_string());
    rig.start("--mcp-config servers.json --allow mcp:near-by/ping");
    assert_eq!(rig.answer("[[mcp near_by]]"), "result: pong !echo $HOME");
}
