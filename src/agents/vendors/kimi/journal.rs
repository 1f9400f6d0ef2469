//! Follows a conversation's journal, which is the only place where Kimi tells of failures and of its own turns.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::files::journal_of;
use crate::agents::Outbox;
use crate::agents::shared::json::{non_empty, string};
use crate::wire::frames;

const MIN_WINDOW: u64 = 32 << 10;
/// Room for the largest prompt with its images, which the journal holds three times.
const MAX_WINDOW: u64 = 128 << 20;
/// Enough of a record's end to hold its time, and so to tell it from all others.
const BOOKMARK_BYTES: usize = 200;
/// Records that repeat a whole message, and are not worth parsing.
const COPIES: [&[u8]; 2] = [br#"{"message":"#, br#"{"type":"context.append_message""#];
/// The origins, near a copy's end, for which it is read all the same: a hook's refusal and a task's result.
const RELEVANT_ORIGINS: [&str; 2] = [r#""origin":{"kind":"hook_result""#, r#""origin":{"kind":"task""#];
const ORIGIN_BYTES: usize = 512;
/// How many polls a subagent's journal gets to catch up, once its parent has recorded its end.
const MAX_LATE_POLLS: u32 = 16;

pub enum JournalReader {
    /// Kimi's files are elsewhere, as when it runs in a container.
    Unavailable,
    /// The index at this path will say where the conversation's folder is.
    Locating(PathBuf),
    Following(JournalSet),
}

/// The journals of the main agent and of its subagents. A poll reads them one after the other.
pub struct JournalSet {
    folder: PathBuf,
    main: FileCursor,
    subagents: BTreeMap<String, SubagentJournal>,
    /// The subagent whose journal is being read, or `None` for the main one.
    reading: Option<String>,
    /// What this poll has found so far.
    found: Vec<Value>,
    /// Where in `found` the subagents' records go: after their start, and so before whatever they led to.
    subagents_at: usize,
    /// A subagent's journal never told how it ended.
    has_gap: bool,
}

struct SubagentJournal {
    cursor: FileCursor,
    /// A subagent can be resumed, so records before this time belong to an earlier turn.
    since: u64,
    is_running: bool,
    /// Counted from when its parent recorded its end.
    late_polls: Option<u32>,
    /// The turn that began it is still open.
    is_awaited: bool,
}

/// How far one file has been read. Only its tail can be asked for, so the place is kept as bytes and not as an offset.
struct FileCursor {
    /// The last bytes that were taken in. `None` until the end of what came before us has been found.
    bookmark: Option<Vec<u8>>,
    window: u64,
}

impl JournalReader {
    pub fn in_folder(folder: PathBuf) -> Self {
        let (main, subagents) = (FileCursor { bookmark: None, window: MIN_WINDOW }, BTreeMap::new());
        Self::Following(JournalSet {
            folder,
            main,
            subagents,
            reading: None,
            found: Vec::new(),
            subagents_at: 0,
            has_gap: false,
        })
    }

    pub fn is_following(&self) -> bool {
        matches!(self, Self::Following(_))
    }

    /// Whether a subagent of the open turn may have more to record.
    pub fn awaits_subagents(&self) -> bool {
        matches!(self, Self::Following(journals) if journals.subagents.values().any(|subagent| subagent.is_awaited))
    }

    /// Returns whether all that the turn's subagents did has been read.
    pub fn end_turn(&mut self) -> bool {
        let is_whole = !self.awaits_subagents();
        let Self::Following(journals) = self else { return is_whole };
        journals.subagents.values_mut().for_each(|subagent| subagent.is_awaited = false);
        !std::mem::take(&mut journals.has_gap) && is_whole
    }

    /// Asks for the next file that a poll has to read. Its bytes go to [`Self::read`].
    pub fn poll(&self, out: &mut Outbox) {
        match self {
            Self::Unavailable => {}
            Self::Locating(index) => out.read_tail(index.clone(), MAX_WINDOW),
            Self::Following(journals) => {
                let subagent = journals.reading.as_deref().and_then(|id| journals.subagents.get_key_value(id));
                let (agent, cursor) = subagent.map_or(("main", &journals.main), |(id, it)| (id, &it.cursor));
                out.read_tail(journal_of(&journals.folder, agent), cursor.window);
            }
        }
    }

    /// The records that are new, or `None` if another read has been asked for.
    pub fn read(&mut self, session: &str, tail: &[u8], out: &mut Outbox) -> Option<Vec<Value>> {
        match self {
            Self::Unavailable => return Some(Vec::new()),
            Self::Locating(_) => {
                let entry = records(tail).filter(|entry| entry["sessionId"] == session).last();
                let Some(folder) = entry.and_then(|entry| non_empty(&entry["sessionDir"])) else {
                    out.log("Kimi's journal is out of reach, so failures and its own turns may go unseen");
                    *self = Self::Unavailable;
                    return Some(Vec::new());
                };
                *self = Self::in_folder(folder.into());
            }
            Self::Following(journals) => {
                if let Some(found) = journals.read(tail) {
                    return Some(found);
                }
            }
        }
        self.poll(out);
        None
    }
}

impl JournalSet {
    /// All that the poll has found, once the last journal is read.
    fn read(&mut self, tail: &[u8]) -> Option<Vec<Value>> {
        let subagent = self.reading.as_ref().and_then(|id| Some((id.as_str(), self.subagents.get_mut(id)?)));
        let news = match subagent {
            Some((id, subagent)) => subagent.read(id, tail)?,
            None => records(self.main.new_lines(tail)?).collect(),
        };
        for record in news {
            let begins_subagent = self.note_subagent(&record);
            if self.reading.is_some() {
                self.found.insert(self.subagents_at, record);
                self.subagents_at += 1;
            } else {
                self.found.push(record);
                self.subagents_at = if begins_subagent { self.found.len() } else { self.subagents_at };
            }
        }
        self.reading = self.subagents.keys().find(|id| Some(*id) > self.reading.as_ref()).cloned();
        if self.reading.is_some() {
            return None;
        }
        self.subagents.retain(|_, subagent| {
            let Some(polls) = &mut subagent.late_polls else { return true };
            *polls += 1;
            self.has_gap |= subagent.is_running && subagent.is_awaited && *polls >= MAX_LATE_POLLS;
            subagent.is_running && *polls < MAX_LATE_POLLS
        });
        self.subagents_at = 0;
        Some(std::mem::take(&mut self.found))
    }

    /// Returns whether `record` begins a subagent.
    fn note_subagent(&mut self, record: &Value) -> bool {
        let Some(id) = non_empty(&record["subagentId"]).filter(|id| !id.contains(['/', '.'])) else { return false };
        match (string(&record["type"]), self.subagents.get_mut(&id)) {
            ("subagent.spawned" | "subagent.started", Some(known)) => {
                (known.late_polls, known.is_awaited) = (None, true)
            }
            ("subagent.spawned" | "subagent.started", None) => {
                let cursor = FileCursor { bookmark: Some(Vec::new()), window: MIN_WINDOW };
                let since = record["time"].as_u64().unwrap_or_default();
                self.subagents.insert(
                    id,
                    SubagentJournal { cursor, since, is_running: true, late_polls: None, is_awaited: true },
                );
                return true;
            }
            ("subagent.completed" | "subagent.failed" | "subagent.cancelled", Some(known)) => {
                known.late_polls = Some(0)
            }
            _ => {}
        }
        false
    }
}

impl SubagentJournal {
    fn read(&mut self, id: &str, tail: &[u8]) -> Option<Vec<Value>> {
        let is_recent = |record: &Value| record["time"].as_u64().is_some_and(|time| time >= self.since);
        let mut news: Vec<_> = records(self.cursor.new_lines(tail)?).filter(is_recent).collect();
        for record in &mut news {
            record["agentId"] = id.into();
            if let kind @ ("turn.prompt" | "turn.ended") = string(&record["type"]) {
                self.is_running = kind == "turn.prompt";
            }
        }
        Some(news)
    }
}

impl FileCursor {
    /// The whole lines after the bookmark, or `None` if the window had to be widened to reach it.
    fn new_lines<'a>(&mut self, tail: &'a [u8]) -> Option<&'a [u8]> {
        let whole = tail.iter().rposition(|byte| *byte == b'\n').and_then(|end| tail.get(..=end)).unwrap_or_default();
        let seen = match &self.bookmark {
            None if !whole.is_empty() => Some(whole.len()),
            Some(mark) if !mark.is_empty() => (0..=whole.len())
                .rev()
                .find(|end| whole.get(..*end).is_some_and(|it| it.ends_with(b"\n") && it.ends_with(mark))),
            _ => None,
        };
        if seen.is_none() && tail.len() as u64 >= self.window && self.window < MAX_WINDOW {
            self.window *= 8;
            return None;
        }
        self.window = MIN_WINDOW;
        // A journal that lacks the bookmark has been written anew, and what is new in it cannot be told.
        let seen = seen.unwrap_or(if self.bookmark.as_ref().is_some_and(Vec::is_empty) { 0 } else { whole.len() });
        if !whole.is_empty() || self.bookmark.is_none() {
            self.bookmark = whole.get(whole.len().saturating_sub(BOOKMARK_BYTES)..).map(<[u8]>::to_vec);
        }
        whole.get(seen..)
    }
}

