//! Making way for a sidecar of this release, where one of an earlier release lacks a feature that a call needs.

use serde_json::Value;

use super::{Client, Deadline};
use crate::model::{Capability, Op, Report};

impl Client {
    /// Puts the session to sleep if nothing is lost by that, so that the next call starts a sidecar of ours.
    pub(super) fn retire_idle_sidecar(&mut self, deadline: Deadline) -> bool {
        is_replaceable(&self.ask(Op::Status, deadline))
            && self.ask(Op::Close { force: false, keep: true }, deadline).error.is_none()
    }
}

fn is_replaceable(status: &Report) -> bool {
    let field = |name: &str| status.fields.get(name).unwrap_or(&Value::Null);
    let list = |name: &str| field(name).as_array().map_or(&[][..], Vec::as_slice);
    let is_at_rest = ["idle", "asleep", "closed"].iter().any(|state| field("state") == state);
    let can_resume = list("capabilities").iter().any(|it| it == Capability::Resume.as_str());
    let keeps_conversation = can_resume || field("agent_pid").is_null() || field("last_turn").is_null();
    is_at_rest && list("tasks").is_empty() && keeps_conversation
}
