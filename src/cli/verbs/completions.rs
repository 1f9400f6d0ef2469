//! `completions`: a shell's completion script.

use clap::Args;

use crate::cli::completion::{self, Shell};
use crate::cli::invocation::{Invocation, Outcome};

#[derive(Args)]
pub struct Completions {
    /// The shell to print the script for
    shell: Shell,
}

impl Completions {
    pub fn run(self, invocation: &mut Invocation) -> Outcome {
        invocation.output.verbatim(&completion::script(self.shell));
        Ok(None)
    }
}
