//! A session as its journal has it, seen through the same view as a live one.

use std::fs;

use crate::model::{
    Call, Creation, Detached, Entry, Failure, HistoryEntry, Label, Op, Report, Rule, Source, TurnNumber,
};
use crate::os::{Pid, process};
use crate::session::view::{self, Presence};
use crate::session::{self, State, asleep};
use crate::sidecar;
use crate::store::{Journal, SessionDir};

pub struct Stored {
    pub state: State,
    pub(super) journal: Journal,
    presence: Presence,
}

impl Stored {
    pub fn read(dir: &SessionDir) -> Result<Self, Failure> {
        let length = || fs::metadata(dir.journal()).map(|metadata| metadata.len()).ok();
        loop {
            let before = length();
            let (journal, mut state) = Journal::open::<State>(dir)?;
            // Unfinished work is lost only if no sidecar has it, and none finished it while we were reading.
            let presence = match state.needs_recovery().then(|| dir.life_holder()) {
                Some(Some(holder)) => Presence::Live { sidecar_pid: holder.pid.unwrap_or_default() },
                Some(None) if length() != before => continue,
                _ => Presence::Asleep,
            };
            if !state.attacher().is_some_and(|attacher| process::is_running(&attacher.process)) {
                state.forget_hold();
            }
            return Ok(Self { state, journal, presence });
        }
    }

    /// Whether a sidecar is at work on it, listening or not.
    pub(super) fn is_live(&self) -> bool {
        matches!(self.presence, Presence::Live { .. })
    }

    pub fn status(&self) -> Report {
        view::status(&self.state, self.presence, &self.detached())
    }

    /// The detached processes that still run.
    pub fn detached(&self) -> Vec<Detached> {
        sidecar::find_detached(&self.state, self.sidecar_pid())
    }

    pub(super) fn sidecar_pid(&self) -> Option<Pid> {
        if let Presence::Live { sidecar_pid } = self.presence { Some(sidecar_pid) } else { None }
    }

    /// Without a number, the last turn that a caller sent.
    pub fn turn(&self, number: Option<TurnNumber>) -> Result<Report, Failure> {
        view::awaited(&self.state, &self.journal, number, self.presence)
    }

    /// Every turn, read as it is asked for.
    pub fn history(&self) -> impl Iterator<Item = Result<HistoryEntry, Failure>> {
        self.state.turns().map(|turn| view::history_entry(&self.state, &self.journal, turn, self.presence))
    }

    pub fn creation(&self) -> Result<Option<Box<Creation>>, Failure> {
        let first = self.journal.find(&Label::Creation)?.map(|record| record.entry);
        Ok(if let Some(Entry::Created(creation)) = first { Some(creation) } else { None })
    }

    pub fn added_rules(&self, request: &str) -> Result<Option<Vec<Rule>>, Failure> {
        session::added_rules(&self.journal, request)
    }

    /// Where a fork of this session would start from.
    pub fn fork(&self) -> Result<Source, Failure> {
        session::fork(&self.state, &self.journal)
    }

    /// The reply, if it needs no sidecar. While one has the session and does not listen yet, only `status` is answered.
    pub(super) fn answer(&self, call: &Call) -> Result<Option<Report>, Failure> {
        match call.op {
            _ if !self.is_live() => asleep::answer(&self.state, &self.journal, call, || self.detached()),
            Op::Status => Ok(Some(self.status())),
            _ => Ok(None),
        }
    }

    /// The turn, if it has ended.
    pub(super) fn ended_turn(&self, number: TurnNumber) -> Option<Report> {
        self.turn(Some(number)).ok().filter(|report| report.turn().is_some_and(|turn| turn.ended_at.is_some()))
    }

    /// The turn or the session that a call is about, as it stands.
    pub fn subject_of(&self, call: &Call) -> Option<Report> {
        match &call.op {
            Op::Status => Some(self.status()),
            Op::Wait { turn } => self.turn(*turn).ok(),
            Op::Prompt { .. } => asleep::sent_by(&self.state, &self.journal, call, self.presence).ok()?,
            Op::Decide { .. } => self.turn(Some(self.journal.find(&Label::Call(call.id.clone())).ok()??.turn?)).ok(),
            _ => None,
        }
    }

    pub(super) fn has_no_trace_of(&self, call: &Call) -> bool {
        self.journal.find(&Label::Call(call.id.clone())) == Ok(None)
    }
}
