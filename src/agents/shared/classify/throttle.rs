//! How long an agent is left to retry a 429 before its turn is given up as `rate_limited`.

use std::time::Duration;

/// A throttle that is said to clear within this time is ridden out.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// An agent that only guesses at the wait gets less, since a script should soon hear of a limit that may last hours.
const MAX_BACKOFF: Duration = Duration::from_secs(10);

/// The wait before an agent's next try.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RetryDelay {
    /// The API named it, as in `Retry-After`.
    Told(Duration),
    /// The agent chose it.
    Backoff(Duration),
}

/// The waits of one run of 429s. Start a new one whenever the model answers.
#[derive(Debug, Default)]
pub struct Throttle {
    waited: Duration,
    backed_off: Duration,
}

impl Throttle {
    /// Takes in a retry that the agent has announced, and says whether to let it wait.
    pub fn allows(&mut self, wait: RetryDelay) -> bool {
        let (RetryDelay::Told(length) | RetryDelay::Backoff(length)) = wait;
        self.waited = self.waited.saturating_add(length);
        if let RetryDelay::Backoff(length) = wait {
            self.backed_off = self.backed_off.saturating_add(length);
        }
        self.waited <= MAX_WAIT && self.backed_off <= MAX_BACKOFF
    }
}
