//! The courier's side of its pipes: it reads a parcel and perhaps a recall, and writes events.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::{AgentEvent, Code, Failure, NativeId, Provider, TurnEnd};
use crate::os::{self, Interest, Poller, watch::Watch};
use crate::wire::{self, Line, Lines};

/// The line by which the session asks for its message back.
pub const RECALL: &str = "recall";

/// The first line of the courier's stdin.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub provider: Provider,
    /// The words that start the vendor's program.
    pub program: Vec<OsString>,
    pub conversation: NativeId,
    /// A UUID, by which the vendor's records name this message.
    pub id: String,
    /// It is unlike that of any other parcel.
    pub text: String,
}

pub struct SessionLink {
    input: Lines,
    is_recalled: bool,
}

/// Standard input without a buffer of its own, in which a line could hide from `poll`.
struct RawStdin;

impl io::Read for RawStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        os::read_within(io::stdin(), buffer, None)
    }
}

impl SessionLink {
    /// `None` unless stdin begins with a parcel.
    pub fn receive() -> Option<(Parcel, Self)> {
        let mut input = Lines::new(wire::MAX_CALL_BYTES);
        while input.fill(RawStdin).ok()? > 0 {
            if let Some(line) = input.next_line() {
                let Line::Whole(line) = line else { break };
                return Some((serde_json::from_slice(line).ok()?, Self { input, is_recalled: false }));
            }
        }
        None
    }

    /// If the session has gone, the next wait finds that out.
    pub fn report(&self, events: impl IntoIterator<Item = AgentEvent>) {
        let mut lines = Vec::new();
        events.into_iter().for_each(|event| wire::encode(&event, &mut lines));
        let _ = os::write_all(io::stdout(), &lines);
    }

    /// Whether the session has asked for the message back, as of the last wait.
    pub fn is_recalled(&self) -> bool {
        self.is_recalled
    }

    /// The last step before the message is written. The error is how its turn ends instead.
    pub fn confirm(&mut self) -> Result<(), TurnEnd> {
        match self.wait(&mut Watch::new(), Some(Instant::now())) {
            Ok(()) if !self.is_recalled => Ok(()),
            _ => Err(recalled()),
        }
    }

    /// Returns when `watch` fires, `deadline` passes or the message is recalled. Fails if the session has left.
    pub fn wait(&mut self, watch: &mut Watch, deadline: Option<Instant>) -> Result<(), TurnEnd> {
        let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
        let timeout = [left, watch.timeout(), self.take_recall().then_some(Duration::ZERO)].into_iter().flatten().min();
        let (stdin, mut poller) = (io::stdin(), Poller::default());
        poller.add(stdin.as_fd(), Interest::Read, true);
        watch.fds().for_each(|fd| poller.add(fd, Interest::Read, false));
        let ready = poller.wait(timeout).map_err(|error| TurnEnd::Lost(format!("the courier cannot wait: {error}")))?;
        if ready.iter().any(|(is_stdin, _)| *is_stdin) && self.input.fill(RawStdin).unwrap_or(0) == 0 {
            return Err(TurnEnd::Lost("it may go on in the client, but is not followed".to_owned()));
        }
        self.take_recall();
        watch.drain();
        Ok(())
    }

    /// Whether a recall was among the lines that had not been looked at.
    fn take_recall(&mut self) -> bool {
        let mut is_new = false;
        while let Some(line) = self.input.next_line() {
            is_new |= line == Line::Whole(RECALL.as_bytes());
        }
        self.is_recalled |= is_new;
        is_new
    }
}

pub fn recalled() -> TurnEnd {
    TurnEnd::Unsent(Failure::new(Code::Cancelled, "the message was withdrawn before its turn began"))
}

pub fn holder_left() -> TurnEnd {
    let failure = Failure::new(Code::AgentError, "the client let go of the conversation before it ran the message");
    TurnEnd::Unsent(failure.with_hint("It will not run later, so send it again: sidecall wake NAME TEXT"))
}
