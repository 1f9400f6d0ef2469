//! Reads a file that may be a pipe or a device, within `--timeout`. Without that flag a slow producer has all the
//! time that it needs, since the default timeouts are the agent's.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::client::{Deadline, interrupt};
use crate::config::Config;
use crate::model::{Code, Failure};
use crate::os::{Interest, Poller};

/// A pipe whose bytes are there already is read even with `--timeout 0`.
const MIN_WAIT: Duration = Duration::from_millis(250);

/// Calls `read` with `path`. Even opening a pipe can block for ever, so that is left to a thread that nobody need join.
///
/// This does not start to catch Ctrl-C. That also ends the producer, and half of its output must not pass for all.
pub fn read<T: Send + 'static>(
    path: &Path,
    deadline: Option<Deadline>,
    read: impl FnOnce(&Path) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    if !path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        return read(path);
    }
    let cannot = |error: io::Error| Failure::new(Code::Internal, format!("cannot read {}: {error}", path.display()));
    let ((done, closed_when_done), own_path) = (io::pipe().map_err(cannot)?, path.to_owned());
    let work = move || {
        let _closed_when_done = closed_when_done;
        read(&own_path)
    };
    let reader = thread::Builder::new().spawn(work).map_err(cannot)?;
    loop {
        let mut poller = Poller::default();
        poller.add(done.as_fd(), Interest::Read, Some(()));
        if !interrupt::wait(poller, deadline.and_then(Deadline::left).map(|left| left.max(MIN_WAIT)))?.is_empty() {
            return reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        if deadline.is_some_and(Deadline::has_passed) {
            return Err(timed_out(path.display()));
        }
    }
}

pub fn load_config(deadline: Option<Deadline>) -> Result<Config, Failure> {
    read(&Config::path().unwrap_or_default(), deadline, |_| Config::load())
}

pub fn timed_out(input: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Timeout, format!("the timeout passed before {input} ended"))
        .with_hint("Allow more time: --timeout 1h")
}
