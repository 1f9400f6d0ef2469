//! A hash table on disk, from a label to the offset of the latest record that carries it.
//!
//! A head page is followed by a power of two of pages, chosen by a hash's top bits; when one overflows, the table is
//! written anew at twice the size. Each page has a checksum, so that damage is an error and never an absence. The
//! table is synced before the snapshot that relies on it is written, and is trusted no further than that snapshot.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::files;
use super::line::{Mark, checksum};
use crate::model::{Label, Record};

/// One sector, which a disk writes whole.
const PAGE: usize = 512;
/// Pairs of words in a page. The last pair is the page's id and its checksum.
const SLOTS: usize = PAGE / 16 - 1;
/// Room for hundreds of millions of labels.
const MAX_BITS: u64 = 24;

/// Hashes of labels, with their records' offsets.
pub(super) type Offsets = BTreeMap<u64, u64>;

/// Never 0, which marks an empty slot.
pub(super) fn hash(label: &Label) -> u64 {
    checksum(label.to_string().as_bytes()) | 1
}

pub(super) fn entries(record: &Record, offset: u64) -> impl Iterator<Item = (u64, u64)> + use<> {
    record.labels().into_iter().map(move |label| (hash(&label), offset))
}

pub(super) struct Index {
    file: File,
    /// There are two to this power pages.
    bits: u64,
    /// Every label before this point is in the table.
    pub mark: Mark,
}

impl Index {
    pub fn open(path: &Path, writable: bool) -> io::Result<Self> {
        let file = File::options().read(true).write(writable).open(path)?;
        let head = read_page(&file, PageId::HEAD)?;
        match (head.get(&1), head.get(&2), head.get(&3)) {
            (Some(&bits @ 0..=MAX_BITS), Some(&end), Some(&seal)) => Ok(Self { file, bits, mark: Mark { end, seal } }),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    pub fn get(&self, hash: u64) -> io::Result<Option<u64>> {
        Ok(read_page(&self.file, PageId::of(hash, self.bits))?.get(&hash).copied())
    }

    /// Writes a table of `offsets` alone.
    pub fn create(path: &Path, offsets: &Offsets, mark: Mark) -> io::Result<Self> {
        Self::rewrite(path, None, offsets, mark)
    }

    /// Adds `offsets`, which take the table up to `mark`. `InvalidData` means that the table is damaged.
    pub fn extend(&mut self, path: &Path, offsets: &Offsets, mark: Mark) -> io::Result<()> {
        let mut ids: Vec<PageId> = offsets.keys().map(|&hash| PageId::of(hash, self.bits)).collect();
        ids.dedup();
        for id in ids {
            let mut slots = read_page(&self.file, id)?;
            slots.extend(offsets.range(id.hashes()));
            let Some(page) = encode(&slots, id) else {
                *self = Self::rewrite(path, Some(self), offsets, mark)?;
                return Ok(());
            };
            self.file.write_all_at(&page, id.offset())?;
        }
        self.mark = mark;
        self.commit()
    }

    fn rewrite(path: &Path, old: Option<&Self>, offsets: &Offsets, mark: Mark) -> io::Result<Self> {
        let min_bits = (offsets.len() / SLOTS).next_power_of_two().ilog2().into();
        files::replace(path, |file| {
            let mut new = Self { file, bits: old.map_or(0, |old| old.bits + 1).max(min_bits), mark };
            while new.bits <= MAX_BITS {
                if new.fill(old, offsets)? {
                    return new.commit().map(|()| new);
                }
                new.bits += 1;
            }
            Err(ErrorKind::FileTooLarge.into())
        })
    }

    /// Writes every page, with one in memory at a time. False if one overflows.
    fn fill(&self, old: Option<&Self>, offsets: &Offsets) -> io::Result<bool> {
        let mut out = BufWriter::new(&self.file);
        io::Seek::seek(&mut out, io::SeekFrom::Start(PAGE as u64))?;
        for number in 1..=1 << self.bits {
            let id = PageId { number, bits: self.bits };
            let mut slots = match old {
                Some(old) => read_page(&old.file, PageId::of(*id.hashes().start(), old.bits))?,
                None => Offsets::new(),
            };
            slots.retain(|hash, _| id.hashes().contains(hash));
            slots.extend(offsets.range(id.hashes()));
            let Some(page) = encode(&slots, id) else { return Ok(false) };
            out.write_all(&page)?;
        }
        out.flush().map(|()| true)
    }

    fn commit(&self) -> io::Result<()> {
        let head = Offsets::from([(1, self.bits), (2, self.mark.end), (3, self.mark.seal)]);
        self.file.write_all_at(&encode(&head, PageId::HEAD).ok_or(ErrorKind::InvalidInput)?, 0)?;
        self.file.sync_data()
    }
}

/// A page's number, from 1, in a table of some size.
#[derive(Clone, Copy, PartialEq, Eq)]
struct PageId {
    number: u64,
    bits: u64,
}

impl PageId {
    const HEAD: Self = Self { number: 0, bits: 0 };

    fn of(hash: u64, bits: u64) -> Self {
        Self { number: hash.unbounded_shr(64 - bits as u32) + 1, bits }
    }

    fn hashes(self) -> std::ops::RangeInclusive<u64> {
        let first = (self.number - 1).unbounded_shl(64 - self.bits as u32);
        first..=first | u64::MAX >> self.bits
    }

    fn offset(self) -> u64 {
        self.number * PAGE as u64
    }
}

/// `None` if the slots do not fit.
fn encode(slots: &Offsets, id: PageId) -> Option<Vec<u8>> {
    if slots.len() > SLOTS {
        return None;
    }
    let mut page = Vec::with_capacity(PAGE);
    for (hash, offset) in slots {
        page.extend_from_slice(&hash.to_le_bytes());
        page.extend_from_slice(&offset.to_le_bytes());
    }
    page.resize(SLOTS * 16, 0);
    page.extend_from_slice(&(id.number << 8 | id.bits).to_le_bytes());
    page.extend_from_slice(&checksum(&page).to_le_bytes());
    Some(page)
}

fn read_page(file: &File, id: PageId) -> io::Result<Offsets> {
    let mut page = [0; PAGE];
    file.read_exact_at(&mut page, id.offset()).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
    let pairs = page.as_chunks().0.as_chunks().0.iter().take(SLOTS);
    let slots = pairs.map(|&[hash, offset]| (u64::from_le_bytes(hash), u64::from_le_bytes(offset)));
    let slots: Offsets = slots.take_while(|&(hash, _)| hash != 0).collect();
    // Only what was written for this very page encodes to the same bytes.
    if encode(&slots, id).is_some_and(|encoded| encoded == page) {
        Ok(slots)
    } else {
        Err(ErrorKind::InvalidData.into())
    }
}
