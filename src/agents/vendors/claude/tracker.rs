//! Owns the open turn and whether a run (`init` to `result`) is on, and decides when a turn begins and is over. It
//! reads the task list, and knows nothing of settings or requests.

use std::time::Duration;

use serde_json::Value;

use super::errors::PlanLimit;
use super::message::UserMessage;
use super::spending::Spending;
use super::tasks::{self, Tasks};
use super::turn::ClaudeTurn;
use super::usage::{self, TokenCounter};
use crate::agents::Outbox;
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Code, ControlId, Failure, TurnEnd, Usage};

/// How long a process that does not report its state is given to begin its answer to the last subagent's report.
const REPORT_GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct TurnTracker {
    turn: Option<ClaudeTurn>,
    is_in_run: bool,
    /// Claude Code reports on single messages, as every release does that we can steer.
    tracks_messages: bool,
    /// Claude Code says when it is idle. A wrapper such as `docker run` may drop the variable that asks for that.
    reports_state: bool,
    limit: Option<PlanLimit>,
    tokens: TokenCounter,
}

impl TurnTracker {
    pub fn has_turn(&self) -> bool {
        self.turn.is_some()
    }

    pub fn is_in_run(&self) -> bool {
        self.is_in_run
    }

    /// Notes that a delta is being passed on. Returns false if there is no turn for it.
    pub fn note_delta(&mut self) -> bool {
        self.turn.as_mut().map(ClaudeTurn::note_delta).is_some()
    }

    pub fn prompt(&mut self, message: UserMessage, is_command: bool, tasks: &Tasks, out: &mut Outbox) {
        self.open_turn(tasks).prompt(message, is_command, out);
    }

    /// Ends the session's turn without sending its prompt.
    pub fn reject_prompt(&self, failure: Failure, out: &mut Outbox) {
        out.emit(AgentEvent::Usage(Usage::ZERO));
        out.emit(AgentEvent::TurnEnded(TurnEnd::Rejected(failure)));
        // Claude Code may have begun a turn of its own, which the prompt was to join.
        if self.has_turn() {
            out.emit(AgentEvent::TurnBegan);
        }
    }

    pub fn steer(&mut self, id: ControlId, message: Result<UserMessage, Failure>, out: &mut Outbox) {
        let sent = match &mut self.turn {
            Some(turn) => message.and_then(|message| turn.steer(id, message, out)),
            None => Err(Failure::new(Code::NoActiveTurn, "the turn has ended")),
        };
        if let Err(failure) = sent {
            out.control_done(id, Err(failure));
        }
    }

    pub fn interrupt(&mut self, out: &mut Outbox) {
        if let Some(turn) = &mut self.turn {
            turn.interrupt(out);
        }
    }

    /// Forgets the open turn, because the process has failed.
    pub fn abandon_turn(&mut self) {
        self.turn = None;
    }

    /// A run that Claude Code began is a turn once it goes to the model. After a crash there is an empty run for
    /// each lost task.
    pub fn detect_own_turn(&mut self, frame: &Value, tasks: &Tasks, out: &mut Outbox) {
        let asks_model = || {
            matches!(string(&frame["type"]), "stream_event" | "assistant")
                || matches!(string(&frame["status"]), "requesting" | "compacting")
                || frame["subtype"] == "api_retry"
        };
        if self.is_in_run && self.turn.is_none() && asks_model() {
            self.open_turn(tasks);
            out.emit(AgentEvent::TurnBegan);
        }
    }

    pub fn run_began(&mut self, out: &mut Outbox) {
        self.is_in_run = true;
        if let Some(turn) = &self.turn {
            turn.run_began(out);
        }
    }

    pub fn run_ended(&mut self, result: &Value, spending: &mut Spending, out: &mut Outbox) {
        self.is_in_run = false;
        let used = self.tokens.count_run(result, self.turn.as_ref().is_some_and(ClaudeTurn::has_delegated));
        if let Some(turn) = &mut self.turn {
            turn.result(result, used, self.tracks_messages || result["origin"].is_object(), out);
        }
        let totals = usage::totals(result);
        spending.note_result(self.has_turn().then_some(used), totals);
        out.emit(AgentEvent::Totals(totals));
    }

