//! Tells whose process has made a call.

use super::agent::Agent;
use super::job::JobRunner;
use crate::os::{self, Pid, process};
use crate::session::{Sender, State};

pub(super) fn of(pid: Pid, agent: Option<&Agent>, job: &JobRunner, state: &State) -> Sender {
    if job.is_check_process(pid) {
        return Sender::Check;
    }
    let Some(root) = agent.filter(|agent| agent.has_process(pid)).map(|agent| agent.identity().pid) else {
        return if state.attached_marker().is_some_and(|marker| os::is_within(pid, &marker, None)) {
            Sender::Client
        } else if state.remnants.iter().any(|remnant| os::is_within(pid, &remnant.marker, &remnant.roots)) {
            Sender::Orphan
        } else {
            Sender::Outsider
        };
    };
    if !process::ancestry(pid).any(|ancestor| ancestor == root) {
        return Sender::Orphan;
    }
    Sender::Agent { age: process::session_leader(pid).filter(|&leader| leader != root).and_then(process::least_age) }
}
