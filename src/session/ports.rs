//! All that passes between the rules and the outside: inputs, effects, and the few questions that they may ask.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::state::{History, State};
use crate::model::{
    AgentCommand, AgentEvent, Call, Detached, Event, Failure, GitJob, GitReport, Headless, IfHeld, NativeId, Opening,
    ProcessIdentity, Program, RawJson, Record, Remnant, Report, Settings, Span, Timestamp, Tuning, TurnNumber,
    TurnSettings,
};

/// One connection.
pub type CallerId = u64;

/// A point on a clock that never jumps.
pub type Tick = Duration;

#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub wall: Timestamp,
    pub tick: Tick,
}

impl Now {
    pub(super) fn after(self, span: Span) -> Option<Tick> {
        span.length().map(|length| self.tick + length)
    }
}

/// Whose process made a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sender {
    /// Not the agent's, as a `--notify` command is not. Also any process where it makes no difference.
    Outsider,
    /// The agent, or a process below it. A tool that has a process session of its own began it `age` ago.
    Agent {
        age: Option<Duration>,
    },
    /// The agent started it, and is no longer above it.
    Orphan,
    Check,
    /// The client that `attach` has opened, or a process below it.
    Client,
}

/// There is one agent process at a time, and the next starts only after `Swept`, so no input can be a stale one's.
#[derive(Debug)]
pub enum Input {
    /// Whatever an earlier sidecar left running is gone. The text says why that one ended.
    Recovered(String),
    Call {
        caller: CallerId,
        call: Box<Call>,
        sender: Sender,
    },
    HungUp(CallerId),
    Spawned {
        process: ProcessIdentity,
        /// The variables that its files took from the environment, less [`Startup::inherited`].
        inherited: BTreeSet<String>,
    },
    /// The agent wrote something, whatever it meant.
    Heard,
    /// What came in one read. The agent said it all before it could know of anything that we decide now.
    Agent(Vec<AgentEvent>),
    /// The agent's first process has ended, and this was the last of its output.
    Exited {
        how: String,
        last_events: Vec<AgentEvent>,
    },
    /// The answer to [`Effect::Sweep`].
    Swept {
        survivors: Vec<u32>,
    },
    /// The answer to [`Effect::Notify`], with what went wrong.
    NotifyEnded(Option<String>),
    /// The answer to [`Effect::Run`]. The job's processes are gone.
    JobEnded(JobEnd),
    /// The answer to [`Effect::WatchHolder`].
    HolderChanged,
    /// The process that `Session::unconnected_attacher` names has gone.
    AttacherGone,
    /// The answer to [`Effect::EndClient`].
    ClientEnded,
    /// The answer to [`Effect::EndDetached`].
    DetachedEnded,
    Signalled(&'static str),
    Timer,
}

#[derive(Debug)]
pub enum Effect {
    Reply {
        caller: CallerId,
        report: Report,
    },
    /// A reply that lists these turns, and is made a turn at a time as the caller takes it.
    ReplyWithHistory {
        caller: CallerId,
        turns: Range<TurnNumber>,
    },
    Stream {
        caller: CallerId,
        event: Event,
    },
    /// Answered by `Spawned`, or by the event `Failed`.
    Start(Box<Startup>),
    Tell(AgentCommand),
    /// End the agent and all that it started, but for what the state names as spared.
    Sweep,
    /// End the remnants, and what has detached itself from the live agent.
    EndDetached,
    Notify {
        command: Vec<String>,
        input: RawJson,
    },
    /// Answered by `JobEnded`. There is one job at a time.
    Run(Job),
    /// End the job before its time.
    StopJob,
    /// Replaces the watch, which ends with its answer.
    WatchHolder(Option<Box<HolderWatch>>),
    /// End the processes that carry this marker.
    EndClient(String),
    /// The last effect. Callers that have no reply by then reattach.
    Leave {
        remove: bool,
    },
}

/// Asks to hear when the conversation's holder is no longer the one that was `seen`.
#[derive(Debug)]
pub struct HolderWatch {
    pub program: Program,
    pub conversation: NativeId,
    pub seen: Option<u32>,
}

/// A program that the session waits for.
#[derive(Debug)]
pub enum Job {
    Check(Vec<String>),
    Validate { schema: Arc<Value>, answer: RawJson },
    Git(GitJob),
}

#[derive(Debug)]
pub enum JobEnd {
    /// The output is redacted. If there is no exit status, its last line says why.
    Check {
        exit_status: Option<i32>,
        output: String,
    },
    Validated(Result<(), Failure>),
    /// The validator could not be started, or was ended from outside.
    NoVerdict(String),
    Git(Result<GitReport, Failure>),
}

#[derive(Debug)]
pub struct Startup {
    pub marker: String,
    pub program: Program,
    pub tuning: Tuning,
    pub opening: Opening,
    pub process: ProcessKind,
    /// The caller may believe that nothing runs unasked, and is to hear of hooks that the directory brings along.
    pub warns_of_project: bool,
    /// The variables that the env and MCP files took from the environment at earlier starts.
    pub inherited: BTreeSet<String>,
}

#[derive(Debug)]
pub enum ProcessKind {
    Live,
    Headless(Headless),
    /// It takes this text to the client that holds the conversation, and reports what becomes of it there.
    Courier(String),
}

#[derive(Debug, Default)]
pub struct Decision {
    pub records: Vec<Record>,
    pub effects: Vec<Effect>,
}

/// What rules need to know of the disk.
pub trait Files {
    /// An absolute path with its links resolved, even if the file is yet to be made.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    fn is_directory(&self, path: &Path) -> bool;

    fn is_file(&self, path: &Path) -> bool;

    /// The user's home, with its links resolved.
    fn home(&self) -> Option<PathBuf>;
}

/// What rules need to know of the processes that may outlive an agent.
pub trait Processes {
    /// Those that have detached themselves from the live agent.
    fn detached_from_agent(&self) -> Vec<ProcessIdentity>;

    /// Those, and the ones spared earlier that still run.
    fn detached(&self, state: &State) -> Vec<Detached>;

    /// False if the process and its kin may run in a PID namespace that we cannot see into.
    fn is_in_reach(&self, process: &ProcessIdentity) -> bool;

    /// Whether nothing of a remnant that is in reach still runs.
    fn has_gone(&self, state: &State, remnant: &Remnant) -> bool;
}

pub trait World: History + Files + Processes {
    /// Makes us the conversation's one writer, or names who is (`session_held`).
    fn claim(&self, program: &Program, conversation: &NativeId) -> Result<(), Failure>;

    /// As [`World::claim`], but a program that has the conversation open is no error: this gives its pid.
    fn holder(&self, program: &Program, conversation: &NativeId) -> Result<Option<u32>, Failure>;

    /// Whether the live agent has fallen behind: its directory was made anew, or someone else has added to its
    /// conversation. If the directory is gone, that is the error.
    fn agent_is_outdated(&self) -> Result<bool, Failure>;

    /// The end of what the agent wrote outside its protocol, redacted.
    fn stderr_tail(&self) -> String;

    /// Refuses a fallback or a check that is not installed, and an agent that cannot keep the sandbox, trust or budget.
    fn check_fitness(&self, settings: &Settings, turn: &TurnSettings) -> Result<(), Failure>;

    /// Refuses an agent whose own client cannot be waited for or delivered to, if that is asked for.
    fn check_if_held(&self, program: &Program, if_held: IfHeld) -> Result<(), Failure>;

    /// The names in an `--mcp-config` file.
    fn mcp_servers(&self, program: &Program) -> Result<Vec<String>, Failure>;
}
