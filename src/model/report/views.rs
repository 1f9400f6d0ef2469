//! The views that a report can show. Fields are printed in the order in which they are declared.
//!
//! Replies of other releases must be read too. So a word is a [`MaybeKnown`], and a new field needs a default. A turn
//! and a status, on which the client acts, require only the fields that tell them from other views. `replayed` is there
//! only on the reply to a call with a key, except in a turn.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{MaybeKnown, RawJson};
use super::request::{DenialView, RequestDetail, RequestView};
use crate::model::{
    Capability, Changes, CheckResult, Concern, Context, Delivery, EndStatus, Key, NativeId, Origin, Phase, Provider,
    Restored, Route, SessionName, Spending, Task, Topic, TurnNumber, Unit, Usage, Utc, words,
};

/// A report with no subject but its session, as most refusals are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BareView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<MaybeKnown<Delivery>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
}

impl BareView {
    pub fn about(session: &SessionName) -> Self {
        Self { session: Some(session.clone()), ..Self::default() }
    }
}

words! {
    SessionState {
        Starting = "starting",
        Idle = "idle",
        Running = "running",
        Waiting = "waiting",
        Asleep = "asleep",
        Closed = "closed",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusView {
    pub session: SessionName,
    pub state: MaybeKnown<SessionState>,
    #[serde(default)]
    pub provider: MaybeKnown<Provider>,
    pub native_id: Option<NativeId>,
    #[serde(default)]
    pub cwd: PathBuf,
    #[serde(default)]
    pub settings: RawJson,
    #[serde(default)]
    pub capabilities: Vec<MaybeKnown<Capability>>,
    pub last_turn: Option<LastTurn>,
    #[serde(default)]
    pub queued: usize,
    #[serde(default)]
    pub requests: Vec<RequestView>,
    #[serde(default)]
    pub tasks: Vec<MaybeKnown<Task>>,
    pub sidecar_pid: Option<u32>,
    pub agent_pid: Option<u32>,
    pub agent_version: Option<String>,
    #[serde(default)]
    pub usage: Usage,
    pub resume_command: Option<Vec<String>>,
    #[serde(default)]
    pub updated_at: MaybeKnown<Utc>,
    #[serde(default)]
    pub spent: SpendingView,
    pub paused_until: Option<Utc>,
    pub branch: Option<String>,
    #[serde(default)]
    pub attached: bool,
    pub held_by: Option<u32>,
    pub fallback: Option<MaybeKnown<Provider>>,
    /// `None` from a release that keeps none.
    pub setbacks: Option<Vec<MaybeKnown<Concern>>>,
    #[serde(default)]
    pub detached: Vec<DetachedView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
}

impl StatusView {
    /// Whether the session has a `--notify` command.
    pub fn notifies(&self) -> bool {
        #[derive(Deserialize)]
        struct Settings {
            notify: Option<Vec<String>>,
        }
        self.settings.parse().is_some_and(|settings: Settings| settings.notify.is_some())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DetachedView {
    pub pid: u32,
    pub command: String,
}

/// What budgets count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct SpendingView {
    pub tokens: u64,
    pub usd: f64,
}

impl From<Spending> for SpendingView {
    fn from(spending: Spending) -> Self {
        Self { tokens: spending.count(Unit::Tokens), usd: spending.usd() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastTurn {
    pub turn: TurnNumber,
    pub status: MaybeKnown<TurnStatus>,
}

words! {
    TurnStatus {
        Queued = "queued",
        Running = "running",
        Waiting = "waiting",
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
        Lost = "lost",
    }
}

impl From<EndStatus> for TurnStatus {
    fn from(ending: EndStatus) -> Self {
        match ending {
            EndStatus::Completed => Self::Completed,
            EndStatus::Failed => Self::Failed,
            EndStatus::Cancelled => Self::Cancelled,
            EndStatus::Lost => Self::Lost,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnView {
    pub session: SessionName,
    #[serde(default)]
    pub provider: MaybeKnown<Provider>,
    #[serde(default)]
    pub cwd: PathBuf,
    pub turn: TurnNumber,
    pub status: MaybeKnown<TurnStatus>,
    #[serde(default)]
    pub delivery: MaybeKnown<Delivery>,
    #[serde(default)]
    pub text: String,
    pub output: Option<RawJson>,
    #[serde(default)]
    pub requests: Vec<RequestView>,
    #[serde(default)]
    pub denied: Vec<DenialView>,
    #[serde(default)]
    pub discarded_guidance: Vec<String>,
    #[serde(default)]
    pub tasks: Vec<MaybeKnown<Task>>,
    #[serde(default)]
    pub usage: Usage,
    pub context: Option<MaybeKnown<Context>>,
    #[serde(default)]
    pub origin: MaybeKnown<Origin>,
    pub route: Option<MaybeKnown<Route>>,
    pub key: Option<Key>,
    #[serde(default)]
    pub replayed: bool,
    pub blocked_by: Option<TurnNumber>,
    pub started_at: Option<Utc>,
    pub ended_at: Option<Utc>,
    pub duration_ms: Option<u64>,
    #[serde(default)]
    pub attempts: Vec<AttemptView>,
    pub paused_until: Option<Utc>,
    pub changes: Option<Changes>,
    /// For a queued turn, the open requests of the turn that is running.
    #[serde(default)]
    pub blocking_requests: Vec<RequestView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AttemptView {
    pub provider: MaybeKnown<Provider>,
    pub status: MaybeKnown<TurnStatus>,
    pub delivery: MaybeKnown<Delivery>,
    /// In the shape of a report's `error`.
    pub error: Option<Value>,
    pub usage: Usage,
    pub check: Option<CheckResult>,
    pub started_at: Option<Utc>,
    pub ended_at: Option<Utc>,
}

impl TurnView {
    /// Whether it is queued or running, and so needs nothing from a caller.
    pub fn goes_on(&self) -> bool {
        self.status == TurnStatus::Queued || self.status == TurnStatus::Running
    }
}

words! {
    /// What a `cancel` found.
    Disposition {
        Absent = "absent",
        PreAccept = "pre_accept",
        ProviderActive = "provider_active",
        ProviderStateLost = "provider_state_lost",
        Mismatch = "mismatch",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CancelView {
    pub session: SessionName,
    pub turn: Option<TurnNumber>,
    pub cancelled: bool,
    pub disposition: MaybeKnown<Disposition>,
    pub phase: Option<MaybeKnown<Phase>>,
    pub forced: bool,
    pub dropped: Vec<TurnNumber>,
    /// Only for `cancel --task`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RewindView {
    pub session: SessionName,
    pub turn: TurnNumber,
    pub dry_run: bool,
    pub restored: Restored,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
}

/// The reply to `inspect` or `mcp`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InspectionView {
    pub session: SessionName,
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
}

/// Shown as one field, which is named after its topic. What an agent said is a tree, because redaction works on trees.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Request(Box<RequestDetail>),
    Models(Value),
    Commands(Value),
    Agents(Value),
    Mcp(Value),
    Account(Value),
    Context(Value),
    Quota(Value),
}

impl Finding {
    pub fn of_agent(topic: Topic, answer: Value) -> Self {
        match topic {
            Topic::Models => Self::Models(answer),
            Topic::Commands => Self::Commands(answer),
            Topic::Agents => Self::Agents(answer),
            Topic::Mcp => Self::Mcp(answer),
            Topic::Account => Self::Account(answer),
            Topic::Context => Self::Context(answer),
            Topic::Quota => Self::Quota(answer),
        }
    }
}

/// A turn in `inspect history`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub provider: MaybeKnown<Provider>,
    pub turn: TurnNumber,
    pub status: MaybeKnown<TurnStatus>,
    pub text: String,
    pub usage: Usage,
    pub origin: MaybeKnown<Origin>,
    pub started_at: Option<Utc>,
    pub ended_at: Option<Utc>,
    /// `None` for a turn that the agent began.
    pub prompt: Option<String>,
    pub rewound: bool,
}
