//! Facts about other processes, from `/proc`. A process may vanish at any moment, so each answer is
//! an `Option` or a list and never an error.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::Signal;

use super::poll::{Interest, wait_for};
use crate::model::ProcessIdentity;

pub type Pid = u32;

/// What names this process for ever, where a pid alone is soon used again. A zombie still has one.
pub fn identity(pid: Pid) -> Option<ProcessIdentity> {
    Stat::of(pid).as_ref().map(Stat::identity)
}

/// Whether that very process still runs.
pub fn is_running(process: &ProcessIdentity) -> bool {
    Stat::of_running(process).is_some()
}

/// Makes a sidecar go round its loop once, by a signal that harms no program.
pub fn wake(process: &ProcessIdentity) {
    signal(process, Signal::CHILD);
}

pub fn suspend(process: &ProcessIdentity) {
    signal(process, Signal::STOP);
}

/// Returns whether the process has gone within `timeout`.
pub fn kill(process: &ProcessIdentity, timeout: Duration) -> bool {
    if let Ok(Some(exit)) = ExitWatch::new(process.pid)
        && signal(process, Signal::KILL)
    {
        let _ = exit.wait(Some(timeout));
    }
    !is_running(process)
}

/// False unless that very process still ran, and could be signalled.
fn signal(process: &ProcessIdentity, signal: Signal) -> bool {
    Stat::of_running(process).is_some_and(|stat| stat.signal(&[signal]).is_ok())
}

/// Whether a signal has stopped it. A stop for a debugger does not count.
pub fn is_suspended(pid: Pid) -> bool {
    Stat::of(pid).is_some_and(|stat| stat.suspended)
}

/// Whether the pid of this identity has its meaning here: in this boot, and in our PID namespace.
pub(super) fn is_local(process: &ProcessIdentity) -> bool {
    process.boot_id == boot_id() && (process.pid_namespace.is_none() || process.pid_namespace == pid_namespace())
}

/// False if the processes that were started beside this one may still run where we can neither see nor signal them.
pub fn is_in_reach(process: &ProcessIdentity) -> bool {
    /// The kernel gives the namespace above all others this fixed number.
    const INITIAL: &str = "pid:[4026531836]";
    if process.boot_id != boot_id() || is_local(process) {
        return true;
    }
    // A namespace that has no `/proc` of its own sees the processes above it, and cannot signal them.
    let has_own_proc = fs::read_link("/proc/self").is_ok_and(|pid| pid == Path::new(&std::process::id().to_string()));
    // Whoever sees one process of a namespace is above it, and sees them all.
    let sees_it = || all_pids().any(|pid| namespace_at(&entry(pid, "ns/pid")) == process.pid_namespace);
    has_own_proc && (pid_namespace().as_deref() == Some(INITIAL) || sees_it())
}

/// Differs after each reboot.
pub fn boot_id() -> &'static str {
    static ID: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    ID.trim()
}

/// Names the space in which our pids have their meaning, as `pid:[4026531836]`.
pub fn pid_namespace() -> Option<String> {
    static NAMESPACE: LazyLock<Option<String>> = LazyLock::new(|| namespace_at("/proc/self/ns/pid"));
    NAMESPACE.clone()
}

fn namespace_at(link: &str) -> Option<String> {
    fs::read_link(link).ok()?.into_os_string().into_string().ok()
}

/// What `/proc/PID/stat` says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stat {
    pub pid: Pid,
    pub parent: Pid,
    pub session: Pid,
    pub started: u64,
    /// Not a zombie and not a thread of the kernel's.
    pub alive: bool,
    /// It was given no environment. False while an `exec` has yet to put one in place.
    pub has_empty_environment: bool,
    pub exiting: bool,
    suspended: bool,
    /// A bit for each signal, from the lowest up.
    ignored_signals: u64,
}

impl Stat {
    pub fn of(pid: Pid) -> Option<Self> {
        let mut buffer = [0; 2048];
        let len = File::open(entry(pid, "stat")).ok()?.read(&mut buffer).ok()?;
        Self::parse(pid, buffer.get(..len)?)
    }

    pub fn of_running(process: &ProcessIdentity) -> Option<Self> {
        Self::of(process.pid).filter(|stat| stat.alive && stat.started == process.start_time && is_local(process))
    }

    fn parse(pid: Pid, line: &[u8]) -> Option<Self> {
        const EXITING: u64 = 0x4;
        const KERNEL_THREAD: u64 = 0x20_0000;
        // The name, field 2, may hold anything, a parenthesis too.
        let rest = str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?;
        let fields: Vec<&str> = rest.split_ascii_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        // A process whose first thread has exited shows as a zombie while the others run on.
        let zombie = matches!(*fields.first()?, "Z" | "X") && field(20)? <= 1;
        let flags = field(9)?;
        Some(Self {
            pid,
            parent: field(4)?.try_into().ok()?,
            session: field(6).and_then(|leader| leader.try_into().ok()).unwrap_or_default(),
            started: field(22)?,
            alive: !zombie && flags & KERNEL_THREAD == 0,
            has_empty_environment: field(50) == field(51) && field(51) != Some(0),
            exiting: flags & EXITING != 0,
            suspended: fields.first() == Some(&"T"),
            ignored_signals: field(33).unwrap_or_default(),
        })
    }

