//! The open turn: its clocks, and how it comes to an end.

use std::time::Duration;

use serde_json::Value;

use super::cancel::{Halt, Reason};
use super::lifecycle::Agent;
use super::{Effect, Now, State, Step, Tick, schema, view};
use crate::model::{
    Cancellation, Code, Delivery, Ending, Entry, Failure, Outcome, Prompt, Report, Route, Settings, Span, Turn,
    TurnEnd, TurnNumber, Usage,
};

/// The time to confirm an interrupt that nobody asked for by `cancel`.
pub(super) const SHORT_GRACE: Span = Span::seconds(2);

/// What is known of the running turn beyond the journal.
pub(super) struct Progress {
    pub number: TurnNumber,
    /// The message being streamed. It is journalled when something follows it, or with the outcome.
    pub text: String,
    pub text_is_whole: bool,
    /// The turn is a compaction, and the agent has not yet said that it compacted.
    pub owes_compaction: bool,
    /// The model was sent text, and not a command that the agent may carry out in silence.
    pub expects_answer: bool,
    pub used_tools: bool,
    pub own_usage: Usage,
    pub totals: Option<Usage>,
    pub heard_at: Tick,
    pub course: Course,
    /// The `cancel` calls that wait for the end, each with the turns that it dropped.
    pub cancels: Vec<(super::receipts::Operation, Vec<TurnNumber>)>,
    pub trial: Option<Box<Trial>>,
    totals_before: Usage,
    schema: Option<Value>,
    limit: Span,
    /// The time it ran before it last began to wait, and since when it has run again.
    ran: Duration,
    runs_since: Option<Tick>,
    /// A request is open, be it this turn's or an earlier one's.
    may_be_silent: bool,
}

/// A headless command is not asked about settings before its turn is dispatched. If it never starts, the old return.
pub(super) struct Trial {
    pub old: Settings,
    pub new: Settings,
}

pub(super) enum Course {
    Open,
    /// The agent has been told to stop, and has not confirmed.
    Halting(Halt),
    /// The outcome is settled, and is recorded once the agent's processes are gone.
    Sealed(Fate),
}

/// How a turn ends.
pub(super) struct Fate {
    pub status: Ending,
    pub error: Option<Failure>,
    pub output: Option<Value>,
    pub cancellation: Option<Cancellation>,
    pub rejected: bool,
}

impl Fate {
    pub fn of(status: Ending, error: Option<Failure>) -> Self {
        Self { status, error, output: None, cancellation: None, rejected: false }
    }

    pub fn failed(failure: Failure) -> Self {
        Self::of(Ending::Failed, Some(failure))
    }

    pub fn lost(failure: Failure) -> Self {
        Self::of(Ending::Lost, Some(failure))
    }
}

impl Progress {
    pub fn of(number: TurnNumber, prompt: &Prompt, totals_before: Usage, now: Now) -> Self {
        Self {
            number,
            text: String::new(),
            text_is_whole: false,
            owes_compaction: false,
            expects_answer: false,
            used_tools: false,
            own_usage: Usage::default(),
            totals: None,
            heard_at: now.tick,
            course: Course::Open,
            cancels: Vec::new(),
            trial: None,
            totals_before,
            schema: prompt.schema.clone(),
            limit: prompt.turn_limit,
            ran: Duration::ZERO,
            runs_since: Some(now.tick),
            may_be_silent: false,
        }
    }

    pub fn is_sealed(&self) -> bool {
        matches!(self.course, Course::Sealed(_))
    }

    /// The turn's own requests stop the clock of its limit, and any request that of its silence.
    pub fn note_waiting(&mut self, state: &State, now: Tick) {
        if state.requests_of(self.number).next().is_none() {
            self.runs_since.get_or_insert(now);
        } else if let Some(since) = self.runs_since.take() {
            self.ran += now.saturating_sub(since);
        }
        if self.may_be_silent {
            self.heard_at = now;
        }
        self.may_be_silent = !state.requests.is_empty();
    }

