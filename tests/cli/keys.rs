//! `--key`: a repeat does nothing, and ends like the first.

use serde_json::json;

use crate::support::{World, eventually};
use crate::{hold, launched};

#[test]
fn a_killed_callers_retry_gets_the_first_turn() {
    let world = launched("");
    let line = "prompt a '[[gate gate]] [[say once]]' --key nightly";
    let first = world.call(line).spawn();
    eventually("the prompt's arrival", || !world.prompts_received().is_empty());
    drop(first);
    let retry = world.call(line).spawn();
    world.write("gate", "");
    let expected = json!({"turn": 1, "text": "once", "key": "nightly", "replayed": true});
    retry.reply().ok().has(expected.clone());
    world.ok("close a --keep");
    world.ok(line).has(expected);
    assert_eq!((world.prompts_received().len(), world.agents_started().len()), (1, 1));
}

#[test]
fn a_key_is_bound_to_content_and_not_to_settings() {
    let world = launched("");
    world.ok("prompt a one --key k");
    world.ok("prompt a one --key k --title other").has(json!({"replayed": true}));
    world.run("prompt a two --key k").fails(4, "key_reused").has(json!({"delivery": "not_dispatched"}));
    world.run(format!("prompt a one --key {}", "k".repeat(513))).fails(2, "usage");
    assert_eq!(world.prompts_received(), ["one"]);
}

#[test]
fn a_failed_turn_is_sent_again_only_when_asked_and_a_lost_one_never() {
    let world = launched("");
    world.run("prompt a [[fail]] --key f").fails(1, "agent_error");
    world.run("prompt a [[fail]] --key f").fails(1, "agent_error").has(json!({"turn": 1, "replayed": true}));
    world.run("prompt a [[fail]] --key f --retry-failed").has(json!({"turn": 2, "replayed": false}));
    world.run("prompt a [[crash]] --key l").fails(6, "lost");
    world.run("prompt a [[crash]] --key l --retry-failed").fails(6, "lost").has(json!({"turn": 3, "replayed": true}));
}

#[test]
fn a_prompt_that_was_never_dispatched_frees_its_key() {
    let world = launched("");
    hold(&world, "a", "gate");
    world.ok("prompt a two --key k --no-wait");
    world.ok("cancel a --turn 2");
    world.write("gate", "");
    world.ok("prompt a other --key k").has(json!({"turn": 3, "replayed": false}));
}

#[test]
fn a_repeated_cancel_spares_a_later_turn() {
    let world = launched("");
    hold(&world, "a", "never");
    world.ok("cancel a --key stop");
    hold(&world, "a", "never");
    world.ok("cancel a --key stop").has(json!({"turn": 1, "replayed": true}));
    world.ok("status a").has(json!({"state": "running"}));
}

#[test]
fn a_repeated_launch_does_not_reopen_the_session() {
    let world = World::new();
    let line = "launch a 'echo hi' --provider demo --key k";
    world.ok(line);
    world.ok("close a");
    world.ok(line).has(json!({"text": "hi", "replayed": true}));
    world.ok("status a").has(json!({"state": "closed"}));
}
