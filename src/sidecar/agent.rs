//! A running agent: its lines go to its driver, and what the driver puts in its outbox gets done.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::process::ExitStatus;
use std::time::Instant;

use super::child::{Child, LastWords, Pipe, describe};
use super::frames::{self, Parsed};
use crate::agents::{Driver, Environment, Outbox};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, ProcessIdentity, Program, head, limits, redact};
use crate::os::{self, Pid, Poller, Sweep};
use crate::session::Startup;
use crate::store::Log;
use crate::wire::{self, Line, Lines};

const STDERR_LINE_BYTES: usize = 64 << 10;
/// More of a line is redacted than the log keeps, so that its cut does not part a secret from its name.
const REDACTED_BYTES: usize = 4 << 10;
/// Reads of what an exited agent left in a pipe. Its children may keep that full for ever.
const LAST_READS: usize = 64;

pub(super) struct Agent {
    pub program: Program,
    pub env: Environment,
    /// Its directory, held open so that one made in its place cannot be given the same inode.
    directory: Option<File>,
    marker: String,
    child: Child,
    stdout: Lines,
    stderr: Lines,
    translator: Translator,
    timer: Option<Instant>,
}

/// The driver, and what did not go to it.
struct Translator {
    driver: Box<dyn Driver>,
    out: Outbox,
    last_words: LastWords,
    overheard: redact::Stream,
}

impl Agent {
    pub fn new(
        child: Child,
        driver: Box<dyn Driver>,
        startup: &Startup,
        env: Environment,
        directory: Option<File>,
    ) -> Self {
        let (marker, program) = (startup.marker.clone(), startup.program.clone());
        let (stdout, stderr) = (Lines::new(limits::AGENT_LINE_BYTES), Lines::new(STDERR_LINE_BYTES));
        let (out, last_words, overheard) = Default::default();
        let translator = Translator { driver, out, last_words, overheard };
        Self { program, env, directory, marker, child, stdout, stderr, translator, timer: None }
    }

    pub fn identity(&self) -> &ProcessIdentity {
        &self.child.identity
    }

    pub fn has_process(&self, pid: Pid) -> bool {
        pid == self.identity().pid || os::is_within(pid, &self.marker, Some(self.identity()))
    }

    /// `directory` is what now has the path of the session's directory.
    pub fn is_outdated(&self, directory: &Metadata) -> bool {
        let own = self.directory.as_ref().and_then(|own| own.metadata().ok());
        own.is_some_and(|own| (own.dev(), own.ino()) != (directory.dev(), directory.ino()))
            || self.translator.driver.is_outdated(os::read_tail)
    }

    /// Tells the session, ahead of whatever the driver has to say.
    pub fn warn(&mut self, message: String) {
        self.translator.out.emit(AgentEvent::Warning(message));
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.timer
    }

    pub fn last_words(&self) -> String {
        let plain = Some(self.stdout.unfinished()).filter(|line| !line.starts_with(b"{"));
        self.translator.last_words.quote(plain.into_iter().chain([self.stderr.unfinished()]))
    }

