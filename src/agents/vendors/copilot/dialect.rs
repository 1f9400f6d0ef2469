//! Copilot's dialect. Copilot sends its own events to a client that subscribes to them. They tell what ACP's updates
//! leave out, and each comes right before the update that it explains.

use serde_json::{Value, json};

use super::outcome::Outcome;
use super::speakers::Speakers;
use crate::agents::Outbox;
use crate::agents::acp::{AcpClient, Dialect, Permission, Quirks, Response, Tested, ToolCall, escape_any_slash};
use crate::agents::shared::json::string;
use crate::model::{AgentEvent, Capability, Message, TurnEnd};

pub const QUIRKS: Quirks = Quirks {
    args: &["--acp", "--stdio"],
    // With the second variable set, it refuses to speak ACP.
    env: &[("COPILOT_ALLOW_ALL", "false"), ("COPILOT_ASSISTED_APPROVAL", "false")],
    has: &[Capability::Usage],
    lacks: &[Capability::Questions],
    tested: Some(Tested { version: "1.0.102", relied_on: "its asking first, its failures or its usage" }),
    resume_command: Some(&["copilot", "--resume"]),
    model_flag: Some("--model"),
    command_escape: Some(escape_any_slash),
    refusal_words: Some("was blocked. Plan mode"),
    sends_text_late: false,
    mcp_separator: Some("-"),
    stops_at_denial: true,
    dialect_counts_usage: true,
    ..Quirks::NONE
};
const EVENTS: &str = "abort assistant.message assistant.message_start assistant.turn_retry assistant.usage \
    model.call_failure model.call_finished session.error session.info session.permissions_changed session.warning \
    tool.execution_start";
/// An event's data is left out from 32 KiB on, which a call with this much input may reach.
const LARGE_INPUT_BYTES: usize = 31 << 10;

type CopilotClient = AcpClient<()>;

#[derive(Default)]
pub struct CopilotDialect {
    was_prompted: bool,
    outcome: Outcome,
    speakers: Speakers,
    /// The data of the event for the tool call whose first update comes next.
    starting_call: Value,
}

impl Dialect for CopilotDialect {
    type Purpose = ();

    fn meta(&self, method: &str) -> Value {
        match method {
            "clientCapabilities" => json!({"github.com/copilot": {"events": EVENTS.split(' ').collect::<Vec<_>>()}}),
            _ => Value::Null,
        }
    }

    fn opened(&mut self, client: &mut CopilotClient, out: &mut Outbox) {
        // A resumed conversation keeps an earlier `/allow-all`.
        stop_allowing_all(client, out);
    }

    fn is_opening(&self, client: &CopilotClient) -> bool {
        client.awaits(|_| true)
    }

    fn response(&mut self, (): (), response: Response, _: &mut CopilotClient, out: &mut Outbox) {
        if let Err(error) = response {
            let warning = format!("Copilot runs every tool unasked if this conversation has had /allow-all: {error}");
            out.emit(if self.was_prompted { AgentEvent::Warning(warning) } else { AgentEvent::RunsUnasked(warning) });
        }
    }

    fn before_prompt(&mut self, message: &Message, _out: &mut Outbox) {
        (self.was_prompted, self.outcome, self.speakers) = (true, Outcome::of(message), Speakers::default());
    }

    fn prompt_answered(&mut self, response: Response, client: &mut CopilotClient, out: &mut Outbox) {
        let end = match client.turn.read_response(response, out) {
            TurnEnd::Completed(_) => std::mem::take(&mut self.outcome).confirm(client.turn.is_interrupted(), out),
            end => end,
        };
        client.end_turn(end, out);
    }

    fn notification(&mut self, method: &str, event: &Value, client: &mut CopilotClient, out: &mut Outbox) {
        if method != "github.com/copilot/sessionEvent" {
            return;
        }
        let (kind, data, subagent) = (string(&event["type"]), &event["data"], event["agentId"].as_str());
        self.outcome.note(kind, data, subagent.is_none(), &mut client.turn, out);
        self.speakers.note(kind, data, subagent, client, out);
        if kind == "tool.execution_start" {
            self.starting_call = data.clone();
        } else if kind == "session.permissions_changed" && self.was_prompted && data["mode"] != "manual" {
            stop_allowing_all(client, out);
            let warning = "Copilot was told to approve its own tool calls, and sidecall has undone that; \
                use --on-approval allow";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
    }

    fn timer(&mut self, client: &mut CopilotClient, out: &mut Outbox) {
        if let Some(failure) = self.outcome.throttle.take() {
            client.give_up(failure, out);
        }
    }

    fn intercepts(&self, text: &str) -> bool {
        self.speakers.is_foreign(text)
    }

    fn intercepted(&mut self, text: &str, _: &mut CopilotClient, out: &mut Outbox) {
        self.speakers.set_aside(text, out);
    }

    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        // A title may be the model's own description of the call, so only the event names the tool.
        if self.starting_call["toolCallId"] == call.id {
            let text = |member| self.starting_call[member].as_str();
            text("toolName").into_iter().for_each(|name| name.clone_into(&mut call.name));
            call.mcp = text("mcpServerName").zip(text("mcpToolName")).map(|(server, tool)| format!("{server}/{tool}"));
        }
        // A request repeats its command in `commands`, and the call's change in `diff`.
        let input = &call.input;
        if input["commands"] == json!([input["command"]]) {
            call.input.as_object_mut().and_then(|input| input.shift_remove("commands"));
        } else if input["diff"].is_string() && call.diffs.iter().any(|diff| input["fileName"] == diff.path) {
            call.input = json!({"path": input["fileName"]});
        }
        true
    }

    /// The event of a very large call names no tool, and no rule may go by a title that the model has chosen.
    fn permission(&mut self, mut permission: Permission, client: &mut CopilotClient, out: &mut Outbox) {
        let ToolCall { kind, input, .. } = &permission.call;
        let is_described = kind == "other" && input["description"].is_string();
        permission.is_safety_check = is_described && input.to_string().len() > LARGE_INPUT_BYTES;
        permission.ask(client, out);
    }
}

fn stop_allowing_all(client: &mut CopilotClient, out: &mut Outbox) {
    client.request("session/set_config_option", json!({"configId": "allow_all", "value": "off"}), (), out);
}
