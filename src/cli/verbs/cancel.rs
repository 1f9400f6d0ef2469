//! `cancel`: stop a turn, the queue or a background task.

use clap::Args;

use crate::cli::default_timeout;
use crate::cli::input::KeyFlag;
use crate::cli::invocation::Invocation;
use crate::model::{CancelTarget, Failure, Op, Report, SessionName, Span, TurnNumber};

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
        let timeout = self.grace.map_or(default_timeout::CANCEL, default_timeout::cancel_after);
        invocation.call(&self.name, Op::Cancel { target, grace: self.grace }, self.key.key, timeout)
    }
}
