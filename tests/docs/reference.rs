//! The reference names all that the binary can print or take, and its examples work.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sidecall::testing::{
    Capability, Code, Context, Decider, Delivery, EndStatus, Entry, Feature, Kind, Op, Phase, Reason, Route, Topic,
};

use crate::REFERENCE;
use crate::support::markdown::{blocks, section, table};
use crate::support::{DEADLINE, World};

/// The first word of each piece of code in `text`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).filter_map(|code| code.split(' ').next())
}

/// What the first column of a section's table names.
fn terms(heading: &str) -> BTreeSet<String> {
    table(section(REFERENCE, heading)).iter().flat_map(|row| words(row[0])).map(str::to_owned).collect()
}

/// Every value of an enum's `tag`, as serde lists them when it meets an unknown one.
fn variants<T: DeserializeOwned>(tag: &str) -> BTreeSet<String> {
    let complaint = serde_json::from_value::<T>(json!({tag: "?"})).err().unwrap().to_string();
    words(&complaint).skip(1).map(str::to_owned).collect()
}

#[track_caller]
fn assert_lists(heading: &str, real: BTreeSet<String>) {
    let listed = terms(heading);
    assert!(listed == real, "{heading} lacks {:?}, and should not have {:?}", &real - &listed, &listed - &real);
}

#[track_caller]
fn assert_names(heading: &str, names: impl IntoIterator<Item = impl AsRef<str>>) {
    let text = section(REFERENCE, heading);
    for name in names {
        assert!(words(text).any(|word| word == name.as_ref()), "{} is missing under {heading}", name.as_ref());
    }
}

fn fields(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().unwrap().keys().filter(|field| !["ok", "error", "warnings"].contains(&field.as_str()))
}

#[test]
fn every_error_code_is_there_with_its_exit_status() {
    let printed = table(section(REFERENCE, "## Error codes"));
    let printed: BTreeSet<_> = printed.iter().map(|row| (row[0].trim_matches('`'), row[1].parse().unwrap())).collect();
    let real: BTreeSet<_> =
        Code::WORDS.iter().map(|word| (*word, word.parse::<Code>().unwrap().exit_status())).collect();
    assert_eq!(printed, real);
    let statuses = table(section(REFERENCE, "## Exit status"));
    for (_, status) in real {
        assert!(statuses.iter().any(|row| row[0] == status.to_string()), "exit status {status} is missing");
    }
}

#[test]
fn every_event_type_and_socket_call_is_there() {
    assert_lists("## Events", variants::<Entry>("type"));
    assert_lists("## Socket protocol", variants::<Op>("op"));
}

#[test]
fn every_command_and_setting_is_there() {
    let root = sidecall::testing::command();
    assert_names("## Commands", root.get_subcommands().map(|verb| verb.get_name()).filter(|name| *name != "help"));
    let flags = root.find_subcommand("set").unwrap().get_opts().map(|flag| format!("--{}", flag.get_long().unwrap()));
    let shared = terms("### Flags that many commands share");
    assert_lists("## Settings", flags.filter(|flag| !shared.contains(flag)).collect());
}

#[test]
fn every_word_that_a_field_can_hold_is_there() {
    assert_names("### Session", Capability::WORDS);
    assert_names(
        "### Turn",
        [Delivery::WORDS, EndStatus::WORDS, Context::WORDS, Route::WORDS, Decider::WORDS].concat(),
    );
    assert_names("### Cancellation", Phase::WORDS);
    assert_names("### Inspection", Topic::WORDS);
    assert_names("### Reasons", Reason::WORDS);
    assert_names("## Upgrades", Feature::WORDS);
    let kinds = table(include_str!("../../docs/rules.md")).into_iter().flat_map(|row| words(row[0]));
    assert!(BTreeSet::from_iter(kinds).is_superset(&Kind::WORDS.iter().copied().collect()));
}

#[test]
fn every_field_that_is_printed_is_there() {
    let world = World::new();
    let session = world.ok("launch a --provider demo");
    assert_eq!(terms("### Session"), fields(&session).cloned().collect());
    let turn = world.run("prompt a run").fails(10, "waiting");
    assert_eq!(terms("### Turn"), fields(&turn).cloned().collect());
    assert_names("### Request", fields(&turn["requests"][0]));
    let denied = world.ok(format!("approve a {} --deny", turn.request()));
    assert_names("### Turn", fields(&denied["denied"][0]).chain(fields(&denied["usage"])));
    let question = &world.run("prompt a ask")["requests"][0];
    assert_names("### Request", fields(question).chain(fields(&question["questions"][0])));
    assert_names("### Cancellation", fields(&world.ok("cancel a --key k")));
    assert_names("### Inspection", fields(&world.ok("inspect a history")["history"][0]));

    let rows = table(section(REFERENCE, "## Events"));
    for event in world.events("a") {
        let row = rows.iter().find(|row| words(row[0]).any(|word| event["type"] == word)).unwrap();
        for field in fields(&event).filter(|field| !["seq", "at", "turn", "type"].contains(&field.as_str())) {
            assert!(words(row[1]).any(|word| word == field), "{field} is missing from {row:?}");
        }
    }
}

#[test]
fn the_config_file_is_sound() {
    let world = World::new();
    world.write(world.home().join(".config/sidecall/config.toml"), blocks(section(REFERENCE, "## config.toml"))[0]);
    world
        .ok("launch a --provider demo")
        .has(json!({"settings": {"idle": "2h", "allow": ["read", "shell:cargo test*"]}}));
    world.run("launch b --provider local").fails(2, "invalid_input");
    world.write(world.home().join(".config/sidecall/local.env"), "");
    world.run("launch b --provider local").fails(5, "agent_not_found");
}

#[test]
fn the_call_on_the_socket_is_answered_as_shown() {
    let world = World::new();
    world.ok("launch fix --provider demo");
    let dialogue = blocks(section(REFERENCE, "## Socket protocol"))[0].lines();
    let [greeting, call, event, reply] = dialogue.map(|line| &line[2..]).collect::<Vec<_>>()[..] else { panic!() };
    let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    let socket = UnixStream::connect(world.state().join("sessions/fix/socket")).unwrap();
    socket.set_read_timeout(Some(DEADLINE)).unwrap();
    let mut heard = BufReader::new(&socket).lines().map(|line| parse(&line.unwrap()));
    let real_greeting = heard.next().unwrap();
    assert!(fields(&real_greeting).eq(fields(&parse(greeting))));
    assert_eq!(real_greeting["features"], parse(greeting)["features"]);
    writeln!(&socket, "{call}").unwrap();
    assert!(heard.any(|frame| frame == parse(event)));
    let last = heard.find(|frame| frame.get("reply").is_some()).unwrap();
    for (field, value) in parse(reply)["reply"]["fields"].as_object().unwrap() {
        assert_eq!(&last["reply"]["fields"][field], value);
    }
}
