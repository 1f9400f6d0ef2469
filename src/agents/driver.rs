//! What a vendor's folder provides: a [`Vendor`] that knows its program, and a [`Driver`] that speaks its protocol.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::Environment;
use super::inbox::Inbox;
use crate::model::{
    Action, AgentCommand, AgentEvent, Code, ControlId, ControlReply, Failure, Headless, McpServer, McpSupport,
    NativeId, Opening, Tuning, Utc,
};
use crate::wire;

/// What is known of a vendor outside a running process. These may read its files, and never write them.
pub trait Vendor: Sync {
    /// How to start a live agent.
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure>;

    /// How to run one turn of the vendor's own command. The prompt counts as sent once the process exists, and
    /// the driver ends the turn with `TurnEnded`, at the latest in [`Driver::exited`].
    fn headless(&self, _start: &LaunchContext<'_>, _turn: &Headless) -> Result<Launch, Failure> {
        Err(Failure::new(Code::Unsupported, "this agent has no headless command"))
    }

    /// Stands in for [`Vendor::headless`] where the command line depends on what the installed program can do.
    fn probe(&self, _turn: &Headless) -> Option<Probe> {
        None
    }

    /// How to open the conversation of `start` in the vendor's own terminal client, no less confined than a live
    /// agent would be. What cannot be kept of the confinement is `unsupported`. `screen` is a shell command for a
    /// hook: it reads a tool call, and exits with 2 if the deny rules forbid it.
    fn client(&self, _start: &LaunchContext<'_>, _screen: &str) -> Result<ClientLaunch, Failure> {
        Err(ClientLaunch::refusal("this agent's own client cannot be opened with the session's settings"))
    }

    /// What the deny rules must see of a `call` that its client has given to that hook. `None` if it is no tool call.
    fn hooked_actions(&self, _call: &Value, _cwd: &Path) -> Option<Vec<Action>> {
        None
    }

    /// Whether its drivers honour [`Tuning::untrusted`]. If not, that setting is refused before anything starts.
    fn can_distrust(&self) -> bool {
        false
    }

    /// Whether a file in [`Launch::files`] makes the agent ask, and the agent gives no sign if that file is missing.
    fn asks_by_unconfirmed_file(&self) -> bool {
        false
    }

    /// Whether its live agent speaks ACP, whose `authenticate` is what `--login-method` is for.
    fn speaks_acp(&self) -> bool {
        true
    }

    /// What it may be given of an MCP file. An ACP agent's handshake has the last word on SSE.
    fn mcp_support(&self) -> McpSupport {
        McpSupport { sse: true, ..McpSupport::PLAIN }
    }

    /// Whether its drivers honour [`Tuning::sandbox`].
    fn has_sandbox(&self) -> bool {
        false
    }

    /// Whether its turns say how many tokens they used. `None` if only the running agent can show that.
    fn reports_tokens(&self) -> Option<bool> {
        None
    }

    /// Whether its turns say what they cost. `None` if only the running agent can show that.
    fn reports_cost(&self) -> Option<bool> {
        None
    }

