//! The tool calls that have begun and not ended. An agent describes one over several frames, so each is pieced
//! together here, and reported once as it starts and once as it ends.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use super::tool_call::{MAX_NAME_BYTES, ToolCall};
use super::turn::{OutputKind, TurnTracker};
use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Kind, head};

/// An agent need not end its calls, so past this many the oldest is forgotten.
pub const MAX_OPEN: usize = 256;

pub struct OpenCalls {
    calls: VecDeque<OpenCall>,
    /// Words in the output of a call that the agent refused by its own rules.
    refusal_words: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct OpenCall {
    pub call: ToolCall,
    /// It is a subagent's, or began outside any turn, so it is never announced and outlives a turn.
    is_outside_turn: bool,
    is_announced: bool,
    /// The agent has asked for permission to run it.
    was_asked: bool,
}

impl OpenCalls {
    pub fn new(refusal_words: Option<&'static str>) -> Self {
        Self { calls: VecDeque::new(), refusal_words }
    }

    /// Takes out the call that `frame` is about, with the frame merged into it. Once the dialect has completed it,
    /// it goes back through [`Self::updated`] or [`Self::asked_about`].
    pub fn take_merged(&mut self, frame: &mut Value, is_of_turn: bool) -> OpenCall {
        let id = string(&frame["toolCallId"]);
        let earlier = self.calls.iter().position(|open| open.call.id == id).and_then(|at| self.calls.remove(at));
        let mut open = match earlier {
            Some(earlier) if !id.is_empty() => earlier,
            // Calls without an id cannot be told apart, and one must never be shown with another's input.
            _ => OpenCall { is_outside_turn: !is_of_turn, ..OpenCall::default() },
        };
        open.call.merge(frame);
        open
    }

    /// Reports what `update` has changed. A call of the `unscreened` kinds is warned of if it ran unasked.
    pub fn updated(
        &mut self,
        mut open: OpenCall,
        has_whole_input: bool,
        update: &Value,
        unscreened: &BTreeSet<Kind>,
        turn: &mut TurnTracker,
        out: &mut Outbox,
    ) {
        // The late end of a call that nothing is known of belongs to an earlier turn.
        let is_known = !open.call.name.is_empty() && (has_whole_input || open.call.succeeded.is_some());
        if is_known {
            open.announce(turn, out);
        }
        let Some(ok) = open.call.succeeded else { return self.keep(open) };
        let OpenCall { call, is_announced, was_asked, .. } = open;
        // A command that exits with an error has run too, unless the agent says that it refused it.
        let is_refused = call.is_refused || call.texts.iter().any(|text| self.is_refusal(text));
        let has_run = ok || !(is_refused || turn.is_interrupted());
        if is_known && has_run && !was_asked && unscreened.contains(&call.our_kind()) {
            out.emit(call.ran_unasked());
        }
        if is_announced {
            let output = match &update["rawOutput"] {
                Value::String(output) if update["content"].is_null() || call.texts.is_empty() => output.clone(),
                Value::Object(_) if update["content"].is_null() => update["rawOutput"].to_string(),
                _ => call.texts.join("\n"),
            };
            if !ok && (call.is_refused || self.is_refusal(head(&output, MAX_NAME_BYTES))) {
                out.emit(call.denied(&output));
            }
            out.emit(AgentEvent::ToolEnded { id: call.id, ok, output });
        }
    }

    /// Notes that the agent asks for permission, and returns all that is known of the call.
    pub fn asked_about(
        &mut self,
        mut open: OpenCall,
        has_whole_input: bool,
        turn: &mut TurnTracker,
        out: &mut Outbox,
    ) -> ToolCall {
        open.was_asked = true;
        if has_whole_input {
            open.announce(turn, out);
        }
        if !open.call.id.is_empty() {
            self.keep(open.clone());
        }
        open.call
    }

    pub fn end_turn(&mut self) {
        self.calls.retain(|open| open.is_outside_turn);
    }

    fn keep(&mut self, open: OpenCall) {
        if self.calls.len() == MAX_OPEN {
            self.calls.pop_front();
        }
        self.calls.push_back(open);
    }

    fn is_refusal(&self, output: &str) -> bool {
        self.refusal_words.is_some_and(|words| output.contains(words))
    }
}

impl OpenCall {
    fn announce(&mut self, turn: &mut TurnTracker, out: &mut Outbox) {
        if !self.is_outside_turn && !std::mem::replace(&mut self.is_announced, true) {
            turn.accept(None, out);
            turn.note_output(OutputKind::ToolCall);
            out.emit(self.call.started());
        }
    }
}
