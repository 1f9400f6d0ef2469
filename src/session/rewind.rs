//! Going back to before a turn, and recording exactly what went back.

use super::calls::{Caller, unsupported};
use super::errands::{Errand, out_of_turn};
use super::jobs::Work;
use super::receipts::Operation;
use super::{Step, history, view};
use crate::model::{Capability, Code, Control, ControlReply, Entry, Failure, Report, TurnNumber};

/// With neither `files` nor `conversation`, all that the agent can restore.
#[derive(Clone, Copy)]
pub(super) struct Rewind {
    pub turn: TurnNumber,
    pub files: bool,
    pub conversation: bool,
    pub dry_run: bool,
}

/// A rewind that the agent is doing, with what the journal must say if the conversation goes back.
pub(super) struct Plan {
    rewind: Rewind,
    last_completed: Option<TurnNumber>,
    unseen_from: Option<TurnNumber>,
}

impl Step<'_> {
    pub(super) fn add_rewind(&mut self, call: &Caller, rewind: Rewind) -> Result<(), Failure> {
        view::turn(self.state, self, rewind.turn, self.presence())?;
        self.add_job(call, Work::Rewind(rewind));
        Ok(())
    }

    pub(super) fn send_rewind(&mut self, operation: Operation, rewind: Rewind) {
        match self.plan_rewind(rewind) {
            Ok((control, plan)) => self.send_errand(control, Errand::Rewind(operation, plan)),
            Err(failure) => self.refuse(operation, failure),
        }
    }

    fn plan_rewind(&self, rewind: Rewind) -> Result<(Control, Plan), Failure> {
        let provider = &self.state.settings.provider;
        let wants_all = !rewind.files && !rewind.conversation;
        let part = |asked: bool, capability, what| match self.agent.can(capability) {
            false if asked => Err(unsupported(provider, what)),
            can => Ok(can && (asked || wants_all)),
        };
        let files = part(rewind.files, Capability::RewindFiles, "rewind --files")?;
        let conversation = part(rewind.conversation, Capability::RewindConversation, "rewind --conversation")?;
        if !files && !conversation {
            return Err(unsupported(provider, "rewind"));
        }

        let first_turn = self.state.conversation().map_or(TurnNumber::MAX, |own| own.first_turn);
        let (mut target, mut latest, mut unseen_from) = (None, None, None);
        for number in (rewind.turn.max(first_turn)..self.state.next_turn).filter(|&turn| !self.state.is_rewound(turn)) {
            let found = history::outcome(self, number)?.filter(|(outcome, _)| outcome.turn.provider == *provider);
            let Some((outcome, _)) = found else { continue };
            unseen_from = unseen_from.into_iter().chain(outcome.turn.catches_up_from).min();
            latest = outcome.turn.native_turn.clone().or(latest);
            if number == rewind.turn {
                target = outcome.turn.native_turn.map(|native| (native, outcome.previous));
            }
        }
        let (Some((turn, last_completed)), Some(latest)) = (target, latest) else {
            let message =
                format!("turn {} is not one that {provider} can go back to in this conversation", rewind.turn);
            let hint = format!("See which turns it holds: sidecall inspect {} history", self.state.name);
            return Err(Failure::new(Code::UnknownTurn, message).with_hint(hint));
        };
        let control = Control::Rewind { turn, latest, files, conversation, dry_run: rewind.dry_run };
        Ok((control, Plan { rewind, last_completed, unseen_from }))
    }

    pub(super) fn rewound(&mut self, operation: Operation, plan: Plan, reply: Result<ControlReply, Failure>) {
        let Ok(ControlReply::Rewound { restored, failure }) = reply else {
            return self.refuse(operation, reply.err().unwrap_or_else(out_of_turn));
        };
        let Plan { rewind: Rewind { turn, dry_run, .. }, last_completed, unseen_from } = plan;
        let report = view::about(self.state).with("turn", turn).with("dry_run", dry_run).with("restored", &restored);
        let changed = !dry_run && (restored.files || restored.conversation);
        if changed {
            self.record(Some(turn), Entry::Rewound { restored, last_completed, unseen_from });
        }
        match failure.map(super::events::redacted) {
            error @ Some(_) if !changed => self.conclude(operation, Report { error, ..report }, false),
            error => self.finish(operation, Report { error, ..report }),
        }
    }
}
