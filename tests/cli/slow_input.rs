//! An input that blocks is bounded by `--timeout` and by Ctrl-C, and by nothing else.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::json;

use crate::launched;
use crate::support::{World, await_some, signal};

const CONFIG: &str = ".config/sidecall/config.toml";

fn make_pipe(world: &World, name: impl AsRef<Path>) -> PathBuf {
    let path = world.write(name, "");
    std::fs::remove_file(&path).unwrap();
    assert!(world.program("mkfifo").arg(&path).status().unwrap().success());
    path
}

/// Waits until the pipe has a reader.
fn writer(pipe: &Path) -> File {
    await_some("a reader", || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(pipe).ok())
}

#[test]
fn the_timeout_bounds_a_pipe_that_has_no_writer_in_every_verb() {
    let world = launched("");
    make_pipe(&world, "pipe");
    let verbs = ["prompt a", "wake a", "compact a", "launch b -p demo", "run -p demo"];
    let inputs = ["--file pipe", "hi --image pipe", "hi --schema pipe"];
    let lines = verbs.iter().flat_map(|verb| inputs.map(|input| format!("{verb} {input}")));
    let lines = lines.chain(["steer a --file pipe".to_owned()]);
    for call in lines.map(|line| world.call(format!("{line} --timeout 0.1")).spawn()).collect::<Vec<_>>() {
        let reply = call.reply().fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
        assert!(reply.str("error/message").contains("before pipe ended"), "{reply}");
    }
    world.ok("list").has(json!({"sessions": [{"session": "a", "last_turn": null}]}));
}

#[test]
fn the_timeout_bounds_a_producer_that_never_ends() {
    let world = launched("");
    let script =
        "trap 'kill $!' EXIT; exec 3< <(echo half; exec sleep 60); sidecall prompt a --timeout 1 --file /dev/fd/3";
    world.bash(script).run().fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
    assert_eq!(world.prompts_received(), [""; 0]);
}

#[test]
fn the_timeout_bounds_a_config_file_that_is_a_pipe() {
    let world = launched("");
    make_pipe(&world, world.home().join(CONFIG));
    for line in ["launch b -p demo", "set a -p mine", "set a --on-limit demo", "list --native -p mine", "doctor"] {
        world.run(format!("{line} --timeout 0.1")).fails(124, "timeout");
    }
    world.run("run hi -p demo --timeout 0.1").fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn a_slow_producer_is_waited_for_and_a_ready_one_needs_no_time() {
    let world = launched("");
    let pipe = make_pipe(&world, "pipe");
    for flags in ["", "--timeout 60"] {
        let call = world.call(format!("prompt a --file pipe {flags}")).spawn();
        writer(&pipe).write_all(b"late").unwrap();
        call.reply().ok().has(json!({"text": "late"}));
    }
    world.write("ready", "[[say ready]]");
    assert_eq!(world.run("prompt a --file ready --timeout 0")["turn"], 3);
}

#[test]
fn ctrl_c_ends_the_wait_and_sends_no_half_of_a_prompt() {
    let world = launched("");
    let pipe = make_pipe(&world, "pipe");
    let call = world.call("prompt a --file pipe").spawn();
    let mut producer = writer(&pipe);
    producer.write_all(b"half").unwrap();
    signal(call.pid(), Signal::INT);
    drop(producer);
    assert_eq!(call.output().status.signal(), Some(libc::SIGINT));
    world.ok("status a").has(json!({"last_turn": null}));

    let config = make_pipe(&world, world.home().join(CONFIG));
    let call = world.call("launch b -p demo").spawn();
    let _producer = writer(&config);
    signal(call.pid(), Signal::INT);
    call.reply().fails(130, "interrupted");
}
