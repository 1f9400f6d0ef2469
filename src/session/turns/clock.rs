//! The two clocks of a running turn: `--turn-limit` and `--silence-limit`.

use std::time::Duration;

use crate::model::{Code, Failure, Span, TurnNumber};
use crate::session::ports::Tick;
use crate::session::state::State;

pub struct TurnClock {
    /// What earlier attempts and checks have left of the limit.
    limit: Span,
    /// How long the turn ran before it last began to wait.
    elapsed: Duration,
    /// `None` while the turn waits on a request of its own.
    running_since: Option<Tick>,
    heard_at: Tick,
    /// A request is open, of this turn or of an earlier one.
    may_be_silent: bool,
}

impl TurnClock {
    pub fn start(limit: Span, now: Tick) -> Self {
        Self { limit, elapsed: Duration::ZERO, running_since: Some(now), heard_at: now, may_be_silent: false }
    }

    pub fn heard(&mut self, now: Tick) {
        self.heard_at = now;
    }

    /// The turn's own requests stop the clock of its limit. Any request stops the clock of its silence.
    pub fn update(&mut self, state: &State, turn: TurnNumber, now: Tick) {
        if state.requests_of(turn).next().is_none() {
            self.running_since.get_or_insert(now);
        } else if let Some(since) = self.running_since.take() {
            self.elapsed += now.saturating_sub(since);
        }
        if self.may_be_silent {
            self.heard_at = now;
        }
        self.may_be_silent = !state.requests.is_empty();
    }

    /// How much of the limit has been used.
    pub fn elapsed(&self, now: Tick) -> Duration {
        self.elapsed + self.running_since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }

    pub fn deadline(&self, state: &State) -> Option<Tick> {
        self.limit_at().into_iter().chain(self.silent_at(state)).min()
    }

    /// The failure of a turn whose deadline has come.
    pub fn overrun(&self, state: &State, now: Tick) -> Failure {
        if self.limit_at().is_some_and(|at| at <= now) {
            past_limit(state.running.as_ref().map_or(self.limit, |running| running.turn.turn_limit))
        } else {
            Failure::new(Code::AgentSilent, format!("the agent sent nothing for {}", state.settings.silence_limit))
        }
    }

    fn limit_at(&self) -> Option<Tick> {
        Some(self.running_since? + self.limit.length()?.saturating_sub(self.elapsed))
    }

    fn silent_at(&self, state: &State) -> Option<Tick> {
        let limit = state.settings.silence_limit.length()?;
        // In their own client, the person may take any time over a turn or an approval.
        (!self.may_be_silent && !state.is_in_client()).then_some(self.heard_at + limit)
    }
}

pub fn past_limit(limit: Span) -> Failure {
    Failure::new(Code::TurnLimit, format!("the turn ran for longer than {limit}"))
}
