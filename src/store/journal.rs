//! Reading a session: its state, from the snapshot and the lines after it, and any earlier record by its label.

use std::cell::Cell;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::SessionDir;
use super::files::cannot;
use super::home::{INDEX, SNAPSHOT};
use super::index::{self, Index, Offsets};
use super::line::{self, Content, FORMAT, Lines};
use super::snapshot::{Modified, Snapshot, Unusable};
use crate::model::{Code, Damage, Failure, Fold, Label, Record, head};

/// A journal as it was when opened. Reading takes no lock and changes nothing, and is safe beside a writer.
pub struct Journal {
    pub(super) dir: SessionDir,
    pub(super) file: File,
    /// The end of the last whole line.
    pub(super) end: u64,
    /// The last intact record's number.
    pub(super) seq: u64,
    /// `None` if `recent` goes back to the first line.
    pub(super) index: Option<Index>,
    /// The labels since the snapshot.
    pub(super) recent: Offsets,
    /// A lookup found the index wrong.
    pub(super) misled: Cell<bool>,
}

/// A journal just opened, with what a writer must go on to mend.
pub(super) struct Opened<F> {
    pub journal: Journal,
    pub state: F,
    /// Where the snapshot ends, and the number of its last record. Zeros without one.
    pub saved: (u64, u64),
    /// The file's length. Past `journal.end` is a torn line; short of it, the last newline is missing.
    pub len: u64,
}

impl Journal {
    /// Everything in the state is on disk by the time this returns.
    pub fn open<F: Fold>(dir: &SessionDir) -> Result<(Self, F), Failure> {
        let Opened { journal, mut state, len, .. } = Opened::<F>::load(dir, false)?;
        // With a writer about, half a line is only one that is being written.
        let abandoned = || dir.life_holder().is_none() && journal.file.metadata().is_ok_and(|now| now.len() == len);
        if len > journal.end && abandoned() {
            state.damaged(Damage::TornTail { bytes: len - journal.end });
        }
        Ok((journal, state))
    }

    /// The number of the last record.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The latest record with this label. A damaged index makes this slow, never wrong.
    pub fn find(&self, label: &Label) -> Result<Option<Record>, Failure> {
        if let Ok(found) = self.look_up(label) {
            return Ok(found);
        }
        self.misled.set(true);
        let mut latest = None;
        let keep = |_, record: Record| {
            if record.labels().contains(label) {
                latest = Some(record);
            }
        };
        self.scan(keep).map_err(cannot("read", &self.dir.journal()))?;
        Ok(latest)
    }

    fn look_up(&self, label: &Label) -> io::Result<Option<Record>> {
        let hash = index::hash(label);
        let offset = match (self.recent.get(&hash), &self.index) {
            (None, Some(index)) => index.get(hash)?,
            (recent, _) => recent.copied(),
        };
        let Some(offset) = offset else { return Ok(None) };
        let record = Lines::new(&self.file, offset, self.end).read()?.and_then(|line| line.record());
        record.filter(|record| record.labels().contains(label)).map(Some).ok_or(ErrorKind::InvalidData.into())
    }

    /// Visits every intact record, with its offset.
    pub(super) fn scan(&self, mut visit: impl FnMut(u64, Record)) -> io::Result<()> {
        let (mut lines, mut seq) = (Lines::new(&self.file, 0, self.end), 0);
        while let Some(line) = lines.read()? {
            if let Some(record) = line.record().filter(|record| record.seq > seq) {
                seq = record.seq;
                visit(line.offset, record);
            }
        }
        Ok(())
    }

    /// Folds the lines from `self.end` to `len` into `state`.
    fn replay(&mut self, state: &mut impl Fold, len: u64) -> Result<(), Failure> {
        let (path, mut lines) = (self.dir.journal(), Lines::new(&self.file, self.end, len));
        while let Some(line) = lines.read().map_err(cannot("read", &path))? {
            // A line that was copied or moved is as wrong as one that was changed.
            match line.content() {
                Content::Needs(feature) => return Err(lacking(&path, &feature)),
                Content::Skippable { seq } if seq > self.seq => {
                    self.seq = seq;
                    state.skipped(seq);
                }
                Content::Known(record) if record.seq > self.seq => {
                    self.seq = record.seq;
                    self.recent.extend(index::entries(&record, line.offset));
                    state.apply(&record);
                }
                _ => state.damaged(Damage::Garbled { offset: line.offset }),
            }
        }
        self.end = lines.offset();
        Ok(())
    }
}

