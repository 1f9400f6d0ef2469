//! The sizes past which input is refused.

use std::time::Duration;

pub const PROMPT_BYTES: usize = 8 << 20;
/// Linux's limit on the length of one argument, less its NUL.
pub const ARGV_PROMPT_BYTES: usize = 131_071;
pub const IMAGE_BYTES: usize = 20 << 20;
pub const QUEUED_TURNS: usize = 1_000;
pub const KEY_BYTES: usize = 512;
pub const AGENT_LINE_BYTES: usize = 64 << 20;
/// The levels of arrays and objects in a schema, an answer to it, or a tool's input.
pub const JSON_DEPTH: usize = 100;
pub const SCHEMA_BYTES: usize = 1 << 20;
/// The number of JSON values in a schema. The sidecar holds it as a tree.
pub const SCHEMA_VALUES: usize = 20_000;
/// What compiling a schema and checking an answer against it may take.
pub const SCHEMA_CPU_TIME: Duration = Duration::from_millis(750);
/// Added for each number in the answer, because exact arithmetic is slow.
pub const SCHEMA_CPU_TIME_PER_NUMBER: Duration = Duration::from_micros(5);
pub const SCHEMA_MEMORY_BYTES: u64 = 192 << 20;
/// Added for each byte of the answer, because a tree of small objects is that much larger than its text.
pub const SCHEMA_MEMORY_PER_BYTE: u64 = 100;
/// An answer that is checked against a schema.
pub const JSON_ANSWER_BYTES: usize = 8 << 20;
pub const PREVIEW_BYTES: usize = 4_096;
/// A shell line or URL that an agent asks about. Linux takes no longer argument, so `sh -c` could not run more.
pub const COMMAND_BYTES: usize = 128 << 10;
pub const PATH_BYTES: usize = 4_096;
/// The number of paths in one tool call.
pub const PATHS: usize = 1_000;
pub const RULE_BYTES: usize = 1_024;
/// The number of rules that one `approve --always` may add.
pub const ADDED_RULES: usize = 100;
/// The number of detached processes that a session spares, those below them aside.
pub const SPARED_PROCESSES: usize = 100;
/// The number of agents whose processes are remembered while they are in another PID namespace.
pub const STRANDED_AGENTS: usize = 16;
pub const HANDOFF_BYTES: usize = 64 << 10;
/// How much of the end of a check's output is kept, and shown to the agent.
pub const CHECK_OUTPUT_BYTES: usize = 8 << 10;
pub const TRIES: u32 = 100;
/// All the attempts of one turn, those that met a rate limit included.
pub const ATTEMPTS: usize = 500;

/// The values in one line of JSON. Parsed, each takes some 100 bytes, however short it was.
pub const JSON_VALUES: usize = 1_000_000;
/// A vendor's file of settings or state, which is read whole.
pub const VENDOR_FILE_BYTES: usize = 16 << 20;
/// The tool calls of one turn that have begun and not ended.
pub const OPEN_TOOL_CALLS: usize = 10_000;
/// The denials that a turn lists. The journal has all.
pub const LISTED_DENIALS: usize = 1_000;

/// A limit as the documents spell it.
pub fn size(bytes: usize) -> String {
    match bytes.trailing_zeros() {
        20..usize::BITS => format!("{} MiB", bytes >> 20),
        13..20 => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}
