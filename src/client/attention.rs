//! Whether a session needs somebody, and why. Its status tells most of that, so the disk is seldom read a second time.

use super::stored::Stored;
use crate::model::{Attention, Code, Concern, MaybeKnown, Report, StatusView, TurnStatus};
use crate::store::SessionDir;

/// A session's status, and how it was come by.
pub struct Listed {
    pub report: Report,
    pub(super) dir: SessionDir,
    /// Its sidecar did not answer in time, so the status is from its journal.
    pub(super) is_silent: bool,
}

impl Listed {
    /// All that may need somebody, however old, in the order of the words and then of time.
    pub fn concerns(&self) -> Vec<Concern> {
        let mut concerns = self.report.status().map(|status| self.of_status(status)).unwrap_or_default();
        let code = self.report.error.as_ref().map(|error| error.code);
        if self.is_silent || code == Some(Code::Timeout) {
            concerns.push(Concern::ongoing(Attention::Stalled, None, Some(Code::Timeout)));
        }
        if code != Some(Code::Timeout) && (code.is_some() || self.report.status().is_none()) {
            concerns.push(Concern::ongoing(Attention::Failed, None, code));
        }
        concerns.sort_by_key(|concern| concern.kind);
        concerns
    }

    fn of_status(&self, status: &StatusView) -> Vec<Concern> {
        let mut concerns = self.setbacks(status);
        let requests = status.requests.iter().map(|request| Concern::ongoing(Attention::Request, request.turn, None));
        concerns.extend(requests);
        let running = status.last_turn.as_ref().filter(|last| last.status == TurnStatus::Running).map(|last| last.turn);
        if status.paused_until.is_some() {
            concerns.push(Concern::ongoing(Attention::Paused, running, None));
        }
        // A sidecar that is starting has the lock before its journal shows it.
        if status.sidecar_pid.is_none() && (running.is_some() || status.queued > 0) && self.dir.life_holder().is_none()
        {
            concerns.push(Concern::ongoing(Attention::Stalled, running, None));
        }
        concerns
    }

    /// A sidecar of an older release reports none, so for that one the journal is folded here.
    fn setbacks(&self, status: &StatusView) -> Vec<Concern> {
        let known = |all: &Vec<MaybeKnown<Concern>>| all.iter().filter_map(MaybeKnown::known).cloned().collect();
        status.setbacks.as_ref().map(known).unwrap_or_else(|| match Stored::read(&self.dir) {
            Ok(stored) => stored.status().status().and_then(|own| own.setbacks.as_ref()).map(known).unwrap_or_default(),
            Err(failure) => vec![Concern::ongoing(Attention::Failed, None, Some(failure.code))],
        })
    }
}
