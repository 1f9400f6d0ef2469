//! Help, and mistakes on the command line.

use serde_json::json;

use crate::support::World;
use crate::{launched, text};

#[test]
fn help_puts_the_six_main_verbs_first() {
    let help = World::new().call("--help").output();
    let commands = text(&help.stdout).lines().skip_while(|line| *line != "Commands:").skip(1);
    let first: Vec<_> = commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|verb| !verb.is_empty())
        .take(6)
        .collect();
    assert_eq!(first, ["launch", "prompt", "resume", "cancel", "wake", "approve"]);
    assert!(help.status.success() && !text(&help.stdout).contains("__"));
}

#[test]
fn every_command_has_examples_that_parse() {
    let tree = sidecall::testing::command();
    tree.clone().debug_assert();
    for verb in tree.get_subcommands().filter(|verb| verb.get_name() != "help") {
        let examples = verb.get_after_help().unwrap_or_else(|| panic!("{verb} has no example")).to_string();
        for example in examples.lines().skip(1) {
            let call = example.split(" | ").find(|part| part.contains("sidecall ")).unwrap();
            let call = call.split(" > ").next().unwrap();
            let parsed = tree.clone().try_get_matches_from(shell_words::split(call).unwrap());
            assert_eq!(
                parsed.unwrap_or_else(|error| panic!("{call}: {error}")).subcommand_name(),
                Some(verb.get_name())
            );
        }
    }
}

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
