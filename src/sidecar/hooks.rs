//! `--notify` commands. They run beside the session, a few at a time, and leave no process behind.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::child::{Child, LastWords, Pipe, describe};
use super::launcher::spawn;
use crate::agents::Environment;
use crate::os::{self, Interest, Pid, Poller, Signals, Step, Sweep};
use crate::store::Log;
use crate::wire::{Line, Lines};

const SLOTS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Bounds on the hooks that wait for a slot.
const MOST_WAITING: usize = 2_000;
const MOST_WAITING_BYTES: usize = 128 << 20;

pub(super) struct Hook {
    pub words: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Environment,
    pub agent_marker: String,
    pub input: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Hooks {
    slots: [Option<Run>; SLOTS],
    waiting: VecDeque<Hook>,
}

struct Run {
    child: Child,
    output: Lines,
    last_words: LastWords,
    sweep: Sweep,
    /// Its time limit, and then the sweep's next step.
    due: Instant,
    /// Set when it has exited or run out of time: what went wrong, if anything.
    ending: Option<Option<String>>,
}

/// Every marker that hooks begun beside this agent can have, so that a later sidecar can find them.
pub(super) fn markers(agent_marker: &str) -> impl Iterator<Item = String> {
    (0..SLOTS).map(move |slot| format!("{agent_marker}:notify{slot}"))
}

impl Hooks {
    pub fn add(&mut self, hook: Hook) -> Result<(), String> {
        let bytes: usize = self.waiting.iter().map(|waiting| waiting.input.len()).sum();
        if self.waiting.len() >= MOST_WAITING || bytes > MOST_WAITING_BYTES {
            return Err("--notify was not run: too many earlier runs are still waiting".to_owned());
        }
        self.waiting.push_back(hook);
        Ok(())
    }

    pub fn pids(&self) -> impl Iterator<Item = Pid> {
        self.slots.iter().flatten().map(|run| run.child.identity.pid)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.slots.iter().flatten().map(|run| run.due).min()
    }

    pub fn watch<'fd, T>(&'fd self, poller: &mut Poller<'fd, T>, tag: impl Fn(usize, Pipe) -> T) {
        for (slot, run) in self.slots.iter().enumerate() {
            if let Some(run) = run {
                run.child.watch(poller, |pipe| tag(slot, pipe));
            }
        }
    }

    pub fn pump(&mut self, slot: usize, pipe: Pipe) {
        if let Some(Some(run)) = self.slots.get_mut(slot) {
            run.pump(pipe);
        }
    }

    pub fn exited(&mut self, pid: Pid, status: ExitStatus) {
        for run in self.slots.iter_mut().flatten().filter(|run| run.child.identity.pid == pid && run.ending.is_none()) {
            run.pump(Pipe::Stderr);
            run.ending = Some((!status.success()).then(|| run.failure(&describe(status))));
            run.due = Instant::now();
        }
    }

    /// Ends what is due and starts what there is room for. Returns how each hook that is over went.
    pub fn tend(&mut self) -> Vec<Option<String>> {
        let mut ended = Vec::new();
        for (number, slot) in self.slots.iter_mut().enumerate() {
            if let Some(run) = slot.take_if(Run::is_over) {
                ended.extend(run.ending);
            }
            while slot.is_none()
                && let Some(hook) = self.waiting.pop_front()
            {
                match Run::start(hook, number) {
                    Ok(run) => *slot = Some(run),
                    Err(message) => ended.push(Some(format!("--notify {message}"))),
                }
            }
        }
        ended
    }

    /// Sees the last hooks to their end. The journal is no longer ours, so failures go to the log.
    pub fn finish(mut self, signals: &Signals, log: &mut Log) {
        loop {
            os::reap().into_iter().for_each(|(pid, status)| self.exited(pid, status));
            self.tend().into_iter().flatten().for_each(|failure| log.write(&failure));
            let Some(deadline) = self.deadline() else { return };
            let mut poller = Poller::default();
            poller.add(signals.as_fd(), Interest::Read, None);
            self.watch(&mut poller, |slot, pipe| Some((slot, pipe)));
            let Ok(ready) = poller.wait(Some(deadline.saturating_duration_since(Instant::now()))) else { return };
            ready.into_iter().filter_map(|(pipe, _)| pipe).for_each(|(slot, pipe)| self.pump(slot, pipe));
            if signals.take().stop.is_some() {
                self.waiting.clear();
                self.slots.iter_mut().flatten().for_each(|run| run.due = Instant::now());
            }
        }
    }
}

impl Run {
    fn start(hook: Hook, slot: usize) -> Result<Self, String> {
        let marker = markers(&hook.agent_marker).nth(slot).unwrap_or_default();
        let mut child = spawn(&hook.words, &hook.cwd, &hook.env, &marker)?;
        (*child.input.buffer(), child.input_ends) = (hook.input, true);
        let (sweep, due) = (Sweep::new(&marker, Some(&child.identity)), Instant::now() + TIME_LIMIT);
        Ok(Self { child, output: Lines::new(4 << 10), last_words: LastWords::default(), sweep, due, ending: None })
    }

    fn pump(&mut self, pipe: Pipe) {
        self.child.write();
        self.child.read(pipe, &mut self.output);
        while let Some(line) = self.output.next_line() {
            if let Line::Whole(line) = line {
                self.last_words.add(&String::from_utf8_lossy(line));
            }
        }
    }

    fn failure(&self, how: &str) -> String {
        match self.last_words.quote([self.output.unfinished()]).as_str() {
            "" => format!("--notify {how}"),
            words => format!("--notify {how}; it said: {words}"),
        }
    }

    fn is_over(&mut self) -> bool {
        let now = Instant::now();
        if now < self.due {
            return false;
        }
        if self.ending.is_none() {
            self.ending = Some(Some(self.failure("was stopped before it ended")));
        }
        let Step::Again(at) = self.sweep.step(now) else { return true };
        self.due = at;
        false
    }
}
