//! A turn: the prompt that starts it, and what is known of it while it runs.

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Delivery, Denial, Feature, Key, Provider, Span, Timestamp, TurnNumber, TurnSettings, words};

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
        /// Into the vendor's own client, in which a person has the conversation open.
        Held = "held",
    }
}

words! {
    /// What becomes of a message while its conversation is open in the vendor's own client.
    #[derive(Default)]
    IfHeld {
        #[default]
        Refuse = "refuse",
        Wait = "wait",
        Deliver = "deliver",
    }
}

impl IfHeld {
    fn is_refuse(&self) -> bool {
        *self == Self::Refuse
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
        Paused = "paused",
        Checking = "checking",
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
    pub schema: Option<Arc<Value>>,
    pub turn_limit: Span,
    pub fail_on_denied: bool,
    #[serde(flatten)]
    pub settings: TurnSettings,
    #[serde(flatten)]
    pub route: RouteChoice,
    #[serde(skip_serializing_if = "IfHeld::is_refuse")]
    pub if_held: IfHeld,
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
    /// The features without which a release would run it wrongly.
    pub fn needs(&self) -> Vec<Feature> {
        let held = (self.if_held != IfHeld::Refuse).then_some(Feature::Held);
        self.settings.needs().into_iter().chain(held).collect()
    }

    /// The name and the arguments of the slash command that its text may be.
    pub fn slash_command(&self, is_untrusted: bool) -> Option<(&str, &str)> {
        let may_be_command = self.purpose == Purpose::Prompt && self.images.is_empty() && !is_untrusted;
        let line = self.text.strip_prefix('/').filter(|_| may_be_command)?;
        Some(line.split_once(char::is_whitespace).unwrap_or((line, "")))
    }

    /// Its instructions, if it asks for a compaction by the verb or by `/compact`.
    pub fn compaction(&self, is_untrusted: bool) -> Option<&str> {
        match self.slash_command(is_untrusted) {
            Some(("compact", instructions)) => Some(instructions.trim()),
            _ => (self.purpose == Purpose::Compact).then_some(&self.text),
        }
    }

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

/// What is known of a turn, its prompt aside. While it is open, what differs between attempts is the latest one's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub number: TurnNumber,
    pub provider: Provider,
    pub origin: Origin,
    pub key: Option<Key>,
    pub route: Option<Route>,
    #[serde(default, skip_serializing_if = "IfHeld::is_refuse")]
    pub if_held: IfHeld,
    pub fail_on_denied: bool,
    #[serde(default, skip_serializing_if = "Span::is_never")]
    pub turn_limit: Span,
    #[serde(default, skip_serializing_if = "TurnSettings::is_empty")]
    pub settings: TurnSettings,
    #[serde(default, skip_serializing_if = "Retry::is_any_agent")]
    pub retry: Retry,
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
    /// How many denials came after `denied` was full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlisted_denials: Option<NonZeroUsize>,
    /// Guidance that the agent was given and has not yet passed to its model.
    pub unread_guidance: Vec<Guidance>,
}

impl Turn {
    pub fn deny(&mut self, denial: Denial) {
        if self.denied.len() < super::limits::LISTED_DENIALS {
            self.denied.push(denial);
        } else {
            self.unlisted_denials =
                Some(self.unlisted_denials.map_or(NonZeroUsize::MIN, |count| count.saturating_add(1)));
        }
    }

    pub fn denial_count(&self) -> usize {
        self.denied.len().saturating_add(self.unlisted_denials.map_or(0, NonZeroUsize::get))
    }

    /// Whether it ran outside the session's conversation, as a task in the vendor's cloud does.
    pub fn is_apart(&self) -> bool {
        self.route == Some(Route::Headless) && self.context == Some(Context::Fresh)
    }
}

words! {
    /// Who can go on with a turn that has met a rate limit.
    #[derive(Default)]
    Retry {
        #[default]
        AnyAgent = "any_agent",
        /// A compaction and a headless turn mean one conversation.
        OwnAgent = "own_agent",
        /// A turn that the agent began has no prompt, and a task in the cloud would be started a second time.
        Never = "never",
    }
}

impl Retry {
    fn is_any_agent(&self) -> bool {
        *self == Self::AnyAgent
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    pub id: u64,
    pub text: String,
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
