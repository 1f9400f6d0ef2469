//! `approve`: allow or deny what the agent asks to do.

use clap::Args;

use crate::cli::decision::DecisionFlags;
use crate::cli::invocation::Invocation;
use crate::model::{Choice, Failure, Report};

#[derive(Args)]
pub struct Approve {
    /// Refuse it; the turn goes on
    #[arg(long)]
    deny: bool,
    /// Tell the agent why it is refused
    #[arg(long, value_name = "TEXT", requires = "deny", allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    decision: DecisionFlags,
}

impl Approve {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        self.decision.send(if self.deny { Choice::Deny(self.reason) } else { Choice::Allow }, invocation)
    }
}
