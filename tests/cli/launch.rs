//! A session's life: launch, sleep, resume, fork and close.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Call, SIDECALL, World, is_alive};
use crate::{hold, launched};

#[test]
fn the_demo_needs_nothing_installed_and_remembers_across_a_close() {
    let world = World::new();
    world.run("launch a").fails(5, "agent_not_found");
    world.ok("launch a 'remember the milk' --provider demo").has(json!({"turn": 1, "status": "completed"}));
    world.ok("close a").has(json!({"state": "closed", "sidecar_pid": null, "agent_pid": null}));
    assert_eq!(world.processes(), []);
    for verb in ["prompt", "wake"] {
        world.run(format!("{verb} a recall")).fails(4, "session_closed").has(json!({"delivery": "not_dispatched"}));
    }
    world.ok("resume a").has(json!({"state": "idle"}));
    world.prompt("a", "recall").ok().has(json!({"text": "the milk", "context": "resumed"}));
}

#[test]
fn launching_again_reuses_the_agent_but_only_in_its_own_directory() {
    let world = launched("");
    symlink(world.cwd(), world.home().join("link")).unwrap();
    world.launch("a", "--cwd ../home/link");
    assert_eq!(world.agents_started().len(), 1);
    world.call("launch a").dir(world.home()).run().fails(4, "cwd_mismatch");
    world.call("prompt a [[cwd]]").dir(world.home()).run().ok().has(json!({"text": world.cwd()}));
    world.run("launch b --provider demo --cwd missing").fails(2, "invalid_input");
}

#[test]
fn a_failed_first_start_leaves_nothing() {
    let world = World::new();
    let failed = world.run(format!("launch a hi {}", world.agent("--start-error broken"))).fails(5, "start_failed");
    assert!(failed.has(json!({"delivery": "not_dispatched"})).str("error/message").contains("broken"));
    world.ok("list").has(json!({"sessions": []}));
    world.run("launch a --command no-such-program").fails(5, "agent_not_found");
    let logged_out = world.run(format!("launch a {}", world.agent("--logged-out"))).fails(5, "auth_required");
    assert!(!logged_out.str("error/hint").contains("sidecall set a"), "{logged_out}");
    world.ok("launch a --provider demo");
}

#[test]
fn an_agent_that_never_exits_is_still_gone_after_close() {
    let world = World::new();
    let agent = world.ok(format!("launch a {}", world.agent("--linger"))).pid("agent_pid");
    world.prompt("a", "hi").ok();
    world.ok("close a");
    assert!(!is_alive(agent) && world.processes().is_empty());
}

