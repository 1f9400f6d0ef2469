//! Turns a directive into a call of whichever tool the agent offers for the job.

use anyhow::Result;
use serde_json::{Value, json};

use super::conversation::{Conversation, Tool};
use crate::script::{Question, Step};

pub struct Call {
    pub namespace: Option<String>,
    pub name: String,
    /// An object, or a string for a tool that takes free text.
    pub input: Value,
}

/// `None` if the step is no tool call, or the agent has no such tool.
pub fn call(step: Step, conversation: &Conversation) -> Result<Option<Call>> {
    let offered = |names: &[&str]| conversation.tools.iter().find(|tool| names.contains(&tool.name.as_str()));
    let fill = |names: &[&str], input: Value| offered(names).map(|tool| declared_only(tool, input));
    let (head, rest) = step.split();
    Ok(match step.verb {
        "run" | "background" => fill(&SHELLS, shell(step.argument, step.verb == "background", conversation)),
        "write" => fill(&WRITERS, file(head, rest)).or_else(|| {
            let lines: String = rest.split('\n').map(|line| format!("+{line}\n")).collect();
            let patch = format!("*** Begin Patch\n*** Add File: {head}\n{lines}*** End Patch\n");
            // Codex gives a model that it does not know no patch tool, but treats this command as one.
            let command = json!({"cmd": format!("apply_patch <<'PATCH'\n{patch}PATCH\n")});
            fill(&["apply_patch"], patch.into()).or_else(|| fill(&SHELLS, command))
        }),
        "ask" => offered(&["AskUserQuestion", "ask_user_question", "request_user_input"]).map(|tool| {
            let form = &tool.parameters["properties"]["questions"]["items"];
            let questions: Vec<_> = step.questions().iter().map(|asked| prune(question(asked), form)).collect();
            declared_only(tool, json!({"questions": questions}))
        }),
        "draft" => plan_file(conversation).and_then(|path| fill(&WRITERS, file(path, step.argument))),
        "plan" => offered(&["ExitPlanMode", "exit_plan_mode"]).map(|tool| {
            let open_ended = tool.parameters["additionalProperties"].is_object();
            let mut call = declared_only(tool, json!({"plan": step.argument}));
            if open_ended {
                call.input["plan"] = step.argument.into();
            }
            call
        }),
        "delegate" => fill(
            &["Agent", "agent", "task", "spawn_agent", "spawn_subagent"],
            json!({"description": "Delegated work", "task_name": "delegated", "prompt": step.argument, "message": step.argument}),
        ),
        "json" => match offered(&["StructuredOutput"]) {
            Some(tool) => {
                Some(Call { input: serde_json::from_str(step.argument)?, ..declared_only(tool, Value::Null) })
            }
            None => None,
        },
        "mcp" => {
            let on_server = |tool: &&Tool| {
                let name = format!("{}{}", tool.namespace.as_deref().unwrap_or_default(), tool.name);
                let prefixes = ["mcp__", "mcp_", ""];
                prefixes.iter().any(|prefix| name.starts_with(&format!("{prefix}{head}"))) && name.ends_with("ping")
            };
            let direct = conversation.tools.iter().find(on_server).map(|tool| declared_only(tool, json!({})));
            direct
                .or_else(|| fill(&["use_tool"], json!({"tool_name": format!("{head}__ping"), "tool_input": {}})))
                .or_else(|| fill(&["tool_call"], json!({"name": format!("mcp__{head}__ping"), "arguments": {}})))
        }
        "tool" => {
            let (namespace, name) = head.rsplit_once('.').map_or((None, head), |(space, name)| (Some(space), name));
            let input = if rest.is_empty() { json!({}) } else { serde_json::from_str(rest)? };
            Some(Call { namespace: namespace.map(Into::into), name: name.into(), input })
        }
        _ => None,
    })
}

const SHELLS: [&str; 5] = ["Bash", "bash", "run_terminal_command", "run_shell_command", "exec_command"];
const WRITERS: [&str; 4] = ["Write", "write", "write_file", "create"];

fn file(path: &str, text: &str) -> Value {
    json!({"path": path, "file_path": path, "filePath": path, "content": text, "file_text": text})
}

fn shell(command: &str, background: bool, conversation: &Conversation) -> Value {
    let mut input = json!({"command": command, "cmd": command, "description": "Run a command"});
    if background {
        for flag in ["run_in_background", "is_background", "background"] {
            input[flag] = true.into();
        }
        input["yield_time_ms"] = 250.into();
    }
    // Under Codex's `on-request` policy a command is asked about only if the model escalates; the others reject that.
    let policy = conversation.system.iter().rev().find_map(|text| text.split_once("<permissions instructions>"));
    if policy.is_some_and(|(_, policy)| policy.contains("require_escalated")) {
        input["sandbox_permissions"] = "require_escalated".into();
        input["justification"] = "May I run this?".into();
    }
    input
}

fn plan_file(conversation: &Conversation) -> Option<&str> {
    let words = conversation.system.iter().flat_map(|text| text.split([' ', '\n', '`']));
    let mut paths = words.map(|word| word.trim_end_matches(['.', ','])).filter(|word| word.starts_with('/'));
    paths.rfind(|path| path.contains("/plan") && path.ends_with(".md"))
}

fn question(asked: &Question) -> Value {
    let options: Vec<_> = asked.options.iter().map(|label| json!({"label": label, "description": label})).collect();
    json!({
        "id": asked.topic.to_lowercase(),
        "header": asked.topic,
        "question": asked.text,
        "options": options,
        "multiSelect": asked.multiple,
        "multi_select": asked.multiple,
    })
}

/// Inputs are written with every vendor's names for a parameter; the tool gets those that it declares.
fn declared_only(tool: &Tool, input: Value) -> Call {
    Call { namespace: tool.namespace.clone(), name: tool.name.clone(), input: prune(input, &tool.parameters) }
}

fn prune(mut input: Value, schema: &Value) -> Value {
    if let Some(fields) = input.as_object_mut() {
        fields.retain(|name, _| schema["properties"].get(name).is_some());
    }
    input
}
