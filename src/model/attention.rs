//! Why a session needs somebody.

use serde::{Deserialize, Serialize};

use super::{Code, MaybeKnown, TurnNumber, Utc, words};

words! {
    /// A word of `list --attention`. They are shown in this order.
    Attention {
        Request = "request",
        Failed = "failed",
        Lost = "lost",
        Denied = "denied",
        Paused = "paused",
        /// Work is queued or paused, and no sidecar runs it.
        Stalled = "stalled",
    }
}

/// One thing behind such a word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    pub kind: Attention,
    pub turn: Option<TurnNumber>,
    pub code: Option<MaybeKnown<Code>>,
    /// When it happened. `None` for what is still going on, which never grows too old to be shown.
    pub at: Option<Utc>,
}

impl Concern {
    pub fn ongoing(kind: Attention, turn: Option<TurnNumber>, code: Option<Code>) -> Self {
        Self { kind, turn, code: code.map(Into::into), at: None }
    }
}
