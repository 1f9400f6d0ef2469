//! Tells whose process has made a call.

use super::agent::Agent;
use super::job::JobRunner;
use crate::os::{self, Pid, process};
use crate::session::Sender;

/// `client` is the marker of an attached client.
pub(super) fn of(pid: Pid, agent: Option<&Agent>, job: &JobRunner, client: Option<&str>) -> Sender {
    if job.is_check_process(pid) {
        return Sender::Check;
    }
    let Some(root) = agent.filter(|agent| agent.has_process(pid)).map(|agent| agent.identity().pid) else {
        let is_clients = client.is_some_and(|marker| os::is_within(pid, marker, None));
        return if is_clients { Sender::Client } else { Sender::Outsider };
    };
    if !process::ancestry(pid).any(|ancestor| ancestor == root) {
        return Sender::Orphan;
    }
    Sender::Agent { age: process::session_leader(pid).filter(|&leader| leader != root).and_then(process::least_age) }
}
