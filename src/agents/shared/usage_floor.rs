//! What a turn has used at least. Unlike a `UsageSum`, it keeps the known parts when another part is unknown.

use crate::agents::Outbox;
use crate::model::{AgentEvent, Usage};

#[derive(Clone, Copy, Default)]
pub struct UsageFloor(Usage);

impl UsageFloor {
    /// Returns the new total.
    pub fn add(&mut self, part: Usage) -> Usage {
        self.0 = self.0.plus(part).or(self.0).or(part);
        self.0
    }

    pub fn total(self) -> Usage {
        self.0
    }

    /// Emits the turn's `Usage`. If that is unknown, the calls that are known go first, so that a budget counts them.
    pub fn emit_usage(self, usage: Usage, out: &mut Outbox) {
        if usage.or(self.0) != usage {
            out.emit(AgentEvent::UsedAtLeast(self.0));
        }
        out.emit(AgentEvent::Usage(usage));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_parts_outlast_an_unknown_one() {
        let call = |input| Usage { input_tokens: Some(input), ..Usage::default() };
        let (mut floor, mut out) = (UsageFloor::default(), Outbox::default());
        assert_eq!([call(1), Usage::default(), call(2)].map(|part| floor.add(part)), [call(1), call(1), call(3)]);
        floor.emit_usage(call(3), &mut out);
        floor.emit_usage(Usage::default(), &mut out);
        let unknown = AgentEvent::Usage(Usage::default());
        assert_eq!(out.events, [AgentEvent::Usage(call(3)), AgentEvent::UsedAtLeast(call(3)), unknown]);
    }
}
