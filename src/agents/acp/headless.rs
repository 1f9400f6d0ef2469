//! One turn of a vendor's one-shot command. Exit 0 proves nothing, so a turn completes only if its output says so.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;

use crate::agents::{Driver, Launch, Outbox, Start, verdict};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, NativeId, Opening, TurnEnd, limits};

/// How long a command that has said its last word may take to save the conversation and exit.
const PARTING: Duration = Duration::from_secs(3);

/// Understands one vendor's output.
pub trait Reader: 'static {
    const VENDOR: &'static str;

    fn start(&mut self, _out: &mut Outbox) {}

    /// How the turn ended, if this frame says so.
    fn frame(&mut self, frame: Value, out: &mut Outbox) -> Option<TurnEnd>;

    fn timer(&mut self, _out: &mut Outbox) {}

    fn file_read(&mut self, _tail: &[u8], _out: &mut Outbox) {}
}

enum Progress {
    Running,
    /// The outcome is known, and is reported once the process has gone.
    Parting(TurnEnd),
    Ended,
}

struct OneShot<R> {
    reader: R,
    progress: Progress,
}

pub fn launch(args: Vec<OsString>, reader: impl Reader) -> Launch {
    let driver = Box::new(OneShot { reader, progress: Progress::Running });
    Launch { args, env: Vec::new(), files: Vec::new(), driver }
}

/// The conversation to continue, unless the turn needs something that the command `lacks`.
pub fn conversation<'a>(
    vendor: &str,
    start: &Start<'a>,
    turn: &Headless,
    lacks: &[(bool, &str)],
) -> Result<&'a NativeId, Failure> {
    let has_servers = start.mcp_servers.iter().any(|server| !start.tuning.mcp_disabled.contains(&server.name));
    let always = [(turn.cloud_env.is_some(), "--cloud-env"), (has_servers, "--mcp-config")];
    let message = match (always.iter().chain(lacks).find(|(used, _)| *used), start.opening) {
        (None, Opening::Resume(id)) => return Ok(id),
        (None, _) => format!("{vendor}'s headless command can only continue a conversation, and there is none yet"),
        (Some((_, flag)), _) => format!("{vendor}'s headless command has no {flag}"),
    };
    Err(Failure::new(Code::Unsupported, message))
}

/// The turn's text, after a `shield` that keeps it from being read as an option or a command.
pub fn prompt(start: &Start<'_>, turn: &Headless, shield: &str) -> String {
    let schema = start.tuning.schema_instruction().map(|instruction| format!("\n\n{instruction}"));
    format!("{shield}{}{}", turn.text, schema.unwrap_or_default())
}

pub fn argument(vendor: &str, prompt: String) -> Result<OsString, Failure> {
    let (length, limit) = (prompt.len(), limits::ARGV_PROMPT_BYTES);
    if length > limit {
        let message =
            format!("{vendor} takes a headless prompt as an argument, of {limit} bytes at most, not {length}");
        return Err(Failure::new(Code::TooLarge, message));
    }
    Ok(prompt.into())
}

/// A failure if the command says that it was on another conversation than `ours`.
pub fn strayed(ours: &NativeId, named: &Value) -> Option<TurnEnd> {
    let other = named.as_str().filter(|named| *named != ours.as_str())?;
    let message = format!("asked to continue the conversation {ours}, the agent used {other:.200} instead");
    Some(TurnEnd::Failed(Failure::new(Code::ConversationLost, message)))
}

impl<R: Reader> OneShot<R> {
    /// Ends the turn as its output said, or else as `otherwise`.
    fn end(&mut self, otherwise: Option<TurnEnd>, out: &mut Outbox) {
        let end = match std::mem::replace(&mut self.progress, Progress::Ended) {
            Progress::Running => otherwise,
            Progress::Parting(end) => Some(end),
            Progress::Ended => None,
        };
        out.events.extend(end.map(AgentEvent::TurnEnded));
    }
}

impl<R: Reader> Driver for OneShot<R> {
    fn start(&mut self, out: &mut Outbox) {
        out.close_input();
        self.reader.start(out);
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if let Progress::Running = self.progress
            && let Some(end) = self.reader.frame(frame, out)
        {
            self.progress = Progress::Parting(end);
            out.set_timer(PARTING);
        }
    }

    /// It can be told nothing, and is stopped by signals.
    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn file_read(&mut self, _path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        if let Progress::Running = self.progress {
            self.reader.file_read(&tail.unwrap_or_default(), out);
        }
    }

    fn timer(&mut self, out: &mut Outbox) {
        match self.progress {
            Progress::Running => self.reader.timer(out),
            _ => self.end(None, out),
        }
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        self.end(verdict::exit(R::VENDOR, status, stderr).map(TurnEnd::Failed), out);
    }
}
