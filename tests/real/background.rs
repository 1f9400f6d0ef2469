//! Work that goes on between turns: background commands and subagents.

use serde_json::json;

use crate::rig::{LINGER, Rig, mentions};
use crate::support::eventually;

fn start_task(rig: &Rig) {
    rig.start("--on-approval allow");
    rig.send(format!("[[background {LINGER}]] [[say started]]")).ok().has(json!({"text": "started"}));
    rig.await_tool();
}

pub fn a_task_is_listed_and_stopped(rig: &Rig) {
    start_task(rig);
    if !rig.claims("tasks", "cancel s --task nonesuch") {
        assert_eq!(rig.ok("status s").list("tasks").len(), usize::from(rig.vendor.lists_tasks()));
        return;
    }
    let status = rig.await_status("s", "a task", |status| status.list("tasks").len() == 1);
    let task = status.str("tasks/0/id");
    rig.ok("cancel s --task nonesuch");
    assert!(rig.tool_runs());
    rig.ok(format!("cancel s --task {task}"));
    eventually("the task to end", || !rig.tool_runs());
    rig.await_status("s", "no task", |status| status.list("tasks").is_empty());
    rig.ok(format!("cancel s --task {task}"));
    assert_eq!(rig.answer("[[say next]]"), "next");
}

pub fn a_finished_task_begins_a_turn(rig: &Rig) {
    start_task(rig);
    rig.release_tool();
    if rig.vendor.shows_own_turns() {
        rig.await_event("a turn of the agent's", |event| event["type"] == "began");
        rig.ok("wait s:2").has(json!({"origin": "agent", "status": "completed"}));
        rig.ok("wait s").has(json!({"turn": 1, "origin": "caller"}));
    }
    eventually("the task to end", || !rig.tool_runs());
    rig.send("[[say mine]]").ok().has(json!({"text": "mine", "origin": "caller"}));
}

pub fn a_subagent_is_not_taken_for_its_parent(rig: &Rig) {
    // Starting the subagent may be asked about too.
    rig.start("--allow other");
    let child = format!("{} [[run touch delegated]] [[say child]]", rig.gate());
    rig.ok(format!("prompt s --no-wait '[[delegate {child}]] [[say parent]]'"));
    if rig.vendor.subagents_outlive_turns() {
        rig.ok("wait s").has(json!({"text": "parent"}));
    }
    rig.open_gate();

    eventually("the subagent's command to run", || {
        for request in rig.ok("status s").list("requests") {
            assert_eq!(request["turn"].is_null(), rig.vendor.subagents_outlive_turns(), "{request}");
            rig.run(format!("approve s {} --no-wait", request["id"].as_str().unwrap()));
        }
        rig.path("delegated").exists()
    });
    let first = rig.ok("wait s:1");
    // An agent that passes the subagent's report on in a further request gets "ok" for an answer.
    assert!(["parent", "ok"].contains(&first.str("text")), "{first}");
    rig.await_status("s", "the subagent to end", |status| status["state"] == "idle" && status.list("tasks").is_empty());
    let next = rig.send("[[say next]]").ok().has(json!({"text": "next"}));
    if !rig.vendor.subagents_outlive_turns() {
        assert!(first["tasks"].as_array().is_none_or(Vec::is_empty), "{first}");
        next.has(json!({"turn": 2}));
    }
    let events = rig.events("s");
    assert!(events.iter().all(|event| event["text"] != "child"), "{events:#?}");
    assert!(rig.requests().iter().any(|request| mentions(&request["user_texts"], "[[say child]]")));
}
