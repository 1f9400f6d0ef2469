//! Subagents and workflows hold a turn. Shells and schedules do not.

use serde_json::json;

use super::{ROUTES, begun, woken};
use crate::rig::{LINGER, mentions};
use crate::support::{eventually, quote};

const SCHEDULE: &str = r#"[[tool scheduler_create {"interval": "1h", "prompt": "tick"}]]"#;

fn workflow(task: &str) -> String {
    let script = format!(r#"let meta = #{{name: "w", description: "d"}}; agent("{task}"); complete("done");"#);
    format!("[[tool workflow {}]]", json!({"source": {"type": "script", "script": script}}))
}

#[test]
fn the_answer_is_the_one_after_the_subagents_report_and_all_tokens_count() {
    let rig = &begun("--on-approval allow");
    for route in ROUTES {
        let before = rig.requests().len();
        let script = "[[delegate [[stall 1]] [[say child]]]] [[say started]] [[then]] [[say final]]";
        let turn = woken(rig, route, script).ok();
        let tokens = 100 * (rig.requests().len() - before);
        turn.has(json!({"text": "final", "usage": {"input_tokens": tokens}}));
    }
}

#[test]
fn a_workflow_holds_its_turn() {
    let rig = &begun("--on-approval allow");
    let turn = rig.send(workflow("[[stall 1]] [[run touch delegated]]") + " [[say started]]").ok();
    assert!(turn.str("text") != "started" && rig.path("delegated").exists(), "{turn}");
}

#[test]
fn a_cancel_stops_the_work_that_holds_the_turn() {
    let task = format!("[[run {LINGER}]]");
    for script in [format!("[[delegate {task}]]"), workflow(&task)] {
        let rig = &begun("--on-approval allow");
        rig.ok(format!("prompt s --no-wait {}", quote(script + " [[say started]]")));
        rig.await_tool();
        rig.ok("cancel s").has(json!({"cancelled": true, "forced": false}));
        eventually("the tool to end", || !rig.tool_runs());
        rig.send("[[say next]]").ok().has(json!({"text": "next", "turn": 3}));
    }
}

#[test]
fn a_shell_and_a_schedule_are_listed_and_warned_of_when_they_are_stopped() {
    let rig = &begun("--on-approval allow");
    let script = format!("[[background {LINGER}]] {SCHEDULE} [[say started]]");
    let ran = rig.ok(format!("run --provider grok --on-approval allow {}", quote(&script)));
    assert!(mentions(&ran["tasks"], LINGER) && mentions(&ran["tasks"], "tick"), "{ran}");
    for turn in [ran, woken(rig, "--headless", &script).ok()] {
        assert!(mentions(&turn["warnings"], LINGER) && mentions(&turn["warnings"], "tick"), "{turn}");
    }
}

#[test]
fn a_schedule_can_be_cancelled() {
    let rig = &begun("--on-approval allow");
    let scheduled = rig.send(SCHEDULE).ok().has(json!({"tasks": [{"scheduled": true}]}));
    rig.ok(format!("cancel s --task {}", scheduled.str("tasks/0/id")));
    rig.await_status("s", "no task", |status| status.list("tasks").is_empty());
}
