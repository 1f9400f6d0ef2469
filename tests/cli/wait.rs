//! `wait`, for one turn and for several.

use serde_json::json;

use crate::support::{World, eventually, kill};
use crate::{hold, launched, text};

fn two_held() -> World {
    let world = launched("");
    world.launch("b", "");
    hold(&world, "a", "gate-a");
    hold(&world, "b", "gate-b");
    world
}

#[test]
fn a_finished_turn_is_fetched_whole_without_a_process() {
    let world = launched("");
    world.run("wait a").fails(3, "unknown_turn");
    let first = world.prompt("a", "one").ok();
    world.prompt("a", "two").ok();
    world.ok("close a");
    assert_eq!(world.ok("wait a:1").json, first.json);
    world.ok("wait a --timeout 0").has(json!({"text": "two"}));
    for missing in ["a:0", "a:3"] {
        world.run(format!("wait {missing}")).fails(3, "unknown_turn");
    }
    assert_eq!(world.processes(), []);
}

#[test]
fn a_wait_that_reattaches_keeps_to_its_turn() {
    let world = launched("");
    world.ok("prompt a '[[slow 600]]' --until accepted");
    let waiting = world.call("wait a --stream").spawn();
    eventually("a delta", || waiting.stdout_so_far().contains("text_delta"));
    world.ok("prompt a later --no-wait");
    kill(world.ok("status a").pid("sidecar_pid"));
    assert_eq!(waiting.output().status.code(), Some(6));
    world.ok("wait a").has(json!({"text": "later"}));
}

#[test]
fn any_returns_the_first_to_end() {
    let world = two_held();
    let waiting = world.call("wait --any a b:1").spawn();
    world.write("gate-b", "");
    waiting.reply().ok().has(json!({
        "turns": [{"ok": true, "session": "b", "text": "through"}],
        "pending": [{"session": "a", "turn": 1, "status": "running"}],
    }));
}

#[test]
fn all_exits_like_the_first_turn_that_is_not_ok() {
    let world = two_held();
    let waiting = world.call("wait --all a b").spawn();
    world.ok("cancel b");
    world.write("gate-a", "");
    let expected = json!({"turns": [{"ok": true}, {"ok": false, "status": "cancelled"}], "pending": []});
    waiting.reply().fails(7, "cancelled").has(expected);

    world.prompt("a", "[[run true]]").fails(10, "waiting");
    assert!(world.run("wait --all a b").fails(10, "waiting").str("error/hint").contains("approve a "));
    assert_eq!(text(&world.call("wait --all a:1 --format text").output().stdout), "==> a:1 <==\nthrough\n");
}

#[test]
fn a_timeout_names_what_is_pending() {
    let world = two_held();
    world.write("gate-a", "");
    world.ok("wait a");
    let late = world.run("wait --all a b --timeout 0").fails(124, "timeout");
    let late = late.has(json!({"turns": [{"session": "a"}], "pending": [{"session": "b"}]}));
    assert!(late.str("error/hint").ends_with("sidecall wait --all b:1"), "{late}");
}

#[test]
fn a_wrong_name_ends_the_wait_at_once() {
    let world = two_held();
    world.run("wait --all a nobody").fails(3, "unknown_session");
    world.run("wait --any a b:7").fails(3, "unknown_turn");
}
