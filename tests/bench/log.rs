//! Whether a long past costs `log` anything: one turn of 10,000 beside a new session's, and the memory for all of them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::calls::warm_session;
use crate::memory::mebibytes;
use crate::support::World;
use crate::table::{Table, Target};
use crate::timing::{medians, sidecall};

const TURNS: usize = 10_000;
/// The last turns are queued behind one that is held, so that their prompts lie far from their work.
const QUEUED: usize = 900;

pub fn log(table: &mut Table) {
    let world = World::new();
    warm_session(&world, "old");
    for turn in 2..=TURNS {
        match TURNS - turn {
            QUEUED => sidecall(&world, "prompt old '[[gate go]] [[say first]]' --no-wait"),
            ..QUEUED => sidecall(&world, "prompt old first --no-wait"),
            _ => sidecall(&world, "prompt old first"),
        };
    }
    world.write("go", "");
    sidecall(&world, "wait old").answers("first");
    warm_session(&world, "new");

    let one = |name: &str, turn: usize| {
        let log = sidecall(&world, format!("log {name}:{turn}"));
        assert!(log.stdout.starts_with(&format!("Turn {turn},")) && log.stdout.contains("│ first\n= completed"));
        log.time
    };
    for (what, turn) in [("`log NAME:1` after 10,000 turns", 1), ("The same for the last, queued behind 900", TURNS)] {
        let [old, new] = medians(500, [&mut |_| one("old", turn), &mut |_| one("new", 1)]);
        table.time(what, old, ("new session", new), Target::AtMostTimes(1.3));
    }
    let new = peak(&world, "new", 1);
    table.memory(
        "Peak of a whole `log` of 10,000 turns",
        peak(&world, "old", TURNS),
        Some(("one turn", new)),
        Some(new.ceil() + 1.0),
    );
}

/// `--follow` keeps the process there to be measured once it has printed all.
fn peak(world: &World, name: &str, turns: usize) -> f64 {
    let mut command = world.program(crate::support::SIDECALL);
    let mut child =
        command.args(["log", name, "--follow"]).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().filter(|line| line.starts_with("= completed")).take(turns).count(), turns);
    let peak = mebibytes(child.id(), "VmHWM");
    // It ends when its reader leaves.
    drop(lines);
    assert!(child.wait().unwrap().success());
    peak
}
