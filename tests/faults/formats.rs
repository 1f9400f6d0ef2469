//! State folders of other releases. Each `format-N/` was written by the binary and is never to be changed: every later
//! release must open it. Their sessions start the scripted agent as `$LAB`, and `plain` was killed in turn 9.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::session::{launched, stored, tree};
use crate::support::{World, json_lines, lab};

fn format(number: u8) -> World {
    let mut world = World::new();
    world.set_env("LAB", lab());
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/faults/format-{number}"));
    for (from, to) in [("sessions", world.state().join("sessions")), ("conversations", world.home().join(".lab-acp"))] {
        let from = fixture.join(from);
        for (file, bytes) in contents(&from) {
            world.write(to.join(file.strip_prefix(&from).unwrap()), bytes);
        }
    }
    world
}

/// Copies of a session share the marker of its processes, so one test's sweep would end those of another.
fn format_2(names: &[&str]) -> World {
    let world = format(2);
    for entry in world.state().join("sessions").read_dir().unwrap().flatten() {
        if !names.iter().any(|name| entry.file_name() == *name) {
            fs::remove_dir_all(entry.path()).unwrap();
        }
    }
    world
}

fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files: Vec<_> =
        tree(folder).into_iter().filter_map(|file| Some((file.clone(), fs::read(file).ok()?))).collect();
    files.sort();
    files
}

