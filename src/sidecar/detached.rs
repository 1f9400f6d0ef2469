//! Finds and ends the processes that have detached themselves from a session's agents, the live one and earlier ones.

use std::time::Instant;

use crate::model::{Detached, ProcessIdentity, Remnant, RemnantCause, head, redact};
use crate::os::{self, Pid, Sweep, SweepStep, process};
use crate::session::State;

/// More of a command line is redacted than is shown, so that the cut does not separate a secret from its name.
const REDACTED_BYTES: usize = 4 << 10;
const SHOWN_BYTES: usize = 200;

/// The detached processes as another process than the sidecar sees them. `sidecar` is the one that has the session.
pub fn find_detached(state: &State, sidecar: Option<Pid>) -> Vec<Detached> {
    let agent = state.agent_process().zip(sidecar);
    describe(state, agent.map_or_else(Vec::new, |(agent, sidecar)| os::detached_from(agent, &state.marker(), sidecar)))
}

/// The spared processes that still run, and then `of_agent`.
pub(super) fn describe(state: &State, of_agent: Vec<ProcessIdentity>) -> Vec<Detached> {
    let spared = state.remnants_by(RemnantCause::Spared).filter_map(|remnant| sweep_of(state, remnant));
    let mut all: Vec<_> = spared.flat_map(|sweep| sweep.topmost()).collect();
    for process in of_agent {
        if !all.contains(&process) {
            all.push(process);
        }
    }
    all.into_iter().map(|process| Detached { command: command_of(process.pid), process }).collect()
}

fn command_of(pid: Pid) -> String {
    let line = process::arguments(pid).join(" ");
    let line = if line.is_empty() { process::name(pid).unwrap_or_default() } else { line };
    head(redact::text(head(&line, REDACTED_BYTES)).trim_end(), SHOWN_BYTES).to_owned()
}

/// `None` if the remnant is out of reach.
pub(super) fn sweep_of(state: &State, remnant: &Remnant) -> Option<Sweep> {
    remnant.roots.first().filter(|root| process::is_in_reach(root))?;
    let sweep = Sweep::new(&remnant.marker, &remnant.roots);
    Some(if state.has_agent_with(&remnant.marker) { sweep.below_roots_only() } else { sweep })
}

/// Blocks until the spared processes that are in reach have gone.
pub(super) fn end_spared(state: &State) {
    for sweep in state.remnants_by(RemnantCause::Spared).filter_map(|remnant| sweep_of(state, remnant)) {
        sweep.finish();
    }
}

/// Ends detached processes without holding up the loop.
#[derive(Default)]
pub(super) struct DetachedEnder {
    sweeps: Vec<(Sweep, Instant)>,
    /// How often it has been asked since it last had nothing to do.
    requests: usize,
}

impl DetachedEnder {
    pub fn begin(&mut self, state: &State, of_agent: &[ProcessIdentity]) {
        let of_agent = Sweep::new(&state.marker(), of_agent).below_roots_only();
        let sweeps = state.remnants.iter().filter_map(|remnant| sweep_of(state, remnant)).chain([of_agent]);
        self.sweeps.extend(sweeps.map(|sweep| (sweep, Instant::now())));
        self.requests += 1;
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sweeps.iter().map(|(_, again)| *again).min()
    }

    /// Does what is due. Returns the number of requests that are done by that.
    pub fn advance(&mut self, now: Instant) -> usize {
        self.sweeps.retain_mut(|(sweep, again)| {
            if *again <= now {
                let SweepStep::Again(at) = sweep.step(now) else { return false };
                *again = at;
            }
            true
        });
        if self.sweeps.is_empty() { std::mem::take(&mut self.requests) } else { 0 }
    }
}
