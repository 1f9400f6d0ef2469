//! The reply to a call for a session's history, made a turn at a time. Callers of this release read the journal
//! themselves, so only an older one asks.

use std::ops::Range;

use crate::model::{Failure, HistoryEntry, SessionName, TurnNumber, to_json};

/// One frame, as `wire::Frame` spells it, of which the start has been written.
pub(super) struct HistoryReply {
    turns: Range<TurnNumber>,
    has_entry: bool,
}

impl HistoryReply {
    pub fn begin(call: &str, session: &SessionName, turns: Range<TurnNumber>, out: &mut Vec<u8>) -> Self {
        let (call, session) = (to_json(call), to_json(session));
        out.extend(format!(r#"{{"id":{call},"reply":{{"fields":{{"session":{session},"history":["#).as_bytes());
        Self { turns, has_entry: false }
    }

    /// Writes the next turn, or else the end of the frame. Returns whether there is more to write.
    pub fn advance(&mut self, entry: impl Fn(TurnNumber) -> Result<HistoryEntry, Failure>, out: &mut Vec<u8>) -> bool {
        match self.turns.next().map(entry) {
            Some(Ok(entry)) => {
                out.extend(std::mem::replace(&mut self.has_entry, true).then_some(b','));
                // Writing to a vector cannot fail.
                let _ = serde_json::to_writer(out, &entry);
                return true;
            }
            Some(Err(failure)) => out.extend(format!("]}},\"error\":{}}}}}\n", to_json(failure)).as_bytes()),
            None => out.extend(b"]}}}\n"),
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Code;
    use crate::wire::Frame;

    #[test]
    fn a_turn_that_cannot_be_read_makes_the_reply_an_error() {
        let mut out = Vec::new();
        let mut reply = HistoryReply::begin("a \"call\"", &"a".parse().unwrap(), 1..3, &mut out);
        assert!(!reply.advance(|_| Err(Failure::new(Code::StorageFailed, "no")), &mut out));
        let Frame { id, reply, .. } = serde_json::from_slice(&out).unwrap();
        assert!(id == "a \"call\"" && reply.unwrap().fails_with(Code::StorageFailed));
    }
}
