//! Reads a text delta without parsing its line. In a stream, most lines differ from the last only in their text.

use std::borrow::Cow;

use serde_json::value::RawValue;

/// Longer surroundings are not worth keeping.
const MAX_SHAPE_BYTES: usize = 4 << 10;

/// What stood before and after the text in the last line that was nothing but a delta.
#[derive(Debug, Default)]
pub struct DeltaShortcut {
    shape: Option<(String, String)>,
}

impl DeltaShortcut {
    /// The text of `line`, if it is nothing but a delta. `find` parses a line of a new shape, and returns the JSON
    /// string in it that holds the text. It is not asked about a line shaped like the last that it accepted, so
    /// call [`Self::forget`] whenever its answer may change.
    pub fn text<'a>(
        &mut self,
        line: &'a str,
        find: impl FnOnce(&'a str) -> Option<&'a RawValue>,
    ) -> Option<Cow<'a, str>> {
        let same_shape = self.shape.as_ref().and_then(|(before, after)| line.strip_prefix(before)?.strip_suffix(after));
        if let Some(text) = same_shape.and_then(unquote) {
            return Some(text);
        }
        let literal = find(line)?.get();
        let text = unquote(literal)?;
        let start = literal.as_ptr().addr().checked_sub(line.as_ptr().addr())?;
        let (before, after) = (line.get(..start)?, line.get(start.checked_add(literal.len())?..)?);
        self.shape = (before.len() + after.len() <= MAX_SHAPE_BYTES).then(|| (before.to_owned(), after.to_owned()));
        Some(text)
    }

    pub fn forget(&mut self) {
        self.shape = None;
    }
}

/// The text of exactly one JSON string. A lone surrogate gives `None`, and is repaired on the slow path.
fn unquote(literal: &str) -> Option<Cow<'_, str>> {
    let inside = literal.strip_prefix('"')?.strip_suffix('"')?;
    if inside.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        return Some(Cow::Borrowed(inside));
    }
    serde_json::from_str(literal).ok().map(Cow::Owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    use super::*;
    use crate::model::seeded;

    #[test]
    fn only_a_line_that_differs_in_its_text_alone_skips_the_parser() {
        let mut shortcut = DeltaShortcut::default();
        let parse = |line| serde_json::from_str::<BTreeMap<&str, &RawValue>>(line).ok()?.remove("text");
        assert_eq!(shortcut.text(r#"{"text":"a","n":1}"#, parse).as_deref(), Some("a"));
        for (line, text) in [
            (r#"{"text":"bé","n":1}"#, Some("bé")),
            (r#"{"text":"","n":1}"#, Some("")),
            (r#"{"text":"\"q\"\n\u00e9","n":1}"#, Some("\"q\"\né")),
            (r#"{"text":"a","other":"b","n":1}"#, None),
            (r#"{"text":"a\","n":1}"#, None),
            (r#"{"text":","n":1}"#, None),
            (r#"{"text":"\ud800","n":1}"#, None),
            (r#"{"text":"a","n":2}"#, None),
        ] {
            assert_eq!(shortcut.text(line, |_| None).as_deref(), text, "{line}");
        }
        shortcut.forget();
        assert_eq!(shortcut.text(r#"{"text":"a","n":1}"#, |_| None), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_shortcut_never_differs_from_the_parser(inside in r#"(a|é|"|\\|\\"|\\n|\\u00e9|\\ud800|","n":1,"m":"|\t){0,5}"#) {
            let mut shortcut = DeltaShortcut::default();
            let parse = |line| serde_json::from_str::<BTreeMap<&str, &RawValue>>(line).ok()?.remove("text");
            shortcut.text(r#"{"text":"a","n":1}"#, parse);
            let line = format!(r#"{{"text":"{inside}","n":1}}"#);
            let text = shortcut.text(&line, |_| None).map(Cow::into_owned);
            prop_assert_eq!(text, serde_json::from_str::<String>(&format!("\"{inside}\"")).ok());
        }
    }
}
