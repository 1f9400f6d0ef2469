//! The pipes of a child process, none of which ever blocks the loop.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus};

use crate::model::{ProcessIdentity, redact, tail};
use crate::os::{self, Interest, Poller};
use crate::wire::Lines;

/// So much of what a child last said is kept, to be quoted when it fails.
const LAST_WORDS_BYTES: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pipe {
    Stdin,
    Stdout,
    Stderr,
}

pub(super) struct Child {
    pub identity: ProcessIdentity,
    pub input: Outgoing,
    /// Stdin is closed once `input` is written.
    pub input_ends: bool,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
}

/// Bytes that wait for their reader.
#[derive(Default)]
pub(super) struct Outgoing {
    bytes: Vec<u8>,
    sent: usize,
}

/// The end of a stream of text.
#[derive(Default, Clone)]
pub(super) struct LastWords(String);

pub(super) fn would_block(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// How a process ended, as in "the agent ...".
pub(super) fn describe(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by signal {}", status.signal().unwrap_or_default()),
    }
}

impl From<os::Child> for Child {
    fn from(os::Child { identity, stdin, stdout, stderr }: os::Child) -> Self {
        let (stdin, stdout, stderr) = (Some(stdin), Some(stdout), Some(stderr));
        Self { identity, input: Outgoing::default(), input_ends: false, stdin, stdout, stderr }
    }
}

impl Child {
    pub fn watch<'fd, T>(&'fd self, poller: &mut Poller<'fd, T>, tag: impl Fn(Pipe) -> T) {
        if let Some(stdin) = self.stdin.as_ref().filter(|_| !self.input.is_empty()) {
            poller.add(stdin.as_fd(), Interest::Write, tag(Pipe::Stdin));
        }
        if let Some(stderr) = &self.stderr {
            poller.add(stderr.as_fd(), Interest::Read, tag(Pipe::Stderr));
        }
        if let Some(stdout) = &self.stdout {
            poller.add(stdout.as_fd(), Interest::Read, tag(Pipe::Stdout));
        }
    }

    /// Writes what can be written. A child that has closed its stdin gets no more.
    pub fn write(&mut self) {
        let broken = self.stdin.as_ref().is_none_or(|stdin| self.input.flush(stdin).is_err());
        if broken || self.input_ends && self.input.is_empty() {
            (self.stdin, self.input) = (None, Outgoing::default());
        }
    }

    /// Reads once from stdout or stderr, and returns how many bytes came.
    pub fn read(&mut self, pipe: Pipe, lines: &mut Lines) -> usize {
        fn fill(source: &mut Option<impl Read>, lines: &mut Lines) -> usize {
            match source.as_mut().map(|source| lines.fill(source)) {
                Some(Ok(bytes @ 1..)) => return bytes,
                Some(Err(error)) if would_block(&error) => {}
                _ => *source = None,
            }
            0
        }
        match pipe {
            Pipe::Stdout => fill(&mut self.stdout, lines),
            Pipe::Stderr => fill(&mut self.stderr, lines),
            Pipe::Stdin => 0,
        }
    }
}

impl Outgoing {
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len() - self.sent
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn flush(&mut self, mut sink: impl Write) -> io::Result<()> {
        while let Some(rest @ [_, ..]) = self.bytes.get(self.sent..) {
            match sink.write(rest) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => self.sent += written,
                Err(error) if would_block(&error) => break,
                Err(error) => return Err(error),
            }
        }
        if self.sent > self.len() {
            (self.bytes, self.sent) = (self.bytes.split_off(self.sent), 0);
        }
        Ok(())
    }
}

impl LastWords {
    pub fn add(&mut self, line: &str) {
        self.0.push_str(tail(line, 4 * LAST_WORDS_BYTES));
        self.0.push('\n');
        if self.0.len() > 8 * LAST_WORDS_BYTES {
            self.0 = tail(&self.0, 4 * LAST_WORDS_BYTES).to_owned();
        }
    }

    /// With the lines that have not ended yet, such as a question. More is redacted than is shown, so that the cut
    /// does not part a secret from its name.
    pub fn quote<'a>(&self, unfinished: impl IntoIterator<Item = &'a [u8]>) -> String {
        let mut all = self.clone();
        unfinished.into_iter().for_each(|line| all.add(&String::from_utf8_lossy(line)));
        tail(redact::text(&all.0).trim(), LAST_WORDS_BYTES).to_owned()
    }
}