#[test]
fn every_record_of_format_1_is_read() {
    let world = format(1);
    for name in ["copy", "native", "plain"] {
        let written = json_lines(&world.state().join("sessions").join(name).join("journal.jsonl"));
        let read = world.call(format!("events {name}")).lines();
        let [written, read] = [written, read].map(|all| all.iter().map(|it| it["type"].clone()).collect::<Vec<_>>());
        assert_eq!(read, written);
        assert_eq!(world.ok(format!("status {name}")).get("warnings"), None);
    }
    let settings = json!({"model": "two", "effort": "high", "allow": ["shell:echo *"], "title": "Example"});
    world.ok("list").has(json!({"sessions": [
        {"session": "copy", "state": "closed"},
        {"session": "native", "state": "closed", "provider": "claude", "cwd": "/tmp/example/project"},
        {"session": "plain", "state": "asleep", "queued": 1, "settings": settings},
    ]}));
    for (turn, expected) in [
        ("plain:1", json!({"ok": true, "key": "one", "usage": {"input_tokens": 100, "cost_usd": 0.25}})),
        ("plain:2", json!({"status": "failed", "error": {"code": "rate_limited"}})),
        ("plain:3", json!({"ok": true, "text": "allowed"})),
        ("plain:4", json!({"error": {"code": "denied"}, "denied": [{"kind": "edit", "reason": "not now"}]})),
        ("plain:5", json!({"ok": true, "text": r#"{"color":"Blue"}"#})),
        ("plain:6", json!({"status": "cancelled", "delivery": "accepted", "text": "half"})),
        ("plain:7", json!({"status": "cancelled", "delivery": "not_dispatched"})),
        ("plain:8", json!({"ok": true, "output": {"done": true}})),
        ("native:2", json!({"ok": true, "text": "guided"})),
        ("native:5", json!({"ok": true, "origin": "agent"})),
        ("native:7", json!({"ok": true, "route": "headless", "denied": [{"by": "agent"}]})),
    ] {
        world.run(format!("wait {turn}")).has(expected);
    }
    assert_eq!(world.ok("inspect native history")["history"][2]["rewound"], true);
}

#[test]
fn the_log_and_the_attention_of_older_sessions_are_read() {
    let (old, newer) = (format(1), format(2));
    for (world, name) in [(&old, "native"), (&old, "plain"), (&newer, "night"), (&newer, "paused")] {
        let whole = world.call(format!("log {name} --format json")).lines();
        for turn in world.ok(format!("inspect {name} history")).list("history") {
            let of_turn =
                |steps: &[Value]| -> Vec<_> { steps.iter().filter(|it| it["turn"] == turn["turn"]).cloned().collect() };
            let alone = of_turn(&world.call(format!("log {name}:{} --format json", turn["turn"])).lines());
            assert_eq!((&alone.last().unwrap()["status"], &alone), (&turn["status"], &of_turn(&whole)), "{name}");
        }
    }
    let began = old.call("log native:5").output().stdout;
    assert!(String::from_utf8(began).unwrap().contains("began     by the agent itself"));
    old.ok("list --attention --since never").has(json!({"sessions": [
        {"session": "native", "attention": ["denied"]},
        {"session": "plain", "attention": ["failed", "lost", "denied", "stalled"]},
    ]}));
}

#[test]
fn a_session_of_format_1_keeps_its_keys_its_queue_and_its_conversation() {
    let world = format(1);
    world.run("prompt plain '[[fail 429]]' --key two").fails(1, "rate_limited").has(json!({"replayed": true}));
    world.run("prompt plain other --key one").fails(4, "key_reused");
    world.ok("cancel plain --all --key stop").has(json!({"turn": 6, "dropped": [7], "replayed": true}));
    let events = world.call("events plain --turn 3").lines();
    let request = events.iter().find_map(|event| event["request"]["id"].as_str()).unwrap();
    world.ok(format!("approve plain {request} --key approval")).has(json!({"turn": 3, "replayed": true}));
    world.run(format!("approve plain {request} --deny")).fails(4, "request_decided");

    world.run("wait plain:9").fails(6, "lost").has(json!({"delivery": "accepted"}));
    world.ok("wait plain:10").has(json!({"text": "[Message from cron]\nstill queued", "context": "resumed"}));
    assert!(world.prompt("plain", "[[recall]]").ok().str("text").starts_with("[[say first]] | "));
}

#[test]
fn a_session_of_format_2_keeps_its_rules() {
    let names = ["born", "raised", "wary"];
    let world = format_2(&names);
    for name in names {
        let written = json_lines(&world.state().join("sessions").join(name).join("journal.jsonl"));
        assert_eq!((&written[0]["format"], world.events(name).len()), (&json!(2), written.len()));
        assert_eq!(world.ok(format!("status {name}")).get("warnings"), None);
    }
    world.ok("status wary").has(json!({"settings": {"untrusted": true}}));
    world.ok("status born").has(json!({"settings": {"deny": ["shell:echo *"], "add_dir": ["/usr"]}}));
    world.prompt("born", "[[run echo again]]").ok().has(json!({"text": "denied", "context": "resumed"}));
    world.run("wait raised:1").has(json!({"text": "half", "error": {"reason": "answer_cut"}}));
    // It was queued with `--on-approval allow`, which a later `set` overruled.
    world.ok("wait raised:3").has(json!({"text": "denied"}));
}

#[test]
fn a_session_with_attempts_a_budget_and_a_worktree_is_read_whole() {
    for has_caches in [true, false] {
        let world = format_2(&["night"]);
        let folder = world.state().join("sessions/night");
        if !has_caches {
            ["index", "snapshot.json"].iter().for_each(|cache| fs::remove_file(folder.join(cache)).unwrap());
        }
        let types = |all: Vec<Value>| all.iter().map(|it| it["type"].as_str().unwrap().to_owned()).collect::<Vec<_>>();
        let read = types(world.events("night"));
        assert_eq!(read, types(json_lines(&folder.join("journal.jsonl"))));
        for kind in ["paused", "retrying", "attempt_ended", "checking", "checked", "spent", "branch_moved"] {
            assert!(read.iter().any(|it| it == kind), "{kind}");
        }
        let settings = json!({"on_limit": "spare,wait", "budget": "9usd"});
        let status = json!({"branch": "sidecall/night", "spent": {"usd": 2.5}, "settings": settings});
        assert_eq!(world.ok("status night").has(status).get("warnings"), None);
        world.ok("wait night:1").has(json!({
            "key": "one",
            "attempts": [
                {"provider": "acp", "error": {"code": "rate_limited"}},
                {"provider": "spare", "check": {"exit_status": 1}},
                {"provider": "spare", "check": {"ok": true}},
            ],
            "changes": {"branch": "sidecall/night", "files": [{"path": "made", "added": 2, "removed": 0}]},
        }));
    }
}

/// This one ran on Claude Code, so it is only read.
#[test]
fn a_session_that_was_attached_and_held_is_read_whole() {
    for has_caches in [true, false] {
        let world = format_2(&["desk"]);
        let folder = world.state().join("sessions/desk");
        if !has_caches {
            ["index", "snapshot.json"].iter().for_each(|cache| fs::remove_file(folder.join(cache)).unwrap());
        }
        let types = |all: Vec<Value>| all.iter().map(|it| it["type"].as_str().unwrap().to_owned()).collect::<Vec<_>>();
        let read = types(world.events("desk"));
        assert_eq!(read, types(json_lines(&folder.join("journal.jsonl"))));
        assert!(["attached", "held", "released"].iter().all(|kind| read.iter().any(|it| it == kind)), "{read:?}");
        let status = json!({"attached": false, "held_by": null, "settings": {"allow": ["shell:touch made"]}});
        assert_eq!(world.ok("status desk").has(status).get("warnings"), None);
        world.ok("wait desk:4").has(json!({"route": "held", "key": "k", "text": "got it"}));
    }
}

#[test]
fn a_stored_pause_whose_time_has_passed_goes_on() {
    let world = format_2(&["paused"]);
    assert!(world.ok("status paused").has(json!({"queued": 1}))["paused_until"].is_string());
    world.ok("resume --pending").has(json!({"sessions": [{"session": "paused"}]}));
    let attempts = json!([{"error": {"code": "rate_limited"}}, {"check": {"ok": true}}]);
    world.ok("wait paused:1").has(json!({"attempts": attempts}));
    world.ok("wait paused:2").has(json!({"text": "[[say half]] | [[fail 429]] | [[recall]]"}));
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let world = launched("");
    world.ok("close a --keep");
    let journal = fs::read_to_string(stored(&world, "journal.jsonl")).unwrap();
    let newer =
        journal.replacen(r#"{"format":1,"#, r#"{"format":3,"#, 1) + "what this release would take for a torn line";
    fs::write(stored(&world, "journal.jsonl"), newer).unwrap();
    let before = contents(&world.state());
    for line in [
        "status a",
        "prompt a hello",
        "resume a",
        "launch a",
        "cancel a",
        "close a",
        "events a",
        "log a:1 --format json",
    ] {
        let reply = world.run(line).fails(4, "version_mismatch");
        assert!(reply.str("error/message").contains("format 3"), "{reply}");
    }
    assert!(contents(&world.state()) == before);
}
