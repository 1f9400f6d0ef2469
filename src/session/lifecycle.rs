//! The stages of the agent process, and all the ways in which it stops.

use std::time::Duration;

use super::running::Fate;
use super::starting::{Attempt, Owner};
use super::{Effect, Step, Tick, view};
use crate::model::{
    AgentCommand, AgentEvent, Capabilities, Capability, Code, Context, Entry, Failure, Program, Settings, Tuning,
    TurnNumber, Usage,
};

/// The time to leave in good order before signals follow: at rest, and after an interrupt.
const DRAIN: Duration = Duration::from_secs(3);
pub(super) const DRAIN_AFTER_INTERRUPT: Duration = Duration::from_secs(8);

pub(super) enum Agent {
    Down,
    Starting(Box<Attempt>),
    Live(Box<Live>),
    /// The vendor's one-shot command is running the open turn.
    Headless,
    Stopping(Box<Stopping>),
}

pub(super) struct Live {
    pub program: Program,
    pub tuning: Tuning,
    pub capabilities: Capabilities,
    pub commands: Vec<String>,
    /// The next turn's.
    pub context: Context,
    /// The vendor's running totals as last heard.
    pub totals: Usage,
    /// A new conversation got an id that is in use, so this agent's ids name nothing that could be claimed.
    pub reuses_ids: bool,
    pub started_for: Owner,
    /// The last turn that this process ended.
    pub last_turn: Option<TurnNumber>,
}

pub(super) struct Stopping {
    reason: String,
    /// `None` once the sweep has begun.
    drain_until: Option<Tick>,
    failed_start: Option<(Box<Attempt>, Failure)>,
}

impl Agent {
    pub fn live(&mut self) -> Option<&mut Live> {
        if let Self::Live(live) = self { Some(live) } else { None }
    }

    /// Ends a start, if one is under way.
    pub fn take_attempt(&mut self) -> Option<Box<Attempt>> {
        match std::mem::replace(self, Self::Down) {
            Self::Starting(attempt) => return Some(attempt),
            other => *self = other,
        }
        None
    }

    pub fn can(&self, capability: Capability) -> bool {
        matches!(self, Self::Live(live) if live.capabilities.contains(&capability))
    }

    /// It is live, and stopping it would lose the conversation.
    pub fn is_irreplaceable(&self) -> bool {
        matches!(self, Self::Live(_)) && !self.can(Capability::Resume)
    }

    pub fn deadline(&self) -> Option<Tick> {
        match self {
            Self::Starting(attempt) => attempt.deadline,
            Self::Stopping(stopping) => stopping.drain_until,
            _ => None,
        }
    }
}

impl Live {
    pub fn runs_with(&self, settings: &Settings) -> bool {
        self.program == settings.program() && self.tuning.serves(settings)
    }
}

impl Step<'_> {
    /// The owner hears of it once the processes are gone.
    pub(super) fn fail_start(&mut self, failure: Failure) {
        let Some(attempt) = self.agent.take_attempt() else { return };
        let reason = format!("it did not start: {failure}");
        let stopping = Stopping { reason, drain_until: None, failed_start: Some((attempt, failure)) };
        *self.agent = Agent::Stopping(Box::new(stopping));
        self.effect(Effect::Sweep);
    }

    pub(super) fn start_timeout(&self) -> Failure {
        Failure::new(Code::StartTimeout, self.with_last_words("the agent was not ready in time"))
    }

    fn with_last_words(&self, message: &str) -> String {
        match self.world.last_words().trim() {
            "" => message.to_owned(),
            words => format!("{message}; it said: {words}"),
        }
    }

    /// Asks the agent to leave.
    pub(super) fn stop_agent(&mut self, reason: &str) {
        self.stop_agent_within(DRAIN, reason);
    }

    pub(super) fn stop_agent_within(&mut self, drain: Duration, reason: &str) {
        match self.agent {
            Agent::Live(_) | Agent::Headless => {
                self.tell(AgentCommand::Shutdown);
                self.begin_stopping(reason, Some(self.now.tick + drain));
            }
            Agent::Starting(_) => self.kill_agent(reason),
            Agent::Down | Agent::Stopping(_) => {}
        }
    }

    /// Ends the agent without asking.
    pub(super) fn kill_agent(&mut self, reason: &str) {
        match self.agent {
            Agent::Down => return,
            Agent::Stopping(stopping) if stopping.drain_until.is_none() => return,
            Agent::Stopping(stopping) => stopping.drain_until = None,
            _ => self.begin_stopping(reason, None),
        }
        self.effect(Effect::Sweep);
    }

    fn begin_stopping(&mut self, reason: &str, drain_until: Option<Tick>) {
        *self.agent =
            Agent::Stopping(Box::new(Stopping { reason: reason.to_owned(), drain_until, failed_start: None }));
        self.withdraw_requests(|_| true);
        self.abandon_errands(reason);
    }

    /// The agent is of no more use.
    pub(super) fn broke(&mut self, failure: Failure) {
        if matches!(self.agent, Agent::Starting(_)) {
            return self.fail_start(failure);
        }
        let reason = failure.message.clone();
        self.seal_unconfirmed(Fate::failed(failure));
        self.kill_agent(&reason);
    }

    pub(super) fn exited(&mut self, how: &str, mut last_events: Vec<AgentEvent>) {
        // One that is gone by the time it is seen to be ready has not started.
        last_events.retain(|event| !matches!(event, AgentEvent::Ready(_)));
        self.agent_events(last_events);
        let reason = self.with_last_words(&format!("the agent {how}"));
        if matches!(self.agent, Agent::Starting(_)) {
            return self.fail_start(Failure::new(Code::StartFailed, reason));
        }
        if let Some(turn) = self.state.running_turn() {
            self.seal_unconfirmed(Fate::lost(view::loss(turn, &reason)));
        }
        self.kill_agent(&reason);
    }

    pub(super) fn swept(&mut self, survivors: &[u32]) {
        let Agent::Stopping(_) = self.agent else { return };
        let Agent::Stopping(stopping) = std::mem::replace(self.agent, Agent::Down) else { return };
        let Stopping { reason, failed_start, .. } = *stopping;
        let spawned = self.state.agent_process().is_some();
        self.record(None, Entry::AgentStopped { reason });
        if !survivors.is_empty() {
            let message = format!("these processes of the agent's could not be ended: {survivors:?}");
            self.record(None, Entry::Notice { message: message.clone() });
            self.tenure.survivors = Some(message);
        }
        self.end_sealed_turn(spawned);
        if let Some((attempt, failure)) = failed_start {
            self.after_failed_start(*attempt, failure);
        }
    }

    pub(super) fn expire_agent(&mut self) {
        if !self.is_due(self.agent.deadline()) {
            return;
        }
        match self.agent {
            Agent::Starting(_) => self.fail_start(self.start_timeout()),
            _ => self.kill_agent("it did not leave when asked"),
        }
    }
}
