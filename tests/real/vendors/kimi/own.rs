//! Kimi's own ways: stored approvals, requests without their input, hidden turns and copies.

use serde_json::json;

use super::Kimi;
use crate::rig::{LINGER, Rig};
use crate::support::lab;
use crate::vendors::Vendor;

/// `kimi -p` stores its approval of everything in the conversation, and a resume does not mention it.
#[test]
fn a_stored_approval_of_everything_does_not_apply() {
    let rig = &Rig::new(&Kimi);
    let id = Kimi.begin(rig, "[[say foreign]]");
    rig.ok(format!("resume s --provider kimi --native-id {id} --assume-free")).has(json!({"resume_command": null}));
    rig.send("[[run touch unasked]]").fails(10, "waiting");
}

#[test]
fn what_the_wire_leaves_out_of_a_request_is_shown_whole() {
    let rig = &Rig::new(&Kimi);
    rig.start("");
    let command = format!("echo {}; touch hidden", "word".repeat(30));
    for script in [format!("[[run {command}]]"), format!("[[delegate [[run {command}]]]]")] {
        let asked = rig.send(script).fails(10, "waiting");
        assert!(asked.str("requests/0/preview").ends_with(&command), "{asked}");
        rig.ok(format!("approve s {} --deny", asked.request()));
    }
}

/// A task's description is quoted to the model when it ends, so a directive there scripts the hidden turn.
#[test]
fn a_hidden_turn_holds_up_the_queue_and_can_be_cancelled() {
    let rig = &Rig::new(&Kimi);
    rig.start("--on-approval allow");
    let task = json!({"command": LINGER, "run_in_background": true, "description": "[[hang]]"});
    rig.send(format!("[[tool Bash {task}]] [[say started]]")).ok();
    rig.release_tool();
    rig.await_event("a turn of Kimi's own", |event| event["type"] == "began");
    rig.ok("prompt s --no-wait '[[say next]]'").has(json!({"status": "queued", "blocked_by": 2}));
    rig.ok("cancel s").has(json!({"turn": 2, "forced": false}));
    rig.ok("wait s").has(json!({"text": "next"}));
}

#[test]
fn a_fork_has_the_mcp_servers() {
    let rig = &Rig::new(&Kimi);
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
    rig.start("--mcp-config servers.json --on-approval allow");
    rig.send("[[say shared]]").ok();
    assert!(rig.ok("launch copy --fork s '[[mcp near]]'").str("text").contains("pong"));
}
