//! Follows one of our turns through its native turns, and says how it ended. It knows nothing of subagents, requests
//! or Codex's queue, so the driver decides when it is over.

use serde_json::{Value, json};

use super::answer::{AnswerBuilder, MessagePhase};
use super::messages::{MessageKind, UnreadMessages};
use super::retries::Retries;
use crate::agents::Outbox;
use crate::agents::shared::classify::{self, StopReason};
use crate::agents::shared::json::{list, non_empty, string};
use crate::agents::shared::rpc::take;
use crate::agents::vendors::codex::app_server::connection::{Connection, Purpose};
use crate::agents::vendors::codex::app_server::settings::ThreadSettings;
use crate::agents::vendors::codex::app_server::usage::TurnUsage;
use crate::agents::vendors::codex::errors::{self, RateLimits};
use crate::agents::vendors::codex::schema;
use crate::agents::vendors::codex::tools::ToolItem;
use crate::model::{AgentEvent, ControlId, Failure, Message, Mode, Reason, Tuning, TurnEnd, Usage};

/// A hook of one of these events stops one tool call or prolongs the turn. Any other hook that blocks ends the turn.
const NON_FATAL_HOOKS: [&str; 5] = ["preToolUse", "permissionRequest", "postToolUse", "stop", "subagentStop"];

#[derive(Default)]
pub struct CodexTurn {
    native: NativeState,
    /// The id of the last native turn to end. The response that names a native turn can come after its end.
    last_native_id: Option<String>,
    /// How the last native turn ended.
    last_end: Option<TurnEnd>,
    /// How our turn is to end once Codex has stopped.
    stopping: Option<TurnEnd>,
    unread: UnreadMessages,
    /// The plan that the running native turn has proposed.
    plan: Option<String>,
    /// What a hook said as it blocked the turn, unless the model has gone on since.
    blocked: Option<String>,
    answer: AnswerBuilder,
    usage: TurnUsage,
    retries: Retries,
}

#[derive(Default, PartialEq)]
enum NativeState {
    #[default]
    Idle,
    /// Codex has taken a message, but cannot be interrupted until it announces the turn.
    Starting,
    /// A compaction has been asked for. Its turn is the next to be announced.
    Compacting,
    /// Codex is about to begin a message from its own queue.
    Queued,
    Running(String),
}