    /// The files of the project in `cwd` that hold hooks, MCP servers or settings which a trusting agent would load.
    /// This runs before every start, so it must be cheap.
    fn project_settings(&self, _cwd: &Path, _env: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Who else has this conversation open. This runs before every dispatch, so it must be cheap. `ours` tells
    /// the processes of our own agent.
    fn holder(
        &self,
        _id: &NativeId,
        _cwd: &Path,
        _env: &Environment,
        _ours: &dyn Fn(u32) -> bool,
    ) -> ConversationHolder {
        ConversationHolder::Unknown
    }

    /// Whether [`Vendor::holder`] sees each of its own clients come and go.
    fn shows_holder(&self) -> bool {
        false
    }

    /// How its own client is given a message from outside, if it takes any.
    fn inbox(&self) -> Option<Inbox> {
        None
    }

    /// The file or folder that changes when a client opens this conversation or lets go of it.
    fn holder_sign(&self, _id: &NativeId, _env: &Environment) -> Option<PathBuf> {
        None
    }

    /// The vendor's own record of one conversation. `Ok(None)` if we cannot read its records; an error
    /// (`conversation_lost`) if we can and it is not there.
    fn locate(&self, _id: &NativeId, _env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        Ok(None)
    }

    /// All of the vendor's own conversations, in any order.
    fn conversations(&self, _env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        Err(Failure::new(Code::Unsupported, "this agent's conversations cannot be listed"))
    }
}

/// What an agent process is to be started with.
pub struct LaunchContext<'a> {
    pub cwd: &'a Path,
    pub opening: &'a Opening,
    /// A setting that the driver's capabilities leave out is refused by the session once `Ready` is seen.
    /// Headless commands report no capabilities, so they refuse such settings themselves.
    pub tuning: &'a Tuning,
    /// All of `--mcp-config`, the disabled ones included.
    pub mcp_servers: &'a [McpServer],
    pub env: &'a Environment,
    /// A private folder for [`Launch::files`], emptied when the agent has stopped.
    pub scratch: &'a Path,
    /// From `--login-method`.
    pub login_method: Option<&'a str>,
    /// A bare `--command` has started the agent already, and it has given its name. So of the [`Launch`] only the
    /// driver is used.
    pub is_recognized: bool,
}

impl LaunchContext<'_> {
    /// The conversation that a client is to open.
    pub(super) fn resumed(&self) -> Result<&NativeId, Failure> {
        match self.opening {
            Opening::Resume(id) => Ok(id),
            _ => Err(Failure::new(Code::Internal, "a client can only resume a conversation")),
        }
    }
}

pub struct Launch {
    /// What follows the program. Every user can read these, so no secret goes here.
    pub args: Vec<OsString>,
    /// Variables to set, or with `None` to remove.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// Written before the start, for the user alone. One that starts with `#!` can be run. The paths are inside
    /// [`LaunchContext::scratch`].
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub driver: Box<dyn Driver>,
}

/// What a vendor's terminal client is started with. The first three fields are as in [`Launch`].
#[derive(Default)]
pub struct ClientLaunch {
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, Option<OsString>)>,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// What the client will lack of the session's settings, or deny beyond its rules.
    pub warnings: Vec<String>,
    pub rehearsal: Option<Box<dyn Rehearsal>>,
}

/// A short run of the program right before its client, once the conversation is free. It finds out or sets what no
/// flag can. Like a [`Driver`] it does no I/O, and of the [`Outbox`] only `send` counts.
pub trait Rehearsal {
    /// What follows the program.
    fn args(&self) -> Vec<OsString>;

    fn start(&mut self, out: &mut Outbox);

    /// Takes in a line of stdout. In the end it returns more arguments for the client, or why that must not run.
    fn frame(&mut self, frame: Value, out: &mut Outbox) -> Result<Option<Vec<OsString>>, Failure>;
}

impl ClientLaunch {
    /// The failure for a client that would be less confined than its session.
    pub(super) fn refusal(message: impl Into<String>) -> Failure {
        let hint = "To open it without the session's settings, run `sidecall close NAME --keep`, and then the \
                    resume_command that `sidecall status NAME` shows";
        Failure::new(Code::Unsupported, message).with_hint(hint)
    }
}

/// A short run of the program that comes before a headless turn.
pub struct Probe {
    pub args: &'static [&'static str],
    /// Builds the launch from what that run wrote to stdout.
    pub launch: fn(&LaunchContext<'_>, &Headless, &str) -> Result<Launch, Failure>,
}

/// The other process that has a conversation open.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ConversationHolder {
    Nobody,
    Process(u32),
    /// A holder cannot be ruled out. Adopting the conversation then needs `--assume-free`.
    Unknown,
}

