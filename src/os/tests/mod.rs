//! Tests against the real kernel.

mod descriptors;
mod sweep;

use std::time::{Duration, Instant};

/// Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(60);

/// Runs the calling test again in a process of its own, for one that changes what all threads share.
pub(crate) fn in_own_process(test: impl FnOnce()) {
    const INSIDE: &str = "SIDECALL_TEST_ALONE";
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--exact", std::thread::current().name().unwrap()]).env(INSIDE, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{}\n{report}", output.status);
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting: {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
