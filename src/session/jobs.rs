//! Calls other than prompts that need the agent. Those that change it go between turns, ahead of the queue.

use super::calls::{Caller, unsupported};
use super::errands::Errand;
use super::lifecycle::Agent;
use super::mcp::McpJob;
use super::receipts::{Operation, Repeat};
use super::rewind::Rewind;
use super::starting::{Owner, Want};
use super::{Step, Tick, history};
use crate::model::{Change, Code, Control, Entry, Failure, Settings, Topic, TurnNumber};

pub(super) struct Job {
    pub operation: Operation,
    pub work: Work,
    pub deadline: Option<Tick>,
    /// The turns below this number were queued before the call, and give way to the settings that it names.
    overrules_below: TurnNumber,
}

pub(super) enum Work {
    Open(Box<Change>),
    Set(Box<Change>),
    Inspect(Topic),
    Rewind(Rewind),
    Mcp(McpJob),
}

/// Whether a change is one that the agent must take, and not only one of our own rules.
pub(super) fn concerns_agent(settings: &Settings, change: &Change) -> bool {
    change.renews_conversation() || !settings.has_same_agent(&settings.changed(change))
}

impl Job {
    fn change(&self) -> Option<&Change> {
        if let Work::Open(change) | Work::Set(change) = &self.work { Some(change) } else { None }
    }

    fn concerns_agent(&self, settings: &Settings) -> bool {
        self.change().is_some_and(|change| concerns_agent(settings, change))
    }

    fn owner(&self) -> Owner {
        Owner::Job(self.operation.id().to_owned())
    }
}

