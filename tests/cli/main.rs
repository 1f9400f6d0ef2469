//! The real binary, one process a step, against the demo agent and the scripted ACP agent.

mod always;
mod approvals;
mod budgets;
mod cancel;
mod checks;
mod completion;
mod config;
mod events;
mod files;
mod help;
mod input;
mod keys;
mod launch;
mod list;
mod log;
mod on_limit;
mod outcomes;
mod output;
mod own_session;
mod policy;
mod questions;
mod queue;
mod rm;
mod rm_pending;
mod run;
mod schemas;
mod screen;
mod settings;
mod slow_input;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod typed;
mod usage;
mod wait;
mod wake;
mod worktree_launch;
mod worktrees;

use serde_json::json;
use support::{Reply, World};

/// A world with the session `a`, on the scripted agent.
fn launched(settings: &str) -> World {
    let world = World::new();
    world.launch("a", settings);
    world
}

/// Starts a turn that runs until the file `gate` exists, and then says `through`.
fn hold(world: &World, name: &str, gate: &str) {
    world.ok(format!("prompt {name} '[[think on]] [[gate {gate}]] [[say through]]' --until accepted"));
}

/// The reply is a refusal that names `what`, and that has created and sent nothing.
#[track_caller]
fn assert_refused(world: &World, reply: Reply, (exit, code): (i32, &str), what: &str) {
    let reply = reply.fails(exit, code);
    assert!(reply.str("error/message").contains(what), "{reply}");
    world.ok("list").has(json!({"sessions": []}));
    for folder in ["sessions", "worktrees"] {
        assert_eq!(world.state().join(folder).read_dir().map_or(0, Iterator::count), 0, "{folder} after {reply}");
    }
    assert!(world.agent_log().is_empty(), "{reply}");
}

/// The types of a session's events that are among `kinds`, in order.
fn steps(world: &World, name: &str, kinds: &[&str]) -> Vec<String> {
    let all = world.events(name).into_iter().map(|event| event["type"].as_str().unwrap().to_owned());
    all.filter(|kind| kinds.contains(&kind.as_str())).collect()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
