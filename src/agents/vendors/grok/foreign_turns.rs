//! Notices turns that another process has added to the conversation. Grok itself reads its files only when it opens one.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::agents::ReadTail;
use crate::agents::shared::json::string;
use crate::agents::shared::session_dirs::SessionDirs;
use crate::model::NativeId;
use crate::wire::frames;

const UPDATES: &str = "updates.jsonl";
const TAIL_BYTES: u64 = 32 << 10;
/// This is more runs than fit in that tail.
const MAX_RUNS: usize = 256;

pub struct ForeignTurnWatch {
    sessions: Option<SessionDirs>,
    file: OnceCell<PathBuf>,
    /// In milliseconds, like Grok's own timestamps.
    started_at: u64,
    /// The time of the latest update from our own process.
    updated_at: u64,
    /// The latest runs of our own process.
    runs: VecDeque<String>,
}

impl ForeignTurnWatch {
    pub fn new(sessions: Option<SessionDirs>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let started_at = now.as_millis().try_into().unwrap_or(u64::MAX);
        Self { sessions, file: OnceCell::new(), started_at, updated_at: started_at, runs: VecDeque::new() }
    }

    /// Takes in a notification about the conversation.
    pub fn note_update(&mut self, params: &Value) {
        self.updated_at = self.updated_at.max(time(params));
        if params["update"]["sessionUpdate"] == "turn_completed" {
            self.note_run(string(&params["update"]["prompt_id"]));
        }
    }

    pub fn note_run(&mut self, run: &str) {
        if self.runs.back().is_none_or(|last| last != run) {
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS));
            self.runs.push_back(run.to_owned());
        }
    }

    pub fn has_foreign_turn(&self, id: &NativeId, read_tail: ReadTail) -> bool {
        let find = || Some(self.sessions.as_ref()?.find(id, UPDATES)?.join(UPDATES));
        let Some(file) = self.file.get().or_else(|| find().map(|file| self.file.get_or_init(|| file))) else {
            return false;
        };
        let tail = read_tail(file, TAIL_BYTES).unwrap_or_default();
        let tail = String::from_utf8_lossy(&tail);
        let marks = tail.lines().filter(|line| line.contains("turn_completed") || line.contains("user_message_chunk"));
        marks.filter_map(|line| frames::value(line.as_bytes())).any(|line| self.is_foreign(&line["params"]))
    }

    fn is_foreign(&self, params: &Value) -> bool {
        let update = &params["update"];
        match string(&update["sessionUpdate"]) {
            "turn_completed" => {
                time(params) > self.started_at && !self.runs.iter().any(|run| update["prompt_id"] == **run)
            }
            // A client that was killed in mid-turn has left only its prompt.
            "user_message_chunk" => time(params) > self.updated_at,
            _ => false,
        }
    }
}

fn time(params: &Value) -> u64 {
    params["_meta"]["agentTimestampMs"].as_u64().unwrap_or(0)
}
