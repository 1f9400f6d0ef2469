//! Clears the lock files that a killed git leaves behind. Those that the whole repository shares are left alone.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::command::failed;
use super::files;
use crate::model::Failure;
use crate::os::process;

/// Git closes a lock file a moment before it renames it, so a young one may be in use although nobody has it open.
const YOUNG: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits for a git that is still at work on `file`, and deletes the lock of one that is not.
pub fn clear(file: &Path) -> Result<(), Failure> {
    let lock = files::with_suffix(file, ".lock");
    let started = Instant::now();
    while let Ok(metadata) = lock.symlink_metadata() {
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_else(|| started.elapsed());
        if age >= YOUNG && process::openers(&lock).is_empty() {
            return files::delete(&lock);
        }
        if started.elapsed() >= TIMEOUT {
            return Err(failed(format!("another process holds {}", lock.display())));
        }
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
