//! Shows a change to a file as a unified diff.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline, group_diff_ops};

const CONTEXT_LINES: usize = 3;
/// A comparison of huge files gives up after this time, and shows the rest as replaced.
const TIMEOUT: Duration = Duration::from_millis(100);

/// `old` is `None` for a new file. Every changed line is shown, so the diff can stand as a preview.
pub fn unified(path: &str, old: Option<&str>, new: &str) -> String {
    let mut diff = format!("--- {}\n+++ {path}\n", if old.is_some() { path } else { "/dev/null" });
    // `similar` would also end a line at a lone carriage return, and leave a count of 1 out of a hunk's header.
    let [old, new] = [old.unwrap_or_default(), new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for hunk in group_diff_ops(compare(&old, &new), CONTEXT_LINES) {
        let _ = writeln!(diff, "@@ -{} +{} @@", span(&hunk, DiffOp::old_range), span(&hunk, DiffOp::new_range));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            let end = if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(diff, "{}{}{end}", change.tag(), change.value());
        }
    }
    diff
}

/// The diff that deletes a file whose content is `old`.
pub fn deletion(path: &str, old: &str) -> String {
    unified(path, Some(old), "").replacen(&format!("\n+++ {path}\n"), "\n+++ /dev/null\n", 1)
}

fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + TIMEOUT))
}

/// One side of a hunk's header, as `FIRST_LINE,COUNT`. An empty side names the line before it.
fn span(hunk: &[DiffOp], side: fn(&DiffOp) -> Range<usize>) -> String {
    let start = hunk.first().map_or(0, |op| side(op).start);
    let count: usize = hunk.iter().map(|op| side(op).len()).sum();
    format!("{},{count}", start + usize::from(count > 0))
}

#[cfg(test)]
mod tests {
    use similar::{Change, ChangeTag};

    use super::*;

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
