//! `set`, and `launch` and `resume`, which also open a closed session and wait for its agent.

use crate::model::{Change, Entry, Failure, Provider, Settings, TurnNumber};
use crate::session::agent::{Supervisor, concerns_agent};
use crate::session::output::{Operation, Transaction};
use crate::session::state::{State, history};

pub struct Set {
    verb: SetVerb,
    pub change: Box<Change>,
    /// The turns below this number were queued before the call, and give way to the settings that it names.
    overrules_below: TurnNumber,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SetVerb {
    Set,
    Open,
}

impl Set {
    pub fn new(state: &State, verb: SetVerb, change: Box<Change>, overrules: bool) -> Self {
        Self { verb, change, overrules_below: if overrules { state.next_turn } else { 0 } }
    }

    /// An `Open` that names no new setting only wakes the agent.
    pub fn changes_something(&self, settings: &Settings) -> bool {
        self.verb == SetVerb::Set || self.change.renews_conversation() || settings.changed(&self.change) != *settings
    }

    /// Whether it can be done now, with the agent as it is and without waiting for the running turn.
    pub fn is_immediate(&self, tx: &Transaction, agent: &Supervisor) -> bool {
        let (state, change) = (tx.state(), &self.change);
        let settings = &state.settings;
        if state.awaits_worktree() {
            return false;
        }
        if state.conversation().is_some_and(|own| own.headless_only) {
            // There is no live agent to ask about the change.
            return !change.renews_conversation()
                && change.provider.as_ref().is_none_or(|new| *new == settings.provider);
        }
        // Between turns the agent takes new deny rules first, since it may begin the next turn by itself.
        if !state.is_running() && runs_denied_unasked(agent, &settings.changed(change))
            || concerns_agent(settings, change)
        {
            return false;
        }
        let is_up = || agent.live().is_some_and(|live| live.runs_with(state.agent_settings()));
        let is_usable = || state.is_running() || tx.world.agent_is_outdated() == Ok(false);
        self.verb == SetVerb::Set || is_up() && is_usable() || agent.is_headless() || state.between_attempts().is_some()
    }

    pub fn carry_out(self, tx: &mut Transaction, agent: &Supervisor, operation: Operation) {
        let settings = tx.state().settings.changed(&self.change);
        if let Err(failure) = self.overrule_queued(tx, &settings.provider) {
            return operation.refuse(tx, failure);
        }
        tx.record_settings(settings);
        if tx.state().closed && self.verb == SetVerb::Open {
            tx.record(None, Entry::Reopened);
        }
        let mut report = tx.status();
        report.warnings.extend_from_slice(tx.warnings());
        if runs_denied_unasked(agent, &tx.state().settings) {
            let warning = "until the running turn ends, the new --deny stops only what the agent asks about";
            report.warnings.push(warning.to_owned());
        }
        operation.finish(tx, report);
    }

    /// Replaces those settings of earlier queued turns that this call names too, so that the later call wins.
    fn overrule_queued(&self, tx: &mut Transaction, provider: &Provider) -> Result<(), Failure> {
        let earlier = tx.state().queue.iter().map(|turn| turn.number).take_while(|&turn| turn < self.overrules_below);
        for turn in earlier.collect::<Vec<_>>() {
            let Some((_, own)) = history::prompt(tx, turn)? else { continue };
            let change = own.overruled_by(&self.change, provider);
            if change != own {
                tx.record(Some(turn), Entry::Overruled { change: Box::new(change) });
            }
        }
        Ok(())
    }
}

/// Whether these settings deny a kind of tool call that the live agent has not been told to hold back.
fn runs_denied_unasked(agent: &Supervisor, settings: &Settings) -> bool {
    agent.live().is_some_and(|live| settings.deny.iter().any(|rule| !live.tuning.denied_kinds.contains(&rule.kind)))
}
