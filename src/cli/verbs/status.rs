//! `status`: show a session, and start no process.

use clap::Args;

use crate::cli::default_timeout;
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Op, Report, SessionName};

#[derive(Args)]
pub struct Status {
    /// The session
    name: SessionName,
}

impl Status {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        Ok(invocation.client(&self.name)?.send(Op::Status, invocation.deadline(default_timeout::SHORT)))
    }
}
