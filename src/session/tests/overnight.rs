//! What the simulation adds for a night's work: limits, checks, budgets and a worktree, and what must hold of them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::machine::Machine;
use super::seeds::Dice;
use crate::model::*;
use crate::session::state::history;
use crate::session::{Job, JobEnd, State};

/// The files, the branch and the vendors' bills, none of which a crash touches.
#[derive(Default)]
pub struct Outside {
    /// The branch's commits are numbered from 0.
    tip: u64,
    has_uncommitted_work: bool,
    has_git_failed: bool,
    /// The tokens of the open attempt, and of all attempts.
    attempt_tokens: u64,
    all_tokens: u64,
    /// The tokens that a running attempt has heard of, each with the length that the journal then had.
    heard: Vec<(usize, u64)>,
}

/// The settings of a session for the night. Its budget is sometimes too large to matter, but always counted.
pub fn settings(dice: &mut Dice) -> Change {
    Change {
        on_limit: dice.pick(&["fail", "wait", "b", "b,wait", "b,c,wait"]).parse().ok(),
        budget: dice.pick(&["300-tokens", "1M-tokens", "1M-tokens"]).parse().ok().into(),
        ..Change::default()
    }
}

pub fn turn_settings(dice: &mut Dice) -> TurnSettings {
    TurnSettings {
        check: dice.one_in(2).then(|| vec!["check".to_owned()]).into(),
        tries: Some(1 + dice.below(3) as u32),
        turn_budget: dice.one_in(6).then(|| "60-tokens".parse().unwrap()).into(),
    }
}

pub fn limit(dice: &mut Dice, now: Timestamp) -> Failure {
    let retry_at = (!dice.one_in(3)).then(|| now.after(Duration::from_secs(dice.below(200))).utc());
    let reason = dice.one_in(8).then_some(Reason::OutOfCredit);
    Failure { retry_at, reason, ..Failure::new(Code::RateLimited, "limit") }
}

impl Outside {
    pub fn attempt_began(&mut self) {
        self.attempt_tokens = 0;
    }

    pub fn is_fresh(&self) -> bool {
        self.attempt_tokens == 0
    }

    /// A model call, which changes a file.
    pub fn work(&mut self, dice: &mut Dice) -> (AgentEvent, u64) {
        let tokens = 1 + dice.below(50);
        (self.attempt_tokens, self.all_tokens) = (self.attempt_tokens + tokens, self.all_tokens + tokens);
        self.has_uncommitted_work = true;
        (AgentEvent::Usage(Usage { output_tokens: Some(self.attempt_tokens), ..Usage::NO_TOKENS }), tokens)
    }

    pub fn heard(&mut self, machine: &Machine, tokens: u64) {
        self.heard.push((machine.disk.records.len(), tokens));
    }

    /// What was heard in the moment before a crash may not have reached the disk.
    pub fn crashed(&mut self, machine: &Machine) {
        self.heard.retain(|(length, _)| *length <= machine.disk.records.len());
    }

    pub fn do_job(&mut self, job: &Job, is_stopped: bool, errs: bool, dice: &mut Dice) -> JobEnd {
        match job {
            Job::Check(_) => {
                JobEnd::Check { exit_status: (!is_stopped).then(|| dice.below(2) as i32), output: "output".into() }
            }
            Job::Validate { .. } if is_stopped || errs => JobEnd::NoVerdict("killed".into()),
            Job::Validate { .. } if dice.one_in(3) => JobEnd::Validated(Err(Failure::new(Code::SchemaMismatch, "no"))),
            Job::Validate { .. } => JobEnd::Validated(Ok(())),
            Job::Git(_) if is_stopped || errs => {
                self.has_git_failed = true;
                JobEnd::Git(Err(Failure::new(Code::GitFailed, "no")))
            }
            Job::Git(_) => self.do_git(job),
        }
    }

    pub fn do_git(&mut self, job: &Job) -> JobEnd {
        let from = match job {
            Job::Git(GitJob::Commit { from, .. }) => {
                self.tip += u64::from(std::mem::take(&mut self.has_uncommitted_work));
                from.clone()
            }
            _ => self.tip.to_string(),
        };
        let changes = Changes { branch: "sidecall/s".into(), from, to: self.tip.to_string(), files: Vec::new() };
        JobEnd::Git(Ok(GitReport { changes, warnings: Vec::new() }))
    }

    pub fn check(&self, machine: &Machine) {
        check_tasks(machine);
        check_order(machine);
        let state = machine.disk.state();
        let (spent, heard) = (state.spent().count(Unit::Tokens), self.heard.iter().map(|(_, tokens)| tokens).sum());
        assert!(
            (heard..=self.all_tokens).contains(&spent),
            "{spent} counted, {heard} heard, {} spent",
            self.all_tokens
        );
        if state.worktree.is_some() && !self.has_git_failed {
            self.check_commits(machine);
        }
    }

    /// The turns' changes cover the whole branch, each commit once.
    fn check_commits(&self, machine: &Machine) {
        let mut tip = "0".to_owned();
        for record in &machine.disk.records {
            if let Entry::Ended(outcome) = &record.entry
                && outcome.turn.started_at.is_some()
            {
                let changes = outcome.changes.as_ref().expect("a turn ended with no commit");
                assert_eq!(std::mem::replace(&mut tip, changes.to.clone()), changes.from);
            }
        }
        assert!(tip == self.tip.to_string() && !self.has_uncommitted_work, "work is on no turn's commit");
    }
}

/// No conversation is given a task twice, and none is told to go on with a task that it lacks.
fn check_tasks(machine: &Machine) {
    let mut given = BTreeSet::new();
    for ((turn, sent), conversation) in machine.received.iter().zip(&machine.receivers) {
        let task = history::prompt(&machine.disk, *turn).unwrap().unwrap().0.text;
        let key = conversation.as_ref().map(|conversation| (*turn, conversation.to_string()));
        if sent.ends_with(&task) {
            assert!(key.is_none_or(|key| given.insert(key)), "turn {turn} was given twice to {conversation:?}");
        } else {
            assert!(key.is_some_and(|key| given.contains(&key)), "{conversation:?} lacks turn {turn}");
        }
    }
}

/// Nothing is sent past a budget, before a pause is over, or after an attempt that was lost or cancelled.
fn check_order(machine: &Machine) {
    let records = &machine.disk.records;
    let mut state = State::begin(&records[0]).unwrap();
    for record in &records[1..] {
        let running = state.running.as_ref();
        if let Entry::Dispatched { .. } | Entry::Checking { .. } = record.entry {
            let last = running.and_then(|running| running.attempts.last());
            assert!(last.is_none_or(|last| [EndStatus::Completed, EndStatus::Failed].contains(&last.status)));
            assert!(running.is_none_or(|running| running.cancellation.is_none() && running.paused_until().is_none()));
        }
        if let Entry::Dispatched { .. } = record.entry {
            assert!(state.spent().count(Unit::Tokens) < state.settings.total_budget().unwrap().count);
            let budget = running.and_then(|running| running.turn.settings.budget(&state.settings));
            assert!(budget.zip(running).is_none_or(|(budget, it)| it.spent().count(Unit::Tokens) < budget.count));
        }
        if let Entry::Ended(outcome) = &record.entry
            && outcome.status == EndStatus::Completed
            && outcome.turn.settings.check.value().is_some()
        {
            assert!(outcome.recorded_attempts.last().unwrap().check.as_ref().unwrap().ok, "completed unchecked");
        }
        state.apply(record);
    }
}
