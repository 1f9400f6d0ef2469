//! `run`: nothing of it outlasts its caller.

use serde_json::json;

use crate::support::{World, eventually};

#[track_caller]
fn assert_nothing_is_left(world: &World) {
    assert_eq!(world.processes(), []);
    world.ok("list").has(json!({"sessions": []}));
}

#[test]
fn one_turn_runs_and_nothing_is_left() {
    let world = World::new();
    world.call("run --provider demo").input("echo hi").run().ok().has(json!({"turn": 1, "text": "hi"}));
    let failed = world.run("run fail --provider demo").fails(1, "agent_error");
    assert!(!failed.str("error/hint").contains(failed.str("session")), "{failed}");
    let unstarted = world.run(format!("run hi {}", world.agent("--start-error broken")));
    unstarted.fails(5, "start_failed").has(json!({"delivery": "not_dispatched"}));
    assert_nothing_is_left(&world);
}

#[test]
fn with_nobody_to_ask_approvals_are_denied_and_questions_dismissed() {
    let world = World::new();
    let run = |rest: &str| world.ok(format!("run {rest} {}", world.agent("")));
    run("'[[run touch x]]'").has(json!({"text": "denied", "denied": [{"by": "policy"}]}));
    run("'[[run echo hi]]' --on-approval allow").has(json!({"text": "result: hi"}));
    run("[[ask]]").has(json!({"text": "dismissed"}));
}

#[test]
fn a_timeout_cancels_the_turn() {
    let world = World::new();
    world
        .run(format!("run [[hang]] --timeout 1 {}", world.agent("")))
        .fails(124, "timeout")
        .has(json!({"status": "cancelled"}));
    assert_nothing_is_left(&world);
}

#[test]
fn a_killed_caller_takes_its_session_with_it() {
    let world = World::new();
    let caller = world.call(format!("run '[[mark begun]] [[hang]]' {}", world.agent(""))).spawn();
    eventually("the turn's start", || world.path("begun").exists());
    drop(caller);
    eventually("the end of the sidecar", || world.processes().is_empty());
    assert_nothing_is_left(&world);
}
