//! What `rm` keeps, what it only foretells, and what it cannot do.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{World, kill};
use crate::{hold, launched};

/// Three sleeping sessions: `a` has two queued turns, `b` a paused one, and `c` none.
fn sleeping() -> World {
    let world = launched("");
    hold(&world, "a", "never");
    for text in ["two", "three"] {
        world.ok(format!("prompt a {text} --no-wait"));
    }
    world.ok("close a --keep --force");
    world.launch("b", "'[[fail 429]]' --on-limit wait --no-wait");
    kill(world.await_pause("b").pid("sidecar_pid"));
    world.launch("c", "");
    world.ok("close c --keep");
    world
}

#[test]
fn by_age_a_session_with_turns_to_run_is_kept_and_named_unless_by_force() {
    let world = sleeping();
    world.ok("rm --older-than 0").has(json!({"removed": ["c"], "warnings": [
        "a was kept: it has 2 queued or paused turns; add --force",
        "b was kept: it has a queued or paused turn; add --force",
    ]}));
    world.ok("status a").has(json!({"state": "asleep", "queued": 2}));
    world.ok("rm --older-than 0 --force").has(json!({"removed": ["a", "b"]}));
}

#[test]
fn by_name_it_goes_and_its_turns_are_mentioned() {
    let removed = json!({"removed": ["a", "c"], "warnings": ["a was removed with 2 queued or paused turns"]});
    assert_eq!(sleeping().ok("rm a c").has(removed).get("dry_run"), None);
}

#[test]
fn a_dry_run_says_what_would_happen_and_changes_nothing() {
    let world = sleeping();
    world.launch("live", "");
    let before = world.ok("list");
    for (line, removed) in [
        ("--older-than 0", json!(["c"])),
        ("--older-than 0 --force", json!(["a", "b", "c", "live"])),
        ("c live nobody --force", json!(["c", "live"])),
    ] {
        world.ok(format!("rm {line} --dry-run")).has(json!({"removed": removed, "dry_run": true}));
    }
    world.ok("rm a --dry-run").has(json!({"warnings": ["a would be removed with 2 queued or paused turns"]}));
    world.run("rm c live --dry-run").fails(4, "session_live").has(json!({"removed": []}));
    world.run("rm nobody --dry-run").fails(3, "unknown_session");
    assert_eq!(world.ok("list").json, before.json);
}

/// A link to itself cannot be read even by root.
#[test]
fn force_does_not_forgive_what_cannot_be_read() {
    for unreadable in ["sessions/a/journal.jsonl", "sessions/a", "sessions"] {
        let world = launched("");
        world.ok("close a");
        let path = world.state().join(unreadable);
        fs::rename(&path, world.root().join("aside")).unwrap();
        symlink(&path, &path).unwrap();
        for line in ["rm a", "rm a --force", "rm a --force --dry-run", "rm --older-than 0 --force"] {
            world.run(line).fails(1, "storage_failed");
        }
        assert!(path.is_symlink());
    }
}

#[test]
fn by_age_one_session_that_cannot_be_read_keeps_no_other() {
    let world = World::new();
    world.launch("b", "");
    let unreadable = world.state().join("sessions/a");
    symlink(&unreadable, &unreadable).unwrap();
    world.run("rm --older-than 0 --force").fails(1, "storage_failed").has(json!({"session": "a", "removed": ["b"]}));
}
