//! Owns which conversation the process is on, and how far the process has come since its start. It knows nothing of
//! turns.

use serde_json::Value;

use super::project::USER_SETTINGS_ONLY;
use crate::agents::shared::json::string;
use crate::model::{Code, Failure, NativeId};

pub struct ClaudeConversation {
    id: NativeId,
    is_untrusted: bool,
    state: ConversationState,
}

#[derive(PartialEq)]
enum ConversationState {
    Opening,
    /// Claude Code names its conversation only when a run begins, so it has yet to confirm the one that we asked for.
    Unconfirmed,
    Confirmed,
    Failed,
}

impl ClaudeConversation {
    pub fn new(id: NativeId, is_untrusted: bool) -> Self {
        Self { id, is_untrusted, state: ConversationState::Opening }
    }

    pub fn id(&self) -> &NativeId {
        &self.id
    }

    pub fn is_opening(&self) -> bool {
        self.state == ConversationState::Opening
    }

    pub fn has_failed(&self) -> bool {
        self.state == ConversationState::Failed
    }

    pub fn mark_open(&mut self) {
        self.state = ConversationState::Unconfirmed;
    }

    pub fn mark_failed(&mut self) {
        self.state = ConversationState::Failed;
    }

    /// Takes in a `conversation_reset`. The new id comes with the next `init`, and is not the one in this frame.
    pub fn expect_new_id(&mut self) {
        if self.state == ConversationState::Unconfirmed {
            self.state = ConversationState::Confirmed;
        }
    }

    /// Takes in an `init` frame, and returns whether the conversation has changed. It is an error if the first one
    /// names another conversation than we asked for.
    pub fn confirm(&mut self, init: &Value) -> Result<bool, Failure> {
        let other = string(&init["session_id"]).parse().ok().filter(|id| *id != self.id);
        if let (Some(id), ConversationState::Unconfirmed) = (&other, &self.state) {
            let message = format!("Claude Code opened the conversation {id} in place of {}", self.id);
            return Err(Failure::new(Code::ConversationLost, message));
        }
        self.state = ConversationState::Confirmed;
        let Some(id) = other else { return Ok(false) };
        self.id = id;
        Ok(true)
    }

    pub fn resume_command(&self) -> Option<Vec<String>> {
        let distrust = self.is_untrusted.then_some(USER_SETTINGS_ONLY);
        Some(["claude", "--resume", self.id.as_str()].into_iter().chain(distrust).map(str::to_owned).collect())
    }
}
