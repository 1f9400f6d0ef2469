//! Leaves the cause of a sidecar's crash in its log, and finds it there again.

use crate::model::{head, redact};
use crate::os;
use crate::store::{Log, SessionDir};

const PANICKED: &str = "panicked at ";
const CRASHED: &str = "the last sidecar crashed: ";
/// More of a message is redacted than is kept, so that the cut does not separate a secret from its name.
const REDACTED_BYTES: usize = 4 << 10;
const QUOTED_BYTES: usize = 500;
/// Room for a backtrace.
const LAST_LINES: usize = 200;

/// From here on a panic is logged. So is what the runtime says as it aborts, such as that memory has run out.
pub(super) fn log_crashes(dir: &SessionDir) {
    // A sidecar must start on a full disk too.
    let _ = Log::new(dir).open().and_then(os::redirect_stderr);
    let dir = dir.clone();
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let payload = panic.payload();
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        let message = redact::text(head(message.unwrap_or_default(), REDACTED_BYTES));
        Log::new(&dir).write(&format!("{PANICKED}{place}: {message}"));
    }));
}

/// Why the last sidecar ended, for the turn that it lost. A crash is marked in the log, so that it is blamed only once.
pub(super) fn take_cause(dir: &SessionDir, log: &mut Log) -> String {
    let Some(crash) = last_words(&log.tail(LAST_LINES)).map(str::to_owned) else {
        return "its sidecar died".to_owned();
    };
    log.write(&format!("{CRASHED}{crash}"));
    format!("its sidecar crashed ({crash}); see its log: sidecall inspect {} diagnostics", dir.name())
}

/// The latest crash that the log tells of.
pub fn latest_crash(log: &Log) -> Option<String> {
    let lines = log.tail(usize::MAX);
    let marked = |line: &String| dated(line).filter(|text| text.starts_with(CRASHED)).map(|_| line.clone());
    last_words(&lines).map(|crash| format!("{CRASHED}{crash}")).or_else(|| lines.iter().rev().find_map(marked))
}

/// What the crash said, if the log ends with one. Only the runtime writes lines that have no date.
fn last_words(lines: &[String]) -> Option<&str> {
    let last_dated = lines.iter().rposition(|line| dated(line).is_some());
    let panic = last_dated.and_then(|at| dated(&lines[at])).filter(|text| text.starts_with(PANICKED));
    let undated = lines.iter().skip(last_dated.map_or(0, |at| at + 1)).find(|line| !line.is_empty());
    panic.or(undated.map(String::as_str)).map(|words| head(words, QUOTED_BYTES))
}

/// The text after a line's date.
fn dated(line: &str) -> Option<&str> {
    line.starts_with(|first: char| first.is_ascii_digit()).then(|| line.split_once(' ').unwrap_or_default().1)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::store::Home;

    const HOME: &str = "SIDECALL_TEST_PANIC_HOME";

    /// The hook is the whole process's, so the test runs itself as a child, which panics.
    #[test]
    fn a_panic_is_logged_with_its_place_and_no_secret_and_is_blamed_once() {
        let session = |home: &std::path::Path| Home::at(home).session(&"a".parse().unwrap());
        if let Some(home) = std::env::var_os(HOME) {
            log_crashes(&session(home.as_ref()));
            panic!("no such thing:\nAPI_TOKEN=hunter2hunter2");
        }
        let home = tempfile::tempdir().unwrap();
        let dir = session(home.path());
        std::fs::create_dir_all(dir.path()).unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.arg("crash::tests::a_panic_is_logged").env(HOME, home.path());
        assert!(!child.output().unwrap().status.success());

        let mut log = Log::new(&dir);
        assert!(!log.tail(usize::MAX).concat().contains("hunter2"));
        let told = [latest_crash(&log).unwrap(), take_cause(&dir, &mut log), latest_crash(&log).unwrap()];
        for words in told {
            assert!(words.contains("panicked at src/sidecar/crash.rs:") && words.contains("no such thing"), "{words}");
        }
        assert_eq!(take_cause(&dir, &mut log), "its sidecar died");
    }

    #[test]
    fn an_agent_cannot_pass_its_words_off_as_a_crash() {
        let lines = ["2026-01-01T00:00:00Z stderr: panicked at src/main.rs:1:1".to_owned()];
        assert_eq!(last_words(&lines), None);
    }
}