    /// Takes in a frame that carries a message or a limit, and ignores any other.
    pub fn handle_frame(&mut self, frame: &Value, out: &mut Outbox) {
        match (string(&frame["type"]), &mut self.turn) {
            ("command_lifecycle", Some(turn)) => {
                self.tracks_messages = true;
                turn.lifecycle(frame, out);
            }
            ("stream_event", Some(turn)) => turn.stream_event(&frame["event"], out),
            ("assistant", Some(turn)) => turn.assistant(frame, self.limit, out),
            ("user", Some(turn)) => turn.user(frame, out),
            ("rate_limit_event", _) => self.limit = PlanLimit::of(&frame["rate_limit_info"]),
            _ => {}
        }
    }

    /// Takes in what a `system` frame says of the turn. `tasks` has seen the frame already.
    pub fn handle_system(&mut self, frame: &Value, tasks: &Tasks, out: &mut Outbox) {
        let subtype = string(&frame["subtype"]);
        self.reports_state |= subtype == "session_state_changed";
        let Some(turn) = &mut self.turn else { return };
        match subtype {
            "status" if frame["compact_result"] == "failed" => turn.compaction_failed(string(&frame["compact_error"])),
            "api_retry" => turn.retry(frame, self.limit, out),
            "background_tasks_changed" if tasks.has_delegated() => turn.begin_delegation(),
            // An older release lists no tasks.
            "task_started" if tasks::is_delegated(frame) && self.reports_state => turn.begin_delegation(),
            // Claude Code is not idle until its subagents have ended and the model has answered their reports.
            "session_state_changed" if frame["state"] == "idle" => turn.end_delegation(),
            "hook_response" => turn.run_mut().note_hook(frame),
            "informational" if frame["prevent_continuation"] == true => turn.run_mut().note_stop(frame),
            _ => {}
        }
    }

    /// Sets the timer if nothing else would tell that the last subagent's report gets no answer.
    pub fn limit_wait_for_report(&self, tasks: &Tasks, out: &mut Outbox) {
        if !self.reports_state && self.awaits_only_report(tasks) {
            out.set_timer(REPORT_GRACE);
        }
    }

    pub fn timer_fired(&mut self, tasks: &Tasks) {
        if self.awaits_only_report(tasks) {
            self.turn.iter_mut().for_each(ClaudeTurn::end_delegation);
        }
    }

    /// Closes the turn if it is over, and returns its ending for the caller to emit.
    pub fn take_ending(&mut self, tasks: &Tasks, spending: &mut Spending, out: &mut Outbox) -> Option<TurnEnd> {
        let turn = self.turn.take_if(|turn| !self.is_in_run && turn.awaits_nothing())?;
        spending.end_turn(turn.has_uncounted_usage(), out);
        if turn.has_uncounted_usage() {
            self.tokens.note_leftovers();
            out.events.extend([AgentEvent::Usage(Usage::default()), AgentEvent::Totals(Usage::default())]);
        }
        if turn.has_delegated() && tasks.has_waiting_subagent() {
            let warning = "a subagent left a background command running, and may have more to report when that ends";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
        Some(turn.into_end())
    }

    fn open_turn(&mut self, tasks: &Tasks) -> &mut ClaudeTurn {
        let turn = self.turn.get_or_insert_default();
        if tasks.has_delegated() {
            turn.begin_delegation();
        }
        turn
    }

    /// Whether the turn's subagents are gone, and only a run that answers them may be still to come.
    fn awaits_only_report(&self, tasks: &Tasks) -> bool {
        self.turn.as_ref().is_some_and(ClaudeTurn::awaits_delegation) && !self.is_in_run && !tasks.has_delegated()
    }
}
