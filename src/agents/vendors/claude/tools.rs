//! What each of Claude Code's tools does, what it touches, and how a call of it is shown.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::shared::diff;
use crate::agents::shared::json::string;
use crate::model::{Action, Kind, Target};

/// What is known of the file that a call would change.
#[derive(Clone, Copy)]
pub enum OldContent<'a> {
    Missing,
    Text(&'a str),
    Unknown,
}

pub fn kind(tool: &str) -> Kind {
    match tool {
        "Read" | "Glob" | "Grep" => Kind::Read,
        "Write" | "Edit" | "NotebookEdit" => Kind::Edit,
        "Bash" | "PowerShell" | "Monitor" => Kind::Shell,
        "WebFetch" | "WebSearch" => Kind::Fetch,
        "ExitPlanMode" => Kind::Plan,
        _ if tool.starts_with("mcp__") => Kind::Mcp,
        _ => Kind::Other,
    }
}

/// The action that a `can_use_tool` request asks about. `cwd` is the call's directory, if a hook has told it.
pub fn action(request: &Value, cwd: Option<&Path>, before: OldContent<'_>) -> Action {
    let (tool, input) = (string(&request["tool_name"]), &request["input"]);
    let mut shown = input.clone();
    if let (Some(fields), Some(cwd), Kind::Shell) = (shown.as_object_mut(), cwd, kind(tool)) {
        fields.insert("cwd".to_owned(), cwd.to_string_lossy().into());
    }
    Action {
        tool: tool.to_owned(),
        kind: kind(tool),
        call_id: string(&request["tool_use_id"]).to_owned(),
        input: shown,
        preview: preview(tool, input, before),
        target: target(tool, input, cwd, request["mcp_server"]["name"].as_str()),
        leaves_sandbox: input["dangerouslyDisableSandbox"] == true
            || request["decision_reason_type"] == "sandboxOverride",
        is_safety_check: is_safety_check(request),
    }
}

/// For a compound command only `classifier_approvable`, be it true or false, shows that one part met a safety check.
fn is_safety_check(request: &Value) -> bool {
    matches!(string(&request["decision_reason_type"]), "safetyCheck" | "classifier")
        || request["classifier_approvable"].is_boolean()
        || request["auto_mode_unchecked"] == true
}

/// The file to read before this call can be shown as a diff.
pub fn edited_file(tool: &str, input: &Value) -> Option<PathBuf> {
    if matches!(tool, "Write" | "Edit") { absolute(&input["file_path"], None) } else { None }
}

/// A call that has no better form is shown as its whole input.
pub fn preview(tool: &str, input: &Value, before: OldContent<'_>) -> Option<String> {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let shown = match tool {
        "Bash" | "PowerShell" | "Monitor" => field("command"),
        "Read" => field("file_path"),
        "WebFetch" => field("url"),
        "ExitPlanMode" => field("plan").or_else(|| Some("Leave plan mode. No plan was written.".to_owned())),
        "Write" => written(input, before),
        "Edit" => edited(input, before),
        _ => None,
    };
    input.is_object().then(|| shown.unwrap_or_else(|| format!("{tool} {input}")))
}

fn written(input: &Value, before: OldContent<'_>) -> Option<String> {
    let (path, content) = (input["file_path"].as_str()?, input["content"].as_str()?);
    Some(match before {
        OldContent::Missing => diff::unified(path, None, content),
        OldContent::Text(old) if old != content => diff::unified(path, Some(old), content),
        _ => format!("All that is in the file is replaced:\n{}", diff::unified(path, Some(""), content)),
    })
}

fn edited(input: &Value, before: OldContent<'_>) -> Option<String> {
    let (path, from, to) = (input["file_path"].as_str()?, input["old_string"].as_str()?, input["new_string"].as_str()?);
    let everywhere = input["replace_all"] == true;
    Some(match before {
        OldContent::Missing if from.is_empty() => diff::unified(path, None, to),
        OldContent::Text(old) if !from.is_empty() && !everywhere && old.contains(from) => {
            diff::unified(path, Some(old), &old.replacen(from, to, 1))
        }
        // Shown in place, many replacements could multiply the size of the file.
        _ if everywhere => format!("Wherever it is in the file:\n{}", diff::unified(path, Some(from), to)),
        _ => diff::unified(path, Some(from), to),
    })
}

fn target(tool: &str, input: &Value, cwd: Option<&Path>, server: Option<&str>) -> Target {
    let path = |name: &str| absolute(&input[name], cwd).map(|path| Target::Paths(vec![path]));
    let searched = || match string(&input["path"]) {
        "" => cwd.map(|cwd| Target::Paths(vec![cwd.to_owned()])),
        _ => path("path"),
    };
    let known = match tool {
        "Bash" | "Monitor" => {
            input["command"].as_str().map(|line| Target::Command { line: line.into(), cwd: cwd.map(Path::to_owned) })
        }
        // Rules are written for a POSIX shell.
        "PowerShell" => None,
        "Read" | "Write" | "Edit" => path("file_path"),
        "NotebookEdit" => path("notebook_path"),
        "Glob" if stays_below(string(&input["pattern"])) => searched(),
        "Grep" if stays_below(string(&input["glob"])) => searched(),
        "Glob" | "Grep" => None,
        "WebFetch" => input["url"].as_str().map(|url| Target::Name(url.to_owned())),
        _ => Some(Target::Name(mcp_name(tool, server).unwrap_or_else(|| tool.to_owned()))),
    };
    known.unwrap_or(Target::Unknown)
}

/// `None` for a path that starts at a home, or at a directory that we do not know.
fn absolute(path: &Value, cwd: Option<&Path>) -> Option<PathBuf> {
    let path = path.as_str().filter(|path| !path.starts_with('~'))?;
    Some(cwd.unwrap_or(Path::new("")).join(path)).filter(|path| path.is_absolute())
}

fn stays_below(glob: &str) -> bool {
    !glob.starts_with(['/', '~', '{']) && !glob.contains("..")
}

/// `SERVER/TOOL`. In `mcp__SERVER__TOOL` the server's odd characters are `_`, and either part may hold `__`.
fn mcp_name(tool: &str, server: Option<&str>) -> Option<String> {
    let both = tool.strip_prefix("mcp__")?;
    let as_told = server.and_then(|server| Some((server, both.get(server.len()..)?.strip_prefix("__")?)));
    as_told.or_else(|| both.split_once("__")).map(|(server, tool)| format!("{server}/{tool}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_tool_of_a_named_server_keeps_both_names(server in "[a_]{1,5}", tool in "[a_é]{1,5}") {
            prop_assert_eq!(mcp_name(&format!("mcp__{server}__{tool}"), Some(&server)), Some(format!("{server}/{tool}")));
        }
    }
}
