//! The one reading of a headless command's exit status.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// How a process ended. Only its output can complete a turn, so no kind of exit does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExitKind {
    Success,
    /// It gave up by itself, and its stderr should say why.
    Error,
    /// What it had done is unknown, so its turn is `lost` and is never sent again.
    Killed,
}

impl ExitKind {
    pub fn of(status: ExitStatus) -> Self {
        // A shell reports a signal as 128 plus its number, `timeout` exits with 124, and `ssh` with 255 when its
        // connection drops.
        if status.signal().is_some() || status.code().is_some_and(|code| code == 124 || code > 128) {
            Self::Killed
        } else if status.success() {
            Self::Success
        } else {
            Self::Error
        }
    }
}
