//! `cancel` in every disposition and phase, and against an agent that will not stop.

use rustix::process::Signal;
use serde_json::json;

use crate::session::{Phase, assert_gone, await_event, count_events, launched, release, send, sidecar};
use crate::support::{World, await_gone, await_pid, eventually, is_alive, kill, signal};

#[test]
fn a_cancel_names_the_phase_and_leaves_nothing_open() {
    for phase in Phase::ALL {
        let world = launched("");
        let processes = phase.enter(&world);
        let disposition = if phase == Phase::Dispatched { "pre_accept" } else { "provider_active" };
        world.ok("cancel a").has(json!({
            "turn": 1, "cancelled": true, "disposition": disposition, "phase": phase.name(), "forced": false,
            "dropped": [],
        }));
        assert_gone(&processes);
        world.run("wait a").fails(7, "cancelled").has(json!({"delivery": phase.delivery(), "requests": []}));
        assert_eq!(count_events(&world, "tool_started"), count_events(&world, "tool_ended"), "{phase:?}");
        assert_eq!(count_events(&world, "requested"), count_events(&world, "withdrawn"), "{phase:?}");
        assert_eq!(world.read("approved"), None);
        world.prompt("a", "next").ok().has(json!({"context": "resumed"}));
    }
}

#[test]
fn a_cancelled_queued_turn_never_reaches_the_agent() {
    let world = launched("");
    Phase::Streaming.enter(&world);
    ["two", "three", "four"].iter().for_each(|text| send(&world, text));
    world.ok("cancel a --turn 3").has(json!({"turn": 3, "disposition": "pre_accept", "phase": "queued"}));
    world.ok("status a").has(json!({"state": "running", "queued": 2}));
    world.ok("cancel a --all").has(json!({"turn": 1, "disposition": "provider_active", "dropped": [2, 4]}));
    for turn in 2..=4 {
        world.run(format!("wait a:{turn}")).fails(7, "cancelled").has(json!({"delivery": "not_dispatched"}));
    }
    assert_eq!(world.prompts_received().len(), 1);
}

#[test]
fn a_cancel_while_the_agent_starts_ends_the_start() {
    let world = launched("");
    world.ok("close a --keep");
    world.set_agent_flags("--start-gate never --linger");
    send(&world, "unsent");
    eventually("the second agent", || world.agents_started().len() == 2);
    world.ok("cancel a").has(json!({"turn": 1, "cancelled": true, "disposition": "pre_accept", "phase": "queued"}));
    await_gone(world.agents_started()[1]);
    assert_eq!(world.prompts_received(), [""; 0]);
}

#[test]
fn a_cancel_that_comes_too_late_stops_nothing() {
    let world = launched("");
    world.ok("cancel a").has(json!({"turn": null, "cancelled": false, "disposition": "absent"}));
    world.prompt("a", "one").ok();
    world.ok("cancel a --turn 1").has(json!({"cancelled": false, "disposition": "absent", "phase": "terminal"}));
    world.run("cancel a --turn 9").fails(3, "unknown_turn");
    Phase::Streaming.enter(&world);
    world.run("cancel a --turn 1").fails(4, "turn_mismatch").has(json!({"disposition": "mismatch"}));
    release(&world);
    world.ok("wait a:2");
    assert_eq!(world.agents_started().len(), 1);
}

#[test]
fn a_cancel_of_a_turn_that_died_with_its_sidecar_says_so() {
    let world = launched("");
    Phase::Streaming.enter(&world);
    kill(sidecar(&world));
    let lost = json!({"turn": 1, "cancelled": false, "disposition": "provider_state_lost"});
    world.run("cancel a").fails(6, "lost").has(lost);
}

/// Session `a` runs a tool in a process session of its own. Neither it nor the agent heeds an interrupt or SIGTERM.
fn stubborn() -> (World, [u32; 2]) {
    let world = World::new();
    world.set_agent_flags("--linger");
    let agent = world.launch("a", "").pid("agent_pid");
    send(&world, "[[deaf]] [[daemon tool.pid]] [[hang]]");
    let tool = await_pid(&world.path("tool.pid"));
    await_event(&world, "tool_started");
    (world, [agent, tool])
}

#[test]
fn an_agent_that_ignores_the_interrupt_is_forced_within_the_budget() {
    let (world, processes) = stubborn();
    world.ok("cancel a --timeout 25").has(json!({"cancelled": true, "phase": "running_tool", "forced": true}));
    assert_gone(&processes);
    world.set_agent_flags("");
    world.prompt("a", "next").ok().has(json!({"context": "resumed"}));
}

#[test]
fn a_second_cancel_can_shorten_the_grace_and_both_hear_the_same() {
    let (world, processes) = stubborn();
    let patient = world.call("cancel a --grace never").spawn();
    await_event(&world, "cancelling");
    assert!(processes.iter().all(|pid| is_alive(*pid)));
    for reply in [world.run("cancel a --grace 0"), patient.reply()] {
        reply.ok().has(json!({"turn": 1, "cancelled": true, "forced": true}));
    }
    assert_gone(&processes);
}

#[test]
fn a_cancel_whose_sidecar_is_killed_still_ends_the_processes_and_spares_the_next_turn() {
    let (world, processes) = stubborn();
    send(&world, "next");
    let cancel = world.call("cancel a --grace never").spawn();
    await_event(&world, "cancelling");
    world.set_agent_flags("");
    kill(sidecar(&world));
    cancel.reply().fails(6, "lost").has(json!({"turn": 1, "disposition": "provider_state_lost"}));
    assert_gone(&processes);
    world.ok("wait a:2");
}

#[test]
fn a_stopped_agent_and_one_that_reads_nothing_are_cancelled_too() {
    let world = launched("");
    let stopped = Phase::Streaming.enter(&world);
    signal(stopped[0], Signal::STOP);
    world.ok("cancel a --grace 0.1").has(json!({"forced": true}));
    assert_gone(&stopped);

    world.prompt("a", "[[plug]]").ok();
    world.call("prompt a --no-wait").input("x".repeat(1 << 20)).run().ok();
    eventually("the dispatch", || count_events(&world, "dispatched") == 3);
    world.ok("status a").has(json!({"state": "running"}));
    world.ok("cancel a --grace 0.1").has(json!({"disposition": "pre_accept", "phase": "dispatched", "forced": true}));
    assert_gone(&world.agents_started());
}

#[test]
fn an_agent_that_cannot_resume_is_kept_if_it_confirms() {
    let world = World::new();
    world.set_agent_flags("--resume never");
    world.launch("a", "");
    Phase::Streaming.enter(&world);
    world.ok("cancel a").has(json!({"cancelled": true, "forced": false}));
    world.prompt("a", "next").ok().has(json!({"context": "live"}));
    assert_eq!(world.agents_started().len(), 1);
}
