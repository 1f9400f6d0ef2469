//! A tool's input is shown and stored as it came, and one past a limit costs only that call.

use serde_json::json;

use crate::session::{launched, sidecar};
use crate::support::World;

const NUMBERS: &str =
    r#"{"z":51.248178375505404,"2":1.10,"1":1e+400,"a":123456789012345678901234567890,"zero":-0,"é":"🦀"}"#;

#[track_caller]
fn printed(world: &World, line: &str) -> String {
    String::from_utf8(world.call(line).output().stdout).unwrap()
}

#[test]
fn numbers_and_key_order_are_kept_live_and_asleep() {
    let world = launched("");
    let waiting = world.prompt("a", format!("[[permit other {NUMBERS}]]")).fails(10, "waiting");
    let inspect = format!("inspect a request {}", waiting.request());
    assert!(printed(&world, &inspect).contains(NUMBERS));
    world.ok(format!("approve a {}", waiting.request()));
    world.ok("close a --keep");
    for line in [&inspect, "events a"] {
        let shown = printed(&world, line);
        assert!(shown.contains(NUMBERS), "{line}: {shown}");
    }
}

#[test]
fn input_past_the_nesting_limit_is_denied_and_stored_cut() {
    let world = launched("--on-approval allow");
    let permit = |depth: usize| format!("[[permit other {}1{} ]]", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    world.prompt("a", permit(100)).ok().has(json!({"text": "allowed"}));
    for depth in [101, 123] {
        let reply = world.prompt("a", permit(depth)).ok().has(json!({"text": "denied"}));
        assert!(reply.str("denied/0/reason").contains("limit of 100 levels"), "{reply}");
        let stored = world.ok(format!("inspect a request {}", reply.str("denied/0/id")));
        assert!(stored["request"]["input"].to_string().contains("limit of 100 levels"), "{stored}");
    }
    assert_eq!(world.events("a").iter().filter(|event| event["type"] == "tool_started").count(), 3);
    assert_eq!(world.agents_started().len(), 1);
}

#[test]
fn an_edit_of_a_huge_path_is_denied_and_the_sidecar_lives() {
    let world = launched("--allow 'edit:**/*.rs' --deny 'edit:**/secret/**'");
    let before = sidecar(&world);
    for path in ["a".repeat(100_000), "a/".repeat(50_000), "../".repeat(33_000)] {
        let reply = world.prompt("a", format!("[[permit edit {}]]", json!({"path": path}))).ok();
        assert!(reply.str("denied/0/reason").contains("limit of 4096 bytes"), "{reply}");
    }
    assert_eq!(sidecar(&world), before);
}
