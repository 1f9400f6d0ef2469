//! Env files, held against what the real Docker Compose reads. Its `config` needs no engine.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::printed;
use crate::support::World;

/// Pieces that may stand anywhere in a value of any kind.
const PIECES: [&str; 30] = [
    "a",
    "é",
    "b c",
    "1",
    "/",
    "=",
    ":",
    "x#y",
    "`id`",
    "$(id)",
    "$ ",
    "$$",
    "$1",
    "{k:[1]}",
    r"\n",
    r"\t",
    r"\\",
    r"\U",
    r"\0101",
    "$SET.",
    "$NOPE.",
    "${SET}",
    "${V_0}",
    "${NOPE:-d e}",
    "${EMPTY-d}",
    "${EMPTY:-d}",
    "${SET:+${SET}}",
    "${EMPTY+f}",
    "${SET:?g}",
    "${NOPE:-${NOPE:-$SET}}",
];

fn entry() -> impl Strategy<Value = String> {
    let value = prop::collection::vec(select(&PIECES[..]), 1..5).prop_map(|pieces| pieces.concat());
    let forms =
        ["=§", " = § # why", ": §", "=it's \"§\"", "='§'", r"='§\'s' # why", "=\"§\"", r#"="\"§\$SET'""#, "=\"§\n#\""];
    (select(forms.to_vec()), value).prop_map(|(form, value)| form.replace('§', &value))
}

#[test]
fn an_agent_gets_what_compose_reads() {
    let mut world = World::new();
    world.set_env("SET", "old");
    world.set_env("EMPTY", "");
    world.set_env("V_PASSED", "on");
    let entries = prop::collection::vec(entry(), 600).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let lines: String = entries.iter().enumerate().map(|(n, entry)| format!("V_{}{entry}\n", n + 1)).collect();
    world.write("test.env", format!("# note\nexport V_0=first\nV_PASSED\n{lines}"));
    world.write("compose.yaml", "services:\n  s: {image: none, env_file: [test.env]}\n");

    let compose = std::env::var_os("SIDECALL_TEST_COMPOSE").expect("tests/system.sh names the program");
    let config = printed(world.program(compose).args(["config", "--format", "json"]).output().unwrap(), 0);
    let config: Value = serde_json::from_str(&config).unwrap();
    world.launch("a", "--env-file test.env");
    world.prompt("a", "[[exec env -0 >seen]]").ok();
    let seen = world.read("seen").unwrap();
    let seen: BTreeMap<_, _> = seen.split('\0').filter_map(|pair| pair.split_once('=')).collect();

    let expected = config["services"]["s"]["environment"].as_object().unwrap();
    assert_eq!(expected.len(), entries.len() + 2);
    for (name, value) in expected {
        // `config` prints a file that Compose could read again, so it doubles each `$`.
        let value = value.as_str().unwrap().replace("$$", "$");
        assert_eq!(seen[name.as_str()], value, "{:?}", lines.lines().find(|line| line.starts_with(name.as_str())));
    }
}
