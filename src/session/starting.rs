//! Bringing the agent to the settings that a turn or a job wants: by a start, a change to the live one, or a restart.
//!
//! New settings are only recorded once an agent runs with them, so a change that fails has nothing to roll back.

use std::time::Duration;

use super::calls::unsupported;
use super::errands::Errand;
use super::lifecycle::{Agent, Live};
use super::{Effect, Startup, Step, Tick};
use crate::model::{
    Capabilities, Code, Context, ContextChoice, Control, Entry, Failure, Headless, OnApproval, Opening, Readiness,
    Settings, Tuning, TurnNumber, Usage,
};

/// The time that a start gets, unless the call that wants it waits longer.
const START_TIME: Duration = Duration::from_secs(60);

/// Whom an agent is started or changed for.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Owner {
    Turn(TurnNumber),
    Job(String),
}

/// The agent that a turn or a job needs.
#[derive(Debug, Clone)]
pub(super) struct Want {
    pub owner: Owner,
    pub settings: Settings,
    pub tuning: Tuning,
    pub context: Option<ContextChoice>,
    /// Until when the owner waits for a start, which always gets the usual time. `None` is for ever.
    pub patience: Option<Tick>,
}

pub(super) struct Attempt {
    pub want: Want,
    opening: Opening,
    fresh: bool,
    /// The ways to open the conversation that have been tried for this want.
    refused: Vec<Opening>,
    pub deadline: Option<Tick>,
    pub commands: Vec<String>,
    pub totals: Option<Usage>,
}

impl Want {
    pub fn renews_conversation(&self) -> bool {
        self.context.is_some_and(ContextChoice::renews_conversation)
    }

    fn check_support(&self, capabilities: &Capabilities) -> Result<(), Failure> {
        let lacking = self.settings.unsupported_by(capabilities);
        lacking.map_or(Ok(()), |flag| Err(unsupported(&self.settings.provider, flag)))
    }
}

