//! `approve` and `answer`: settle a request, then wait for its turn as `prompt` does.

use clap::Args;

use crate::cli::input::KeyFlag;
use crate::cli::invocation::{Invocation, patience};
use crate::client::new_call;
use crate::model::{Call, Choice, Failure, Op, Report, SessionName};

#[derive(Args)]
struct Decision {
    /// The session
    name: SessionName,
    /// The request's id, or its whole digest if its preview is truncated
    request: String,
    /// Return once the decision is saved
    #[arg(long)]
    no_wait: bool,
    /// Print events and text deltas as JSON lines, and the result last
    #[arg(long)]
    stream: bool,
    #[command(flatten)]
    key: KeyFlag,
}

impl Decision {
    fn send(self, choice: Choice, invocation: &mut Invocation) -> Result<Report, Failure> {
        let op = Op::Decide { request: self.request, choice, wait: !self.no_wait };
        if self.no_wait {
            return invocation.call(&self.name, op, self.key, patience::BRIEF);
        }
        let mut client = invocation.client(&self.name)?;
        Ok(invocation.attend(&mut client, Call { stream: self.stream, ..new_call(op, self.key.key) }, patience::TURN))
    }
}

#[derive(Args)]
pub struct Approve {
    /// Refuse it; the turn goes on
    #[arg(long)]
    deny: bool,
    /// Tell the agent why it is refused
    #[arg(long, value_name = "TEXT", requires = "deny", allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    decision: Decision,
}

impl Approve {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        self.decision.send(if self.deny { Choice::Deny(self.reason) } else { Choice::Allow }, invocation)
    }
}

#[derive(Args)]
pub struct Answer {
    #[command(flatten)]
    decision: Decision,
    /// One for each question, in order; a JSON array for several choices
    #[arg(value_name = "ANSWER", required_unless_present = "dismiss", allow_negative_numbers = true)]
    answers: Vec<String>,
    /// Leave the questions unanswered; the turn goes on
    #[arg(long, conflicts_with = "answers")]
    dismiss: bool,
}

impl Answer {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        self.decision.send(if self.dismiss { Choice::Dismiss } else { Choice::Answers(self.answers) }, invocation)
    }
}
