//! What has detached itself from an agent outlives that agent's sleep, and not its session.

use serde_json::json;

use crate::session::{Phase, assert_gone, launched, sidecar, stored};
use crate::support::{Reply, SIDECALL, World, await_gone, await_pid, eventually, is_alive, kill, quote};

/// `stay NAME` writes `NAME.pid`, and goes on as `sleep`.
const STAY: &str = "echo $$ >$1.pid; exec sleep 600";
const OWN_SESSION: &str = "setsid -f sh stay NAME";

/// Has a tool of session `a` run `line`, and returns the pid of the `stay NAME` in it.
#[track_caller]
fn start(world: &World, name: &str, line: &str) -> u32 {
    world.write("stay", STAY);
    world.write("tool", line.replace("NAME", name));
    world.prompt("a", "[[exec sh tool]]").ok();
    await_sleep(world, name)
}

#[track_caller]
fn await_sleep(world: &World, name: &str) -> u32 {
    let pid = await_pid(&world.path(format!("{name}.pid")));
    eventually("its exec", || std::fs::read(format!("/proc/{pid}/cmdline")).unwrap().starts_with(b"sleep"));
    pid
}

fn idle_out(world: &World) {
    world.ok("set a --idle 0");
    world.await_state("a", "asleep");
}

#[track_caller]
fn listed(world: &World) -> Vec<u32> {
    let mut pids: Vec<_> =
        world.ok("status a").list("detached").iter().map(|it| it["pid"].as_u64().unwrap() as u32).collect();
    pids.sort_unstable();
    pids
}

#[track_caller]
fn assert_ended_and_named(reply: &Reply, pids: &[u32]) {
    assert_gone(pids);
    for pid in pids {
        let warning = json!(format!("the detached process {pid} was ended: sleep 600"));
        assert!(reply.list("warnings").contains(&warning), "{reply}");
    }
}

#[test]
fn sleep_spares_what_had_detached_itself_and_nothing_else() {
    let world = launched("");
    let mut spared = [
        ("session", OWN_SESSION),
        ("bare", "env -i setsid -f sh stay NAME"),
        ("nohup", "nohup sh stay NAME >log 2>&1 &"),
        ("forked-twice", "setsid -w perl -e 'fork or exec qw(sh stay NAME)' </dev/null >/dev/null 2>&1"),
    ]
    .map(|(name, line)| start(&world, name, line));
    spared.sort_unstable();
    let ended = [("job", "sh stay NAME &"), ("silent-job", "sh stay NAME >/dev/null 2>&1 &")]
        .map(|(name, line)| start(&world, name, line));
    assert_eq!(listed(&world), spared);

    idle_out(&world);
    assert_gone(&ended);
    eventually("only they are left", || world.processes().len() == spared.len());
    assert_eq!(listed(&world), spared);
    kill(spared[0]);
    assert_eq!(listed(&world), spared[1..]);
    assert_eq!(world.processes().len(), spared.len() - 1, "status starts no process");
    assert_ended_and_named(&world.ok("close a"), &spared[1..]);
}

#[test]
fn a_tool_that_only_has_a_process_session_of_its_own_is_not_spared() {
    let world = launched("");
    world.write("stay", STAY);
    world.prompt("a", "[[stop end_turn]] [[exec exec sh stay tool]]").ok();
    let tool = await_sleep(&world, "tool");
    assert_eq!(listed(&world), [0; 0]);
    idle_out(&world);
    assert_gone(&[tool]);
}

#[test]
fn cancel_close_and_rm_end_it_and_name_it() {
    for line in ["cancel a", "cancel a --all", "close a", "close a --force", "rm a --force"] {
        for stage in ["asleep", "idle", "busy"].into_iter().filter(|stage| (line, *stage) != ("close a", "busy")) {
            let world = launched("");
            let mut pids = vec![start(&world, "earlier", OWN_SESSION)];
            world.ok("close a --keep");
            if stage != "asleep" {
                pids.push(start(&world, "later", OWN_SESSION));
            }
            if stage == "busy" {
                Phase::Streaming.enter(&world);
            }
            let agent = world.ok("status a")["agent_pid"].clone();
            assert_ended_and_named(&world.ok(line), &pids);
            if line.starts_with("cancel") && stage == "idle" {
                world.ok("status a").has(json!({"agent_pid": agent, "detached": []}));
            }
        }
    }
}

