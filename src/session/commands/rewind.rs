//! `rewind`: going back to before a turn, and recording exactly what went back.

use crate::model::{Capability, Code, Control, ControlReply, Entry, Failure, Report, TurnNumber};
use crate::session::agent::{Supervisor, unexpected_reply, unsupported};
use crate::session::output::{Operation, Transaction, storable};
use crate::session::state::history;
use crate::session::view;

/// With neither `files` nor `conversation`, it restores all that the agent can.
#[derive(Clone, Copy)]
pub struct Rewind {
    pub turn: TurnNumber,
    pub files: bool,
    pub conversation: bool,
    pub dry_run: bool,
}

/// A rewind that the agent is doing, with what the journal must say if the conversation goes back.
pub struct RewindPlan {
    rewind: Rewind,
    last_completed: Option<TurnNumber>,
    unseen_from: Option<TurnNumber>,
}

impl Rewind {
    pub(super) fn plan(self, tx: &Transaction, agent: &Supervisor) -> Result<(Control, RewindPlan), Failure> {
        let state = tx.state();
        let provider = &state.settings.provider;
        let wants_all = !self.files && !self.conversation;
        let restores = |is_asked: bool, capability, what| match agent.can(capability) {
            false if is_asked => Err(unsupported(provider, what)),
            can => Ok(can && (is_asked || wants_all)),
        };
        let files = restores(self.files, Capability::RewindFiles, "rewind --files")?;
        let conversation = restores(self.conversation, Capability::RewindConversation, "rewind --conversation")?;
        if !files && !conversation {
            return Err(unsupported(provider, "rewind"));
        }

        let first_turn = state.conversation().map_or(TurnNumber::MAX, |own| own.first_turn);
        let (mut target, mut latest, mut unseen_from) = (None, None, None);
        for number in (self.turn.max(first_turn)..state.next_turn).filter(|&turn| !state.is_rewound(turn)) {
            let found = history::outcome(tx, number)?.filter(|(outcome, _)| outcome.turn.provider == *provider);
            let Some((outcome, _)) = found else { continue };
            unseen_from = unseen_from.into_iter().chain(outcome.turn.catches_up_from).min();
            latest = outcome.turn.native_turn.clone().or(latest);
            if number == self.turn {
                target = outcome.turn.native_turn.map(|native| (native, outcome.previous));
            }
        }
        let (Some((turn, last_completed)), Some(latest)) = (target, latest) else {
            let message = format!("turn {} is not one that {provider} can go back to in this conversation", self.turn);
            let hint = format!("See which turns it holds: sidecall inspect {} history", state.name);
            return Err(Failure::new(Code::UnknownTurn, message).with_hint(hint));
        };
        let control = Control::Rewind { turn, latest, files, conversation, dry_run: self.dry_run };
        Ok((control, RewindPlan { rewind: self, last_completed, unseen_from }))
    }
}

impl RewindPlan {
    pub fn answered(self, tx: &mut Transaction, operation: Operation, reply: Result<ControlReply, Failure>) {
        let Ok(ControlReply::Rewound { restored, failure }) = reply else {
            return operation.refuse(tx, reply.err().unwrap_or_else(unexpected_reply));
        };
        let Self { rewind: Rewind { turn, dry_run, .. }, last_completed, unseen_from } = self;
        let report = view::rewound(tx.state(), turn, dry_run, restored.clone());
        let report = Report { error: failure.map(storable::failure), ..report };
        if !dry_run && (restored.files || restored.conversation) {
            tx.record(Some(turn), Entry::Rewound { restored, last_completed, unseen_from });
        } else if report.error.is_some() {
            return operation.refuse_with(tx, report);
        }
        operation.finish(tx, report);
    }
}
