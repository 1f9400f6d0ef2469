//! `compact`: compact the conversation, as a turn. It takes the flags of `prompt`, and its text says what to keep.

use super::prompt::Prompt;
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Purpose, Report};

pub fn run(flags: Prompt, invocation: &mut Invocation) -> Result<Report, Failure> {
    flags.send(Purpose::Compact, invocation)
}
