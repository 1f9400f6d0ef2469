//! Reads the turn that our message began, out of a transcript that has the person's turns too.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::agents::inbox::SHARED_TURN;
use crate::agents::shared::classify::{self, ErrorCause, StopReason};
use crate::agents::shared::json::{list, non_empty, string};
use crate::agents::vendors::claude::errors::ApiError;
use crate::agents::vendors::claude::message::text_of;
use crate::agents::vendors::claude::{tools, usage};
use crate::model::{AgentEvent, Reason, TurnEnd, Usage, UsageSum};

/// A line's parent is never further back than this.
const MAX_LINKS: usize = 4096;

#[derive(Default)]
pub struct Turn {
    /// The ids of our latest lines. A line is ours only if its parent is, since two processes can share a transcript.
    links: VecDeque<String>,
    /// Claude Code's number for the turn. Messages that wait together get the same.
    index: Option<u64>,
    is_shared: bool,
    /// The model's latest message, which has a line for each of its blocks.
    message: Option<Message>,
    /// What the messages before that one used.
    earlier: UsageSum,
    /// The words of a hook that stopped the turn.
    hook_words: Option<String>,
    /// The tool calls whose subagents are at work in the background. Each reports back in a later turn.
    delegated: Vec<String>,
    /// The turn has ended, and only those reports are awaited.
    is_between_turns: bool,
    /// The transcript lacks what a subagent or a compaction uses.
    has_hidden_usage: bool,
}

struct Message {
    id: String,
    stop_reason: String,
    usage: Usage,
}

/// Who sent the prompt on this line. It is null for a line that is no prompt.
pub fn origin(entry: &Value) -> &Value {
    if entry["attachment"]["type"] == "queued_command" { &entry["attachment"]["origin"] } else { &entry["origin"] }
}

/// The turn of the prompt on this line. A compaction's summary has one too, but is no prompt.
pub fn turn_index(entry: &Value) -> Option<u64> {
    entry["turnPosition"]["turnIndex"].as_u64().filter(|_| entry["isCompactSummary"] != true)
}

impl Turn {
    /// `entry` is the line of our message, and `other_turn` the number of the prompt before it.
    pub fn begin(entry: &Value, other_turn: Option<u64>, events: &mut Vec<AgentEvent>) -> Self {
        let mut turn = Self { index: turn_index(entry), ..Self::default() };
        turn.link(entry);
        events.push(AgentEvent::Accepted { native_turn: non_empty(&entry["uuid"]) });
        if entry["type"] == "attachment" || turn.index.is_some() && turn.index == other_turn {
            turn.share(events);
        }
        turn
    }

    /// Whether the model has stopped of its own accord, as it does at the end of a turn.
    pub fn has_answer(&self) -> bool {
        let is_final = |message: &Message| matches!(message.stop_reason.as_str(), "end_turn" | "stop_sequence");
        self.is_between_turns || self.message.as_ref().is_some_and(is_final)
    }

    pub fn read(&mut self, entry: &Value, events: &mut Vec<AgentEvent>) -> Option<TurnEnd> {
        let is_link = |id: &Value| id.as_str().is_some_and(|id| self.links.iter().rev().any(|link| link == id));
        let is_ours = is_link(&entry["parentUuid"]) || entry["subtype"] == "compact_boundary";
        if is_link(&entry["uuid"]) {
            return None;
        }
        // Without a terminal, only the next prompt shows that a turn has ended.
        self.is_between_turns |= !self.delegated.is_empty() && self.has_answer() && turn_index(entry).is_some();
        if origin(entry)["kind"] == "task-notification" && self.take_report(entry) && self.is_between_turns {
            return self.resume(entry, events);
        }
        if self.is_between_turns || !is_ours {
            return None;
        }
        self.link(entry);
        match (string(&entry["type"]), string(&entry["subtype"]), string(&entry["attachment"]["type"])) {
            ("user", ..) => return self.user(entry, events),
            ("assistant", ..) if entry["isApiErrorMessage"] == true => return Some(self.end(failure(entry), events)),
            ("assistant", ..) => self.assistant(&entry["message"], events),
            ("system", "turn_duration", _) if self.delegated.is_empty() => return Some(self.finish(events)),
            ("system", "turn_duration", _) => self.is_between_turns = true,
            ("system", "compact_boundary", _) => {
                self.has_hidden_usage = true;
                events.push(AgentEvent::Compacted);
            }
            (_, _, "queued_command") if origin(entry)["kind"] != "task-notification" => self.share(events),
            (_, _, "hook_stopped_continuation") => {
                self.hook_words = Some(string(&entry["attachment"]["message"]).into())
            }
            _ => {}
        }
        None
    }

    fn link(&mut self, entry: &Value) {
        self.links.extend(non_empty(&entry["uuid"]));
        self.links.drain(..self.links.len().saturating_sub(MAX_LINKS));
    }

    fn share(&mut self, events: &mut Vec<AgentEvent>) {
        if !std::mem::replace(&mut self.is_shared, true) {
            events.push(AgentEvent::Warning(SHARED_TURN.to_owned()));
        }
    }

