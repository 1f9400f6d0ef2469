//! The cause of an agent's error, read from an HTTP status or, failing that, from the words of its message.

use crate::model::{Code, Reason};

const LIMIT_PHRASES: [&str; 19] = [
    "rate limit exceeded",
    "rate limit reached",
    "rate limit error",
    "rate limited",
    "ratelimiterror",
    "too many requests",
    "usage limit",
    "usage limits",
    "quota exceeded",
    "quota exhausted",
    "insufficient quota",
    "exceeded your current quota",
    "exceeded your quota",
    "resource exhausted",
    "hit your limit",
    "out of credits",
    "insufficient credits",
    "insufficient balance",
    "credit balance",
];
const LOGIN_PHRASES: [&str; 18] = [
    "unauthorized",
    "unauthenticated",
    "authentication failed",
    "authentication required",
    "authentication error",
    "auth required",
    "not authenticated",
    "invalid api key",
    "incorrect api key",
    "api key not valid",
    "api key is missing",
    "not logged in",
    "not signed in",
    "login required",
    "please log in",
    "please sign in",
    "token expired",
    "token has expired",
];

/// What a field of the vendor's says about an error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorCause {
    Because(Reason),
    /// A rate or usage limit, and the vendor does not say of which sort.
    Limit,
    Login,
    /// The vendor names a cause, and it is none of these.
    Other,
}

impl ErrorCause {
    pub(super) fn of_status(status: u64) -> Self {
        match status {
            401 => Self::Login,
            402 => Self::Because(Reason::OutOfCredit),
            413 => Self::Because(Reason::ContextFull),
            429 => Self::Because(Reason::Throttled),
            503 | 529 => Self::Because(Reason::Overloaded),
            _ => Self::Other,
        }
    }

    pub(super) fn code(self) -> Code {
        match self {
            Self::Because(reason) => reason.code(),
            Self::Limit => Code::RateLimited,
            Self::Login => Code::AuthRequired,
            Self::Other => Code::AgentError,
        }
    }

    /// The last resort, which can give a code but never a reason. Use it only for text that is known to be an error,
    /// since an answer may well talk about rate limits.
    pub(super) fn of_message(message: &str) -> Self {
        let message = message.to_lowercase();
        let words = words(&message);
        let sentence = format!(" {} ", words.join(" ")).replace(" disk quota ", " disk ");
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.contains(&format!(" {phrase} ")));
        match status(&words) {
            Some(401) => Self::Login,
            Some(402 | 429) => Self::Limit,
            _ if has(&LIMIT_PHRASES) || sentence == " rate limit " => Self::Limit,
            _ if has(&LOGIN_PHRASES) => Self::Login,
            _ => Self::Other,
        }
    }
}

/// The message's own words. A path, a file name or a call is something that it talks about, and is left out whole.
fn words(message: &str) -> Vec<&str> {
    let is_a_name = |piece: &str| piece.contains(['/', '\\', '.', '`']) || piece.contains("::") || piece.contains("()");
    let pieces = message.split(|c: char| c.is_whitespace() || "\",".contains(c));
    let own = pieces.map(|piece| piece.trim_end_matches(['.', ':'])).filter(|piece| !is_a_name(piece));
    own.flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty()).collect()
}

/// A number that is given as an HTTP status: first in the text, or after a word that announces one.
fn status(words: &[&str]) -> Option<u64> {
    let announced = std::iter::once(&"status").chain(words).zip(words);
    announced
        .filter(|(before, _)| ["status", "http", "code", "error"].contains(before))
        .find_map(|(_, word)| word.parse().ok().filter(|status| (400..600).contains(status)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_phrase_counts_as_prose_and_never_within_a_path(
            phrase in prop::sample::select([&LIMIT_PHRASES[..], &LOGIN_PHRASES].concat()),
            before in "([xé]{1,4}[ :,] ){0,3}",
            after in "[.!]?( [xé]{1,4}){0,3}",
        ) {
            let cause = if LIMIT_PHRASES.contains(&phrase) { ErrorCause::Limit } else { ErrorCause::Login };
            prop_assert_eq!(ErrorCause::of_message(&format!("{before}{}{after}", phrase.to_uppercase())), cause);
            let in_path = format!("{before}src/{}.rs{after}", phrase.replace(' ', "_"));
            prop_assert_eq!(ErrorCause::of_message(&in_path), ErrorCause::Other);
        }
    }
}
