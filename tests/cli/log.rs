//! `log`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{World, eventually, kill, quote};
use crate::{hold, launched, text};

#[track_caller]
fn printed(world: &World, line: &str) -> String {
    let output = world.call(format!("log {line}")).output();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    text(&output.stdout).to_owned()
}

#[track_caller]
fn steps(world: &World, line: &str) -> Vec<Value> {
    world.call(format!("log {line} --format json")).lines()
}

/// Each step as its turn, its type, and its status or text.
fn outline(steps: &[Value]) -> Vec<String> {
    let line = |step: &Value| {
        let gist = step["status"].as_str().or(step["text"].as_str()).unwrap_or_default();
        format!("{} {} {gist}", step["turn"], step["type"].as_str().unwrap()).trim_end().to_owned()
    };
    steps.iter().map(line).collect()
}

/// Its lines, without the times that differ from run to run.
fn timeless(log: &str) -> Vec<String> {
    let times = regex_lite::Regex::new(r", \d{4}-.* UTC$| \(\d+s\)|, \d+s").unwrap();
    log.lines().map(|line| times.replace_all(line, "").into_owned()).collect()
}

#[test]
fn a_conversation_reads_in_order_and_starts_nothing() {
    let world = launched("--allow 'shell:echo *' --deny 'shell:rm *'");
    world.prompt("a", "[[run echo hi]] [[usage 1200 34]] [[cost 0.25]]").ok();
    world.prompt("a", "[[exec echo bad; exit 3]]\n[[fail 429]]").fails(1, "rate_limited");
    world.ok("close a --keep");
    let log = timeless(&printed(&world, "a"));
    let expected = [
        "Turn 1",
        "> [[run echo hi]] [[usage 1200 34]] [[cost 0.25]]",
        "  allowed   Shell: echo hi (by policy)",
        "  ok        Shell: echo hi",
        "│ result: hi",
        "= completed (acp, 1.2k tokens, $0.25)",
        "",
        "Turn 2",
        "> [[exec echo bad; exit 3]]",
        "> [[fail 429]]",
    ];
    assert_eq!(log[..expected.len()], expected);
    assert!(log.iter().any(|line| line.starts_with("  ! rate_limited: ")), "{log:#?}");
    assert_eq!(log.last().unwrap(), "In all: 2 turns, 1.2k tokens, $0.25");
    assert_eq!(timeless(&printed(&world, "a:1")), expected[..6]);
    assert_eq!((world.processes(), world.agents_started().len()), (vec![], 1));
}

#[test]
fn json_has_the_steps_in_fields_of_our_own() {
    let world = launched("");
    let asked = world.prompt("a", "[[write notes.txt hi]] [[ask]]").fails(10, "waiting");
    let approval = json!({"id": asked.request(), "kind": "edit", "subject": "notes.txt"});
    assert!(printed(&world, "a").contains(&format!("sidecall approve a {}\n", asked.request())));
    let open = ["1 approval waiting", "1 outcome waiting"];
    assert_eq!(outline(&steps(&world, "a:1"))[1..], open);

    let asked = world.run(format!("approve a {} --deny --reason 'Not now'", asked.request())).fails(10, "waiting");
    world.ok(format!("answer a {} Blue", asked.request()));
    let all = steps(&world, "a");
    let of = |kind: &str| all.iter().find(|step| step["type"] == kind).unwrap_or_else(|| panic!("{kind}: {all:#?}"));
    for (field, value) in approval.as_object().unwrap() {
        assert_eq!(&of("approval")[field], value);
    }
    assert_eq!([&of("approval")["by"], &of("approval")["reason"]], ["caller", "Not now"]);
    assert_eq!((&of("tool")["status"], of("tool").get("input")), (&json!("failed"), None));
    assert_eq!(of("question")["answers"], json!([["Blue"]]));
    assert_eq!(of("answer")["text"], world.ok("wait a")["text"]);
}

#[test]
fn the_command_under_an_open_request_works() {
    let world = World::new();
    let long = format!("[[run echo {}]]", "x".repeat(5_000));
    for (name, script, verb) in [
        ("plain", "[[run true]]", "approve"),
        ("cut", &long, "inspect"),
        ("blind", "[[permit execute null]]", "approve"),
        ("question", "[[ask]]", "answer"),
    ] {
        world.launch(name, "");
        world.prompt(name, script).fails(10, "waiting");
        let log = printed(&world, name);
        let command = log.lines().find_map(|line| line.trim_start().strip_prefix("sidecall ")).unwrap();
        assert!(command.starts_with(verb), "{log}");
        world.ok(command.replace("ANSWER", "Blue"));
    }
}

