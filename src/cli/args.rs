//! The root of the command line: the flags that every verb takes, and the overview in its help.

use clap::{CommandFactory, Parser};

use super::output::Format;
use super::verbs::Verb;
use crate::model::Span;

const OVERVIEW: &str = "\
Example:
  sidecall launch fix --provider claude    # or --provider demo, which needs nothing installed
  sidecall prompt fix 'Make the tests pass'

Each command prints one JSON object. D is a duration: 90s, 5m, 2h, plain seconds, or never.

Exit status:
  0 done   1 failed   2 bad usage or input   3 no such thing   4 refused in this state
  5 the agent cannot be used   6 lost   7 cancelled   10 waiting for you   124 timeout   130 Ctrl-C";

/// Drive coding agents from shell scripts, cron jobs and the terminal
#[derive(Parser)]
#[command(name = "sidecall", version, max_term_width = 110, after_help = OVERVIEW, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    /// Give up this call after D; the turn goes on
    #[arg(long, global = true, value_name = "D", help_heading = "Common options")]
    pub timeout: Option<Span>,
    /// With text, the answer alone goes to stdout and all else to stderr
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Common options")]
    pub format: Format,
}

/// The whole tree of commands and flags.
pub fn command() -> clap::Command {
    let mut command = Cli::command();
    command.build();
    command
}
