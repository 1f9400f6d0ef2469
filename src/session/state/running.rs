//! The turn that has left the queue and has not ended: its attempts so far, and where it stands.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{
    Attempt, AttemptEnd, Cancellation, CheckResult, Delivery, EndStatus, Entry, Failure, Fallback, Provider, RawJson,
    Settings, Span, Spending, Timestamp, Turn, Usage, UsageSum,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Running {
    pub turn: Turn,
    pub stage: RunningStage,
    pub open_tools: BTreeSet<String>,
    /// The attempts that have ended.
    pub attempts: Vec<Attempt>,
    /// The agent that stands in for the session's own.
    pub fallback: Option<Fallback>,
    /// The session's settings as that fallback runs with them.
    pub(super) fallback_settings: Option<Box<Settings>>,
    /// The last text of an earlier attempt, which is the turn's if a later one fails without any.
    earlier_text: String,
    /// The providers whose present conversation holds the task.
    pub has_task: BTreeSet<Provider>,
    /// The last attempt's answer as JSON.
    pub output: Option<RawJson>,
    /// Whether that fits the schema, once that is known.
    pub verdict: Option<Result<(), Failure>>,
    /// How the last attempt was cancelled, or else the turn since then.
    pub cancellation: Option<Cancellation>,
    pub warnings: Vec<String>,
    pub spent_by_ended_attempts: Spending,
    /// What the attempt that is under way has spent.
    pub spent_now: Spending,
    /// A record is missing, which may have said that an agent was sent the task.
    pub has_gap: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RunningStage {
    /// An agent has it, since this time. This is the only stage in which a crash loses the turn.
    Attempt(Option<Timestamp>),
    /// An attempt has ended, and a check, a commit or the turn's ending follows.
    AfterAttempt,
    Paused(Timestamp),
    /// An agent is being made ready for the next attempt.
    Retrying,
}

impl Running {
    pub fn new(turn: Turn) -> Self {
        Self {
            turn,
            stage: RunningStage::Attempt(None),
            open_tools: BTreeSet::new(),
            attempts: Vec::new(),
            fallback: None,
            fallback_settings: None,
            earlier_text: String::new(),
            has_task: BTreeSet::new(),
            output: None,
            verdict: None,
            cancellation: None,
            warnings: Vec::new(),
            spent_by_ended_attempts: Spending::default(),
            spent_now: Spending::default(),
            has_gap: false,
        }
    }

    pub fn is_in_attempt(&self) -> bool {
        matches!(self.stage, RunningStage::Attempt(_))
    }

    /// Whether the last attempt's answer has yet to be checked against the schema.
    pub fn awaits_validation(&self) -> bool {
        self.output.is_some() && self.verdict.is_none()
    }

    pub fn attempt_started_at(&self) -> Option<Timestamp> {
        if let RunningStage::Attempt(at) = self.stage { at } else { None }
    }

    pub fn fallback_name(&self) -> Option<Provider> {
        self.fallback.as_ref().map(|fallback| fallback.name.clone())
    }

    pub fn paused_until(&self) -> Option<Timestamp> {
        if let RunningStage::Paused(until) = self.stage { Some(until) } else { None }
    }

    /// The furthest that the task has got in any attempt.
    pub fn delivery(&self) -> Delivery {
        let earlier = || self.attempts.iter().map(|attempt| attempt.delivery);
        let is_known = |delivery: &Delivery| self.turn.delivery == *delivery || earlier().any(|one| one == *delivery);
        let ranked = [Delivery::Accepted, Delivery::Unknown, Delivery::Pending, Delivery::Rejected];
        ranked.into_iter().find(is_known).unwrap_or(self.turn.delivery)
    }

    /// The sum over the attempts that have ended.
    pub fn usage(&self) -> Usage {
        let mut sum = UsageSum::default();
        self.attempts.iter().for_each(|attempt| sum.add_if_run(attempt.usage, attempt.delivery));
        sum.total()
    }

    pub fn spent(&self) -> Spending {
        self.spent_by_ended_attempts.plus(self.spent_now)
    }

    /// The results of its checks, oldest first.
    pub fn checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.attempts.iter().filter_map(|attempt| attempt.check.as_ref())
    }

    /// What its ended attempts and its checks have left of `--turn-limit`.
    pub fn time_left(&self) -> Span {
        let attempts = self.attempts.iter().map(|attempt| attempt.running_ms);
        let used = attempts.chain(self.checks().map(|check| check.duration_ms)).fold(0, u64::saturating_add);
        let limit = self.turn.turn_limit.length();
        limit.map_or(Span::NEVER, |limit| Span::new(limit.saturating_sub(Duration::from_millis(used))))
    }

    pub(super) fn set_fallback(&mut self, fallback: Option<Fallback>, own: &Settings) {
        self.fallback_settings = fallback.as_ref().map(|fallback| Box::new(own.with_fallback(fallback)));
        self.fallback = fallback;
    }

    pub(super) fn begin_attempt(&mut self, provider: Provider, at: Timestamp) {
        self.stage = RunningStage::Attempt(Some(at));
        let turn = &mut self.turn;
        (turn.provider, turn.delivery, turn.native_turn) = (provider, Delivery::Pending, None);
        turn.started_at.get_or_insert(at);
        self.earlier_text = std::mem::take(&mut turn.text);
    }

    pub(super) fn end_attempt(&mut self, end: &AttemptEnd) {
        let attempt = &end.attempt;
        if self.is_in_attempt() {
            let has_text = !end.text.is_empty() || attempt.status == EndStatus::Completed;
            self.turn.text = if has_text { end.text.clone() } else { std::mem::take(&mut self.earlier_text) };
        }
        self.stage = RunningStage::AfterAttempt;
        self.turn.delivery = attempt.delivery;
        (self.output, self.verdict, self.cancellation) = (end.output.clone(), None, end.cancellation);
        let spent = std::mem::take(&mut self.spent_now).max(Spending::of(attempt.usage));
        self.spent_by_ended_attempts = self.spent_by_ended_attempts.plus(spent);
        self.has_task.extend(attempt.kept_task.then(|| attempt.provider.clone()));
        let is_new = |warning: &&String| !self.warnings.contains(warning);
        let warnings: Vec<_> = end.warnings.iter().filter(is_new).cloned().collect();
        self.warnings.extend(warnings);
        self.attempts.push(attempt.clone());
    }

    /// Takes in a record that concerns nothing but this turn.
    pub(super) fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Message { text } if self.is_in_attempt() => self.turn.text.clone_from(text),
            Entry::ToolStarted { id, .. } => {
                self.open_tools.insert(id.clone());
            }
            Entry::ToolEnded { id, .. } => {
                self.open_tools.remove(id);
            }
            Entry::Denied(denial) => self.turn.deny(denial.clone()),
            Entry::Steered(guidance) => self.turn.unread_guidance.push(guidance.clone()),
            Entry::GuidanceRead { id } => self.turn.unread_guidance.retain(|guidance| guidance.id != *id),
            Entry::Cancelling { phase } if !self.is_in_attempt() => {
                self.stage = RunningStage::AfterAttempt;
                self.cancellation = Some(Cancellation { phase: *phase, forced: false });
            }
            Entry::Validated { error } => self.verdict = Some(error.clone().map_or(Ok(()), Err)),
            Entry::Checked(result) => {
                if let Some(last) = self.attempts.last_mut() {
                    last.check = Some(result.clone());
                }
            }
            _ => {}
        }
    }
}
