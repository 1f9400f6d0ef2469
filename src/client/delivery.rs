//! What to say of a call that failed: the turn beside the error, and a `delivery` no more certain than the facts.
//! It reads the journal, and never asks a sidecar.

use super::stored::Stored;
use crate::model::{Call, Code, Delivery, Failure, Report};
use crate::store::SessionDir;

/// What the caller itself knows of a call.
pub struct CallFacts<'a> {
    pub dir: &'a SessionDir,
    /// The creation id of the session that the call reached, if it reached one.
    pub session_id: Option<&'a str>,
    pub call: &'a Call,
    /// A sidecar was sent the whole call.
    pub was_sent: bool,
}

impl CallFacts<'_> {
    /// Adds `delivery` to a refusal that has none.
    pub fn complete_reply(&self, reply: Report) -> Report {
        let Some(failure) = &reply.error else { return reply };
        if !self.call.op.traits().sends_text || reply.view().has_delivery() {
            return reply;
        }
        // A call that timed out may yet be done. For a call whose write failed, the journal shows whether it was saved.
        let known = self.look_up(failure.code != Code::Timeout);
        reply.map(|body| known.body.merged(&body))
    }

    pub fn report_without_reply(&self, failure: Failure) -> Report {
        // Check this before reading the journal: if no sidecar is alive, the one that had the call writes no more.
        let is_final = self.dir.life_holder().is_none();
        let known = self.look_up(is_final);
        // An outcome that is on disk stands, even though no sidecar reported it.
        let has_ended = known.turn().is_some_and(|turn| turn.ended_at.is_some());
        if has_ended && matches!(failure.code, Code::Timeout | Code::SidecarFailed) {
            known
        } else {
            known.failing(failure)
        }
    }

    /// What the journal says of the call. `is_final` says that nobody can still act on it.
    fn look_up(&self, is_final: bool) -> Report {
        let Self { dir, session_id, call, was_sent } = *self;
        let stored = Stored::read(dir).ok().filter(|stored| session_id.is_none_or(|id| id == stored.state.id));
        let subject = stored.as_ref().and_then(|stored| stored.subject_of(call));
        let report = subject.unwrap_or_default().about(dir.name());
        if !call.op.traits().sends_text || report.view().has_delivery() {
            return report;
        }
        let never_done = !was_sent || is_final && stored.is_some_and(|stored| stored.has_no_trace_of(call));
        report.with_delivery(if never_done { Delivery::NotDispatched } else { Delivery::Unknown })
    }
}
