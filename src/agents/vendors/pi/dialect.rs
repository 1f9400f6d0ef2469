//! Pi's dialect, which is our end of `extension.mjs`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::reply;
use crate::agents::Outbox;
use crate::agents::acp::{AcpClient, Dialect, Permission, Quirks, Response, Tested, ToolCall, escape_any_slash};
use crate::agents::shared::classify;
use crate::agents::shared::json::{non_empty, string};
use crate::model::{AgentEvent, Capability, Code, Failure, Kind, Message, TurnEnd, Verdict, redact, tail};

pub const QUIRKS: Quirks = Quirks {
    has: &[Capability::Usage],
    lacks: &[Capability::Questions],
    tested: Some(Tested { version: "0.0.34", relied_on: "its asking first, its failures or its usage" }),
    resume_command: Some(&["pi", "--session"]),
    gets_servers_at_start: true,
    // The adapter does not list the commands of extensions.
    command_escape: Some(escape_any_slash),
    sends_text_late: false,
    is_notice: Some(|meta| ["info", "warning", "error"].contains(&string(&meta["piAcp"]["notify"]["level"]))),
    ..Quirks::NONE
};
/// Under a bare `--command`, which has started Pi without the extension.
pub const BARE_QUIRKS: Quirks = Quirks { has: &[], lacks: &[Capability::Questions, Capability::Mcp], ..QUIRKS };
/// The version of Pi itself. ACP gives only the adapter's.
const TESTED_PI: &str = "1.10.0";
/// Pi waits 2, 4 and 8 s, whatever the API asks for. The last wait is not sat through.
const MAX_LIMITED_REPLIES: u32 = 3;
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const BARE_UNASKED: &str =
    "under a bare --command, Pi runs every command, edit and other tool unasked; add --provider pi";
const BARE_UNVERIFIED: &str = "under a bare --command, Pi's errors and cut answers look like completed turns, and its \
    notices can be in the text; add --provider pi";

type PiClient = AcpClient<()>;

#[derive(Default)]
pub struct PiDialect {
    /// The file in which the extension says that it is loaded. `None` if Pi runs without it.
    proof: Option<PathBuf>,
    awaits_proof: bool,
    /// Text is now part of the answer. Otherwise it is the adapter's own, such as its banner or word of a retry.
    is_answering: bool,
    /// What the turn comes to if no reply follows.
    end: Option<TurnEnd>,
    /// How many replies in a row have met a rate limit.
    limited_replies: u32,
}

impl PiDialect {
    pub fn new(proof: Option<PathBuf>) -> Self {
        Self { proof, ..Self::default() }
    }

    fn reported(&mut self, report: &Value, client: &mut PiClient, out: &mut Outbox) {
        client.turn.accept(None, out);
        reply::usage(&report["usage"]).into_iter().for_each(|usage| client.turn.add_usage(usage, out));
        if report["began"] == true {
            self.is_answering = true;
            // A reply that follows a failed one takes its place.
            if let Some(TurnEnd::Failed(_)) = self.end.take() {
                out.emit(AgentEvent::Message(String::new()));
            }
        } else if let Some(stop_reason) = report["stopReason"].as_str() {
            self.is_answering = false;
            match self.end.insert(reply::ending(stop_reason, report)) {
                TurnEnd::Failed(failure) if failure.code == Code::RateLimited => {
                    self.limited_replies += 1;
                    if self.limited_replies == MAX_LIMITED_REPLIES {
                        client.give_up(failure.clone(), out);
                    }
                }
                _ => self.limited_replies = 0,
            }
        }
    }
}

impl Dialect for PiDialect {
    type Purpose = ();

    fn opened(&mut self, _: &mut PiClient, out: &mut Outbox) {
        self.awaits_proof = self.proof.is_some();
        match &self.proof {
            Some(proof) => out.read_tail(proof.clone(), 4 << 10),
            None => out
                .events
                .extend([AgentEvent::RunsUnasked(BARE_UNASKED.into()), AgentEvent::Unverified(BARE_UNVERIFIED.into())]),
        }
    }

    fn is_opening(&self, _: &PiClient) -> bool {
        self.awaits_proof
    }

