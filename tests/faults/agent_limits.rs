//! What an agent sends past a limit is refused or cut with a word that names the limit, and the session goes on.

use serde_json::{Value, json};

use crate::session::{count_events, launched, release, sidecar};
use crate::support::{Reply, World, peak_memory_mib};

/// Runs a turn in which the agent sends these `session/update`s, and then does the rest of `script`.
fn updates(world: &World, updates: impl IntoIterator<Item = Value>, script: &str) -> Reply {
    let session = world.ok("status a")["native_id"].clone();
    let frame = |update| json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": session, "update": update}});
    world.write("lines", updates.into_iter().map(|update| format!("{}\n", frame(update))).collect::<String>());
    world.prompt("a", format!("[[replay lines]] {script}"))
}

fn tool_call(id: impl ToString, input: Value) -> Value {
    json!({"sessionUpdate": "tool_call", "toolCallId": id.to_string(), "title": "Tool", "rawInput": input})
}

#[track_caller]
fn assert_fails_one_turn(world: &World, reply: Reply, limit: &str) {
    let reply = reply.fails(1, "agent_error");
    assert!(reply.str("error/message").contains(limit), "{reply}");
    world.prompt("a", "next").ok();
}

#[track_caller]
fn assert_warns(reply: &Reply, words: &str) {
    let mut warnings = reply.list("warnings").iter().filter_map(Value::as_str);
    assert!(warnings.any(|warning| warning.contains(words)), "no {words:?} in {}", reply["warnings"]);
}

#[test]
fn a_line_of_tiny_values_is_refused_before_it_becomes_a_tree() {
    let world = launched("");
    world.write("line", format!("{{\"a\":[{}0]}}\n", "0,".repeat(8 << 20)));
    assert_fails_one_turn(&world, world.prompt("a", "[[replay line]] [[hang]]"), "1000000 JSON values");
    let peak = peak_memory_mib(sidecar(&world));
    assert!(peak < 64, "{peak} MiB");
}

#[test]
fn a_message_without_end_fails_the_turn_and_keeps_its_start() {
    let world = launched("");
    let reply = world.prompt("a", format!("[[line {}]]", 13 << 20).repeat(5) + "[[hang]]");
    assert_eq!(reply.str("text").len(), 1 << 20);
    assert_fails_one_turn(&world, reply, "64 MiB");
}

#[test]
fn tool_calls_that_never_end_fail_the_turn() {
    let world = launched("");
    let calls = (0..=10_000).map(|id| tool_call(id, json!({"a": 1})));
    assert_fails_one_turn(&world, updates(&world, calls, "[[hang]]"), "10000 tool calls");
}

#[test]
fn a_tool_call_is_cut_to_size_in_the_journal_and_its_ids_still_pair() {
    let world = launched("");
    let ids = ["a", "b"].map(|end| "x".repeat(100_000) + end);
    let ended = json!({"sessionUpdate": "tool_call_update", "toolCallId": ids[1], "status": "completed"});
    let input = json!({"path": "f", "rows": vec!["y".repeat(10_000); 200]});
    updates(&world, [tool_call(&ids[0], input), tool_call(&ids[1], json!({"a": 1})), ended], "").ok();
    let events: Vec<_> = world.events("a").into_iter().filter(|event| event["id"].is_string()).collect();
    let [first, second, second_ended, first_ended] = events.as_slice() else { panic!("{} events", events.len()) };
    assert!(first["id"] == first_ended["id"] && second["id"] == second_ended["id"] && first["id"] != second["id"]);
    assert!(second_ended["ok"] == true && first["id"].as_str().unwrap().len() <= 1 << 10);
    assert_eq!(first["input"]["rows"].as_array().unwrap().last().unwrap(), "… (95 more)");
}

#[test]
fn questions_past_a_limit_are_dismissed_with_a_warning() {
    let world = launched("");
    let options: Vec<_> = (0..=1_000).map(|option| option.to_string()).collect();
    let schema = json!({"type": "object", "properties": {"pick": {"type": "string", "enum": options}}});
    let form = json!({"mode": "form", "message": "Which?", "requestedSchema": schema});
    let reply = world.prompt("a", format!("[[request elicitation/create {form} ]]")).ok();
    assert_warns(&reply, "1000 options");
    assert_eq!(count_events(&world, "requested"), 0);
}

#[test]
fn denials_past_a_thousand_are_counted_and_warned_of() {
    let world = launched("--on-approval deny");
    let script = r#"[[permit execute {"command":"x"}]]"#.repeat(1_001);
    let reply = world.call("prompt a --fail-on-denied").input(script).run().fails(1, "denied");
    assert!(reply.list("denied").len() == 1_000 && reply.str("error/message").starts_with("1001 "));
    world.ok("close a --keep");
    for reply in [reply, world.run("wait a:1")] {
        assert_warns(&reply, "1001 tool calls were denied, and `denied` stops at the limit of 1000");
    }
}

#[test]
fn a_notification_that_finds_no_room_is_warned_of() {
    let world = launched("");
    world.write_script("stuck", "until test -e go; do sleep 0.05; done");
    world.ok("set a --notify ./stuck");
    // Eight take the slots, nine wait, and the next is dropped.
    for bytes in [[1; 8].as_slice(), &[15 << 20; 9], &[1]].concat() {
        world.ok(format!("prompt a '[[line {bytes}]]' --no-wait"));
    }
    assert_warns(&world.prompt("a", "last").ok(), "--notify was not run");
    let dropped = world.events("a").into_iter().find(|event| event["type"] == "notify_failed").unwrap();
    assert!(dropped["message"].as_str().unwrap().contains("128 MiB"), "{dropped}");
    release(&world);
}

#[test]
fn what_is_left_out_of_a_handoff_or_of_the_log_is_said() {
    let world = launched("");
    world.prompt("a", format!("[[big 70000]] [[stderr {}]]", "e".repeat(70_000))).ok();
    assert_warns(&world.ok("prompt a '[[say told]]' --context handoff"), "at the limit of 64 KiB");
    let found = world.ok("inspect a diagnostics");
    assert!(found["diagnostics"]["log"].to_string().contains("a line past the limit of 64 KiB"), "{found}");
}
