//! Follows a conversation's journal, which is the only place where Kimi tells of failures and of its own turns.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::journal_of;
use crate::agents::Outbox;
use crate::agents::json::owned;

const FIRST_WINDOW: u64 = 32 << 10;
/// Room for the largest prompt with its images, which the journal holds three times.
const LAST_WINDOW: u64 = 128 << 20;
/// Enough of a record's end to hold its time, and so to tell it from all others.
const BOOKMARK_BYTES: usize = 200;
/// Records that repeat a whole message, and are not worth parsing.
const COPIES: [&[u8]; 2] = [br#"{"message":"#, br#"{"type":"context.append_message""#];

pub enum Journal {
    /// Its files are elsewhere, as when it runs in a container.
    OutOfReach,
    /// The index says where a conversation's folder is.
    Sought {
        index: PathBuf,
    },
    Followed(Follower),
}

pub struct Follower {
    folder: PathBuf,
    /// The last bytes that were taken in. `None` until the end of what came before us has been found.
    bookmark: Option<Vec<u8>>,
    window: u64,
}

impl Journal {
    pub fn within(folder: PathBuf) -> Self {
        Self::Followed(Follower { folder, bookmark: None, window: FIRST_WINDOW })
    }

    pub fn folder(&self) -> Option<&Path> {
        if let Self::Followed(follower) = self { Some(&follower.folder) } else { None }
    }

    pub fn look(&self, out: &mut Outbox) {
        match self {
            Self::OutOfReach => {}
            Self::Sought { index } => out.read_tail(index.clone(), LAST_WINDOW),
            Self::Followed(follower) => out.read_tail(journal_of(&follower.folder, "main"), follower.window),
        }
    }

    /// The records that are new, or `None` if another look has been asked for.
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
            Self::Followed(follower) => {
                if let Some(news) = follower.news(tail) {
                    return Some(records(news).collect());
                }
            }
        }
        self.look(out);
        None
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

pub fn records(lines: &[u8]) -> impl Iterator<Item = Value> {
    let telling = lines.split(|byte| *byte == b'\n').filter(|line| !COPIES.iter().any(|copy| line.starts_with(copy)));
    telling.filter_map(|line| serde_json::from_slice(line).ok())
}
