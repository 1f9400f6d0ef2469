//! The message that the agent is streaming. It is journalled when something follows it, or with the outcome.

use crate::model::{Code, Delivery, Entry, Failure, TurnNumber, head, limits};
use crate::session::output::Transaction;
use crate::session::view;

const RUNAWAY_BYTES: usize = 1 << 20;

pub struct MessageBuffer {
    turn: TurnNumber,
    text: String,
    /// The next text begins another message.
    is_whole: bool,
}

impl MessageBuffer {
    pub fn new(turn: TurnNumber) -> Self {
        Self { turn, text: String::new(), is_whole: false }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Fails if the message grows past the limit.
    pub fn append(&mut self, tx: &mut Transaction, delta: &str) -> Result<(), Failure> {
        if delta.is_empty() {
            return Ok(());
        }
        self.begin_output(tx);
        self.check_size(self.text.len() + delta.len())?;
        self.text.push_str(delta);
        tx.stream(self.turn, |_| view::text_delta(self.turn, delta));
        Ok(())
    }

    /// Puts the agent's own copy of the message in place of what was streamed of it.
    pub fn replace(&mut self, tx: &mut Transaction, whole: String) -> Result<(), Failure> {
        if !whole.is_empty() {
            self.begin_output(tx);
        }
        match whole.strip_prefix(&self.text) {
            _ if self.is_whole => {}
            Some(rest) => self.append(tx, rest)?,
            None => {
                self.check_size(whole.len())?;
                self.text = whole;
            }
        }
        Ok(())
    }

    pub fn mark_whole(&mut self) {
        self.is_whole = true;
    }

    /// Journals the message, since something follows it.
    pub fn flush(&mut self, tx: &mut Transaction) {
        record_accepted(tx, None);
        self.is_whole = false;
        let text = std::mem::take(&mut self.text);
        if !text.is_empty() {
            tx.record(Some(self.turn), Entry::Message { text });
        }
    }

    /// The outcome is copied several times on its way out, so only the start of a runaway message is kept for it.
    fn check_size(&mut self, bytes: usize) -> Result<(), Failure> {
        if bytes <= limits::AGENT_LINE_BYTES {
            return Ok(());
        }
        self.text = head(&self.text, RUNAWAY_BYTES).to_owned();
        let [limit, kept] = [limits::AGENT_LINE_BYTES, RUNAWAY_BYTES].map(limits::size);
        let message = format!("the agent's message passed the limit of {limit}; at most its first {kept} is kept");
        Err(Failure::new(Code::AgentError, message))
    }

    fn begin_output(&mut self, tx: &mut Transaction) {
        if self.is_whole { self.flush(tx) } else { record_accepted(tx, None) }
    }
}

/// Records that the agent has the running turn's prompt, unless that is known already. Any output proves it.
pub fn record_accepted(tx: &mut Transaction, native_turn: Option<String>) {
    let Some(running) = &tx.state().running else { return debug_assert!(false, "no turn is running") };
    let turn = &running.turn;
    if turn.delivery != Delivery::Accepted || native_turn.is_some() && turn.native_turn.is_none() {
        tx.record(Some(turn.number), Entry::Accepted { native_turn });
    }
}

/// Keeps text that came after its turn had ended with that turn's events, and warns that the answer lacks it.
pub fn record_late_text(tx: &mut Transaction, turn: TurnNumber, text: String) {
    if !text.is_empty() {
        tx.record(Some(turn), Entry::Message { text });
        let name = &tx.state().name;
        tx.warn(format!("the agent sent more text after turn {turn} had ended: sidecall events {name} --turn {turn}"));
    }
}
