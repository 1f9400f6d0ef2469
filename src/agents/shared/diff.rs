//! Shows a change to a file as a unified diff.

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices_deadline, group_diff_ops};

const CONTEXT_LINES: usize = 3;
/// A comparison of huge files gives up after this time, and shows the rest as replaced.
const TIMEOUT: Duration = Duration::from_millis(100);

/// A comparison takes some 100 bytes a line. Past this many, all from the first change to the last is one hunk.
const MAX_LINES: usize = 200_000;

/// `old` is `None` for a new file. Every changed line is shown, so the diff can stand as a preview.
pub fn unified(path: &str, old: Option<&str>, new: &str) -> String {
    let mut diff = format!("--- {}\n+++ {path}\n", if old.is_some() { path } else { "/dev/null" });
    let old = old.unwrap_or_default();
    if lines(old).chain(lines(new)).nth(MAX_LINES).is_some() {
        write_one_hunk(&mut diff, old, new);
    } else {
        write_hunks(&mut diff, old, new);
    }
    diff
}

/// The diff that deletes a file whose content is `old`.
pub fn deletion(path: &str, old: &str) -> String {
    unified(path, Some(old), "").replacen(&format!("\n+++ {path}\n"), "\n+++ /dev/null\n", 1)
}

/// `similar` would also end a line at a lone carriage return, and leave a count of 1 out of a hunk's header.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}

fn write_hunks(diff: &mut String, old: &str, new: &str) {
    let [old, new] = [old, new].map(|text| lines(text).collect::<Vec<_>>());
    for hunk in group_diff_ops(compare(&old, &new), CONTEXT_LINES) {
        let [from, to] = [DiffOp::old_range, DiffOp::new_range]
            .map(|side| span(hunk.first().map_or(0, |op| side(op).start), hunk.iter().map(|op| side(op).len()).sum()));
        let _ = writeln!(diff, "@@ -{from} +{to} @@");
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            write_line(diff, change.tag(), change.value());
        }
    }
}

/// Takes no memory beside the diff itself.
fn write_one_hunk(diff: &mut String, old: &str, new: &str) {
    let same_length = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = lines(old).zip(lines(new)).map_while(same_length).sum();
    let skipped = lines(&old[..start]).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end: usize = lines(old).rev().zip(lines(new).rev()).map_while(same_length).sum();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    if old != new {
        let [from, to] = [old, new].map(|text| span(skipped, lines(text).count()));
        let _ = writeln!(diff, "@@ -{from} +{to} @@");
        lines(old).for_each(|line| write_line(diff, ChangeTag::Delete, line));
        lines(new).for_each(|line| write_line(diff, ChangeTag::Insert, line));
    }
}

fn write_line(diff: &mut String, tag: ChangeTag, line: &str) {
    let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
    let _ = write!(diff, "{tag}{line}{end}");
}

fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + TIMEOUT))
}

/// One side of a hunk's header, as `FIRST_LINE,COUNT`. An empty side names the line before it.
fn span(lines_before: usize, count: usize) -> String {
    format!("{},{count}", lines_before + usize::from(count > 0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use similar::Change;

    use super::*;
    use crate::model::seeded;

    /// Does as `patch` would, and checks each line that the hunks say the old text has.
    fn patched(old: &str, hunks: &str) -> String {
        let (mut old, mut new) = (lines(old).enumerate().peekable(), String::new());
        let mut hunks = lines(hunks).peekable();
        while let Some(line) = hunks.next() {
            let line =
                if hunks.next_if(|next| next.starts_with('\\')).is_some() { &line[..line.len() - 1] } else { line };
            match line.split_at(1) {
                ("@", header) => {
                    let numbers: Vec<usize> =
                        header.split([' ', '-', ',']).filter_map(|word| word.parse().ok()).collect();
                    let first = numbers[0] - usize::from(numbers[1] > 0);
                    new.extend(std::iter::from_fn(|| Some(old.next_if(|(at, _)| *at < first)?.1)));
                }
                ("+", added) => new += added,
                (tag, text) => {
                    assert_eq!(old.next().unwrap().1, text);
                    new += if tag == " " { text } else { "" };
                }
            }
        }
        new + &old.map(|(_, line)| line).collect::<String>()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_hunks_turn_the_old_text_into_the_new(old in "[aé\n\n\r]{0,40}", middle in "[aé\n]{0,6}", at in 0..40usize, gone in 0..6usize) {
            let new: String = old.chars().take(at).chain(middle.chars()).chain(old.chars().skip(at + gone)).collect();
            for write in [write_hunks, write_one_hunk] {
                let mut hunks = String::new();
                write(&mut hunks, &old, &new);
                prop_assert_eq!(&patched(&old, &hunks), &new, "{}", hunks);
            }
        }
    }

    #[test]
    fn a_small_change_to_a_huge_file_stays_small() {
        let half = "\n".repeat(MAX_LINES);
        let diff = unified("f", Some(&format!("{half}a\n{half}")), &format!("{half}b\n{half}"));
        assert_eq!(diff, "--- f\n+++ f\n@@ -200001,1 +200001,1 @@\n-a\n+b\n");
    }

    #[test]
    fn changes_far_apart_get_a_hunk_each() {
        let old: String = (1..=20).map(|n| format!("{n}\n")).collect();
        let new = old.replacen("2\n", "two\n", 1).replace("19\n", "");
        let hunks = "@@ -1,5 +1,5 @@\n 1\n-2\n+two\n 3\n 4\n 5\n@@ -16,5 +16,4 @@\n 16\n 17\n 18\n-19\n 20\n";
        assert_eq!(unified("f", Some(&old), &new), format!("--- f\n+++ f\n{hunks}"));
    }

    #[test]
    fn a_new_file_is_shown_whole() {
        let diff = "--- /dev/null\n+++ f\n@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n";
        assert_eq!(unified("f", None, "a\nb"), diff);
    }

    #[test]
    fn the_script_holds_both_texts_at_any_size() {
        for size in [0, 5, 1_500] {
            let texts = [3, 7].map(|step| (0..size).map(|n| (n * step % 11).to_string()).collect::<Vec<_>>());
            let [old, new] = texts.each_ref().map(|text| text.iter().map(String::as_str).collect::<Vec<_>>());
            let ops = compare(&old, &new);
            let script: Vec<_> = ops.iter().flat_map(|op| op.iter_changes(&old, &new)).collect();
            let side =
                |without| script.iter().filter(|line| line.tag() != without).map(Change::value).collect::<Vec<_>>();
            assert_eq!((side(ChangeTag::Insert), side(ChangeTag::Delete)), (old, new));
        }
    }
}
