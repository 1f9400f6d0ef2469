//! Waiting with a deadline, and looking at processes.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

/// Only a failing test waits this long, so it can be generous to a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(90);

pub(super) fn poll<T>(limit: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = look();
        if found.is_some() || start.elapsed() > limit {
            return found;
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(100)));
    }
}

#[track_caller]
pub fn await_some<T>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(DEADLINE, look) else { panic!("gave up waiting: {what}") };
    found
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    await_some(what, || holds().then_some(()));
}

/// The pid that something is about to write to `file`.
#[track_caller]
pub fn await_pid(file: &Path) -> u32 {
    await_some(&format!("a pid in {file:?}"), || fs::read_to_string(file).ok()?.trim().parse().ok())
}

#[track_caller]
pub fn await_gone(pid: u32) {
    eventually(&format!("the end of process {pid}"), || !is_alive(pid));
}

/// A zombie is not alive, once its last thread has ended and so has let go of its files and locks.
pub fn is_alive(pid: u32) -> bool {
    let Ok(status) = fs::read_to_string(format!("/proc/{pid}/status")) else { return false };
    let dead = status.contains("\nState:\tZ") || status.contains("\nState:\tX");
    !dead || !(status.contains("\nThreads:\t1\n") || status.contains("\nThreads:\t0\n"))
}

pub fn peak_memory_mib(pid: u32) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() >> 10
}

/// A process that has already gone is no error.
pub fn signal(pid: u32, signal: Signal) {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw).expect("a process id");
    let _ = rustix::process::kill_process(pid, signal);
}

/// Sends SIGKILL and waits for it to work.
#[track_caller]
pub fn kill(pid: u32) {
    signal(pid, Signal::KILL);
    await_gone(pid);
}

/// The live processes whose home or working directory is under `root`, and their command lines.
pub(super) fn living_under(root: &Path) -> Vec<(u32, String)> {
    let home = [b"HOME=", root.as_os_str().as_bytes(), b"/"].concat();
    let describe = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        let ours = environment.split(|byte| *byte == 0).any(|variable| variable.starts_with(&home))
            || fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(root));
        let command = || fs::read(entry.path().join("cmdline")).unwrap_or_default();
        (ours && is_alive(pid)).then(|| (pid, String::from_utf8_lossy(&command()).replace('\0', " ")))
    };
    fs::read_dir("/proc").expect("listing /proc").flatten().filter_map(describe).collect()
}

/// Tests that run as a shell's background job would otherwise pass an ignored Ctrl-C on to all that they start.
#[allow(unsafe_code)]
pub(super) fn heed_ctrl_c() {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
}
