//! `resume`: bring back a session, or adopt a conversation that was begun elsewhere.

use clap::Args;

use crate::cli::creation::AdoptionFlags;
use crate::cli::default_timeout;
use crate::cli::input::{KeyFlag, SessionFlags};
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Op, Report, SessionName};

#[derive(Args)]
pub struct Resume {
    /// The session
    name: SessionName,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    adoption: AdoptionFlags,
}

impl Resume {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let client = invocation.client(&self.name)?;
        let change = Box::new(self.adoption.apply(&client, self.session.change(invocation)?, invocation)?);
        invocation.call(&self.name, Op::Open { change, overrules: true }, self.key.key, default_timeout::AGENT_START)
    }
}
