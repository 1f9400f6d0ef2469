//! When a turn is over, and what it comes to.

use serde_json::{Value, json};

use super::{Native, Sent, Turn};
use crate::agents::Outbox;
use crate::agents::codex::live::{AppServer, Purpose};
use crate::agents::codex::schema;
use crate::agents::json::{list, word};
use crate::agents::verdict::{self, Stop};
use crate::model::{AgentEvent, Failure, Reason, TurnEnd};

/// A hook of one of these stops one tool call or prolongs the turn. Any other hook that blocks ends the turn.
const HARMLESS_HOOKS: [&str; 5] = ["preToolUse", "permissionRequest", "postToolUse", "stop", "subagentStop"];

impl AppServer {
    /// Someone has deleted the message, or Codex could not begin it.
    pub fn give_up_on_queue(&mut self, out: &mut Outbox) {
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.native == Native::Queued) {
            (turn.native, self.queued) = (Native::Idle, 0);
            let failure = verdict::failure(None, "Codex did not begin the message that was in its queue");
            self.stop(TurnEnd::Rejected(failure), out);
        }
    }

    /// Codex refused the prompt. A turn of its own that the prompt was to join is not left to run unheard.
    pub fn not_taken(&mut self, failure: Option<Failure>, out: &mut Outbox) {
        if let (Some(turn), Some(failure)) = (&mut self.turn, failure) {
            if turn.native == Native::Compacting {
                turn.native = Native::Idle;
            }
            self.stop(TurnEnd::Rejected(failure), out);
        }
    }

    pub fn interrupt(&mut self, out: &mut Outbox) {
        self.stop(TurnEnd::Cancelled, out);
    }

    pub fn stop(&mut self, end: TurnEnd, out: &mut Outbox) {
        let Some(turn) = &mut self.turn else { return };
        if turn.stopping.is_none() {
            turn.stopping = Some(end);
            self.interrupt_native(out);
        }
        self.settle(out);
    }

    pub(super) fn interrupt_native(&mut self, out: &mut Outbox) {
        if let Some(Turn { native: Native::Running(id), stopping: Some(_), .. }) = &self.turn {
            self.call("turn/interrupt", json!({"turnId": id}), Purpose::Nothing, out);
        }
    }

    /// Ends the turn if nothing more can come of it.
    pub fn settle(&mut self, out: &mut Outbox) {
        let Some(turn) = self.turn.as_ref().filter(|turn| turn.native == Native::Idle) else { return };
        let is_in_flight = |purpose: &Purpose| {
            matches!(
                purpose,
                Purpose::Say(_) | Purpose::Wake | Purpose::Compact | Purpose::StopSubagent(_) | Purpose::CleanUp
            )
        };
        if self.rpc.pending().any(is_in_flight) {
            return;
        }
        let may_go_on =
            turn.stopping.is_none() && turn.blocked.is_none() && matches!(turn.end, Some(TurnEnd::Completed(_)));
        if self.work.subagents.are_at_work() {
            if !may_go_on {
                self.stop_subagents(out);
            }
            return;
        }
        if may_go_on && self.awaits_follow_up() {
            return;
        }
        if may_go_on && self.work.subagents.has_unread_report() {
            self.work.subagents.parent_began_turn();
            let params = json!({"input": [], "outputSchema": schema::native(&self.tuning)});
            return self.call("turn/start", params, Purpose::Wake, out);
        }
        let Some(turn) = self.turn.take() else { return };
        // Codex pauses its queue when a turn is interrupted.
        let was_interrupted = turn.stopping.is_some();
        turn.finish(out);
        self.drop_follow_ups();
        if !was_interrupted {
            self.begin_queued(out);
        }
    }
}

impl Turn {
    pub fn hook_completed(&mut self, run: &Value) {
        if matches!(word(&run["status"]), "blocked" | "stopped") && !HARMLESS_HOOKS.contains(&word(&run["eventName"])) {
            let said: Vec<_> = list(&run["entries"]).iter().map(|entry| word(&entry["text"])).collect();
            self.blocked = Some(said.join(" "));
        }
    }

    /// Codex calls a turn completed even if a hook blocked it.
    fn finish(self, out: &mut Outbox) {
        let is_prompt_unread = self.unread.values().any(|sent| matches!(sent, Sent::Prompt));
        let end = match (self.stopping.or(self.end), self.blocked) {
            (Some(TurnEnd::Completed(_)) | None, Some(words)) => {
                match verdict::ending(Stop::Early(Reason::Blocked, &words)) {
                    TurnEnd::Failed(failure) if is_prompt_unread => TurnEnd::Rejected(failure),
                    end => end,
                }
            }
            (Some(TurnEnd::Completed(_)) | None, None) if is_prompt_unread => {
                TurnEnd::Rejected(verdict::failure(None, "Codex did not take the prompt"))
            }
            (end, _) => end.unwrap_or_else(|| verdict::ending(Stop::Answered(None))),
        };
        if matches!(end, TurnEnd::Completed(_)) {
            self.answer.conclude(out);
        }
        self.bill.close(matches!(end, TurnEnd::Failed(_) | TurnEnd::Rejected(_)), out);
        out.emit(AgentEvent::TurnEnded(end));
    }
}