    /// Whether this notification is from one of our subagents.
    fn take_report(&mut self, entry: &Value) -> bool {
        let text = text_of(&entry["message"]["content"]) + &text_of(&entry["attachment"]["prompt"]);
        self.delegated.extract_if(.., |call| text.contains(&format!("<tool-use-id>{call}<"))).count() > 0
    }

    /// A report that begins a turn continues ours. One that has joined a turn of the person's is answered there.
    fn resume(&mut self, entry: &Value, events: &mut Vec<AgentEvent>) -> Option<TurnEnd> {
        if entry["type"] == "user" {
            (self.is_between_turns, self.index) = (false, turn_index(entry));
            self.close_message(events);
            self.link(entry);
            return None;
        }
        events.push(AgentEvent::Warning("a subagent reported in a turn of the person's, which is not followed".into()));
        self.delegated.is_empty().then(|| self.finish(events))
    }

    fn user(&mut self, entry: &Value, events: &mut Vec<AgentEvent>) -> Option<TurnEnd> {
        let content = &entry["message"]["content"];
        if origin(entry).is_object() || turn_index(entry).is_some() {
            let is_same_turn = self.index.zip(turn_index(entry)).map_or(self.message.is_none(), |(a, b)| a == b);
            if !is_same_turn {
                return Some(if self.has_answer() {
                    self.finish(events)
                } else {
                    self.end(TurnEnd::Cancelled, events)
                });
            }
            if origin(entry)["kind"] != "task-notification" {
                self.share(events);
            }
        } else if text_of(content).starts_with("[Request interrupted by user") {
            return Some(self.end(TurnEnd::Cancelled, events));
        }
        for block in list(content).iter().filter(|block| block["type"] == "tool_result") {
            let id = string(&block["tool_use_id"]).to_owned();
            if entry["toolUseResult"]["agentId"].is_string() {
                self.has_hidden_usage = true;
                self.delegated.extend((entry["toolUseResult"]["isAsync"] == true).then(|| id.clone()));
            }
            events.push(AgentEvent::ToolEnded {
                id,
                ok: block["is_error"] != true,
                output: text_of(&block["content"]),
            });
        }
        None
    }

    fn assistant(&mut self, message: &Value, events: &mut Vec<AgentEvent>) {
        let id = string(&message["id"]).to_owned();
        if self.message.as_ref().is_some_and(|last| last.id != id) {
            self.close_message(events);
        }
        let (stop_reason, usage) = (string(&message["stop_reason"]).to_owned(), usage::of_message(&message["usage"]));
        self.message = Some(Message { id, stop_reason, usage });
        for block in list(&message["content"]) {
            match (string(&block["type"]), string(&block["name"])) {
                ("text", _) => events.push(AgentEvent::Text(string(&block["text"]).to_owned())),
                ("tool_use", tool) => events.push(AgentEvent::ToolStarted {
                    id: string(&block["id"]).to_owned(),
                    tool: tool.to_owned(),
                    kind: tools::kind(tool),
                    input: block["input"].clone(),
                }),
                _ => {}
            }
        }
    }

    /// Claude Code has the model go on with a message that was cut off, so the next one then belongs to it.
    fn close_message(&mut self, events: &mut Vec<AgentEvent>) {
        if let Some(message) = self.message.take() {
            self.earlier.add(message.usage);
            events.extend((message.stop_reason != "max_tokens").then_some(AgentEvent::MessageBreak));
        }
    }

    /// The ending of a turn that was neither interrupted nor failed by the API.
    pub fn finish(&mut self, events: &mut Vec<AgentEvent>) -> TurnEnd {
        if !self.delegated.is_empty() {
            events.push(AgentEvent::Warning("the answer was given before all subagents had reported".to_owned()));
        }
        let end =
            classify::ending(match (&self.hook_words, self.message.as_ref().map(|last| last.stop_reason.as_str())) {
                (Some(words), _) => StopReason::Early(Reason::Blocked, words),
                (_, None) => StopReason::Other("no message from the model"),
                (_, Some("" | "end_turn" | "stop_sequence")) => StopReason::Answered(None),
                (_, Some("max_tokens")) => StopReason::Early(Reason::AnswerCut, ""),
                (_, Some("refusal")) => StopReason::Early(Reason::Refused, ""),
                (_, Some("model_context_window_exceeded")) => StopReason::Early(Reason::ContextFull, ""),
                (_, Some(other)) => StopReason::Other(other),
            });
        self.end(end, events)
    }

    fn end(&mut self, end: TurnEnd, events: &mut Vec<AgentEvent>) -> TurnEnd {
        let usage = self.message.take().map_or(self.earlier.total(), |last| self.earlier.add(last.usage));
        events.push(if self.has_hidden_usage { AgentEvent::UsedAtLeast(usage) } else { AgentEvent::Usage(usage) });
        end
    }
}

/// The transcript spells the fields of an API error otherwise than the stream does.
fn failure(entry: &Value) -> TurnEnd {
    let frame =
        json!({"error": entry["error"], "api_error": entry["apiError"], "api_error_params": entry["apiErrorParams"]});
    let cause = (entry["message"]["stop_reason"] == "refusal").then_some(ErrorCause::Because(Reason::Refused));
    let message = text_of(&entry["message"]["content"]);
    TurnEnd::Failed(ApiError::of(&frame, None).failure(cause, entry["apiErrorStatus"].as_u64(), &message))
}
