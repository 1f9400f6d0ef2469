//! What only Claude Code does.

mod endings;
mod mcp;
mod mentions;
mod rules;
mod session;
mod subagents;
mod trust;

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::support::{Reply, eventually, quote};

/// Settings in which `command` is the hook for `event`.
fn hook(event: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
}

/// Runs `text` on the headless route of `s`, which must have had a turn.
fn headless(rig: &Rig, flags: &str, text: &str) -> Reply {
    rig.run(format!("wake s --headless {flags} {}", quote(text)));
    rig.run("wait s")
}

/// Returns once the open turn of `s` has said `text` and has a task.
fn await_early_answer(rig: &Rig, text: &str) {
    rig.await_status("s", "a task", |status| !status.list("tasks").is_empty());
    let has_said = || {
        let transcripts = rig.bash("cat ~/.claude/projects/*/*.jsonl").output().stdout;
        String::from_utf8_lossy(&transcripts).contains(&format!(r#""text":"{text}""#))
    };
    eventually("the early answer", has_said);
}
