//! Ctrl-C as a descriptor that a wait can include.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::model::{Code, Failure};
use crate::os::{Interest, Poller};

static PRESSED: OnceLock<PipeReader> = OnceLock::new();
static IS_PASSED_ON: AtomicBool = AtomicBool::new(false);

/// From here on the first Ctrl-C ends the current wait, and the second ends the process. A process that was started
/// with the signal ignored, as a shell's background job is, goes on ignoring it.
pub fn catch() {
    let Some(Ok((reader, mut writer))) = PRESSED.get().is_none().then(io::pipe) else { return };
    let mut presses = 0;
    let handler = move || {
        if IS_PASSED_ON.load(Ordering::Relaxed) {
            return;
        }
        presses += 1;
        if presses > 1 {
            std::process::exit(Code::Interrupted.exit_status().into());
        }
        let _ = writer.write(&[0]);
    };
    if ctrlc::try_set_handler(handler).is_ok() {
        let _ = PRESSED.set(reader);
    }
}

/// After [`catch`]: from here on Ctrl-C is meant for a child that has the terminal, and does nothing to this process.
pub fn leave_to_child() {
    IS_PASSED_ON.store(true, Ordering::Relaxed);
}

/// Waits as [`Poller::wait`] does, and returns the tags of the ready descriptors. The tag `None` is kept for Ctrl-C,
/// which ends the wait with an error.
pub fn wait<T>(mut poller: Poller<'_, Option<T>>, timeout: Option<Duration>) -> Result<Vec<T>, Failure> {
    if let Some(pressed) = descriptor() {
        poller.add(pressed, Interest::Read, None);
    }
    let ready = poller.wait(timeout).map_err(|error| Failure::new(Code::Internal, format!("cannot wait: {error}")))?;
    ready.into_iter().map(|(tag, _)| tag).collect::<Option<_>>().ok_or_else(take)
}

/// Readable once Ctrl-C has been pressed.
fn descriptor() -> Option<BorrowedFd<'static>> {
    PRESSED.get().map(AsFd::as_fd)
}

/// Takes the press that [`descriptor`] has shown, so that the calls that tidy up can wait again.
fn take() -> Failure {
    if let Some(mut pressed) = PRESSED.get() {
        let _ = pressed.read(&mut [0]);
    }
    Failure::new(Code::Interrupted, "interrupted")
}
