//! Codex's items as tool calls: what each is called, what it was given, and how it is shown.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::shared::json::{list, string};
use crate::agents::{shared::classify, shared::diff};
use crate::model::{AgentEvent, Kind, redact};

pub const SHELL: &str = "shell";
pub const PATCH: &str = "apply_patch";
const MAX_DESCRIPTION_BYTES: usize = 200;

#[derive(Debug, Clone)]
pub struct ToolItem {
    pub tool: String,
    pub kind: Kind,
    pub input: Value,
}

impl ToolItem {
    /// `None` if the item is no tool call. `app-server` and `exec` spell the same types differently.
    pub fn of(item: &Value) -> Option<Self> {
        let only =
            |names: &[&str]| names.iter().filter_map(|name| Some((*name, item.get(name)?.clone()))).collect::<Value>();
        let (tool, kind, input) = match string(&item["type"]) {
            "commandExecution" | "command_execution" => (SHELL.to_owned(), Kind::Shell, only(&["command", "cwd"])),
            "fileChange" | "file_change" => (PATCH.to_owned(), Kind::Edit, only(&["changes"])),
            "mcpToolCall" | "mcp_tool_call" => {
                (format!("{}/{}", string(&item["server"]), string(&item["tool"])), Kind::Mcp, item["arguments"].clone())
            }
            "webSearch" | "web_search" => ("web_search".to_owned(), Kind::Fetch, only(&["query", "action"])),
            "imageView" => ("view_image".to_owned(), Kind::Read, only(&["path"])),
            "imageGeneration" => ("generate_image".to_owned(), Kind::Other, json!({})),
            "sleep" => ("sleep".to_owned(), Kind::Other, only(&["durationMs"])),
            "collabAgentToolCall" | "collab_tool_call" => {
                (string(&item["tool"]).to_owned(), Kind::Other, only(&["prompt"]))
            }
            _ => return None,
        };
        Some(Self { tool, kind, input })
    }

    pub fn started(&self, id: &str) -> AgentEvent {
        AgentEvent::ToolStarted {
            id: id.to_owned(),
            tool: self.tool.clone(),
            kind: self.kind,
            input: self.input.clone(),
        }
    }

    /// A short name for the call, for use in a list.
    pub fn summary(&self) -> String {
        match self.kind {
            Kind::Shell => without_shell(string(&self.input["command"])),
            Kind::Edit => {
                let paths: Vec<_> = list(&self.input["changes"]).iter().map(|change| string(&change["path"])).collect();
                paths.join("\n")
            }
            _ => format!("{} {}", self.tool, self.input),
        }
    }

    /// Codex refused the call without asking us.
    pub fn refused(&self, reason: &str) -> AgentEvent {
        AgentEvent::Denied(classify::denial(self.kind, &self.tool, Some(&self.summary()), Some(reason)))
    }
}

/// The session redacts a description too, but would not recognise a secret that has been cut in two.
pub fn task_description(text: &str) -> String {
    redact::preview_excerpt(text, MAX_DESCRIPTION_BYTES)
}

pub fn ended(item: &Value) -> AgentEvent {
    let mut parts = [&item["aggregatedOutput"], &item["aggregated_output"], &item["error"]["message"]]
        .into_iter()
        .chain(list(&item["result"]["content"]).iter().map(|part| &part["text"]))
        .filter_map(Value::as_str);
    let first = parts.next().unwrap_or_default().to_owned();
    AgentEvent::ToolEnded {
        id: string(&item["id"]).to_owned(),
        ok: item["status"].as_str().is_none_or(|status| status == "completed"),
        output: parts.fold(first, |all, part| all + "\n" + part),
    }
}

/// The script inside `/bin/bash -lc SCRIPT`. The model may name any program as its shell, so only the system's
/// own are left out.
fn without_shell(command: &str) -> String {
    let is_system_shell = |program: &str| {
        let name = program.strip_prefix("/usr").unwrap_or(program).strip_prefix("/bin/");
        matches!(name, Some("bash" | "zsh" | "sh"))
    };
    match shell_words::split(command).as_deref() {
        Ok([shell, flag, script]) if is_system_shell(shell) && (flag == "-lc" || flag == "-c") => script.clone(),
        _ => command.to_owned(),
    }
}

/// All that would run. The directory is the model's choice, so it is shown unless it is the session's.
pub fn command_preview(command: &str, directory: Option<&str>, cwd: &Path) -> String {
    match directory.filter(|directory| Path::new(directory) != cwd) {
        Some(directory) => format!("cd {}\n{}", shell_words::quote(directory), without_shell(command)),
        None => without_shell(command),
    }
}

/// One unified diff for all of a patch, and every path that it touches. `None` unless each change is understood.
pub fn patch(changes: &[Value]) -> Option<(String, Vec<PathBuf>)> {
    let (mut shown, mut paths) = (String::new(), Vec::new());
    for change in changes {
        // For a file that is added or deleted, `diff` is its whole content.
        let (path, body) = (change["path"].as_str()?, change["diff"].as_str()?);
        let moved_to = change["kind"]["move_path"].as_str();
        paths.extend([path].into_iter().chain(moved_to).map(PathBuf::from));
        shown += &match string(&change["kind"]["type"]) {
            "add" => diff::unified(path, None, body),
            "delete" => diff::deletion(path, body),
            "update" => {
                let hunks = moved_to.and_then(|to| body.strip_suffix(&format!("\n\nMoved to: {to}"))).unwrap_or(body);
                format!("--- {path}\n+++ {}\n{hunks}", moved_to.unwrap_or(path))
            }
            _ => return None,
        };
        if !shown.ends_with('\n') {
            shown.push('\n');
        }
    }
    (!paths.is_empty()).then_some((shown, paths))
}