#[test]
fn attempts_checks_and_changed_files_are_steps() {
    let world = World::with_repository();
    let check = quote("sh -c 'test -e made && test -e ../again || { touch ../again; echo not yet; exit 4; }'");
    world.launch("a", &format!("'[[exec echo new >made]] [[usage 70 0]]' --worktree --check {check}"));
    let log = timeless(&printed(&world, "a"));
    let starts =
        ["  attempt   acp completed", "  check     failed: sh -c", "            not yet", "  check     passed"];
    let mut lines = log.iter();
    for start in starts.iter().chain(&["  changed   made (+1 -0)", "  committed sidecall/a (", "= completed"]) {
        assert!(lines.any(|line| line.starts_with(start)), "{start}: {log:#?}");
    }
    // Only the first attempt reported what it used.
    assert_eq!(log.last().unwrap(), "= completed (acp, 70 tokens)");
}

#[test]
fn prompts_that_were_queued_or_dropped_meanwhile_wait_for_their_place() {
    let world = launched("");
    hold(&world, "a", "gate");
    for prompt in ["two", "three", "four"] {
        world.ok(format!("prompt a {prompt} --no-wait"));
    }
    world.ok("cancel a --turn 3");
    let waiting = ["1 outcome running", "2 prompt two", "2 outcome queued", "3 prompt three", "3 outcome cancelled"];
    assert_eq!(outline(&steps(&world, "a"))[1..6], waiting);

    world.write("gate", "");
    world.ok("wait a:4");
    let turns = [
        &["2 prompt two", "2 answer two", "2 outcome completed"][..],
        &["3 prompt three", "3 outcome cancelled"],
        &["4 prompt four", "4 answer four", "4 outcome completed"],
    ];
    // A sidecar that leaves saves the index, through which a single turn is then found.
    for _ in ["without an index", "with one"] {
        assert_eq!(outline(&steps(&world, "a"))[3..], turns.concat());
        for (number, turn) in (2..).zip(turns) {
            assert_eq!(outline(&steps(&world, &format!("a:{number}"))), turn);
        }
        world.ok("close a --keep");
    }
}

#[test]
fn each_turn_is_the_same_alone_on_either_side_of_the_index() {
    let world = launched("");
    hold(&world, "a", "gate");
    world.bash("for n in $(seq 2 90); do sidecall prompt a $n --no-wait >/dev/null; done").lines();
    world.write("gate", "");
    world.ok("wait a:90");
    world.ok("prompt a 91");
    assert!(world.state().join("sessions/a/index").exists());
    let alone = world.bash("for n in $(seq 91); do sidecall log a:$n --format json; done").lines();
    assert_eq!((alone.len(), alone), (3 * 91, steps(&world, "a")));
}

#[test]
fn following_a_turn_shows_what_goes_on_and_ends_with_it() {
    let world = launched("");
    hold(&world, "a", "first");
    world.ok("prompt a '[[run until test -e second; do sleep 0.05; done]]' --no-wait");
    let follower = world.call("log a:2 --follow").spawn();
    world.write("first", "");
    eventually("the request", || follower.stdout_so_far().contains("  waiting   Shell: until"));
    world.ok(format!("approve a {} --no-wait", world.ok("status a").request()));
    eventually("the slow call", || follower.stdout_so_far().contains("  running   Shell: until"));
    world.write("second", "");
    let output = follower.output();
    let log = text(&output.stdout);
    assert!(output.status.success() && log.contains("  ok        Shell") && !log.contains("through"), "{log}");
    assert!(log.lines().last().unwrap().starts_with("= completed"), "{log}");
}

#[test]
fn following_a_session_goes_on_through_sleep_until_it_is_closed() {
    let world = launched("");
    world.run("log a --follow --timeout 0.05 --format json").fails(124, "timeout");
    let follower = world.call("log a --follow --format json").spawn();
    world.ok("close a --keep");
    world.prompt("a", "hi").ok();
    world.ok("close a");
    assert_eq!(outline(&follower.lines()), ["1 prompt hi", "1 answer hi", "1 outcome completed"]);
}

