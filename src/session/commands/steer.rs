//! `steer`: guidance for the running turn.

use crate::model::{
    Capability, Code, Control, ControlId, ControlReply, Delivery, Entry, Failure, Guidance, Report, TurnNumber, head,
    limits,
};
use crate::session::agent::{Supervisor, unsupported};
use crate::session::calls::admission::no_active_turn;
use crate::session::output::{Caller, Operation, Repeat, Transaction};
use crate::session::state::State;
use crate::session::turns::attachments::attachable;
use crate::session::turns::{ActiveTurn, show_turn};

/// The guidance that a model has yet to read is part of the state, and of its turn's outcome.
const MAX_UNREAD: usize = 1_000;
const MAX_UNREAD_BYTES: usize = 2 * limits::PROMPT_BYTES;

/// Guidance that the agent has been sent and has not confirmed.
pub struct Steer {
    operation: Operation,
    turn: TurnNumber,
    text: String,
    /// An agent may say that its model has read the guidance before it confirms that it has it.
    was_read: bool,
}

impl Steer {
    pub fn begin(
        tx: &mut Transaction,
        agent: &Supervisor,
        active: Option<&ActiveTurn>,
        caller: &Caller,
        text: String,
        typed_bytes: Option<usize>,
    ) -> Result<(Control, Self), Failure> {
        let turn = active.filter(|turn| turn.is_running()).ok_or_else(|| no_active_turn(tx.state()))?.number();
        if !agent.can(Capability::Steer) {
            return Err(unsupported(&tx.state().agent_settings().provider, "steer"));
        }
        check_room(tx.state(), &text)?;
        let operation = Operation::begin(tx, caller, Some(turn), Repeat::Harmful);
        let typed = 0..head(&text, typed_bytes.unwrap_or(usize::MAX)).len();
        let attachable = attachable(tx, tx.state().agent_settings(), &text, typed);
        Ok((Control::Steer { text: text.clone(), attachable }, Self { operation, turn, text, was_read: false }))
    }

    pub fn mark_read(&mut self) {
        self.was_read = true;
    }

    pub fn answered(
        self,
        tx: &mut Transaction,
        active: Option<&ActiveTurn>,
        id: ControlId,
        reply: Result<ControlReply, Failure>,
    ) {
        let Self { operation, turn, text, was_read } = self;
        if let Err(failure) = reply {
            let report = show_turn(tx, active, turn).with_delivery(Delivery::Rejected);
            return operation.refuse_with(tx, report.failing(failure));
        }
        tx.record(Some(turn), Entry::Steered(Guidance { id, text }));
        if was_read {
            tx.record(Some(turn), Entry::GuidanceRead { id });
        }
        let report = Report { error: None, ..show_turn(tx, active, turn) };
        operation.finish(tx, report.with_delivery(Delivery::Joined));
    }

    /// The agent stopped before it answered, so nobody knows whether it got the guidance.
    pub fn lost(self, tx: &mut Transaction, active: Option<&ActiveTurn>, failure: Failure) {
        let report = show_turn(tx, active, self.turn).with_delivery(Delivery::Unknown);
        self.operation.finish(tx, report.failing(failure));
    }
}

fn check_room(state: &State, text: &str) -> Result<(), Failure> {
    let unread = state.running.as_ref().map_or(&[][..], |running| &running.turn.unread_guidance);
    let bytes: usize = unread.iter().map(|guidance| guidance.text.len()).sum();
    if unread.len() < MAX_UNREAD && bytes + text.len() <= MAX_UNREAD_BYTES {
        return Ok(());
    }
    let limit = format!("{MAX_UNREAD} messages or {}", limits::size(MAX_UNREAD_BYTES));
    Err(Failure::new(
        Code::QueueFull,
        format!("the guidance that the model has yet to read is at the limit of {limit}"),
    )
    .with_hint("Send it later, or as a turn: sidecall prompt NAME TEXT"))
}
