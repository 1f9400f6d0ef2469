//! Waking at a time on the wall clock. A `poll` timeout cannot, since it stands still while the machine is suspended.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use crate::model::Timestamp;

/// Readable from its time on.
pub struct Alarm(OwnedFd);

impl Alarm {
    /// `None` where the system has no such timer, or none to spare.
    #[cfg(target_os = "linux")]
    pub fn at(time: Timestamp) -> Option<Self> {
        use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
        let timer = time::timerfd_create(TimerfdClockId::Realtime, TimerfdFlags::CLOEXEC).ok()?;
        let it_value = Timespec::try_from(time.since(Timestamp::default())).ok()?;
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        time::timerfd_settime(&timer, TimerfdTimerFlags::ABSTIME, &once).ok().map(|_| Self(timer))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn at(_time: Timestamp) -> Option<Self> {
        None
    }
}

impl AsFd for Alarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;
    use crate::os::poll::{Interest, wait_for};

    #[test]
    fn it_rings_at_its_time_and_not_before() {
        let now = Timestamp::from(SystemTime::now());
        let rings =
            |after, timeout| wait_for(Alarm::at(now.after(after)).unwrap(), Interest::Read, Some(timeout)).unwrap();
        assert!(rings(Duration::from_millis(5), Duration::from_secs(90)));
        assert!(!rings(Duration::from_secs(3600), Duration::ZERO));
    }
}
