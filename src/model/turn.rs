//! A turn: the prompt that starts it, what is known while it runs, and how it ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Denial, Failure, Key, Provider, Span, Timestamp, TurnNumber, words};

words! {
    /// What is known of a prompt's way to the agent.
    Delivery {
        Pending = "pending",
        Accepted = "accepted",
        Joined = "joined",
        Rejected = "rejected",
        NotDispatched = "not_dispatched",
        Unknown = "unknown",
    }
}

words! {
    /// The `status` of a turn that has ended.
    EndStatus {
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
        Lost = "lost",
    }
}

words! {
    /// How the agent came by the conversation so far.
    Context {
        Fresh = "fresh",
        Live = "live",
        Resumed = "resumed",
        Handoff = "handoff",
    }
}

words! {
    Origin {
        Caller = "caller",
        Agent = "agent",
    }
}

words! {
    /// The way that a woken message took.
    Route {
        Live = "live",
        Resumed = "resumed",
        Headless = "headless",
    }
}

words! {
    /// Where a turn was when it was cancelled.
    Phase {
        Queued = "queued",
        Dispatched = "dispatched",
        Streaming = "streaming",
        RunningTool = "running_tool",
        WaitingApproval = "waiting_approval",
        WaitingInput = "waiting_input",
        Terminal = "terminal",
    }
}

words! {
    /// The verb that sent a prompt.
    #[derive(Default)]
    Purpose {
        /// May be one of the agent's slash commands.
        #[default]
        Prompt = "prompt",
        /// Never a slash command.
        Wake = "wake",
        /// The text, which may be empty, says what to keep.
        Compact = "compact",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub text: String,
    /// So many bytes at the start of the text are the caller's own TEXT. The rest came from a file, a pipe or `wake`.
    /// `None` means all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub purpose: Purpose,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    pub turn_limit: Span,
    pub fail_on_denied: bool,
    #[serde(flatten)]
    pub route: RouteChoice,
}

/// How a caller asks for a prompt to reach the agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "RouteFlags", into = "RouteFlags")]
pub enum RouteChoice {
    /// Through a live agent, unless the conversation can only be continued headless.
    #[default]
    Live,
    /// As one turn of the vendor's own command.
    Headless,
    /// As a new task in this environment of the vendor's cloud.
    Cloud(String),
}

/// A [`RouteChoice`] as the socket and the journal spell it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct RouteFlags {
    headless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cloud_env: Option<String>,
}

impl RouteChoice {
    pub fn from_flags(headless: bool, cloud_env: Option<String>) -> Self {
        cloud_env.map_or(if headless { Self::Headless } else { Self::Live }, Self::Cloud)
    }
}

impl From<RouteFlags> for RouteChoice {
    fn from(flags: RouteFlags) -> Self {
        Self::from_flags(flags.headless, flags.cloud_env)
    }
}

impl From<RouteChoice> for RouteFlags {
    fn from(route: RouteChoice) -> Self {
        let headless = route != RouteChoice::Live;
        Self { headless, cloud_env: if let RouteChoice::Cloud(name) = route { Some(name) } else { None } }
    }
}

impl Prompt {
    /// The length of the part that the caller typed. None of a `wake` message counts as that.
    pub fn typed_bytes(&self) -> usize {
        if self.purpose == Purpose::Wake {
            0
        } else {
            super::head(&self.text, self.typed_bytes.unwrap_or(usize::MAX)).len()
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    /// Base64.
    pub data: String,
}

/// Tokens and money. A figure that the agent does not give is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub const ZERO: Self =
        Self { input_tokens: Some(0), output_tokens: Some(0), cached_input_tokens: Some(0), cost_usd: Some(0.0) };
    /// What an agent that never reports a cost has used before its model is asked.
    pub const NO_TOKENS: Self = Self { cost_usd: None, ..Self::ZERO };

    /// Each figure of `self`, or else that of `other`.
    pub fn or(self, other: Self) -> Self {
        self.zip(other, Option::or, Option::or)
    }

    /// A figure that either part lacks is unknown, never a smaller number.
    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| Some(a?.saturating_add(b?)), |a, b| Some(round_money(a? + b?)))
    }

    /// What running totals grew by. Unknown where either is, and where a total shrank.
    pub fn since(self, earlier: Self) -> Self {
        self.zip(
            earlier,
            |now, then| now?.checked_sub(then?),
            |now, then| Some(round_money(now? - then?)).filter(|cost| *cost >= 0.0),
        )
    }

    fn zip(
        self,
        other: Self,
        tokens: impl Fn(Option<u64>, Option<u64>) -> Option<u64>,
        money: impl Fn(Option<f64>, Option<f64>) -> Option<f64>,
    ) -> Self {
        Self {
            input_tokens: tokens(self.input_tokens, other.input_tokens),
            output_tokens: tokens(self.output_tokens, other.output_tokens),
            cached_input_tokens: tokens(self.cached_input_tokens, other.cached_input_tokens),
            cost_usd: money(self.cost_usd, other.cost_usd),
        }
    }
}

/// A sum of parts, whose figures are unknown until it has one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageSum(Option<Usage>);

impl UsageSum {
    /// Returns the new total.
    pub fn add(&mut self, part: Usage) -> Usage {
        *self.0.insert(self.0.map_or(part, |sum| sum.plus(part)))
    }

    pub fn total(self) -> Usage {
        self.0.unwrap_or_default()
    }
}

/// Keeps the noise of binary fractions out of sums of dollars.
fn round_money(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}

/// What is known of a turn, its prompt aside.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub number: TurnNumber,
    pub provider: Provider,
    pub origin: Origin,
    pub key: Option<Key>,
    pub route: Option<Route>,
    pub fail_on_denied: bool,
    pub delivery: Delivery,
    pub context: Option<Context>,
    pub started_at: Option<Timestamp>,
    /// The agent's own id for the turn, which a rewind names.
    pub native_turn: Option<String>,
    /// The first turn that the conversation had not seen when this one was sent, if this one made it up.
    pub catches_up_from: Option<TurnNumber>,
    /// The agent's last message.
    pub text: String,
    pub denied: Vec<Denial>,
    /// Guidance that the agent was given and has not yet passed to its model.
    pub unread_guidance: Vec<Guidance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    pub id: u64,
    pub text: String,
}

/// A turn that has ended, whole, so that one record answers for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub turn: Turn,
    pub status: EndStatus,
    pub error: Option<Failure>,
    /// The answer as JSON, if a schema was given and it fits.
    pub output: Option<Value>,
    pub usage: Usage,
    /// The vendor's running totals for the conversation after this turn.
    pub totals: Usage,
    /// The completed turn before this one. Handoffs follow this chain, and a rewind cuts it.
    pub previous: Option<TurnNumber>,
    pub cancellation: Option<Cancellation>,
    /// The background work that was still going on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cancellation {
    pub phase: Phase,
    /// The agent did not confirm.
    pub forced: bool,
}

/// A completed turn as it is handed to another conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub prompt: String,
    pub answer: String,
}

/// Work that an agent does in the background.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub kind: TaskKind,
    pub description: String,
    /// It only waits for its time, as a wake-up does, and so does not keep the session awake.
    #[serde(default)]
    pub scheduled: bool,
}

impl Task {
    /// For a task that was still pending when its agent stopped.
    pub fn stopped_warning(&self) -> String {
        let what = if self.scheduled { "scheduled" } else { "background" };
        format!("the {what} task {} was stopped with the agent: {}", self.id, super::head(&self.description, 200))
    }
}

words! {
    TaskKind {
        Shell = "shell",
        Agent = "agent",
        Other = "other",
    }
}