    pub fn identity(&self) -> ProcessIdentity {
        let (boot_id, pid_namespace) = (boot_id().to_owned(), pid_namespace());
        ProcessIdentity { pid: self.pid, start_time: self.started, boot_id, pid_namespace }
    }

    pub fn ignores(&self, signal: Signal) -> bool {
        self.ignored_signals >> (signal.as_raw() - 1) & 1 == 1
    }

    /// Signals this process and never a later one with its pid. One that has gone is no error.
    pub fn signal(&self, signals: &[Signal]) -> io::Result<()> {
        let Some(pid) = raw_pid(self.pid) else { return Ok(()) };
        // Taken before the check, the handle is known to be of the process that passed it.
        let handle = open_handle(self.pid);
        if start_time(self.pid) != Some(self.started) {
            return Ok(());
        }
        let sent = signals.iter().try_for_each(|&signal| match &handle {
            #[cfg(target_os = "linux")]
            Ok(handle) => rustix::process::pidfd_send_signal(handle, signal),
            _ => rustix::process::kill_process(pid, signal),
        });
        if sent == Err(Errno::SRCH) { Ok(()) } else { Ok(sent?) }
    }
}

pub fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The children of a process's first thread, which is the one that adopts orphans.
pub(super) fn children(pid: Pid) -> Vec<Pid> {
    match fs::read_to_string(entry(pid, &format!("task/{pid}/children"))) {
        Ok(list) => list.split_ascii_whitespace().filter_map(|child| child.parse().ok()).collect(),
        // A kernel can be built without that file.
        Err(_) => all_pids().filter(|&child| parent(child) == Some(pid)).collect(),
    }
}

/// Whether its stdin, stdout and stderr are all `/dev/null`.
pub(super) fn has_null_stdio(pid: Pid) -> bool {
    ["fd/0", "fd/1", "fd/2"].iter().all(|fd| fs::read_link(entry(pid, fd)).is_ok_and(|to| to == Path::new("/dev/null")))
}

/// When a living process started, in clock ticks since boot. A zombie counts as gone.
pub fn start_time(pid: Pid) -> Option<u64> {
    Stat::of(pid).filter(|stat| stat.alive).map(|stat| stat.started)
}

/// How long a living process has run for at least. Its start is known only to a clock tick.
pub fn least_age(pid: Pid) -> Option<Duration> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?;
    let uptime = Duration::try_from_secs_f64(uptime.split(' ').next()?.parse().ok()?).ok()?;
    // The second tick makes up for the rounding of the times that this is held against.
    let started_ms = ((start_time(pid)? + 2) * 1000).checked_div(rustix::param::clock_ticks_per_second())?;
    Some(uptime.saturating_sub(Duration::from_millis(started_ms)))
}

/// The process that began the process session which `pid` is in. It may have exited.
pub fn session_leader(pid: Pid) -> Option<Pid> {
    Stat::of(pid).map(|stat| stat.session)
}

pub fn is_alive(pid: Pid) -> bool {
    start_time(pid).is_some()
}

/// The short name that `ps` shows.
pub fn name(pid: Pid) -> Option<String> {
    let name = fs::read(entry(pid, "comm")).ok()?;
    Some(String::from_utf8_lossy(&name).trim_end().to_owned())
}

pub fn cwd(pid: Pid) -> Option<PathBuf> {
    fs::read_link(entry(pid, "cwd")).ok()
}

