use std::os::unix::process::ExitStatusExt;

use std::time::Duration;

use super::*;

#[test]
fn prose_gives_a_code_and_never_a_reason() {
    for (error, code) in [
        ("429 scripted failure", Code::RateLimited),
        ("API Error: 429 {}", Code::RateLimited),
        ("RetriableError: [resource_exhausted]", Code::RateLimited),
        ("You exceeded your current quota", Code::RateLimited),
        ("Rate limit exceeded", Code::RateLimited),
        ("Rate limit exceeded. See https://example.com/limits.", Code::RateLimited),
        (r#"{"type":"rate_limit_error","message":"Slow down."}"#, Code::RateLimited),
        ("Unauthorized (401) from the server", Code::AuthRequired),
        ("unexpected status 401", Code::AuthRequired),
        ("Invalid API key · Please run /login", Code::AuthRequired),
        ("syntax error at line 429", Code::AgentError),
        ("Disk quota exceeded", Code::AgentError),
        ("500 after 401 ms", Code::AgentError),
        ("unterminated quotation mark", Code::AgentError),
        ("cannot parse src/authentication.rs", Code::AgentError),
        ("no such file: unauthorized.html", Code::AgentError),
        ("cannot read tests/rate_limit_exceeded.json", Code::AgentError),
        ("the rate limiter's test panicked in `too_many_requests`", Code::AgentError),
        ("the authentication module has no quota field", Code::AgentError),
    ] {
        let failure = failure(None, error);
        assert_eq!((failure.code, failure.reason), (code, None), "{error}");
    }
}

#[test]
fn a_field_outranks_a_status_and_a_status_outranks_prose() {
    let judge = |cause, status| {
        let retry_at = Some(Utc::from_seconds(9));
        let failure = VendorError { cause, status, message: "Rate limit exceeded", retry_at }.failure();
        (failure.code, failure.reason, failure.retry_at.is_some())
    };
    let window = Reason::UsageWindow;
    assert_eq!(judge(Some(ErrorCause::Because(window)), Some(429)), (Code::RateLimited, Some(window), true));
    assert_eq!(judge(Some(ErrorCause::Other), Some(429)), (Code::AgentError, None, false));
    assert_eq!(judge(None, Some(429)), (Code::RateLimited, Some(Reason::Throttled), true));
    assert_eq!(judge(None, Some(402)), (Code::RateLimited, Some(Reason::OutOfCredit), false));
    assert_eq!(judge(None, Some(529)), (Code::AgentError, Some(Reason::Overloaded), false));
    assert_eq!(judge(None, Some(500)), (Code::AgentError, None, false));
    assert_eq!(judge(None, Some(403)), (Code::RateLimited, None, true));
}

#[test]
fn an_unknown_ending_is_a_failure_that_quotes_it() {
    let TurnEnd::Failed(failure) = ending(StopReason::Other("rate_limit_exceeded")) else { panic!() };
    assert_eq!((failure.code, failure.reason), (Code::AgentError, None));
    assert!(failure.message.contains("\"rate_limit_exceeded\""));
}

#[test]
fn a_killed_command_has_no_verdict() {
    for raw in [9, 124 << 8, 137 << 8, 255 << 8] {
        assert_eq!(exit("It", ExitStatus::from_raw(raw), "half"), None);
    }
    assert_eq!(exit("It", ExitStatus::from_raw(0), "Not logged in").unwrap().code, Code::AuthRequired);
}

#[test]
fn a_throttle_is_ridden_out_for_a_minute_and_a_guess_for_less() {
    let tries = |wait| {
        let mut throttle = Throttle::default();
        (0..).take_while(|_| throttle.allows(wait)).count()
    };
    assert_eq!(tries(RetryDelay::Told(Duration::from_secs(8))), 7);
    assert_eq!(tries(RetryDelay::Told(Duration::from_secs(60))), 1);
    assert_eq!(tries(RetryDelay::Told(Duration::MAX)), 0);
    assert_eq!(tries(RetryDelay::Backoff(Duration::from_secs(4))), 2);
}

#[test]
fn a_secret_that_straddles_a_cut_leaves_no_start_behind() {
    let straddling = |cut: usize| format!("{} sk-0123456789abcdefgh", "x".repeat(cut - 9));
    let message = failure(None, &straddling(MAX_MESSAGE_BYTES)).message;
    assert!(!message.contains("sk-"), "{message}");
    let TurnEnd::Failed(stop) = ending(StopReason::Other(&straddling(200))) else { panic!() };
    assert!(!stop.message.contains("sk-"), "{stop}");
}

#[test]
fn no_secret_is_kept() {
    assert_eq!(failure(None, "bad key sk-0123456789abcdefgh").message, "bad key [redacted]");
    let denial = denial(Kind::Shell, "Bash", Some("API_TOKEN=abc make"), None);
    assert_eq!(denial.preview.as_deref(), Some("API_TOKEN=[redacted] make"));
}
