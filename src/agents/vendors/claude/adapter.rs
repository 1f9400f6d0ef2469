//! Claude Code behind the ACP project's adapter. It is no provider of ours, so only a `--command` starts it.

use std::ops::Range;

use serde_json::{Value, json};

use super::errors::{ApiError, PlanLimit, Retry};
use super::{Claude, message, usage};
use crate::agents::acp::{self, AcpClient, Dialect, Quirks, Response, Tested, ToolCall};
use crate::agents::shared::classify::Throttle;
use crate::agents::shared::json::string;
use crate::agents::{Launch, LaunchContext, Outbox, Vendor};
use crate::model::{AgentEvent, Capability, Failure, TurnEnd, Usage};

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "@agentclientprotocol/claude-agent-acp";
/// A rule to ask outranks every rule to allow, in whichever settings file that is.
const ASKED_TOOLS: &str = "Bash Monitor Edit Write NotebookEdit WebFetch EnterWorktree ExitWorktree \
    Agent(isolation:*) CronCreate RemoteTrigger mcp__*";

const QUIRKS: Quirks = Quirks {
    has: &[Capability::Usage],
    tested: Some(Tested { version: "0.101.0", relied_on: "its asking first, nor for the kind of a failure" }),
    command_escape: Some(acp::escape_any_slash),
    free_text_suffix: Some("_custom"),
    sends_text_late: false,
    ..Quirks::NONE
};

pub struct Adapter;

impl Vendor for Adapter {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        let files = Claude.project_settings(start.cwd, start.env);
        let files: Vec<_> = files.iter().map(|it| it.strip_prefix(start.cwd).unwrap_or(it).to_string_lossy()).collect();
        let runs_unasked = (!files.is_empty())
            .then(|| format!("the agent runs the hooks and servers of the project's {} unasked", files.join(" and ")));
        Ok(acp::launch_with_warnings(QUIRKS, AdapterDialect::default(), runs_unasked, start))
    }
}

#[derive(Default)]
struct AdapterDialect {
    throttle: Throttle,
    /// From the latest `rate_limit_event`.
    limit: Option<PlanLimit>,
    /// `Some` while the latest message is Claude Code's own account of a failure, which the adapter passes on as text.
    error: Option<ApiError>,
    /// These two are from the latest `result`.
    error_status: Option<u64>,
    used: Usage,
}

impl Dialect for AdapterDialect {
    type Purpose = ();

    /// ACP has no word for a retry or for the kind of a failure, so we ask for Claude Code's own frames too.
    fn meta(&self, method: &str) -> Value {
        if !matches!(method, "session/new" | "session/resume" | "session/load" | "session/fork") {
            return Value::Null;
        }
        let asked: Vec<_> = ASKED_TOOLS.split(' ').collect();
        let frames = json!([
            {"type": "system", "subtype": "api_retry"}, {"type": "rate_limit_event"}, {"type": "assistant"}, {"type": "result"},
        ]);
        json!({"claudeCode": {"emitRawSDKMessages": frames, "options": {"settings": {"permissions": {"ask": asked}}}}})
    }

    fn opened(&mut self, client: &mut AcpClient<()>, out: &mut Outbox) {
        if client.settings.has_enabled_servers() {
            let warning = "the adapter puts the servers of --mcp-config on a command line, where other users can read \
                their secrets; --provider claude does not";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
    }

    fn escape_mentions(&self, text: &mut String, attachable: &Range<usize>) {
        let starts = message::mentions(text).filter(|at| !attachable.contains(at));
        let bounds: Vec<_> = [0].into_iter().chain(starts).chain([text.len()]).collect();
        let parts: Vec<_> = bounds.windows(2).filter_map(|part| text.get(part[0]..part[1])).collect();
        *text = parts.join(acp::WORD_JOINER);
    }

    fn prompt_answered(&mut self, response: Response, client: &mut AcpClient<()>, out: &mut Outbox) {
        let (error, used) = (self.error.take().filter(|_| response.is_err()), std::mem::take(&mut self.used));
        // An error has no usage, although calls before it were paid for.
        if response.is_err() {
            client.turn.add_usage(used, out);
        }
        let end = match (client.turn.read_response(response, out), error) {
            (TurnEnd::Failed(failure), Some(error)) => {
                TurnEnd::Failed(error.failure(None, self.error_status, &failure.message))
            }
            (end, _) => end,
        };
        client.end_turn(end, out);
    }

    fn intercepts(&self, _text: &str) -> bool {
        self.error.is_some()
    }

    fn intercepted(&mut self, text: &str, _client: &mut AcpClient<()>, out: &mut Outbox) {
        out.emit(AgentEvent::Notice(text.to_owned()));
    }

    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        call.is_refused |= call.meta["claudeCode"]["toolResponse"]["decisionReasonType"].is_string();
        true
    }

    fn notification(&mut self, method: &str, params: &Value, client: &mut AcpClient<()>, out: &mut Outbox) {
        let frame = &params["message"];
        if method != "_claude/sdkMessage" {
            return;
        }
        match string(&frame["type"]) {
            "rate_limit_event" => self.limit = PlanLimit::of(&frame["rate_limit_info"]),
            "assistant" if frame["parent_tool_use_id"].is_null() => {
                self.error = frame["error"].is_string().then(|| ApiError::of(frame, self.limit));
            }
            "result" => {
                (self.error_status, self.used) =
                    (frame["api_error_status"].as_u64(), usage::of_message(&frame["usage"]))
            }
            "system" if frame["subtype"] == "api_retry" => self.retry(frame, client, out),
            _ => {}
        }
    }
}

impl AdapterDialect {
    /// Claude Code would retry a 401 or a 429 for minutes.
    fn retry(&mut self, frame: &Value, client: &mut AcpClient<()>, out: &mut Outbox) {
        if frame["attempt"] == 1 {
            self.throttle = Throttle::default();
        }
        let Retry { failure, should_give_up } = Retry::of(frame, self.limit, &mut self.throttle);
        out.emit(AgentEvent::Notice(failure.message.clone()));
        if should_give_up {
            client.give_up(failure, out);
        }
    }
}
