//! The agent that a turn or a command needs.

use crate::model::{Capabilities, Change, Code, ContextChoice, Failure, Provider, Settings, Tuning, TurnNumber};
use crate::session::ports::Tick;

/// What an agent is started or changed for.
#[derive(Clone, PartialEq)]
pub enum Owner {
    Turn(TurnNumber),
    /// The queued command whose operation has this id.
    Command(String),
}

#[derive(Clone)]
pub struct AgentSpec {
    pub owner: Owner,
    pub settings: Settings,
    pub tuning: Tuning,
    pub context: Option<ContextChoice>,
    /// When the owner stops waiting for the agent to start; `None` is never. A start gets `START_TIMEOUT` at least.
    pub deadline: Option<Tick>,
}

impl AgentSpec {
    pub fn renews_conversation(&self) -> bool {
        self.context.is_some_and(ContextChoice::renews_conversation)
    }

    pub(super) fn check_support(&self, capabilities: &Capabilities) -> Result<(), Failure> {
        match self.settings.unsupported_by(capabilities) {
            Some(flag) => Err(unsupported(&self.settings.provider, flag)),
            None => Ok(()),
        }
    }
}

/// Whether the agent must take a change, which is not so if only our own rules change.
pub fn concerns_agent(settings: &Settings, change: &Change) -> bool {
    change.renews_conversation() || !settings.has_same_agent(&settings.changed(change))
}

pub fn unsupported(provider: &Provider, what: &str) -> Failure {
    Failure::new(Code::Unsupported, format!("this {provider} agent does not support {what}"))
}
