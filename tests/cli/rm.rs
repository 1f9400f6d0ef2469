//! `rm`.

use serde_json::json;

use crate::support::{await_pid, is_alive, kill};
use crate::{hold, launched};

#[test]
fn a_refusal_deletes_nothing() {
    let world = launched("");
    world.launch("b", "");
    world.ok("close b");
    world.run("rm b a").fails(4, "session_live").has(json!({"removed": []}));
    world.run("rm b nobody").fails(3, "unknown_session");
    world.ok("rm b").has(json!({"removed": ["b"]}));
    world.ok("list").has(json!({"sessions": [{"session": "a"}]}));
}

#[test]
fn force_closes_first_and_a_namesake_starts_from_nothing() {
    let world = launched("");
    world.ok("prompt a one --key k");
    hold(&world, "a", "never");
    world.ok("rm a nobody --force").has(json!({"removed": ["a"]}));
    assert_eq!(world.processes(), []);
    world.launch("a", "");
    world.ok("prompt a other --key k").has(json!({"turn": 1, "replayed": false}));
}

#[test]
fn what_a_crash_left_is_stopped_and_its_queue_is_not_run() {
    let world = launched("");
    world.ok("prompt a '[[daemon pid]] [[hang]]' --no-wait");
    world.ok("prompt a two --no-wait");
    let orphan = await_pid(&world.path("pid"));
    kill(world.ok("status a").pid("sidecar_pid"));
    world.ok("rm a");
    assert!(!is_alive(orphan) && world.prompts_received().len() == 1);
}

#[test]
fn a_ruined_session_is_listed_and_can_be_removed() {
    let world = launched("");
    world.ok("close a");
    world.write(world.state().join("sessions/a/journal.jsonl"), "ruined");
    world.ok("list").has(json!({"sessions": [{"ok": false, "session": "a", "error": {"code": "storage_failed"}}]}));
    assert_eq!(world.ok("inspect a diagnostics").list("diagnostics/problems").len(), 1);
    world.ok("rm a").has(json!({"removed": ["a"]}));
}

#[test]
fn by_age_the_young_and_the_live_are_kept() {
    let world = launched("");
    world.launch("b", "");
    world.ok("close b");
    world.ok("rm --older-than 1h").has(json!({"removed": []}));
    assert_eq!(world.ok("rm --older-than 0").has(json!({"removed": ["b"]})).list("warnings").len(), 1);
    world.ok("rm --older-than 0 --force").has(json!({"removed": ["a"]}));
}
