//! Runs `--notify` commands beside the session, a few at a time, and leaves none of their processes behind. It does
//! not know why a command is run.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::child::{Child, OutputTail, Pipe, describe_exit};
use crate::agents::Environment;
use crate::os::{self, Interest, Pid, Poller, Signals, Sweep, SweepStep};
use crate::store::Log;
use crate::wire::{Line, Lines};

const SLOTS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Bounds on the commands that wait for a slot.
const MAX_WAITING: usize = 2_000;
const MAX_WAITING_BYTES: usize = 128 << 20;

pub(super) struct NotifyCommand {
    pub words: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Environment,
    pub agent_marker: String,
    pub input: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Notifier {
    slots: [Option<Running>; SLOTS],
    waiting: VecDeque<NotifyCommand>,
}

struct Running {
    child: Child,
    output: Lines,
    tail: OutputTail,
    sweep: Sweep,
    /// The end of its time limit, and once it has a result, the time of the sweep's next step.
    due: Instant,
    /// Set once it has exited or run out of time.
    result: Option<Result<(), String>>,
}

/// Every marker that a command started during this agent's life can have, so that a later sidecar can find them.
pub(super) fn markers(agent_marker: &str) -> impl Iterator<Item = String> {
    (0..SLOTS).map(move |slot| format!("{agent_marker}:notify{slot}"))
}

impl Notifier {
    pub fn add(&mut self, command: NotifyCommand) -> Result<(), String> {
        let bytes: usize = self.waiting.iter().map(|waiting| waiting.input.len()).sum();
        if self.waiting.len() >= MAX_WAITING || bytes > MAX_WAITING_BYTES {
            return Err("--notify was not run: too many earlier runs are still waiting".to_owned());
        }
        self.waiting.push_back(command);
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

    pub fn read_pipe(&mut self, slot: usize, pipe: Pipe) {
        if let Some(Some(run)) = self.slots.get_mut(slot) {
            run.read_pipe(pipe);
        }
    }

    pub fn exited(&mut self, pid: Pid, status: ExitStatus) {
        for run in self.slots.iter_mut().flatten().filter(|run| run.child.identity.pid == pid && run.result.is_none()) {
            run.read_pipe(Pipe::Stderr);
            run.result = Some(if status.success() { Ok(()) } else { Err(run.failure(&describe_exit(status))) });
            run.due = Instant::now();
        }
    }

    /// Ends the commands that are due, and starts waiting ones in free slots. Returns the results of those that ended.
    pub fn advance(&mut self) -> Vec<Result<(), String>> {
        let mut ended = Vec::new();
        for (number, slot) in self.slots.iter_mut().enumerate() {
            if let Some(run) = slot.take_if(Running::advance) {
                ended.extend(run.result);
            }
            while slot.is_none()
                && let Some(command) = self.waiting.pop_front()
            {
                match Running::start(command, number) {
                    Ok(run) => *slot = Some(run),
                    Err(error) => ended.push(Err(format!("--notify {error:#}"))),
                }
            }
        }
        ended
    }

    /// Blocks until the remaining commands have ended. The journal is no longer ours, so failures go to the log.
    pub fn finish(mut self, signals: &Signals, log: &mut Log) {
        loop {
            os::reap().into_iter().for_each(|(pid, status)| self.exited(pid, status));
            self.advance().into_iter().filter_map(Result::err).for_each(|failure| log.write(&failure));
            let Some(deadline) = self.deadline() else { return };
            let mut poller = Poller::default();
            poller.add(signals.as_fd(), Interest::Read, None);
            self.watch(&mut poller, |slot, pipe| Some((slot, pipe)));
            let Ok(ready) = poller.wait(Some(deadline.saturating_duration_since(Instant::now()))) else { return };
            ready.into_iter().filter_map(|(pipe, _)| pipe).for_each(|(slot, pipe)| self.read_pipe(slot, pipe));
            if signals.take().stop.is_some() {
                self.waiting.clear();
                self.slots.iter_mut().flatten().for_each(|run| run.due = Instant::now());
            }
        }
    }
}

impl Running {
    fn start(command: NotifyCommand, slot: usize) -> anyhow::Result<Self> {
        let marker = markers(&command.agent_marker).nth(slot).unwrap_or_default();
        let mut child = Child::spawn(&command.words, &command.cwd, &command.env, &marker)?;
        (*child.input.buffer(), child.closes_input) = (command.input, true);
        let (sweep, due) = (Sweep::new(&marker, Some(&child.identity)), Instant::now() + TIME_LIMIT);
        Ok(Self { child, output: Lines::new(4 << 10), tail: OutputTail::default(), sweep, due, result: None })
    }

    fn read_pipe(&mut self, pipe: Pipe) {
        self.child.write();
        self.child.read(pipe, &mut self.output);
        while let Some(line) = self.output.next_line() {
            if let Line::Whole(line) = line {
                self.tail.add(&String::from_utf8_lossy(line));
            }
        }
    }

    fn failure(&self, how: &str) -> String {
        match self.tail.quote([self.output.unfinished()]).as_str() {
            "" => format!("--notify {how}"),
            words => format!("--notify {how}; it said: {words}"),
        }
    }

    /// Sweeps its processes once it has exited or run out of time. True when they are all gone.
    fn advance(&mut self) -> bool {
        let now = Instant::now();
        if now < self.due {
            return false;
        }
        if self.result.is_none() {
            self.result = Some(Err(self.failure("was stopped before it ended")));
        }
        let SweepStep::Again(at) = self.sweep.step(now) else { return true };
        self.due = at;
        false
    }
}
