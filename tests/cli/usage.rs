//! Mistakes on the command line.

use serde_json::json;

use crate::support::World;
use crate::{hold, launched, text};

#[test]
fn a_usage_error_is_json_and_changes_nothing() {
    let world = World::new();
    for line in [
        "",
        "status",
        "status a b",
        "wait a b",
        "wait a:x",
        "wait --all --any a",
        "cancel a --all --turn 1",
        "rm",
        "set a",
        "status a --timeout soon",
        "launch a --sandbox none",
        "launch a --allow bogus",
        "launch a --provider nobody",
        "launch a --command \"'open\"",
        "launch a --provider demo --schema x",
        "inspect a request",
        "inspect a models 1",
        "list --native",
        "approve a 1 --reason why",
        "answer a 1",
        "prompt a hi --retry-failed",
        "rm a --key k",
    ] {
        world.run(line).fails(2, "usage");
    }
    assert!(!world.state().exists());
}

#[test]
fn a_usage_error_of_a_sending_verb_says_that_nothing_was_sent() {
    let world = World::new();
    for verb in ["prompt a", "wake a", "steer a", "compact a", "launch a", "--timeout 1 run"] {
        world.run(format!("{verb} hi --bogus")).fails(2, "usage").has(json!({"delivery": "not_dispatched"}));
    }
}

#[test]
fn a_slip_gets_a_suggestion() {
    let world = launched("");
    world.ok("launch backend --provider demo");
    for (line, meant) in
        [("promt a hi", "prompt"), ("prompt a hi --scheme x", "--schema"), ("status bakcend", "backend")]
    {
        let reply = world.run(line);
        assert!(reply.str("error/hint").starts_with(&format!("Did you mean {meant}?")), "{reply}");
    }
    assert!(world.run("status z").fails(3, "unknown_session").str("error/hint").contains("sidecall launch z"));
}

#[test]
fn a_verb_of_another_tool_leads_to_ours_and_does_nothing() {
    let world = launched("");
    hold(&world, "a", "gate");
    for (line, meant) in [
        ("stop a", "cancel"),
        ("kill a", "close --force"),
        ("send a hi", "prompt"),
        ("logs a", "log"),
        ("tail -f a", "log --follow"),
        ("start b", "launch"),
        ("PS", "list"),
        ("delete a", "rm"),
        ("deny a 1", "approve --deny"),
        ("--timeout 5 ask hi", "run"),
        ("help stop", "cancel"),
        ("'Make the tests pass'", "run"),
    ] {
        let reply = world.run(line).fails(2, "usage");
        assert!(reply.str("error/hint").starts_with(&format!("Did you mean {meant}? ")), "{reply}");
    }
    let as_text = world.call("stop a --format text").output();
    assert!(
        as_text.stdout.is_empty() && text(&as_text.stderr).contains("\nhint: Did you mean cancel? "),
        "{as_text:?}"
    );
    world.ok("ls").has(json!({"sessions": [{"session": "a", "state": "running", "queued": 0}]}));
}

#[test]
fn no_name_or_id_is_taken_for_a_path_or_an_option() {
    let world = World::new();
    for name in ["../x", "a/b", ".x", "-x", &"x".repeat(65)] {
        world.run(format!("launch --provider demo -- {name}")).fails(2, "usage");
        world.run(format!("rm --force -- {name}")).fails(2, "usage");
    }
    for id in ["--help", "../x", "'a\nb'"] {
        world.run(format!("resume a --provider demo --assume-free --native-id={id}")).fails(2, "usage");
    }
    assert!(!world.state().exists());
}

#[test]
fn every_verb_knows_an_unknown_session() {
    let world = World::new();
    for line in [
        "prompt a hi",
        "resume a",
        "cancel a",
        "wake a hi",
        "approve a 1",
        "answer a 1 x",
        "steer a hi",
        "wait a",
        "status a",
        "events a",
        "inspect a models",
        "inspect a diagnostics",
        "set a --title x",
        "compact a",
        "rewind a 1",
        "mcp a enable x",
        "close a",
        "rm a",
    ] {
        world.run(line).fails(3, "unknown_session").has(json!({"session": "a"}));
    }
    assert!(!world.state().exists());
}
