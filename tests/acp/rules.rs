//! How policy, trust and more directories reach a plain ACP agent.

use serde_json::{Value, json};

use crate::support::World;
use crate::warns;

/// The agent says the outcome that it gets.
fn two_ways_to_allow() -> String {
    let command = "API_TOKEN=hunter2hunter2 make";
    let option = |id: &str, name: &str, kind: &str| json!({"optionId": id, "name": name, "kind": kind});
    let options = [
        option("wide", "Run outside the sandbox", "allow_once"),
        option("narrow", &format!("Run {command}"), "allow_once"),
        option("no", "No", "reject_once"),
    ];
    let call = json!({"toolCallId": "c", "title": command, "kind": "execute", "rawInput": {"command": command}});
    format!("[[request session/request_permission {}]]", json!({"toolCall": call, "options": options}))
}

#[test]
fn a_call_with_several_ways_to_allow_is_an_approval() {
    let world = World::new();
    world.launch("s", "");
    let asked = world.prompt("s", two_ways_to_allow()).fails(10, "waiting");
    let preview = asked.str("requests/0/preview");
    assert!(preview.starts_with("API_TOKEN=[redacted] make") && preview.contains("chooses: Run API_TOKEN"), "{asked}");
    assert!(!asked["requests"].to_string().contains("hunter2"));
    world.ok("cancel s");

    for (policy, chosen) in [("deny", r#""no""#), ("allow", r#""narrow""#)] {
        world.ok(format!("set s --on-approval {policy}"));
        let turn = world.prompt("s", two_ways_to_allow()).ok();
        assert!(turn.str("text").contains(chosen), "{turn}");
    }
    // The prompts hold the script, and so the secret.
    let leaks = |event: &&Value| event.to_string().contains("hunter2") && !event.to_string().contains("[[request");
    assert_eq!(world.events("s").iter().find(leaks), None);
}

#[test]
fn a_call_of_a_denied_kind_that_was_not_asked_about_is_named() {
    let world = World::new();
    let started = world.launch("s", "--deny shell --on-approval allow");
    assert!(!warns(&started, "deny"), "{started}");
    let asked = world.prompt("s", "[[run touch asked]]").ok().has(json!({"text": "denied"}));
    assert!(!warns(&asked, "without asking"), "{asked}");
    for command in ["echo unasked", "exit 3"] {
        let turn = world.prompt("s", format!("[[exec {command}]]")).ok();
        assert!(warns(&turn, command) && warns(&turn, "--deny shell"), "{turn}");
    }
}

#[test]
fn more_directories_are_passed_on_where_they_are_taken() {
    let world = World::new();
    let more = world.write(world.root().join("more/file"), "").parent().unwrap().to_owned();
    world.launch("s", "");
    world.ok(format!("set s --add-dir {}", more.display()));
    assert!(!warns(&world.prompt("s", "hello").ok(), "--add-dir"));
    assert!(world.agent_log().iter().any(|line| line["frame"]["params"]["additionalDirectories"] == json!([more])));

    world.set_agent_flags("--bare");
    assert!(warns(&world.launch("bare", &format!("--add-dir {}", more.display())), "--add-dir"));
}

#[test]
fn only_the_demo_is_known_to_load_nothing() {
    let world = World::new();
    world.run(format!("run hello --untrusted {}", world.agent(""))).fails(5, "unsupported");
    assert!(world.agents_started().is_empty());
    world.ok("run 'echo safe' --untrusted --provider demo").has(json!({"text": "safe"}));
}
