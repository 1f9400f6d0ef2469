//! A child process and its pipes, none of which ever blocks the loop. It does not know what the bytes mean.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus};

use anyhow::Context;

use crate::agents::Environment;
use crate::model::{ProcessIdentity, redact, tail};
use crate::os::{self, Interest, Poller, would_block};

/// How much of the end of a child's output is quoted when the child fails.
const TAIL_BYTES: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pipe {
    Stdin,
    Stdout,
    Stderr,
}

pub(super) struct Child {
    pub identity: ProcessIdentity,
    pub input: WriteBuffer,
    /// Stdin is closed once `input` is written.
    pub closes_input: bool,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
}

/// Bytes that wait until a non-blocking descriptor takes them.
#[derive(Default)]
pub(super) struct WriteBuffer {
    bytes: Vec<u8>,
    sent: usize,
}

/// The last lines of a child's output, to be quoted when it fails.
#[derive(Default, Clone)]
pub(super) struct OutputTail(String);

/// How a process ended, as in "the agent ...".
pub fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by signal {}", status.signal().unwrap_or_default()),
    }
}

impl Child {
    /// Runs `words`, whose first is looked up on the `PATH` of `env`.
    pub fn spawn(words: &[OsString], cwd: &Path, env: &Environment, marker: &str) -> anyhow::Result<Self> {
        let (name, args) = words.split_first().context("the command is empty")?;
        let cannot_run = || format!("cannot run {}", name.display());
        let path = which::which_in(name, env.get("PATH"), cwd).with_context(cannot_run)?;
        let env: Vec<_> = env.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let command = os::ChildCommand { path: &path, args, cwd, env: &env, marker };
        let os::Child { identity, stdin, stdout, stderr } = command.spawn().with_context(cannot_run)?;
        let (stdin, stdout, stderr) = (Some(stdin), Some(stdout), Some(stderr));
        Ok(Self { identity, input: WriteBuffer::default(), closes_input: false, stdin, stdout, stderr })
    }

    pub fn watch<'fd, T>(&'fd self, poller: &mut Poller<'fd, T>, tag: impl Fn(Pipe) -> T) {
        if let Some(stdin) = &self.stdin
            && !self.input.is_empty()
        {
            poller.add(stdin.as_fd(), Interest::Write, tag(Pipe::Stdin));
        }
        if let Some(stderr) = &self.stderr {
            poller.add(stderr.as_fd(), Interest::Read, tag(Pipe::Stderr));
        }
        if let Some(stdout) = &self.stdout {
            poller.add(stdout.as_fd(), Interest::Read, tag(Pipe::Stdout));
        }
    }

    /// False once stdout has been read to its end.
    pub fn has_stdout(&self) -> bool {
        self.stdout.is_some()
    }

    /// Writes what can be written. A child that has closed its stdin gets no more.
    pub fn write(&mut self) {
        let broken = self.stdin.as_ref().is_none_or(|stdin| self.input.flush(stdin).is_err());
        if broken || self.closes_input && self.input.is_empty() {
            (self.stdin, self.input) = (None, WriteBuffer::default());
        }
    }

    /// Has `read` read once from stdout or stderr, and returns how many bytes came.
    pub fn read(&mut self, pipe: Pipe, read: impl FnOnce(&mut dyn Read) -> io::Result<usize>) -> usize {
        fn fill(source: &mut Option<impl Read>, read: impl FnOnce(&mut dyn Read) -> io::Result<usize>) -> usize {
            match source.as_mut().map(|source| read(source)) {
                Some(Ok(bytes @ 1..)) => return bytes,
                Some(Err(error)) if would_block(&error) => {}
                _ => *source = None,
            }
            0
        }
        match pipe {
            Pipe::Stdout => fill(&mut self.stdout, read),
            Pipe::Stderr => fill(&mut self.stderr, read),
            Pipe::Stdin => 0,
        }
    }
}

impl WriteBuffer {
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

impl OutputTail {
    pub fn add(&mut self, line: &str) {
        self.0.push_str(tail(line, 4 * TAIL_BYTES));
        self.0.push('\n');
        if self.0.len() > 8 * TAIL_BYTES {
            self.0 = tail(&self.0, 4 * TAIL_BYTES).to_owned();
        }
    }

    /// The redacted tail, followed by the `unfinished` lines, such as a question that awaits an answer. More is
    /// redacted than is shown, so that the cut does not separate a secret from its name.
    pub fn quote<'a>(&self, unfinished: impl IntoIterator<Item = &'a [u8]>) -> String {
        let mut all = self.clone();
        unfinished.into_iter().for_each(|line| all.add(&String::from_utf8_lossy(line)));
        tail(redact::text(&all.0).trim(), TAIL_BYTES).to_owned()
    }
}
