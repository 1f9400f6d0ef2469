//! One connection to a sidecar: its greeting, our call, and the frames that come back. It never blocks.

use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use crate::model::{Call, Code, Failure};
use crate::os::{ExitWatch, Interest, socket, would_block};
use crate::store::SessionDir;
use crate::wire::{self, Envelope, Frame, Greeting, Line, Lines};

pub struct Connection {
    stream: UnixStream,
    incoming: Lines,
    greeted: bool,
    outgoing: Vec<u8>,
    written: usize,
}

pub enum Incoming {
    Greeting(Greeting),
    Frame(Frame),
    Garbled(Failure),
}

pub fn is_listening(dir: &SessionDir) -> bool {
    !matches!(Connection::open(dir), Ok(None))
}

impl Connection {
    /// `None` if nobody listens.
    pub fn open(dir: &SessionDir) -> io::Result<Option<Self>> {
        let path = dir.socket();
        // A stat costs a fraction of making a socket, which counts when `list` meets many sessions that are asleep.
        match path.symlink_metadata().and_then(|_| socket::connect(&path)) {
            Ok(stream) => {
                let incoming = Lines::new(wire::MAX_FRAME_BYTES);
                Ok(Some(Self { stream, incoming, greeted: false, outgoing: Vec::new(), written: 0 }))
            }
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::NotADirectory => Ok(None),
                _ => Err(error),
            },
        }
    }

    pub fn send(&mut self, call: &Call) {
        let needs = call.op.needs().iter().map(ToString::to_string).collect();
        wire::encode(&Envelope { v: wire::PROTOCOL, needs, call }, &mut self.outgoing);
    }

    /// Until the call's newline has left, the sidecar cannot have acted on it.
    pub fn has_sent(&self) -> bool {
        self.written > 0 && self.written == self.outgoing.len()
    }

    pub fn is_greeted(&self) -> bool {
        self.greeted
    }

    pub fn interest(&self) -> Interest {
        if self.written < self.outgoing.len() { Interest::Both } else { Interest::Read }
    }

    /// Writes what the socket takes. A sidecar that has gone shows in the next read, after what it last sent.
    pub fn write(&mut self) {
        while let Some(rest) = self.outgoing.get(self.written..).filter(|rest| !rest.is_empty()) {
            match self.stream.write(rest) {
                Ok(written @ 1..) => self.written += written,
                _ => break,
            }
        }
    }

    /// Reads once. False if the sidecar has gone.
    pub fn read(&mut self) -> bool {
        match self.incoming.fill(&self.stream) {
            Ok(read) => read > 0,
            Err(error) => would_block(&error),
        }
    }

    pub fn next_message(&mut self) -> Option<Incoming> {
        let garbled = |cause: String| {
            Incoming::Garbled(Failure::new(Code::SidecarFailed, format!("the sidecar's reply cannot be read: {cause}")))
        };
        let Line::Whole(line) = self.incoming.next_line()? else { return Some(garbled("it is too long".into())) };
        let message = match std::mem::replace(&mut self.greeted, true) {
            false => serde_json::from_slice(line).map(Incoming::Greeting),
            true => serde_json::from_slice(line).map(Incoming::Frame),
        };
        Some(message.unwrap_or_else(|error| garbled(error.to_string())))
    }

    /// A watch on the process at the other end, if we can see it.
    pub fn sidecar(&self) -> Option<ExitWatch> {
        ExitWatch::new(socket::peer(&self.stream).ok()?.pid?).ok()?
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}