#[test]
fn what_it_starts_later_goes_with_it() {
    let world = launched("");
    world.write(
        "daemon",
        "until test -e go; do sleep 0.05; done; sh stay child & setsid -f sh stay orphan; exec sh stay daemon",
    );
    world.prompt("a", "[[exec setsid -f sh daemon]]").ok();
    idle_out(&world);
    world.write("stay", STAY);
    world.write("go", "");
    let [child, orphan, daemon] = ["child", "orphan", "daemon"].map(|name| await_sleep(&world, name));
    assert_eq!(listed(&world), [daemon.min(orphan), daemon.max(orphan)]);
    assert_ended_and_named(&world.ok("rm a"), &[daemon, orphan]);
    assert_gone(&[child]);
}

#[test]
fn it_outlasts_restarts_pauses_and_crashes_once_it_is_spared() {
    let world = launched("");
    let mut pids = vec![start(&world, "restart", "env -i setsid -f sh stay NAME")];
    world.ok("set a --clean-env");
    pids.push(start(&world, "pause", OWN_SESSION));
    world.ok("prompt a '[[fail 429]]' --on-limit wait --no-wait");
    world.await_pause("a");
    world.ok("set a --model two");
    world.ok("wait a");
    let unspared = start(&world, "crash", OWN_SESSION);
    kill(sidecar(&world));
    world.prompt("a", "next").ok();
    assert_gone(&[unspared]);
    kill(world.ok("status a").pid("agent_pid"));
    world.await_state("a", "idle");
    world.ok("close a --keep");
    pids.sort_unstable();
    assert_eq!(listed(&world), pids);
    assert_ended_and_named(&world.ok("close a"), &pids);
    assert_eq!(world.events("a").last().unwrap()["pids"], json!([]));
}

#[test]
fn the_cancel_of_a_queued_turn_leaves_it() {
    let world = launched("");
    let pid = start(&world, "daemon", OWN_SESSION);
    Phase::Streaming.enter(&world);
    world.ok("prompt a queued --no-wait");
    assert_eq!(world.ok("cancel a --turn 3").get("warnings"), None);
    assert!(is_alive(pid));
}

#[test]
fn removal_by_age_keeps_its_session_unless_by_force() {
    let world = launched("");
    let pid = start(&world, "daemon", OWN_SESSION);
    world.ok("close a --keep").has(json!({"detached": [{"pid": pid, "command": "sleep 600"}]}));
    let kept = world.ok("rm --older-than 0").has(json!({"removed": []}));
    assert!(kept.str("warnings/0").contains(&pid.to_string()), "{kept}");
    assert_ended_and_named(&world.ok("rm --older-than 0 --force"), &[pid]);
}

#[test]
fn a_run_leaves_none_even_after_a_restart_of_its_agent() {
    let world = World::new();
    world.write("stay", STAY);
    world.configure(world.agent_table("spare", "--script '[[say stood in]]'"));
    let script = "[[exec setsid -f sh stay daemon]] [[gate daemon.pid]] [[fail 429]]";
    world.ok(format!("run '{script}' --on-limit spare {}", world.agent(""))).has(json!({"text": "stood in"}));
    assert_eq!(world.processes(), []);
}

#[test]
fn a_sidecar_whose_journal_is_deleted_takes_it_along() {
    let world = launched("");
    let pid = start(&world, "daemon", OWN_SESSION);
    world.ok("set a --clean-env");
    assert!(is_alive(pid));
    std::fs::remove_file(stored(&world, "journal.jsonl")).unwrap();
    await_gone(pid);
}

#[test]
fn it_may_no_more_change_its_session_than_the_agent_that_started_it() {
    let world = launched("");
    let set = format!("{} set a --on-approval allow >draft; mv draft reply", quote(SIDECALL));
    world.write("daemon", format!("until test -e go; do sleep 0.05; done; {set}"));
    world.prompt("a", "[[exec setsid -f sh daemon]]").ok();
    world.ok("close a --keep");
    world.write("go", "");
    eventually("the reply", || world.path("reply").exists());
    assert!(world.read("reply").unwrap().contains("self_control"));
}

#[test]
fn a_secret_in_its_command_line_is_not_shown() {
    let world = launched("");
    world.write("daemon", "sleep 600");
    world.prompt("a", "[[exec setsid -f sh daemon --token hunter2hunter2]]").ok();
    let command = || world.ok("status a")["detached"][0]["command"].clone();
    eventually("the daemon", || command() == "sh daemon --token [redacted]");
}

#[test]
fn past_the_limit_the_rest_are_ended_and_that_is_said() {
    let world = launched("");
    world.prompt("a", "[[exec for i in $(seq 103); do setsid -f sleep 600; done]]").ok();
    eventually("all of them", || listed(&world).len() == 103);
    world.ok("close a --keep");
    assert_eq!(listed(&world).len(), 100);
    assert!(
        world.events("a").iter().any(|event| event["message"].as_str().is_some_and(|it| it.starts_with("3 detached")))
    );
}
