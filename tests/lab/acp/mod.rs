//! `lab acp`: a plain ACP agent that echoes each prompt at once, unless a directive or a flag says otherwise.
//!
//! Directives are listed in [`turn`], flags in [`Options`]. The log gains `{"pid", "started": {"cwd", "args"}}` at each
//! start and `{"pid", "frame"}` for each frame received, before it is acted on; a prompt's line also has its text as
//! `prompt`. The agent exits when its stdin closes, even in mid-turn, and leaves its tools running.

mod conversations;
mod peer;
mod server;
mod tools;
mod turn;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use serde_json::json;

use crate::log::Log;
use crate::script;

#[derive(Parser)]
#[command(args_override_self = true)]
pub struct Options {
    /// Gains a JSON line for each start and each frame received
    #[arg(long)]
    log: Option<PathBuf>,
    /// Where conversations are kept [default: ~/.lab-acp]
    #[arg(long)]
    state: Option<PathBuf>,
    /// More flags, read at each start if the file exists, so that a restart can behave differently
    #[arg(long)]
    flags: Option<PathBuf>,
    /// Play these directives for every prompt, in place of its own
    #[arg(long)]
    script: Option<String>,
    /// Take this many seconds to start
    #[arg(long)]
    start_delay: Option<f64>,
    /// Do not start until this path exists
    #[arg(long)]
    start_gate: Option<PathBuf>,
    /// Print this to stderr and exit 1 instead of starting
    #[arg(long)]
    start_error: Option<String>,
    /// Print a question that is not JSON, then block
    #[arg(long)]
    trust_question: bool,
    /// Refuse to open a conversation until `authenticate` is given the method `key`
    #[arg(long)]
    logged_out: bool,
    /// The name to give in `initialize`
    #[arg(long, default_value = "lab")]
    name: String,
    /// How an earlier conversation is brought back
    #[arg(long, value_enum, default_value_t)]
    resume: Resume,
    /// Offer no models, modes, commands, images, fork, list, close or more directories
    #[arg(long)]
    bare: bool,
    /// Never exit: ignore SIGTERM, `session/close` and the end of stdin
    #[arg(long)]
    linger: bool,
    /// Stop reading stdin once a conversation is open
    #[arg(long)]
    plugged: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Resume {
    /// By `session/resume` or `session/load`
    #[default]
    Works,
    /// Only by `session/load`, which replays it
    Load,
    /// It claims that it can, then does not find the conversation
    Refuses,
    /// It reports success, under another id and with no history
    OtherId,
    /// It does not claim that it can
    Never,
}

pub fn run(mut options: Options) -> Result<()> {
    let mut args: Vec<_> = std::env::args().skip(1).collect();
    if let Some(Ok(more)) = options.flags.as_ref().map(std::fs::read_to_string) {
        args.extend(shell_words::split(&more)?);
        options = Options::parse_from(&args);
    }
    if options.linger {
        ignore_sigterm();
    }
    let log = Log::open(options.log.as_deref())?;
    log.append(|| json!({"pid": std::process::id(), "started": {"cwd": std::env::current_dir().ok(), "args": args}}));
    if let Some(seconds) = options.start_delay {
        thread::sleep(Duration::try_from_secs_f64(seconds)?);
    }
    if let Some(gate) = &options.start_gate {
        script::await_path(gate);
    }
    if let Some(message) = &options.start_error {
        bail!("{message}");
    }
    if options.trust_question {
        println!("Do you trust the files in this folder? [y/N]");
        block();
    }
    server::Server::new(&options)?.serve(&log)?;
    if options.linger {
        block();
    }
    Ok(())
}

fn block() -> ! {
    loop {
        thread::park();
    }
}

#[allow(unsafe_code)]
fn ignore_sigterm() {
    // SAFETY: `SIG_IGN` installs no handler, so no code runs in a signal's context.
    unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
}
