//! Text that an agent sends after it has ended its turn. Nothing in a chunk names its turn, so the only way to keep
//! such text out of the next turn is to hold the next prompt back until the agent has been quiet for a moment.

use std::time::Duration;

use super::dialect::{Dialect, Response};
use super::driver::Acp;
use super::turn::Turn;
use crate::agents::Outbox;
use crate::model::{AgentEvent, Message, TurnEnd};

const QUIET_TIME: Duration = Duration::from_millis(100);
/// An agent that never falls quiet gets its prompt after this many quiet times.
const MAX_QUIET_TIMES: u32 = 20;
/// A process that has ended this many turns cleanly is trusted, so that its fast turns can follow each other at once.
const WATCHED_TURNS: u64 = 3;
/// After a turn this long the next prompt is always held, since the wait is small by comparison.
const SLOW_TURN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Late {
    /// The agent is not known to send all its text in time. The driver's timer is then used here, not by the dialect.
    is_watched: bool,
    ended_turns: u64,
    was_late: bool,
    wait: Option<Wait>,
    /// Text has come since the timer was set.
    pub heard: bool,
    quiet_times: u32,
    /// The ids of the first and the last message of the turn before.
    previous_messages: Option<(String, String)>,
    /// Two turns have begun with different message ids, so the agent does not number them anew in each turn.
    has_unique_ids: bool,
}

enum Wait {
    /// Between turns, with the next prompt if it has come.
    Prompt(Option<Message>),
    /// The agent has ended a turn without any output, so its whole answer may be still to come.
    Answer(Response),
}

impl Late {
    pub fn new(is_watched: bool) -> Self {
        Self { is_watched, ..Self::default() }
    }

    pub fn turn_ended(&mut self, turn: Turn, out: &mut Outbox) {
        self.ended_turns += 1;
        let messages = turn.first_message.zip(turn.message);
        if let (Some((before, _)), Some((first, _))) = (&self.previous_messages, &messages) {
            self.has_unique_ids = before != first;
        }
        self.previous_messages = messages;
        let is_slow = turn.sent_at.is_some_and(|sent| sent.elapsed() >= SLOW_TURN);
        if self.is_watched && (self.was_late || self.ended_turns <= WATCHED_TURNS || is_slow || !turn.ends_in_text) {
            self.begin(Wait::Prompt(None), out);
        }
    }

    /// Whether a chunk with this message id continues the turn before the open one.
    pub fn continues_previous_turn(&self, message: &str) -> bool {
        self.has_unique_ids && self.previous_messages.as_ref().is_some_and(|(_, last)| last == message)
    }

    /// Passes on text of a turn that has ended. What comes before the first turn is a replay or a greeting.
    pub fn text(&mut self, text: &str, out: &mut Outbox) {
        if self.ended_turns == 0 || text.is_empty() {
            return;
        }
        (self.was_late, self.heard) = (true, true);
        match out.events.last_mut() {
            Some(AgentEvent::LateText(earlier)) => earlier.push_str(text),
            _ => out.emit(AgentEvent::LateText(text.to_owned())),
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.wait.is_some()
    }

    fn begin(&mut self, wait: Wait, out: &mut Outbox) {
        (self.wait, self.heard, self.quiet_times) = (Some(wait), false, 0);
        out.set_timer(QUIET_TIME);
    }
}

impl<D: Dialect> Acp<D> {
    pub(super) fn prompt_when_quiet(&mut self, message: Message, out: &mut Outbox) {
        match &mut self.link.late.wait {
            Some(Wait::Prompt(held)) => *held = Some(message),
            _ => self.prompt(message, out),
        }
    }

    pub(super) fn prompt_answered(&mut self, response: Response, out: &mut Outbox) {
        let is_silent = self.link.turn.as_ref().is_some_and(|turn| !turn.has_output && !turn.interrupted);
        let is_done = response.as_ref().is_ok_and(|result| result["stopReason"] == "end_turn");
        if self.link.late.is_watched && is_silent && is_done {
            self.link.accept(None, out);
            self.link.late.begin(Wait::Answer(response), out);
        } else {
            self.dialect.answered(response, &mut self.link, out);
        }
    }

    pub(super) fn quiet_time_passed(&mut self, out: &mut Outbox) {
        let late = &mut self.link.late;
        late.quiet_times += 1;
        if std::mem::take(&mut late.heard) && late.quiet_times < MAX_QUIET_TIMES {
            late.was_late = true;
            return out.set_timer(QUIET_TIME);
        }
        match late.wait.take() {
            Some(Wait::Prompt(Some(message))) => self.prompt(message, out),
            Some(Wait::Answer(response)) => self.dialect.answered(response, &mut self.link, out),
            Some(Wait::Prompt(None)) | None => {}
        }
    }

    /// Ends at once a turn that only waits for its answer to come late.
    pub(super) fn stop_awaiting_answer(&mut self, out: &mut Outbox) {
        if let Some(Wait::Answer(response)) = self.link.late.wait.take_if(|wait| matches!(wait, Wait::Answer(_))) {
            self.dialect.answered(response, &mut self.link, out);
        }
    }

    /// Cancels a turn whose prompt is still held back.
    pub(super) fn drop_held_prompt(&mut self, out: &mut Outbox) {
        if let Some(Wait::Prompt(held)) = &mut self.link.late.wait {
            out.events.extend(held.take().map(|_| AgentEvent::TurnEnded(TurnEnd::Cancelled)));
        }
    }
}
