//! A turn: the prompt that opens it, and what the agent's answer to that prompt means.

use serde_json::{Value, json};

use super::dialect::{Dialect, Response};
use super::driver::Acp;
use super::link::{Link, Purpose};
use crate::agents::rpc::{INVALID_PARAMS, METHOD_NOT_FOUND, RpcError};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Code, Failure, Message, TurnEnd, Usage};

const AUTH_REQUIRED: i64 = -32000;
const RESOURCE_NOT_FOUND: i64 = -32002;
const INVALID_REQUEST: i64 = -32600;

#[derive(Default)]
pub struct Turn {
    /// The session knows that the agent has the prompt.
    pub accepted: bool,
    pub interrupted: bool,
    /// The agent began it, so no prompt of ours awaits an answer.
    own: bool,
    /// The agent's id for the message that is streaming.
    pub message: Option<String>,
}

impl<D: Dialect> Acp<D> {
    pub(super) fn prompt(&mut self, message: Message, out: &mut Outbox) {
        self.link.turn = Some(Turn::default());
        self.shortcut.forget();
        self.dialect.prompting(&message, &mut self.link, out);
        let (text, images) = match message {
            Message::Text { mut text, images, .. } => {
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
        if self.turn.is_some() && !text.is_empty() {
            self.accept(None, out);
            out.text(text);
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
                let refusals = [INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, RESOURCE_NOT_FOUND];
                let refused = !accepted && error.code.is_some_and(|code| refusals.contains(&code));
                return if refused { TurnEnd::Rejected(failure(&error)) } else { TurnEnd::Failed(failure(&error)) };
            }
        };
        if let Some(usage) = usage(&result["usage"]) {
            out.emit(AgentEvent::Usage(usage));
        }
        let end = self.stopped(result["stopReason"].as_str().unwrap_or("end_turn"));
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

    pub fn is_own_turn(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.own)
    }

    pub fn end_turn(&mut self, end: TurnEnd, out: &mut Outbox) {
        if self.turn.take().is_some() {
            self.close_requests(false, out);
            self.tools.end_turn();
            out.emit(AgentEvent::TurnEnded(end));
        }
    }
}

/// What a `stopReason` means.
pub fn stopped(reason: &str, interrupted: bool) -> TurnEnd {
    let message = match reason {
        "end_turn" => return TurnEnd::Completed(None),
        "cancelled" if interrupted => return TurnEnd::Cancelled,
        "cancelled" => "the agent cancelled the turn by itself".to_owned(),
        "refusal" => "the model refused to answer".to_owned(),
        "max_tokens" => "the answer was cut off at the model's token limit".to_owned(),
        "max_turn_requests" => "the agent reached its limit of model requests for one turn".to_owned(),
        other => format!("the agent stopped for the reason {other:.100}"),
    };
    TurnEnd::Failed(Failure::new(Code::AgentError, message))
}

pub fn failure(error: &RpcError) -> Failure {
    let mut failure = verdict::failure(error.data["http_status"].as_u64(), &error.to_string());
    if error.code == Some(AUTH_REQUIRED) && failure.code == Code::AgentError {
        failure.code = Code::AuthRequired;
    }
    failure
}

/// A turn's tokens as ACP spells them.
pub fn usage(tokens: &Value) -> Option<Usage> {
    tokens.is_object().then(|| Usage {
        input_tokens: tokens["inputTokens"].as_u64(),
        output_tokens: tokens["outputTokens"].as_u64(),
        cached_input_tokens: tokens["cachedReadTokens"].as_u64(),
        cost_usd: None,
    })
}
