//! `cancel` and `close`: stop a turn, or all that a session runs.

use std::time::Duration;

use clap::Args;

use crate::cli::input::KeyFlag;
use crate::cli::invocation::Invocation;
use crate::client::CANCEL_BUDGET;
use crate::model::{CancelTarget, Failure, Op, Report, SessionName, Span, TurnNumber};

/// How long a plain `close` lets the running turn go on.
const LAST_TURN: Span = Span::seconds(600);

#[derive(Args)]
pub struct Cancel {
    /// The session
    name: SessionName,
    /// Only this turn, be it running or queued
    #[arg(long, value_name = "N", group = "target")]
    turn: Option<TurnNumber>,
    /// The running turn and the whole queue
    #[arg(long, group = "target")]
    all: bool,
    /// Only this background task
    #[arg(long, value_name = "ID", group = "target")]
    task: Option<String>,
    /// How long the agent gets to confirm before it is stopped by force [default: 10s]
    #[arg(long, value_name = "D")]
    grace: Option<Span>,
    #[command(flatten)]
    key: KeyFlag,
}

impl Cancel {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let unnamed = if self.all { CancelTarget::All } else { CancelTarget::Current };
        let target = self.turn.map(CancelTarget::Turn).or(self.task.map(CancelTarget::Task)).unwrap_or(unnamed);
        let patience = self.grace.map_or(CANCEL_BUDGET, then_a_cancel);
        invocation.call(&self.name, Op::Cancel { target, grace: self.grace }, self.key, patience)
    }
}

#[derive(Args)]
pub struct Close {
    /// The session
    name: SessionName,
    /// Cancel the running turn instead of giving it up to 10 minutes
    #[arg(long)]
    force: bool,
    /// Only put the session to sleep, queue and all
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    key: KeyFlag,
}

impl Close {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let patience = if self.force { CANCEL_BUDGET } else { then_a_cancel(LAST_TURN) };
        invocation.call(&self.name, Op::Close { force: self.force, keep: self.keep }, self.key, patience)
    }
}

fn then_a_cancel(first: Span) -> Span {
    [first, CANCEL_BUDGET].map(Span::length).into_iter().sum::<Option<Duration>>().map_or(Span::NEVER, Span::new)
}
