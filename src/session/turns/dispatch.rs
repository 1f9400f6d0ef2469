//! Handing the oldest queued turn to the agent. It is recorded as dispatched first, and from then on is never sent
//! again.

use super::active::{ActiveTurn, Rollback};
use super::attachments::{attachable, shield_mentions};
use super::expectation::Expectation;
use super::handoff;
use crate::model::{
    AgentCommand, Capability, Code, Context, Entry, Failure, Headless, Message, OnApproval, Opening, Prompt, Purpose,
    RouteChoice, Settings, TurnNumber, Usage, head,
};
use crate::session::agent::{AgentSpec, Owner, Supervisor, unsupported};
use crate::session::output::Transaction;
use crate::session::state::history;

/// A queued turn as read back from the journal, with the agent that it needs.
pub struct NextTurn {
    number: TurnNumber,
    prompt: Prompt,
    pub spec: AgentSpec,
}

/// A turn that has been dispatched, and the headless command that must now be started for it.
#[must_use]
pub struct HeadlessDispatch {
    pub turn: ActiveTurn,
    pub spec: AgentSpec,
    pub opening: Opening,
    pub command: Headless,
}

impl NextTurn {
    pub fn read(tx: &Transaction, number: TurnNumber) -> Result<Self, Failure> {
        let (prompt, change) = history::prompt(tx, number)?
            .ok_or_else(|| Failure::new(Code::StorageFailed, format!("the prompt of turn {number} is damaged")))?;
        let settings = tx.state().settings.changed(&change);
        let spec = AgentSpec {
            owner: Owner::Turn(number),
            tuning: settings.tuning(prompt.schema.clone()),
            settings,
            context: change.context,
            deadline: Some(tx.now.tick),
        };
        Ok(Self { number, prompt, spec })
    }

    /// Sends the turn to a live agent that is as its spec asks.
    pub fn send(self, tx: &mut Transaction, agent: &Supervisor) -> Result<ActiveTurn, Failure> {
        let Self { number, mut prompt, spec: AgentSpec { settings, .. } } = self;
        let Some(live) = agent.live() else {
            debug_assert!(false, "turn {number} is sent before its agent is ready");
            return Err(Failure::new(Code::Internal, "the agent was not ready"));
        };
        let (limit, schema) = (prompt.turn_limit, prompt.schema.take());
        let (typed_bytes, foreign_bytes) = (prompt.typed_bytes(), prompt.text.len() - prompt.typed_bytes());
        let mut message = message(prompt, &live.slash_commands, &settings);
        check_support(&message, agent, &settings)?;
        let own = tx.state().conversations.get(&settings.provider);
        if let Some(own) = own
            && !live.reuses_ids
        {
            tx.world.claim(&settings.program(), &own.native_id)?;
        }
        let (mut context, mut catches_up_from) = (live.context, None);
        match &mut message {
            Message::Command(text) => shield_mentions(tx, &settings, text, typed_bytes),
            Message::Compact(text) => {
                let typed_bytes = head(text, text.len().saturating_sub(foreign_bytes)).len();
                shield_mentions(tx, &settings, text, typed_bytes);
            }
            Message::Text { text, attachable: range, .. } => {
                catches_up_from = own.and_then(|own| own.unseen_from);
                let start = prepend_handoff(tx, catches_up_from, text)?;
                if start > 0 {
                    context = Context::Handoff;
                }
                *range = attachable(tx, &settings, text, start..start + typed_bytes);
            }
        }
        tx.record_settings(settings);
        tx.record(Some(number), Entry::Dispatched { context, catches_up_from });
        let turn = ActiveTurn::new(number, limit, Expectation::of(&message, schema), live.totals, tx.now);
        tx.tell_agent(AgentCommand::Prompt(message));
        Ok(turn)
    }

