//! A journal that is torn or garbled, and caches that are lost.

use std::fs;
use std::ops::Range;

use serde_json::json;

use crate::session::{Phase, await_event, launched, release, send, sidecar, stored};
use crate::support::{Reply, World, await_gone, kill};

/// Session `a` is asleep after the turns `one` and `two`, each sent under its text as the key.
fn two_turns() -> World {
    let world = launched("");
    for text in ["one", "two"] {
        world.ok(format!("prompt a {text} --key {text}"));
    }
    world.ok("close a --keep");
    world
}

#[track_caller]
fn assert_warns(reply: &Reply, word: &str) {
    assert!(reply["warnings"].to_string().contains(word), "{reply}");
}

#[track_caller]
fn assert_history_holds(world: &World) {
    world.ok("wait a:1").has(json!({"text": "one"}));
    world.ok("prompt a two --key two").has(json!({"turn": 2, "replayed": true}));
    world.prompt("a", "three").ok().has(json!({"turn": 3, "context": "resumed"}));
    assert_eq!(world.prompts_received(), ["one", "two", "three"]);
}

/// Where each line is, less its newline.
fn lines(journal: &[u8]) -> Vec<Range<usize>> {
    let ends = (0..journal.len()).filter(|&at| journal[at] == b'\n');
    ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect()
}

fn line_with(journal: &[u8], text: &str) -> Range<usize> {
    lines(journal).into_iter().find(|line| String::from_utf8_lossy(&journal[line.clone()]).contains(text)).unwrap()
}

fn edit_journal(world: &World, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut journal = fs::read(stored(world, "journal.jsonl")).unwrap();
    edit(&mut journal);
    fs::write(stored(world, "journal.jsonl"), journal).unwrap();
}

#[test]
fn a_torn_last_line_is_dropped_and_reported() {
    let world = two_turns();
    edit_journal(&world, |journal| journal.extend(br#"{"seq":99,"at":1,"turn":3,"type":"queu"#));
    assert_warns(&world.ok("status a"), "torn");
    assert_history_holds(&world);
    assert!(world.events("a").iter().any(|event| event["damage"]["kind"] == "torn_tail"));
}

#[test]
fn a_garbled_line_is_kept_skipped_and_reported() {
    let world = two_turns();
    edit_journal(&world, |journal| {
        let start = line_with(journal, r#""turn":1,"type":"accepted""#).start;
        journal[start..][..7].copy_from_slice(b"garbled");
    });
    assert_history_holds(&world);
    assert_warns(&world.ok("status a"), "garbled");
    assert_eq!(world.events("a").iter().filter(|event| event["type"] == "damaged").count(), 1);
    assert!(fs::read_to_string(stored(&world, "journal.jsonl")).unwrap().contains("\ngarbled"));
}

#[test]
fn an_emptied_cache_is_reported_and_rebuilt() {
    for cache in ["snapshot.json", "index"] {
        let world = two_turns();
        fs::write(stored(&world, cache), "").unwrap();
        assert_warns(&world.ok("status a"), cache);
        assert_history_holds(&world);
        world.ok("close a --keep");
        assert_eq!(world.ok("status a").get("warnings"), None);
    }
}

#[test]
fn a_ruined_journal_never_passes_for_a_new_session_and_can_be_removed() {
    let world = two_turns();
    edit_journal(&world, Vec::clear);
    for line in ["status a".to_owned(), "prompt a hello".to_owned(), format!("launch a {}", world.agent(""))] {
        world.run(line).fails(1, "storage_failed");
    }
    assert_eq!(world.agents_started().len(), 1);
    world.ok("rm a");
}

#[test]
fn a_journal_deleted_under_its_sidecar_stops_the_agent_and_acknowledges_nothing() {
    let world = launched("");
    let processes = Phase::RunningTool.enter(&world);
    fs::remove_dir_all(world.state()).unwrap();
    world.run("prompt a unsaved").fails(3, "unknown_session").has(json!({"delivery": "not_dispatched"}));
    release(&world);
    processes.into_iter().for_each(await_gone);
}

/// The lines that say a turn was dispatched may be the very ones that are gone.
#[test]
fn whatever_stretch_of_the_journal_is_wiped_out_no_turn_is_sent_again() {
    let world = launched("");
    send(&world, "[[gate go]]");
    ["two", "three", "[[say four]] [[mark begun]] [[hang]]"].iter().for_each(|text| send(&world, text));
    release(&world);
    Phase::Streaming.reached(&world);
    kill(sidecar(&world));
    let (sent, whole) = (world.prompts_received(), fs::read(stored(&world, "journal.jsonl")).unwrap());
    let lines = lines(&whole);
    let from = lines.iter().position(|line| *line == line_with(&whole, "say four")).unwrap() + 1;
    for (first, last) in (from..lines.len()).flat_map(|first| [0, 2, 4, 99].map(|more| (first, first + more))) {
        let wiped = lines[first].start..lines[last.min(lines.len() - 1)].end;
        edit_journal(&world, |journal| {
            journal.clone_from(&whole);
            journal[wiped].fill(0);
        });
        ["snapshot.json", "index"].iter().for_each(|cache| drop(fs::remove_file(stored(&world, cache))));
        let turn = world.ok("prompt a next --timeout 20").has(json!({"turn": 5}));
        assert_warns(&turn, "garbled");
        world.ok("close a --keep");
        let again: Vec<_> = world.prompts_received().split_off(sent.len());
        assert!(again.iter().all(|text| text == "next"), "lines {first} to {last}: {again:?}");
    }
}

#[test]
fn a_queue_is_kept_where_later_lines_show_that_the_damage_hid_nothing() {
    let world = launched("");
    Phase::Streaming.enter(&world);
    send(&world, "kept");
    world.ok("close a --keep --force");
    edit_journal(&world, |journal| {
        let line = line_with(journal, "cancelling");
        journal[line].fill(0);
    });
    world.ok("wait a:2").has(json!({"text": "kept"}));
}

#[test]
fn a_queued_turn_whose_sending_the_damage_may_hide_is_lost_and_keeps_its_key() {
    let world = launched("");
    world.ok("prompt a '[[hang]]' --key k --no-wait");
    await_event(&world, "dispatched");
    kill(sidecar(&world));
    edit_journal(&world, |journal| {
        let line = line_with(journal, "dispatched");
        journal[line].fill(0);
    });
    let lost = json!({"turn": 1, "delivery": "unknown", "replayed": true});
    world.run("prompt a '[[hang]]' --key k").fails(6, "lost").has(lost);
}
