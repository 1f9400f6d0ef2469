//! `attach` and `wake --if-held` where things go wrong, with a script in the place of Claude Code's client. The real
//! clients are in `tests/real`.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{World, await_gone, await_pid, is_alive, kill, signal};
use crate::tmux::{BASH, Tmux};
use crate::workstation;

const ID: &str = "5e55104e-0000-4000-8000-000000000002";

/// As a client it holds the conversation, ignores polite signals, and runs each line that is typed. As an agent it
/// fails to start, which shows that a queued turn has gone on.
const CLAUDE: &str = r#"
[ "$1" = -p ] && { echo 'started as an agent' >&2; exit 1; }
trap '' HUP TERM INT
echo "{\"pid\":$$,\"sessionId\":\"$ID\"}" > ~/.claude/sessions/$$.json
echo $$ > client.pid
echo "client of $SIDECALL_SESSION"
while :; do if read -r line; then eval "$line"; else sleep 1; fi; done"#;

fn conversation() -> World {
    let mut world = workstation();
    let claude = world.write_script(world.home().join("bin/claude"), CLAUDE);
    world.set_env("SIDECALL_CLAUDE_BIN", claude);
    world.set_env("ID", ID);
    let first = json!({"type": "user", "cwd": world.cwd(), "message": {"content": "hello"}});
    world.write(world.home().join(format!(".claude/projects/project/{ID}.jsonl")), format!("{first}\n"));
    world.write(world.home().join(".claude/sessions/.keep"), "");
    world
}

/// The session `s` on that conversation, attached at a terminal, and the client's pid.
fn attached(world: &World) -> (Tmux<'_>, u32) {
    attached_after(world, ":")
}

fn attached_after<'a>(world: &'a World, setup: &str) -> (Tmux<'a>, u32) {
    world.run(format!("wake s hi --provider claude --native-id {ID}")).fails(5, "start_failed");
    let terminal = Tmux::start(world, BASH, 120);
    terminal
        .enters(&format!("sh -c '{setup}; echo $$ > attach.pid; exec sidecall attach s'; echo \"exit $?\""))
        .shows("^client of s$");
    world.ok("status s").has(json!({"attached": true}));
    let queued = world.ok("prompt s later --no-wait").has(json!({"status": "queued"}));
    assert!(queued.str("warnings/0").contains("open in the agent's own client"), "{queued}");
    (terminal, await_pid(&world.path("client.pid")))
}

#[track_caller]
fn assert_queue_goes_on(world: &World) {
    assert!(world.run("wait s").fails(5, "start_failed").str("error/message").contains("started as an agent"));
    world.ok("status s").has(json!({"attached": false, "held_by": null}));
}

#[test]
fn a_client_that_fails_is_reported_and_frees_the_session() {
    let world = conversation();
    let (terminal, _) = attached(&world);
    // Ctrl-C is the client's business.
    for round in 0..3 {
        terminal.types("\x03").enters(&format!("echo still $(({round}))")).shows(&format!("^still {round}$"));
    }
    terminal.enters("exit 3").shows("exited with status 3(?s:.*)^exit 1$");
    let log = String::from_utf8(world.call("log s").output().stdout).unwrap();
    assert!(log.contains("\n  attached ") && log.contains("\n  released "), "{log}");
    assert_queue_goes_on(&world);
}

#[test]
fn a_client_that_ignores_signals_does_not_outlast_its_caller_or_its_terminal() {
    for (closes_terminal, setup) in [(false, ":"), (true, ":"), (true, r#"trap "" HUP"#)] {
        let world = conversation();
        let (terminal, client) = attached_after(&world, setup);
        if closes_terminal {
            terminal.hang_up()
        } else {
            signal(await_pid(&world.path("attach.pid")), Signal::KILL)
        }
        await_gone(client);
        assert_queue_goes_on(&world);
    }
}

#[test]
fn the_person_and_the_queue_outlast_the_sidecar() {
    let world = conversation();
    let (terminal, client) = attached(&world);
    kill(world.ok("status s").pid("sidecar_pid"));
    world.ok("prompt s again --no-wait");
    world.ok("status s").has(json!({"attached": true, "queued": 2}));
    assert!(world.ok("close s --keep").str("warnings/0").contains("left running"));
    assert!(is_alive(client));
    world.ok("status s").has(json!({"state": "asleep", "attached": true}));
    assert!(world.run("rm s").fails(4, "session_live").str("error/message").contains("attached"));
    terminal.enters("exit").shows("^exit 0$");
    world.await_status("s", "the queue to go on", |status| status["queued"] == 0);
    assert_queue_goes_on(&world);
}

#[test]
fn a_later_sidecar_ends_the_client_of_a_caller_that_dies_before_or_after_its_start() {
    for starts_first in [false, true] {
        let world = conversation();
        let (_terminal, client) = attached(&world);
        kill(world.ok("status s").pid("sidecar_pid"));
        if starts_first {
            world.ok("resume --pending");
        }
        kill(await_pid(&world.path("attach.pid")));
        assert_queue_goes_on(&world);
        await_gone(client);
    }
}

#[test]
fn an_attach_that_a_reboot_has_ended_holds_nothing() {
    let world = conversation();
    let (terminal, client) = attached(&world);
    world.ok("cancel s");
    [world.ok("status s").pid("sidecar_pid"), await_pid(&world.path("attach.pid")), client].into_iter().for_each(kill);
    world.ok("status s").has(json!({"attached": false}));
    terminal.at_prompt();
    terminal.enters("clear; claude").shows("^client of$");
    world.run("wake s hi").fails(4, "session_held");
    terminal.enters("exit").at_prompt();
}

#[test]
fn a_forced_removal_ends_the_client() {
    let world = conversation();
    let (terminal, client) = attached(&world);
    world.ok("rm s --force");
    assert!(!is_alive(client));
    terminal.shows("unknown_session");
}

#[test]
fn nothing_else_takes_an_attached_session_and_its_client_cannot_loosen_it() {
    let world = conversation();
    let (terminal, client) = attached(&world);
    let second = Tmux::start(&world, BASH, 120);
    second.enters("sidecall attach s").shows("session_held");
    world.run("resume s").fails(4, "session_held");
    world.ok("launch s more --no-wait").has(json!({"status": "queued", "turn": 3}));
    terminal.enters("sidecall set s --on-approval allow").shows("self_control");
    terminal.enters("clear; sidecall prompt s 'for myself'").shows("not_dispatched");
    world.ok("status s").has(json!({"queued": 2}));
    terminal.enters("exit");
    await_gone(client);
}

#[test]
fn a_message_goes_on_when_the_client_moves_to_another_conversation() {
    let world = conversation();
    let terminal = Tmux::start(&world, BASH, 120);
    terminal.enters("claude").shows("^client of");
    let client = await_pid(&world.path("client.pid"));
    let wake = format!("wake s hi --provider claude --native-id {ID} --key k");
    world.run(&wake).fails(4, "session_held");
    world.ok(format!("{wake} --if-held wait")).has(json!({"status": "queued", "delivery": "pending"}));
    world.ok(format!("{wake} --if-held wait")).has(json!({"turn": 1, "replayed": true}));
    world.ok("status s").has(json!({"attached": false, "held_by": client, "agent_pid": null}));
    terminal.enters(r#"echo "{\"pid\":$$,\"sessionId\":\"other\"}" > ~/.claude/sessions/$$.json"#);
    assert_queue_goes_on(&world);
    terminal.enters("exit");
    await_gone(client);
}
