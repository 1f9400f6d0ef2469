//! Torn, garbled, lost and foreign files.

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::model::Code;

const JOURNAL: &str = "journal.jsonl";
const SNAPSHOT: &str = "snapshot.json";
const INDEX: &str = "index";
const LABELS: u64 = 80;

/// Record `name + 2` has label `name`, and the caches are up to date.
fn saved_session() -> Fixture {
    let mut session = Fixture::new();
    session.write(0..LABELS);
    session.checkpoint();
    session
}

fn assert_whole(session: &Fixture) {
    assert_eq!(session.state.seqs, Vec::from_iter(1..=LABELS + 1));
    (0..LABELS).for_each(|name| assert_eq!(session.found(name), Some(name + 2)));
}

#[derive(Debug, Clone)]
enum Harm {
    Cut(Index),
    Flip(Index, u8),
    Zero(Index, usize),
}

impl Harm {
    fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            any::<Index>().prop_map(Self::Cut),
            (any::<Index>(), 1..=255u8).prop_map(|(at, bits)| Self::Flip(at, bits)),
            (any::<Index>(), 1..1500usize).prop_map(|(at, len)| Self::Zero(at, len)),
        ]
    }

    fn done_to(&self, bytes: &[u8]) -> Vec<u8> {
        let (mut harmed, all) = (bytes.to_vec(), bytes.len());
        match self {
            Self::Cut(at) => harmed.truncate(at.index(all)),
            Self::Flip(at, bits) => harmed[at.index(all)] ^= bits,
            Self::Zero(at, len) => harmed.iter_mut().skip(at.index(all)).take(*len).for_each(|byte| *byte = 0),
        }
        harmed
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn harm_to_the_journal_is_reported_and_loses_no_intact_line(harm in Harm::any()) {
        let mut session = saved_session();
        let whole = session.bytes(JOURNAL);
        let harmed = harm.done_to(&whole);
        session.overwrite(JOURNAL, &harmed);
        let lines = |bytes: &[u8]| bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect::<Vec<_>>();
        let left = lines(&harmed);
        let intact = (1..=LABELS + 1).zip(lines(&whole)).filter(|(_, line)| left.contains(line));
        let intact: Vec<u64> = intact.map(|(seq, _)| seq).collect();
        if intact.first() != Some(&1) {
            prop_assert!(Writer::open::<Seen>(&session.dir, &session.life).is_err());
            prop_assert_eq!(session.bytes(JOURNAL), harmed);
            return Ok(());
        }

        prop_assert_eq!(&session.read().1.seqs, &intact);
        let shown = drain(&mut JournalCursor::open(&session.dir, 0).unwrap());
        prop_assert_eq!(&shown.into_iter().flatten().collect::<Vec<_>>(), &intact);
        session.reopen();
        prop_assert_eq!(&session.state.seqs, &intact);
        prop_assert!(!session.state.damage.is_empty());
        session.write([LABELS]);
        session.checkpoint();
        session.reopen();
        prop_assert_eq!(session.found(LABELS), intact.last().map(|seq| seq + 1));
        for name in 0..LABELS {
            prop_assert_eq!(session.found(name), Some(name + 2).filter(|seq| intact.contains(seq)));
        }
    }

    #[test]
    fn harm_to_a_cache_is_reported_and_loses_nothing(harm in Harm::any(), file in prop::sample::select(&[SNAPSHOT, INDEX])) {
        let mut session = saved_session();
        let harmed = harm.done_to(&session.bytes(file));
        prop_assume!(harmed != session.bytes(file));
        session.overwrite(file, &harmed);
        session.reopen();
        assert_whole(&session);
        let mut reported = std::mem::take(&mut session.state.damage);
        reported.extend(session.checkpoint());
        prop_assert_eq!(reported, [cache(file)]);

        let (reader, seen) = session.read();
        prop_assert!((0..LABELS).all(|name| reader.find(&label(name)).unwrap().is_some()));
        prop_assert!(seen.damage.is_empty() && reader.recent().is_empty() && !reader.index_is_wrong(), "it is rebuilt");
    }
}

