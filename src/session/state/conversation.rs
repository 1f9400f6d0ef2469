//! Each provider's own conversation, and how much of the session it has seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{
    AttemptEnd, Capabilities, Capability, Code, ContextChoice, Creation, Delivery, EndStatus, Failure, NativeId,
    Opening, Outcome, Provider, Readiness, Source, TurnNumber, Unit, Usage,
};

/// As a turn number: the history that a fork inherited, which comes before turn 1.
pub const INHERITED: TurnNumber = 0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub native_id: NativeId,
    /// It was adopted, or a turn completed in it: it holds something that must not be dropped in silence.
    pub established: bool,
    pub headless_only: bool,
    /// Earlier turns of the session were not in this conversation.
    pub first_turn: TurnNumber,
    /// The first completed turn that it has not been told of.
    pub unseen_from: Option<TurnNumber>,
    pub totals: Usage,
    /// The last totals that were heard, even if they are out of date. Budgets have counted all up to them.
    pub counted_totals: Usage,
    /// Whether its agent reports a unit, as far as that has been seen.
    pub reports: BTreeMap<Unit, bool>,
    /// Unknown until a live agent has been on it.
    pub capabilities: Option<Capabilities>,
    pub version: Option<String>,
    pub resume_command: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversations {
    by_provider: BTreeMap<Provider, Conversation>,
    /// The conversation to copy, until a turn has completed in the copy.
    fork_of: Option<(Provider, NativeId)>,
    inherits: bool,
    /// The newest link of the chain of completed turns.
    pub last_completed: Option<TurnNumber>,
    /// No later turn has come with a handoff.
    pub last_handoff: Option<TurnNumber>,
}

impl Conversation {
    fn new(native_id: NativeId, first_turn: TurnNumber) -> Self {
        Self {
            native_id,
            established: false,
            headless_only: false,
            first_turn,
            unseen_from: None,
            totals: Usage::default(),
            counted_totals: Usage::default(),
            reports: BTreeMap::new(),
            capabilities: None,
            version: None,
            resume_command: None,
        }
    }

    pub fn lacks(&self, capability: Capability) -> bool {
        self.capabilities.as_ref().is_some_and(|capabilities| !capabilities.contains(&capability))
    }
}

impl Conversations {
    pub fn of(creation: &Creation) -> Self {
        let mut all = Self::default();
        match creation.source.clone() {
            Source::New => {}
            Source::Adopted { native_id, headless_only } => {
                let adopted = Conversation { established: true, headless_only, ..Conversation::new(native_id, 1) };
                all.by_provider.insert(creation.settings.provider.clone(), adopted);
            }
            Source::Forked { original, history, .. } => (all.fork_of, all.inherits) = (original, !history.is_empty()),
        }
        all
    }

    pub fn get(&self, provider: &Provider) -> Option<&Conversation> {
        self.by_provider.get(provider)
    }

    /// How a new process gets the conversation, and whether it is to be told nothing of earlier turns. `refused`
    /// are the ways that were just tried in vain.
    pub fn opening(
        &self,
        provider: &Provider,
        choice: Option<ContextChoice>,
        refused: &[Opening],
    ) -> Result<(Opening, bool), Failure> {
        if choice.is_some_and(ContextChoice::renews_conversation) {
            return Ok((Opening::New, choice == Some(ContextChoice::Fresh)));
        }
        let own = self.get(provider);
        if let Some(own) = own {
            let resume = Opening::Resume(own.native_id.clone());
            if !own.lacks(Capability::Resume) && !refused.contains(&resume) {
                return Ok((resume, false));
            }
            if own.established {
                let message = format!("{provider} cannot resume conversation {} in a new process", own.native_id);
                return Err(Failure::new(Code::ConversationLost, message));
            }
        }
        Ok(match self.fork_of.as_ref().filter(|(owner, _)| owner == provider) {
            Some((_, id)) if !refused.contains(&Opening::Fork(id.clone())) => (Opening::Fork(id.clone()), false),
            Some(_) => (Opening::New, false),
            None => (Opening::New, own.is_some_and(|own| own.unseen_from.is_none())),
        })
    }

