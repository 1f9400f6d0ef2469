//! A turn that waits for a plan's limit to end: what it takes meanwhile, and how soon it goes on.

use std::time::Duration;

use crate::memory::sleeps;
use crate::rig::Rig;
use crate::table::{Table, shown};
use crate::timing::sidecall;
use crate::vendors::{Vendor, claude::Claude, codex::Codex};

const AGENTS: [(&str, &dyn Vendor); 2] = [("Claude Code", &Claude), ("Codex", &Codex)];
/// The time that an agent gets to stop before its sidecar is watched.
const SETTLING: Duration = Duration::from_secs(3);
const RESETS: usize = 5;
const PROMPTLY: Duration = Duration::from_secs(5);

pub fn pause(table: &mut Table) {
    let sessions = AGENTS.map(|(agent, vendor)| {
        let rig = waiting_session(vendor);
        rig.limit_for(vendor, 3600);
        sidecall(&rig, "prompt s hello --no-wait");
        let sidecar = rig.await_status("s", "a pause", |status| status["paused_until"].is_string()).pid("sidecar_pid");
        (agent, rig, sidecar)
    });
    std::thread::sleep(SETTLING);
    let count = || sessions.each_ref().map(|(_, _, sidecar)| sleeps(*sidecar));
    let before = count();
    std::thread::sleep(Duration::from_secs(60));
    for (((agent, rig, sidecar), after), before) in sessions.iter().zip(count()).zip(before) {
        let (others, wakes) = (rig.processes().iter().filter(|(pid, _)| pid != sidecar).count(), after - before);
        let what = format!("Paused on {agent}, processes beside the sidecar");
        table.line([&what, &others.to_string(), "", ""], Some(("0".into(), others == 0)));
        let target = Some(("at most 1".into(), wakes <= 1.0));
        table.line(["Its wake-ups in a minute", &wakes.to_string(), "", ""], target);
    }
}

/// The time includes the agent's start and its whole answer, so the work went on sooner than this says.
pub fn reset(table: &mut Table) {
    for (agent, vendor) in AGENTS {
        let rig = waiting_session(vendor);
        let lateness = |round| {
            let reset = rig.limit_for(vendor, 5);
            sidecall(&rig, format!("prompt s '[[say word{round}]] [[later]]'"))
                .check(|turn| turn["text"] == format!("word{round}") && turn["attempts"][1]["status"] == "completed");
            humantime::parse_rfc3339(&reset.to_string()).unwrap().elapsed().unwrap()
        };
        let worst = (0..RESETS).map(lateness).max().unwrap();
        let what = format!("From a reset to the answer of {agent}, worst of {RESETS}");
        let target = format!("at most {} s", PROMPTLY.as_secs());
        table.line([&what, &shown(worst), "", ""], Some((target, worst <= PROMPTLY)));
    }
}

fn waiting_session(vendor: &'static dyn Vendor) -> Rig {
    let rig = Rig::subscribed(vendor);
    rig.start("--on-limit wait");
    rig
}
