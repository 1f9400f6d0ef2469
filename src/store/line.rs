//! The journal's format: a JSON object a line, whose last field is a checksum of all before it. The first line opens
//! with the format's version.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use crate::model::Record;

pub(super) const FORMAT: u64 = 1;

const SUM_FIELD: &[u8] = br#","sum":""#;
/// The field, sixteen hex digits, a quote and a brace.
const SEAL_LEN: usize = SUM_FIELD.len() + 18;

/// A fast hash that is part of the format. Each step is one-to-one, so a change within one word always shows.
pub(super) fn checksum(bytes: &[u8]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let step = |sum: u64, word: u64| {
        let product = (sum ^ word).wrapping_mul(ODD);
        product ^ (product >> 32)
    };
    let (words, rest) = bytes.as_chunks();
    let sum = words.iter().fold(ODD, |sum, word| step(sum, u64::from_le_bytes(*word)));
    let rest = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    step(step(sum, rest), bytes.len() as u64)
}

/// Appends `object`, which has at least one field, to `out` as a line.
pub(super) fn seal(object: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    serde_json::to_writer(&mut *out, object).inspect_err(|_| out.truncate(start))?;
    out.pop();
    let sum = checksum(&out[start..]);
    out.extend(SUM_FIELD);
    writeln!(out, "{sum:016x}\"}}")
}

/// Whether a line, less its newline, is as it was written.
pub(super) fn is_intact(line: &[u8]) -> bool {
    line.split_last_chunk().is_some_and(|(body, seal)| stated_sum(seal) == Some(checksum(body)))
}

fn stated_sum(seal: &[u8; SEAL_LEN]) -> Option<u64> {
    let digits = seal.strip_prefix(SUM_FIELD)?.strip_suffix(b"\"}")?;
    digits.iter().try_fold(0, |sum, digit| Some(sum << 4 | b"0123456789abcdef".iter().position(|d| d == digit)? as u64))
}

/// A journal's first line.
pub(super) fn heading(record: &Record) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Heading<'a> {
        format: u64,
        #[serde(flatten)]
        record: &'a Record,
    }
    let mut line = Vec::new();
    seal(&Heading { format: FORMAT, record }, &mut line)?;
    Ok(line)
}

/// The version that a journal states. Every later format must open the same way.
pub(super) fn format_of(journal: &File) -> io::Result<Option<u64>> {
    let mut start = [0; 32];
    journal.read_at(&mut start, 0)?;
    Ok(start.strip_prefix(br#"{"format":"#).and_then(leading_number))
}

fn leading_number(bytes: &[u8]) -> Option<u64> {
    str::from_utf8(bytes.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
}

/// The end of one line of one journal, by which a cache says how far it goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub end: u64,
    /// A hash of the bytes before `end`, which for an intact line are its checksum.
    pub seal: u64,
}

impl Mark {
    pub fn at(journal: &File, end: u64) -> io::Result<Self> {
        let mut seal = [0; SEAL_LEN + 1];
        journal.read_exact_at(&mut seal, end.saturating_sub(SEAL_LEN as u64 + 1))?;
        Ok(Self { end, seal: checksum(&seal) })
    }

    pub fn is_in(self, journal: &File) -> bool {
        Self::at(journal, self.end).is_ok_and(|found| found == self)
    }
}

pub(super) struct Line {
    pub offset: u64,
    /// Without the newline.
    bytes: Vec<u8>,
}

impl Line {
    /// Where the next line starts.
    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64 + 1
    }

    pub fn record(&self) -> Option<Record> {
        is_intact(&self.bytes).then(|| serde_json::from_slice(&self.bytes).ok())?
    }

    /// The record's number, at less cost than the record.
    pub fn seq(&self) -> Option<u64> {
        match self.bytes.strip_prefix(br#"{"seq":"#) {
            Some(rest) => leading_number(rest).filter(|_| is_intact(&self.bytes)),
            None => self.record().map(|record| record.seq),
        }
    }
}

/// The lines in a range of a file. A last line without its newline counts only if it is intact all the same.
pub(super) struct Lines<F> {
    reader: BufReader<Range<F>>,
    offset: u64,
}

struct Range<F> {
    file: F,
    from: u64,
    to: u64,
}

impl<F: std::borrow::Borrow<File>> Lines<F> {
    pub fn new(file: F, from: u64, to: u64) -> Self {
        Self { reader: BufReader::new(Range { file, from, to }), offset: from }
    }

    /// The end of the last line returned.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn read(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        self.reader.read_until(b'\n', &mut bytes)?;
        if bytes.pop_if(|last| *last == b'\n').is_none() && !is_intact(&bytes) {
            return Ok(None);
        }
        let line = Line { offset: self.offset, bytes };
        self.offset = line.end();
        Ok(Some(line))
    }
}

impl<F: std::borrow::Borrow<File>> Read for Range<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.to.saturating_sub(self.from).min(buffer.len() as u64) as usize;
        let read = if wanted == 0 { 0 } else { self.file.borrow().read_at(&mut buffer[..wanted], self.from)? };
        self.from += read as u64;
        Ok(read)
    }
}
