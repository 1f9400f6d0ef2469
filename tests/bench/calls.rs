//! What one call costs: `prompt`, `status` and `launch`.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use crate::acpx::Acpx;
use crate::pipe::{Held, Protocol};
use crate::rig::Rig;
use crate::support::{World, lab, quote};
use crate::table::{Table, Target};
use crate::timing::{Timed, bare_start, medians, sidecall};
use crate::vendors::{claude::Claude, codex::Codex, gemini::Gemini, opencode::OpenCode};

/// A real agent works on after a turn and as it exits, which would be charged to whoever is timed next.
const SETTLING: Duration = Duration::from_millis(100);

/// The command line of the scripted ACP agent, which echoes at once and keeps no log.
pub fn instant_agent() -> String {
    format!("{} acp", quote(lab()))
}

/// Launches a session on the instant agent, and gives it one turn. Returns its sidecar.
pub fn warm_session(world: &World, name: &str) -> u32 {
    sidecall(world, format!("launch {name} first --command {}", quote(instant_agent()))).answers("first");
    let status: serde_json::Value = serde_json::from_str(&sidecall(world, format!("status {name}")).stdout).unwrap();
    status["sidecar_pid"].as_u64().unwrap().try_into().unwrap()
}

pub fn prompt(table: &mut Table) {
    let (world, acpx) = (World::new(), Acpx::start());
    warm_session(&world, "s");
    let mut prompt = |word: &str| sidecall(&world, format!("prompt s {word}")).answers(word);
    let [ours, theirs] = medians(25, [&mut prompt, &mut |word| acpx.prompt(word)]);
    table.time("Warm `prompt`, instant ACP agent", ours, ("acpx", theirs), Target::None);

    let mut file = File::create(world.path("appended")).unwrap();
    let mut sync = |_: &str| {
        let start = Instant::now();
        file.write_all(&[b'x'; 256]).and_then(|()| file.sync_data()).unwrap();
        start.elapsed()
    };
    let [ours, bare, sync] = medians(500, [&mut prompt, &mut |_| bare_start(&world), &mut sync]);
    table.time("The same, with no acpx between calls", ours, ("bare start", bare), Target::None);
    table.time("The same", ours, ("append and sync", sync), Target::None);
}

pub fn status(table: &mut Table) {
    let (world, acpx) = (World::new(), Acpx::start());
    for name in ["live", "asleep"] {
        warm_session(&world, name);
    }
    sidecall(&world, "close asleep --keep");
    let status = |name, state| sidecall(&world, format!("status {name}")).check(|status| status["state"] == state);
    let (mut live, mut asleep) = (|_: &str| status("live", "idle"), |_: &str| status("asleep", "asleep"));
    let [ours, on_disk, bare] = medians(1000, [&mut live, &mut asleep, &mut |_| bare_start(&world)]);
    table.time("`status`, live", ours, ("bare start", bare), Target::None);
    table.time("`status`, asleep", on_disk, ("bare start", bare), Target::None);
    let [ours, theirs] = medians(9, [&mut live, &mut |_| acpx.status()]);
    table.time("`status`, live, with acpx between calls", ours, ("acpx", theirs), Target::None);
}

pub fn claude(table: &mut Table) {
    let resume = |id: &str| format!("-p --resume {id}");
    real_prompt(table, "Claude Code", &Rig::new(&Claude), Protocol::Claude, resume, 9.0);
}

pub fn codex(table: &mut Table) {
    let resume = |id: &str| format!("exec --skip-git-repo-check resume {id}");
    real_prompt(table, "Codex", &Rig::new(&Codex), Protocol::Codex, resume, 5.0);
}

pub fn gemini(table: &mut Table) {
    acp_prompt(table, "Gemini CLI", &Rig::new(&Gemini), &["gemini", "--acp"]);
}

pub fn opencode(table: &mut Table) {
    acp_prompt(table, "OpenCode", &Rig::new(&OpenCode), &["opencode", "acp"]);
}

fn acp_prompt(table: &mut Table, agent: &str, rig: &Rig, command: &'static [&'static str]) {
    let mut held = Held::start(rig, Protocol::Acp(command));
    held.turn(&say("first"), "first");
    rig.start("");
    rig.answer(say("first"));
    let [ours, held] =
        medians(61, [&mut |word| warm_prompt(rig, word), &mut |word| settled(|| held.turn(&say(word), word))]);
    let allowance = (held / 10).max(Duration::from_millis(5));
    table.time(&format!("Warm `prompt`, {agent}"), ours, ("held pipe", held), Target::AtMostLonger(allowance));
}

fn say(word: &str) -> String {
    format!("[[say {word}]]")
}

fn warm_prompt(rig: &Rig, word: &str) -> Duration {
    settled(|| sidecall(rig, format!("prompt s '{}'", say(word))).answers(word))
}

/// Each contender has a conversation of its own, and all three grow alike.
fn real_prompt(table: &mut Table, agent: &str, rig: &Rig, protocol: Protocol, resume: fn(&str) -> String, gain: f64) {
    let id = rig.vendor.begin(rig, &say("first"));
    let mut held = Held::start(rig, protocol);
    held.turn(&say("first"), "first");
    rig.start("");
    rig.answer(say("first"));
    let resume_command = || {
        let mut command = rig.program(rig.vendor.name());
        command.args(resume(&id).split(' '));
        command
    };
    let [ours, held, resumed] = medians(
        41,
        [&mut |word| warm_prompt(rig, word), &mut |word| settled(|| held.turn(&say(word), word)), &mut |word| {
            settled(|| Timed::run(resume_command().arg(say(word))).says(word))
        }],
    );
    let what = format!("Warm `prompt`, {agent}");
    table.time(&what, ours, ("held pipe", held), Target::AtMostTimes(1.2));
    table.time(&what, ours, ("its resume command", resumed), Target::TimesFaster(gain));
}

pub fn launch(table: &mut Table) {
    let instant = format!("--command {}", quote(instant_agent()));
    cold_launch(table, "instant ACP agent", &World::new(), Protocol::Acp(&[]), &instant);
    for (agent, rig, protocol) in
        [("Claude Code", Rig::new(&Claude), Protocol::Claude), ("Codex", Rig::new(&Codex), Protocol::Codex)]
    {
        cold_launch(table, agent, &rig, protocol, &rig.provider());
    }
}

fn cold_launch(table: &mut Table, agent: &str, world: &World, protocol: Protocol, flags: &str) {
    let mut launch = |name: &str| {
        let time = settled(|| sidecall(world, format!("launch {name} {flags}")).check(|new| new["state"] == "idle"));
        sidecall(world, format!("close {name}"));
        time
    };
    let [ours, own] = medians(31, [&mut launch, &mut |_| settled(|| Held::start(world, protocol).start_time)]);
    table.time(&format!("Cold `launch`, {agent}"), ours, ("its own start", own), Target::NoneAsDifference);
}

fn settled(measure: impl FnOnce() -> Duration) -> Duration {
    std::thread::sleep(SETTLING);
    measure()
}