    fn file_read(&mut self, proof: &[u8], client: &mut PiClient, out: &mut Outbox) {
        self.awaits_proof = false;
        let proof: Value = serde_json::from_slice(proof).unwrap_or_default();
        if !proof.is_object() {
            let failure = Failure::new(Code::StartFailed, "Pi has not loaded the extension that makes it ask first");
            client.fail(failure.with_hint("PI_ACP_PI_COMMAND must pass all its arguments on to pi"), out);
        } else if proof["conversation"] != client.conversation_id() {
            // Pi begins a new conversation where the file of the old one is gone, and the adapter does not say so.
            let message = format!("Pi no longer has the conversation {}", client.conversation_id());
            client.fail(Failure::new(Code::ConversationLost, message), out);
        } else if proof["version"] != TESTED_PI {
            let version = redact::excerpt(string(&proof["version"]), 100);
            out.emit(AgentEvent::Unverified(format!(
                "Pi is version {version} and was tested as {TESTED_PI}, so sidecall cannot vouch for its asking first, \
                 its failures or its usage"
            )));
        }
    }

    fn before_prompt(&mut self, message: &Message, _out: &mut Outbox) {
        // The adapter answers a slash command by itself.
        self.is_answering = matches!(message, Message::Command(_));
        self.end = (self.is_answering || self.proof.is_none()).then_some(TurnEnd::Completed(None));
        self.limited_replies = 0;
    }

    fn prompt_answered(&mut self, response: Response, client: &mut PiClient, out: &mut Outbox) {
        let unanswered =
            || TurnEnd::Failed(classify::failure(None, "Pi ended the turn without a reply from its model"));
        let end = match client.turn.read_response(response, out) {
            TurnEnd::Completed(_) => self.end.take().unwrap_or_else(unanswered),
            end => end,
        };
        client.end_turn(end, out);
    }

    fn notification(&mut self, _method: &str, params: &Value, client: &mut PiClient, out: &mut Outbox) {
        let meta = &params["update"]["_meta"]["piAcp"];
        if let Ok(report) = serde_json::from_str(string(&meta["notify"]["level"])) {
            self.reported(&report, client, out);
        }
        // Without the extension, all that is known is that the banner comes before this.
        self.is_answering |= self.proof.is_none() && meta["running"] == true;
    }

    fn intercepts(&self, _text: &str) -> bool {
        !self.is_answering
    }

    fn intercepted(&mut self, text: &str, client: &mut PiClient, out: &mut Outbox) {
        if client.turn.is_open() && !text.is_empty() {
            out.emit(AgentEvent::Notice(text.to_owned()));
        }
    }

    /// A command is its call's title, which grows while the model writes it. Its output comes in pieces in `_meta`.
    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        if call.kind == "execute" {
            (call.name, call.input) = ("bash".to_owned(), json!({"command": call.title}));
            let output = call.texts.concat() + string(&call.meta.take()["terminal_output"]["data"]);
            call.texts = vec![tail(&output, MAX_OUTPUT_BYTES).to_owned()];
        }
        // An extension's dialog never begins, so it is not announced as a call of its own.
        call.has_begun
    }

    fn permission(&mut self, mut permission: Permission, client: &mut PiClient, out: &mut Outbox) {
        let described = serde_json::from_str::<Value>(string(&permission.call.input["message"]));
        if let Some(it) = described.ok().filter(|_| permission.call.title == "sidecall") {
            let call =
                ToolCall::new(string(&it["id"]).into(), string(&it["name"]), string(&it["kind"]), it["input"].clone());
            permission.call = ToolCall { mcp: non_empty(&it["mcp"]), ..call };
        }
        if permission.call.our_kind() != Kind::Read {
            return permission.ask(client, out);
        }
        // As on other agents, a read needs no approval, and only a deny rule stops it.
        let result = |verdict| {
            let option = if verdict == Some(Verdict::Allow) { "yes" } else { "no" };
            json!({"outcome": {"outcome": "selected", "optionId": option}})
        };
        client.screen(permission.id, permission.call.action(), result, out);
    }

    fn denied_kinds_applied(&mut self, client: &PiClient, out: &mut Outbox) {
        if client.settings.tuning().denied_kinds.contains(&Kind::Mcp) {
            let warning = "Pi writes _ for any punctuation in an MCP tool's name, so a --deny rule must do so too";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
    }

    fn screens_calls(&self) -> bool {
        self.proof.is_some()
    }
}
