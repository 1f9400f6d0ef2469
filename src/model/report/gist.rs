//! The part of a tool call that tells a person most, whichever agent made it.

use std::path::{Component, Path};

use serde_json::Value;

use super::edits::{Edit, Edits};
use crate::model::{Kind, head, limits};

/// The names that agents give to that part of an input, the most telling first.
const FIELDS: &[&str] = &[
    "command",
    "cmd",
    "url",
    "query",
    "pattern",
    "file_path",
    "filePath",
    "notebook_path",
    "target_file",
    "path",
    "description",
    "title",
];

pub struct Gist<'a>(Content<'a>);

enum Content<'a> {
    Files(Edits<'a>),
    Text { text: String, is_cut: bool },
}

impl<'a> Gist<'a> {
    /// An input that has none of the usual fields is known by its first text.
    pub fn of_input(input: &'a Value) -> Option<Self> {
        let text = |value: &Value| {
            let text = match value {
                Value::String(text) if !text.is_empty() => text.clone(),
                Value::Array(words) if !words.is_empty() => {
                    shell_words::join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?)
                }
                _ => return None,
            };
            Some(Content::Text { text, is_cut: false })
        };
        (FIELDS.iter().find_map(|field| text(&input[field])))
            .or_else(|| Edits::of_input(input).map(Content::Files))
            .or_else(|| input.as_object()?.values().find_map(text))
            .or_else(|| text(input))
            .map(Self)
    }

    /// The files that a diff changes, and any other preview as it is.
    pub fn of_preview(kind: Kind, preview: &'a str, is_cut: bool) -> Self {
        let edits = (kind == Kind::Edit).then(|| Edits::of_preview(preview, is_cut)).flatten();
        Self(edits.map_or_else(|| Content::Text { text: preview.to_owned(), is_cut }, Content::Files))
    }

    /// What stands after the tool's name. Paths inside `directory` are shown without it, and `…` marks what is left out.
    pub fn subject(&self, directory: Option<&Path>) -> String {
        let (whole, is_cut) = match &self.0 {
            Content::Files(edits) => (files(edits, directory), false),
            Content::Text { text, is_cut } => (shortened(text, directory).to_owned(), *is_cut),
        };
        let start = head(&whole, limits::PREVIEW_BYTES);
        if is_cut || start.len() < whole.len() { format!("{start}…") } else { whole }
    }

    /// What an edit does, in words that need no tool's name. `None` unless its files are known.
    pub fn deed(&self, directory: Option<&Path>) -> Option<String> {
        let Content::Files(edits) = &self.0 else { return None };
        Some(format!("{}{}", if only_writes(edits) { "edit " } else { "" }, self.subject(directory)))
    }
}

fn only_writes(edits: &Edits) -> bool {
    edits.files.iter().all(|edit| matches!(edit, Edit::Write(_)))
}

