//! Reading a session's events from its journal, and waiting for more. No sidecar takes part.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use super::deadline::{Deadline, sooner};
use super::interrupt;
use super::stored::Stored;
use crate::model::{Code, Entry, Event, Failure, Label, TurnNumber};
use crate::os::watch::Watch;
use crate::os::{Interest, Poller};
use crate::session::view;
use crate::store::{JournalCursor, SessionDir};

pub struct EventReader {
    dir: SessionDir,
    cursor: JournalCursor,
    turn: Option<TurnNumber>,
    /// The turn has ended, or the session is closed.
    ended: bool,
    /// A closed session records more events until its agent has stopped.
    has_agent: bool,
    deleted: bool,
    last_seq: Option<u64>,
}

impl EventReader {
    /// The events past `after`; with `turn`, that turn's only.
    pub fn open(dir: &SessionDir, mut after: u64, turn: Option<TurnNumber>, follow: bool) -> Result<Self, Failure> {
        let (mut ended, mut has_agent) = (false, false);
        if let Some(number) = turn {
            let stored = Stored::read(dir)?;
            stored.turn(turn)?;
            ended = stored.journal.find(&Label::Outcome(number))?.is_some();
            // A turn that the agent began has no prompt, but comes after the prompt of any turn before it.
            let prompt = (1..=number).rev().find_map(|turn| stored.journal.find(&Label::Prompt(turn)).transpose());
            after = after.max(prompt.transpose()?.map_or(0, |record| record.seq.saturating_sub(1)));
        } else if follow {
            let stored = Stored::read(dir)?;
            (ended, has_agent) = (stored.state.closed, stored.is_live());
        }
        Ok(Self {
            dir: dir.clone(),
            cursor: JournalCursor::open(dir, after)?,
            turn,
            ended,
            has_agent,
            deleted: false,
            last_seq: None,
        })
    }

    /// The next of the events that were there at the opening or the last `refresh`. A garbled line is an event too.
    pub fn read(&mut self) -> Result<Option<Event>, Failure> {
        loop {
            let record = match self.cursor.read()? {
                Some(Ok(record)) if self.turn.is_none() || self.turn == record.turn => record,
                Some(Ok(_)) => continue,
                Some(Err(damage)) => return Ok(Some(view::damage_event(&damage))),
                None => return Ok(None),
            };
            match (&record.entry, self.turn) {
                (Entry::Ended(_), Some(_)) | (Entry::Closed, None) => self.ended = true,
                (Entry::Reopened, None) => self.ended = false,
                (Entry::AgentStarting { .. }, None) => self.has_agent = true,
                (Entry::AgentStopped { .. }, None) => self.has_agent = false,
                _ => {}
            }
            self.last_seq = Some(record.seq);
            return Ok(Some(view::event(&record, self.dir.name())));
        }
    }

    /// The `seq` of the last event that `read` gave.
    pub fn last_seq(&self) -> Option<u64> {
        self.last_seq
    }

    pub fn is_over(&self) -> bool {
        self.ended && !self.has_agent || self.deleted
    }

    pub fn refresh(&mut self) -> Result<(), Failure> {
        self.deleted = !self.cursor.refresh()?;
        Ok(())
    }
}

/// Tells when a journal may have grown. Make it before reading the journal, and no change is missed.
pub struct JournalWatch {
    file: Watch,
    sidecar: Watch,
}

impl JournalWatch {
    pub fn of(dir: &SessionDir) -> Self {
        let mut file = Watch::new();
        file.path(&dir.journal());
        Self { file, sidecar: Watch::new() }
    }

    /// Makes the death of the session's present sidecar count as a change. False if it has none.
    pub fn include_sidecar(&mut self, dir: &SessionDir) -> bool {
        self.sidecar = Watch::new();
        let Some(holder) = dir.life_holder() else { return false };
        match holder.pid {
            Some(pid) => self.sidecar.process(pid),
            None => self.sidecar.poll(),
        }
        true
    }

    /// Waits for a change or for `other`, and returns whether `other` is ready. Fails at the deadline, and on Ctrl-C.
    pub fn wait(&mut self, other: BorrowedFd<'_>, interest: Interest, deadline: Deadline) -> Result<bool, Failure> {
        self.wait_at_most(None, other, interest, deadline)
    }

    /// As `wait`, but returns after `limit` even if nothing has happened.
    pub fn wait_at_most(
        &mut self,
        limit: Option<Duration>,
        other: BorrowedFd<'_>,
        interest: Interest,
        deadline: Deadline,
    ) -> Result<bool, Failure> {
        enum Cause {
            Other,
            Change,
        }
        if deadline.has_passed() {
            return Err(Failure::new(Code::Timeout, "the timeout passed"));
        }
        let mut poller = Poller::default();
        poller.add(other, interest, Some(Cause::Other));
        for watch in self.file.fds().chain(self.sidecar.fds()) {
            poller.add(watch, Interest::Read, Some(Cause::Change));
        }
        let timeout = sooner(sooner(deadline.left(), limit), self.file.timeout().or(self.sidecar.timeout()));
        match interrupt::wait(poller, timeout)?.first() {
            Some(Cause::Other) => Ok(true),
            Some(Cause::Change) | None => {
                self.file.drain();
                Ok(false)
            }
        }
    }
}
