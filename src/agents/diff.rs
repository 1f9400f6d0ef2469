//! Shows a change to a file as a unified diff.

use std::fmt::Write;

const CONTEXT: usize = 3;
/// Past this many pairs of lines, all between the common start and end is shown as replaced.
const LARGEST_TABLE: usize = 1 << 20;

/// `old` is `None` for a new file. Every changed line is shown, so the diff can stand as a preview.
pub fn unified(path: &str, old: Option<&str>, new: &str) -> String {
    let mut diff = format!("--- {}\n+++ {path}\n", if old.is_some() { path } else { "/dev/null" });
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    let script = script(&lines(old.unwrap_or_default()), &lines(new));
    let is_shown = |at: usize| {
        let near = script.get(at.saturating_sub(CONTEXT)..script.len().min(at + CONTEXT + 1));
        near.unwrap_or_default().iter().any(|(sign, _)| *sign != ' ')
    };
    let marked: Vec<_> = script.iter().enumerate().map(|(at, line)| (is_shown(at), *line)).collect();
    let (mut old_seen, mut new_seen) = (0, 0);
    for run in marked.chunk_by(|a, b| a.0 == b.0) {
        let count = |without| run.iter().filter(|(_, (sign, _))| *sign != without).count();
        let (old_count, new_count) = (count('+'), count('-'));
        if run.first().is_some_and(|(shown, _)| *shown) {
            let range = |seen: usize, count: usize| format!("{},{count}", seen + usize::from(count > 0));
            let _ = writeln!(diff, "@@ -{} +{} @@", range(old_seen, old_count), range(new_seen, new_count));
            for (_, (sign, line)) in run {
                let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                let _ = write!(diff, "{sign}{line}{end}");
            }
        }
        (old_seen, new_seen) = (old_seen + old_count, new_seen + new_count);
    }
    diff
}

/// Every line of both texts, marked ' ', '-' or '+'.
fn script<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(char, &'a str)> {
    let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ((start, old), (_, new)) = (old.split_at(same_start), new.split_at(same_start));
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let ((old, end), (new, _)) = (old.split_at(old.len() - same_end), new.split_at(new.len() - same_end));

    let table = common_lengths(old, new);
    let common = |i: usize, j: usize| table.get(i).and_then(|row| row.get(j)).copied().unwrap_or(0);
    let mut script: Vec<_> = start.iter().map(|line| (' ', *line)).collect();
    let (mut i, mut j) = (0, 0);
    loop {
        let (sign, line) = match (old.get(i), new.get(j)) {
            (Some(a), Some(b)) if a == b => (' ', a),
            (Some(a), _) if common(i + 1, j) >= common(i, j + 1) => ('-', a),
            (_, Some(b)) => ('+', b),
            (_, None) => break,
        };
        script.push((sign, line));
        (i, j) = (i + usize::from(sign != '+'), j + usize::from(sign != '-'));
    }
    script.extend(end.iter().map(|line| (' ', *line)));
    script
}

/// At `[i][j]`, how many lines `old[i..]` and `new[j..]` have in common. Empty if that is too much work.
fn common_lengths(old: &[&str], new: &[&str]) -> Vec<Vec<u32>> {
    if old.len().saturating_mul(new.len()) > LARGEST_TABLE || new.is_empty() {
        return Vec::new();
    }
    let mut rows: Vec<Vec<u32>> = Vec::new();
    for a in old.iter().rev() {
        let below = |j: usize| rows.last().and_then(|row| row.get(j)).copied().unwrap_or(0);
        let backwards = new.iter().enumerate().rev().scan(0, |right, (j, b)| {
            *right = if a == b { below(j + 1) + 1 } else { below(j).max(*right) };
            Some(*right)
        });
        let mut row: Vec<_> = backwards.collect();
        row.reverse();
        rows.push(row);
    }
    rows.reverse();
    rows
}

#[cfg(test)]
mod tests {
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
            let script = script(&old, &new);
            let side = |without| script.iter().filter(|line| line.0 != without).map(|line| line.1).collect::<Vec<_>>();
            assert_eq!((side('+'), side('-')), (old, new));
        }
    }
}