impl ConversationHolder {
    pub fn pid(self) -> Option<u32> {
        if let Self::Process(pid) = self { Some(pid) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NativeConversation {
    pub native_id: NativeId,
    pub cwd: Option<PathBuf>,
    pub title: Option<String>,
    pub updated_at: Option<Utc>,
    /// Only the vendor's one-shot command can continue it.
    pub headless_only: bool,
}

/// Reads the last so many bytes of a file.
pub type ReadTail = fn(&Path, u64) -> io::Result<Vec<u8>>;

/// Turns one process's lines into events, and commands into lines. It does no I/O: all goes through the [`Outbox`].
pub trait Driver {
    /// The process has been spawned.
    fn start(&mut self, out: &mut Outbox);

    /// A shortcut for the line that is nearly all of a stream: if `line` is nothing but a text delta of the open
    /// turn, its text. It stands for `Text`, and [`Driver::frame`] is not called.
    fn text_delta<'a>(&mut self, _line: &'a str) -> Option<Cow<'a, str>> {
        None
    }

    /// Any other line of stdout as it is to be parsed. A driver can turn JSON that it only passes on into a string.
    fn before_parsing<'a>(&self, line: &'a str) -> Cow<'a, str> {
        line.into()
    }

    /// A line of stdout that is a JSON object, with lone surrogates repaired.
    fn frame(&mut self, frame: Value, out: &mut Outbox);

    /// Any other line of stdout. It has been logged already.
    fn plain_line(&mut self, _line: &str, _out: &mut Outbox) {}

    /// A line of stderr. It has been logged already, and its order among the lines of stdout is not known.
    fn stderr_line(&mut self, _line: &str, _out: &mut Outbox) {}

    fn command(&mut self, command: AgentCommand, out: &mut Outbox);

    /// The time given to [`Outbox::set_timer`] has passed.
    fn timer(&mut self, _out: &mut Outbox) {}

    /// The answer to [`Outbox::read_tail`].
    fn file_read(&mut self, _path: &Path, _tail: io::Result<Vec<u8>>, _out: &mut Outbox) {}

    /// Whether someone else has added to the conversation since this process loaded it, so that only a new process
    /// would know of it. This is asked before every dispatch, so it must be cheap.
    fn is_outdated(&self, _read_tail: ReadTail) -> bool {
        false
    }

    /// The process has ended and all its output has been seen. If the driver says nothing, a start fails with
    /// the end of stderr and an open turn is `lost`.
    fn exited(&mut self, _status: ExitStatus, _stderr: &str, _out: &mut Outbox) {}
}

/// What a driver wants done.
#[derive(Debug, Default)]
pub struct Outbox {
    /// Bytes for the agent's stdin.
    pub input: Vec<u8>,
    pub input_closed: bool,
    pub events: Vec<AgentEvent>,
    pub timer: Option<Duration>,
    pub reads: Vec<(PathBuf, u64)>,
    pub log: Vec<String>,
}

impl Outbox {
    pub fn send(&mut self, frame: &impl Serialize) {
        wire::encode(frame, &mut self.input);
    }

    /// Closes stdin once all that was sent has been written.
    pub fn close_input(&mut self) {
        self.input_closed = true;
    }

    pub fn emit(&mut self, event: AgentEvent) {
        match event {
            AgentEvent::Text(text) => self.text(&text),
            event => self.events.push(event),
        }
    }

    /// Emits `Text`. Deltas that were read together become one, so a fast stream costs little further on.
    pub fn text(&mut self, delta: &str) {
        match self.events.last_mut() {
            Some(AgentEvent::Text(text)) => text.push_str(delta),
            _ => self.events.push(AgentEvent::Text(delta.to_owned())),
        }
    }

    /// Emits the one `Done` that answers a control.
    pub fn control_done(&mut self, id: ControlId, reply: Result<ControlReply, Failure>) {
        self.events.push(AgentEvent::Done { id, reply });
    }

    /// Replaces the driver's one timer. An idle agent must have none running.
    pub fn set_timer(&mut self, after: Duration) {
        self.timer = Some(after);
    }

    /// Asks for the last `bytes` of a file.
    pub fn read_tail(&mut self, path: PathBuf, bytes: u64) {
        self.reads.push((path, bytes));
    }

    /// A line for the sidecar's log.
    pub fn log(&mut self, line: impl Into<String>) {
        self.log.push(line.into());
    }
}
