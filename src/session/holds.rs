//! A conversation that a person has open in the vendor's own client: `attach`, and the turns that wait for the client
//! or are delivered to it. It does not stop the agent itself.

use super::output::Transaction;
use super::ports::{CallerId, Effect, HolderWatch};
use super::state::State;
use super::turns::dispatch::NextTurn;
use super::turns::{ActiveTurn, show_turn};
use crate::model::{Code, Entry, Failure, Hold, IfHeld, NativeId, Turn, TurnNumber};

#[derive(Default)]
pub struct Holds {
    attachment: Option<Attachment>,
    /// While this is set the holder is not looked for again, since the sidecar will say when it changes.
    watching: Option<Watching>,
}

/// An `attach`, which lasts as long as its caller's connection.
struct Attachment {
    call: String,
    caller: CallerId,
    stage: AttachStage,
}

#[derive(PartialEq)]
enum AttachStage {
    /// The caller waits for its reply.
    Asking,
    /// The caller follows the running turn, and will then ask again. No other turn begins meanwhile.
    Following,
    HandedOver,
}

#[derive(Clone, Copy, PartialEq)]
enum Watching {
    Turn(TurnNumber),
    /// The client of an `attach` whose caller has gone.
    Client,
    /// That client is being ended.
    Sweep,
}

/// How the oldest queued turn goes on.
#[must_use]
pub enum Way {
    ToAgent,
    /// To the client that has this pid.
    ToClient(u32),
    Wait,
}

impl Holds {
    /// Takes an `attach`, or the same one that asks again.
    pub fn attach(&mut self, tx: &Transaction, caller: CallerId, call: &str) -> Result<(), Failure> {
        if self.attachment.as_ref().is_some_and(|other| other.call != call) {
            return Err(attached(tx.state()));
        }
        tx.world.claim(&tx.state().settings.program(), tx.state().native_id()?)?;
        self.attachment = Some(Attachment { call: call.to_owned(), caller, stage: AttachStage::Asking });
        Ok(())
    }

    /// The person has quit the client of the `attach` with this call id.
    pub fn detach(&mut self, tx: &mut Transaction, call: &str) {
        self.attachment.take_if(|attachment| attachment.call == call);
        self.stop_watching(tx);
        self.update(tx, None);
    }

    /// A client whose caller has died would keep the conversation, with nobody at its terminal.
    pub fn hung_up(&mut self, tx: &mut Transaction, caller: CallerId) {
        let gone = self.attachment.take_if(|attachment| attachment.caller == caller);
        if let Some(gone) = gone.filter(|gone| gone.stage == AttachStage::HandedOver) {
            self.stop_watching(tx);
            self.watching = Some(Watching::Sweep);
            tx.effect(Effect::EndClient(tx.state().client_marker(&gone.call)));
        }
    }

    /// The holder is looked for again when it next matters.
    pub fn stop_watching(&mut self, tx: &mut Transaction) {
        if self.watching.take().is_some() {
            tx.effect(Effect::WatchHolder(None));
        }
    }

    pub fn has_attachment(&self) -> bool {
        self.attachment.is_some()
    }

    /// What the processes of the attached client carry in their environment.
    pub fn client_marker(&self, state: &State) -> Option<String> {
        self.attachment.as_ref().map(|attachment| state.client_marker(&attachment.call))
    }

    /// An `attach` is to have the conversation before another turn begins.
    pub fn is_reserved(&self) -> bool {
        self.attachment.as_ref().is_some_and(|attachment| attachment.stage != AttachStage::HandedOver)
    }

