//! A turn as a chain of Grok's runs: our prompt, then any for late guidance or for the reports of subagents.

use std::time::Duration;

use serde_json::Value;

use super::control::{self, Call, Errand};
use super::ending;
use super::guidance::Guidance;
use super::live::Live;
use super::retries::Retries;
use super::tally::Tally;
use crate::agents::Outbox;
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::json::word;
use crate::model::{AgentEvent, TurnEnd};

/// How the id begins of a run for guidance that came too late for its turn.
const LATE_GUIDANCE: &str = "interject-fallback";
/// A run for late guidance or for a report begins at once. If none has by now, none was needed.
const FOLLOW_UP_WAIT: Duration = Duration::from_secs(2);

/// Our latest prompt.
#[derive(Default)]
pub struct Prompt {
    pub id: String,
    pub verbatim: bool,
    pub unanswered: bool,
    pub has_run: bool,
}

/// What Grok is working on.
pub struct Run {
    pub id: String,
    /// It began after our prompt's run, and has nothing to do with that turn.
    is_next_turn: bool,
}

impl Live {
    /// Whether Grok has gone on to a turn of its own while ours is still open.
    pub(super) fn is_overtaken(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_next_turn)
    }

    pub(super) fn run_began(&mut self, id: String, link: &mut Link<Call>, out: &mut Outbox) {
        // A run is over when it says how it ended, which is after it has left the queue.
        if self.run.as_ref().is_some_and(|run| run.id == id) {
            return;
        }
        let continues = id == self.prompt.id
            || id.starts_with(LATE_GUIDANCE)
            || self.tasks.holds_turn()
            || self.tasks.expects_news();
        let is_next_turn = link.turn.is_some() && self.prompt.unanswered && self.prompt.has_run && !continues;
        self.prompt.has_run |= id == self.prompt.id;
        self.guidance.pause();
        self.tasks.run_began(&id);
        self.history.ran(&id);
        // The report of work that was cancelled with its turn would set the model going again.
        if link.is_interrupted() && continues && id != self.prompt.id && !id.starts_with(control::STOP_WORKFLOW) {
            link.cancel(out);
        }
        self.run = Some(Run { id, is_next_turn });
        match link.turn {
            None => self.begin_own_turn(link, out),
            Some(_) if is_next_turn => {}
            Some(_) => out.emit(AgentEvent::MessageBreak),
        }
    }

    /// A run that Grok began has ended. One that ran ahead of our prompt is folded into our turn.
    pub(super) fn own_run_ended(&mut self, params: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        let id = word(&params["update"]["prompt_id"]);
        let run = self.run.take_if(|run| run.id == id);
        if link.turn.is_none() {
            return;
        }
        let end = ending::completed(params, self.retries.last_error(), link.is_interrupted());
        let is_latest = run.is_some_and(|run| !run.is_next_turn) && (self.prompt.has_run || !self.prompt.unanswered);
        if is_latest {
            return self.run_ended(end, &params["update"]["usage"], link, out);
        }
        self.tally.run(&params["update"]["usage"]);
    }

    pub(super) fn run_ended(&mut self, end: TurnEnd, usage: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        let retries = std::mem::take(&mut self.retries);
        let is_answered = matches!(end, TurnEnd::Completed(_));
        let given_up = retries.given_up().filter(|_| !is_answered && !link.is_interrupted());
        let end = given_up.map_or(end, TurnEnd::Failed);
        // A request that the API refused, or that a hook kept from being sent, has used nothing.
        let was_refused = ["api", "auth", "rate_limited", "context_length"].contains(&retries.last_error().0)
            || matches!(&end, TurnEnd::Failed(failure) if ending::used_nothing(failure));
        if !is_answered && !was_refused {
            self.tally.lose_response();
        }
        self.tally.run(usage);
        // A later answer does not make up for a run that failed.
        if matches!(self.end, None | Some(TurnEnd::Completed(_))) {
            self.end = Some(end);
        }
        if is_answered && !link.is_interrupted() {
            self.servers.check(link, out);
        }
        self.settle(link, out);
    }

    /// Ends the turn once its last run has ended and no other is to come.
    pub(super) fn settle(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        let Some(end) = self.end.as_ref().filter(|_| link.turn.is_some() && !self.prompt.unanswered) else { return };
        let is_running = self.run.as_ref().is_some_and(|run| !run.is_next_turn);
        let has_delegated = self.tasks.holds_turn() || self.tasks.expects_news();
        let is_awaited = |purpose: &Purpose<Call>| {
            matches!(purpose, Purpose::Dialect(Call::Servers | Call::Control(_, Errand::Steer)))
        };
        match end {
            TurnEnd::Failed(_) | TurnEnd::Rejected(_) => self.finish(link, out),
            _ if is_running => {}
            _ if link.is_interrupted() && has_delegated => out.set_timer(FOLLOW_UP_WAIT),
            TurnEnd::Cancelled => self.finish(link, out),
            _ if self.tasks.holds_turn() => {}
            _ if link.is_interrupted() => self.finish(link, out),
            _ if has_delegated || self.guidance.is_unread() || link.rpc.pending().any(is_awaited) => {
                out.set_timer(FOLLOW_UP_WAIT);
            }
            TurnEnd::Completed(_) => self.finish(link, out),
        }
    }

    /// No run has followed the last.
    pub(super) fn follow_up_missed(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        if self.end.is_none() || self.prompt.unanswered || self.run.is_some() || link.turn.is_none() {
            return;
        }
        self.tasks.stop_expecting();
        if !link.is_interrupted() {
            self.guidance.pause();
            self.guidance.model_spoke(out);
        }
        if link.is_interrupted() || !self.tasks.holds_turn() {
            self.finish(link, out);
        }
    }

    fn finish(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        let Some(end) = self.end.take() else { return };
        if self.tasks.holds_turn() {
            self.tally.lose_response();
        }
        out.emit(AgentEvent::Usage(std::mem::take(&mut self.tally).total()));
        self.guidance = Guidance::default();
        self.tasks.end_turn();
        link.end_turn(end, out);
        if let Some(run) = &mut self.run {
            run.is_next_turn = false;
            self.begin_own_turn(link, out);
        }
        let early = std::mem::take(&mut self.early);
        if link.turn.is_some() {
            link.say(&early, out);
        }
    }

    fn begin_own_turn(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        self.reset_turn();
        link.begin_turn(out);
    }

    pub(super) fn reset_turn(&mut self) {
        (self.tally, self.retries, self.end) = (Tally::default(), Retries::default(), None);
        self.tasks.end_turn();
    }
}
