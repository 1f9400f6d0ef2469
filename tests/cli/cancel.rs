//! `cancel` and Ctrl-C: which turn is stopped, and what is said of it.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{eventually, signal};
use crate::{hold, launched};

#[test]
fn each_disposition_has_its_exit_status() {
    let world = launched("");
    world.ok("cancel a").has(json!({"cancelled": false, "disposition": "absent"}));
    world.prompt("a", "one").ok();
    hold(&world, "a", "never");
    for text in ["three", "four"] {
        world.ok(format!("prompt a {text} --no-wait"));
    }
    assert_eq!(world.run("cancel a --turn 1").has(json!({"cancelled": false, "disposition": "mismatch"})).code, 4);
    world.run("cancel a --turn 9").fails(3, "unknown_turn");
    world.ok("cancel a --turn 3").has(json!({"cancelled": true, "disposition": "pre_accept", "phase": "queued"}));
    let stopped =
        json!({"turn": 2, "cancelled": true, "disposition": "provider_active", "forced": false, "dropped": [4]});
    world.ok("cancel a --all").has(stopped);
    world.run("wait a:4").fails(7, "cancelled").has(json!({"delivery": "not_dispatched"}));
    assert_eq!(world.prompts_received().len(), 2);
}

#[test]
fn ctrl_c_cancels_the_turn_that_this_call_sent() {
    let world = launched("");
    let caller = world.call("prompt a '[[say partial]] [[hang]]' --stream").spawn();
    eventually("the first words", || caller.stdout_so_far().contains("text_delta"));
    signal(caller.pid(), Signal::INT);
    assert_eq!(caller.output().status.code(), Some(130));
    world.run("wait a").fails(7, "cancelled").has(json!({"text": "partial"}));
}

#[test]
fn ctrl_c_in_the_queue_spares_the_running_turn() {
    let world = launched("");
    hold(&world, "a", "never");
    let caller = world.call("prompt a two").spawn();
    world.await_status("a", "a queued turn", |status| status["queued"] == 1);
    signal(caller.pid(), Signal::INT);
    caller
        .reply()
        .fails(130, "interrupted")
        .has(json!({"turn": 2, "status": "cancelled", "delivery": "not_dispatched"}));
    world.ok("status a").has(json!({"state": "running"}));
}

#[test]
fn a_second_ctrl_c_leaves_at_once() {
    let world = launched("");
    let caller = world.call("prompt a '[[deaf]] [[mark begun]] [[gate gate]]'").spawn();
    eventually("the turn's start", || world.path("begun").exists());
    signal(caller.pid(), Signal::INT);
    eventually("the cancel", || world.events("a").iter().any(|event| event["type"] == "cancelling"));
    signal(caller.pid(), Signal::INT);
    let left = caller.output();
    assert_eq!((left.status.code(), left.stdout.len()), (Some(130), 0));
    world.write("gate", "");
}

#[test]
fn otherwise_only_the_caller_goes_away() {
    let world = launched("");
    let ticking = "prompt a '[[slow 600]]' --stream --key k";
    for (line, sent) in [(ticking, Signal::TERM), (ticking, Signal::INT), ("wait a --stream", Signal::INT)] {
        let caller = world.call(line).spawn();
        eventually("a delta", || caller.stdout_so_far().contains("text_delta"));
        signal(caller.pid(), sent);
        assert_eq!(caller.output().status.code(), (sent == Signal::INT).then_some(130));
        world.run("wait a --timeout 0").fails(124, "timeout").has(json!({"turn": 1, "status": "running"}));
    }
}