#[test]
fn close_lets_the_running_turn_end_and_drops_the_queue() {
    let world = launched("");
    hold(&world, "a", "gate");
    world.ok("prompt a second --no-wait");
    world.run("close a --timeout 0.1").fails(124, "timeout");
    let closing = world.call("close a").spawn();
    world.write("gate", "");
    closing.reply().ok().has(json!({"state": "closed", "queued": 0}));
    world.ok("wait a:1").has(json!({"text": "through"}));
    world.run("wait a:2").fails(7, "cancelled").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn close_with_keep_leaves_the_queue_for_resume() {
    let world = launched("");
    hold(&world, "a", "never");
    world.ok("prompt a second --no-wait");
    world.ok("close a --force --keep").has(json!({"state": "asleep", "queued": 1}));
    world.run("wait a --timeout 0").fails(124, "timeout").has(json!({"status": "queued"}));
    for line in ["status a", "list", "inspect a history", "inspect a diagnostics"] {
        world.ok(line);
    }
    assert_eq!(world.processes(), []);
    world.ok("resume a");
    world.ok("wait a").has(json!({"turn": 2, "text": "second"}));
}

#[test]
fn an_idle_session_sleeps_and_the_next_prompt_revives_it() {
    let world = launched("");
    world.ok("prompt a '[[say one]]' --idle 0.05");
    world.await_state("a", "asleep");
    world.prompt("a", "[[recall]]").ok().has(json!({"text": "[[say one]] | [[recall]]", "context": "resumed"}));
}

#[test]
fn a_conversation_that_cannot_be_resumed_is_never_replaced_in_silence() {
    for flags in ["--resume refuses", "--resume other-id"] {
        let world = launched("");
        world.prompt("a", "[[say one]]").ok();
        let id = world.ok("close a --keep")["native_id"].clone();
        world.set_agent_flags(flags);
        world.prompt("a", "two").fails(5, "conversation_lost").has(json!({"delivery": "not_dispatched"}));
        world.run("resume a").fails(5, "conversation_lost");
        world.ok("status a").has(json!({"native_id": id}));
        let handed = world.ok("prompt a [[recall]] --context handoff").has(json!({"context": "handoff"}));
        assert!(handed.str("text").starts_with("[[say one]]"), "{handed}");
    }
}

#[test]
fn racing_launches_make_one_sidecar_and_one_agent() {
    let world = World::new();
    let racers: Vec<_> = (0..20).map(|_| world.call(format!("launch a {}", world.agent(""))).spawn()).collect();
    let mut sidecars: Vec<_> = racers.into_iter().map(|racer| racer.reply().ok().pid("sidecar_pid")).collect();
    sidecars.dedup();
    assert_eq!((sidecars.len(), world.agents_started().len(), world.processes().len()), (1, 1, 2));
}

#[test]
fn a_session_answers_under_crons_environment() {
    let world = World::new();
    symlink(crate::support::lab(), world.write("../home/bin/keep", "").with_file_name("my-agent")).unwrap();
    let bare = |line: &str| {
        let mut command = world.program(SIDECALL);
        command.env_remove("SIDECALL_HOME").env_remove("XDG_CONFIG_HOME").args(shell_words::split(line).unwrap());
        Call::new(command)
    };
    let login_path = format!("{}/bin:/usr/bin:/bin", world.home().display());
    bare("launch a --command 'my-agent acp'").env("PATH", login_path).env("XDG_RUNTIME_DIR", world.root()).run().ok();
    for context in ["fresh", "resumed"] {
        bare("prompt a hi").dir("/").run().ok().has(json!({"context": context}));
        bare("close a --keep").run().ok();
    }
}

#[test]
fn the_sidecar_keeps_no_pipe_or_lock_of_its_caller() {
    let world = World::new();
    let lock = std::fs::File::create(world.path("lock")).unwrap();
    lock.lock().unwrap();
    world.bash("sidecall launch a --provider demo 2>&1 9<&0 | cat").stdin(lock).run().ok();
    // Another test's child may hold a copy for the instant between its fork and its exec.
    crate::support::eventually("a free lock", || std::fs::File::open(world.path("lock")).unwrap().try_lock().is_ok());
    world.ok("status a").has(json!({"state": "idle"}));
}

#[test]
fn a_long_state_path_and_the_longest_name_work() {
    let mut world = World::new();
    world.set_env("SIDECALL_HOME", world.root().join("s".repeat(200)));
    let name = "n".repeat(64);
    world.launch(&name, "");
    world.prompt(&name, "hi").ok();
}

#[test]
fn a_fork_has_the_history_and_then_goes_its_own_way() {
    for flags in ["", "--bare"] {
        let world = World::new();
        world.ok(format!("launch a '[[say one]]' {}", world.agent(flags)));
        world.call("launch b --fork a").dir(world.home()).run().ok().has(json!({"cwd": world.cwd()}));
        assert!(world.prompt("b", "[[recall]]").ok().str("text").starts_with("[[say one]]"));
        world.prompt("a", "[[recall]]").ok().has(json!({"text": "[[say one]] | [[recall]]"}));
        world.ok("launch b --fork a");
        world.run("launch a --fork b").fails(4, "session_exists");
        world.run("launch c --fork nobody").fails(3, "unknown_session");
    }
}