/// If any file is deleted or moved, each gets its verb.
fn files(edits: &Edits, directory: Option<&Path>) -> String {
    let write = if only_writes(edits) { "" } else { "edit " };
    let phrases = edits.files.iter().map(|edit| match edit {
        Edit::Write(path) => format!("{write}{}", shortened(path, directory)),
        Edit::Delete(path) => format!("delete {}", shortened(path, directory)),
        Edit::Move(from, to) => format!("move {} to {}", shortened(from, directory), shortened(to, directory)),
    });
    phrases.chain(edits.is_partial.then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

fn shortened<'a>(path: &'a str, directory: Option<&Path>) -> &'a str {
    let rest = directory.filter(|it| it.is_absolute()).and_then(|it| Path::new(path).strip_prefix(it).ok());
    let inside = rest.filter(|rest| rest.components().all(|part| part != Component::ParentDir));
    inside.and_then(Path::to_str).filter(|rest| !rest.is_empty()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_shape_of_input_has_its_gist() {
        for (input, gist) in [
            (json!({"description": "List", "command": "ls -l"}), Some("ls -l")),
            (json!({"command": ["sh", "-c", "a b"]}), Some("sh -c 'a b'")),
            (json!({"path": "src", "pattern": "fn main"}), Some("fn main")),
            (json!({"changes": [{"path": "a", "diff": "+x"}, {"path": "b"}]}), Some("a, b")),
            (json!({"changes": [{"path": "a", "kind": "delete"}, {"path": "b"}]}), Some("delete a, edit b")),
            (json!({"changes": [{"path": "a", "kind": {"type": "delete"}}, {}]}), Some("delete a, …")),
            (json!({"changes": [{"path": "a", "kind": {"move_path": "b"}}]}), Some("move a to b")),
            (json!({"limit": 3, "issue": "slow start"}), Some("slow start")),
            (json!("bare"), Some("bare")),
            (json!({"command": null, "todos": [{}]}), None),
            (json!([1]), None),
            (json!(null), None),
        ] {
            assert_eq!(Gist::of_input(&input).map(|gist| gist.subject(None)).as_deref(), gist, "{input}");
        }
    }

    fn subject(kind: Kind, preview: &str, is_cut: bool) -> String {
        Gist::of_preview(kind, preview, is_cut).subject(Some(Path::new("/w")))
    }

    #[test]
    fn only_an_edit_is_reduced_to_its_files() {
        let diff = "--- /dev/null\n+++ new\n@@ -0,0 +1,1 @@\n+++ x\n--- gone\n+++ /dev/null\n--- a\n+++ b\n";
        assert_eq!(subject(Kind::Edit, diff, false), "edit new, delete gone, move a to b");
        assert_eq!(subject(Kind::Shell, diff, false), diff);
        assert_eq!(subject(Kind::Edit, "notes.txt", false), "notes.txt");
        assert_eq!(subject(Kind::Edit, "Deletes /w/notes.txt", false), "delete notes.txt");
    }

    #[test]
    fn content_is_never_read_as_a_header() {
        let lines = "--- innocent.txt\n\\ No newline at end of file\n+++ README.md\n--- b\n+++ b\n";
        for header in ["@@ -1,1 +1,1 @@", "@@ -7 +7 @@ fn main"] {
            assert_eq!(subject(Kind::Edit, &format!("--- a\n+++ a\n{header}\n{lines}"), false), "a, b");
        }
        let patch = "*** Begin Patch\n*** Update File: a\n--- innocent.txt\n+++ README.md\n";
        assert_eq!(subject(Kind::Edit, patch, false), patch);
    }

    #[test]
    fn whatever_is_left_out_is_marked() {
        let first = "--- a\n+++ a\n@@ -1,1 +1,1 @@\n-x\n+y\n";
        let both = format!("{first}--- deploy.sh\n+++ deploy.sh\n");
        for end in "--- a\n+++ a\n".len()..both.len() {
            assert_eq!(subject(Kind::Edit, &both[..end], true), "a, …");
        }
        for more in [
            format!("# and any write under /\n{first}"),
            format!("{first}{{\"path\":\"b\"}}"),
            both.replace("-1,1", "-1,9"),
        ] {
            assert_eq!(subject(Kind::Edit, &more, false), "a, …");
        }
        assert_eq!(subject(Kind::Edit, &format!("Wherever it is in the file:\n{first}"), false), "a");
        assert_eq!(subject(Kind::Shell, "echo", true), "echo…");
        assert!(subject(Kind::Shell, &"x".repeat(5_000), false).ends_with("x…"));
    }

    #[test]
    fn only_a_path_inside_the_directory_is_shortened() {
        for path in ["/home/me/.ssh/config", "/work/a", "/w/../a", "/w/a/../../b", "/x, /w/a", "/w"] {
            assert_eq!(subject(Kind::Edit, &format!("--- {path}\n+++ {path}\n"), false), path);
        }
        assert_eq!(subject(Kind::Read, "/w//etc/passwd", false), "etc/passwd");
    }
}
