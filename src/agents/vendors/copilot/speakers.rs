//! Whose text a chunk is. Copilot streams its own notices and its subagents' words as if the main agent had said them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::agents::Outbox;
use crate::agents::acp::AcpClient;
use crate::model::AgentEvent;

const MIXED_UP: &str = "Copilot streamed a long message together with a subagent's, so some of its text is missing";

#[derive(Default)]
pub struct Speakers {
    /// The label, such as `Info: `, of a notice whose chunk comes next.
    notice: Option<&'static str>,
    /// The subagents that are in the middle of a reply.
    subagents: BTreeSet<String>,
    /// The main agent's current call of the model has streamed text.
    has_main_spoken: bool,
    /// Some chunks that were dropped as a subagent's may have been of the main agent's message.
    has_gap: bool,
}

impl Speakers {
    pub fn note<P>(
        &mut self,
        kind: &str,
        data: &Value,
        subagent: Option<&str>,
        client: &mut AcpClient<P>,
        out: &mut Outbox,
    ) {
        self.notice = None;
        match (kind, subagent) {
            ("session.info", _) => self.notice = Some("Info: "),
            ("session.warning", _) => self.notice = Some("Warning: "),
            ("session.error", _) => self.notice = Some("Error: "),
            ("assistant.message_start", Some(id)) => drop(self.subagents.insert(id.to_owned())),
            ("model.call_finished", Some(id)) => drop(self.subagents.remove(id)),
            ("assistant.message_start", None) => (self.has_main_spoken, self.has_gap) = (true, false),
            // The reply broke off, and the model begins it anew.
            ("assistant.turn_retry", None) if std::mem::take(&mut self.has_main_spoken) => {
                out.emit(AgentEvent::Message(String::new()));
            }
            ("assistant.message", None) if std::mem::take(&mut self.has_main_spoken) && self.has_gap => {
                let Some(whole) = data["content"].as_str() else {
                    return out.emit(AgentEvent::Warning(MIXED_UP.to_owned()));
                };
                out.emit(AgentEvent::Message(String::new()));
                client.say(whole, out);
            }
            _ => {}
        }
    }

    /// Whether the chunk must be kept out of the answer.
    pub fn is_foreign(&self, text: &str) -> bool {
        self.notice.is_some_and(|label| text.starts_with(label)) || !self.subagents.is_empty()
    }

    pub fn set_aside(&mut self, text: &str, out: &mut Outbox) {
        match self.notice.take() {
            Some(label) if text.starts_with(label) => out.emit(AgentEvent::Notice(text.to_owned())),
            _ => self.has_gap = true,
        }
    }
}
