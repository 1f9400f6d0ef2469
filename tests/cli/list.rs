//! `list --attention`, and the table of `list`.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::support::{World, eventually, kill, signal};
use crate::{hold, launched, text};

/// Each session that needs somebody, with its words.
fn attention(world: &World, flags: &str) -> Value {
    let listed = world.ok(format!("list --attention {flags}"));
    let entry = |session: &Value| (session["session"].as_str().unwrap().to_owned(), session["attention"].clone());
    Value::Object(listed.list("sessions").iter().map(entry).collect())
}

/// A sidecar that is slow to answer counts as stalled, and on a loaded machine any can be.
#[track_caller]
fn assert_attention(world: &World, flags: &str, expected: Value) {
    let is_slow = |listed: &Value| *listed != expected && listed.to_string().contains("stalled");
    let listed = std::iter::repeat_with(|| attention(world, flags)).take(5).find(|listed| !is_slow(listed));
    assert_eq!(listed.unwrap_or_else(|| attention(world, flags)), expected);
}

fn table(world: &World, flags: &str) -> String {
    text(&world.call(format!("list --format text {flags}")).output().stdout).to_owned()
}

#[test]
fn a_good_turn_hides_no_failure_or_denial() {
    let world = launched("--on-approval deny");
    world.launch("fine", "hi");
    world.launch("cancelled", "");
    hold(&world, "cancelled", "never");
    world.ok("cancel cancelled");
    for script in ["[[fail 429]]", "[[run echo hi]]", "[[stop refusal]]", "good"] {
        world.prompt("a", script);
    }
    assert_attention(&world, "", json!({"a": ["failed", "denied"]}));
    for name in ["a", "fine", "cancelled"] {
        world.ok(format!("close {name}"));
    }
    let causes = json!([
        {"kind": "failed", "turn": 1, "code": "rate_limited"},
        {"kind": "failed", "turn": 3, "code": "agent_error"},
        {"kind": "denied", "turn": 2, "code": null},
    ]);
    world.ok("list --attention").has(json!({"sessions": [{"last_turn": {"status": "completed"}, "causes": causes}]}));
    assert_eq!(world.ok("list")["sessions"][0].get("attention"), None);
    let table = table(&world, "--attention");
    let [_, row] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    let needs: Vec<_> = row[table.find("NEEDS").unwrap()..].split("; ").map(|need| &need[..9]).collect();
    assert_eq!(needs, ["failed: r", "failed: a", "denied (t"]);
    assert!(row.width() <= 80, "{table}");
}

#[test]
fn only_the_latest_setbacks_of_each_kind_are_kept() {
    let world = launched("--on-approval deny");
    world.prompt("a", "[[run echo hi]] [[run echo again]]").ok();
    for _ in 2..=8 {
        world.prompt("a", "[[fail]]").fails(1, "agent_error");
    }
    let turns: Vec<_> = world.ok("status a").list("setbacks").iter().map(|it| it["turn"].clone()).collect();
    assert_eq!(turns, [1, 4, 5, 6, 7, 8]);
}

#[test]
fn what_has_happened_grows_old_and_what_goes_on_does_not() {
    let world = launched("");
    world.prompt("a", "[[fail]]").fails(1, "agent_error");
    world.run("launch asking '[[run echo hi]]' ".to_owned() + &world.agent("")).fails(10, "waiting");
    world.launch("paused", "'[[fail 429]]' --on-limit wait --no-wait");
    world.await_pause("paused");
    let ongoing = json!({"asking": ["request"], "paused": ["paused"]});
    eventually("the failure to be older than --since", || attention(&world, "--since 0") == ongoing);
    for flags in ["", "--since 1h", "--since never"] {
        assert_attention(&world, flags, json!({"a": ["failed"], "asking": ["request"], "paused": ["paused"]}));
    }
    assert_attention(&world, "--provider demo", json!({}));
    for flags in ["--since 1h", "--attention --since soon", "--attention --native -p claude"] {
        world.run(format!("list {flags}")).fails(2, "usage");
    }
}

#[test]
fn work_whose_sidecar_has_died_is_lost_or_stalled() {
    let world = launched("");
    hold(&world, "a", "never");
    world.ok("prompt a next --no-wait");
    world.launch("paused", "'[[fail 429]]' --on-limit wait --no-wait");
    world.await_pause("paused");
    assert_attention(&world, "", json!({"paused": ["paused"]}));
    for name in ["a", "paused"] {
        kill(world.ok(format!("status {name}")).pid("sidecar_pid"));
    }
    assert_eq!(attention(&world, "--since 0"), json!({"a": ["lost", "stalled"], "paused": ["paused", "stalled"]}));
    let output = world.call("list --attention --format text").output();
    assert!(text(&output.stdout).contains("lost (turn 1); stalled: no sidecar\n"), "{output:?}");
    assert!(text(&output.stderr).ends_with("sidecall resume --pending\n"), "{output:?}");

    world.ok("resume --pending");
    world.ok("wait a:2");
    assert_attention(&world, "", json!({"a": ["lost"], "paused": ["paused"]}));
}

