//! The controls that Grok has methods of its own for: steering, inspection, rewinding and stopping a task.

use serde_json::{Value, json};

use super::tasks::Tasks;
use crate::agents::acp::dialect::Response;
use crate::agents::acp::link::Link;
use crate::agents::acp::turn::failure;
use crate::agents::json::{list, owned};
use crate::model::{
    Code, Control, ControlId, ControlReply, Failure, Inspection, McpState, McpStatus, Restored, Task, TaskKind, Topic,
};

/// How the id begins of a run that carries out our command to stop a workflow.
pub const STOP_WORKFLOW: &str = "stop-workflow-";

/// What a request was sent for.
pub enum Call {
    Control(ControlId, Errand),
    /// To warn of MCP servers that failed.
    Servers,
    /// A workflow is cancelled with its turn.
    StopWorkflow,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Errand {
    Steer,
    Mcp,
    Account,
    Context,
    Rewind { files: bool, conversation: bool, dry_run: bool },
    Stop,
}

/// The request that carries out a control, if Grok has one.
pub fn request(control: &Control, tasks: &Tasks) -> Option<(&'static str, Value, Errand)> {
    Some(match control {
        Control::Steer { text, .. } => ("_x.ai/interject", json!({"text": text}), Errand::Steer),
        Control::Inspect(Topic::Mcp) => ("_x.ai/mcp/list", json!({}), Errand::Mcp),
        Control::Inspect(Topic::Account) => ("_x.ai/auth/info", json!({}), Errand::Account),
        Control::Inspect(Topic::Context) => ("_x.ai/session/info", json!({}), Errand::Context),
        Control::StopTask(id) => {
            let (method, params) = tasks.find(id).map_or_else(|| ("_x.ai/task/kill", json!({"taskId": id})), stop);
            (method, params, Errand::Stop)
        }
        &Control::Rewind { ref turn, files, conversation, dry_run, .. } => {
            let mode = match (files, conversation) {
                (true, true) => "all",
                (true, false) => "files_only",
                (false, _) => "conversation_only",
            };
            // Without `force` it only says what it would do.
            let params = json!({"targetPromptIndex": turn.parse::<u64>().ok()?, "mode": mode, "force": !dry_run});
            ("_x.ai/rewind/execute", params, Errand::Rewind { files, conversation, dry_run })
        }
        _ => return None,
    })
}

/// The request that stops a task.
pub fn stop(task: &Task) -> (&'static str, Value) {
    match task.kind {
        _ if task.scheduled => ("_x.ai/scheduler/delete", json!({"taskId": task.id})),
        TaskKind::Shell => ("_x.ai/task/kill", json!({"taskId": task.id})),
        TaskKind::Agent => ("_x.ai/subagent/cancel", json!({"subagentId": task.id})),
        // Only a slash command stops a workflow.
        TaskKind::Other => {
            let command = json!({"type": "text", "text": format!("/workflow stop {}", task.description)});
            let run = format!("{STOP_WORKFLOW}{}", uuid::Uuid::new_v4());
            ("session/prompt", json!({"prompt": [command], "_meta": {"promptId": run}}))
        }
    }
}

/// Some of its methods wrap their result, or their error, once more.
pub fn unwrap(response: Response) -> Result<Value, Failure> {
    let mut outer = response.map_err(|error| failure(&error))?;
    match outer.get_mut("result").map(Value::take) {
        Some(Value::Null) if !outer["error"].is_null() => Err(failure(&outer["error"].clone().into())),
        inner => Ok(inner.unwrap_or(outer)),
    }
}

/// The result of `_x.ai/mcp/list`, which leaves out a server whose program would not start.
pub fn servers(result: &Value, link: &Link<Call>) -> Vec<McpStatus> {
    let unlisted = if result["sessionMcpResolved"] == true { McpState::Failed } else { McpState::Pending };
    link.mcp_status(list(&result["servers"]).iter().filter_map(server).collect(), Some(unlisted))
}

pub fn reply(errand: Errand, response: Response, link: &Link<Call>) -> Result<ControlReply, Failure> {
    let result = &unwrap(response)?;
    let inspection = match errand {
        Errand::Steer | Errand::Stop => return Ok(ControlReply::Done),
        Errand::Rewind { files, conversation, dry_run } => return rewound(result, files, conversation, dry_run),
        Errand::Mcp => Inspection::Mcp(servers(result, link)),
        Errand::Account => {
            let method = owned(&result["methodId"]);
            Inspection::Account {
                logged_in: Some(method.is_some()),
                method,
                email: owned(&result["email"]),
                plan: None,
            }
        }
        Errand::Context => {
            let context = &result["context"];
            Inspection::Context { used_tokens: context["used"].as_u64(), max_tokens: context["total"].as_u64() }
        }
    };
    Ok(ControlReply::Inspection(inspection))
}

fn server(listed: &Value) -> Option<McpStatus> {
    let session = &listed["session"];
    let status = match session["status"].as_str() {
        _ if session["enabled"] == false => Some(McpState::Disabled),
        Some("ready") => Some(McpState::Connected),
        Some("initializing") => Some(McpState::Pending),
        Some(_) => Some(McpState::Failed),
        None => None,
    };
    let tools = list(&session["tools"]).iter().filter_map(|tool| owned(&tool["name"])).collect();
    Some(McpStatus { name: owned(&listed["name"])?, status, tools, error: None })
}

fn rewound(result: &Value, files: bool, conversation: bool, dry_run: bool) -> Result<ControlReply, Failure> {
    let conflicts = list(&result["conflicts"]).iter().filter_map(|conflict| owned(&conflict["path"]));
    let listed = |member| list(&result[member]).iter().filter_map(owned);
    let paths: Vec<_> =
        if dry_run { listed("clean_files").chain(conflicts).collect() } else { listed("reverted_files").collect() };
    // A dry run is never a `success`, and has an error for files that were changed since, which a rewind overwrites.
    let is_preview = dry_run && (result["error"].is_null() || !paths.is_empty());
    if is_preview || result["success"] == true {
        return Ok(ControlReply::Rewound { restored: Restored { files, conversation, paths }, failure: None });
    }
    let why = result["error"].as_str().unwrap_or("it gave no reason");
    let failure = Failure::new(Code::AgentError, format!("Grok did not rewind: {why}"));
    if paths.is_empty() {
        return Err(failure);
    }
    Ok(ControlReply::Rewound { restored: Restored { files: true, conversation: false, paths }, failure: Some(failure) })
}
