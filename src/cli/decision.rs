//! What `approve` and `answer` share: they decide a request, then wait for its turn as `prompt` does.

use clap::Args;

use super::default_timeout;
use super::input::KeyFlag;
use super::invocation::Invocation;
use crate::client::new_call;
use crate::model::{Call, Choice, Failure, Op, Report, SessionName};

#[derive(Args)]
pub struct DecisionFlags {
    /// The session
    name: SessionName,
    /// The request's id, or its whole digest if its preview is truncated
    request: String,
    /// Return once the decision is saved
    #[arg(long)]
    no_wait: bool,
    /// Print events and text deltas as JSON lines. The result comes last
    #[arg(long)]
    stream: bool,
    #[command(flatten)]
    key: KeyFlag,
}

impl DecisionFlags {
    pub fn send(self, choice: Choice, invocation: &mut Invocation) -> Result<Report, Failure> {
        let op = Op::Decide { request: self.request, choice, wait: !self.no_wait };
        if self.no_wait {
            return invocation.call(&self.name, op, self.key.key, default_timeout::SHORT);
        }
        let mut client = invocation.client(&self.name)?;
        Ok(invocation.follow(
            &mut client,
            Call { stream: self.stream, ..new_call(op, self.key.key) },
            default_timeout::TURN,
        ))
    }
}
