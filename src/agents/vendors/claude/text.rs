//! The answer's text. It comes twice: in deltas, and then whole, a block at a time.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::agents::Outbox;
use crate::model::AgentEvent;

/// The current message, together with the earlier ones that it continues.
#[derive(Default)]
pub struct MessageText {
    /// The API's id for it.
    id: String,
    /// Its blocks that have come whole.
    whole_blocks: String,
    /// Deltas have come since.
    streaming: bool,
    state: MessageState,
}

#[derive(Default, PartialEq)]
enum MessageState {
    /// The API has not said why it stopped.
    #[default]
    Open,
    /// It was cut off, and the model is asked to go on from there.
    Cut,
    /// It continues a message that was cut off, and has no whole block of its own yet.
    Resumed,
    Whole,
}

impl MessageText {
    /// Notes that a delta has been passed on.
    pub fn note_delta(&mut self) {
        self.streaming = true;
    }

    /// What follows belongs to the message with this id.
    pub fn enter_message(&mut self, id: &str, out: &mut Outbox) {
        if id == self.id {
            return;
        }
        if std::mem::take(&mut self.streaming) {
            // The stream broke off and the request was made again, so the model never said this.
            out.emit(AgentEvent::Message(self.whole_blocks.clone()));
        }
        if matches!(self.state, MessageState::Cut | MessageState::Resumed) {
            (self.id, self.state) = (id.to_owned(), MessageState::Resumed);
        } else {
            out.emit(AgentEvent::MessageBreak);
            *self = Self { id: id.to_owned(), ..Self::default() };
        }
    }

    pub fn block(&mut self, text: &str, out: &mut Outbox) {
        self.whole_blocks.push_str(text);
        (self.streaming, self.state) = (false, MessageState::Open);
        out.emit(AgentEvent::Message(self.whole_blocks.clone()));
    }

    pub fn tool_called(&mut self) {
        self.whole_blocks.clear();
        (self.streaming, self.state) = (false, MessageState::Whole);
    }

    /// Takes in a message's `stop_reason`, which is null until the message ends.
    pub fn stopped(&mut self, reason: &Value) {
        match reason.as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => self.state = MessageState::Cut,
            Some(_) => self.state = MessageState::Whole,
            None => {}
        }
    }

    /// Claude Code has written to the model in the user's name. After a stream that broke off, that asks for the rest.
    pub fn note_synthetic_message(&mut self) {
        if self.state == MessageState::Open && !self.whole_blocks.is_empty() {
            self.state = MessageState::Cut;
        }
    }

    /// Nothing in a later run continues this message.
    pub fn run_ended(&mut self) {
        self.state = MessageState::Whole;
    }
}

/// The text of `line`, if it is a delta of the main agent's. Each line has an id of its own, so none can be skipped
/// by its likeness to the last, but no tree is built.
pub fn delta(line: &str) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Line<'a> {
        #[serde(borrow)]
        event: Event<'a>,
        parent_tool_use_id: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    struct Event<'a> {
        #[serde(borrow)]
        delta: Delta<'a>,
    }
    #[derive(Deserialize)]
    struct Delta<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        text: Cow<'a, str>,
    }

    if !line.starts_with(r#"{"type":"stream_event","event":{"type":"content_block_delta","#) {
        return None;
    }
    let Line { event: Event { delta }, parent_tool_use_id } = serde_json::from_str(line).ok()?;
    (delta.r#type == "text_delta" && parent_tool_use_id.is_none()).then_some(delta.text)
}
