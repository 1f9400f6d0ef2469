//! The queue of turns: taking a prompt in, and handing the oldest to the agent.

use super::calls::{Caller, unsupported};
use super::lifecycle::Agent;
use super::running::{Fate, Progress, Trial};
use super::starting::{Owner, Want};
use super::waiters::Awaited;
use super::{Step, handoff, history, jobs};
use crate::model::{
    AgentCommand, Capability, Change, Code, Context, Delivery, Entry, Failure, Headless, Message, OnApproval, Opening,
    Prompt, Purpose, Route, Settings, Turn, TurnNumber, Until, Usage, head, limits,
};

impl Step<'_> {
    pub(super) fn enqueue(
        &mut self,
        call: &Caller,
        prompt: Prompt,
        change: Box<Change>,
        until: Until,
        was_awake: bool,
    ) -> Result<(), Failure> {
        if self.state.queue.len() >= limits::QUEUED_TURNS {
            let message = format!("{} turns are queued, which is the limit", limits::QUEUED_TURNS);
            return Err(Failure::new(Code::QueueFull, message));
        }
        let provider = change.provider.as_ref().unwrap_or(&self.state.settings.provider);
        let own = self.state.conversations.get(provider).filter(|_| !change.renews_conversation());
        let route = match prompt.purpose {
            _ if prompt.headless || prompt.cloud_env.is_some() || own.is_some_and(|own| own.headless_only) => {
                Some(Route::Headless)
            }
            Purpose::Wake => Some(if was_awake { Route::Live } else { Route::Resumed }),
            Purpose::Prompt | Purpose::Compact => None,
        };
        if prompt.purpose == Purpose::Wake && !was_awake {
            self.tenure.is_brief = true;
        }
        let number = self.state.next_turn;
        self.waiters.add(call, Awaited::Turn(number, until));
        self.record(
            Some(number),
            Entry::Queued { ticket: call.ticket.clone(), prompt: Box::new(prompt), change, route },
        );
        Ok(())
    }

    /// Between turns: sends the oldest queued turn, or fails it, or sets about getting the agent that it needs.
    pub(super) fn dispatch_next(&mut self) {
        let Some((number, route)) = self.state.queue.front().map(|turn| (turn.number, turn.route)) else { return };
        let unreadable = || Failure::new(Code::StorageFailed, format!("the prompt of turn {number} is damaged"));
        let (prompt, change) = match history::prompt(self, number).and_then(|found| found.ok_or_else(unreadable)) {
            Ok(found) => found,
            Err(failure) => return self.drop_turn(number, Fate::failed(failure)),
        };
        let settings = self.state.settings.changed(&change);
        let tuning = settings.tuning(prompt.schema.clone());
        let (owner, patience) = (Owner::Turn(number), Some(self.now.tick));
        let want = Want { owner, settings, tuning, context: change.context, patience };
        let sent = match route {
            Some(Route::Headless) => self.send_headless(number, prompt, &want),
            _ => match self.bring_agent_to(&want) {
                Ok(true) => self.send(number, prompt, want.settings),
                Ok(false) => Ok(()),
                Err(failure) => return self.disappoint(&want, &failure),
            },
        };
        if let Err(failure) = sent {
            self.drop_turn(number, Fate::failed(failure));
        }
    }

    fn send(&mut self, number: TurnNumber, prompt: Prompt, settings: Settings) -> Result<(), Failure> {
        let Agent::Live(live) = &*self.agent else { return Ok(()) };
        let (provider, mut context, totals) = (&settings.provider, live.context, live.totals);
        let mut progress = Progress::of(number, &prompt, totals, self.now);
        let (typed_bytes, foreign_bytes) = (prompt.typed_bytes(), prompt.text.len() - prompt.typed_bytes());
        let mut message = message(prompt, &live.commands, &settings);
        match &message {
            Message::Compact(_) if !self.agent.can(Capability::Compact) => {
                return Err(unsupported(provider, "compact"));
            }
            Message::Compact(_) => progress.owes_compaction = true,
            Message::Text { images, .. } if !images.is_empty() && !self.agent.can(Capability::Images) => {
                return Err(unsupported(provider, "--image"));
            }
            Message::Text { .. } => progress.expects_answer = true,
            Message::Command(_) => {}
        }
        let own = self.state.conversations.get(provider);
        if let Some(own) = own.filter(|_| !live.reuses_ids) {
            self.world.claim(&settings.program(), &own.native_id)?;
        }
        let mut catches_up_from = None;
        match &mut message {
            Message::Command(text) => self.shield_mentions(&settings, text, typed_bytes),
            Message::Compact(text) => {
                let typed_bytes = head(text, text.len().saturating_sub(foreign_bytes)).len();
                self.shield_mentions(&settings, text, typed_bytes);
            }
            Message::Text { text, attachable, .. } => {
                let own_bytes = text.len();
                catches_up_from = own.and_then(|own| own.unseen_from);
                context = self.hand_off(catches_up_from, text)?.unwrap_or(context);
                let start = text.len() - own_bytes;
                *attachable = self.attachable(&settings, text, start..start + typed_bytes);
            }
        }
        self.commit_settings(settings);
        self.record(Some(number), Entry::Dispatched { context, catches_up_from });
        *self.progress = Some(progress);
        self.tenure.yielded_start = false;
        if let Some(live) = self.agent.live() {
            live.context = Context::Live;
        }
        self.tell(AgentCommand::Prompt(message));
        Ok(())
    }

    fn send_headless(&mut self, number: TurnNumber, prompt: Prompt, want: &Want) -> Result<(), Failure> {
        let provider = &want.settings.provider;
        if prompt.purpose == Purpose::Compact || !prompt.images.is_empty() {
            return Err(unsupported(provider, "compact or --image on the headless route"));
        }
        if want.renews_conversation() && prompt.cloud_env.is_none() {
            return Err(unsupported(provider, "a new conversation on the headless route"));
        }
        let own = self.state.conversations.get(provider);
        if own.is_some_and(|own| own.lacks(Capability::Headless)) {
            return Err(unsupported(provider, "--headless"));
        }
        if matches!(self.agent, Agent::Live(_)) {
            return self.restart_for(want);
        }
        let (mut opening, mut context, mut catches_up_from, mut totals) =
            (Opening::New, Context::Fresh, None, Usage::ZERO);
        let mut text = prompt.text.clone();
        if let Some(own) = own.filter(|_| prompt.cloud_env.is_none()) {
            self.world.claim(&want.settings.program(), &own.native_id)?;
            (opening, catches_up_from, totals) = (Opening::Resume(own.native_id.clone()), own.unseen_from, own.totals);
            context = self.hand_off(catches_up_from, &mut text)?.unwrap_or(Context::Resumed);
        }
        let start = text.len() - prompt.text.len();
        let attachable = self.attachable(&want.settings, &text, start..start + prompt.typed_bytes());
        let approves_all = want.settings.on_approval == OnApproval::Allow;
        let mut progress = Progress::of(number, &prompt, totals, self.now);
        progress.expects_answer = true;
        progress.trial = Some(Box::new(Trial { old: self.state.settings.clone(), new: want.settings.clone() }));
        self.commit_settings(want.settings.clone());
        self.record(Some(number), Entry::Dispatched { context, catches_up_from });
        self.spawn(want, opening, Some(Headless { text, attachable, cloud_env: prompt.cloud_env, approves_all }));
        (*self.agent, *self.progress) = (Agent::Headless, Some(progress));
        Ok(())
    }

    /// Puts the turns that the conversation has not seen ahead of `text`, if there are any.
    fn hand_off(&self, unseen_from: Option<TurnNumber>, text: &mut String) -> Result<Option<Context>, Failure> {
        let Some(from) = unseen_from else { return Ok(None) };
        let Some(preface) = handoff::preface(self.state, self, from)? else { return Ok(None) };
        text.insert_str(0, &preface);
        Ok(Some(Context::Handoff))
    }

    /// Fails `owner` if it is a queued turn, and with `others` each turn that asks for no other agent.
    pub(super) fn fail_turns(&mut self, owner: &Owner, others: bool, failure: &Failure) {
        let needs_own_agent = |turn: &Turn| match history::prompt(self, turn.number) {
            _ if turn.route == Some(Route::Headless) => false,
            Ok(Some((_, change))) => !jobs::concerns_agent(&self.state.settings, &change),
            _ => true,
        };
        let fails = |turn: &&Turn| *owner == Owner::Turn(turn.number) || others && needs_own_agent(turn);
        let failed: Vec<_> = self.state.queue.iter().filter(fails).map(|turn| turn.number).collect();
        for number in failed {
            self.drop_turn(number, Fate::failed(failure.clone()));
        }
    }

    /// Ends a turn that is still in the queue.
    pub(super) fn drop_turn(&mut self, number: TurnNumber, fate: Fate) {
        if let Some(mut turn) = self.state.place(number).and_then(|place| self.state.queue.get(place)).cloned() {
            turn.delivery = Delivery::NotDispatched;
            self.record_outcome(turn, fate, Usage::default(), Usage::default());
        }
    }
}

/// A prompt is a command only if the agent lists it. `/compact` is always ours, so that its result is checked.
fn message(prompt: Prompt, commands: &[String], settings: &Settings) -> Message {
    let Prompt { text, images, purpose, .. } = prompt;
    let may_be_command = purpose == Purpose::Prompt && images.is_empty() && !settings.is_untrusted();
    let command = text.strip_prefix('/').filter(|_| may_be_command);
    match command.map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))) {
        _ if purpose == Purpose::Compact => Message::Compact(text),
        Some(("compact", instructions)) => Message::Compact(instructions.trim().to_owned()),
        Some((name, _)) if commands.iter().any(|listed| listed == name) => Message::Command(text),
        _ => Message::Text { text, attachable: 0..0, images },
    }
}
