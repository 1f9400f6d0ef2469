//! What a caller can ask of a session.

use serde::{Deserialize, Serialize};

use super::{Change, Feature, Key, Prompt, Span, Topic, TurnNumber, words};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Unique, and the same when a caller reattaches: a call that is found in the journal is not done again.
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    /// What is left of `--timeout`. The sidecar answers by then, with the turn as it stands.
    #[serde(default)]
    pub timeout: Span,
    /// Send the turn's events and text deltas ahead of the reply.
    #[serde(default)]
    pub stream: bool,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    /// `launch` and `resume`: opens a closed session, applies the change and answers once the agent is ready.
    Open {
        #[serde(default)]
        change: Box<Change>,
        /// As with `Set`, the change also holds for turns that were queued with other settings. Not so if it only
        /// prepares for a prompt, whose settings are its own.
        #[serde(default)]
        overrules: bool,
    },
    Set {
        change: Box<Change>,
    },
    /// `prompt`, `wake`, `compact` and `run`.
    Prompt {
        prompt: Prompt,
        #[serde(default, skip_serializing_if = "Change::is_empty")]
        change: Box<Change>,
        #[serde(default)]
        until: Until,
        #[serde(default)]
        retry_failed: bool,
    },
    /// Without a number, the last turn that a caller sent.
    Wait {
        turn: Option<TurnNumber>,
    },
    /// `approve` and `answer`. `request` is an id or a whole digest.
    Decide {
        request: String,
        choice: Choice,
        wait: bool,
    },
    Steer {
        text: String,
        /// As in [`Prompt`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        typed_bytes: Option<usize>,
    },
    Cancel {
        #[serde(default)]
        target: CancelTarget,
        grace: Option<Span>,
    },
    /// The reply comes when every process of the agent is gone; the sidecar leaves right after it.
    Close {
        #[serde(default)]
        force: bool,
        #[serde(default)]
        keep: bool,
    },
    Status,
    Inspect {
        subject: Inspect,
    },
    /// With neither `files` nor `conversation`, all that the agent can restore.
    Rewind {
        turn: TurnNumber,
        files: bool,
        conversation: bool,
        dry_run: bool,
    },
    Mcp {
        action: McpAction,
        server: String,
    },
    /// Answered at once. When this connection closes, the session is closed by force.
    Lease,
}

// These matches list every call, so that a new call does not compile until each method says how to treat it.
impl Op {
    /// Whether this works between a caller and a sidecar of any two releases. The shape of these never changes.
    pub fn crosses_versions(&self) -> bool {
        match self {
            Self::Cancel { .. } | Self::Close { .. } | Self::Status => true,
            Self::Open { .. }
            | Self::Set { .. }
            | Self::Prompt { .. }
            | Self::Wait { .. }
            | Self::Decide { .. }
            | Self::Steer { .. }
            | Self::Inspect { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. }
            | Self::Lease => false,
        }
    }

    /// Whether it carries text for the agent, so that each of its errors has a `delivery`.
    pub fn sends_text(&self) -> bool {
        match self {
            Self::Prompt { .. } | Self::Steer { .. } => true,
            Self::Open { .. }
            | Self::Set { .. }
            | Self::Wait { .. }
            | Self::Decide { .. }
            | Self::Cancel { .. }
            | Self::Close { .. }
            | Self::Status
            | Self::Inspect { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. }
            | Self::Lease => false,
        }
    }

    /// Whether it changes nothing, and so neither takes a key nor frees one.
    pub fn only_reads(&self) -> bool {
        match self {
            Self::Wait { .. } | Self::Status | Self::Inspect { .. } | Self::Lease => true,
            Self::Open { .. }
            | Self::Set { .. }
            | Self::Prompt { .. }
            | Self::Decide { .. }
            | Self::Steer { .. }
            | Self::Cancel { .. }
            | Self::Close { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. } => false,
        }
    }

    /// Whether it only ends things, and so can be done with no more room on disk than the journal's reserve.
    pub fn may_use_reserve(&self) -> bool {
        match self {
            Self::Cancel { .. } | Self::Close { .. } => true,
            Self::Open { .. }
            | Self::Set { .. }
            | Self::Prompt { .. }
            | Self::Wait { .. }
            | Self::Decide { .. }
            | Self::Steer { .. }
            | Self::Status
            | Self::Inspect { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. }
            | Self::Lease => false,
        }
    }

    /// Whether a sidecar that was started for it goes on to run the queued turns.
    pub fn runs_queue(&self) -> bool {
        match self {
            Self::Open { .. }
            | Self::Set { .. }
            | Self::Prompt { .. }
            | Self::Wait { .. }
            | Self::Decide { .. }
            | Self::Steer { .. }
            | Self::Inspect { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. } => true,
            Self::Cancel { .. } | Self::Close { .. } | Self::Status | Self::Lease => false,
        }
    }

    /// The settings that it names.
    pub fn change(&self) -> Option<&Change> {
        match self {
            Self::Open { change, .. } | Self::Set { change } | Self::Prompt { change, .. } => Some(change),
            Self::Wait { .. }
            | Self::Decide { .. }
            | Self::Steer { .. }
            | Self::Cancel { .. }
            | Self::Close { .. }
            | Self::Status
            | Self::Inspect { .. }
            | Self::Rewind { .. }
            | Self::Mcp { .. }
            | Self::Lease => None,
        }
    }

    /// The features without which a sidecar would get it wrong.
    pub fn needs(&self) -> Vec<Feature> {
        self.change().map(Change::needs).unwrap_or_default()
    }
}

words! {
    /// How long a call that sends a prompt waits.
    #[derive(Default)]
    Until {
        Saved = "saved",
        /// Accepted, or queued behind another turn.
        Delivered = "delivered",
        Accepted = "accepted",
        /// Ended, or waiting on a request.
        #[default]
        Done = "done",
    }
}

/// A caller's decision on a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Allow,
    Deny(Option<String>),
    /// As typed, one a question; several choices are a JSON array.
    Answers(Vec<String>),
    Dismiss,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CancelTarget {
    #[default]
    Current,
    Turn(TurnNumber),
    All,
    Task(String),
    /// The turn that this call sent, for Ctrl-C. The reply is that turn, or `unknown_turn` if it sent none.
    SentBy(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inspect {
    Agent(Topic),
    History,
    Request(String),
}

words! {
    McpAction {
        Reconnect = "reconnect",
        Enable = "enable",
        Disable = "disable",
    }
}
