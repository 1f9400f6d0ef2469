//! The real binary, one process a step, against the demo agent and the scripted ACP agent.

mod approvals;
mod cancel;
mod completion;
mod config;
mod events;
mod input;
mod keys;
mod launch;
mod outcomes;
mod output;
mod policy;
mod questions;
mod queue;
mod rm;
mod run;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod usage;
mod wait;
mod wake;

use support::World;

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

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
