//! `--check`: what the agent is told of a failure, and what the turn makes of its second try.

use serde_json::json;

use crate::rig::{Rig, mentions};
use crate::support::quote;

const CHECK: &str = "--check 'ls mended'";
const TASK: &str = "[[say first]] [[later [[run touch mended]] [[say second]]]]";

pub fn a_failed_check_goes_back_to_the_agent(rig: &Rig) {
    rig.start("--on-approval allow");
    rig.send("[[say earlier]]").ok();
    let attempts = json!([
        {"status": "completed", "usage": {"input_tokens": 100}, "check": {"ok": false, "exit_status": 2}},
        {"status": "completed", "usage": {"input_tokens": 200}, "check": {"ok": true}},
    ]);
    let turn = rig.ok(format!("prompt s {CHECK} {}", quote(TASK)));
    turn.has(json!({"text": "second", "attempts": attempts, "usage": {"input_tokens": 300}}));
    assert!(mentions(&rig.last_request()["user_texts"], "No such file"));
    assert_eq!(rig.most_copies(TASK), 1);

    if rig.can("rewind_conversation") {
        rig.ok("rewind s 2 --conversation");
        rig.remembers("s", &["earlier"], &["first"]);
        assert!(!mentions(&rig.last_request()["user_texts"], "No such file"));
    }
}

pub fn the_answer_to_a_failed_check_fits_the_schema(rig: &Rig) {
    let number = json!({"try": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": number, "required": ["try"], "additionalProperties": false});
    rig.write("schema.json", schema.to_string());
    rig.start("--on-approval allow");
    let task = r#"[[json {"try":1}]] [[later [[run touch mended]] [[json {"try":2}]]]]"#;
    let turn = rig.ok(format!("prompt s {CHECK} --schema schema.json {}", quote(task)));
    turn.has(json!({"output": {"try": 2}, "attempts": [{"check": {"ok": false}}, {"check": {"ok": true}}]}));
    assert_eq!(rig.most_copies(task), 1);
}

pub fn a_headless_turn_is_checked_too(rig: &Rig) {
    let id = rig.vendor.begin(rig, "[[say foreign]]");
    let origin = format!("{} --native-id {id} {}", rig.provider(), rig.vendor.adoption_flags());
    rig.ok(format!("wake s {origin} --headless --on-approval allow {CHECK} {}", quote(TASK)));
    let attempts = json!([{"check": {"ok": false}}, {"check": {"ok": true}}]);
    rig.ok("wait s").has(json!({"route": "headless", "text": "second", "attempts": attempts}));
    assert_eq!(rig.most_copies(TASK), 1);
}
