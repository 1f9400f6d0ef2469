//! A turn: the prompt that opens it, and what the agent's answer to that prompt means.

use std::time::Instant;

use serde_json::{Value, json};

use super::dialect::{Dialect, Response};
use super::driver::Acp;
use super::link::{Link, Purpose};
use crate::agents::Outbox;
use crate::agents::rpc::{INVALID_PARAMS, METHOD_NOT_FOUND, RpcError};
use crate::agents::verdict::{self, Cause, Stop, VendorError};
use crate::model::{AgentEvent, Code, Failure, Message, Reason, TurnEnd, Usage};

const AUTH_REQUIRED: i64 = -32000;
const RESOURCE_NOT_FOUND: i64 = -32002;
const INVALID_REQUEST: i64 = -32600;
const PARSE_ERROR: i64 = -32700;

#[derive(Default)]
pub struct Turn {
    /// The session knows that the agent has the prompt.
    pub accepted: bool,
    pub interrupted: bool,
    /// The agent began it, so no prompt of ours awaits an answer.
    own: bool,
    /// The agent's id for the message that is streaming.
    pub message: Option<String>,
    pub first_message: Option<String>,
    pub sent_at: Option<Instant>,
    /// It has had text or a tool call.
    pub has_output: bool,
    /// No tool call has come since its last text.
    pub ends_in_text: bool,
}

impl<D: Dialect> Acp<D> {
    pub(super) fn prompt(&mut self, message: Message, out: &mut Outbox) {
        self.link.turn = Some(Turn { sent_at: Some(Instant::now()), ..Turn::default() });
        self.shortcut.forget();
        self.dialect.prompting(&message, &mut self.link, out);
        let (text, images) = match message {
            Message::Text { mut text, attachable, images } => {
                self.dialect.shield_mentions(&mut text, &attachable);
                text.insert_str(0, self.dialect.shield(&text, &self.link));
                if let Some(instruction) = self.link.tuning.schema_instruction() {
                    text.extend(["\n\n", &instruction]);
                }
                (text, images)
            }
            Message::Command(command) => (command, Vec::new()),
            Message::Compact(keep) => (format!("/compact {keep}").trim_end().to_owned(), Vec::new()),
        };
        // `json!` would copy these, and they may be megabytes long.
        let block = |mut block: Value, member: &str, content: String| {
            block[member] = content.into();
            block
        };
        let text = block(json!({"type": "text"}), "text", text);
        let images =
            images.into_iter().map(|it| block(json!({"type": "image", "mimeType": it.media_type}), "data", it.data));
        let mut params = self.with_meta("session/prompt", json!({}));
        params["prompt"] = std::iter::once(text).chain(images).collect();
        self.link.request("session/prompt", params, Purpose::Prompt, out);
    }
}

impl<C> Link<C> {
    /// Says, once, that the agent has the prompt.
    pub fn accept(&mut self, native_turn: Option<String>, out: &mut Outbox) {
        if self.turn.as_mut().is_some_and(|turn| !std::mem::replace(&mut turn.accepted, true)) {
            out.emit(AgentEvent::Accepted { native_turn });
        }
    }

    /// Passes on more of the answer.
    pub fn say(&mut self, text: &str, out: &mut Outbox) {
        if self.turn.is_none() {
            self.late.text(text, out);
        } else if !text.is_empty() {
            self.accept(None, out);
            self.note_output(true);
            out.text(text);
        }
    }

    /// The open turn has had text, or else a tool call.
    pub fn note_output(&mut self, is_text: bool) {
        if let Some(turn) = &mut self.turn {
            (turn.has_output, turn.ends_in_text) = (true, is_text);
            self.late.heard |= is_text;
        }
    }

    pub fn cancel(&mut self, out: &mut Outbox) {
        self.notify("session/cancel", out);
        self.close_requests(true, out);
    }

