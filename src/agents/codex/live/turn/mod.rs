//! One of our turns. It can span several of Codex's, because guidance, a late answer or an approved plan may reach
//! Codex just after its own turn has ended, and because subagents may report after it.

mod ending;
mod notifications;
mod sending;

use std::collections::BTreeMap;

use serde_json::Value;

use super::answer::Answer;
use super::retries::Retries;
use super::usage::Bill;
use crate::model::{ControlId, TurnEnd};

#[derive(Default)]
pub struct Turn {
    native: Native,
    /// The last of Codex's turns to end. The response that names a turn can come after its end.
    finished: Option<String>,
    /// Our messages that the model has not been given yet, by client id.
    unread: BTreeMap<String, Sent>,
    /// How Codex's last turn ended.
    end: Option<TurnEnd>,
    /// How the turn is to end once Codex has stopped.
    stopping: Option<TurnEnd>,
    /// Proposed in Codex's running turn.
    plan: Option<String>,
    /// What a hook said as it blocked the turn, unless the model has gone on since.
    blocked: Option<String>,
    answer: Answer,
    bill: Bill,
    pub retries: Retries,
}

#[derive(Default, PartialEq)]
enum Native {
    #[default]
    Idle,
    /// Codex has taken a message, but cannot be interrupted until it announces the turn.
    Promised,
    /// A compaction has been asked for. Its turn is the next to be announced.
    Compacting,
    /// Codex is about to begin a message from its own queue.
    Queued,
    Running(String),
}

enum Sent {
    Prompt,
    Guidance { id: ControlId, confirmed: bool },
    FollowUp,
}

impl Turn {
    pub fn queued() -> Self {
        Self { native: Native::Queued, ..Self::default() }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.native, Native::Running(_))
    }

    fn runs(&self, id: &Value) -> bool {
        matches!(&self.native, Native::Running(running) if id == running)
    }
}
