//! This process's standard streams: looking at input without taking it, and letting go of them.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::fs::FileType;
use rustix::io::Errno;

use super::poll::{Interest, wait_for};

/// What reading from a descriptor would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peeked {
    Bytes,
    /// Nothing, ever: at its end, closed, or `/dev/null`.
    Empty,
    /// A pipe or socket that neither showed a byte nor closed in time.
    Silent,
    Terminal,
}

/// Looks at `input` and consumes nothing. A pipe or socket gets `timeout` to show a byte or close.
pub fn peek(input: impl AsFd, timeout: Duration) -> Peeked {
    let input = input.as_fd();
    let bytes_if = |some| if some { Peeked::Bytes } else { Peeked::Empty };
    match rustix::fs::fstat(input).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
        Ok(FileType::Fifo | FileType::Socket) => match wait_for(input, Interest::Read, Some(timeout)) {
            Ok(true) => bytes_if(rustix::io::ioctl_fionread(input).is_ok_and(|len| len > 0)),
            _ => Peeked::Silent,
        },
        Ok(FileType::RegularFile) => {
            let next = rustix::fs::tell(input).and_then(|at| rustix::io::pread(input, &mut [0], at));
            bytes_if(next == Ok(1))
        }
        Ok(FileType::CharacterDevice) if rustix::termios::isatty(input) => Peeked::Terminal,
        _ => Peeked::Empty,
    }
}

/// Reads once, waiting `timeout` at most. Waiting first also copes with input that was left non-blocking.
pub fn read_within(input: impl AsFd, buffer: &mut [u8], timeout: Option<Duration>) -> io::Result<usize> {
    if !wait_for(&input, Interest::Read, timeout)? {
        return Err(io::ErrorKind::TimedOut.into());
    }
    Ok(rustix::io::read(input, buffer)?)
}

/// Writes all of `bytes`, unbuffered, even where another program that shares `output` has made it non-blocking.
pub fn write_all(output: impl AsFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(&output, bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = bytes.get(written..).unwrap_or_default(),
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => drop(wait_for(&output, Interest::Write, None)?),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Points stdin and stdout at `/dev/null`, which closes what they were.
pub fn silence_stdio() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    Ok(rustix::stdio::dup2_stdout(&null)?)
}

pub fn redirect_stderr(to: impl AsFd) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(to)?)
}

/// The number of columns, if this is a terminal that knows it.
pub fn terminal_width(terminal: impl AsFd) -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(terminal).ok()?;
    (size.ws_col > 0).then_some(size.ws_col.into())
}

/// Whether this process may read from `terminal` without being stopped for it.
pub fn is_foreground(terminal: impl AsFd) -> bool {
    rustix::termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp())
}

/// Throws away what was typed and not yet read.
pub fn discard_typeahead(terminal: impl AsFd) {
    let _ = rustix::termios::tcflush(terminal, rustix::termios::QueueSelector::IFlush);
}