#[test]
fn a_session_that_cannot_be_read_or_does_not_answer_is_listed() {
    let world = launched("");
    let hung = world.launch("hung", "").pid("sidecar_pid");
    world.prompt("hung", "[[fail]]").fails(1, "agent_error");
    world.ok("close a --keep");
    fs::write(world.state().join("sessions/a/journal.jsonl"), "junk\n").unwrap();
    signal(hung, Signal::STOP);
    let (listed, table) = (world.run("list --attention --provider acp"), table(&world, "--attention"));
    signal(hung, Signal::CONT);
    listed.ok().has(json!({"sessions": [
        {"session": "a", "attention": ["failed"], "causes": [{"code": "storage_failed"}]},
        {"session": "hung", "attention": ["failed", "stalled"], "causes": [{"turn": 1}, {"code": "timeout"}]},
    ]}));
    assert!(table.contains("failed: storage_failed\n") && table.contains("; stalled: no answer\n"), "{table}");
}

#[test]
fn the_table_has_the_cost_and_the_agent_that_did_the_work() {
    let world = World::new();
    world.configure(world.agent_table("spare", "--script '[[usage 1500 0]] [[say stood in]]'"));
    world.launch("a", "'[[fail 429]]' --on-limit spare");
    world.launch("b", "'[[cost 1.5]]'");
    let table = table(&world, "");
    let row = |number| table.lines().nth(number).unwrap().split("  ").map(str::trim).filter(|cell| !cell.is_empty());
    assert_eq!(row(0).take(5).collect::<Vec<_>>(), ["NAME", "STATE", "AGE", "COST", "AGENT"]);
    assert_eq!(row(1).skip(3).take(2).collect::<Vec<_>>(), ["1.5k tok", "spare"]);
    assert_eq!(row(2).skip(3).take(2).collect::<Vec<_>>(), ["$1.50", "acp"]);
}

#[test]
fn no_name_or_preview_breaks_the_table() {
    let (world, long) = (World::new(), "n".repeat(64));
    let mut ids = Vec::new();
    for (name, command) in [("a", "x\x1b[2J\u{202e}\nb  idle  1s"), (&long, "true"), ("wide", &"日本語".repeat(50))]
    {
        world.launch(name, "");
        ids.push(world.prompt(name, format!("[[run {command}]]")).fails(10, "waiting").request().to_owned());
    }
    let table = table(&world, "");
    assert!(table.lines().all(|line| line.width() <= 80 || line.starts_with(&long)), "{table}");
    assert!(!table.contains(|c: char| c.is_control() && c != '\n'), "{table}");
    let starts: Vec<_> = table.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(starts, ["NAME", "a", &long, "wide"]);
    for (row, id) in table.lines().skip(1).zip(ids) {
        assert!(row.contains(&format!(" request {id} ")), "{table}");
    }
}

#[test]
fn away_from_a_terminal_a_session_is_one_row() {
    let (world, names) = (World::new(), [1, 17, 24, 30, 64].map(|length| "n".repeat(length)));
    let ids = names.each_ref().map(|name| {
        world.launch(name, "");
        world.prompt(name, "[[fail]]").fails(1, "agent_error");
        world.prompt(name, format!("[[run echo {}]]", "word ".repeat(30))).fails(10, "waiting").request().to_owned()
    });
    let table = table(&world, "--attention");
    assert_eq!(table.lines().count(), 1 + names.len(), "{table}");
    for ((row, name), id) in table.lines().skip(1).zip(&names).zip(ids) {
        assert_eq!(row.split_whitespace().take(2).collect::<Vec<_>>(), [name, "waiting"]);
        assert!(row.contains(&format!(" request {id} ")) && row.contains("…; failed"), "{table}");
        assert!(row.width() <= 80 || name.len() == 64, "{table}");
    }
}

#[test]
fn an_edit_is_shown_with_the_files_that_it_touches() {
    let world = World::new();
    world.write("notes", "-- innocent.txt\n");
    let diff =
        |path: &str, new: &str| json!({"type": "diff", "path": world.path(path), "oldText": "x\n", "newText": new});
    let asking = |kind: &str, diffs: Value| {
        let call = json!({"toolCallId": "c", "title": "Patch", "kind": kind, "content": diffs});
        let options = json!([{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]);
        format!("[[request session/request_permission {} ]]", json!({"toolCall": call, "options": options}))
    };
    for (name, script, need, subject) in [
        (
            "a",
            asking("edit", json!([diff("README.md", &"line\n".repeat(1_000)), diff("deploy.sh", "y")])),
            "edit README.md, …",
            "README.md, …",
        ),
        ("b", "[[write notes ++ README.md]]".to_owned(), "edit notes", "notes"),
        ("c", "[[write /nowhere/.ssh/config x]]".to_owned(), "edit /nowhere/.ssh/config", "/nowhere/.ssh/config"),
        ("d", asking("delete", json!([diff("src/old", "")])), "delete src/old", "delete src/old"),
        ("e", format!("[[permit delete {}]]", json!({"path": world.path("old")})), "delete old", "delete old"),
    ] {
        world.launch(name, "");
        let asked = world.prompt(name, script).fails(10, "waiting");
        let table = table(&world, "");
        assert!(table.contains(&format!("request {} {need}\n", asked.request())), "{table}");
        let steps = world.call(format!("log {name} --format json")).lines();
        assert_eq!(steps.iter().find(|step| step["type"] == "approval").unwrap()["subject"], subject);
    }
}

#[test]
fn a_question_that_expired_counts_as_denied_and_one_that_was_dismissed_does_not() {
    let world = launched("");
    let asked = world.prompt("a", "[[ask]]");
    world.ok(format!("answer a {} --dismiss", asked.request()));
    assert_attention(&world, "", json!({}));
    world.run("prompt a [[ask]] --request-ttl 0.3");
    world.await_state("a", "idle");
    assert_attention(&world, "", json!({"a": ["denied"]}));
}