    pub fn watch<'fd, T>(&'fd self, poller: &mut Poller<'fd, T>, tag: impl Fn(Pipe) -> T) {
        self.child.watch(poller, tag);
    }

    pub fn start(&mut self) {
        self.translator.driver.start(&mut self.translator.out);
    }

    pub fn tell(&mut self, command: AgentCommand) {
        self.translator.driver.command(command, &mut self.translator.out);
    }

    pub fn tick(&mut self, now: Instant) {
        if self.timer.take_if(|at| *at <= now).is_some() {
            self.translator.driver.timer(&mut self.translator.out);
        }
    }

    /// Reads once from a pipe that is ready, and returns how many bytes came.
    pub fn pump(&mut self, pipe: Pipe, log: &mut Log) -> usize {
        let lines = if pipe == Pipe::Stdout { &mut self.stdout } else { &mut self.stderr };
        let bytes = self.child.read(pipe, lines);
        while let Some(line) = lines.next_line() {
            self.translator.take(pipe, line, log);
        }
        bytes
    }

    pub fn exited(&mut self, status: ExitStatus, log: &mut Log) {
        for pipe in [Pipe::Stderr, Pipe::Stdout] {
            for _ in 0..LAST_READS {
                if self.pump(pipe, log) == 0 {
                    break;
                }
            }
            let lines = if pipe == Pipe::Stdout { &mut self.stdout } else { &mut self.stderr };
            self.translator.take(pipe, Line::Whole(std::mem::replace(lines, Lines::new(0)).unfinished()), log);
        }
        log.write(&format!("the agent {}", describe(status)));
        let words = self.last_words();
        self.translator.driver.exited(status, &words, &mut self.translator.out);
    }

    /// Does what the driver asked for, and returns its events.
    pub fn settle(&mut self, log: &mut Log) -> Vec<AgentEvent> {
        let translator = &mut self.translator;
        translator.read_files();
        let out = &mut translator.out;
        out.log.drain(..).for_each(|line| note(log, &line));
        if let Some(after) = out.timer.take() {
            self.timer = Instant::now().checked_add(after);
        }
        self.child.input.buffer().extend(std::mem::take(&mut out.input));
        self.child.input_ends = out.input_closed;
        self.child.write();
        if self.child.input.len() > 2 * wire::CALL_BYTES {
            translator.fail("the agent has stopped reading its input".to_owned());
        }
        std::mem::take(&mut translator.out.events)
    }

    pub fn shrink(&mut self) {
        self.stdout.shrink();
    }

    /// Closes the pipes, and returns what ends the processes.
    pub fn into_sweep(mut self, log: &mut Log) -> Sweep {
        if !self.stderr.unfinished().is_empty() {
            self.translator.overhear("stderr", &String::from_utf8_lossy(self.stderr.unfinished()), log);
        }
        Sweep::new(&self.marker, Some(self.identity())).with_orphans()
    }
}

impl Translator {
    fn take(&mut self, pipe: Pipe, line: Line<'_>, log: &mut Log) {
        match (pipe, line) {
            (_, Line::Whole([])) | (Pipe::Stdin, _) | (Pipe::Stderr, Line::TooLong) => {}
            (Pipe::Stderr, Line::Whole(line)) => {
                let line = String::from_utf8_lossy(line);
                self.overhear("stderr", &line, log);
                self.driver.stderr_line(&line, &mut self.out);
            }
            (Pipe::Stdout, Line::TooLong) => {
                self.fail(format!("the agent sent a line past the limit of {} MiB", limits::AGENT_LINE_BYTES >> 20));
            }
            (Pipe::Stdout, Line::Whole(line)) => match str::from_utf8(line) {
                Ok(line) => self.translate(line, log),
                Err(_) => self.translate(&String::from_utf8_lossy(line), log),
            },
        }
    }

    fn translate(&mut self, line: &str, log: &mut Log) {
        if let Some(delta) = self.driver.text_delta(line) {
            return self.out.text(&delta);
        }
        match frames::parse(line) {
            Parsed::Frame(frame) => self.driver.frame(frame, &mut self.out),
            Parsed::TooDeep => self.fail(format!("the agent sent JSON nested more than {} deep", frames::DEEPEST)),
            Parsed::Plain => {
                self.overhear("stdout", line, log);
                self.driver.plain_line(line, &mut self.out);
            }
        }
        // The next line may count on what this one asked to have read.
        self.read_files();
    }

    fn overhear(&mut self, stream: &str, line: &str, log: &mut Log) {
        self.last_words.add(line);
        log.write(&format!("{stream}: {}", self.overheard.line(head(line, REDACTED_BYTES))));
    }

    /// A line that cannot be read may have been the turn's end, so the process cannot be trusted any more.
    fn fail(&mut self, message: String) {
        self.out.emit(AgentEvent::Failed(Failure::new(Code::AgentError, message)));
    }

    fn read_files(&mut self) {
        while !self.out.reads.is_empty() {
            for (path, bytes) in std::mem::take(&mut self.out.reads) {
                self.driver.file_read(&path, os::read_tail(&path, bytes), &mut self.out);
            }
        }
    }
}

fn note(log: &mut Log, line: &str) {
    log.write(&redact::text(head(line, REDACTED_BYTES)));
}
