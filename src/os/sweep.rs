//! Finding and ending every process of one agent, wherever it went, and no other.
//!
//! A process belongs to whoever the nearest clue above it names: a marker in the environment, a
//! recorded identity, a sidecar. So a sidecar started from inside an agent is spared with all that
//! is below it, while our own marker is still found below a stranger that adopted it.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::process::{self, Stat};
use super::{MARKER_VAR, Pid, SIDECAR_VERB};
use crate::model::ProcessIdentity;

/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_millis(500);
/// From SIGKILL to giving up on a process that is stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(3);
/// Most processes end at once, so the pause between scans starts short and doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// The ending of one agent's processes. Call `step` until it is done.
#[derive(Debug)]
pub struct Sweep {
    marker: String,
    /// No process of the agent's started before this tick.
    since: u64,
    orphans: bool,
    spared: HashSet<Pid>,
    /// Pids with their start times. Once found, a process is not lost when its parent dies.
    known: HashSet<(Pid, u64)>,
    asked: HashSet<(Pid, u64)>,
    stage: Stage,
    pause: Duration,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    New,
    Asking { until: Instant },
    Killing { until: Instant },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// `survivors` could not be killed: they are another user's, or stuck in the kernel.
    Done {
        survivors: Vec<Pid>,
    },
    Again(Instant),
}

/// What a process itself says about whose it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Clue {
    Ours,
    Foreign,
    /// It belongs where its parent does.
    None,
    /// It is in mid-`exec`, when its environment cannot be read.
    Unsettled,
}

impl Sweep {
    /// Aims at the processes that carry `marker`, at `root`, and at all that is below them.
    pub fn new(marker: &str, root: Option<&ProcessIdentity>) -> Self {
        let root = root.filter(|root| root.boot_id == process::boot_id());
        Self {
            marker: marker.to_owned(),
            since: root.map_or(0, |root| root.start_time),
            orphans: false,
            spared: HashSet::new(),
            known: root.iter().map(|root| (root.pid, root.start_time)).collect(),
            asked: HashSet::new(),
            stage: Stage::New,
            pause: FIRST_PAUSE,
        }
    }

    /// Also aims at all below this process that has no marker: the orphans that a supervisor adopts
    /// may have cleared their environment.
    pub fn with_orphans(self) -> Self {
        Self { orphans: true, ..self }
    }

    /// Leaves `pid` and what is below it alone from now on.
    pub fn spare(&mut self, pid: Pid) {
        self.spared.insert(pid);
    }

    /// Scans once and signals what it finds. Never waits, and may be called early.
    pub fn step(&mut self, now: Instant) -> Step {
        let (killing, overdue) = self.advance(now);
        let (found, unsettled) = self.scan(killing);
        let mut reachable = false;
        for process in &found {
            let id = (process.pid, process.started);
            self.known.insert(id);
            let sent = match killing {
                true => process.signal(&[Signal::KILL]),
                // A stopped process would not see the request.
                false if self.asked.insert(id) => process.signal(&[Signal::TERM, Signal::CONT]),
                false => Ok(()),
            };
            reachable |= sent.is_ok();
        }
        if overdue || !(reachable || unsettled) {
            return Step::Done { survivors: found.iter().map(|process| process.pid).collect() };
        }
        let again = now + self.pause;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Step::Again(again)
    }

    /// Blocks until done, and returns the survivors.
    pub fn finish(mut self) -> Vec<Pid> {
        loop {
            match self.step(Instant::now()) {
                Step::Done { survivors } => return survivors,
                Step::Again(at) => std::thread::sleep(at.saturating_duration_since(Instant::now())),
            }
        }
    }

    /// Returns whether it is time to kill, and whether to give up. However late a step comes, no
    /// stage is skipped.
    fn advance(&mut self, now: Instant) -> (bool, bool) {
        match self.stage {
            Stage::New => self.stage = Stage::Asking { until: now + GRACE },
            Stage::Asking { until } if now >= until => {
                self.stage = Stage::Killing { until: now + PATIENCE };
                self.pause = FIRST_PAUSE;
            }
            _ => {}
        }
        match self.stage {
            Stage::Killing { until } => (true, now >= until),
            _ => (false, false),
        }
    }

    /// Returns the agent's living processes, and whether another scan might show more. A `hurried`
    /// scan does not wait for a process to settle.
    fn scan(&self, hurried: bool) -> (Vec<Stat>, bool) {
        let me = std::process::id();
        let mut ours = Vec::new();
        let mut below: HashMap<Pid, Vec<Stat>> = HashMap::new();
        let mut unsettled = false;
        for pid in all_pids_and_newcomers().filter(|&pid| pid != me) {
            let stat = Stat::of(pid).filter(|stat| stat.alive && stat.started >= self.since);
            let Some(stat) = stat else { continue };
            match self.clue(&stat) {
                Clue::Ours => ours.push(stat),
                Clue::Foreign => {}
                Clue::Unsettled if !hurried => unsettled = true,
                Clue::None | Clue::Unsettled => below.entry(stat.parent).or_default().push(stat),
            }
        }
        if self.orphans {
            ours.extend(below.remove(&me).unwrap_or_default());
        }
        let mut found = Vec::new();
        while let Some(process) = ours.pop() {
            if !is_sidecar(process.pid) {
                ours.extend(below.remove(&process.pid).unwrap_or_default());
                found.push(process);
            }
        }
        if !found.is_empty() {
            let above: HashSet<Pid> = process::lineage(me).collect();
            found.retain(|process| !above.contains(&process.pid));
        }
        (found, unsettled)
    }

    fn clue(&self, process: &Stat) -> Clue {
        if self.spared.contains(&process.pid) {
            return Clue::Foreign;
        }
        if self.known.contains(&(process.pid, process.started)) {
            return Clue::Ours;
        }
        let Some(environment) = process::environment(process.pid) else { return Clue::None };
        if environment.is_empty() {
            let settled = Stat::of(process.pid).is_none_or(|now| now.bare || now.exiting);
            return if settled { Clue::None } else { Clue::Unsettled };
        }
        let marker = environment
            .split(|&byte| byte == 0)
            .find_map(|entry| entry.strip_prefix(MARKER_VAR.as_bytes())?.strip_prefix(b"="));
        match marker {
            Some(marker) if marker == self.marker.as_bytes() => Clue::Ours,
            Some([]) | None => Clue::None,
            Some(_) => Clue::Foreign,
        }
    }
}

/// Whether `pid` is one of the processes of the agent with this marker and root. An unmarked
/// process below this one counts, as it would in a sweep `with_orphans`.
pub fn is_within(pid: Pid, marker: &str, root: Option<&ProcessIdentity>) -> bool {
    let (sweep, me) = (Sweep::new(marker, root), std::process::id());
    for stat in process::lineage(pid).map_while(Stat::of) {
        if stat.pid == me {
            return pid != me;
        }
        if stat.started < sweep.since || is_sidecar(stat.pid) {
            break;
        }
        match sweep.clue(&stat) {
            Clue::Ours => return true,
            Clue::Foreign => break,
            Clue::None | Clue::Unsettled => {}
        }
    }
    false
}

/// Every pid, and then those that appeared while the first were being looked at: a process that
/// forks and exits during a scan must not hide its child.
fn all_pids_and_newcomers() -> impl Iterator<Item = Pid> {
    let mut seen = HashSet::new();
    (0..2).flat_map(|_| process::all_pids()).filter(move |&pid| seen.insert(pid))
}

fn is_sidecar(pid: Pid) -> bool {
    process::arguments(pid).get(1).is_some_and(|verb| verb == SIDECAR_VERB)
}
