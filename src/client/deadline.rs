//! The instant at which a command's `--timeout` passes.

use std::time::{Duration, Instant};

use crate::model::Span;

#[derive(Debug, Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(span: Span) -> Self {
        Self(span.length().map(|length| Instant::now() + length))
    }

    /// `None` is never.
    pub fn instant(self) -> Option<Instant> {
        self.0
    }

    pub fn left(self) -> Option<Duration> {
        self.0.map(|at| at.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(self) -> bool {
        self.left() == Some(Duration::ZERO)
    }

    /// What is left, in the whole milliseconds that a sidecar's clock counts. Rounded up, so that no call ends early.
    pub fn span(self) -> Span {
        let whole = |left: Duration| Duration::from_millis(left.as_micros().div_ceil(1000) as u64);
        self.left().map_or(Span::NEVER, |left| Span::new(whole(left)))
    }
}

/// The shorter of two waits, where `None` is for ever.
pub fn sooner<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}
