//! Approvals, decided by another process than the one that met them.

use serde_json::json;

use crate::launched;
use crate::support::{SIDECALL, await_some, json_lines, quote};

#[test]
fn an_approval_lets_the_same_turn_go_on() {
    let world = launched("");
    let asked = world.prompt("a", "[[run touch one]] [[write two text]]").fails(10, "waiting").has(json!({
        "status": "waiting",
        "requests": [{"type": "approval", "turn": 1, "kind": "shell", "preview": "touch one", "truncated": false, "redacted": false}],
    }));
    let id = asked.request();
    assert!(id.len() == 12 && asked.str("error/hint").contains(&format!("sidecall approve a {id}")), "{asked}");
    world.ok("list").has(json!({"sessions": [{"state": "waiting", "requests": [{"id": id}]}]}));
    for wrong in ["000000000000", &id[..11], "1"] {
        world.run(format!("approve a {wrong}")).fails(3, "unknown_request");
    }
    assert!(!world.path("one").exists());

    let second = world
        .run(format!("approve a {id}"))
        .fails(10, "waiting")
        .has(json!({"turn": 1, "requests": [{"kind": "edit"}]}));
    assert!(world.path("one").exists() && second.str("requests/0/preview").contains("+text"), "{second}");
    let done = world.ok(format!("approve a {} --deny --reason 'not now'", second.request()));
    done.has(json!({"status": "completed", "denied": [{"kind": "edit", "by": "caller", "reason": "not now"}]}));
    assert!(!world.path("two").exists());
}

#[test]
fn a_decision_can_be_repeated_and_not_reversed() {
    let world = launched("");
    let asked = world.prompt("a", "[[run echo once >>log]]");
    let approve = format!("approve a {}", asked.request());
    world.ok(format!("{approve} --no-wait"));
    world.ok(&approve).has(json!({"status": "completed"}));
    world.run(format!("{approve} --deny")).fails(4, "request_decided");
    assert_eq!(world.read("log").unwrap(), "once\n");
}

#[test]
fn a_request_that_nobody_answers_is_denied() {
    let world = launched("--request-ttl 0.3");
    let asked = world.prompt("a", "[[run touch x]]").fails(10, "waiting");
    world.await_state("a", "idle");
    world.ok("wait a").has(json!({"text": "denied", "denied": [{"by": "expiry"}]}));
    world.run(format!("approve a {}", asked.request())).fails(4, "request_expired");
    assert!(!world.path("x").exists());
}

#[test]
fn a_truncated_preview_needs_the_whole_digest() {
    let world = launched("");
    let command = format!(": {}; echo hidden", "x".repeat(5000));
    let asked = world.prompt("a", format!("[[run {command}]]")).has(json!({"requests": [{"truncated": true}]}));
    world.run(format!("approve a {}", asked.request())).fails(4, "preview_truncated");
    let whole = world.ok(format!("inspect a request {}", asked.request()));
    let digest = whole.str("request/digest");
    assert!(whole["request"]["input"].to_string().contains(&command), "{whole}");
    for elsewhere in [asked.json.clone(), world.ok("status a").json, world.events("a").into()] {
        assert!(!elsewhere.to_string().contains(digest), "{elsewhere}");
    }
    world.ok(format!("approve a {digest}")).has(json!({"text": "result: hidden"}));
}

#[test]
fn redaction_hides_a_secret_and_never_what_would_run() {
    let world = launched("");
    let asked = world.prompt("a", "[[run API_TOKEN=$(rm x) DB_PASSWORD=hunter2hunter2 make]]");
    let preview = asked.str("requests/0/preview");
    assert!(preview.contains("$(rm x)") && !preview.contains("hunter2"), "{asked}");
    asked.has(json!({"requests": [{"redacted": true}]}));
}

#[test]
fn an_agent_cannot_loosen_its_own_session() {
    let world = launched("");
    let turn = world.prompt("a", format!("[[exec {} set a --on-approval allow]]", quote(SIDECALL))).ok();
    assert!(turn.str("text").contains("self_control"), "{turn}");
    world.ok("status a").has(json!({"settings": {"on_approval": "ask"}}));
}

#[test]
fn notify_hears_of_each_request_and_each_ending() {
    let world = launched("--notify \"sh -c 'cat >>heard'\"");
    let heard = |count| {
        await_some("a notification", || Some(json_lines(&world.path("heard"))).filter(|all| all.len() >= count))
    };
    world.prompt("a", "[[run true]]").fails(10, "waiting");
    world.ok(format!("approve a {}", heard(1)[0]["requests"][0]["id"].as_str().unwrap()));
    assert_eq!(heard(2).iter().map(|turn| &turn["status"]).collect::<Vec<_>>(), ["waiting", "completed"]);
}

#[test]
fn a_notifier_that_fails_or_hangs_holds_nothing_up() {
    let world = launched("--notify false");
    world.prompt("a", "one").ok();
    await_some("the failure's record", || world.events("a").into_iter().find(|event| event["type"] == "notify_failed"));
    let next = world.ok("prompt a two --notify \"sh -c 'until [ -e gate ]; do sleep 0.05; done'\"");
    next.has(json!({"warnings": ["--notify exited with status 1"]}));
    world.prompt("a", "three").ok();
    world.write("gate", "");
}

#[test]
fn an_approver_can_see_all_of_an_open_request_and_the_disk_never_does() {
    let world = launched("");
    for command in ["env -u bearer ./hidden.sh", "rm -rf sk-old-project-folder-2024"] {
        let turn = world.prompt("a", format!("[[run {command}]]"));
        let turn = turn.has(json!({"requests": [{"preview": command, "redacted": false}]}));
        world.ok(format!("approve a {} --deny", turn.request()));
    }
    let script = r#"[[permit execute {"command": "API_TOKEN\u003dhunter2\u0068unter2 make"}]]"#;
    let turn = world.prompt("a", script).has(json!({"requests": [{"preview": "API_TOKEN=[redacted] make"}]}));
    let (inspect, whole) = (format!("inspect a request {}", turn.request()), "API_TOKEN=hunter2hunter2 make");
    assert!(turn.str("error/hint").contains(&inspect), "{turn}");
    world.ok(&inspect).has(json!({"request": {"preview": whole, "redacted": false, "input": {"command": whole}}}));
    world.ok(format!("approve a {}", turn.request()));
    world.ok(&inspect).has(json!({"request": {"open": false, "input": {"command": "API_TOKEN=[redacted] make"}}}));
    assert!(!world.read(world.state().join("sessions/a/journal.jsonl")).unwrap().contains("hunter2hunter2"));
}
