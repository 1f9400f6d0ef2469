//! Drives any number of pending calls in one poll. It knows nothing of what they ask.

use std::time::{Duration, Instant};

use super::deadline::sooner;
use super::interrupt;
use super::pending_call::PendingCall;
use crate::model::{Event, Failure, Report};
use crate::os::Poller;

/// Calls, each with its reply once it has one.
pub struct CallSet(Vec<(PendingCall, Option<Report>)>);

impl CallSet {
    pub fn new(calls: impl IntoIterator<Item = PendingCall>) -> Self {
        Self(calls.into_iter().map(|call| (call, None)).collect())
    }

    pub fn into_calls(self) -> Vec<(PendingCall, Option<Report>)> {
        self.0
    }

    pub fn replies(&self) -> impl Iterator<Item = &Report> {
        self.0.iter().filter_map(|(_, reply)| reply.as_ref())
    }

    pub fn is_done(&self) -> bool {
        self.0.iter().all(|(_, reply)| reply.is_some())
    }

    /// Waits until something happens, `timeout` at most, and returns the events that came. Fails on Ctrl-C.
    pub fn poll(&mut self, timeout: Option<Duration>) -> Result<Vec<Event>, Failure> {
        let mut poller = Poller::default();
        let mut wake_at = None;
        for (index, (call, _)) in self.0.iter().enumerate().filter(|(_, (_, reply))| reply.is_none()) {
            wake_at = sooner(wake_at, call.wake_at());
            if let Some((descriptor, interest)) = call.descriptor() {
                poller.add(descriptor, interest, Some(index));
            }
        }
        let wait = sooner(timeout, wake_at.map(|at| at.saturating_duration_since(Instant::now())));
        let ready = interrupt::wait(poller, wait)?;
        let mut events = Vec::new();
        for (index, (call, reply)) in self.0.iter_mut().enumerate().filter(|(_, (_, reply))| reply.is_none()) {
            *reply = call.advance(ready.binary_search(&index).is_ok(), &mut events);
        }
        Ok(events)
    }
}