impl Step<'_> {
    pub(super) fn add_job(&mut self, call: &Caller, work: Work) {
        self.add_change(call, work, false);
    }

    pub(super) fn add_change(&mut self, call: &Caller, work: Work, overrules: bool) {
        let overrules_below = if overrules { self.state.next_turn } else { 0 };
        let harmful = matches!(work, Work::Rewind(Rewind { dry_run: false, .. }));
        let operation = self.begin(call, None, if harmful { Repeat::Harmful } else { Repeat::Harmless });
        self.jobs.push_back(Job { operation, work, deadline: call.deadline, overrules_below });
    }

    /// A change whose caller has gone must not happen later, when nobody expects it.
    pub(super) fn drop_abandoned_jobs(&mut self) {
        for job in std::mem::take(self.jobs) {
            let changes_something = match &job.work {
                Work::Open(change) => change.renews_conversation() || self.settings_for(&job) != self.state.settings,
                Work::Set(_) | Work::Rewind(_) | Work::Mcp(_) => true,
                Work::Inspect(_) => false,
            };
            if changes_something && !self.waiters.has_caller(job.operation.id()) {
                self.refuse(job.operation, Failure::new(Code::Interrupted, "its caller went away"));
            } else {
                self.jobs.push_back(job);
            }
        }
    }

    /// Replaces those settings of earlier queued turns that `job` names too, so that the later word wins.
    fn overrule_queued(&mut self, job: &Job, settings: &Settings) -> Result<(), Failure> {
        let Some(later) = job.change() else { return Ok(()) };
        let earlier = self.state.queue.iter().map(|turn| turn.number).take_while(|&turn| turn < job.overrules_below);
        for turn in earlier.collect::<Vec<_>>() {
            let Some((_, own)) = history::prompt(self, turn)? else { continue };
            let change = own.overruled_by(later, &settings.provider);
            if change != own {
                self.record(Some(turn), Entry::Overruled { change: Box::new(change) });
            }
        }
        Ok(())
    }

    /// Does the jobs that need not wait for the running turn.
    pub(super) fn do_light_jobs(&mut self) {
        while let Some(job) = self.jobs.iter().position(|job| self.is_light(job)).and_then(|at| self.jobs.remove(at)) {
            let settings = self.settings_for(&job);
            self.carry_out(job, settings);
        }
    }

    fn is_light(&self, job: &Job) -> bool {
        let settings = &self.state.settings;
        let is_up = matches!(&*self.agent, Agent::Live(live) if live.runs_with(settings));
        let has_no_live_form = self.state.conversation().is_some_and(|own| own.headless_only);
        match &job.work {
            Work::Inspect(_) => is_up,
            Work::Set(change) | Work::Open(change) if has_no_live_form => {
                !change.renews_conversation() && change.provider.as_ref().is_none_or(|new| *new == settings.provider)
            }
            // Between turns the agent takes new deny rules at once, since it may begin the next turn by itself.
            Work::Set(_) | Work::Open(_)
                if self.state.running.is_none() && self.runs_unasked(&self.settings_for(job)) =>
            {
                false
            }
            Work::Set(_) => !job.concerns_agent(settings),
            Work::Open(_) => {
                let is_usable = || self.state.running.is_some() || self.world.agent_is_outdated() == Ok(false);
                !job.concerns_agent(settings) && (is_up && is_usable() || matches!(self.agent, Agent::Headless))
            }
            Work::Rewind(_) | Work::Mcp(_) => false,
        }
    }

    /// Whether these settings deny a kind of call that the live agent has not been told to hold back.
    fn runs_unasked(&self, settings: &Settings) -> bool {
        let Agent::Live(live) = &*self.agent else { return false };
        settings.deny.iter().any(|rule| !live.tuning.denied_kinds.contains(&rule.kind))
    }

    fn settings_for(&self, job: &Job) -> Settings {
        match &job.work {
            Work::Open(change) | Work::Set(change) => self.state.settings.changed(change),
            Work::Mcp(mcp) => mcp.settings(&self.state.settings),
            Work::Inspect(_) | Work::Rewind(_) => self.state.settings.clone(),
        }
    }

    pub(super) fn want_of(&self, job: &Job) -> Want {
        let settings = self.settings_for(job);
        let schema = if let Agent::Live(live) = &*self.agent { live.tuning.schema.clone() } else { None };
        let context = job.change().and_then(|change| change.context);
        Want { owner: job.owner(), tuning: settings.tuning(schema), settings, context, patience: job.deadline }
    }

    /// Between turns: does the job, or puts it back while the agent is made ready for it.
    pub(super) fn do_job(&mut self, job: Job) {
        let want = self.want_of(&job);
        match self.bring_agent_to(&want) {
            Ok(true) => self.carry_out(job, want.settings),
            Ok(false) => self.jobs.push_front(job),
            Err(failure) => {
                self.jobs.push_front(job);
                self.disappoint(&want, &failure);
            }
        }
    }

    fn carry_out(&mut self, job: Job, settings: Settings) {
        if let Err(failure) = self.overrule_queued(&job, &settings) {
            return self.refuse(job.operation, failure);
        }
        self.commit_settings(settings);
        match job.work {
            Work::Open(_) | Work::Set(_) => {
                if self.state.closed && matches!(job.work, Work::Open(_)) {
                    self.record(None, Entry::Reopened);
                }
                let mut report = self.status();
                report.warnings.extend(self.warnings.iter().cloned());
                if self.runs_unasked(&self.state.settings) {
                    let warning = "until the running turn ends, the new --deny stops only what the agent asks about";
                    report.warnings.push(warning.to_owned());
                }
                self.finish(job.operation, report);
            }
            Work::Inspect(topic) if self.agent.can(topic.capability()) => {
                self.send_errand(Control::Inspect(topic), Errand::Inspect(job.operation, topic));
            }
            Work::Inspect(topic) => {
                self.refuse(job.operation, unsupported(&self.state.settings.provider, &format!("inspect {topic}")));
            }
            Work::Rewind(rewind) => self.send_rewind(job.operation, rewind),
            Work::Mcp(_) => self.mcp_step(job),
        }
    }

    /// Fails `owner` if it is a job, and with `others` each job that asks for no other agent.
    pub(super) fn fail_jobs(&mut self, owner: &Owner, others: bool, failure: &Failure) {
        for job in std::mem::take(self.jobs) {
            if job.owner() == *owner || others && !job.concerns_agent(&self.state.settings) {
                self.refuse(job.operation, failure.clone());
            } else {
                self.jobs.push_back(job);
            }
        }
    }

    pub(super) fn expire_jobs(&mut self) {
        while let Some(at) = self.jobs.iter().position(|job| self.is_due(job.deadline)) {
            let Some(job) = self.jobs.remove(at) else { return };
            let failure = match (&*self.agent, self.state.running_turn()) {
                // Only this job wanted the agent, so the reply waits until its processes are gone.
                (Agent::Starting(attempt), _) if attempt.want.owner == job.owner() && !self.has_work() => {
                    self.waiters.be_patient(job.operation.id());
                    self.jobs.push_back(Job { deadline: None, ..job });
                    return self.fail_start(self.start_timeout());
                }
                (Agent::Starting(_), _) => self.start_timeout(),
                (_, Some(turn)) => {
                    Failure::new(Code::Timeout, format!("turn {turn} is still running; nothing was changed"))
                }
                (_, None) => Failure::new(Code::Timeout, "the agent is still busy; nothing was changed"),
            };
            self.refuse(job.operation, failure);
        }
    }
}