    /// Refuses what the vendor's one-shot command cannot do.
    pub fn check_headless(&self, tx: &Transaction) -> Result<(), Failure> {
        let (prompt, provider) = (&self.prompt, &self.spec.settings.provider);
        if prompt.purpose == Purpose::Compact || !prompt.images.is_empty() {
            Err(unsupported(provider, "compact or --image on the headless route"))
        } else if self.spec.renews_conversation() && !matches!(prompt.route, RouteChoice::Cloud(_)) {
            Err(unsupported(provider, "a new conversation on the headless route"))
        } else if tx.state().conversations.get(provider).is_some_and(|own| own.lacks(Capability::Headless)) {
            Err(unsupported(provider, "--headless"))
        } else {
            Ok(())
        }
    }

    pub fn send_headless(self, tx: &mut Transaction) -> Result<HeadlessDispatch, Failure> {
        let Self { number, prompt, spec } = self;
        let (settings, typed_bytes) = (&spec.settings, prompt.typed_bytes());
        let Prompt { mut text, route, schema, turn_limit, .. } = prompt;
        let cloud_env = if let RouteChoice::Cloud(environment) = route { Some(environment) } else { None };
        let (opening, catches_up_from, totals) = match tx.state().conversations.get(&settings.provider) {
            // A task in the vendor's cloud is no part of the session's conversation.
            Some(own) if cloud_env.is_none() => {
                tx.world.claim(&settings.program(), &own.native_id)?;
                (Opening::Resume(own.native_id.clone()), own.unseen_from, own.totals)
            }
            _ => (Opening::New, None, Usage::ZERO),
        };
        let start = prepend_handoff(tx, catches_up_from, &mut text)?;
        let context = match opening {
            Opening::New => Context::Fresh,
            _ if start > 0 => Context::Handoff,
            _ => Context::Resumed,
        };
        let attachable = attachable(tx, settings, &text, start..start + typed_bytes);
        let command = Headless { text, attachable, cloud_env, approves_all: settings.on_approval == OnApproval::Allow };
        let rollback = Rollback { old: tx.state().settings.clone(), new: settings.clone() };
        let turn = ActiveTurn::new(number, turn_limit, Expectation::answer(schema), totals, tx.now);
        tx.record_settings(settings.clone());
        tx.record(Some(number), Entry::Dispatched { context, catches_up_from });
        Ok(HeadlessDispatch { turn: turn.with_rollback(rollback), spec, opening, command })
    }
}

/// A prompt is a slash command only if the agent lists it. `/compact` is always ours, so that its result is checked.
fn message(prompt: Prompt, slash_commands: &[String], settings: &Settings) -> Message {
    let Prompt { text, images, purpose, .. } = prompt;
    if purpose == Purpose::Compact {
        return Message::Compact(text);
    }
    let may_be_command = purpose == Purpose::Prompt && images.is_empty() && !settings.untrusted();
    if may_be_command && let Some(line) = text.strip_prefix('/') {
        match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
            ("compact", instructions) => return Message::Compact(instructions.trim().to_owned()),
            (name, _) if slash_commands.iter().any(|listed| listed == name) => return Message::Command(text),
            _ => {}
        }
    }
    Message::Text { text, attachable: 0..0, images }
}

fn check_support(message: &Message, agent: &Supervisor, settings: &Settings) -> Result<(), Failure> {
    match message {
        Message::Compact(_) if !agent.can(Capability::Compact) => Err(unsupported(&settings.provider, "compact")),
        Message::Text { images, .. } if !images.is_empty() && !agent.can(Capability::Images) => {
            Err(unsupported(&settings.provider, "--image"))
        }
        _ => Ok(()),
    }
}

/// Puts the turns that the conversation has not seen ahead of `text`. Returns where the prompt itself now starts.
fn prepend_handoff(tx: &Transaction, unseen_from: Option<TurnNumber>, text: &mut String) -> Result<usize, Failure> {
    let Some(from) = unseen_from else { return Ok(0) };
    let Some(preface) = handoff::preface(tx.state(), tx, from)? else { return Ok(0) };
    text.insert_str(0, &preface);
    Ok(preface.len())
}
