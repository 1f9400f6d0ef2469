//! Which guidance the model has read. Grok does not say, but it passes guidance on between a reply or a tool and the
//! next reply, so the model has read what was queued before such a pause once it speaks again.

use crate::agents::Outbox;
use crate::model::{AgentEvent, ControlId};

#[derive(Default)]
pub struct UnreadGuidance {
    queued: Vec<ControlId>,
    /// In the request that the model is now working on.
    passed_on: Vec<ControlId>,
}

impl UnreadGuidance {
    pub fn queue(&mut self, id: ControlId) {
        self.queued.push(id);
    }

    pub fn is_unread(&self) -> bool {
        !self.queued.is_empty() || self.is_passed_on()
    }

    pub fn is_passed_on(&self) -> bool {
        !self.passed_on.is_empty()
    }

    pub fn pause(&mut self) {
        self.passed_on.append(&mut self.queued);
    }

    pub fn model_spoke(&mut self, out: &mut Outbox) {
        out.events.extend(self.passed_on.drain(..).map(AgentEvent::GuidanceRead));
    }
}
