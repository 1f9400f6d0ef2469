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
