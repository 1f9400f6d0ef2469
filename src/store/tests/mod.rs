//! The store's tests, and a session whose state is no more than a list of what it was told.

mod damage;
mod home;
mod journal;
mod locks;

use std::path::PathBuf;

use proptest::test_runner::Config;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Batch, Home, Journal, JournalCursor, Lock, SessionDir, Writer};
use crate::model::{Damage, Entry, Fold, Label, Record, Ticket, Timestamp};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Seen {
    seqs: Vec<u64>,
    damage: Vec<Damage>,
}

impl Fold for Seen {
    fn begin(first: &Record) -> Option<Self> {
        (first.entry == Entry::Reopened).then(|| Self { seqs: vec![first.seq], damage: Vec::new() })
    }

    fn apply(&mut self, record: &Record) {
        self.seqs.push(record.seq);
    }

    fn skipped(&mut self, seq: u64) {
        self.seqs.push(seq);
    }

    fn damaged(&mut self, damage: Damage) {
        self.damage.push(damage);
    }
}

fn record(seq: u64, entry: Entry) -> Record {
    Record { seq, at: Timestamp(seq), turn: None, entry }
}

fn first() -> Record {
    record(1, Entry::Reopened)
}

/// A record that carries `label(name)`.
fn labelled(seq: u64, name: u64) -> Record {
    record(seq, Entry::Called { ticket: Ticket { call: name.to_string(), key: None, fingerprint: None } })
}

fn label(name: u64) -> Label {
    Label::Call(name.to_string())
}

fn seeded(cases: u32) -> Config {
    Config { cases, ..crate::model::seeded() }
}

fn session_in(folder: &TempDir, name: &str) -> SessionDir {
    Home::at(folder.path().join("state")).session(&name.parse().unwrap())
}

/// A session with its writer.
struct Fixture {
    dir: SessionDir,
    writer: Writer,
    state: Seen,
    life: Lock,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let dir = session_in(&folder, "a");
        assert!(dir.create(&first()).unwrap());
        let life = dir.lock_life(None).unwrap().unwrap();
        let (writer, state) = Writer::open(&dir, &life).unwrap();
        Self { dir, writer, state, life, _folder: folder }
    }

    fn next_seq(&self) -> u64 {
        self.state.seqs.last().unwrap() + 1
    }

    fn push(&mut self, record: &Record) {
        self.writer.append(record);
        self.state.apply(record);
    }

    fn write(&mut self, names: impl IntoIterator<Item = u64>) {
        names.into_iter().for_each(|name| self.push(&labelled(self.next_seq(), name)));
        self.writer.sync(Batch::Ordinary).unwrap();
    }

    fn checkpoint(&mut self) -> Option<Damage> {
        self.writer.checkpoint(&self.state).unwrap()
    }

    /// As after a crash: nothing is saved first.
    fn reopen(&mut self) {
        (self.writer, self.state) = Writer::open(&self.dir, &self.life).unwrap();
    }

    fn read(&self) -> (Journal, Seen) {
        Journal::open(&self.dir).unwrap()
    }

    fn found(&self, name: u64) -> Option<u64> {
        self.writer.find(&label(name)).unwrap().map(|record| record.seq)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.file(name)).unwrap()
    }

    /// Gives the file a time of its own, which a coarse clock might not.
    fn overwrite(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.file(name), bytes).unwrap();
        std::fs::File::open(self.file(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
}

fn drain(cursor: &mut JournalCursor) -> Vec<Result<u64, Damage>> {
    std::iter::from_fn(|| cursor.read().unwrap()).map(|line| line.map(|record| record.seq)).collect()
}

fn cache(file: &str) -> Damage {
    Damage::Cache { file: file.to_owned() }
}
