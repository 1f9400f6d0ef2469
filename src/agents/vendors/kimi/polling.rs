//! When to read Kimi's journal next, and how long it has been without news. Time is counted in the pauses that were
//! asked for, so this reads no clock.

use std::time::Duration;

use crate::agents::Outbox;

/// The pause between reads doubles from the least to the most while nothing happens.
const MIN_PAUSE: Duration = Duration::from_millis(2);
const MAX_PAUSE: Duration = Duration::from_millis(250);
/// The pause while nothing is awaited but a scheduled wake-up.
const IDLE_PAUSE: Duration = Duration::from_secs(2);
/// The journal is written a moment after the fact. Past this, what is awaited will not come.
const NEWS_TIMEOUT: Duration = Duration::from_secs(5);
/// How soon after a task's end Kimi begins its turn about it.
const TASK_TURN_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct PollTimer {
    /// How long the journal has been polled without news.
    quiet: Duration,
    /// A task has just ended, and Kimi may begin a turn about it.
    expects_task_turn: bool,
}

impl PollTimer {
    /// Something has happened that the journal will soon record.
    pub fn restart(&mut self, out: &mut Outbox) {
        self.quiet = Duration::ZERO;
        out.set_timer(MIN_PAUSE);
    }

    pub fn note_record(&mut self, ends_task: bool) {
        self.quiet = Duration::ZERO;
        self.expects_task_turn |= ends_task;
    }

    /// Stops expecting a turn about a task once that is overdue.
    pub fn expire(&mut self) {
        self.expects_task_turn &= self.quiet < TASK_TURN_TIMEOUT;
    }

    pub fn has_timed_out(&self) -> bool {
        self.quiet >= NEWS_TIMEOUT
    }

    /// Sets the timer for the next read, unless nothing could be found by it.
    pub fn schedule(&mut self, awaits_news: bool, has_tasks: bool, out: &mut Outbox) {
        if awaits_news || self.expects_task_turn {
            let pause = self.quiet.clamp(MIN_PAUSE, MAX_PAUSE);
            self.quiet = self.quiet.saturating_add(pause);
            out.set_timer(pause);
        } else if has_tasks {
            out.set_timer(IDLE_PAUSE);
        }
    }
}
