//! Whenever a `run` is killed, its session goes by the end of the next `run`.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;

use crate::session::tree;
use crate::support::{Running, World, eventually, kill, quote, signal};

const RUN: &str = "run 'echo hi' --provider demo";

/// Starts a `run` that stays in its turn until the file `go` exists. Returns it with its session's status.
fn held_run(world: &World, flags: &str, script: &str) -> (Running, serde_json::Value) {
    let [begun, go] = ["begun", "go"].map(|name| world.path(name));
    let script = format!("{script} [[mark {}]] [[gate {}]] [[say through]]", begun.display(), go.display());
    let run = world.call(format!("run {} {flags} {}", quote(script), world.agent(""))).spawn();
    eventually("the turn's start", || begun.exists());
    (run, world.ok("list")["sessions"][0].clone())
}

fn sidecar(status: &serde_json::Value) -> u32 {
    status["sidecar_pid"].as_u64().unwrap().try_into().unwrap()
}

/// The delays only spread the signals over the life of a `run`, and nothing depends on where they land.
#[test]
fn a_signal_at_any_moment_leaves_nothing_after_the_next_run() {
    let world = World::new();
    let start = Instant::now();
    world.ok(RUN);
    let life = start.elapsed().min(Duration::from_millis(200));
    for step in 0..45 {
        let run = world.call(RUN).spawn();
        std::thread::sleep(life * step / 45);
        signal(run.pid(), [Signal::TERM, Signal::HUP, Signal::KILL][step as usize % 3]);
        run.output();
    }
    world.ok(RUN);
    world.ok("list").has(json!({"sessions": []}));
    eventually("the end of every process", || world.processes().is_empty());
    assert_eq!(world.state().join("runs").read_dir().unwrap().count(), 0);
}

#[test]
fn a_run_that_dies_with_its_sidecar_is_removed_with_its_processes() {
    let world = World::new();
    let (run, status) = held_run(&world, "", "[[daemon pid]]");
    signal(run.pid(), Signal::STOP);
    kill(sidecar(&status));
    drop(run);
    world.ok("list").has(json!({"sessions": [{"state": "asleep"}]}));

    assert_eq!(world.ok(RUN).get("warnings"), None);
    assert_eq!(world.processes(), []);
    let files: Vec<_> = tree(&world.state()).into_iter().filter(|path| !path.is_dir()).collect();
    assert!(files.iter().all(|file| file.extension().is_some_and(|it| it == "conversation")), "{files:?}");
}

#[test]
fn a_living_run_keeps_its_session_even_while_it_is_stopped_and_has_no_sidecar() {
    let world = World::new();
    let (run, status) = held_run(&world, "", "");
    let unchanged = json!({"sessions": [{"session": status["session"]}]});
    world.ok(RUN);
    world.ok("list").has(unchanged.clone());
    signal(run.pid(), Signal::STOP);
    kill(sidecar(&status));
    world.ok(RUN);
    world.ok("list").has(unchanged);
    signal(run.pid(), Signal::CONT);
    run.reply().fails(6, "lost");
    world.ok("list").has(json!({"sessions": []}));
}

#[test]
fn the_work_of_a_killed_run_is_kept_on_its_branch() {
    let world = World::with_repository();
    let (run, status) = held_run(&world, "--worktree", "[[exec echo precious >work]]");
    signal(run.pid(), Signal::STOP);
    kill(sidecar(&status));
    drop(run);

    let (next, branch) = (world.ok(RUN), status["branch"].as_str().unwrap());
    assert!(next.str("warnings/0").contains(&format!("kept the branch {branch}")), "{next}");
    assert_eq!(world.git(format!("show {branch}:work")), "precious");
    world.ok("list").has(json!({"sessions": []}));
    world.assert_no_worktree();
}

#[test]
fn a_session_that_has_taken_a_killed_runs_name_stays() {
    let world = World::new();
    let (run, status) = held_run(&world, "", "");
    drop(run);
    eventually("the end of every process", || world.processes().is_empty());
    world.launch(status["session"].as_str().unwrap(), "");
    world.ok(RUN);
    world.ok("list").has(json!({"sessions": [{"state": "idle"}]}));
}