impl CodexTurn {
    /// The turn for the next message in Codex's own queue.
    pub fn queued() -> Self {
        Self { native: NativeState::Queued, ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.native == NativeState::Idle
    }

    pub fn is_queued(&self) -> bool {
        self.native == NativeState::Queued
    }

    pub fn is_running(&self) -> bool {
        matches!(self.native, NativeState::Running(_))
    }

    /// Whether the running native turn has this id.
    pub fn runs(&self, id: &Value) -> bool {
        matches!(&self.native, NativeState::Running(running) if id == running)
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.is_some()
    }

    /// Whether all has gone well so far, so that another native turn may follow.
    pub fn may_continue(&self) -> bool {
        self.stopping.is_none() && self.blocked.is_none() && matches!(self.last_end, Some(TurnEnd::Completed(_)))
    }

    pub fn retries_mut(&mut self) -> &mut Retries {
        &mut self.retries
    }

    pub fn prompt(
        &mut self,
        message: Message,
        settings: &ThreadSettings,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        let (prompt, images) = match message {
            Message::Text { text, images, .. } => (text, images),
            // The commands that we list are skills, which Codex calls by `$name`.
            Message::Command(command) => (command.replacen('/', "$", 1), Vec::new()),
            Message::Compact(keep) => {
                self.native = NativeState::Compacting;
                if keep.is_empty() {
                    return Self::request_compaction(connection, out);
                }
                let note = format!("The user asks this of the coming summary of the conversation:\n{keep}");
                return connection.inject_note(connection.thread().to_owned(), &note, Purpose::CompactionNote, out);
            }
        };
        let prompt = schema::in_words(prompt, settings.tuning());
        self.unread.send(MessageKind::Prompt, prompt, &images, settings, connection, out);
    }

    pub fn request_compaction(connection: &mut Connection, out: &mut Outbox) {
        connection.call_thread("thread/compact/start", json!({}), Purpose::Compact, out);
    }

    pub fn steer(
        &mut self,
        id: ControlId,
        text: String,
        settings: &ThreadSettings,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        self.unread.send(MessageKind::Guidance { id, is_confirmed: false }, text, &[], settings, connection, out);
    }

    /// Goes on with the turn in the user's name.
    pub fn follow_up(
        &mut self,
        text: String,
        settings: &ThreadSettings,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        self.unread.send(MessageKind::FollowUp, text, &[], settings, connection, out);
    }

    /// Takes in the response to a `turn/start`, with the client id of its message if it had one.
    pub fn start_answered(
        &mut self,
        client_id: Option<&str>,
        result: Result<Value, Failure>,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        match (result, client_id) {
            (Ok(result), _) => {
                if let Some(client_id) = client_id {
                    self.unread.confirmed(client_id, out);
                }
                if self.is_idle() && self.last_native_id.as_deref() != result["turn"]["id"].as_str() {
                    self.native = NativeState::Starting;
                }
            }
            (Err(failure), None) => self.stop(TurnEnd::Failed(failure), connection, out),
            (Err(failure), Some(client_id)) => match self.unread.refused(client_id, failure, out) {
                Some(TurnEnd::Rejected(failure)) => self.reject(failure, connection, out),
                Some(end) => self.stop(end, connection, out),
                None => {}
            },
        }
    }

    /// Codex has refused the prompt. A native turn that the prompt was to join is stopped, since nobody would hear it.
    pub fn reject(&mut self, failure: Failure, connection: &mut Connection, out: &mut Outbox) {
        if self.native == NativeState::Compacting {
            self.native = NativeState::Idle;
        }
        self.stop(TurnEnd::Rejected(failure), connection, out);
    }

    /// Someone has deleted the queued message, or Codex could not begin it.
    pub fn give_up_on_queue(&mut self, connection: &mut Connection, out: &mut Outbox) {
        self.native = NativeState::Idle;
        self.reject(classify::failure(None, "Codex did not begin the message that was in its queue"), connection, out);
    }

    /// Interrupts Codex, and makes `end` the turn's ending. The first reason to stop is the one that counts.
    pub fn stop(&mut self, end: TurnEnd, connection: &mut Connection, out: &mut Outbox) {
        if self.stopping.is_none() {
            self.stopping = Some(end);
            self.interrupt_if_stopping(connection, out);
        }
    }

    pub fn native_started(&mut self, id: &str, connection: &mut Connection, out: &mut Outbox) {
        // Neither a compaction nor a turn of Codex's own has a prompt whose item would say that it was accepted.
        if self.native == NativeState::Compacting || (self.unread.is_empty() && self.last_native_id.is_none()) {
            out.emit(AgentEvent::Accepted { native_turn: Some(id.to_owned()) });
        }
        self.native = NativeState::Running(id.to_owned());
        self.answer.mark_outdated();
        self.interrupt_if_stopping(connection, out);
    }

    /// Returns the plan that the native turn ended with, if that needs approval.
    pub fn native_ended(
        &mut self,
        native: &Value,
        limits: &RateLimits,
        settings: &ThreadSettings,
        out: &mut Outbox,
    ) -> Option<String> {
        let end = match errors::ending(native, limits) {
            TurnEnd::Failed(failure) => TurnEnd::Failed(settings.suggest_models(failure, &native["error"])),
            end => end,
        };
        let may_propose =
            matches!(end, TurnEnd::Completed(_)) && !self.is_stopping() && settings.tuning().mode == Mode::Plan;
        (self.native, self.last_native_id, self.last_end) = (NativeState::Idle, non_empty(&native["id"]), Some(end));
        let plan = self.plan.take()?;
        if !may_propose {
            return None;
        }
        out.emit(AgentEvent::MessageBreak);
        self.answer = AnswerBuilder::default();
        self.answer.add(MessagePhase::Final, plan.clone(), out);
        Some(plan)
    }

    /// `is_ours` is false for a subagent's item.
    pub fn item_started(&mut self, params: &Value, is_ours: bool, out: &mut Outbox) {
        let item = &params["item"];
        if is_ours && item["type"] == "agentMessage" {
            out.emit(AgentEvent::MessageBreak);
        }
        if matches!(string(&item["type"]), "agentMessage" | "reasoning") || ToolItem::of(item).is_some() {
            self.usage.note_output(string(&params["threadId"]));
            self.retries.model_answered(string(&params["turnId"]));
            if is_ours {
                self.blocked = None;
            }
        }
    }

    /// Takes in an item of the running native turn, and moves the text out of it.
    pub fn item_completed(&mut self, item: &mut Value, native_turn: &Value, tuning: &Tuning, out: &mut Outbox) {
        let text = if let Value::String(text) = take(item, "text") { text } else { String::new() };
        match string(&item["type"]) {
            "userMessage" => {
                self.answer.mark_outdated();
                self.unread.item_completed(item, native_turn, out);
            }
            "hookPrompt" => self.answer.mark_outdated(),
            "agentMessage" => {
                let phase = match MessagePhase::of(string(&item["phase"]), string(&item["delivery"])) {
                    // With a schema each final message is a whole JSON value, and two of them joined would not be one.
                    MessagePhase::Final if tuning.schema.is_some() => MessagePhase::Unknown,
                    MessagePhase::Partial if schema::native(tuning).is_some() => MessagePhase::Unknown,
                    phase => phase,
                };
                self.answer.add(phase, text, out);
            }
            "plan" => self.plan = Some(text),
            "contextCompaction" => out.emit(AgentEvent::Compacted),
            _ => {}
        }
    }

    pub fn hook_completed(&mut self, run: &Value) {
        if matches!(string(&run["status"]), "blocked" | "stopped")
            && !NON_FATAL_HOOKS.contains(&string(&run["eventName"]))
        {
            let said: Vec<_> = list(&run["entries"]).iter().map(|entry| string(&entry["text"])).collect();
            self.blocked = Some(said.join(" "));
        }
    }

    /// A request to the model has ended, in our thread or a subagent's.
    pub fn add_usage(&mut self, thread: &str, native_turn: &str, spent: Usage, out: &mut Outbox) {
        self.usage.add(thread, spent, out);
        self.retries.model_answered(native_turn);
    }

    /// Emits `TurnEnded`. Codex calls a turn completed even if a hook blocked it.
    pub fn finish(self, out: &mut Outbox) {
        let is_prompt_unread = self.unread.contains_prompt();
        let end = match (self.stopping.or(self.last_end), self.blocked) {
            (Some(TurnEnd::Completed(_)) | None, Some(words)) => {
                match classify::ending(StopReason::Early(Reason::Blocked, &words)) {
                    TurnEnd::Failed(failure) if is_prompt_unread => TurnEnd::Rejected(failure),
                    end => end,
                }
            }
            (Some(TurnEnd::Completed(_)) | None, None) if is_prompt_unread => {
                TurnEnd::Rejected(classify::failure(None, "Codex did not take the prompt"))
            }
            (end, _) => end.unwrap_or_else(|| classify::ending(StopReason::Answered(None))),
        };
        if matches!(end, TurnEnd::Completed(_)) {
            self.answer.finish(out);
        }
        self.usage.finish(matches!(end, TurnEnd::Failed(_) | TurnEnd::Rejected(_)), out);
        out.emit(AgentEvent::TurnEnded(end));
    }

    fn interrupt_if_stopping(&self, connection: &mut Connection, out: &mut Outbox) {
        if let (NativeState::Running(id), Some(_)) = (&self.native, &self.stopping) {
            connection.call_thread("turn/interrupt", json!({"turnId": id}), Purpose::Ignored, out);
        }
    }
}
