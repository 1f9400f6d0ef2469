//! `prompt`: send a prompt, and follow its turn.

use clap::Args;

use crate::cli::input::TurnFlags;
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Purpose, Report, SessionName};

#[derive(Args)]
pub struct Prompt {
    /// The session
    name: SessionName,
    #[command(flatten)]
    turn: TurnFlags,
}

impl Prompt {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        self.send(Purpose::Prompt, invocation)
    }

    pub fn send(self, purpose: Purpose, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.will_send_prompt();
        let mut client = invocation.client(&self.name)?;
        let prompt = self.turn.prompt.read(purpose, invocation)?;
        let (call, timeout) = self.turn.call(prompt, self.turn.session.change(invocation)?);
        Ok(invocation.follow(&mut client, call, timeout))
    }
}
