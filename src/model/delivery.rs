//! How far a prompt has got.

use super::words;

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

impl Delivery {
    /// Whether an agent had the prompt, or may have had it, and so may have spent something on it.
    pub fn may_have_run(self) -> bool {
        !matches!(self, Self::NotDispatched | Self::Rejected)
    }
}
