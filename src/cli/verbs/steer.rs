//! `steer`: add guidance to the running turn.

use clap::Args;

use crate::cli::default_timeout;
use crate::cli::input::{KeyFlag, TextFlags};
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Op, Report, SessionName};

#[derive(Args)]
pub struct Steer {
    /// The session
    name: SessionName,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    key: KeyFlag,
}

impl Steer {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.will_send_prompt();
        invocation.client(&self.name)?;
        let text = self.text.read(invocation)?;
        let typed_bytes = self.text.typed_bytes(&text);
        invocation.call(&self.name, Op::Steer { text, typed_bytes }, self.key.key, default_timeout::STEER)
    }
}
