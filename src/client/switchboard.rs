//! The one wait of a caller: drives any number of exchanges in one poll.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::exchange::Exchange;
use super::{interrupt, sooner};
use crate::model::{Code, Failure, Report};
use crate::os::{Interest, Poller};

/// Exchanges, each with its reply once it has one.
pub struct Switchboard(pub Vec<(Exchange, Option<Report>)>);

impl Switchboard {
    pub fn new(exchanges: impl IntoIterator<Item = Exchange>) -> Self {
        Self(exchanges.into_iter().map(|exchange| (exchange, None)).collect())
    }

    pub fn replies(&self) -> impl Iterator<Item = &Report> {
        self.0.iter().filter_map(|(_, reply)| reply.as_ref())
    }

    pub fn is_done(&self) -> bool {
        self.0.iter().all(|(_, reply)| reply.is_some())
    }

    /// Waits until something happens, `patience` at most, and returns the events that came. Fails on Ctrl-C.
    pub fn turn(&mut self, patience: Option<Duration>) -> Result<Vec<Value>, Failure> {
        let mut poller = Poller::default();
        let mut alarm = None;
        for (index, (exchange, _)) in self.0.iter().enumerate().filter(|(_, (_, reply))| reply.is_none()) {
            alarm = sooner(alarm, exchange.alarm());
            if let Some((descriptor, interest)) = exchange.descriptor() {
                poller.add(descriptor, interest, Some(index));
            }
        }
        if let Some(pressed) = interrupt::descriptor() {
            poller.add(pressed, Interest::Read, None);
        }
        let wait = sooner(patience, alarm.map(|at| at.saturating_duration_since(Instant::now())));
        let ready = poller.wait(wait).map_err(|error| Failure::new(Code::Internal, format!("cannot wait: {error}")))?;
        let Some(ready) = ready.into_iter().map(|(index, _)| index).collect::<Option<Vec<_>>>() else {
            return Err(interrupt::take());
        };
        let mut events = Vec::new();
        for (index, (exchange, reply)) in self.0.iter_mut().enumerate().filter(|(_, (_, reply))| reply.is_none()) {
            *reply = exchange.advance(ready.binary_search(&index).is_ok(), &mut events);
        }
        Ok(events)
    }
}
