//! Cuts a byte stream into lines, in bounded memory.

use std::io::{self, BufRead, Read};

/// As much as a pipe holds, so that one read drains it.
const CHUNK: usize = 64 << 10;
/// The first read is small: most streams carry one short line, and untouched memory is free.
const FIRST_CHUNK: usize = 4 << 10;

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    /// Without its newline.
    Whole(&'a [u8]),
    /// A line passed the limit. It is reported once, and the rest of it is skipped.
    TooLong,
}

#[derive(Debug)]
pub struct Lines {
    /// All of it is initialised; `start..end` is what has been read and not yet taken.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// How many bytes after `start` are known to hold no newline.
    searched: usize,
    limit: usize,
    skipping: bool,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { buffer: Vec::new(), start: 0, end: 0, searched: 0, limit, skipping: false }
    }

    /// Reads once. Zero is the end of the stream.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<usize> {
        let was_full = self.end == self.buffer.len();
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.is_empty() {
            self.buffer.resize(FIRST_CHUNK, 0);
        } else if was_full || self.buffer.len() > self.end + 2 * CHUNK {
            self.buffer.resize(self.end + CHUNK, 0);
        }
        let read = source.read(self.buffer.get_mut(self.end..).unwrap_or_default())?;
        self.end += read;
        Ok(read)
    }

    /// The next line that has been read whole.
    pub fn next_line(&mut self) -> Option<Line<'_>> {
        loop {
            let mut unsearched = self.buffer.get(self.start + self.searched..self.end)?;
            let length = self.searched + unsearched.skip_until(b'\n').ok()?;
            let line = self.start..self.start + length;
            if length == 0 || self.buffer.get(line.end - 1) != Some(&b'\n') {
                self.searched = length;
                if !self.skipping && length <= self.limit {
                    return None;
                }
                (self.start, self.searched) = (self.end, 0);
                return (!std::mem::replace(&mut self.skipping, true)).then_some(Line::TooLong);
            }
            (self.start, self.searched) = (line.end, 0);
            if !std::mem::take(&mut self.skipping) {
                let whole = self.buffer.get(line.start..line.end - 1)?;
                return Some(if whole.len() > self.limit { Line::TooLong } else { Line::Whole(whole) });
            }
        }
    }

    /// What has come of a line that has not ended.
    pub fn unfinished(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).unwrap_or_default()
    }

    /// Gives back the memory that a long line took, if nothing is waiting in it.
    pub fn shrink(&mut self) {
        if self.start == self.end && self.buffer.capacity() > 4 * CHUNK {
            *self = Self { skipping: self.skipping, ..Self::new(self.limit) };
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn lines_are_the_same_however_the_bytes_arrive(
            lines in prop::collection::vec(prop::collection::vec(11u8.., 0..40), 0..20),
            chunk in 1usize..50,
        ) {
            let bytes: Vec<u8> = lines.iter().flat_map(|line| line.iter().copied().chain([b'\n'])).collect();
            let mut reader = Lines::new(30);
            let mut seen = Vec::new();
            for piece in bytes.chunks(chunk) {
                prop_assert_eq!(reader.fill(piece)?, piece.len());
                while let Some(line) = reader.next_line() {
                    seen.push(if let Line::Whole(line) = line { Some(line.to_vec()) } else { None });
                }
            }
            let expected: Vec<_> = lines.into_iter().map(|line| (line.len() <= 30).then_some(line)).collect();
            prop_assert_eq!(seen, expected);
        }
    }

    #[test]
    fn an_endless_line_takes_bounded_memory() {
        let mut reader = Lines::new(100_000);
        let mut reports = 0;
        for _ in 0..100 {
            assert!(reader.fill(io::repeat(b'x')).unwrap() > 0);
            reports += usize::from(reader.next_line() == Some(Line::TooLong));
            assert!(reader.buffer.len() <= 100_000 + CHUNK);
        }
        assert_eq!(reports, 1);
    }
}
