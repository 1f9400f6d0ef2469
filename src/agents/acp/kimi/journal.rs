//! Follows a conversation's journal, which is the only place where Kimi tells of failures and of its own turns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::journal_of;
use crate::agents::Outbox;
use crate::agents::json::{owned, word};

const FIRST_WINDOW: u64 = 32 << 10;
/// Room for the largest prompt with its images, which the journal holds three times.
const LAST_WINDOW: u64 = 128 << 20;
/// Enough of a record's end to hold its time, and so to tell it from all others.
const BOOKMARK_BYTES: usize = 200;
/// Records that repeat a whole message, and are not worth parsing.
const COPIES: [&[u8]; 2] = [br#"{"message":"#, br#"{"type":"context.append_message""#];
/// The origins, near a copy's end, for which it is read all the same: a hook's refusal and a task's result.
const TELLING_ORIGINS: [&str; 2] = [r#""origin":{"kind":"hook_result""#, r#""origin":{"kind":"task""#];
const ORIGIN_BYTES: usize = 512;
/// How many looks a subagent's journal gets to catch up, once its parent has recorded its end.
const MAX_LATE_LOOKS: u32 = 16;

pub enum Journal {
    /// Its files are elsewhere, as when it runs in a container.
    OutOfReach,
    /// The index says where a conversation's folder is.
    Sought {
        index: PathBuf,
    },
    Followed(Family),
}

/// The journals of the main agent and of its subagents. A look reads them one after the other.
pub struct Family {
    folder: PathBuf,
    main: Follower,
    subagents: BTreeMap<String, Subagent>,
    /// The subagent whose journal is being read, or `None` for the main one.
    reading: Option<String>,
    /// What this look has found so far.
    found: Vec<Value>,
    /// Where in `found` the subagents' records go: after their start, and so before whatever they led to.
    subagents_at: usize,
    /// A subagent's journal never told how it ended.
    has_gap: bool,
}

struct Subagent {
    follower: Follower,
    /// A subagent can be resumed, so records before this time belong to an earlier turn.
    since: u64,
    is_running: bool,
    /// Counted from when its parent recorded its end.
    late_looks: Option<u32>,
    /// The turn that began it is still open.
    is_awaited: bool,
}

struct Follower {
    /// The last bytes that were taken in. `None` until the end of what came before us has been found.
    bookmark: Option<Vec<u8>>,
    window: u64,
}

impl Journal {
    pub fn within(folder: PathBuf) -> Self {
        let (main, subagents) = (Follower { bookmark: None, window: FIRST_WINDOW }, BTreeMap::new());
        Self::Followed(Family {
            folder,
            main,
            subagents,
            reading: None,
            found: Vec::new(),
            subagents_at: 0,
            has_gap: false,
        })
    }

    pub fn folder(&self) -> Option<&Path> {
        if let Self::Followed(family) = self { Some(&family.folder) } else { None }
    }

    /// Whether a subagent of the open turn may have more to record.
    pub fn awaits_subagents(&self) -> bool {
        matches!(self, Self::Followed(family) if family.subagents.values().any(|subagent| subagent.is_awaited))
    }

    /// Returns whether all that the turn's subagents did has been read.
    pub fn end_turn(&mut self) -> bool {
        let is_whole = !self.awaits_subagents();
        let Self::Followed(family) = self else { return is_whole };
        family.subagents.values_mut().for_each(|subagent| subagent.is_awaited = false);
        !std::mem::take(&mut family.has_gap) && is_whole
    }

    pub fn look(&self, out: &mut Outbox) {
        match self {
            Self::OutOfReach => {}
            Self::Sought { index } => out.read_tail(index.clone(), LAST_WINDOW),
            Self::Followed(family) => {
                let subagent = family.reading.as_deref().and_then(|id| family.subagents.get_key_value(id));
                let (agent, follower) = subagent.map_or(("main", &family.main), |(id, it)| (id, &it.follower));
                out.read_tail(journal_of(&family.folder, agent), follower.window);
            }
        }
    }

    /// The records that are new, or `None` if another read has been asked for.
    pub fn read(&mut self, session: &str, tail: &[u8], out: &mut Outbox) -> Option<Vec<Value>> {
        match self {
            Self::OutOfReach => return Some(Vec::new()),
            Self::Sought { .. } => {
                let entry = records(tail).filter(|entry| entry["sessionId"] == session).last();
                let Some(folder) = entry.and_then(|entry| owned(&entry["sessionDir"])) else {
                    out.log("Kimi's journal is out of reach, so failures and its own turns may go unseen");
                    *self = Self::OutOfReach;
                    return Some(Vec::new());
                };
                *self = Self::within(folder.into());
            }
            Self::Followed(family) => {
                if let Some(found) = family.read(tail) {
                    return Some(found);
                }
            }
        }
        self.look(out);
        None
    }
}

impl Family {
    /// All that the look has found, once the last journal is read.
    fn read(&mut self, tail: &[u8]) -> Option<Vec<Value>> {
        let subagent = self.reading.as_ref().and_then(|id| Some((id.as_str(), self.subagents.get_mut(id)?)));
        let news = match subagent {
            Some((id, subagent)) => subagent.read(id, tail)?,
            None => records(self.main.news(tail)?).collect(),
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
            let Some(looks) = &mut subagent.late_looks else { return true };
            *looks += 1;
            self.has_gap |= subagent.is_running && subagent.is_awaited && *looks >= MAX_LATE_LOOKS;
            subagent.is_running && *looks < MAX_LATE_LOOKS
        });
        self.subagents_at = 0;
        Some(std::mem::take(&mut self.found))
    }

    /// Returns whether `record` begins a subagent.
    fn note_subagent(&mut self, record: &Value) -> bool {
        let Some(id) = owned(&record["subagentId"]).filter(|id| !id.contains(['/', '.'])) else { return false };
        match (word(&record["type"]), self.subagents.get_mut(&id)) {
            ("subagent.spawned" | "subagent.started", Some(known)) => {
                (known.late_looks, known.is_awaited) = (None, true)
            }
            ("subagent.spawned" | "subagent.started", None) => {
                let follower = Follower { bookmark: Some(Vec::new()), window: FIRST_WINDOW };
                let since = record["time"].as_u64().unwrap_or_default();
                self.subagents
                    .insert(id, Subagent { follower, since, is_running: true, late_looks: None, is_awaited: true });
                return true;
            }
            ("subagent.completed" | "subagent.failed" | "subagent.cancelled", Some(known)) => {
                known.late_looks = Some(0)
            }
            _ => {}
        }
        false
    }
}

impl Subagent {
    fn read(&mut self, id: &str, tail: &[u8]) -> Option<Vec<Value>> {
        let is_recent = |record: &Value| record["time"].as_u64().is_some_and(|time| time >= self.since);
        let mut news: Vec<_> = records(self.follower.news(tail)?).filter(is_recent).collect();
        for record in &mut news {
            record["agentId"] = id.into();
            if let kind @ ("turn.prompt" | "turn.ended") = word(&record["type"]) {
                self.is_running = kind == "turn.prompt";
            }
        }
        Some(news)
    }
}

impl Follower {
    /// The whole lines after the bookmark, or `None` if the window had to be widened to reach it.
    fn news<'a>(&mut self, tail: &'a [u8]) -> Option<&'a [u8]> {
        let whole = tail.iter().rposition(|byte| *byte == b'\n').and_then(|end| tail.get(..=end)).unwrap_or_default();
        let seen = match &self.bookmark {
            None if !whole.is_empty() => Some(whole.len()),
            Some(mark) if !mark.is_empty() => (0..=whole.len())
                .rev()
                .find(|end| whole.get(..*end).is_some_and(|it| it.ends_with(b"\n") && it.ends_with(mark))),
            _ => None,
        };
        if seen.is_none() && tail.len() as u64 >= self.window && self.window < LAST_WINDOW {
            self.window *= 8;
            return None;
        }
        self.window = FIRST_WINDOW;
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
    let is_telling = |line: &&[u8]| {
        let end = String::from_utf8_lossy(line.get(line.len().saturating_sub(ORIGIN_BYTES)..).unwrap_or_default());
        !COPIES.iter().any(|copy| line.starts_with(copy)) || TELLING_ORIGINS.iter().any(|origin| end.contains(origin))
    };
    lines.split(|byte| *byte == b'\n').filter(is_telling).filter_map(|line| serde_json::from_slice(line).ok())
}
