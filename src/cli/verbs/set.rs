//! `set`: change a session's settings.

use clap::Args;

use crate::cli::default_timeout;
use crate::cli::input::{KeyFlag, SessionFlags};
use crate::cli::invocation::Invocation;
use crate::model::{Code, Failure, Op, Report, SessionName};

#[derive(Args)]
pub struct Set {
    /// The session
    name: SessionName,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    session: SessionFlags,
}

impl Set {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.client(&self.name)?;
        let change = Box::new(self.session.change(invocation)?);
        if change.is_empty() {
            return Err(Failure::new(Code::Usage, "no setting was given").with_hint("See them: sidecall set --help"));
        }
        invocation.call(&self.name, Op::Set { change }, self.key.key, default_timeout::AGENT_START)
    }
}
