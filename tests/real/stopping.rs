//! Turns that are cut short: by `cancel`, and by the death of a process.

use serde_json::json;

use crate::rig::Rig;
use crate::support::{eventually, is_alive, kill};

pub fn cancel_ends_a_running_tool(rig: &Rig) {
    let agent = rig.start("").pid("agent_pid");
    rig.send("[[say before]]").ok();
    rig.begin_tool("[[hang]]");
    rig.await_event("the tool call", |event| event["type"] == "tool_started" && event["kind"] == "shell");
    let cancelled = json!({"turn": 2, "cancelled": true, "disposition": "provider_active", "forced": false});
    rig.ok("cancel s").has(cancelled).has(json!({"phase": "running_tool"}));
    assert!(!rig.tool_runs() && !is_alive(agent), "{:#?}", rig.processes());
    rig.run("wait s").fails(7, "cancelled");
    rig.remembers("s", &["before"], &[]);
}

pub fn cancel_ends_a_stream_and_a_request(rig: &Rig) {
    rig.start("");
    let streaming = rig.call("prompt s --stream '[[slow 600]]'").spawn();
    eventually("the answer to begin", || streaming.stdout_so_far().contains("tick0"));
    rig.ok("cancel s").has(json!({"phase": "streaming", "forced": false}));
    assert_eq!(streaming.output().status.code(), Some(7));
    assert!(rig.run("wait s").fails(7, "cancelled").str("text").starts_with("tick0 "));

    let asked = rig.send("[[run touch never]]").fails(10, "waiting");
    rig.ok("cancel s").has(json!({"phase": "waiting_approval", "forced": false}));
    assert_ne!(rig.run(format!("approve s {}", asked.request())).code, 0);
    assert_eq!(rig.answer("[[say after]]"), "after");
    assert!(!rig.path("never").exists());
}

pub fn a_killed_sidecar_leaves_no_orphan(rig: &Rig) {
    dies_in_mid_tool(rig, "sidecar_pid");
}

pub fn a_killed_agent_leaves_no_orphan(rig: &Rig) {
    dies_in_mid_tool(rig, "agent_pid");
}

pub fn sleep_spares_a_tmux_server_and_nothing_of_the_agents_own(rig: &Rig) {
    rig.start("--on-approval allow");
    rig.write("tool", "tmux -f /dev/null -S tmux.socket new-session -d sleep 600\nsleep 601 >/dev/null 2>&1 &");
    rig.send("[[run sh tool]] [[say started]]").ok();
    let asleep = rig.ok("close s --keep");
    let [server] = asleep.list("detached") else { panic!("{asleep}") };
    let left = rig.processes();
    assert!(left.iter().any(|(_, command)| command.starts_with("sleep 600")), "{left:#?}");
    assert!(!left.iter().any(|(_, command)| command.starts_with("sleep 601")), "{left:#?}");

    assert_eq!(rig.answer("[[say awake]]"), "awake");
    let closed = rig.ok("close s");
    assert!(closed.str("warnings/0").contains(&format!("process {} was ended: tmux", server["pid"])), "{closed}");
}

fn dies_in_mid_tool(rig: &Rig, victim: &str) {
    let session = rig.start("");
    rig.send("[[say before]]").ok();
    rig.begin_tool("[[hang]]");
    rig.ok("prompt s --no-wait '[[say queued]]'");
    kill(session.pid(victim));

    rig.ok("wait s:3").has(json!({"text": "queued", "context": "resumed"}));
    assert!(!rig.tool_runs() && !is_alive(session.pid("agent_pid")), "{:#?}", rig.processes());
    rig.run("wait s:2").fails(6, "lost");
    let history = rig.remembers("s", &["before", "queued"], &[]);
    assert!(history.str("text").matches("[[hang]]").count() <= 1, "the lost turn was sent again: {history}");
    rig.ok("status s").has(json!({"native_id": session["native_id"]}));
}
