//! Steering, compaction, rewind and inspection.

use serde_json::{Value, json};

use crate::rig::{Rig, mentions};
use crate::support::eventually;

pub fn guidance_joins_the_running_turn(rig: &Rig) {
    rig.start("");
    rig.begin_tool("[[say unguided]]");
    let line = "steer s '[[say guided]]'";
    if !rig.claims("steer", line) {
        return;
    }
    rig.ok(line).has(json!({"turn": 1, "delivery": "joined"}));
    rig.release_tool();
    rig.ok("wait s").has(json!({"turn": 1, "text": "guided"}));

    // Guidance that comes during the last message is still part of that turn.
    let requests = rig.requests().len();
    rig.ok(format!("prompt s --no-wait '[[say almost]] {}'", rig.gate()));
    eventually("the model to be asked", || rig.requests().len() > requests);
    rig.ok("steer s '[[say late]]'").has(json!({"turn": 2, "delivery": "joined"}));
    rig.open_gate();
    rig.ok("wait s").has(json!({"turn": 2, "text": "late"}));
    rig.run("steer s 'too late'").fails(4, "no_active_turn");

    if rig.can("rewind_conversation") {
        rig.sleep();
        rig.ok("rewind s 2 --conversation");
        rig.remembers("s", &["guided"], &["almost", "late"]);
    }
}

pub fn discarded_guidance_is_reported(rig: &Rig) {
    rig.start("");
    rig.begin_tool("[[hang]]");
    let line = "steer s '[[say unread]]'";
    if rig.claims("steer", line) {
        rig.ok(line);
        let cancelled = rig.ok("cancel s").has(json!({"forced": false}));
        let turn = rig.run("wait s").fails(7, "cancelled");
        let was_read = rig.requests().iter().any(|request| mentions(request, "[[say unread]]"));
        assert_ne!(mentions(&cancelled, "[[say unread]]") || mentions(&turn, "[[say unread]]"), was_read, "{turn}");
    }
}

pub fn compaction_replaces_the_history(rig: &Rig) {
    rig.start("");
    if !rig.claims("compact", "compact s") {
        return;
    }
    for line in ["compact s", "prompt s /compact"] {
        for _ in 0..3 {
            rig.send("[[big 2000]]").ok();
        }
        let answers = |request: Value| request["assistant_texts"].to_string().matches("xxxxxxxxxx").count();
        let turn = rig.ok(line).has(json!({"status": "completed"}));
        assert!(rig.events("s").iter().any(|event| event["type"] == "compacted" && event["turn"] == turn["turn"]));
        rig.send("[[say after]]").ok();
        assert!(mentions(&rig.last_request(), "Nothing of note") && answers(rig.last_request()) < 600);
    }
}

pub fn rewind_restores_files(rig: &Rig) {
    rig.start("--on-approval allow");
    let (kept, added) = (rig.path("kept.txt"), rig.path("added.txt"));
    rig.send(format!("[[write {} old]]", kept.display())).ok();
    rig.send(format!("[[write {} new]] [[write {} new]] [[say wrote]]", kept.display(), added.display())).ok();
    if !rig.claims("rewind_files", "rewind s 2 --files") {
        assert!(added.exists());
        return;
    }
    rig.sleep();
    let foreseen = rig.ok("rewind s 2 --files --dry-run");
    assert!(mentions(&foreseen["restored"], "kept.txt") && mentions(&foreseen["restored"], "added.txt"), "{foreseen}");
    assert!(added.exists());
    rig.ok("rewind s 2 --files").has(json!({"restored": {"files": true, "conversation": false}}));
    assert_eq!((rig.read(kept).as_deref(), added.exists()), (Some("old"), false));
    rig.remembers("s", &["wrote"], &[]);
}

pub fn rewind_restores_the_conversation(rig: &Rig) {
    rig.start("");
    for word in ["one", "two", "three"] {
        rig.send(format!("[[say {word}]]")).ok();
    }
    if !rig.claims("rewind_conversation", "rewind s 2 --conversation") {
        return;
    }
    rig.ok("rewind s 3 --dry-run");
    rig.remembers("s", &["one", "two", "three"], &[]);
    rig.ok("rewind s 3").has(json!({"restored": {"conversation": true, "files": rig.can("rewind_files")}}));
    rig.ok("rewind s 2 --conversation");
    rig.sleep();
    rig.remembers("s", &["one"], &["two", "three"]);
    rig.ok("resume s --context handoff");
    let handed_over = rig.send("[[recall]]").ok().has(json!({"context": "handoff"}));
    assert!(handed_over.str("text").contains("[[say one]]") && !handed_over.str("text").contains("[[say two]]"));
}

pub fn every_topic_has_one_shape(rig: &Rig) {
    let (model, _) = rig.vendor.other_model();
    rig.start(&format!("--model {model}"));
    rig.send("[[say hello]]").ok();
    for (topic, fields) in [
        ("models", &["id", "name", "current", "efforts"][..]),
        ("commands", &["name", "description"]),
        ("agents", &["name", "description"]),
        ("mcp", &[]),
        ("quota", &[]),
        ("account", &["logged_in", "method", "email", "plan"]),
        ("context", &["used_tokens", "max_tokens"]),
    ] {
        let line = format!("inspect s {topic}");
        if !rig.claims(&format!("inspect_{topic}"), &line) {
            continue;
        }
        let reply = rig.ok(line);
        let found = &reply[topic];
        let first = if found.is_array() { &found[0] } else { found };
        assert!(fields.iter().all(|field| first.get(field).is_some()), "{reply}");
        match topic {
            "models" => {
                let current: Vec<_> = reply.list(topic).iter().filter(|one| one["current"] == true).collect();
                assert!(matches!(current[..], [one] if one["id"] == model), "{reply}");
            }
            "mcp" | "quota" => assert_eq!(*found, json!([])),
            "context" => assert!(found["used_tokens"].as_u64() > Some(0), "{reply}"),
            _ => {}
        }
    }
    assert!(mentions(&rig.ok("inspect s history")["history"], "[[say hello]]"));
    assert!(!rig.ok("inspect s diagnostics")["diagnostics"].is_null());
}
