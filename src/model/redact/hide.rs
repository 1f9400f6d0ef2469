//! Puts a placeholder where secrets were. It knows nothing of how they are found.

use std::borrow::Cow;
use std::ops::Range;

use super::slices::after;

pub(super) const HIDDEN: &str = "[redacted]";

/// Replaces each of `secrets`. Those that overlap become one.
pub(super) fn hide(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    secrets.sort_by_key(|secret| secret.start);
    let (mut shown, mut copied) = (String::new(), 0);
    for secret in secrets {
        if let Some(before) = text.get(copied..secret.start) {
            shown.extend([before, HIDDEN]);
        }
        copied = copied.max(secret.end);
    }
    if shown.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(shown + after(text, copied)) }
}
