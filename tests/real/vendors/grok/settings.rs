//! Settings, MCP servers, and turns that a person adds.

use serde_json::json;

use super::{Grok, begun};
use crate::rig::{Rig, mentions};
use crate::support::{Call, eventually, lab};

#[test]
fn instructions_outlast_a_change_of_model_and_a_resume() {
    let rig = &Rig::new(&Grok);
    rig.start("--model two --instructions 'Speak like a PIRATE'");
    for (line, model) in [("status s", "lab-two"), ("close s --keep", "lab-two"), ("set s --model one", "lab-one")] {
        rig.ok(line);
        rig.send("hello").ok();
        let request = rig.last_request();
        assert_eq!(request["system"].as_str().unwrap().matches("PIRATE").count(), 1, "after {line}");
        assert_eq!(request["model"], model);
    }
    rig.ok("prompt s --instructions '' hello");
    assert!(!mentions(&rig.last_request(), "PIRATE"));
}

#[test]
fn an_adopted_conversation_keeps_its_sandbox() {
    let rig = &Rig::new(&Grok);
    let confined = rig.start("--sandbox read-only");
    rig.send("hello").ok();
    rig.ok("rm s --force");
    rig.ok(format!("resume s --provider grok --native-id {} --on-approval allow", confined.str("native_id")));
    assert!(rig.answer("[[run touch escaped]]").contains("Permission denied") && !rig.path("escaped").exists());
}

#[test]
fn a_long_prompt_reaches_the_model_whole_by_both_routes() {
    let rig = &Rig::new(&Grok);
    let long = "word ".repeat(40_000) + "end";
    rig.write("long.txt", &long);
    rig.start("");
    for route in ["", "--headless"] {
        rig.ok(format!("wake s {route} --file long.txt"));
        rig.ok("wait s");
        assert!(mentions(rig.last_request()["user_texts"].as_array().unwrap().last().unwrap(), &long), "{route}");
    }
}

#[test]
fn a_persons_turn_is_known_to_the_next_prompt_and_nothing_else_restarts_the_agent() {
    let rig = &begun("");
    let agents = || rig.processes().into_iter().filter(|(_, command)| command.contains("stdio")).collect::<Vec<_>>();
    let first = agents();
    rig.send("[[fail 400]]").fails(1, "agent_error");
    rig.send("[[say second]]").ok();
    assert!(!first.is_empty() && agents() == first);

    let status = rig.ok("status s");
    let mut client = rig.program("grok");
    client.args(["--resume", status.str("native_id"), "-p", "[[say personal]]"]);
    assert!(Call::new(client).output().status.success());
    rig.remembers("s", &["first", "second", "personal"], &[]);
    let second = agents();
    rig.send("[[say third]]").ok();
    assert_eq!(agents(), second);
}

#[test]
fn a_server_that_fails_or_is_missing_or_still_starts_is_warned_of() {
    let rig = &Rig::new(&Grok);
    let servers = |servers| rig.write("servers.json", json!({"mcpServers": servers}).to_string());
    let sound = json!({"command": lab(), "args": ["mcp"]});
    servers(json!({"dead": {"command": "false"}, "missing": {"command": "/no/such"}, "sound": sound}));
    rig.start("--mcp-config servers.json");
    let mut warnings = Vec::new();
    eventually("both warnings", || {
        warnings.extend(rig.send("hello").ok().json["warnings"].as_array().cloned().unwrap_or_default());
        ["dead failed", "missing failed"].iter().all(|words| warnings.iter().any(|warning| mentions(warning, words)))
    });
    assert!(!mentions(&warnings.into(), "sound failed"));

    servers(json!({"slow": {"command": "sleep", "args": ["600"]}}));
    let reply = rig.ok("run --provider grok --mcp-config servers.json hello");
    assert!(mentions(&reply["warnings"], "slow is still starting"), "{reply}");
    servers(json!({"dead": {"command": "false"}}));
    let reply = rig.ok("run --provider grok --mcp-config servers.json hello");
    assert!(mentions(&reply["warnings"], "MCP server dead"), "{reply}");
}

#[test]
fn an_added_directory_is_warned_of_and_refused_in_a_sandbox() {
    let rig = &Rig::new(&Grok);
    rig.run("launch s --provider grok --sandbox workspace-write --add-dir /usr").fails(5, "unsupported");
    let added = rig.root().join("added");
    rig.write(added.join("there"), "");
    let launched = rig.start(&format!("--allow edit --add-dir {}", added.display()));
    assert!(mentions(&launched["warnings"], "--add-dir"), "{launched}");
    rig.send(format!("[[write {}/new text]]", added.display())).ok();
    assert!(added.join("new").exists());
}

#[test]
fn the_headless_route_takes_instructions() {
    let rig = &begun("");
    super::woken(rig, "--headless --instructions 'Speak like a PIRATE'", "hello").ok();
    assert!(mentions(&rig.last_request()["system"], "PIRATE"));
}
