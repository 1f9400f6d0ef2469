//! What happens next. After each input this looks at how things stand, so that no rule need know what follows it.

use super::Step;
use super::lifecycle::Agent;
use super::starting::Owner;

impl Step<'_> {
    pub(super) fn advance(&mut self) {
        if !self.tenure.is_leaving() {
            self.do_light_jobs();
            self.do_work();
        }
        if let Some(progress) = self.progress {
            progress.note_waiting(self.state, self.now.tick);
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
        self.stop_unwanted_agent();
    }

    /// The call that the agent was started or changed for may have been cancelled, or have timed out.
    fn stop_unwanted_agent(&mut self) {
        match &*self.agent {
            Agent::Starting(attempt) => {
                // Others can use the agent, unless it would take the place of the session's conversation.
                let want = &attempt.want;
                let is_wanted = if want.renews_conversation() { self.is_waiting(&want.owner) } else { self.has_work() };
                if !is_wanted {
                    self.kill_agent("nothing is waiting for it any more");
                }
            }
            // One that alone has the conversation is tuned back by the next turn instead.
            Agent::Live(live) if self.agent.is_irreplaceable() && live.program == self.state.settings.program() => {}
            Agent::Live(live) if self.is_between_turns() && !live.runs_with(&self.state.settings) => {
                self.stop_agent("its settings were given up");
            }
            _ => {}
        }
    }

    fn is_waiting(&self, owner: &Owner) -> bool {
        match owner {
            Owner::Turn(turn) => self.state.is_open(*turn),
            Owner::Job(operation) => self.waiters.is_under_way(operation),
        }
    }
}