impl<F: Fold> Opened<F> {
    pub fn load(dir: &SessionDir, writable: bool) -> Result<Self, Failure> {
        let path = dir.journal();
        let unreadable = cannot("read", &path);
        let file = open_file(dir, writable)?;
        // In the reverse of the order in which a writer changes them, so that each reaches as far as the one before.
        let snapshot = Snapshot::<F>::load(&dir.path().join(SNAPSHOT));
        let index = snapshot.is_ok().then(|| Index::open(&dir.path().join(INDEX), writable).ok()).flatten();
        let metadata = file.metadata().map_err(&unreadable)?;
        let caches = snapshot.and_then(|snapshot| check(snapshot, index, &file, &metadata));

        let mut journal = Journal {
            dir: dir.clone(),
            file,
            end: 0,
            seq: 0,
            index: None,
            recent: Offsets::new(),
            misled: false.into(),
        };
        let (mut state, saved, unusable) = match caches {
            Ok((Snapshot { mark, seq, state, .. }, index)) => {
                (journal.end, journal.seq, journal.index) = (mark.end, seq, Some(index));
                (state, (mark.end, seq), None)
            }
            Err(unusable) => {
                let line = Lines::new(&journal.file, 0, metadata.len()).read().map_err(&unreadable)?;
                let (end, record) = match line.map(|line| (line.end(), line.content())) {
                    Some((end, Content::Known(record))) => (end, record),
                    Some((_, Content::Needs(feature))) => return Err(lacking(&path, &feature)),
                    _ => return Err(headless(dir)),
                };
                (journal.end, journal.seq) = (end, record.seq);
                journal.recent.extend(index::entries(&record, 0));
                (F::begin(&record).ok_or_else(|| headless(dir))?, (0, 0), Some(unusable))
            }
        };
        if metadata.len() > saved.0 {
            journal.replay(&mut state, metadata.len())?;
            settle(&journal.file).map_err(cannot("sync", &path))?;
        }
        // The caches of a session that is being removed vanish under its readers.
        if let Some(Unusable::Damaged(file)) = unusable.filter(|_| dir.exists()) {
            state.damaged(Damage::Cache { file: file.to_owned() });
        }
        Ok(Self { journal, state, saved, len: metadata.len() })
    }
}

/// Passes the caches if both are of this journal as it now is.
fn check<F>(
    snapshot: Snapshot<F>,
    index: Option<Index>,
    journal: &File,
    metadata: &Metadata,
) -> Result<(Snapshot<F>, Index), Unusable> {
    let mark = snapshot.mark;
    if !mark.is_in(journal) {
        return Err(Unusable::Damaged(SNAPSHOT));
    }
    let index = index.filter(|index| index.mark == mark || index.mark.end > mark.end && index.mark.is_in(journal));
    let index = index.ok_or(Unusable::Damaged(INDEX))?;
    // Written to, yet no longer: someone else has been at it, and only reading it all can show what they did.
    if metadata.len() == mark.end && Modified::of(metadata) != snapshot.modified {
        return Err(Unusable::Absent);
    }
    Ok((snapshot, index))
}

/// Opens a journal of a format that this release knows.
pub(super) fn open_file(dir: &SessionDir, writable: bool) -> Result<File, Failure> {
    let path = dir.journal();
    let open = || File::options().read(true).write(writable).open(&path);
    let file = match open() {
        Err(error) if error.kind() == ErrorKind::NotFound && !dir.exists() => {
            return Err(Failure::new(Code::UnknownSession, format!("there is no session named {}", dir.name())));
        }
        // It may have been created since the first try.
        file => file.or_else(|_| open()).map_err(cannot("open", &path))?,
    };
    match line::format_of(&file).map_err(cannot("read", &path))? {
        Some(1..=FORMAT) => Ok(file),
        Some(format) if format > FORMAT => {
            Err(too_new(format!("{} is in format {format}, and this release knows up to {FORMAT}", path.display())))
        }
        _ => Err(headless(dir)),
    }
}

pub(super) fn lacking(journal: &Path, feature: &str) -> Failure {
    too_new(format!("{} needs the feature {:?}, which this release lacks", journal.display(), head(feature, 100)))
}

fn too_new(message: String) -> Failure {
    Failure::new(Code::VersionMismatch, message).with_hint("Use the later sidecall that wrote it")
}

/// Puts on disk what a writer may have written and not yet synced, so that nobody hears of it first.
pub(super) fn settle(journal: &File) -> io::Result<()> {
    match journal.sync_data() {
        Err(error) if matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput) => Ok(()),
        synced => synced,
    }
}

fn headless(dir: &SessionDir) -> Failure {
    let message = format!("{} is damaged: its first line, which creates the session, is lost", dir.journal().display());
    let hint = format!("Restore it from a backup, or delete the session: sidecall rm {}", dir.name());
    Failure::new(Code::StorageFailed, message).with_hint(hint)
}