    pub fn opened(&mut self, provider: &Provider, opening: &Opening, fresh: bool, ready: &Readiness, turn: TurnNumber) {
        let new = Conversation::new(ready.native_id.clone(), turn);
        let conversation = match opening {
            Opening::Resume(_) => self.by_provider.remove(provider).unwrap_or(new),
            Opening::Fork(_) => Conversation { unseen_from: self.last_completed.map(|_| 1), ..new },
            Opening::New => {
                self.forget_fork(provider);
                let has_past = self.inherits || self.last_completed.is_some();
                let unseen_from = (has_past && !fresh).then_some(INHERITED);
                Conversation { unseen_from, totals: Usage::ZERO, counted_totals: Usage::ZERO, ..new }
            }
        };
        let Readiness { capabilities, version, resume_command, .. } = ready.clone();
        let conversation = Conversation { capabilities: Some(capabilities), version, resume_command, ..conversation };
        self.by_provider.insert(provider.clone(), conversation);
    }

    /// The agent moved to a new, empty conversation.
    pub fn replaced(&mut self, provider: &Provider, id: &NativeId, command: Option<Vec<String>>, turn: TurnNumber) {
        self.forget_fork(provider);
        let (capabilities, version) =
            self.by_provider.remove(provider).map_or((None, None), |old| (old.capabilities, old.version));
        let new =
            Conversation { capabilities, version, resume_command: command, ..Conversation::new(id.clone(), turn) };
        self.by_provider.insert(provider.clone(), new);
    }

    /// Takes in the figures that an agent has given for an attempt, and its running totals.
    pub fn heard(&mut self, provider: &Provider, usage: Usage, totals: Usage) {
        if let Some(own) = self.by_provider.get_mut(provider) {
            own.counted_totals = totals.or(own.counted_totals);
            own.reports.extend(Unit::ALL.into_iter().filter(|unit| unit.of(usage).is_some()).map(|unit| (unit, true)));
        }
    }

    pub fn attempt_ended(&mut self, end: &AttemptEnd) {
        let attempt = &end.attempt;
        let Some(own) = self.by_provider.get_mut(&attempt.provider) else { return };
        if attempt.delivery != Delivery::NotDispatched {
            own.totals = end.totals;
        }
        own.established |= attempt.status == EndStatus::Completed;
        own.reports.extend(end.unreported.map(|unit| (unit, false)));
        // The handoff came with the task, and a further attempt must repeat neither.
        if attempt.kept_task && attempt.catches_up_from.is_some() {
            own.unseen_from = None;
        }
    }

    pub fn ended(&mut self, outcome: &Outcome) {
        let turn = &outcome.turn;
        let (apart, has_one_record) = (turn.is_apart(), outcome.recorded_attempts.is_empty());
        let completed = outcome.status == EndStatus::Completed;
        if turn.catches_up_from.is_some() || outcome.recorded_attempts.iter().any(|one| one.catches_up_from.is_some()) {
            self.last_handoff = self.last_handoff.max(Some(turn.number));
        }
        for (provider, conversation) in &mut self.by_provider {
            if *provider != turn.provider || apart {
                // A turn that the agent began can end before older ones that were queued.
                let unseen = completed.then_some(turn.number);
                conversation.unseen_from = conversation.unseen_from.into_iter().chain(unseen).min();
            } else if has_one_record
                && turn.delivery != Delivery::NotDispatched
                && turn.number >= conversation.first_turn
            {
                conversation.totals = outcome.totals;
                conversation.established |= completed;
                if completed && turn.catches_up_from.is_some() {
                    conversation.unseen_from = None;
                }
            }
        }
        if completed {
            self.last_completed = Some(turn.number);
            self.forget_fork(&turn.provider);
        }
    }

    /// `provider`'s conversation went back to before `turn`. Each other conversation that has seen that turn is
    /// dropped, so that its provider starts a new one by handoff.
    pub fn rewound(&mut self, provider: &Provider, turn: TurnNumber, unseen_from: Option<TurnNumber>) {
        self.by_provider.retain(|owner, other| owner == provider || other.unseen_from.is_some_and(|from| from <= turn));
        if let Some(own) = self.by_provider.get_mut(provider) {
            own.unseen_from = own.unseen_from.into_iter().chain(unseen_from).min();
        }
    }

    fn forget_fork(&mut self, provider: &Provider) {
        self.fork_of.take_if(|(owner, _)| owner == provider);
    }
}