/// The command line, the program first.
pub fn arguments(pid: Pid) -> Vec<String> {
    let line = fs::read(entry(pid, "cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}

/// The environment that the process started with, as `NAME=value` entries that end in NUL.
pub(super) fn environment(pid: Pid) -> Option<Vec<u8>> {
    // One read takes the usual environment whole, which an `exec` then cannot cut short.
    let mut entries = Vec::with_capacity(64 * 1024);
    let mut file = File::open(entry(pid, "environ")).ok()?;
    rustix::io::read(&file, rustix::buffer::spare_capacity(&mut entries)).ok()?;
    if entries.len() == entries.capacity() {
        file.read_to_end(&mut entries).ok()?;
    }
    Some(entries)
}

fn parent(pid: Pid) -> Option<Pid> {
    Stat::of(pid).map(|stat| stat.parent).filter(|&parent| parent != 0)
}

/// `pid`, its parent, and so on upwards.
pub fn ancestry(pid: Pid) -> impl Iterator<Item = Pid> {
    // Pids used again in mid-walk could make a circle.
    const MAX_DEPTH: usize = 4096;
    std::iter::successors(Some(pid), |&pid| parent(pid)).take(MAX_DEPTH)
}

/// The processes, of those we may look into, that have this file open.
pub fn openers(path: &Path) -> Vec<Pid> {
    let Ok(path) = path.canonicalize() else { return Vec::new() };
    all_pids().filter(|&pid| open_paths(pid).any(|open| open == path)).collect()
}

pub fn has_open(pid: Pid, path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| open_paths(pid).any(|open| open == path))
}

/// Callers compare names, because `stat` on a stranger's file can hang on a dead mount.
fn open_paths(pid: Pid) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(entry(pid, "fd")).into_iter().flatten().flatten().filter_map(|fd| fs::read_link(fd.path()).ok())
}

/// The process that took a lock that is now held on this file. Takes no lock itself.
pub fn lock_holder(path: &Path) -> Option<Pid> {
    let file = fs::metadata(path).ok()?;
    // The table is read in pieces, and a line is missed if another lock goes between two of them.
    (0..3).find_map(|_| fs::read_to_string("/proc/locks").ok()?.lines().find_map(|line| holder_in(line, &file, path)))
}

/// Reads `1: FLOCK ADVISORY WRITE 411 fe:00:1234 0 EOF`. A waiter's line has one more field.
fn holder_in(line: &str, file: &Metadata, path: &Path) -> Option<Pid> {
    let mut fields = line.split_ascii_whitespace().skip(4);
    let pid = fields.next()?.parse().ok();
    let (device, inode) = fields.next()?.rsplit_once(':')?;
    if inode.parse() != Ok(file.ino()) {
        return None;
    }
    let (major, minor) = (rustix::fs::major(file.dev() as _), rustix::fs::minor(file.dev() as _));
    match pid {
        Some(pid) if device == format!("{major:02x}:{minor:02x}") => Some(pid),
        // Btrfs and overlays give `stat` another device than this table; an OFD lock has no pid.
        Some(pid) => openers(path).contains(&pid).then_some(pid),
        None if line.contains("OFDLCK") && !line.contains("->") => openers(path).pop(),
        None => None,
    }
}

/// Readable once a process has exited. It need not be our child.
pub struct ExitWatch(OwnedFd);

impl ExitWatch {
    /// `None` if it has gone already.
    pub fn new(pid: Pid) -> io::Result<Option<Self>> {
        match open_handle(pid) {
            Err(Errno::SRCH) => Ok(None),
            handle => Ok(Some(Self(handle?))),
        }
    }

    /// False if `timeout` passed first.
    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<bool> {
        wait_for(self, Interest::Read, timeout)
    }
}

impl AsFd for ExitWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(target_os = "linux")]
fn open_handle(pid: Pid) -> rustix::io::Result<OwnedFd> {
    let pid = raw_pid(pid).ok_or(Errno::SRCH)?;
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty())
}

#[cfg(not(target_os = "linux"))]
fn open_handle(_: Pid) -> rustix::io::Result<OwnedFd> {
    Err(Errno::NOSYS)
}

/// Never 0 or negative, which to `kill` would mean a whole group.
fn raw_pid(pid: Pid) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(pid.try_into().ok()?)
}

fn entry(pid: Pid, name: &str) -> String {
    format!("/proc/{pid}/{name}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_name_of_a_process_changes_what_is_read_of_it(name in prop::collection::vec(prop::sample::select(&b"() \nZ1\xff"[..]), 0..16), parent: u32, started: u64) {
            let rest = format!(") S {parent} 5 6 0 -1 0 {}1 0 {started} {}\n", "0 ".repeat(10), "7 ".repeat(30));
            let stat = Stat::parse(9, &[b"9 (", name.as_slice(), rest.as_bytes()].concat()).unwrap();
            prop_assert_eq!((stat.parent, stat.session, stat.started, stat.alive), (parent, 6, started, true));
        }

        #[test]
        fn a_lock_is_held_only_by_a_line_about_its_file(pid: u32, is_waiter: bool, inode_offset in 0..2u64) {
            let file = fs::metadata("/").unwrap();
            let device = format!("{:02x}:{:02x}", rustix::fs::major(file.dev() as _), rustix::fs::minor(file.dev() as _));
            let (arrow, inode) = (if is_waiter { "-> " } else { "" }, file.ino() + inode_offset);
            let line = format!("1: {arrow}FLOCK  ADVISORY  WRITE {pid} {device}:{inode} 0 EOF");
            prop_assert_eq!(holder_in(&line, &file, Path::new("/")), (!is_waiter && inode_offset == 0).then_some(pid));
        }
    }
}
