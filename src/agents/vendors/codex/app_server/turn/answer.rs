//! Puts the answer together. Codex can give it in several messages, with commentary before, between and after them.

use crate::agents::Outbox;
use crate::model::AgentEvent;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MessagePhase {
    Commentary,
    /// A question or a note that the model sends while it works on. Codex calls it a final answer.
    Async,
    Partial,
    Final,
    /// The provider names no phases, and then its last message is the answer.
    Unknown,
}

#[derive(Default)]
pub struct AnswerBuilder {
    parts: Vec<(MessagePhase, String)>,
    /// The model has been told something new, so its next answer replaces the one that it gave.
    is_outdated: bool,
    /// The latest message, if it is no part of the answer.
    trailing: Option<(MessagePhase, String)>,
}

impl MessagePhase {
    pub fn of(phase: &str, delivery: &str) -> Self {
        match (phase, delivery) {
            (_, "async") => Self::Async,
            ("commentary", _) => Self::Commentary,
            ("partial_answer", _) => Self::Partial,
            ("final_answer", _) => Self::Final,
            _ => Self::Unknown,
        }
    }
}

impl AnswerBuilder {
    pub fn add(&mut self, phase: MessagePhase, message: String, out: &mut Outbox) {
        if message.is_empty() {
            return out.emit(AgentEvent::Message(message));
        }
        if matches!(phase, MessagePhase::Commentary | MessagePhase::Async) {
            self.trailing = Some((phase, message.clone()));
            return out.emit(AgentEvent::Message(message));
        }
        let keeps_finals = !std::mem::take(&mut self.is_outdated);
        self.parts
            .retain(|(phase, _)| *phase == MessagePhase::Partial || (*phase == MessagePhase::Final && keeps_finals));
        self.parts.push((phase, message));
        self.trailing = None;
        out.emit(AgentEvent::Message(self.whole()));
    }

    pub fn mark_outdated(&mut self) {
        self.is_outdated = true;
    }

    /// Makes the answer the turn's last message.
    pub fn finish(mut self, out: &mut Outbox) {
        match (self.trailing.take(), self.parts.is_empty()) {
            (Some(_), false) => {
                out.emit(AgentEvent::MessageBreak);
                out.emit(AgentEvent::Message(self.whole()));
            }
            (Some((MessagePhase::Commentary, commentary)), true) => {
                out.emit(AgentEvent::Message(String::new()));
                out.emit(AgentEvent::Notice(commentary));
                out.emit(AgentEvent::Warning("Codex ended the turn with commentary, and gave no answer".to_owned()));
            }
            _ => {}
        }
    }

    /// Parts that bring no space of their own become paragraphs.
    fn whole(&self) -> String {
        let mut whole = String::new();
        for (_, part) in &self.parts {
            if !(whole.is_empty() || whole.ends_with(char::is_whitespace) || part.starts_with(char::is_whitespace)) {
                whole.push_str("\n\n");
            }
            whole.push_str(part);
        }
        whole
    }
}
