//! Gemini's dialect.

use serde_json::{Value, json};

use super::calls;
use super::retries::Retries;
use crate::agents::Outbox;
use crate::agents::acp::{
    AcpClient, Dialect, Permission, Quirks, Response, Tested, ToolCall, WORD_JOINER, escape_any_slash,
};
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Capability, Code, Failure, Message, Mode, TurnEnd, Usage};

pub const QUIRKS: Quirks = Quirks {
    args: &["--acp"],
    has: &[Capability::Usage],
    lacks: &[Capability::Questions],
    tested: Some(Tested {
        version: "0.72.0",
        relied_on: "what it asks about, for the commands that its requests show, or for its failures",
    }),
    // Its commands have aliases that it does not list, and may begin with `$`.
    command_escape: Some(|text| if text.trim_start().starts_with('$') { WORD_JOINER } else { escape_any_slash(text) }),
    refusal_words: Some("\" denied by policy."),
    sends_text_late: false,
    command_in_title: true,
    ..Quirks::NONE
};
const MAX_PLAN_BYTES: u64 = 1 << 20;

/// Our only request is for a mode that Gemini refuses in a folder which it does not trust.
pub struct TrustCheck;
type Client = AcpClient<TrustCheck>;

#[derive(Default)]
pub struct GeminiDialect {
    retries: Retries,
    /// The tokens of this turn's calls so far, of input and output together.
    used: u64,
    /// The request to leave plan mode, while the plan's file is being read.
    plan_request: Option<Permission>,
}

impl Dialect for GeminiDialect {
    type Purpose = TrustCheck;

    /// Without trust it drops MCP servers in silence. The asking mode is set after this check, before any prompt.
    fn opened(&mut self, client: &mut Client, out: &mut Outbox) {
        if client.settings.has_enabled_servers() {
            client.request("session/set_mode", json!({"modeId": "autoEdit"}), TrustCheck, out);
        }
    }

    fn is_opening(&self, client: &Client) -> bool {
        client.awaits(|_| true)
    }

    fn response(&mut self, _: TrustCheck, response: Response, client: &mut Client, out: &mut Outbox) {
        if response.is_err() {
            let failure = Failure::new(Code::Unsupported, "Gemini starts MCP servers only in a folder that it trusts");
            let hint = "Trust the folder in Gemini's own client, or set GEMINI_CLI_TRUST_WORKSPACE=true. \
                        Either also loads the project's hooks and settings";
            client.fail(failure.with_hint(hint), out);
        }
    }

    fn before_prompt(&mut self, _message: &Message, _out: &mut Outbox) {
        (self.retries, self.used) = Default::default();
    }

    fn prompt_answered(&mut self, response: Response, client: &mut Client, out: &mut Outbox) {
        // A turn that fails or is stopped has no `usage`, but a budget must count it.
        if self.used > 0 && !response.as_ref().is_ok_and(|result| result["usage"].is_object()) {
            out.emit(AgentEvent::UsedAtLeast(Usage { input_tokens: Some(self.used), ..Usage::NO_TOKENS }));
        }
        let end = client.turn.read_response(response, out);
        let bad_reply = self.retries.bad_reply.take().filter(|_| matches!(end, TurnEnd::Completed(_)));
        client.end_turn(bad_reply.unwrap_or(end), out);
    }

    fn intercepts(&self, text: &str) -> bool {
        self.retries.bad_reply.is_some() || announced_mode(text).is_some()
    }

    fn intercepted(&mut self, text: &str, client: &mut Client, out: &mut Outbox) {
        match announced_mode(text) {
            Some(mode) if client.turn.is_open() => client.settings.mode_changed(mode, out),
            Some(_) => {}
            None => {
                self.retries.has_text_since = true;
                client.say(text, out);
            }
        }
    }

    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        self.retries.bad_reply = None;
        calls::complete(call)
    }

    fn permission(&mut self, permission: Permission, client: &mut Client, out: &mut Outbox) {
        match permission.call.title.strip_prefix("Requesting plan approval for: ") {
            Some(file) if permission.call.name == "exit_plan_mode" => {
                out.read_tail(file.into(), MAX_PLAN_BYTES);
                self.plan_request = Some(permission);
            }
            _ => permission.ask(client, out),
        }
    }

    fn file_read(&mut self, plan: &[u8], client: &mut Client, out: &mut Outbox) {
        let Some(mut request) = self.plan_request.take() else { return };
        request.call =
            ToolCall::plan(&json!(request.call.id), &request.call.name, &json!(String::from_utf8_lossy(plan)));
        request.ask(client, out);
    }

    fn notification(&mut self, _method: &str, params: &Value, client: &mut Client, out: &mut Outbox) {
        let update = &params["update"];
        match string(&update["sessionUpdate"]) {
            "usage_update" => {
                self.used = self.used.saturating_add(update["used"].as_u64().unwrap_or(0));
                self.retries.note_usage();
            }
            // The answer begins anew.
            "agent_thought_chunk" if update["_meta"]["retry"] == true => out.emit(AgentEvent::MessageBreak),
            "agent_thought_chunk" => {
                if let Some(failure) = self.retries.note(string(&update["content"]["text"])) {
                    client.give_up(failure, out);
                }
            }
            _ => {}
        }
    }
}

/// Gemini tells of a change of its mode in a message chunk.
fn announced_mode(text: &str) -> Option<Mode> {
    match text.strip_prefix("[MODE_UPDATE] ")? {
        "plan" => Some(Mode::Plan),
        "default" | "autoEdit" | "yolo" => Some(Mode::Ask),
        _ => None,
    }
}
