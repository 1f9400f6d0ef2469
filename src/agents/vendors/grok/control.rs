//! The controls that Grok has methods of its own for: steering, inspection, rewinding and stopping a task.

use serde_json::{Value, json};

use super::purpose::ControlKind;
use super::tasks::Tasks;
use crate::agents::acp::{AppliedSettings, Response, failure};
use crate::agents::shared::json::{list, non_empty};
use crate::model::{
    Code, Control, ControlReply, Failure, Inspection, McpState, McpStatus, Restored, Task, TaskKind, Topic,
};

/// The prefix of the id that we give a run which stops a workflow.
pub const STOP_WORKFLOW_RUN: &str = "stop-workflow-";

/// The request that carries out a control, if Grok has one.
pub fn request(control: &Control, tasks: &Tasks) -> Option<(&'static str, Value, ControlKind)> {
    Some(match control {
        Control::Steer { text, .. } => ("_x.ai/interject", json!({"text": text}), ControlKind::Steer),
        Control::Inspect(Topic::Mcp) => ("_x.ai/mcp/list", json!({}), ControlKind::Mcp),
        Control::Inspect(Topic::Account) => ("_x.ai/auth/info", json!({}), ControlKind::Account),
        Control::Inspect(Topic::Context) => ("_x.ai/session/info", json!({}), ControlKind::Context),
        Control::StopTask(id) => {
            let (method, params) = tasks.find(id).map_or_else(|| ("_x.ai/task/kill", json!({"taskId": id})), stop);
            (method, params, ControlKind::StopTask)
        }
        &Control::Rewind { ref turn, files, conversation, dry_run, .. } => {
            let mode = match (files, conversation) {
                (true, true) => "all",
                (true, false) => "files_only",
                (false, _) => "conversation_only",
            };
            // Without `force` Grok only says what it would do.
            let params = json!({"targetPromptIndex": turn.parse::<u64>().ok()?, "mode": mode, "force": !dry_run});
            ("_x.ai/rewind/execute", params, ControlKind::Rewind { files, conversation, dry_run })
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
            let run = format!("{STOP_WORKFLOW_RUN}{}", uuid::Uuid::new_v4());
            ("session/prompt", json!({"prompt": [command], "_meta": {"promptId": run}}))
        }
    }
}

/// Some of Grok's methods wrap their result, or their error, once more.
pub fn inner_result(response: Response) -> Result<Value, Failure> {
    let mut outer = response.map_err(|error| failure(&error))?;
    match outer.get_mut("result").map(Value::take) {
        Some(Value::Null) if !outer["error"].is_null() => Err(failure(&outer["error"].clone().into())),
        inner => Ok(inner.unwrap_or(outer)),
    }
}

/// The result of `_x.ai/mcp/list`, which leaves out a server whose program would not start.
pub fn servers(result: &Value, settings: &AppliedSettings) -> Vec<McpStatus> {
    let unlisted = if result["sessionMcpResolved"] == true { McpState::Failed } else { McpState::Pending };
    settings.mcp_status(list(&result["servers"]).iter().filter_map(server).collect(), Some(unlisted))
}

pub fn reply(kind: ControlKind, response: Response, settings: &AppliedSettings) -> Result<ControlReply, Failure> {
    let result = &inner_result(response)?;
    let inspection = match kind {
        ControlKind::Steer | ControlKind::StopTask => return Ok(ControlReply::Done),
        ControlKind::Rewind { files, conversation, dry_run } => return rewound(result, files, conversation, dry_run),
        ControlKind::Mcp => Inspection::Mcp(servers(result, settings)),
        ControlKind::Account => {
            let method = non_empty(&result["methodId"]);
            Inspection::Account {
                logged_in: Some(method.is_some()),
                method,
                email: non_empty(&result["email"]),
                plan: None,
            }
        }
        ControlKind::Context => {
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
    let tools = list(&session["tools"]).iter().filter_map(|tool| non_empty(&tool["name"])).collect();
    Some(McpStatus { name: non_empty(&listed["name"])?, status, tools, error: None })
}

fn rewound(result: &Value, files: bool, conversation: bool, dry_run: bool) -> Result<ControlReply, Failure> {
    let conflicts = list(&result["conflicts"]).iter().filter_map(|conflict| non_empty(&conflict["path"]));
    let listed = |member| list(&result[member]).iter().filter_map(non_empty);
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