    pub fn is_interrupted(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.interrupted)
    }

    /// What the answer to a prompt means in plain ACP.
    pub fn ending(&mut self, response: Response, out: &mut Outbox) -> TurnEnd {
        let accepted = self.turn.as_ref().is_some_and(|turn| turn.accepted);
        let result = match response {
            Ok(result) => result,
            // Some agents let the abort of their model request escape as an error.
            Err(_) if self.is_interrupted() => return TurnEnd::Cancelled,
            Err(error) => {
                let refusals = [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, RESOURCE_NOT_FOUND];
                let refused = !accepted && error.code.is_some_and(|code| refusals.contains(&code));
                return if refused { TurnEnd::Rejected(failure(&error)) } else { TurnEnd::Failed(failure(&error)) };
            }
        };
        if let Some(usage) = usage(&result["usage"]) {
            out.emit(AgentEvent::Usage(usage));
        }
        let end = match &result["stopReason"] {
            Value::String(reason) => self.stopped(reason),
            other => self.stopped(&format!("stopReason: {other}")),
        };
        if end != TurnEnd::Cancelled {
            self.accept(None, out);
        }
        end
    }

    pub fn stopped(&self, reason: &str) -> TurnEnd {
        stopped(reason, self.is_interrupted())
    }

    /// The agent has begun a turn by itself.
    pub fn begin_turn(&mut self, out: &mut Outbox) {
        self.turn = Some(Turn { accepted: true, own: true, ..Turn::default() });
        out.emit(AgentEvent::TurnBegan);
    }

    /// Our prompt is answered, and the agent goes on with its turn by itself.
    pub fn hand_over_turn(&mut self) {
        if let Some(turn) = &mut self.turn {
            turn.own = true;
        }
    }

    pub fn is_own_turn(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.own)
    }

    pub fn end_turn(&mut self, end: TurnEnd, out: &mut Outbox) {
        if let Some(turn) = self.turn.take() {
            self.late.turn_ended(turn, out);
            self.close_requests(false, out);
            self.tools.end_turn();
            out.emit(AgentEvent::TurnEnded(end));
        }
    }
}

/// What a `stopReason` means.
pub fn stopped(reason: &str, interrupted: bool) -> TurnEnd {
    verdict::ending(match reason {
        "end_turn" => Stop::Answered(None),
        "cancelled" if interrupted => Stop::Cancelled,
        "refusal" => Stop::Early(Reason::Refused, ""),
        "max_tokens" => Stop::Early(Reason::AnswerCut, ""),
        other => Stop::Other(other),
    })
}

/// Agents put the model API's status in `data`, or give it as the error's own code.
pub fn failure(error: &RpcError) -> Failure {
    let in_data = ["http_status", "httpStatus", "status", "statusCode"].map(|name| error.data[name].as_u64());
    let as_code = error.code.and_then(|code| u64::try_from(code).ok());
    let status = in_data.into_iter().chain([as_code]).flatten().find(|status| (400..600).contains(status));
    let error_text = error.to_string();
    let reported = VendorError { status, message: &error_text, ..VendorError::default() };
    if error.code == Some(AUTH_REQUIRED) { login_failure(reported) } else { reported.failure() }
}

/// An error that the agent calls a failed login. Agents say so of every 403, which a spent plan gets too.
pub fn login_failure(reported: VendorError<'_>) -> Failure {
    match reported.failure() {
        limit if limit.code == Code::RateLimited => limit,
        _ => VendorError { cause: Some(Cause::Login), ..reported }.failure(),
    }
}

/// A turn's tokens as ACP spells them. The protocol lists cached and thought tokens beside input and output, but some
/// agents count them within those, and only `totalTokens` tells which.
pub fn usage(tokens: &Value) -> Option<Usage> {
    let [total, input, output, read, written, thought] =
        ["totalTokens", "inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens", "thoughtTokens"]
            .map(|name| tokens[name].as_u64());
    let (cached, thought) = (read.unwrap_or(0).saturating_add(written.unwrap_or(0)), thought.unwrap_or(0));
    let beyond = || total?.checked_sub(input?)?.checked_sub(output?);
    let (more_input, more_output) = match beyond() {
        Some(beyond) if beyond == cached => (cached, 0),
        Some(beyond) if (beyond == 0 || beyond == thought) && input >= Some(cached) => (0, beyond),
        Some(beyond) if beyond == cached.saturating_add(thought) => (cached, thought),
        _ => (cached, 0),
    };
    tokens.is_object().then(|| Usage {
        input_tokens: input.map(|input| input.saturating_add(more_input)),
        output_tokens: output.map(|output| output.saturating_add(more_output)),
        cached_input_tokens: read,
        cost_usd: None,
    })
}
