//! Puts what went wrong at a vendor into our terms: which code an error gets, and how a refused tool is recorded.

use crate::model::{Code, Decider, Denial, Failure, Kind, head, limits, redact};

const MESSAGE_BYTES: usize = 4 << 10;

/// In lower case, with spaces for `_` and `-`.
const RATE_LIMIT_CUES: [&str; 10] = [
    "rate limit",
    "ratelimit",
    "too many requests",
    "usage limit",
    "quota",
    "resource exhausted",
    "hit your limit",
    "out of credits",
    "insufficient balance",
    "credit balance",
];
const LOGIN_CUES: [&str; 14] = [
    "unauthorized",
    "unauthenticated",
    "authentication",
    "auth required",
    "not authenticated",
    "invalid api key",
    "incorrect api key",
    "api key not valid",
    "api key is missing",
    "not logged in",
    "login required",
    "please log in",
    "please sign in",
    "token expired",
];

pub fn code_of_status(status: u64) -> Option<Code> {
    match status {
        401 => Some(Code::AuthRequired),
        402 | 429 => Some(Code::RateLimited),
        _ => None,
    }
}

/// Only for text that is known to be an error: an answer may well talk about rate limits.
pub fn code_of_text(error: &str) -> Option<Code> {
    let error = head(error, MESSAGE_BYTES).to_ascii_lowercase().replace(['_', '-'], " ");
    let has = |cues: &[&str]| cues.iter().any(|cue| error.contains(cue));
    let by_words = match (has(&RATE_LIMIT_CUES) && !error.contains("disk quota"), has(&LOGIN_CUES)) {
        (true, _) => Some(Code::RateLimited),
        (_, true) => Some(Code::AuthRequired),
        _ => None,
    };
    status_in(&error).and_then(code_of_status).or(by_words)
}

/// A number that is given as an HTTP status: first in the text, or after a word that announces one.
fn status_in(error: &str) -> Option<u64> {
    let words = || error.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let announced = std::iter::once("status").chain(words()).zip(words());
    announced
        .filter(|(before, _)| ["status", "http", "code", "error"].contains(before))
        .find_map(|(_, word)| word.parse().ok().filter(|status| (400..600).contains(status)))
}

/// A vendor's error as a failure: `rate_limited`, `auth_required`, or else `agent_error`.
pub fn failure(status: Option<u64>, error: &str) -> Failure {
    let code = status.and_then(code_of_status).or_else(|| code_of_text(error)).unwrap_or(Code::AgentError);
    Failure::new(code, redact::text(head(error.trim(), MESSAGE_BYTES)))
}

/// A tool call that the agent refused by its own rules, fit to be stored.
pub fn denial(kind: Kind, tool: &str, preview: Option<&str>, reason: Option<&str>) -> Denial {
    Denial {
        id: None,
        kind,
        tool: tool.to_owned(),
        preview: preview.map(|preview| head(&redact::preview(preview), limits::PREVIEW_BYTES).to_owned()),
        by: Decider::Agent,
        reason: reason.map(|reason| head(&redact::text(reason), MESSAGE_BYTES).to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_get_their_code_however_they_are_worded() {
        for (error, code) in [
            ("429 scripted failure", Code::RateLimited),
            ("API Error: 429 {}", Code::RateLimited),
            ("RetriableError: [resource_exhausted]", Code::RateLimited),
            ("You exceeded your current quota", Code::RateLimited),
            ("Unauthorized (401) from the server", Code::AuthRequired),
            ("unexpected status 401", Code::AuthRequired),
            ("Invalid API key · Please run /login", Code::AuthRequired),
            ("syntax error at line 429", Code::AgentError),
            ("Disk quota exceeded", Code::AgentError),
            ("500 after 401 ms", Code::AgentError),
        ] {
            assert_eq!(failure(None, error).code, code, "{error}");
        }
        assert_eq!(failure(Some(429), "no").code, Code::RateLimited);
    }

    #[test]
    fn no_secret_is_kept() {
        assert_eq!(failure(None, "bad key sk-0123456789abcdefgh").message, "bad key [redacted]");
        let denial = denial(Kind::Shell, "Bash", Some("API_TOKEN=abc make"), None);
        assert_eq!(denial.preview.as_deref(), Some("API_TOKEN=[redacted] make"));
    }
}