    /// Ends a hold that has lost its reason, and shows an `attach` the turn that it must wait for.
    pub fn update(&mut self, tx: &mut Transaction, active: Option<&ActiveTurn>) {
        if let (Some(attachment), Some(turn)) = (&mut self.attachment, tx.state().running_turn())
            && attachment.stage == AttachStage::Asking
        {
            attachment.stage = AttachStage::Following;
            tx.reply(attachment.caller, show_turn(tx, active, turn));
        }
        let oldest = tx.state().queue.front().map(|turn| turn.number);
        if matches!(self.watching, Some(Watching::Turn(turn)) if Some(turn) != oldest) {
            self.stop_watching(tx);
        }
        let is_handed_over = self.has_attachment() && !self.is_reserved();
        let Some(hold) = tx.state().hold.filter(|_| self.watching.is_none() && !is_handed_over) else { return };
        // An attached client can outlast its caller or our sidecar, and the queue then still waits for it.
        let program = tx.state().settings.program();
        let own = tx.state().native_id().ok().filter(|_| hold.attached).cloned();
        match own.map(|id| (tx.world.holder(&program, &id), id)) {
            Some((Ok(seen @ Some(_)), conversation)) => {
                self.watch(tx, Watching::Client, HolderWatch { program, conversation, seen });
            }
            _ => tx.record(None, Entry::Released),
        }
    }

    /// Gives the conversation to the `attach` that asks for it. No turn is running, and the agent is down.
    pub fn hand_over(&mut self, tx: &mut Transaction) {
        let is_asking = |attachment: &mut Attachment| attachment.stage == AttachStage::Asking;
        let Some(attachment) = self.attachment.take_if(is_asking) else { return };
        let state = tx.state();
        if let Err(failure) = state.native_id().and_then(|id| tx.world.claim(&state.settings.program(), id)) {
            return tx.reply(attachment.caller, tx.status().failing(failure));
        }
        self.stop_watching(tx);
        tx.record(None, Entry::Held(Hold { pid: None, attached: true }));
        let mut report = tx.status();
        report.warnings.extend(tx.state().conversation().and_then(|own| own.unseen_from).map(|_| {
            "this conversation lacks turns that were run elsewhere; they are handed over with the next prompt".into()
        }));
        tx.reply(attachment.caller, report);
        self.attachment = Some(Attachment { stage: AttachStage::HandedOver, ..attachment });
    }

    /// Whether the oldest queued turn is known to have to wait.
    pub fn blocks(&self, state: &State, turn: &Turn) -> bool {
        match self.watching {
            Some(Watching::Turn(_) | Watching::Sweep) => true,
            Some(Watching::Client) | None => state.is_attached() && turn.if_held != IfHeld::Deliver,
        }
    }

    /// For the oldest queued turn, unless [`Self::blocks`] holds it.
    pub fn way(&mut self, tx: &mut Transaction, next: &NextTurn) -> Result<Way, Failure> {
        let is_attached = tx.state().is_attached();
        let Some(conversation) = conversation_of(tx.state(), next) else {
            return Ok(if is_attached { Way::Wait } else { Way::ToAgent });
        };
        let program = next.spec.settings.program();
        match tx.world.holder(&program, &conversation)? {
            Some(pid) if next.if_held() == IfHeld::Deliver => Ok(Way::ToClient(pid)),
            None if !is_attached => Ok(Way::ToAgent),
            // An attached client takes a moment to show itself as the holder.
            seen => {
                self.watch(tx, Watching::Turn(next.number()), HolderWatch { program, conversation, seen });
                Ok(Way::Wait)
            }
        }
    }

    fn watch(&mut self, tx: &mut Transaction, reason: Watching, watch: HolderWatch) {
        let hold = Hold { pid: watch.seen, attached: tx.state().is_attached() };
        if tx.state().hold != Some(hold) {
            tx.record(None, Entry::Held(hold));
        }
        self.watching = Some(reason);
        tx.effect(Effect::WatchHolder(Some(Box::new(watch))));
    }
}

/// The conversation whose holder decides the turn's way. A turn that refuses a holder finds it when its agent starts.
fn conversation_of(state: &State, next: &NextTurn) -> Option<NativeId> {
    let own = state.conversations.get(&next.spec.settings.provider)?;
    (next.if_held() != IfHeld::Refuse && !next.spec.renews_conversation()).then(|| own.native_id.clone())
}

/// For all that would need the agent while a person has the conversation.
pub fn attached(state: &State) -> Failure {
    Failure::new(Code::SessionHeld, format!("session {} is attached at a terminal", state.name))
        .with_hint("Quit the client there, then try again")
}