    pub fn deadline(&self, state: &State) -> Option<Tick> {
        match &self.course {
            Course::Open => self.limit_at().into_iter().chain(self.silent_at(state)).min(),
            Course::Halting(halt) => halt.deadline,
            Course::Sealed(_) => None,
        }
    }

    fn limit_at(&self) -> Option<Tick> {
        Some(self.runs_since? + self.limit.length()?.saturating_sub(self.ran))
    }

    fn silent_at(&self, state: &State) -> Option<Tick> {
        let limit = state.settings.silence_limit.length()?;
        (!self.may_be_silent).then_some(self.heard_at + limit)
    }

    /// The agent says that it is done. Whether it did what was asked is for us to check.
    fn completion(&self, last_message: &str, native: Option<Value>) -> Fate {
        if self.owes_compaction {
            return Fate::failed(Failure::new(Code::AgentError, "the agent ended the turn without compacting"));
        }
        let text = if self.text.is_empty() { last_message } else { &self.text };
        match self.schema.as_ref().map(|schema| schema::conforming(schema, native, text)).transpose() {
            Ok(output) => Fate { output, ..Fate::of(Ending::Completed, None) },
            Err(mismatch) => Fate::failed(mismatch),
        }
    }
}

impl Step<'_> {
    pub(super) fn expire_turn(&mut self) {
        let Some(progress) = self.progress.as_ref().filter(|progress| self.is_due(progress.deadline(self.state)))
        else {
            return;
        };
        let failure = match progress.course {
            Course::Open if self.is_due(progress.limit_at()) => {
                Failure::new(Code::TurnLimit, format!("the turn ran for longer than {}", progress.limit))
            }
            Course::Open => Failure::new(
                Code::AgentSilent,
                format!("the agent sent nothing for {}", self.state.settings.silence_limit),
            ),
            _ => return self.force_halt(),
        };
        self.halt(Reason::Limit(failure), SHORT_GRACE);
    }

    /// The agent's own word that the turn is over.
    pub(super) fn turn_ended(&mut self, end: TurnEnd) {
        if matches!(end, TurnEnd::Completed(_)) {
            self.accept(None);
        }
        let (Some(progress), Some(running)) = (self.progress.as_ref(), &self.state.running) else { return };
        let fate = match (end, &progress.course) {
            (_, Course::Sealed(_)) => return,
            (TurnEnd::Completed(output), _) => progress.completion(&running.turn.text, output),
            (_, Course::Halting(_)) => return self.confirm_halt(),
            (TurnEnd::Failed(failure), _) => Fate::failed(failure),
            (TurnEnd::Rejected(failure), _) => Fate { rejected: true, ..Fate::failed(failure) },
            (TurnEnd::Cancelled, _) => {
                Fate::of(Ending::Cancelled, Some(Failure::new(Code::Cancelled, "the agent cancelled the turn itself")))
            }
        };
        let did_nothing = progress.text.is_empty() && running.turn.text.is_empty() && !progress.used_tools;
        if fate.status == Ending::Completed && fate.output.is_none() && progress.expects_answer && did_nothing {
            self.warn("the agent ended the turn with no text and no tool call".to_owned());
        }
        // After a login failure the next caller's environment must get its chance.
        let logged_out = fate.error.as_ref().is_some_and(|error| error.code == Code::AuthRequired);
        let replace = logged_out && !self.agent.is_irreplaceable();
        self.tenure.has_good_environment &= !replace;
        self.seal(fate);
        if replace || matches!(self.agent, Agent::Headless) {
            self.stop_agent(if replace { "it is not logged in" } else { "its one turn is over" });
        } else {
            self.end_sealed_turn(true);
        }
    }

    /// Settles the outcome, unless it is settled.
    pub(super) fn seal(&mut self, fate: Fate) {
        if let Some(progress) = self.progress.as_mut().filter(|progress| !progress.is_sealed()) {
            progress.course = Course::Sealed(fate);
        }
    }

    /// Records the settled outcome. Without `spawned` there never was a process to see the prompt.
    pub(super) fn end_sealed_turn(&mut self, spawned: bool) {
        let Some(progress) = self.progress.take_if(|progress| progress.is_sealed()) else {
            return;
        };
        let Progress { number, text, own_usage, totals, totals_before, course, cancels, trial, .. } = progress;
        let Course::Sealed(fate) = course else { return };
        self.close_open_ends(number);
        if let Some(live) = self.agent.live() {
            live.last_turn = Some(number);
        }
        let Some(mut turn) = self.state.running.as_ref().map(|running| running.turn.clone()) else { return };
        if !text.is_empty() {
            turn.text = text;
        }
        turn.delivery = match turn.delivery {
            Delivery::Pending if !spawned => Delivery::NotDispatched,
            Delivery::Pending if fate.rejected => Delivery::Rejected,
            Delivery::Pending => Delivery::Unknown,
            known => known,
        };
        if let Some(trial) = trial.filter(|trial| !spawned && trial.new == self.state.settings) {
            self.commit_settings(trial.old);
        }
        let usage = own_usage.or(totals.unwrap_or_default().since(totals_before));
        // What a turn that was cut short has cost would otherwise be put down to the next.
        let unchanged =
            if matches!(fate.status, Ending::Completed | Ending::Failed) { totals_before } else { Usage::default() };
        self.record_outcome(turn, fate, usage, totals.unwrap_or(unchanged));
        for (operation, dropped) in cancels {
            let mut report = super::cancel::past(self.state, self, number).with("dropped", dropped);
            report.warnings.extend(self.tenure.survivors.take());
            self.finish(operation, report);
        }
    }

    /// Leaves no request or tool call of the turn open in the journal.
    fn close_open_ends(&mut self, number: TurnNumber) {
        self.withdraw_requests(|request| request.turn == Some(number) && !request.outlives_turn);
        let open_tools = self.state.running.as_ref().map(|running| running.open_tools.clone());
        for id in open_tools.into_iter().flatten() {
            self.record(Some(number), Entry::ToolEnded { id, ok: false, output: "the turn ended first".to_owned() });
        }
    }

    pub(super) fn record_outcome(&mut self, turn: Turn, fate: Fate, usage: Usage, totals: Usage) {
        let Fate { status, mut error, output, cancellation, .. } = fate;
        let number = turn.number;
        if error.is_none() && turn.fail_on_denied && !turn.denied.is_empty() {
            error =
                Some(Failure::new(Code::Denied, format!("{} of the turn's tool calls were denied", turn.denied.len())));
        }
        let previous = self.state.conversations.last_completed;
        let (mut tasks, mut warnings) = (Vec::new(), Vec::new());
        if self.state.running_turn() == Some(number) {
            // A headless command has been stopped by now, and its tasks with it.
            let is_headless = turn.route == Some(Route::Headless);
            tasks.clone_from(if is_headless { &self.state.stopped_tasks } else { &self.state.tasks });
            warnings = view::stopped_tasks(self.state).chain(self.warnings.take()).collect();
        }
        let outcome = Outcome { turn, status, error, output, usage, totals, previous, cancellation, tasks, warnings };
        let is_wanted = self.is_awaited(number) || self.state.settings.notify.is_some();
        let report = is_wanted.then(|| view::ended(self.state, &outcome, self.now.wall));
        self.record(Some(number), Entry::Ended(Box::new(outcome)));
        if let Some(report) = report {
            self.notify(|_| report.clone());
            self.answer_turn(number, report);
        }
    }

    pub(super) fn notify(&mut self, report: impl FnOnce(&Self) -> Report) {
        if let Some(command) = self.state.settings.notify.clone() {
            self.tenure.hooks += 1;
            self.effect(Effect::Notify { command, input: report(self).into_json() });
        }
    }
}
