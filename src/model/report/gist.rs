//! The part of a tool call that tells a person most, whichever agent made it.

use serde_json::Value;

use crate::model::Kind;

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

/// An input that has none of the usual fields is known by its first text.
pub fn gist_of_input(input: &Value) -> Option<String> {
    let text = |value: &Value| match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Array(words) if !words.is_empty() => {
            words.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(shell_words::join)
        }
        _ => None,
    };
    let changed_paths = || joined(input["changes"].as_array()?.iter().filter_map(|change| change["path"].as_str()));
    (FIELDS.iter().find_map(|field| text(&input[field])))
        .or_else(changed_paths)
        .or_else(|| input.as_object()?.values().find_map(text))
        .or_else(|| text(input))
}

/// The files that a diff changes, and any other preview as it is.
pub fn gist_of_preview(kind: Kind, preview: &str) -> String {
    let headers = preview.lines().zip(preview.lines().skip(1)).filter_map(|(old, new)| {
        let (old, new) = (old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?);
        Some(if new == "/dev/null" { old } else { new })
    });
    (kind == Kind::Edit).then(|| joined(headers)).flatten().unwrap_or_else(|| preview.to_owned())
}

fn joined<'a>(paths: impl Iterator<Item = &'a str>) -> Option<String> {
    Some(paths.collect::<Vec<_>>().join(", ")).filter(|paths| !paths.is_empty())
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
            (json!({"limit": 3, "issue": "slow start"}), Some("slow start")),
            (json!("bare"), Some("bare")),
            (json!({"command": null, "todos": [{}]}), None),
            (json!([1]), None),
            (json!(null), None),
        ] {
            assert_eq!(gist_of_input(&input).as_deref(), gist, "{input}");
        }
    }

    #[test]
    fn only_an_edit_is_reduced_to_its_files() {
        let diff = "--- /dev/null\n+++ new\n@@ -0,0 +1,1 @@\n+++ x\n--- gone\n+++ /dev/null\n";
        assert_eq!(gist_of_preview(Kind::Edit, diff), "new, gone");
        assert_eq!(gist_of_preview(Kind::Shell, diff), diff);
        assert_eq!(gist_of_preview(Kind::Edit, "notes.txt"), "notes.txt");
    }
}
