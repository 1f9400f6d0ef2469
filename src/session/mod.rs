//! The rules of a session, with no I/O and no vendor: [`Session::decide`] turns an input into records and effects,
//! [`State`] is the fold of the records, and [`view`] shows it.

mod advance;
pub mod asleep;
mod attachments;
mod calls;
mod cancel;
mod conversation;
mod errands;
mod events;
mod fold;
mod handoff;
mod history;
mod jobs;
mod lifecycle;
mod mcp;
mod policy;
mod ports;
mod queue;
mod receipts;
mod requests;
mod rewind;
mod running;
pub mod schema;
mod starting;
mod state;
mod tenure;
mod unredacted;
pub mod view;
mod waiters;
mod warnings;

use std::collections::VecDeque;

pub use handoff::fork;
pub use history::History;
pub use policy::flaw as rule_flaw;
pub use ports::{CallerId, Decision, Effect, Files, Input, Now, Startup, Tick, World};
pub use state::State;

use crate::model::{AgentCommand, Entry, Failure, Fold, Label, Record, TurnNumber};

/// A session in the hands of a sidecar: the state on disk, and what only matters while this process lives.
pub struct Session {
    state: State,
    agent: lifecycle::Agent,
    /// Present exactly while `state.running` is.
    progress: Option<running::Progress>,
    jobs: VecDeque<jobs::Job>,
    errands: errands::Errands,
    waiters: waiters::Waiters,
    tenure: tenure::Tenure,
    warnings: warnings::Warnings,
    unredacted: unredacted::Unredacted,
}

/// One decision in the making. Each record is applied as it is made, so later rules see the earlier ones' results.
struct Step<'a> {
    state: &'a mut State,
    agent: &'a mut lifecycle::Agent,
    progress: &'a mut Option<running::Progress>,
    jobs: &'a mut VecDeque<jobs::Job>,
    errands: &'a mut errands::Errands,
    waiters: &'a mut waiters::Waiters,
    tenure: &'a mut tenure::Tenure,
    warnings: &'a mut warnings::Warnings,
    unredacted: &'a mut unredacted::Unredacted,
    now: Now,
    world: &'a dyn World,
    out: Decision,
}

impl Session {
    /// The first input must be [`Input::Recovered`].
    pub fn new(state: State, sidecar_pid: u32) -> Self {
        Self {
            state,
            agent: lifecycle::Agent::Down,
            progress: None,
            jobs: VecDeque::new(),
            errands: errands::Errands::default(),
            waiters: waiters::Waiters::default(),
            tenure: tenure::Tenure::new(sidecar_pid),
            warnings: warnings::Warnings::default(),
            unredacted: unredacted::Unredacted::default(),
        }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The records must be on disk before any effect is carried out, and `world` must find them from then on.
    pub fn decide(&mut self, input: Input, now: Now, world: &dyn World) -> Decision {
        let Self { state, agent, progress, jobs, errands, waiters, tenure, warnings, unredacted } = self;
        let out = Decision::default();
        let mut step =
            Step { state, agent, progress, jobs, errands, waiters, tenure, warnings, unredacted, now, world, out };
        if !step.tenure.has_left {
            // Whatever the input: a job knows better than its waiter why it is late.
            step.expire_jobs();
            step.take(input);
            step.advance();
            step.unredacted.keep_open(&step.state.requests);
        }
        step.out
    }

    /// When [`Input::Timer`] is next due.
    pub fn deadline(&self, now: Now) -> Option<Tick> {
        let deadlines = [
            self.agent.deadline(),
            self.progress.as_ref().and_then(|progress| progress.deadline(&self.state)),
            self.state.next_expiry().map(|at| now.tick + at.since(now.wall)),
            self.jobs.iter().filter_map(|job| job.deadline).min(),
            self.errands.deadline(),
            self.waiters.deadline(),
            self.tenure.deadline(),
        ];
        deadlines.into_iter().flatten().min()
    }
}

impl Step<'_> {
    fn take(&mut self, input: Input) {
        match input {
            Input::Recovered(cause) => self.recover(&cause),
            Input::Call { caller, call, from_agent } => self.call(caller, *call, from_agent),
            Input::HungUp(caller) => self.hung_up(caller),
            Input::Spawned(process) => self.record(None, Entry::AgentSpawned { process }),
            Input::Heard => self.heard(),
            Input::Agent(events) => self.agent_events(events),
            Input::Exited { how, last_events } => self.exited(&how, last_events),
            Input::Swept { survivors } => self.swept(&survivors),
            Input::HookEnded(failure) => self.hook_ended(failure),
            Input::Signalled(signal) => self.signalled(signal),
            Input::Timer => {
                self.expire_requests();
                self.expire_turn();
                self.expire_errands();
                self.expire_agent();
            }
        }
    }

    fn record(&mut self, turn: Option<TurnNumber>, entry: Entry) {
        let record = Record { seq: self.state.seq + 1, at: self.now.wall, turn, entry };
        self.state.apply(&record);
        self.stream(turn, |state| view::event(&record, &state.name));
        self.out.records.push(record);
    }

    fn effect(&mut self, effect: Effect) {
        self.out.effects.push(effect);
    }

    fn tell(&mut self, command: AgentCommand) {
        self.effect(Effect::Tell(command));
    }

    fn is_due(&self, deadline: Option<Tick>) -> bool {
        deadline.is_some_and(|deadline| deadline <= self.now.tick)
    }
}

impl History for Step<'_> {
    fn find(&self, label: &Label) -> Result<Option<Record>, Failure> {
        match self.out.records.iter().rfind(|record| record.labels().contains(label)) {
            Some(record) => Ok(Some(record.clone())),
            None => self.world.find(label),
        }
    }
}

#[cfg(test)]
mod tests;
