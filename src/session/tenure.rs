//! One sidecar's time with the session: recovery at its start, and the reasons for which it leaves.

use std::time::Duration;

use super::calls::{self, Caller};
use super::cancel::{GRACE, Reason};
use super::errands::LONGEST_HOLD;
use super::lifecycle::Agent;
use super::receipts::{Operation, Repeat};
use super::running::{Fate, Progress, SHORT_GRACE};
use super::{CallerId, Effect, Step, Tick, view};
use crate::model::{Code, Delivery, Entry, Failure, Op, Prompt, Purpose, Turn, TurnNumber, Usage};

/// How long a new sidecar waits for the call that it was started for.
const FIRST_CALL: Duration = Duration::from_secs(10);
/// How long one that was woken stays for more messages, which tend to come in bursts.
const BRIEF_STAY: Duration = Duration::from_secs(1);
/// How long `close` lets the running turn go on.
const CLOSE_PATIENCE: Duration = Duration::from_secs(600);

pub(super) struct Tenure {
    pub pid: u32,
    /// A call has come that wants the queue to run. One that only stops things or looks does not.
    pub runs_queue: bool,
    /// It was started by `wake`, and goes back to sleep when the queue is done.
    pub is_brief: bool,
    /// An agent has run in this sidecar's environment. If not, it makes way for the next caller's.
    pub has_good_environment: bool,
    /// The turn that the last sidecar died in.
    pub found_lost: Option<TurnNumber>,
    /// `--notify` commands that have not ended.
    pub hooks: usize,
    /// A warning about processes that outlived a sweep.
    pub survivors: Option<String>,
    /// Since the last dispatch, a newly started agent has been allowed to run its own turn before ours.
    pub yielded_start: bool,
    pub has_left: bool,
    was_called: bool,
    start_failed: bool,
    lease: Option<CallerId>,
    idle_since: Option<Tick>,
    sleep_at: Option<Tick>,
    departure: Option<Departure>,
}

/// The sidecar is to leave once the running turn is over.
#[derive(Default)]
struct Departure {
    /// When that turn is cancelled.
    deadline: Option<Tick>,
    closes: Vec<Operation>,
}

impl Tenure {
    pub fn new(pid: u32) -> Self {
        Self {
            pid,
            runs_queue: false,
            is_brief: false,
            has_good_environment: false,
            found_lost: None,
            hooks: 0,
            survivors: None,
            yielded_start: false,
            has_left: false,
            was_called: false,
            start_failed: false,
            lease: None,
            idle_since: None,
            sleep_at: None,
            departure: None,
        }
    }

    pub fn called(&mut self, op: &Op) {
        self.was_called |= !matches!(op, Op::Status);
        self.runs_queue |= op.runs_queue();
        match op {
            Op::Prompt { prompt, .. } if prompt.purpose == Purpose::Wake => self.idle_since = None,
            Op::Prompt { .. } | Op::Open { .. } | Op::Set { .. } => (self.is_brief, self.idle_since) = (false, None),
            _ => {}
        }
    }

    pub fn restart_idle_time(&mut self) {
        self.idle_since = None;
    }

    pub fn start_failed(&mut self) {
        (self.start_failed, self.has_good_environment) = (true, false);
    }

    pub fn is_leaving(&self) -> bool {
        self.departure.is_some()
    }

    pub fn deadline(&self) -> Option<Tick> {
        self.departure.as_ref().map_or(self.sleep_at, |departure| departure.deadline)
    }
}

