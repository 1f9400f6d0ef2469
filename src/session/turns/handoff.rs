//! Telling a conversation of the completed turns that it has not seen.

use std::fmt::Write;

use crate::model::{
    Capability, Entry, Exchange, Failure, Label, Outcome, Provider, Purpose, Source, TurnNumber, limits, tail,
};
use crate::session::output::Transaction;
use crate::session::state::conversation::{Conversation, INHERITED};
use crate::session::state::{History, State, history};

/// What a new session needs to start from a copy of this one's conversation.
pub fn fork(state: &State, history: &dyn History) -> Result<Source, Failure> {
    let whole = |own: &&Conversation| own.established && own.unseen_from.is_none() && !own.lacks(Capability::Fork);
    let original =
        state.conversation().filter(whole).map(|own| (state.settings.provider.clone(), own.native_id.clone()));
    Ok(Source::Forked { session: state.name.clone(), original, history: newest(state, history, None, INHERITED)?.0 })
}

/// The text that goes ahead of the next prompt, which is empty if there is nothing to tell.
pub(super) fn preface(tx: &mut Transaction, reader: &Provider, from: TurnNumber) -> Result<String, Failure> {
    let (exchanges, is_cut) = newest(tx.state(), tx, Some(reader), from)?;
    if exchanges.is_empty() {
        return Ok(String::new());
    }
    if is_cut {
        let limit = limits::size(limits::HANDOFF_BYTES);
        tx.warn(format!("the handoff to {reader} is at the limit of {limit}, so older text was left out"));
    }
    let mut text =
        "These turns of our conversation were handled elsewhere. They are done, and are here for context only."
            .to_owned();
    text.push_str(if is_cut { " Older text is left out.\n\n<earlier_turns>\n" } else { "\n\n<earlier_turns>\n" });
    for Exchange { prompt, answer } in exchanges {
        let _ = writeln!(text, "<user>{prompt}</user>\n<assistant>{answer}</assistant>");
    }
    Ok(text + "</earlier_turns>\n\n")
}

/// The completed turns since `from`, oldest first, as far back as the limit allows, and whether it cut any.
fn newest(
    state: &State,
    history: &dyn History,
    reader: Option<&Provider>,
    from: TurnNumber,
) -> Result<(Vec<Exchange>, bool), Failure> {
    let mut kept = NewestExchanges { exchanges: Vec::new(), room: limits::HANDOFF_BYTES, is_cut: false };
    let mut next = state.conversations.last_completed;
    while let Some(number) = next.filter(|&number| number >= from && !kept.is_cut) {
        let Some((outcome, _)) = history::outcome(history, number)? else { break };
        let prompt = history::prompt(history, number)?.map(|(prompt, _)| prompt).unwrap_or_default();
        if reader.is_some_and(|reader| holds_task(state, reader, &outcome)) {
            kept.add("(A task that you were given earlier, and that another agent finished.)", &outcome.turn.text);
        } else if prompt.purpose != Purpose::Compact {
            kept.add(&prompt.text, &outcome.turn.text);
        }
        // A turn that the agent began can end before older ones that were queued.
        next = outcome.previous.filter(|&previous| previous != number);
    }
    if from == INHERITED
        && let Some(Entry::Created(creation)) = history.find(&Label::Creation)?.map(|record| record.entry)
        && let Source::Forked { history: inherited, .. } = creation.source
    {
        inherited.iter().rev().for_each(|exchange| kept.add(&exchange.prompt, &exchange.answer));
    }
    kept.exchanges.reverse();
    Ok((kept.exchanges, kept.is_cut))
}

/// Whether the reader's conversation was given this turn's task in an attempt, and so must not get it again.
fn holds_task(state: &State, reader: &Provider, outcome: &Outcome) -> bool {
    state.conversations.get(reader).is_some_and(|own| own.first_turn <= outcome.turn.number)
        && outcome.recorded_attempts.iter().any(|attempt| attempt.provider == *reader && attempt.kept_task)
}

/// The exchanges that fit in a handoff, newest first.
struct NewestExchanges {
    exchanges: Vec<Exchange>,
    room: usize,
    is_cut: bool,
}

impl NewestExchanges {
    /// What the tags around one exchange take, so that empty turns use up the room too.
    const FRAME: usize = 40;

    /// Adds an older exchange, or the end of it that fits.
    fn add(&mut self, prompt: &str, answer: &str) {
        let room = self.room.saturating_sub(Self::FRAME);
        let kept_answer = tail(answer, room);
        let kept_prompt = tail(prompt, room - kept_answer.len());
        let kept = kept_prompt.len() + kept_answer.len();
        if !self.is_cut && room > 0 {
            self.exchanges.push(Exchange { prompt: kept_prompt.to_owned(), answer: kept_answer.to_owned() });
        }
        self.room = room - kept;
        self.is_cut |= room == 0 || kept < prompt.len() + answer.len();
    }
}
