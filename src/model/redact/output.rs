//! Redacts output and logs. Nobody runs those, so all that looks like a secret is hidden.

use std::borrow::Cow;

use super::hide::hide;
use super::{find, private_key};
use crate::model::head;

/// How far past its end an excerpt is searched for the rest of a secret.
const LOOKAHEAD_BYTES: usize = 16 << 10;

pub fn text(text: &str) -> Cow<'_, str> {
    LineRedactor::default().line(text)
}

/// The first `bytes` of the redacted text. If it were cut first, the start of a secret might not be recognised.
pub fn excerpt(whole: &str, bytes: usize) -> String {
    head(&text(head(whole, bytes + LOOKAHEAD_BYTES)), bytes).to_owned()
}

/// As [`text`], for output that comes a line at a time: a private key spans many.
#[derive(Default)]
pub struct LineRedactor {
    in_private_key: bool,
}

impl LineRedactor {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut secrets = private_key::in_output(line, &mut self.in_private_key);
        secrets.extend(find::secrets(line).into_iter().map(|found| found.value));
        hide(line, secrets)
    }
}
