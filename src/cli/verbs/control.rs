//! `rewind` and `mcp`: controls of the agent that take no turn.

use clap::Args;

use crate::cli::input::{KeyFlag, one_of};
use crate::cli::invocation::{Invocation, patience};
use crate::model::{Failure, McpAction, Op, Report, SessionName, TurnNumber};

#[derive(Args)]
pub struct Rewind {
    /// The session
    name: SessionName,
    /// The first turn to undo
    turn: TurnNumber,
    /// Restore the files; with neither this nor --conversation, all that the agent can
    #[arg(long)]
    files: bool,
    /// Restore the conversation
    #[arg(long)]
    conversation: bool,
    /// Say what would be restored, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    key: KeyFlag,
}

impl Rewind {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let Self { name, turn, files, conversation, dry_run, key } = self;
        invocation.call(&name, Op::Rewind { turn, files, conversation, dry_run }, key, patience::AGENT_START)
    }
}

#[derive(Args)]
pub struct Mcp {
    /// The session
    name: SessionName,
    /// What to do
    #[arg(value_parser = one_of::<McpAction>(McpAction::WORDS))]
    action: McpAction,
    /// The server; see: sidecall inspect NAME mcp
    server: String,
    #[command(flatten)]
    key: KeyFlag,
}

impl Mcp {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let Self { name, action, server, key } = self;
        invocation.call(&name, Op::Mcp { action, server }, key, patience::AGENT_START)
    }
}
