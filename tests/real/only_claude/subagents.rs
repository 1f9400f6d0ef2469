//! Subagents, which a turn waits for, and the background work that it does not.

use serde_json::json;

use super::{await_early_answer, headless};
use crate::rig::{LINGER, Rig, mentions};
use crate::support::quote;
use crate::vendors::claude::Claude;

const ANSWERS: &str = "[[say started]] [[then]] [[say final]]";

/// Starts a turn whose subagent plays `script` once the gate is open, and returns when the parent has said "started".
fn begin_delegating(rig: &Rig, script: &str) {
    rig.ok(format!("prompt s --no-wait '[[delegate {} {script}]] {ANSWERS}'", rig.gate()));
    await_early_answer(rig, "started");
}

#[test]
fn run_gives_the_answer_that_follows_the_reports_and_counts_each_request_once() {
    let rig = Rig::new(&Claude);
    let inner = json!({"description": "Inner", "prompt": "[[run touch inner]]", "run_in_background": true});
    let script = format!("[[delegate [[tool Agent {inner} ]] [[say one]]]] [[delegate [[run touch two]]]] {ANSWERS}");
    let reply = rig.ok(format!("run --provider claude --on-approval allow {}", quote(script)));
    reply.has(json!({"text": "final", "usage": {"input_tokens": 100 * rig.requests().len()}}));
    assert!(rig.path("inner").exists() && rig.path("two").exists());
}

#[test]
fn a_turn_waits_on_the_headless_route_and_without_state_frames() {
    let rig = Rig::new(&Claude);
    let script = format!("[[delegate [[say child]]]] {ANSWERS}");
    rig.start("--command 'env -u CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS claude'");
    rig.send(&script).ok().has(json!({"text": "final"}));
    rig.ok("set s --provider claude --command claude");
    rig.sleep();
    headless(&rig, "", &script).ok().has(json!({"turn": 2, "text": "final"}));
}

#[test]
fn a_schema_takes_the_last_answer() {
    let rig = Rig::new(&Claude);
    rig.write("schema.json", r#"{"type": "object"}"#);
    let answers = r#"[[json {"done": false} ]] [[then]] [[json {"done": true} ]]"#;
    rig.start("");
    rig.ok(format!("prompt s --no-wait --schema schema.json '[[delegate {}]] {answers}'", rig.gate()));
    rig.await_event("the early answer", |event| mentions(event, "Structured output provided"));
    rig.open_gate();
    rig.ok("wait s").has(json!({"output": {"done": true}}));
}

#[test]
fn a_subagent_that_fails_or_is_stopped_is_answered_for() {
    let rig = Rig::new(&Claude);
    rig.start("");
    begin_delegating(&rig, "[[say child]]");
    rig.ok(format!("cancel s --task {}", rig.ok("status s").str("tasks/0/id")));
    rig.ok("wait s").has(json!({"turn": 1, "text": "final"}));
    rig.send(format!("[[delegate [[fail 402]]]] {ANSWERS}")).ok().has(json!({"turn": 2, "text": "final"}));
}

#[test]
fn a_subagents_request_belongs_to_the_turn() {
    let rig = Rig::new(&Claude);
    rig.start("");
    begin_delegating(&rig, "[[run touch delegated]]");
    rig.open_gate();
    let asked = rig.run("wait s").fails(10, "waiting").has(json!({"requests": [{"turn": 1}]}));
    rig.ok(format!("approve s {}", asked.request())).has(json!({"turn": 1, "text": "final"}));
    assert!(rig.path("delegated").exists());
}

#[test]
fn close_lets_the_subagent_finish() {
    let rig = Rig::new(&Claude);
    rig.start("--on-approval allow");
    begin_delegating(&rig, "[[run touch delegated]]");
    let closing = rig.call("close s").spawn();
    rig.await_event("the session to close", |event| event["type"] == "closed");
    rig.open_gate();
    closing.reply().ok();
    rig.ok("wait s:1").has(json!({"text": "final"}));
    assert!(rig.path("delegated").exists());
}

#[test]
fn cancel_and_a_failure_end_the_subagents_too() {
    let rig = Rig::new(&Claude);
    rig.start("--on-approval allow");
    begin_delegating(&rig, &format!("[[run {LINGER}]]"));
    rig.open_gate();
    rig.await_tool();
    rig.ok("cancel s").has(json!({"cancelled": true, "forced": false}));
    rig.run("wait s").fails(7, "cancelled");
    assert!(!rig.tool_runs());

    rig.send("[[delegate [[hang]]]] [[fail 402]]").fails(1, "rate_limited");
    rig.send("[[say next]]").ok().has(json!({"turn": 3, "text": "next", "usage": {"input_tokens": 100}}));
    rig.ok("status s").has(json!({"tasks": []}));
}

#[test]
fn a_subagents_background_command_holds_no_turn() {
    let rig = Rig::new(&Claude);
    rig.start("--on-approval allow");
    let reply = rig.send(format!("[[delegate [[background {LINGER}]] [[say child]]]] {ANSWERS}")).ok();
    assert!(mentions(&reply["warnings"], "a subagent left a background command"), "{reply}");
    reply.has(json!({"tasks": [{"kind": "shell"}]}));
}

#[test]
fn what_is_pending_when_the_agent_stops_is_named() {
    let rig = Rig::new(&Claude);
    let cron = json!({"cron": "7 3 29 2 *", "prompt": "water the plants"});
    let wake_up = json!({"delaySeconds": 3000, "reason": "Later", "prompt": "feed the cat", "noop": false});
    let script = format!("[[background {LINGER}]] [[tool CronCreate {cron}]] [[tool ScheduleWakeup {wake_up}]]");
    let names_all = |reply: crate::support::Reply| {
        for task in ["Run a command", "water the plants", "feed the cat"] {
            assert!(mentions(&reply["warnings"], task), "{task} in {reply}");
        }
    };
    names_all(rig.ok(format!("run --provider claude --on-approval allow {}", quote(&script))));

    rig.start("--on-approval allow");
    let tasks = json!({"tasks": [{"scheduled": false}, {"scheduled": true}, {"scheduled": true}]});
    let cron = rig.send(&script).ok().has(tasks).str("tasks/1/id").to_owned();
    rig.run(format!("cancel s --task {cron}")).fails(5, "unsupported");
    names_all(rig.ok("close s --keep"));
    rig.await_state("s", "asleep");
    names_all(headless(&rig, "", &script).ok());
}

#[test]
fn the_schedule_follows_a_failed_turn_a_resume_and_a_deletion() {
    let rig = Rig::new(&Claude);
    rig.start("");
    let cron = json!({"cron": "7 3 29 2 *", "prompt": "water the plants"});
    let scheduled = json!({"tasks": [{"scheduled": true}]});
    rig.send(format!("[[tool CronCreate {cron}]] [[fail 402]]")).fails(1, "rate_limited").has(scheduled.clone());
    rig.sleep();
    let id = json!({"id": rig.send("hello").ok().has(scheduled).str("tasks/0/id")});
    rig.send(format!("[[tool CronDelete {id}]]")).ok();
    rig.ok("status s").has(json!({"tasks": []}));
}
