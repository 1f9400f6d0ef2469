//! Tells which of an agent's processes have detached themselves, as a tmux server or a daemon does.
//!
//! A process session of its own says nothing by itself, since agents give one to each tool. So the process must have
//! left the agent's tree too, and that shows only while the agent lives.

use rustix::process::Signal;

use super::process::{self, Pid, Stat};
use super::sweep::Sweep;
use crate::model::ProcessIdentity;

/// Looks among the orphans that `supervisor`, the agent's parent, has adopted.
pub fn detached_from(agent: &ProcessIdentity, marker: &str, supervisor: Pid) -> Vec<ProcessIdentity> {
    let sweep = Sweep::new(marker, [agent]);
    let others = process::children(supervisor).into_iter().filter(|&pid| pid != agent.pid);
    let orphans: Vec<Stat> = others.filter_map(Stat::of).filter(|orphan| sweep.claims_orphan(orphan)).collect();
    if orphans.is_empty() {
        return Vec::new();
    }
    // This look comes last, because the exit of the agent makes orphans of all its children.
    let Some(agent) = Stat::of_running(agent).filter(|agent| !agent.exiting && agent.parent == supervisor) else {
        return Vec::new();
    };
    orphans.iter().filter(|orphan| is_meant_to_stay(orphan, &agent)).map(Stat::identity).collect()
}

/// False for what a tool has merely left behind, as with `&`.
fn is_meant_to_stay(orphan: &Stat, agent: &Stat) -> bool {
    let leads_session = orphan.session == orphan.pid;
    let is_under_nohup = orphan.ignores(Signal::HUP) && !agent.ignores(Signal::HUP);
    // A daemon that forks again after `setsid` leads no session. A shell's job is told from it by the signals that a
    // shell has its jobs ignore.
    let is_shell_job = orphan.ignores(Signal::INT) && orphan.ignores(Signal::QUIT);
    let is_daemon = || orphan.session != agent.session && !is_shell_job && process::has_null_stdio(orphan.pid);
    leads_session || is_under_nohup || is_daemon()
}
