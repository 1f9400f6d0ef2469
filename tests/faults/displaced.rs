//! A sidecar whose folder is deleted, moved or replaced leaves, and touches nothing of what has taken its place.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::json;

use crate::session::{Phase, launched, sidecar, stored, tree};
use crate::support::{World, await_gone, eventually, is_alive, signal};

/// Every file's path, inode and content.
fn files(folder: &Path) -> Vec<(PathBuf, u64, Option<Vec<u8>>)> {
    let describe = |path: PathBuf| (path.clone(), path.metadata().unwrap().ino(), fs::read(path).ok());
    let mut files: Vec<_> = tree(folder).into_iter().map(describe).collect();
    files.sort();
    files
}

#[track_caller]
fn shell(world: &World, script: &str) {
    let output = world.bash(&format!("cd \"$SIDECALL_HOME\"; {script}")).output();
    assert!(output.status.success(), "{output:?}");
}

/// The old sidecar is stopped meanwhile, so that it finds the new session in place whenever it looks.
#[test]
fn the_session_that_has_its_name_now_is_untouched() {
    for displace in ["rm -r ../state", "mv ../state ../moved", "rm -r locks sessions"] {
        for is_busy in [false, true] {
            let world = launched("");
            world.prompt("a", "[[stderr old]]").ok();
            let processes = if is_busy { Phase::RunningTool.enter(&world) } else { world.agents_started() };
            let old = sidecar(&world);
            signal(old, Signal::STOP);
            shell(&world, displace);
            let new = world.launch("a", "").pid("sidecar_pid");
            world.write(stored(&world, "scratch/file"), "the new agent's");
            let before = files(&world.state());

            // No event tells an idle sidecar that a folder above its own was moved.
            [Signal::TERM, Signal::CONT].into_iter().for_each(|sent| signal(old, sent));
            processes.into_iter().chain([old]).for_each(await_gone);
            assert_eq!(files(&world.state()), before, "{displace}");
            world.prompt("a", "hello").ok().has(json!({"turn": 1}));
            assert_eq!(sidecar(&world), new);
        }
    }
}

#[test]
fn an_idle_sidecar_leaves_as_soon_as_its_folder_is_deleted() {
    for delete in ["rm -r ../state", "rm -r sessions/a"] {
        let world = launched("--idle never");
        shell(&world, delete);
        eventually("the end of every process", || world.processes().is_empty());
        assert!(!stored(&world, "").exists());
    }
}

#[test]
fn a_sidecar_whose_folder_was_moved_makes_way_for_the_next() {
    for (replace, turn) in [("mv sessions/a old", 1), ("mv sessions/a old; cp -a old sessions/a", 2)] {
        let world = launched("");
        world.prompt("a", "one").ok();
        let old = sidecar(&world);
        shell(&world, replace);
        world.launch("a", "");
        world.prompt("a", "next").ok().has(json!({"turn": turn}));
        await_gone(old);
    }
}

#[test]
fn a_waiting_caller_hears_that_the_journal_has_gone() {
    let world = launched("");
    let caller = world.call("prompt a").arg(Phase::Streaming.script()).spawn();
    Phase::Streaming.reached(&world);
    shell(&world, "rm sessions/a/journal.jsonl");
    assert!(caller.reply().fails(1, "storage_failed").str("error/message").contains("was deleted"));
}

#[test]
fn a_lock_file_that_is_deleted_by_itself_stops_nothing() {
    let world = launched("");
    let old = sidecar(&world);
    shell(&world, "rm -r locks");
    world.prompt("a", "one").ok();
    assert!(is_alive(old));
    world.ok("close a");
    assert!(stored(&world, "snapshot.json").exists() && !stored(&world, "socket").exists());
}

#[test]
fn a_run_removes_neither_the_session_nor_the_branch_of_a_namesake() {
    let world = World::with_repository();
    let run = world
        .call(format!("run --worktree '[[mark {}]] [[hang]]' {}", world.path("begun").display(), world.agent("")))
        .spawn();
    eventually("the turn's start", || world.path("begun").exists());
    let listed = world.ok("list");
    let (name, old) = (listed.str("sessions/0/session"), listed["sessions"][0]["sidecar_pid"].as_u64().unwrap() as u32);
    [run.pid(), old].into_iter().for_each(|pid| signal(pid, Signal::STOP));
    shell(&world, "rm -r ../state");
    world.git("worktree prune");
    world.git(format!("branch -D sidecall/{name}"));
    let new = world.launch(name, "--worktree");

    [old, run.pid()].into_iter().for_each(|pid| signal(pid, Signal::CONT));
    assert_ne!(run.reply().code, 0);
    await_gone(old);
    world.ok(format!("status {name}")).has(json!({"sidecar_pid": new["sidecar_pid"]}));
    assert_eq!(world.branches(), [format!("sidecall/{name}")]);
    world.prompt(name, "hello").ok();
}
