//! The command line: flags to a call, and a reply to output and an exit status. It knows no agent's wire format.

mod attend;
mod completion;
mod creation;
mod hints;
mod input;
mod invocation;
mod output;
mod usage;
mod verbs;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::invocation::Invocation;
use self::output::{Format, Output};
use self::verbs::Verb;
use crate::model::Span;
use crate::{agents, os, sidecar};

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
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    /// Give up this call after D; the turn goes on
    #[arg(long, global = true, value_name = "D", help_heading = "Common options")]
    timeout: Option<Span>,
    /// With text, the answer alone goes to stdout and all else to stderr
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Common options")]
    format: Format,
}

/// The whole tree of commands and flags.
pub fn command() -> clap::Command {
    let mut command = Cli::command();
    command.build();
    command
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    match args.as_slice() {
        [_, verb, home, name] if verb == os::SIDECAR_VERB => match name.to_str().map(str::parse) {
            Some(Ok(name)) => sidecar::run(Path::new(home), &name),
            _ => ExitCode::FAILURE,
        },
        [_, verb] if verb == agents::demo::VERB => agents::demo::run(),
        [_, verb, words @ ..] if verb == completion::VERB => ExitCode::from(completion::run(words)),
        _ => ExitCode::from(run(&args)),
    }
}

fn run(args: &[OsString]) -> u8 {
    os::survive_file_size_limit();
    match Cli::try_parse_from(args).or_else(|error| usage::retry_as_text(error, args)) {
        Ok(Cli { verb, timeout, format }) => {
            let mut invocation = Invocation::new(Output::new(format), timeout);
            let outcome = verb.run(&mut invocation);
            invocation.finish(outcome)
        }
        Err(error) => usage::explain(&error, args),
    }
}
