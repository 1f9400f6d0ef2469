//! Waiting until descriptors are ready.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

/// What to wait for. A hang-up is always reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    Read,
    Write,
    Both,
    Hangup,
}

/// What can be done without blocking. After a hang-up all is set, so that the next read or write
/// finds out what happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ready {
    pub read: bool,
    pub write: bool,
    pub hangup: bool,
}

/// The descriptors of one wait, each with a tag that says to the caller what it is.
pub struct Poller<'fd, T> {
    fds: Vec<PollFd<'fd>>,
    tags: Vec<T>,
}

impl<T> Default for Poller<'_, T> {
    fn default() -> Self {
        Self { fds: Vec::new(), tags: Vec::new() }
    }
}

impl<'fd, T> Poller<'fd, T> {
    pub fn add(&mut self, fd: BorrowedFd<'fd>, interest: Interest, tag: T) {
        self.fds.push(PollFd::from_borrowed_fd(fd, interest.flags()));
        self.tags.push(tag);
    }

    /// Returns the ready ones in the order added; none once `timeout` has passed.
    pub fn wait(mut self, timeout: Option<Duration>) -> io::Result<Vec<(T, Ready)>> {
        poll(&mut self.fds, timeout)?;
        let all = self.tags.into_iter().zip(&self.fds);
        Ok(all.filter_map(|(tag, fd)| Some((tag, Ready::from_flags(fd.revents())?))).collect())
    }
}

/// Waits for one descriptor. False if `timeout` passed first.
pub fn wait_for(fd: impl AsFd, interest: Interest, timeout: Option<Duration>) -> io::Result<bool> {
    Ok(poll(&mut [PollFd::new(&fd, interest.flags())], timeout)? > 0)
}

/// Whether a call on a non-blocking descriptor did nothing, and is to be tried again once the descriptor is ready.
pub fn would_block(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

pub(super) fn set_nonblocking(fd: impl AsFd) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(fd, true)?)
}

fn poll(fds: &mut [PollFd], timeout: Option<Duration>) -> io::Result<usize> {
    // A timeout too long to represent is as good as none.
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    loop {
        let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
        let left = left.and_then(|left| Timespec::try_from(left).ok());
        match rustix::event::poll(fds, left.as_ref()) {
            Err(Errno::INTR) => {}
            result => return Ok(result?),
        }
    }
}

impl Interest {
    fn flags(self) -> PollFlags {
        match self {
            Self::Read => PollFlags::IN,
            Self::Write => PollFlags::OUT,
            Self::Both => PollFlags::IN | PollFlags::OUT,
            Self::Hangup => PollFlags::empty(),
        }
    }
}

impl Ready {
    fn from_flags(flags: PollFlags) -> Option<Self> {
        let hangup = flags.intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL);
        (!flags.is_empty()).then_some(Self {
            read: hangup || flags.contains(PollFlags::IN),
            write: hangup || flags.contains(PollFlags::OUT),
            hangup,
        })
    }
}