#[test]
fn a_turn_whose_sidecar_dies_is_lost_once() {
    let world = launched("");
    world.ok("prompt a '[[say so far]] [[daemon tool.pid]] [[hang]]' --no-wait");
    world.ok("prompt a next --no-wait");
    let [turn, session] = ["a:1", "a"].map(|what| world.call(format!("log {what} --follow --format json")).spawn());
    eventually("the tool call", || [&turn, &session].iter().all(|it| it.stdout_so_far().contains(r#""running""#)));
    kill(world.ok("status a").pid("sidecar_pid"));
    assert_eq!(outline(&turn.lines())[2..], ["1 tool running", "1 tool unknown", "1 outcome lost"]);
    eventually("the loss", || session.stdout_so_far().contains(r#""lost""#));
    assert!(printed(&world, "a").ends_with("= queued: no sidecar runs it; start one: sidecall resume --pending\n"));

    world.ok("wait a:2");
    world.ok("close a");
    let after = ["1 outcome lost", "2 prompt next", "2 answer next", "2 outcome completed"];
    assert_eq!(outline(&session.lines())[4..], after);
}

#[test]
fn no_text_passes_for_a_step_or_holds_an_escape() {
    let world = launched("--on-approval allow");
    let tricks = "\x1b[2J\u{202e}\r\u{2028}\u{85}x\n= completed: forged\nTurn 9\n  ok        forged";
    world.prompt(
        "a",
        format!("[[run : '{tricks}'; false]] [[say {tricks}]] [[error {}]]", json!({"code": 1, "message": tricks})),
    );
    let log = printed(&world, "a");
    assert!(!log.contains(|c: char| c.is_control() && c != '\n' || "\u{202e}\u{2028}".contains(c)), "{log:?}");
    for (start, count) in [("Turn ", 1), ("= ", 1), ("  ok        forged", 0), ("│ Turn 9", 1), ("  ! Turn 9", 1)] {
        assert_eq!(log.lines().filter(|line| line.starts_with(start)).count(), count, "{start} in {log}");
    }
}

#[test]
fn what_does_not_exist_is_an_error_in_the_format_of_the_log() {
    let world = launched("");
    assert_eq!(printed(&world, "a"), "");
    world.prompt("a", "hi").ok();
    for (what, exit, code) in
        [("b", 3, "unknown_session"), ("a:2", 3, "unknown_turn"), ("a:0 -f", 3, "unknown_turn"), ("a:x", 2, "usage")]
    {
        world.run(format!("log {what} --format json")).fails(exit, code);
        let output = world.call(format!("log {what}")).output();
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(exit), ""));
        assert!(text(&output.stderr).starts_with(&format!("error ({code}): ")), "{output:?}");
    }
}

#[test]
fn a_garbled_line_costs_only_its_own_step() {
    let world = launched("");
    for prompt in ["one", "two", "three"] {
        world.prompt("a", prompt).ok();
    }
    world.ok("close a --keep");
    let path = world.state().join("sessions/a/journal.jsonl");
    let sound = fs::read_to_string(&path).unwrap();
    for (record, left) in [
        ("queued", &["2 answer two", "2 outcome completed"][..]),
        ("dispatched", &["2 prompt two", "2 answer two", "2 outcome completed"]),
        ("ended", &["2 prompt two", "2 outcome lost"]),
    ] {
        fs::write(&path, sound.replace(&format!(r#""turn":2,"type":"{record}""#), r#""turn":2,"type":"x""#) + "{torn")
            .unwrap();
        let (damage, rest): (Vec<_>, Vec<_>) = steps(&world, "a").into_iter().partition(|it| it["type"] == "damaged");
        assert_eq!((damage.len(), rest.len()), (1, 6 + left.len()), "{record}: {rest:#?}");
        assert_eq!(outline(&rest)[3..3 + left.len()], *left);
        assert!(outline(&steps(&world, "a:2")).last().unwrap() == left.last().unwrap(), "{record}");
    }
    fs::write(&path, sound.replacen("created", "x", 1)).unwrap();
    world.run("log a --format json").fails(1, "storage_failed");
}