impl Step<'_> {
    /// Between turns: whether the agent is as wanted. If not, it is on its way there, and busy.
    pub(super) fn bring_agent_to(&mut self, want: &Want) -> Result<bool, Failure> {
        let Agent::Live(live) = &*self.agent else {
            return self.start_agent(want.clone(), Vec::new()).map(|()| false);
        };
        let program = want.settings.program();
        if (&live.program.provider, &live.program.command) == (&program.provider, &program.command) {
            want.check_support(&live.capabilities)?;
        }
        // An agent that was started for this very call is never replaced for it again.
        let is_older = live.started_for != want.owner;
        if live.program != program || is_older && (want.renews_conversation() || self.world.agent_is_outdated()?) {
            return self.restart_for(want).map(|()| false);
        }
        let tuned = live.tuning == want.tuning;
        if !tuned {
            self.send_errand(Control::Configure(want.tuning.clone()), Errand::Configure(Box::new(want.clone())));
        }
        Ok(tuned)
    }

    /// Stops the agent so that the next one can be as wanted, unless that one could not have the conversation.
    pub(super) fn restart_for(&mut self, want: &Want) -> Result<(), Failure> {
        self.state.conversations.opening(&want.settings.provider, want.context, &[])?;
        self.stop_agent("to start again with other settings");
        Ok(())
    }

    pub(super) fn commit_settings(&mut self, settings: Settings) {
        if let Some(warning) = settings.replaced_denials(&self.state.settings.deny) {
            self.warn(warning);
        }
        if settings != self.state.settings {
            self.record(None, Entry::SettingsChanged { settings: Box::new(settings) });
        }
    }

    fn start_agent(&mut self, want: Want, refused: Vec<Opening>) -> Result<(), Failure> {
        let (opening, fresh) = self.state.conversations.opening(&want.settings.provider, want.context, &refused)?;
        if let Opening::Resume(id) = &opening {
            self.world.claim(&want.settings.program(), id)?;
        }
        self.spawn(&want, opening.clone(), None);
        let deadline = want.patience.map(|patience| patience.max(self.now.tick + START_TIME));
        let attempt = Attempt { want, opening, fresh, refused, deadline, commands: Vec::new(), totals: None };
        *self.agent = Agent::Starting(Box::new(attempt));
        Ok(())
    }

    pub(super) fn spawn(&mut self, want: &Want, opening: Opening, headless: Option<Headless>) {
        let (generation, provider) = (self.state.generation + 1, want.settings.provider.clone());
        // The last agent's warnings are dropped, since the new agent repeats those that still apply.
        self.warnings.take();
        self.record(None, Entry::AgentStarting { generation, provider });
        let (marker, program, tuning) = (self.state.marker(), want.settings.program(), want.tuning.clone());
        let warns_of_project = want.settings.untrusted.is_none() && want.settings.on_approval != OnApproval::Allow;
        self.effect(Effect::Start(Box::new(Startup { marker, program, tuning, opening, headless, warns_of_project })));
    }

    pub(super) fn ready(&mut self, readiness: Readiness) {
        let Agent::Starting(attempt) = &*self.agent else { return };
        let fit = match &attempt.opening {
            Opening::Resume(id) if *id != readiness.native_id => {
                let message = format!("asked for conversation {id}, the agent opened {}", readiness.native_id);
                Err(Failure::new(Code::ConversationLost, message))
            }
            _ => attempt.want.check_support(&readiness.capabilities),
        };
        if let Err(failure) = fit {
            return self.fail_start(failure);
        }
        let Some(attempt) = self.agent.take_attempt() else { return };
        let Attempt { want, opening, fresh, commands, totals, .. } = *attempt;
        let (program, capabilities) = (want.settings.program(), readiness.capabilities.clone());
        let is_new = opening == Opening::New;
        let reuses_ids = self.world.claim(&program, &readiness.native_id).is_err() && is_new;
        self.record(None, Entry::AgentReady { provider: program.provider.clone(), opening, fresh, readiness });
        let stored = self.state.conversations.get(&program.provider).map(|own| own.totals);
        *self.agent = Agent::Live(Box::new(Live {
            program,
            tuning: want.tuning,
            capabilities,
            commands,
            context: if is_new { Context::Fresh } else { Context::Resumed },
            totals: totals.or(stored).unwrap_or_default(),
            reuses_ids,
            started_for: want.owner,
            last_turn: None,
        }));
        self.tenure.has_good_environment = true;
    }

    /// A conversation that holds nothing yet is opened another way. Any other failure is the owner's.
    pub(super) fn after_failed_start(&mut self, attempt: Attempt, failure: Failure) {
        let Attempt { want, opening, mut refused, .. } = attempt;
        let own = self.state.conversations.get(&want.settings.provider);
        let has_other_way = match opening {
            Opening::New => false,
            Opening::Resume(_) => failure.code == Code::ConversationLost && own.is_some_and(|own| !own.established),
            Opening::Fork(_) => matches!(failure.code, Code::ConversationLost | Code::Unsupported),
        };
        refused.push(opening);
        if !has_other_way {
            self.disappoint(&want, &failure);
        } else if !self.tenure.is_leaving()
            && let Err(failure) = self.start_agent(want.clone(), refused)
        {
            self.disappoint(&want, &failure);
        }
    }

    /// Fails whoever wanted an agent that cannot be had. If that was the session's own, it fails for all who need it.
    pub(super) fn disappoint(&mut self, want: &Want, failure: &Failure) {
        let is_own = self.state.settings.has_same_agent(&want.settings);
        let for_all = is_own && !want.renews_conversation() && matches!(self.agent, Agent::Down);
        if for_all {
            self.tenure.start_failed();
        }
        self.fail_jobs(&want.owner, for_all, failure);
        self.fail_turns(&want.owner, for_all, failure);
    }
}
