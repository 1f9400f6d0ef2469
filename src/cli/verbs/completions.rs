//! `completions`: a shell's completion script.

use clap::{Args, Command};

use crate::cli::completion::{self, Shell};
use crate::cli::invocation::Invocation;

#[derive(Args)]
pub struct Completions {
    /// The shell to print the script for
    shell: Shell,
}

impl Completions {
    pub fn run(self, invocation: &mut Invocation, command: Command) {
        invocation.output.verbatim(&completion::script(self.shell, command));
    }
}
