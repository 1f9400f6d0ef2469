//! The caller, the sidecar or the agent dies, in each phase of a turn.

use rustix::process::Signal;
use serde_json::json;

use crate::session::{Phase, assert_gone, await_event, count_events, launched, release, send, sidecar};
use crate::support::{World, await_gone, eventually, kill, quote, signal};

#[test]
fn a_turn_outlives_its_caller_and_a_retry_with_its_key_fetches_it() {
    for phase in Phase::BUSY {
        let world = launched("");
        let line = format!("prompt a {} --key job", quote(phase.script()));
        let caller = world.call(&line).spawn();
        phase.reached(&world);
        kill(caller.pid());
        release(&world);
        world.ok(&line).has(json!({"turn": 1, "status": "completed", "replayed": true}));
        assert_eq!(world.prompts_received(), [phase.script()]);
    }
}

#[test]
fn a_killed_sidecar_loses_the_running_turn_and_the_queue_runs_once_in_order() {
    for phase in Phase::ALL {
        let world = launched("");
        let orphans = phase.enter(&world);
        let queued = ["two", "three", "four", "five"];
        queued.iter().for_each(|text| send(&world, text));
        kill(sidecar(&world));

        let lost = json!({"turn": 1, "status": "lost"});
        world.ok("status a").has(json!({"state": "asleep", "last_turn": lost, "queued": 4, "requests": []}));
        world.ok("wait a:5").has(json!({"text": "five"}));
        assert_gone(&orphans);
        world.run("wait a:1").fails(6, "lost").has(json!({"delivery": phase.delivery(), "requests": []}));
        world.ok("wait a:2").has(json!({"text": "two", "context": "resumed"}));
        assert_eq!(world.prompts_received(), [&[phase.script()], &queued[..]].concat());
    }
}

#[test]
fn a_killed_agent_loses_the_running_turn_and_the_next_resumes() {
    for phase in Phase::ALL {
        let world = launched("");
        let processes = phase.enter(&world);
        send(&world, "next");
        kill(processes[0]);

        world.ok("wait a:2").has(json!({"text": "next", "context": "resumed"}));
        assert_gone(&processes);
        let text = if phase == Phase::Streaming { "half" } else { "" };
        let lost = world.run("wait a:1").fails(6, "lost").has(json!({"delivery": phase.delivery(), "text": text}));
        assert!(lost.str("error/message").contains("signal 9"), "{lost}");
        assert_eq!(world.prompts_received(), [phase.script(), "next"]);
    }
}

#[test]
fn waiting_callers_reattach_when_their_sidecar_is_killed() {
    for phase in Phase::BUSY {
        let world = launched("");
        let running = world.call("prompt a").arg(phase.script()).spawn();
        phase.reached(&world);
        let queued = world.call("prompt a behind").spawn();
        world.await_status("a", "one turn is queued", |status| status["queued"] == 1);
        let onlooker = world.call("wait a:2").spawn();
        kill(sidecar(&world));

        running.reply().fails(6, "lost").has(json!({"turn": 1, "delivery": phase.delivery()}));
        for caller in [queued, onlooker] {
            caller.reply().ok().has(json!({"turn": 2, "text": "behind", "replayed": false}));
        }
        assert_eq!(world.prompts_received(), [phase.script(), "behind"]);
    }
}

#[test]
fn a_lost_turn_is_never_sent_again_for_its_key() {
    let world = launched("");
    let line = "prompt a '[[crash]]' --key job --retry-failed";
    world.run(line).fails(6, "lost").has(json!({"turn": 1, "delivery": "unknown", "replayed": false}));
    world.run(line).fails(6, "lost").has(json!({"turn": 1, "delivery": "unknown", "replayed": true}));
    assert_eq!(world.prompts_received().len(), 1);
}

#[test]
fn a_request_dies_with_its_sidecar_and_cannot_be_approved_later() {
    let world = launched("");
    let waiting = world.prompt("a", Phase::WaitingApproval.script()).fails(10, "waiting");
    kill(sidecar(&world));
    world.run(format!("approve a {}", waiting.request())).fails(4, "request_expired");
    assert_eq!(world.read("approved"), None);
}

/// Session `a` is asleep, and its next agent will not get past its start until it is released.
fn slow_to_start() -> World {
    let world = launched("");
    world.ok("close a --keep");
    world.set_agent_flags("--start-gate go");
    world
}

#[test]
fn a_sidecar_killed_while_its_agent_starts_loses_nothing() {
    let world = slow_to_start();
    let caller = world.call("prompt a once").spawn();
    eventually("the second agent", || world.agents_started().len() == 2);
    kill(sidecar(&world));
    eventually("the third agent", || world.agents_started().len() == 3);
    assert_gone(&world.agents_started()[..2]);
    release(&world);
    caller.reply().ok().has(json!({"turn": 1, "text": "once"}));
    assert_eq!(world.prompts_received(), ["once"]);
}

