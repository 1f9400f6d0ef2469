//! What `--worktree` adds to a launch and to a turn, beside the git commands that a person would type for the same.

use std::path::Path;
use std::time::Duration;

use crate::calls::instant_agent;
use crate::support::{World, quote};
use crate::table::{Table, Target};
use crate::timing::{Timed, medians, sidecall};

const FILES: usize = 20_000;
const TARGET: Target = Target::AtMostTimes(1.3);

pub fn worktree(table: &mut Table) {
    let world = repository();
    let (top, own) = (world.cwd(), world.root().join("by-hand"));
    let launch = |name: &str, flags: &str| {
        let line = format!("launch {name} --on-approval allow --command {} {flags}", quote(instant_agent()));
        sidecall(&world, line).check(|new| new["state"] == "idle" && new["branch"].is_null() == flags.is_empty())
    };
    // The status is for the warning about uncommitted changes.
    let add = |branch: &str| {
        git(&world, &top, &["status --porcelain", &format!("worktree add -q -b {branch} {}", quote(&own))])
    };

    let launch_once = |name: &str, flags: &str| {
        let time = launch(name, flags);
        sidecall(&world, format!("rm {name} --force"));
        time
    };
    let mut add_once = |branch: &str| {
        let time = add(branch);
        git(&world, &top, &[&format!("worktree remove {}", quote(&own))]);
        time
    };
    let [with, without, by_hand] =
        medians(15, [&mut |name| launch_once(name, "--worktree"), &mut |name| launch_once(name, ""), &mut add_once]);
    let what = "What `--worktree` adds to a launch, 20,000 files";
    table.time(what, with.saturating_sub(without), ("`git status`, `worktree add`", by_hand), TARGET);

    launch("with", "--worktree");
    launch("without", "");
    add("by-hand");
    let turn = |name: &str, word: &str| {
        sidecall(&world, format!("prompt {name} '[[write 0/0.txt {word}]]'")).check(|turn| {
            turn["text"] == "written" && (turn["changes"]["files"][0]["path"] == "0/0.txt") == (name == "with")
        })
    };
    let mut commit = |word: &str| {
        world.write(own.join("0/0.txt"), word);
        git(&world, &own, &["add -A", "commit -qm turn", "diff --numstat HEAD~ HEAD"])
    };
    let [with, without, by_hand] =
        medians(41, [&mut |word| turn("with", word), &mut |word| turn("without", word), &mut commit]);
    let what = "What it adds to a turn that changes one file";
    table.time(what, with.saturating_sub(without), ("`git add`, `commit`, `diff`", by_hand), TARGET);
}

/// It is packed as a clone would be, and starts no maintenance that would run into the measurements.
fn repository() -> World {
    let world = World::new();
    for file in 0..FILES {
        world.write(format!("{}/{}.txt", file / 100, file % 100), format!("This is file {file}.\n").repeat(50));
    }
    let settings = ["config user.name test", "config user.email test@localhost", "config maintenance.auto false"];
    git(&world, &world.cwd(), &[&["init -qb main"], &settings[..], &["add -A", "commit -qm base", "gc -q"]].concat());
    world
}

/// The time that these commands take together.
fn git(world: &World, directory: &Path, lines: &[&str]) -> Duration {
    let run =
        |line: &&str| Timed::run(world.program("git").current_dir(directory).args(shell_words::split(line).unwrap()));
    lines.iter().map(|line| run(line).time).sum()
}
