//! A project that has been moved. Each scenario does what the hint of `cwd_missing` says.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use tempfile::TempDir;

use crate::rig::Rig;
use crate::support::{Reply, quote};

/// Returns the folder that now holds the project, and the project's path.
fn move_project(rig: &Rig) -> (TempDir, PathBuf) {
    let holder = tempfile::tempdir_in(rig.cwd().parent().unwrap()).unwrap();
    let moved = holder.path().join("moved");
    fs::rename(rig.cwd(), &moved).unwrap();
    (holder, moved)
}

/// The command at the end of the hint.
fn advice(refused: Reply) -> String {
    refused.fails(5, "cwd_missing").str("error/hint").rsplit(": ").next().unwrap().to_owned()
}

pub fn a_session_goes_on_where_its_directory_has_moved(rig: &Rig) {
    rig.start("--on-approval allow");
    rig.send("[[say before]]").ok();
    let (_holder, moved) = move_project(rig);
    let advice = advice(rig.send("[[say unsent]]")).replace(" NEW ", " t ");
    rig.bash(&advice.replace(" DIR", &format!(" {}", quote(&moved)))).run().ok().has(json!({"cwd": moved}));
    rig.remembers("t", &["before"], &["unsent"]);
    rig.prompt("t", "[[run touch made]]").ok();
    assert!(moved.join("made").exists());
    rig.ok("rm s t --force");
}

pub fn a_conversation_is_adopted_after_its_directory_has_moved(rig: &Rig) {
    let id = rig.vendor.begin(rig, "[[say foreign]]");
    let (_holder, moved) = move_project(rig);
    let adopt = format!("resume s {} --native-id {id} {}", rig.provider(), rig.vendor.adoption_flags());
    let link = advice(rig.run(&adopt)).replace(" DIR ", &format!(" {} ", quote(&moved)));
    assert!(rig.bash(&link).output().status.success());
    // Grok files a conversation under its directory's path, and looks for it nowhere else.
    if rig.vendor.name() == "grok" {
        rig.run(&adopt).fails(5, "conversation_lost");
        fs::remove_file(rig.cwd()).and_then(|()| fs::create_dir(rig.cwd())).unwrap();
        rig.ok(&adopt);
    } else {
        rig.ok(&adopt).has(json!({"cwd": moved}));
    }
    rig.remembers("s", &["foreign"], &[]);
    rig.ok("close s");
}
