//! The steps of `log`: a conversation in the order in which a person reads it, in fields that are no vendor's.

use serde::Serialize;

use super::request::RequestView;
use super::views::{SpendingView, TurnStatus};
use crate::model::{
    Changes, CheckResult, Code, Decider, EndStatus, Failure, Kind, Provider, Purpose, Question, Reason, Restored,
    TurnNumber, Usage, Utc, words,
};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    pub turn: Option<TurnNumber>,
    /// `None` for what no record says.
    pub at: Option<Utc>,
    #[serde(flatten)]
    pub what: StepKind,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StepKind {
    Prompt {
        text: String,
        images: usize,
        purpose: Purpose,
        queued_at: Utc,
    },
    Began,
    Guidance {
        text: String,
    },
    Message {
        text: String,
    },
    Tool {
        #[serde(flatten)]
        call: ToolUse,
        status: ToolStatus,
        duration_ms: Option<u64>,
        /// The last line that a failed call printed.
        error: Option<String>,
    },
    Approval {
        /// `None` if it was refused without a request.
        id: Option<String>,
        #[serde(flatten)]
        call: ToolUse,
        #[serde(flatten)]
        settlement: Settlement,
    },
    Question {
        id: String,
        questions: Vec<Question>,
        #[serde(flatten)]
        settlement: Settlement,
    },
    Attempt {
        provider: Provider,
        status: EndStatus,
        error: Option<StepError>,
        usage: Usage,
    },
    Check {
        command: Vec<String>,
        #[serde(flatten)]
        result: CheckResult,
    },
    Paused {
        until: Utc,
    },
    Retrying {
        fallback: Option<Provider>,
    },
    Compacted,
    Answer {
        text: String,
        /// The turn's last message had the same text.
        repeated: bool,
    },
    Changes(Changes),
    /// How the turn ended, or where it stands if it has not.
    Outcome {
        status: TurnStatus,
        provider: Option<Provider>,
        error: Option<StepError>,
        usage: Usage,
        /// Unlike `usage`, it has what the other attempts reported where one reported nothing.
        spent: SpendingView,
        duration_ms: Option<u64>,
        /// It has not ended, and no sidecar runs it.
        stalled: bool,
    },
    Rewound {
        before: Option<TurnNumber>,
        restored: Restored,
    },
    /// The vendor's own client has the conversation. What is said there is in no step.
    Attached,
    Held {
        pid: u32,
    },
    Released,
    Notice {
        message: String,
    },
    Damaged {
        message: String,
    },
    /// What the turns that were shown have spent, as budgets count it.
    Total {
        turns: u64,
        tokens: u64,
        usd: f64,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolUse {
    pub tool: String,
    pub kind: Kind,
    /// What it acts on, such as a command, a path or a URL.
    pub subject: Option<String>,
}

words! {
    ToolStatus {
        Ok = "ok",
        Failed = "failed",
        Running = "running",
        /// Its turn was lost first.
        Unknown = "unknown",
    }
}

/// What became of a request.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Settlement {
    pub status: RequestStatus,
    pub by: Option<Decider>,
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Vec<Vec<String>>>,
    /// The request while it waits, from which text says how to decide it.
    #[serde(skip)]
    pub open: Option<Box<RequestView>>,
}

words! {
    RequestStatus {
        Waiting = "waiting",
        Allowed = "allowed",
        Denied = "denied",
        Answered = "answered",
        Dismissed = "dismissed",
        Withdrawn = "withdrawn",
    }
}

impl From<RequestStatus> for Settlement {
    fn from(status: RequestStatus) -> Self {
        Self { status, by: None, reason: None, answers: None, open: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StepError {
    pub code: Code,
    pub reason: Option<Reason>,
    pub message: String,
}

impl From<Failure> for StepError {
    fn from(Failure { code, reason, message, .. }: Failure) -> Self {
        Self { code, reason, message }
    }
}
