//! What is left on a real screen, under a shell with job control. `tests/cli/terminal.rs` has the dialogues byte by byte.

use serde_json::json;

use crate::support::World;
use crate::tmux::{BASH, Tmux};
use crate::workstation;

const STATUS_LINE: &str = r"^\[\d+s\] ";

fn launched() -> World {
    let world = workstation();
    world.ok("launch a");
    world
}

/// What the last command left between its own line and the next prompt.
#[track_caller]
fn result(tmux: &Tmux) -> Vec<String> {
    let screen = tmux.shows(r"^\$ .+\n(.*\n)*\$\z");
    let (_, last) = screen.rsplit_once("$ ").unwrap();
    last.lines().skip(1).filter(|line| *line != "$").map(str::to_owned).collect()
}

#[test]
fn the_answer_streams_and_the_status_line_counts_and_leaves_no_trace() {
    let world = launched();
    // Far wider than the screen, where a line that wrapped could not be taken back.
    let tool = format!("until test -e tool; do sleep 0.1; done # {}", "wide ".repeat(30));
    world.write("task", format!("[[say first]] [[gate gate]] [[exec {tool}]] [[say , last]]"));
    let tmux = Tmux::start(&world, BASH, 50);
    tmux.enters("sidecall prompt a -f task --format text").shows(r"^first\z");
    world.write("gate", "");
    let running = tmux.shows(&format!(r"{STATUS_LINE}Shell: until .*…\z"));
    let seconds = running.rsplit_once('[').unwrap().1.split_once('s').unwrap().0.parse::<u32>().unwrap();
    tmux.shows(&format!(
        r"^\[({})s\] Shell",
        (seconds + 1..60).map(|later| later.to_string()).collect::<Vec<_>>().join("|")
    ));
    world.write("tool", "");
    assert_eq!(result(&tmux), ["first", "• Shell: until test -e tool; do sleep 0.1; done …", "result: , last"]);
}

#[test]
fn an_edit_is_a_diff_in_colour_unless_no_color_is_set() {
    for (variable, coloured) in [("", true), ("NO_COLOR=1", false)] {
        let world = launched();
        world.write("notes", "old");
        let tmux = Tmux::start(&world, BASH, 120);
        tmux.enters(&format!("{variable} sidecall prompt a '[[write notes new]]' --format text"));
        tmux.shows(r"^  │ -old$(\n.*)*\n  │ \+new$(\n.*)*\nAllow all \d lines\?.*\z");
        let screen = tmux.colours();
        assert_eq!(screen.contains("\x1b[31m-old") && screen.contains("\x1b[32m+new"), coloured, "{screen:?}");
        assert_eq!(screen.contains('\x1b'), coloured, "{screen:?}");
        assert_eq!(result(tmux.enters("y")).last().unwrap(), "written");
        assert_eq!(world.read("notes").unwrap(), "new");
    }
}

#[test]
fn a_question_is_asked_again_until_the_answer_fits() {
    let world = workstation();
    let tmux = Tmux::start(&world, BASH, 80);
    tmux.enters("sidecall run ask --provider demo --format text").shows(r"^  2\. Blue\nA number.*:\z");
    tmux.enters("7").shows(r": 7\nA number.*:\z");
    assert_eq!(result(tmux.enters("2")).last().unwrap(), "You chose Blue.");
}

#[test]
fn ctrl_z_leaves_the_turn_running_and_ctrl_c_cancels_it() {
    let world = launched();
    let tmux = Tmux::start(&world, BASH, 120);
    tmux.enters("sidecall prompt a '[[exec sleep 600]]' --format text").shows(STATUS_LINE);
    tmux.types("\x1a").shows(r"Stopped.*\n\$\z");
    world.ok("status a").has(json!({"state": "running"}));
    tmux.enters("clear; fg").shows(&format!(r"\Asidecall prompt.*\n{STATUS_LINE}"));
    tmux.types("\x03").shows(r"error \(interrupted\)(.*\n)+\$\z");
    tmux.enters("echo status $?").shows("^status 130$");
    world.run("wait a").fails(7, "cancelled");
    assert!(!world.processes().iter().any(|(_, command)| command.starts_with("sleep 600")));
}

#[test]
fn a_pipe_gets_json_and_nobody_is_asked() {
    let world = launched();
    let tmux = Tmux::start(&world, BASH, 120);
    tmux.enters("sidecall prompt a '[[say hi]] [[stall 0.6]] [[run true]]' | jq -r .status");
    assert_eq!(result(&tmux), ["waiting"]);
}

#[test]
fn escapes_cannot_clear_the_screen_retitle_it_or_hide_a_command() {
    let world = launched();
    world.write("task", "[[say \x1b]2;taken\x07\x1b[2J\x1b[H]] [[run touch x #\r\x1b[2Kecho safe]]");
    let tmux = Tmux::start(&world, BASH, 120);
    let title = || tmux.run(&["display-message", "-p", "#{pane_title}"]);
    let before = title();
    let screen = tmux.enters("sidecall prompt a -f task").shows("^Allow it");
    assert!(screen.starts_with("$ sidecall prompt"), "{screen}");
    assert!(screen.contains(r"│ touch x #\r\u{1b}[2Kecho safe"), "{screen}");
    assert_eq!(title(), before);
}

#[test]
fn the_list_is_a_table_that_shows_what_waits() {
    let world = launched();
    let turn = world.run("launch deploy '[[run make deploy]]'").fails(10, "waiting");
    let tmux = Tmux::start(&world, BASH, 160);
    let [heading, idle, waiting] = &result(tmux.enters("sidecall list --format text"))[..] else { panic!() };
    let under = |title: &str, row: &str| row[heading.find(title).unwrap()..].to_owned();
    assert!(under("STATE", idle).starts_with("idle ") && under("STATE", waiting).starts_with("waiting "));
    assert_eq!(under("NEEDS", waiting), format!("request {} make deploy", turn.request()));
}
