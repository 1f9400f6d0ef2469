//! Which files an edit touches, and what it does to each.

use std::iter::Peekable;

use serde_json::Value;

const NO_FILE: &str = "/dev/null";

#[derive(Debug, Clone, Copy)]
pub enum Edit<'a> {
    Write(&'a str),
    Delete(&'a str),
    Move(&'a str, &'a str),
}

pub struct Edits<'a> {
    pub files: Vec<Edit<'a>>,
    /// The edit may do more than `files` say.
    pub is_partial: bool,
}

impl<'a> Edits<'a> {
    /// From an input that lists its `changes`.
    pub fn of_input(input: &'a Value) -> Option<Self> {
        let edit = |change: &'a Value| {
            let (path, kind) = (change["path"].as_str()?, &change["kind"]);
            Some(match kind["move_path"].as_str() {
                Some(to) => Edit::Move(path, to),
                None if kind == "delete" || kind["type"] == "delete" => Edit::Delete(path),
                None => Edit::Write(path),
            })
        };
        let changes = input["changes"].as_array()?;
        let files: Vec<_> = changes.iter().filter_map(edit).collect();
        (!files.is_empty()).then_some(Self { is_partial: files.len() < changes.len(), files })
    }

    /// From a preview that is a unified diff, perhaps below one other line. Reading stops at the first line that is no
    /// part of the diff, since whatever follows it could be a file's content.
    pub fn of_preview(preview: &'a str, is_cut: bool) -> Option<Self> {
        if let Some(path) = preview.strip_prefix("Deletes ").filter(|path| !path.contains('\n')) {
            return Some(Self { files: vec![Edit::Delete(path)], is_partial: is_cut });
        }
        // A line that was cut could end in half a path.
        let whole_lines = if is_cut { preview.rsplit_once('\n')?.0 } else { preview };
        let mut lines = whole_lines.split_terminator('\n').peekable();
        // A caption leads into the diff. Any other line asks for something besides it.
        let asks_more = lines.next_if(|line| !line.starts_with("--- ")).is_some_and(|line| !line.ends_with(':'));
        let mut files = Vec::new();
        let is_understood = read_diff(&mut lines, &mut files).is_some();
        (!files.is_empty()).then_some(Self { files, is_partial: is_cut || asks_more || !is_understood })
    }
}

fn read_diff<'a>(lines: &mut Peekable<impl Iterator<Item = &'a str>>, files: &mut Vec<Edit<'a>>) -> Option<()> {
    while let Some(line) = lines.next() {
        files.push(match (line.strip_prefix("--- ")?, lines.next()?.strip_prefix("+++ ")?) {
            (old, NO_FILE) => Edit::Delete(old),
            (old, new) if old == new || old == NO_FILE => Edit::Write(new),
            (old, new) => Edit::Move(old, new),
        });
        while let Some(header) = lines.next_if(|line| line.starts_with("@@ ")) {
            skip_hunk(header, lines)?;
        }
    }
    Some(())
}

/// Only the counts in its header tell where a hunk ends, because its lines can look like anything.
fn skip_hunk<'a>(header: &str, lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<()> {
    let count = |span: &str| span.split_once(',').map_or(Some(1), |(_, count)| count.parse::<usize>().ok());
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let (mut old, mut new) = (count(old)?, count(new)?);
    while old > 0 || new > 0 {
        (old, new) = match lines.next()?.chars().next()? {
            ' ' => (old.checked_sub(1)?, new.checked_sub(1)?),
            '-' => (old.checked_sub(1)?, new),
            '+' => (old, new.checked_sub(1)?),
            _ => return None,
        };
        lines.next_if(|line| line.starts_with("\\ "));
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::head;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_content_of_a_file_passes_for_another_file(
            files in prop::collection::vec(("[a-c]{1,3}", prop::collection::vec("(-- x|\\+\\+ x|@@ -1 \\+1 @@|é|)", 1..4)), 1..4),
            kept in 0..200usize,
        ) {
            let diff_of = |(path, lines): &(String, Vec<String>)| {
                let sides: String = ["-", "+"].iter().flat_map(|tag| lines.iter().map(move |line| format!("{tag}{line}\n"))).collect();
                format!("--- {path}\n+++ {path}\n@@ -1,{0} +1,{0} @@\n{sides}", lines.len())
            };
            let whole: String = files.iter().map(diff_of).collect();
            let preview = head(&whole, kept);
            let is_cut = preview.len() < whole.len();
            let found = Edits::of_preview(preview, is_cut).unwrap_or(Edits { files: Vec::new(), is_partial: true });
            prop_assert!(found.is_partial == is_cut && (is_cut || found.files.len() == files.len()));
            for (at, edit) in found.files.iter().enumerate() {
                prop_assert!(matches!(edit, Edit::Write(path) if *path == files[at].0));
            }
        }
    }
}
