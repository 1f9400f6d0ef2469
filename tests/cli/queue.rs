//! Turns run one at a time and in order, whoever waits for them.

use serde_json::json;

use crate::support::World;
use crate::{hold, launched};

#[test]
fn prompts_that_arrive_during_a_slow_start_run_once_and_in_order() {
    let world = World::new();
    let launching = world.call(format!("launch a {}", world.agent("--start-gate gate"))).spawn();
    world.await_state("a", "starting");
    for (turn, text) in (1..).zip(["one", "two", "three"]) {
        world
            .ok(format!("prompt a {text} --no-wait"))
            .has(json!({"turn": turn, "status": "queued", "delivery": "pending"}));
    }
    world.write("gate", "");
    launching.reply().ok();
    world.ok("wait a").has(json!({"turn": 3, "text": "three"}));
    assert_eq!(world.prompts_received(), ["one", "two", "three"]);
}

#[test]
fn a_timeout_ends_the_call_and_not_the_turn() {
    let world = launched("");
    hold(&world, "a", "gate");
    let late = world.run("prompt a two --until accepted --timeout 0.1").fails(124, "timeout");
    let late = late.has(json!({"turn": 2, "status": "queued", "delivery": "pending", "blocked_by": 1}));
    assert!(late.str("error/hint").contains("sidecall wait a"), "{late}");
    world.ok("status a").has(json!({"state": "running", "queued": 1}));
    world.write("gate", "");
    world.ok("wait a:2").has(json!({"text": "two", "blocked_by": null}));
}

#[test]
fn each_of_many_callers_gets_its_own_answer() {
    let world = launched("");
    let callers: Vec<_> = (0..20).map(|n| world.call(format!("prompt a {n}")).spawn()).collect();
    for (n, caller) in callers.into_iter().enumerate() {
        caller.reply().ok().has(json!({"text": n.to_string()}));
    }
    assert_eq!(world.prompts_received().len(), 20);
}

#[test]
fn a_turn_limit_ends_the_turn_and_the_next_one_works() {
    let world = launched("");
    world.run("prompt a '[[hang]]' --turn-limit 0.2").fails(1, "turn_limit").has(json!({"status": "failed"}));
    world.prompt("a", "next").ok();
}

#[test]
fn what_an_agent_cannot_do_is_unsupported() {
    let world = World::new();
    world.ok(format!("launch a hi {}", world.agent("--bare")));
    for line in ["compact a", "rewind a 1", "inspect a account", "set a --sandbox read-only"] {
        world.run(line).fails(5, "unsupported");
    }
    hold(&world, "a", "never");
    world.run("steer a left").fails(5, "unsupported").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn a_turn_that_is_queued_behind_a_request_names_it_and_keeps_waiting() {
    let world = launched("");
    let asked = world.prompt("a", "[[run echo hi]]").fails(10, "waiting");
    let id = asked.request();
    let approve = format!("sidecall approve a {id}");
    let blocked = json!({"status": "queued", "requests": [], "blocking_requests": [{"id": id, "turn": 1}]});
    for (line, ahead) in [("prompt a two --no-wait", 1), ("wake a three", 2)] {
        let queued = world.ok(line).has(blocked.clone()).has(json!({"blocked_by": ahead}));
        assert!(queued.str("warnings/0").contains(&approve), "{queued}");
    }
    for line in ["prompt a four --timeout 0.1", "wait a:2 --timeout 0"] {
        let late = world.run(line).fails(124, "timeout").has(blocked.clone());
        assert!(late.str("error/message").contains(id) && late.str("error/hint").contains(&approve), "{late}");
        assert!(late.get("warnings").is_none(), "{late}");
    }
    let late = world.run("wait --all a:2 a:3 --timeout 0.1").fails(124, "timeout");
    assert!(late.str("error/message").contains(id), "{late}");
    let plain = world.call("wait a --timeout 0 --format text").output();
    assert!(["│ echo hi", &approve].iter().all(|words| crate::text(&plain.stderr).contains(words)), "{plain:?}");

    let waiting = world.call("prompt a five").spawn();
    world.await_status("a", "the prompt", |status| status["queued"] == 4);
    world.ok(format!("approve a {id}"));
    waiting.reply().ok().has(json!({"text": "five", "blocking_requests": []}));
}
