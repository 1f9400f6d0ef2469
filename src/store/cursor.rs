//! Reading a journal's records in order from any point, and following it as it grows.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::files::cannot;
use super::home::SessionDir;
use super::journal::{missing_feature, open_file, sync_before_reading};
use super::line::{Content, LineReader};
use crate::model::{Damage, Failure, Record};

/// A place in a journal. It shows only whole lines, and only once they are on disk.
pub struct JournalCursor {
    path: PathBuf,
    file: Arc<File>,
    lines: LineReader<Arc<File>>,
    /// Records up to this number have been shown, or are not wanted.
    after: u64,
    /// The number of the last line passed, counting a garbled one as one record.
    passed: u64,
}

impl JournalCursor {
    /// Starts at the first record whose `seq` is above `after`.
    pub fn open(dir: &SessionDir, after: u64) -> Result<Self, Failure> {
        let file = Arc::new(open_file(dir, false)?);
        let lines = LineReader::new(file.clone(), 0, 0);
        let mut cursor = Self { path: dir.journal(), file, lines, after, passed: 0 };
        cursor.refresh()?;
        Ok(cursor)
    }

    /// The next record or garbled line, of those that were there at the opening or the last `refresh`.
    pub fn read(&mut self) -> Result<Option<Result<Record, Damage>>, Failure> {
        while let Some(line) = self.lines.read().map_err(cannot("read", &self.path))? {
            self.passed = line.seq().unwrap_or(self.passed.saturating_add(1));
            if self.passed <= self.after {
                continue;
            }
            match line.content() {
                Content::Known(record) => {
                    self.after = record.seq;
                    return Ok(Some(Ok(record)));
                }
                Content::Skippable { .. } => {}
                Content::Needs(feature) => return Err(missing_feature(&self.path, &feature)),
                Content::Garbled => return Ok(Some(Err(Damage::Garbled { offset: line.offset }))),
            }
        }
        Ok(None)
    }

    /// Takes in what has been written since. False once the journal is deleted: what `read` now gives is the last.
    pub fn refresh(&mut self) -> Result<bool, Failure> {
        self.catch_up().map_err(cannot("read", &self.path))
    }

    fn catch_up(&mut self) -> io::Result<bool> {
        let now = self.file.metadata()?;
        let mut offset = self.lines.offset();
        // Shorter than what was read, a missing newline aside: a batch failed and was erased.
        if offset == 0 || now.len() + 1 < offset {
            (offset, self.passed) = search(&self.file, self.after, now.len())?;
        }
        if now.len() > offset {
            sync_before_reading(&self.file)?;
        }
        self.lines = LineReader::new(self.file.clone(), offset, now.len());
        Ok(now.nlink() > 0)
    }
}

/// Bisects for a line not far before the first record above `after`. Returns its offset, and the number before it.
fn search(file: &File, after: u64, len: u64) -> io::Result<(u64, u64)> {
    const NEAR_ENOUGH: u64 = 4096;
    let (mut low, mut seq_at_low, mut high) = (0, 0, if after == 0 { 0 } else { len });
    while high.saturating_sub(low) > NEAR_ENOUGH {
        let middle = low.midpoint(high);
        // What is left of the line that `middle` falls in is passed over like a garbled one.
        let mut lines = LineReader::new(file, middle, high);
        let next = loop {
            let Some(line) = lines.read()? else { break None };
            if let Some(seq) = line.seq() {
                break Some((line.end(), seq));
            }
        };
        match next {
            Some((end, seq)) if seq <= after => (low, seq_at_low) = (end, seq),
            _ => high = middle,
        }
    }
    Ok((low, seq_at_low))
}
