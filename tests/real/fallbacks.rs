//! `--on-limit`: waiting for a reset, and handing a task to another agent meanwhile.

use std::time::SystemTime;

use serde_json::json;

use crate::rig::{Rig, mentions};
use crate::support::{eventually, quote};
use crate::vendors::{Vendor, claude::Claude, codex::Codex};

const TASK: &str = "[[say done]] [[later]]";

#[test]
fn claude_goes_on_by_itself_after_a_reset() {
    goes_on_by_itself_after_a_reset(&Claude);
}

#[test]
fn codex_goes_on_by_itself_after_a_reset() {
    goes_on_by_itself_after_a_reset(&Codex);
}

fn goes_on_by_itself_after_a_reset(vendor: &'static dyn Vendor) {
    let rig = Rig::subscribed(vendor);
    let sidecar = rig.start("--on-limit wait").pid("sidecar_pid");
    rig.limit_until_lifted(vendor);
    rig.ok(format!("prompt s --no-wait {}", quote(TASK)));
    let is_alone = || rig.processes().iter().all(|(pid, _)| *pid == sidecar);
    let paused = rig.await_status("s", "a pause with no agent", |it| it["paused_until"].is_string() && is_alone());
    rig.limit_for(vendor, 0);

    rig.await_event("the end of the turn", |event| event["type"] == "ended");
    let turn = rig.ok("wait s").has(json!({"text": "done", "paused_until": null}));
    let [first, .., last] = turn.list("attempts") else { panic!("{turn}") };
    assert_eq!(first["error"]["reason"], "usage_window");
    assert!(time(last["started_at"].as_str().unwrap()) >= time(paused.str("paused_until")), "{turn}");
    assert_eq!(rig.most_copies(TASK), 1);
}

#[test]
fn the_turn_after_a_fallback_goes_back_to_claude() {
    let rig = Rig::subscribed(&Claude);
    let session = rig.start("--on-limit codex");
    rig.send("[[say earlier]]").ok();
    rig.limit_until_lifted(&Claude);
    let turn = rig.send(TASK).ok().has(json!({"provider": "codex", "context": "handoff", "text": "done"}));
    assert!(mentions(&rig.last_request()["user_texts"], "[[say earlier]]"));

    rig.limit_for(&Claude, 0);
    eventually("the reset", || time(turn.str("attempts/0/error/retry_at")) <= SystemTime::now());
    rig.remembers("s", &["earlier", "done"], &[]).has(json!({"provider": "claude"}));
    assert!(mentions(&rig.last_request()["user_texts"], "<assistant>done</assistant>"));
    rig.ok("status s").has(json!({"provider": "claude", "native_id": session["native_id"]}));
    assert_eq!(rig.most_copies(TASK), 1);
}

#[test]
fn a_session_with_a_sandbox_refuses_claude() {
    let rig = Rig::new(&Codex);
    let refused = rig.run("launch s hello --provider codex --sandbox workspace-write --on-limit claude,wait");
    assert!(refused.fails(5, "unsupported").str("error/message").contains("--sandbox"));
    rig.ok("list").has(json!({"sessions": []}));

    rig.start("--on-limit claude");
    rig.run("set s --sandbox read-only").fails(5, "unsupported");
    assert!(rig.requests().is_empty());
}

fn time(text: &str) -> SystemTime {
    humantime::parse_rfc3339(text).unwrap()
}
