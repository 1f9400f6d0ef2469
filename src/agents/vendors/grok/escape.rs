//! Keeps Grok from reading more into a text than its words. It runs a leading `/word` as a command, and attaches the
//! file that follows an `@`, even after a space or a line break. It has no switch for either.

use std::ops::Range;
use std::path::Path;

use crate::agents::acp::WORD_JOINER;
use crate::model::{head, limits};

/// Invisible, and a letter to Unicode. Grok takes an `@` after a letter for part of an address.
const FILLER: char = '\u{1160}';

/// Later mentions are escaped without a look at the disk.
const MAX_LOOKUPS: usize = 100_000;

/// Grok trims a prompt before it looks for a command, and has commands that it does not list.
pub fn command(text: &str) -> &'static str {
    let first = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    if first.is_some_and(|word| !word.contains('/')) { WORD_JOINER } else { "" }
}

/// Keeps the mentions outside `attachable` from attaching a file. Those that name none, such as a diff's `@@` or a
/// decorator, stay as they are.
pub fn mentions(text: &mut String, attachable: &Range<usize>, cwd: &Path) {
    let (mut escaped, mut copied) = (String::new(), 0);
    for (count, (at, _)) in text.match_indices('@').filter(|(at, _)| !attachable.contains(at)).enumerate() {
        let Some((before, mention)) = text.split_at_checked(at) else { continue };
        if !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && (count >= MAX_LOOKUPS || may_name_file(mention, cwd))
        {
            escaped.push_str(text.get(copied..at).unwrap_or_default());
            escaped.push(FILLER);
            copied = at;
        }
    }
    if !escaped.is_empty() {
        text.replace_range(..copied, &escaped);
    }
}

fn may_name_file(mention: &str, cwd: &Path) -> bool {
    let rest = head(mention.get(1..).unwrap_or_default().trim_start(), limits::PATH_BYTES);
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let path = word.trim_start_matches('@');
    // Grok may run on another machine, so what could lead out of the directory is not looked up.
    if path.starts_with(['/', '~']) || path.contains("..") || word.len() + 4 > limits::PATH_BYTES {
        return true;
    }
    // A range of lines may follow a colon.
    let mut names = [word, path].into_iter().flat_map(|name| [name, name.rsplit_once(':').unwrap_or_default().0]);
    names.any(|name| !name.is_empty() && cwd.join(name).symlink_metadata().is_ok())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_fillers_are_added_and_no_path_from_the_root_is_left_bare(original in "[@/é \n]{0,12}", typed in 0..12usize) {
            let mut text = original.clone();
            mentions(&mut text, &(0..typed), Path::new("/nowhere"));
            prop_assert_eq!(&text.replace(FILLER, ""), &original);
            prop_assert!(text.starts_with(head(&original, typed)));
            prop_assert!(text.match_indices(" @/").all(|(at, _)| at + 1 < typed), "{:?}", text);
        }
    }
}
