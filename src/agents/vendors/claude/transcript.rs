//! Notices when another process has added to the conversation. Claude Code reads a transcript only at its start.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Deserialize;

use crate::agents::ReadTail;
use crate::model::{NativeId, limits};

/// The last message is nearly always in the first of these. A longer tail is read only if it is not.
const TAIL_BYTES: [usize; 3] = [16 << 10, 1 << 20, limits::AGENT_LINE_BYTES];
/// The output of a command such as `/compact` is dated a little later than it is reported.
const MAX_POSTDATING: Duration = Duration::from_secs(1);

pub struct Transcript {
    path: Option<PathBuf>,
    /// Every message that our own process has written is from before this time.
    known_until: SystemTime,
}

#[derive(Deserialize)]
struct Entry<'a> {
    r#type: &'a str,
    timestamp: &'a str,
    #[serde(default, rename = "isSidechain")]
    is_subagents: bool,
}

impl Transcript {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, known_until: SystemTime::now() }
    }

    /// Our own process has just finished something that may have added messages.
    pub fn note_own_work(&mut self) {
        self.known_until = SystemTime::now();
    }

    /// The process has said where its transcript is.
    pub fn set_path(&mut self, path: PathBuf) {
        self.path = Some(path);
    }

    pub fn set_conversation(&mut self, id: &NativeId) {
        self.path.iter_mut().for_each(|path| path.set_file_name(format!("{id}.jsonl")));
    }

    /// Messages name no process, and reach the file late, so only their time tells ours from another's.
    pub fn has_foreign_messages(&self, read_tail: ReadTail) -> bool {
        for bytes in TAIL_BYTES {
            let Some(Ok(tail)) = self.path.as_ref().map(|path| read_tail(path, bytes as u64)) else { break };
            match tail.rsplit(|byte| *byte == b'\n').find_map(message_time) {
                Some(time) => return time > self.known_until,
                None if tail.len() < bytes => break,
                None => {}
            }
        }
        false
    }
}

/// The earliest time at which the main conversation's message on this line can have been made.
fn message_time(line: &[u8]) -> Option<SystemTime> {
    let entry: Entry<'_> = serde_json::from_slice(line).ok()?;
    let time = humantime::parse_rfc3339(entry.timestamp).ok()?;
    match entry.r#type {
        _ if entry.is_subagents => None,
        "assistant" => Some(time),
        "user" => time.checked_sub(MAX_POSTDATING),
        _ => None,
    }
}