#[test]
fn an_agent_killed_while_it_starts_leaves_the_prompt_safe_to_send_again() {
    let world = slow_to_start();
    let caller = world.call("prompt a once --key job").spawn();
    eventually("the second agent", || world.agents_started().len() == 2);
    kill(world.agents_started()[1]);
    caller.reply().fails(5, "start_failed").has(json!({"status": "failed", "delivery": "not_dispatched"}));
    release(&world);
    world.ok("prompt a once --key job").has(json!({"turn": 2, "replayed": false}));
    assert_eq!(world.prompts_received(), ["once"]);
}

#[test]
fn a_death_between_turns_costs_nothing() {
    let world = launched("");
    world.prompt("a", "[[say one]]").ok();
    kill(world.agents_started()[0]);
    await_event(&world, "agent_stopped");
    world.prompt("a", "[[say two]]").ok().has(json!({"context": "resumed"}));
    kill(sidecar(&world));
    world.prompt("a", "[[recall]]").ok().has(json!({"text": "[[say one]] | [[say two]] | [[recall]]"}));
}

#[test]
fn sigterm_to_sidecar_and_agent_leaves_a_recorded_end() {
    for agent_first in [true, false] {
        let world = launched("");
        let processes = Phase::RunningTool.enter(&world);
        let sidecar = sidecar(&world);
        let order = if agent_first { [processes[0], sidecar] } else { [sidecar, processes[0]] };
        order.into_iter().for_each(|pid| signal(pid, Signal::TERM));
        await_gone(sidecar);
        assert_eq!(world.processes(), []);
        assert_eq!(count_events(&world, "ended"), 1);
        let turn = world.run("wait a:1").has(json!({"delivery": "accepted"}));
        assert!(matches!(turn.str("status"), "lost" | "cancelled"), "{turn}");
        world.prompt("a", "next").ok().has(json!({"context": "resumed"}));
    }
}

#[test]
fn a_sidecar_that_is_asked_to_end_cancels_the_turn_and_keeps_the_queue() {
    for stop in [Signal::TERM, Signal::HUP, Signal::INT] {
        let world = launched("");
        Phase::Streaming.enter(&world);
        send(&world, "kept");
        let sidecar = sidecar(&world);
        signal(sidecar, stop);
        await_gone(sidecar);
        world.ok("status a").has(json!({"state": "asleep", "queued": 1}));
        world.run("wait a:1").fails(7, "cancelled").has(json!({"text": "half"}));
        world.ok("wait a:2").has(json!({"text": "kept"}));
    }
}

#[test]
fn after_a_crash_cancel_close_and_rm_end_the_orphans_and_run_nothing() {
    for (line, exit) in [("cancel a", 6), ("cancel a --all", 6), ("close a", 0), ("close a --keep", 0), ("rm a", 0)] {
        let world = World::new();
        world.set_agent_flags("--linger");
        world.launch("a", "");
        let orphans = Phase::RunningTool.enter(&world);
        send(&world, "queued");
        kill(sidecar(&world));
        let reply = world.run(line);
        assert_eq!(reply.code, exit, "{reply}");
        assert_gone(&orphans);
        eventually("the sidecar's leaving", || world.processes().is_empty());
        assert_eq!(world.agents_started().len(), 1, "{line}");
    }
}

#[test]
fn after_a_crash_a_wait_ends_the_turn_and_its_orphans_but_a_look_does_not() {
    for line in ["wait a", "wait a:1", "wait --all a"] {
        let world = launched("");
        let orphans = Phase::RunningTool.enter(&world);
        kill(sidecar(&world));
        world.run(format!("{line} --timeout 0")).fails(6, "lost");
        assert_eq!(count_events(&world, "ended"), 0, "{line}");
        world.run(line).fails(6, "lost");
        assert_eq!(count_events(&world, "ended"), 1, "{line}");
        assert_gone(&orphans);
    }
}

#[test]
fn a_caller_whose_sidecar_hangs_says_no_more_than_it_knows() {
    let world = launched("");
    let sidecar = sidecar(&world);
    signal(sidecar, Signal::STOP);
    let unheard = world.run("prompt a unheard --timeout 0.1");
    signal(sidecar, Signal::CONT);
    unheard.fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
    world.prompt("a", "heard").ok().has(json!({"turn": 1}));
    assert_eq!(world.prompts_received(), ["heard"]);
}

#[test]
fn a_throwaway_session_ends_with_its_caller() {
    let world = World::new();
    let caller = world.call(format!("run {}", world.agent(""))).arg(Phase::RunningTool.script()).spawn();
    eventually("the tool", || world.path("begun").exists());
    kill(caller.pid());
    eventually("the end of every process", || world.processes().is_empty());
    world.ok("list").has(json!({"sessions": []}));
}
