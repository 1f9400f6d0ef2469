//! A turn's `attempts`.

use crate::model::{Attempt, AttemptView, Delivery, SessionName, Timestamp, TurnStatus, Usage};
use crate::session::state::Running;

pub(super) fn ended(attempt: &Attempt, session: &SessionName) -> AttemptView {
    AttemptView {
        provider: attempt.provider.clone().into(),
        status: TurnStatus::from(attempt.status).into(),
        delivery: attempt.delivery.into(),
        error: attempt.error.as_ref().map(|error| error.to_json(Some(session.as_str()))),
        usage: attempt.usage,
        check: attempt.check.clone(),
        started_at: attempt.started_at.map(Timestamp::utc),
        ended_at: Some(attempt.ended_at.utc()),
    }
}

/// The attempts that have ended, and then the one that is under way, which has the turn's `status`.
pub(super) fn so_far(running: &Running, status: TurnStatus, session: &SessionName) -> Vec<AttemptView> {
    let is_unknown = status == TurnStatus::Lost && running.turn.delivery == Delivery::Pending;
    let current = running.is_in_attempt().then(|| AttemptView {
        provider: running.turn.provider.clone().into(),
        status: status.into(),
        delivery: if is_unknown { Delivery::Unknown } else { running.turn.delivery }.into(),
        error: None,
        usage: Usage::default(),
        check: None,
        started_at: running.attempt_started_at().map(Timestamp::utc),
        ended_at: None,
    });
    running.attempts.iter().map(|attempt| ended(attempt, session)).chain(current).collect()
}
