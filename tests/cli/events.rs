//! `events`.

use serde_json::Value;

use crate::support::eventually;
use crate::{hold, launched};

#[test]
fn after_and_turn_pick_from_the_same_events() {
    let world = launched("");
    for text in ["one", "[[exec true]]", "three"] {
        world.prompt("a", text).ok();
    }
    world.ok("close a");
    let all = world.events("a");
    assert!(
        (1..).zip(&all).all(|(seq, event)| event["seq"] == seq && event["at"].is_string() && event["type"].is_string())
    );
    assert_eq!(world.call("events a --after 4").lines(), all[4..]);
    assert_eq!(world.call("events a --after 9999").lines(), [Value::Null; 0]);
    let second: Vec<_> = all.iter().filter(|event| event["turn"] == 2).cloned().collect();
    assert!(second.iter().any(|event| event["type"] == "tool_started"));
    assert_eq!(world.call("events a --turn 2 --follow").lines(), second);
    world.run("events a --turn 4").fails(3, "unknown_turn");
}

#[test]
fn following_a_turn_ends_with_it() {
    let world = launched("");
    hold(&world, "a", "gate");
    let follower = world.call("events a --turn 1 --follow").spawn();
    eventually("the events so far", || follower.stdout_so_far().contains("accepted"));
    world.write("gate", "");
    assert_eq!(follower.lines().last().unwrap()["type"], "ended");
}

#[test]
fn following_a_session_goes_on_through_sleep_until_it_is_closed() {
    let world = launched("");
    let follower = world.call("events a --follow").spawn();
    world.ok("close a --keep");
    world.prompt("a", "hi").ok();
    world.ok("close a");
    assert_eq!(follower.lines(), world.events("a"));
}

#[test]
fn a_timeout_says_where_to_go_on_from() {
    let world = launched("");
    let last = world.events("a").len();
    let late = world.run(format!("events a --after {last} --follow --timeout 0.05")).fails(124, "timeout");
    assert!(late.str("error/hint").contains(&format!("--after {last}")), "{late}");
}