#[test]
fn a_torn_tail_is_dropped_by_the_writer_alone() {
    let session = saved_session();
    let whole = session.bytes(JOURNAL);
    let torn = [&whole[..], br#"{"seq":82,"#].concat();
    session.overwrite(JOURNAL, &torn);
    let Fixture { dir, life, .. } = session;
    drop(life);

    assert_eq!(Journal::open::<Seen>(&dir).unwrap().1.damage, [Damage::TornTail { bytes: 10 }]);
    assert_eq!(std::fs::read(dir.journal()).unwrap(), torn);
    let life = dir.lock_life(None).unwrap().unwrap();
    assert_eq!(Writer::open::<Seen>(&dir, &life).unwrap().1.damage, [Damage::TornTail { bytes: 10 }]);
    assert_eq!(std::fs::read(dir.journal()).unwrap(), whole);
}

#[test]
fn a_record_that_lacks_only_its_newline_is_kept() {
    let mut session = saved_session();
    let whole = session.bytes(JOURNAL);
    session.overwrite(JOURNAL, whole.trim_ascii_end());
    session.reopen();
    assert_whole(&session);
    assert_eq!(session.bytes(JOURNAL), whole);
}

#[test]
fn a_copied_line_is_not_applied_twice() {
    let mut session = saved_session();
    let whole = session.bytes(JOURNAL);
    let second = whole.split_inclusive(|&byte| byte == b'\n').nth(1).unwrap();
    session.overwrite(JOURNAL, &[&whole, second].concat());
    session.reopen();
    assert_whole(&session);
    assert_eq!(session.state.damage, [Damage::Garbled { offset: whole.len() as u64 }]);
}

#[test]
fn a_stale_foreign_or_missing_cache_hides_nothing() {
    let mut early = Fixture::new();
    early.write(0..10);
    early.checkpoint();
    let mut other = Fixture::new();
    other.write(1000..1200);
    other.checkpoint();
    for (file, replacement, reported) in [
        (INDEX, Some(early.bytes(INDEX)), vec![cache(INDEX)]),
        (INDEX, Some(other.bytes(INDEX)), vec![cache(INDEX)]),
        (INDEX, None, vec![cache(INDEX)]),
        (SNAPSHOT, Some(early.bytes(SNAPSHOT)), vec![]),
        (SNAPSHOT, Some(other.bytes(SNAPSHOT)), vec![cache(SNAPSHOT)]),
        (SNAPSHOT, Some(Vec::new()), vec![cache(SNAPSHOT)]),
        (SNAPSHOT, None, vec![]),
    ] {
        let mut session = saved_session();
        match replacement {
            Some(bytes) => session.overwrite(file, &bytes),
            None => std::fs::remove_file(session.file(file)).unwrap(),
        }
        session.reopen();
        assert_whole(&session);
        assert_eq!(session.state.damage, reported, "{file}");
    }
}

#[test]
fn an_empty_headless_or_newer_journal_is_refused_untouched() {
    let session = saved_session();
    let whole = String::from_utf8(session.bytes(JOURNAL)).unwrap();
    for (text, code) in [
        ("", Code::StorageFailed),
        (whole.split_once('\n').unwrap().1, Code::StorageFailed),
        (&(whole.replacen(r#""format":1"#, r#""format":3"#, 1) + "torn"), Code::VersionMismatch),
    ] {
        session.overwrite(JOURNAL, text.as_bytes());
        assert_eq!(Journal::open::<Seen>(&session.dir).err().unwrap().code, code);
        assert_eq!(Writer::open::<Seen>(&session.dir, &session.life).err().unwrap().code, code);
        assert_eq!(JournalCursor::open(&session.dir, 0).err().unwrap().code, code);
        assert_eq!(session.bytes(JOURNAL), text.as_bytes());
    }
    std::fs::remove_file(session.dir.journal()).unwrap();
    assert_eq!(Journal::open::<Seen>(&session.dir).err().unwrap().code, Code::StorageFailed);
    assert!(!session.dir.create(&first()).unwrap(), "it never looks like a new session");
}

#[test]
fn a_journal_replaced_under_its_writer_takes_no_more_records() {
    let mut session = saved_session();
    session.overwrite("edited", &session.bytes(JOURNAL));
    std::fs::rename(session.file("edited"), session.dir.journal()).unwrap();
    session.push(&labelled(100, 100));
    assert!(session.writer.sync(Batch::Essential).unwrap_err().erased);
}

#[test]
fn a_line_garbled_under_its_writer_is_reported_at_the_next_opening() {
    let mut session = saved_session();
    let garbled = String::from_utf8(session.bytes(JOURNAL)).unwrap().replacen("called", "CALLED", 1);
    session.overwrite(JOURNAL, garbled.as_bytes());
    session.write([LABELS]);
    session.checkpoint();
    assert_eq!(session.read().1.damage, [Damage::Garbled { offset: garbled.find('\n').unwrap() as u64 + 1 }]);
}