pub fn is_main(record: &Value) -> bool {
    record["agentId"].as_str().is_none_or(|agent| agent == "main")
}

fn records(lines: &[u8]) -> impl Iterator<Item = Value> {
    let is_relevant = |line: &&[u8]| {
        let end = String::from_utf8_lossy(line.get(line.len().saturating_sub(ORIGIN_BYTES)..).unwrap_or_default());
        !COPIES.iter().any(|copy| line.starts_with(copy)) || RELEVANT_ORIGINS.iter().any(|origin| end.contains(origin))
    };
    lines.split(|byte| *byte == b'\n').filter(is_relevant).filter_map(frames::value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_line_is_read_once_however_the_journal_grows(padding in prop::collection::vec(0..20_000usize, 1..12), steps in prop::collection::vec(1..60_000usize, 0..6)) {
            let journal: String = padding.iter().enumerate().map(|(time, bytes)| format!("{} {time}\n", "x".repeat(*bytes))).collect();
            let (mut cursor, mut read) = (FileCursor { bookmark: Some(Vec::new()), window: MIN_WINDOW }, Vec::new());
            let mut length = 0;
            for step in steps.into_iter().chain([journal.len()]) {
                length = journal.len().min(length + step);
                let tail = |window: u64| &journal.as_bytes()[length.saturating_sub(window as usize)..length];
                read.extend_from_slice(std::iter::repeat_with(|| cursor.new_lines(tail(cursor.window))).flatten().next().unwrap());
            }
            prop_assert!(read == journal.as_bytes());
        }
    }
}
