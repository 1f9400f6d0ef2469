//! What happens next. After each input this looks at how things stand, so that no rule need know what follows it.

use super::Step;
use super::lifecycle::Agent;

impl Step<'_> {
    pub(super) fn advance(&mut self) {
        if let Some(progress) = self.progress {
            progress.note_waiting(self.state, self.now.tick);
        }
        if !self.tenure.is_leaving() {
            self.do_light_jobs();
            self.do_work();
        }
        self.answer_waiters();
        self.consider_leaving();
    }

    pub(super) fn has_work(&self) -> bool {
        !self.jobs.is_empty() || self.tenure.runs_queue && !self.state.queue.is_empty()
    }

    /// No turn is open, and the agent is neither changing nor being changed.
    pub(super) fn is_between_turns(&self) -> bool {
        self.state.running.is_none() && matches!(self.agent, Agent::Down | Agent::Live(_)) && !self.errands.hold_turns()
    }

    /// Each round takes a job or a turn off its queue, or makes the agent busy.
    fn do_work(&mut self) {
        while self.is_between_turns() && self.has_work() {
            match self.jobs.pop_front() {
                Some(job) => self.do_job(job),
                None => self.dispatch_next(),
            }
        }
        if self.has_work() {
            return;
        }
        // The call that the agent was started or changed for has been cancelled or has timed out.
        match &*self.agent {
            Agent::Starting(_) => self.kill_agent("nothing is waiting for it any more"),
            Agent::Live(live) if self.is_between_turns() && !live.runs_with(&self.state.settings) => {
                self.stop_agent("its settings were given up");
            }
            _ => {}
        }
    }
}
