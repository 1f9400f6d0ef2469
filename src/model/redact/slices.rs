//! Slicing text without panics.

use std::ops::Range;

pub(super) const QUOTES: [char; 2] = ['"', '\''];

/// Where `part`, which is a slice of `text`, lies in it.
pub(super) fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}

pub(super) fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or_default()
}

pub(super) fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

/// The longest start of `text` whose characters are all `wanted`.
pub(super) fn leading(text: &str, mut wanted: impl FnMut(char) -> bool) -> &str {
    text.split(|c| !wanted(c)).next().unwrap_or_default()
}

/// The longest end of `text` whose characters are all `wanted`.
pub(super) fn trailing(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    text.rsplit(|c| !wanted(c)).next().unwrap_or_default()
}

/// Whether `word` is in a list that is separated by spaces. Case is ignored.
pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}
