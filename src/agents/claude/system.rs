//! Claude Code's `system` frames, which tell of its runs, state, tasks, hooks and mode.

use serde_json::Value;

use super::control::Awaited;
use super::live::{Live, Stage};
use super::tuning::Step;
use super::turn::Delegation;
use super::{list, mode_name, owned, tasks, word};
use crate::agents::Outbox;
use crate::model::{AgentEvent, Code, Failure, Mode, redact};

impl Live {
    pub fn system(&mut self, frame: &Value, out: &mut Outbox) {
        let notice = |text: &str| AgentEvent::Notice(redact::text(text).into_owned());
        match (word(&frame["subtype"]), &mut self.turn) {
            ("init", _) => self.run_began(frame, out),
            ("status", turn) => {
                if let Some(turn) = turn.as_mut().filter(|_| frame["compact_result"] == "failed") {
                    turn.compaction_failed(word(&frame["compact_error"]));
                }
                if let Some(mode) = frame["permissionMode"].as_str() {
                    self.mode_changed(mode, out);
                }
            }
            ("api_retry", Some(turn)) => turn.retry(frame, self.limit, out),
            ("compact_boundary", _) => out.emit(AgentEvent::Compacted),
            ("permission_denied", _) => self.asks.note_refusal(frame),
            ("background_tasks_changed", turn) => {
                self.tasks.set_running(frame);
                if let (Some(turn), true) = (turn, self.tasks.has_delegated) {
                    turn.delegation = Delegation::Pending;
                }
                out.emit(self.tasks.event());
            }
            // An older release lists no tasks.
            ("task_started", Some(turn)) if tasks::is_delegated(frame) && self.reports_state => {
                turn.delegation = Delegation::Pending;
            }
            ("session_state_changed", turn) => {
                self.reports_state = true;
                // It is not idle until its subagents have ended and the model has answered their reports.
                if let (Some(turn), "idle") = (turn, word(&frame["state"])) {
                    turn.end_delegation();
                }
            }
            ("hook_response", Some(turn)) => turn.run.note_hook(frame),
            ("commands_changed", _) if frame["commands"].is_array() => {
                self.catalog.set_commands(&frame["commands"]);
                out.emit(AgentEvent::Commands(self.catalog.command_names()));
            }
            ("model_fallback" | "model_refusal_fallback", _) => {
                let (from, to) = (word(&frame["original_model"]), word(&frame["fallback_model"]));
                out.emit(notice(&format!("Claude Code fell back from the model {from} to {to}")));
            }
            ("informational", turn) => {
                if let Some(turn) = turn.as_mut().filter(|_| frame["prevent_continuation"] == true) {
                    turn.run.note_stop(frame);
                }
                out.events.extend(owned(&frame["content"]).as_deref().map(notice));
            }
            _ => {}
        }
    }

    fn run_began(&mut self, init: &Value, out: &mut Outbox) {
        self.running = true;
        if self.stage == Stage::Starting {
            return;
        }
        if let Some(id) = word(&init["session_id"]).parse().ok().filter(|id| *id != self.id) {
            if self.stage == Stage::Ready {
                let message = format!("Claude Code opened the conversation {id} in place of {}", self.id);
                return self.fail(Failure::new(Code::ConversationLost, message), out);
            }
            self.transcript.set_conversation(&id);
            self.id = id;
            let (native_id, resume_command) = (self.id.clone(), self.resume_command());
            out.emit(AgentEvent::ConversationChanged { native_id, resume_command });
        }
        self.stage = Stage::Confirmed;
        self.turn.iter().for_each(|turn| turn.run_began(out));
        for server in list(&init["mcp_servers"]) {
            if let status @ ("failed" | "needs-auth") = word(&server["status"]) {
                self.server_failed(word(&server["name"]), status, out);
            }
        }
    }

    fn mode_changed(&mut self, name: &str, out: &mut Outbox) {
        let mode = if name == mode_name(Mode::Plan) { Mode::Plan } else { Mode::Ask };
        let is_ours = self.awaited.values().any(|awaited| matches!(awaited, Awaited::Tune(..)));
        if mode != self.tuning.mode && !is_ours {
            self.tuning.mode = mode;
            out.emit(AgentEvent::ModeChanged(mode));
        }
        if name != mode_name(mode) && name != "manual" {
            // A hook or a command has chosen a mode that would act without asking.
            self.ask(&Step::Mode(mode).request(), Awaited::Nothing, out);
        }
    }
}
