//! A long history costs neither the sidecar nor the caller memory, and its reader holds up no turn.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::session::{Phase, launched, release, sidecar, stored};
use crate::support::{SIDECALL, World, peak_memory_mib};

const TURNS: usize = 48;
const ANSWER_BYTES: usize = 1 << 20;
/// What a process may take beyond a sidecar that has done nothing. It is well below the size of the history.
const MORE_MIB: usize = 20;

/// Leaves a turn running after the long ones.
fn fill_history(world: &World) {
    for _ in 0..TURNS {
        world.ok(format!("prompt a '[[line {ANSWER_BYTES}]]' --no-wait"));
    }
    world.ok("wait a");
    Phase::Dispatched.enter(world);
}

#[track_caller]
fn assert_is_whole(history: &Value) {
    let lengths = history.as_array().unwrap().iter().map(|turn| turn["text"].as_str().unwrap().len());
    assert_eq!(lengths.take(TURNS).collect::<Vec<_>>(), [ANSWER_BYTES; TURNS]);
}

#[test]
fn every_way_to_read_it_takes_flat_memory_and_a_slow_reader_holds_up_nobody() {
    let world = launched("");
    let most = peak_memory_mib(sidecar(&world)) + MORE_MIB;
    fill_history(&world);
    let mut caller = world.program(SIDECALL).args(["inspect", "a", "history"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut printed) = (caller.stdout.take().unwrap(), Vec::new());
    stdout.by_ref().take(((TURNS - 1) * ANSWER_BYTES) as u64).read_to_end(&mut printed).unwrap();
    let peak = peak_memory_mib(caller.id());
    assert!(peak < most, "the caller took {peak} MiB");

    // A caller of 0.1.0 asks the sidecar.
    let mut socket = BufReader::new(UnixStream::connect(stored(&world, "socket")).unwrap());
    socket.skip_until(b'\n').unwrap();
    writeln!(socket.get_mut(), "{}", json!({"v": 1, "id": "old", "op": "inspect", "subject": "history"})).unwrap();
    socket.fill_buf().unwrap();

    release(&world);
    world.prompt("a", "next").ok();

    stdout.read_to_end(&mut printed).unwrap();
    assert!(caller.wait().unwrap().success());
    let printed: Value = serde_json::from_slice(&printed).unwrap();
    assert_is_whole(&printed["history"]);
    assert_eq!(printed["history"][TURNS]["status"], "running");
    let frame: Value = serde_json::from_reader(socket).unwrap();
    assert_eq!((&frame["id"], &frame["reply"]["fields"]["session"]), (&json!("old"), &json!("a")));
    assert_is_whole(&frame["reply"]["fields"]["history"]);

    let names: String = (1..=TURNS).map(|turn| format!(" a:{turn}")).collect();
    assert_is_whole(&world.ok(format!("wait --all{names}"))["turns"]);
    world.ok("launch copy --fork a");
    world.ok("prompt a '[[say told]]' --context handoff");
    let peak = peak_memory_mib(sidecar(&world));
    assert!(peak < most, "the sidecar took {peak} MiB");

    world.ok("close a --keep");
    for cache in ["snapshot.json", "index"] {
        std::fs::remove_file(stored(&world, cache)).unwrap();
    }
    world.prompt("a", "again").ok();
    let peak = peak_memory_mib(sidecar(&world));
    assert!(peak < most, "rebuilding the caches took {peak} MiB");
}

#[test]
fn it_is_printed_as_one_object_or_as_text() {
    let world = launched("");
    let printed = |flags: &str| String::from_utf8(world.call(format!("inspect a history {flags}")).output().stdout);
    assert_eq!(printed("").unwrap(), "{\"ok\":true,\"session\":\"a\",\"history\":[]}\n");
    world.prompt("a", "one\n[[say \"1\"]]").ok();
    world.prompt("a", "[[fail]]");
    let json = printed("").unwrap();
    assert_eq!(format!("{}\n", serde_json::from_str::<Value>(&json).unwrap()), json);
    let text = "==> turn 1, completed <==\n> one\n> [[say \"1\"]]\n\"1\"\n==> turn 2, failed <==\n> [[fail]]\n";
    assert_eq!(printed("--format text").unwrap(), text);
    world.run("inspect b history").fails(3, "unknown_session").has(json!({"session": "b"}));
}
