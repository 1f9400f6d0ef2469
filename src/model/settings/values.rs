//! The words that settings take as values.

use crate::model::words;

words! {
    #[derive(Default)]
    Mode {
        #[default]
        Ask = "ask",
        Plan = "plan",
    }
}

words! {
    /// The strictest comes first.
    Sandbox {
        ReadOnly = "read-only",
        WorkspaceWrite = "workspace-write",
        Full = "full",
    }
}

words! {
    /// What becomes of an approval that no rule allows.
    OnApproval {
        Ask = "ask",
        Deny = "deny",
        Allow = "allow",
    }
}

words! {
    /// How the next agent process is to get the conversation.
    ContextChoice {
        Resume = "resume",
        Handoff = "handoff",
        Fresh = "fresh",
    }
}

impl ContextChoice {
    pub fn renews_conversation(self) -> bool {
        self != Self::Resume
    }
}

/// `--worktree`: `true`, `false`, or the REF to start from.
#[derive(Debug, Clone, PartialEq)]
pub enum WorktreeChoice {
    Off,
    On(Option<String>),
}

impl std::str::FromStr for WorktreeChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            // An unset shell variable must not put the agent into the user's checkout.
            "" => Err("the REF is empty; give a branch, a tag or a commit, or false for no worktree"),
            "false" => Ok(Self::Off),
            "true" => Ok(Self::On(None)),
            start => Ok(Self::On(Some(start.to_owned()))),
        }
    }
}