impl Step<'_> {
    /// Ends all that the last sidecar left open. A turn that it had dispatched is never sent again.
    pub(super) fn recover(&mut self, cause: &str) {
        for damage in self.state.mended.clone() {
            self.record(None, Entry::Repaired { damage });
        }
        self.withdraw_requests(|_| true);
        if self.state.process.is_some() {
            self.record(None, Entry::AgentStopped { reason: cause.to_owned() });
        }
        if let Some(turn) = self.state.running_turn() {
            self.tenure.found_lost = Some(turn);
            *self.progress = Some(Progress::of(turn, &Prompt::default(), Usage::default(), self.now));
            self.seal(Fate::lost(view::loss(turn, cause)));
            self.end_sealed_turn(true);
        }
        for turn in self.state.doubted().cloned().collect::<Vec<_>>() {
            let fate = Fate::lost(view::loss(turn.number, view::IN_DOUBT));
            let turn = Turn { delivery: Delivery::Unknown, ..turn };
            self.record_outcome(turn, fate, Usage::default(), Usage::default());
        }
    }

    pub(super) fn close(&mut self, call: &Caller, force: bool, keep: bool) {
        let operation = self.begin(call, None, Repeat::Harmless);
        self.begin_closing(force, keep).closes.push(operation);
    }

    fn begin_closing(&mut self, force: bool, keep: bool) -> &mut Departure {
        if !keep {
            // In this order, so that no crash leaves a closed session with a queue to run.
            self.drop_queued(|_| true);
            if !self.state.closed {
                self.record(None, Entry::Closed);
            }
        }
        if force {
            self.halt(Reason::Cancel, GRACE);
        }
        let deadline = Some(self.now.tick + CLOSE_PATIENCE);
        self.tenure.departure.get_or_insert_with(|| Departure { deadline, closes: Vec::new() })
    }

    pub(super) fn signalled(&mut self, signal: &'static str) {
        self.halt(Reason::Signal(signal), SHORT_GRACE);
        self.tenure.departure.get_or_insert_default();
    }

    pub(super) fn lease(&mut self, caller: CallerId) {
        self.tenure.lease = Some(caller);
        self.reply(caller, self.status());
    }

    pub(super) fn hung_up(&mut self, caller: CallerId) {
        self.waiters.forget(caller);
        self.drop_abandoned_jobs();
        if self.tenure.lease.take_if(|holder| *holder == caller).is_some() {
            self.begin_closing(true, false);
        }
    }

    pub(super) fn hook_ended(&mut self, failure: Option<String>) {
        self.tenure.hooks = self.tenure.hooks.saturating_sub(1);
        if let Some(message) = failure {
            self.record(None, Entry::NotifyFailed { message });
        }
    }

    pub(super) fn consider_leaving(&mut self) {
        if self.tenure.is_leaving() {
            return self.go_on_departing();
        }
        let is_idle = self.is_between_turns()
            && !self.has_work()
            && self.state.requests.is_empty()
            && self.state.tasks.iter().all(|task| task.scheduled)
            && self.tenure.lease.is_none();
        self.tenure.idle_since = is_idle.then(|| self.tenure.idle_since.unwrap_or(self.now.tick));
        self.tenure.sleep_at = self.tenure.idle_since.zip(self.stay()).map(|(since, stay)| since + stay);
        if !self.is_due(self.tenure.sleep_at) {
            return;
        }
        self.tenure.sleep_at = None;
        self.tenure.has_good_environment = false;
        match self.agent {
            Agent::Down if self.tenure.hooks == 0 => self.leave(),
            _ => self.stop_agent("the session went to sleep"),
        }
    }

    /// How long to stay with nothing to do.
    fn stay(&self) -> Option<Duration> {
        let idle = self.state.settings.idle.length();
        let stay = match &*self.agent {
            _ if !self.tenure.was_called => Some(FIRST_CALL),
            // Its lease went with an earlier sidecar, and nobody will come back for it.
            _ if self.state.throwaway => Some(Duration::ZERO),
            agent if agent.is_irreplaceable() => None,
            Agent::Down if !self.tenure.has_good_environment => Some(Duration::ZERO),
            _ if self.tenure.is_brief => Some(idle.map_or(BRIEF_STAY, |idle| idle.min(BRIEF_STAY))),
            _ => idle,
        };
        if self.errands.is_empty() { stay } else { stay.map(|stay| stay.max(LONGEST_HOLD)) }
    }

    fn go_on_departing(&mut self) {
        if let Some(departure) = &mut self.tenure.departure
            && departure.deadline.take_if(|at| *at <= self.now.tick).is_some()
        {
            self.halt(Reason::Cancel, GRACE);
        }
        if self.state.running.is_some() {
            return;
        }
        if !matches!(self.agent, Agent::Down) {
            let reason = if self.state.closed { "the session was closed" } else { "the session was put to sleep" };
            return self.stop_agent(reason);
        }
        let closes = self.tenure.departure.take().map(|departure| departure.closes).unwrap_or_default();
        if !closes.is_empty() {
            self.turn_away_callers();
        }
        let mut report = view::status(self.state, view::Presence::Asleep);
        if self.state.closed {
            report.warnings.extend(view::stopped_tasks(self.state));
        }
        report.warnings.extend(self.tenure.survivors.take());
        for operation in closes {
            self.finish(operation, report.clone());
        }
        self.leave();
    }

    /// Those who wait would otherwise reattach, and wake the session that was just put to sleep.
    fn turn_away_callers(&mut self) {
        let asleep =
            Failure::new(Code::SessionClosed, format!("session {} was put to sleep, with its queue", self.state.name));
        let failure = if self.state.closed { calls::closed(self.state) } else { asleep };
        for job in std::mem::take(self.jobs) {
            self.refuse(job.operation, failure.clone());
        }
        let awaited: Vec<_> =
            self.state.queue.iter().map(|turn| turn.number).filter(|&turn| self.is_awaited(turn)).collect();
        for turn in awaited {
            self.answer_turn(turn, self.show_turn(turn).failing(failure.clone()));
        }
    }

    fn leave(&mut self) {
        // A session whose first start failed holds nothing, and must not stand in the way of a second try.
        let stillborn = self.tenure.start_failed && !self.state.was_ever_ready && self.state.next_turn == 1;
        self.tenure.has_left = true;
        self.effect(Effect::Leave { remove: stillborn || self.state.throwaway });
    }
}
