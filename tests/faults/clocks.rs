//! Agents that go quiet, go on for ever or never become ready.

use serde_json::json;

use crate::session::{assert_gone, await_event, launched, release, send};
use crate::support::{World, eventually};

#[test]
fn a_silent_turn_fails_with_its_partial_text_and_the_next_works() {
    for script in ["[[say half]] [[hang]]", "[[deaf]] [[say half]] [[hang]]"] {
        let world = launched("--silence-limit 2s");
        let silent = json!({"status": "failed", "delivery": "accepted", "text": "half"});
        world.prompt("a", script).fails(1, "agent_silent").has(silent);
        assert_gone(&world.agents_started());
        world.ok("prompt a next --silence-limit never").has(json!({"context": "resumed"}));
    }
}

#[test]
fn a_turn_that_keeps_talking_is_ended_only_by_its_turn_limit() {
    let world = launched("--silence-limit 3s");
    let turn = world.run("prompt a '[[slow 600]]' --turn-limit 4s").fails(1, "turn_limit");
    assert!(turn.str("text").starts_with("tick0 tick1 "), "{turn}");
    assert_gone(&world.agents_started());
    world.prompt("a", "next").ok();
}

#[test]
fn neither_limit_counts_the_time_spent_waiting_for_a_decision() {
    let world = launched("--silence-limit 3s --request-ttl 4s");
    world.run("prompt a '[[run true]]' --turn-limit 3s").fails(10, "waiting");
    await_event(&world, "decided");
    world.ok("wait a").has(json!({"status": "completed", "text": "denied"}));
}

#[test]
fn a_start_that_times_out_quotes_what_the_agent_said() {
    let world = World::new();
    let on_stderr = "--command \"sh -c 'printf \\\"Log in first: \\\" >&2; exec sleep 600'\"".to_owned();
    for (agent, words) in [(world.agent("--trust-question"), "Do you trust the files"), (on_stderr, "Log in first:")] {
        let reply = world.run(format!("launch a {agent} --timeout 3s")).fails(5, "start_timeout");
        assert!(reply.str("error/message").contains(words), "{reply}");
        eventually("the end of every process", || world.processes().is_empty());
        world.ok("list").has(json!({"sessions": []}));
    }
}

#[test]
fn a_failed_start_ends_every_queued_turn_as_not_dispatched() {
    let world = launched("");
    world.ok("close a --keep");
    world.set_agent_flags("--start-gate go --start-error 'no licence'");
    ["one", "two"].iter().for_each(|text| send(&world, text));
    release(&world);
    for turn in ["a:1", "a:2"] {
        let reply = world.run(format!("wait {turn}")).fails(5, "start_failed");
        assert!(reply.has(json!({"delivery": "not_dispatched"})).str("error/message").contains("no licence"));
    }
    assert_eq!(world.agents_started().len(), 2);
}
