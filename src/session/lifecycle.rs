//! The agent process from start to stop, and bringing it to the settings that a turn or a job wants.
//!
//! New settings are only recorded once an agent runs with them, so a change that fails has nothing to roll back.

use std::time::Duration;

use super::calls::unsupported;
use super::errands::Errand;
use super::running::Fate;
use super::{Effect, Startup, Step, Tick, view};
use crate::model::{
    AgentCommand, Capabilities, Capability, Code, Context, ContextChoice, Control, Entry, Failure, Headless, Opening,
    Program, Readiness, Settings, Tuning, TurnNumber, Usage,
};

/// The time that a start gets, unless the call that wants it waits longer.
const START_TIME: Duration = Duration::from_secs(60);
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
    /// How long the owner will wait for a start, if that is longer than usual.
    pub patience: Option<Tick>,
}

pub(super) struct Attempt {
    pub want: Want,
    opening: Opening,
    fresh: bool,
    /// The ways to open the conversation that have been tried for this want.
    refused: Vec<Opening>,
    deadline: Tick,
    pub commands: Vec<String>,
    pub totals: Option<Usage>,
}

pub(super) struct Live {
    program: Program,
    pub tuning: Tuning,
    pub capabilities: Capabilities,
    pub commands: Vec<String>,
    /// The next turn's.
    pub context: Context,
    /// The vendor's running totals as last heard.
    pub totals: Usage,
    /// A new conversation got an id that is in use, so this agent's ids name nothing that could be claimed.
    pub reuses_ids: bool,
    started_for: Owner,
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

    pub fn can(&self, capability: Capability) -> bool {
        matches!(self, Self::Live(live) if live.capabilities.contains(&capability))
    }

    /// It is live, and stopping it would lose the conversation.
    pub fn is_irreplaceable(&self) -> bool {
        matches!(self, Self::Live(_)) && !self.can(Capability::Resume)
    }

    pub fn deadline(&self) -> Option<Tick> {
        match self {
            Self::Starting(attempt) => Some(attempt.deadline),
            Self::Stopping(stopping) => stopping.drain_until,
            _ => None,
        }
    }
}

impl Live {
    pub fn runs_with(&self, settings: &Settings) -> bool {
        self.program == settings.program() && self.tuning == settings.tuning(self.tuning.schema.clone())
    }
}

impl Want {
    fn renews_conversation(&self) -> bool {
        matches!(self.context, Some(ContextChoice::Fresh | ContextChoice::Handoff))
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
        if live.program != program || want.renews_conversation() && live.started_for != want.owner {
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
        let deadline = (self.now.tick + START_TIME).max(want.patience.unwrap_or_default());
        let attempt = Attempt { want, opening, fresh, refused, deadline, commands: Vec::new(), totals: None };
        *self.agent = Agent::Starting(Box::new(attempt));
        Ok(())
    }

    pub(super) fn spawn(&mut self, want: &Want, opening: Opening, headless: Option<Headless>) {
        let (generation, provider) = (self.state.generation + 1, want.settings.provider.clone());
        self.record(None, Entry::AgentStarting { generation, provider });
        let (marker, program, tuning) = (self.state.marker(), want.settings.program(), want.tuning.clone());
        self.effect(Effect::Start(Box::new(Startup { marker, program, tuning, opening, headless })));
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
        let Agent::Starting(attempt) = std::mem::replace(self.agent, Agent::Down) else { return };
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
        }));
        self.tenure.has_good_environment = true;
    }

    /// The owner hears of it once the processes are gone.
    pub(super) fn fail_start(&mut self, failure: Failure) {
        let Agent::Starting(_) = self.agent else { return };
        if let Agent::Starting(attempt) = std::mem::replace(self.agent, Agent::Down) {
            let reason = format!("it did not start: {failure}");
            let stopping = Stopping { reason, drain_until: None, failed_start: Some((attempt, failure)) };
            *self.agent = Agent::Stopping(Box::new(stopping));
            self.effect(Effect::Sweep);
        }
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

    pub(super) fn exited(&mut self, how: &str) {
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

    /// A conversation that holds nothing yet is opened another way. Any other failure is the owner's.
    fn after_failed_start(&mut self, attempt: Attempt, failure: Failure) {
        let Attempt { want, opening, mut refused, .. } = attempt;
        let own = self.state.conversations.get(&want.settings.provider);
        let has_other_way = match opening {
            Opening::New => false,
            Opening::Resume(_) => failure.code == Code::ConversationLost && own.is_some_and(|own| !own.established),
            Opening::Fork(_) => matches!(failure.code, Code::ConversationLost | Code::Unsupported),
        };
        refused.push(opening);
        let outcome = match has_other_way && !self.tenure.is_leaving() {
            true => self.start_agent(want.clone(), refused),
            false if has_other_way => Ok(()),
            false => Err(failure),
        };
        if let Err(failure) = outcome {
            self.disappoint(&want, &failure);
        }
    }

    /// Fails whoever wanted an agent that cannot be had. If that was the session's own, it fails for all who need it.
    pub(super) fn disappoint(&mut self, want: &Want, failure: &Failure) {
        let settings = &self.state.settings;
        let is_own =
            (want.settings.program(), want.settings.tuning(None)) == (settings.program(), settings.tuning(None));
        let for_all = is_own && !want.renews_conversation() && matches!(self.agent, Agent::Down);
        if for_all {
            self.tenure.start_failed();
        }
        self.fail_jobs(&want.owner, for_all, failure);
        self.fail_turns(&want.owner, for_all, failure);
    }

    pub(super) fn expire_agent(&mut self) {
        match self.agent {
            _ if !self.is_due(self.agent.deadline()) => {}
            Agent::Starting(_) => self.fail_start(self.start_timeout()),
            _ => self.kill_agent("it did not leave when asked"),
        }
    }
}
