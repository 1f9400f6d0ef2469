//! What the tests share: session `a`, and holding its turn in a chosen phase.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{World, await_pid, eventually, is_alive, quote};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Dispatched,
    Streaming,
    RunningTool,
    WaitingApproval,
    WaitingInput,
}

impl Phase {
    pub const ALL: [Self; 5] =
        [Self::Dispatched, Self::Streaming, Self::RunningTool, Self::WaitingApproval, Self::WaitingInput];
    /// Those in which a caller is still waiting, and from which `release` lets the turn complete.
    pub const BUSY: [Self; 3] = [Self::Dispatched, Self::Streaming, Self::RunningTool];

    /// Its name in the report of a `cancel`, its script, and the event that shows it has begun.
    fn row(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Dispatched => ("dispatched", "[[mark begun]] [[gate go]]", "dispatched"),
            Self::Streaming => ("streaming", "[[say half]] [[mark begun]] [[gate go]]", "accepted"),
            Self::RunningTool => (
                "running_tool",
                "[[exec echo $$ >tool.pid; touch begun; until test -e go; do sleep 0.05; done]]",
                "tool_started",
            ),
            Self::WaitingApproval => ("waiting_approval", "[[mark begun]] [[run touch approved]]", "requested"),
            Self::WaitingInput => ("waiting_input", "[[mark begun]] [[ask]]", "requested"),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn script(self) -> &'static str {
        self.row().1
    }

    /// What is known of the prompt if the turn ends here: the agent has it, but has not said so until it speaks.
    pub fn delivery(self) -> &'static str {
        if self == Self::Dispatched { "unknown" } else { "accepted" }
    }

    /// Waits until a turn that was sent `script` is in this phase. Returns the pids of the agent and of its tool.
    pub fn reached(self, world: &World) -> Vec<u32> {
        eventually(self.name(), || world.path("begun").exists());
        await_event(world, self.row().2);
        let tool = (self == Self::RunningTool).then(|| await_pid(&world.path("tool.pid")));
        world.agents_started().into_iter().chain(tool).collect()
    }

    /// Sends `script` to session `a` without waiting for the answer, then does as `reached`.
    pub fn enter(self, world: &World) -> Vec<u32> {
        send(world, self.script());
        self.reached(world)
    }
}

/// A world whose session `a` is on the scripted agent.
pub fn launched(settings: &str) -> World {
    let world = World::new();
    world.launch("a", settings);
    world
}

/// Queues a turn in session `a`.
#[track_caller]
pub fn send(world: &World, text: &str) {
    world.ok(format!("prompt a {} --no-wait", quote(text)));
}

/// Lets a turn go on that is held in a busy phase, or at `[[gate go]]`.
pub fn release(world: &World) {
    world.write("go", "");
}

#[track_caller]
pub fn await_event(world: &World, kind: &str) {
    eventually(kind, || count_events(world, kind) > 0);
}

#[track_caller]
pub fn count_events(world: &World, kind: &str) -> usize {
    world.events("a").iter().filter(|event| event["type"] == kind).count()
}

#[track_caller]
pub fn sidecar(world: &World) -> u32 {
    world.ok("status a").pid("sidecar_pid")
}

#[track_caller]
pub fn assert_gone(pids: &[u32]) {
    let left: Vec<_> = pids.iter().filter(|pid| is_alive(**pid)).collect();
    assert!(left.is_empty(), "{left:?} of {pids:?} still run");
}

/// A file in the folder of session `a`.
pub fn stored(world: &World, name: &str) -> PathBuf {
    world.state().join("sessions/a").join(name)
}

/// Everything below `folder`, and the folder itself.
pub fn tree(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.flat_map(|entry| tree(&entry.path())).chain([folder.to_owned()]).collect()
}
