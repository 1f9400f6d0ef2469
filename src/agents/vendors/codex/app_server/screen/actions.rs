//! A tool call as a `PreToolUse` hook is given it, in the terms that rules are matched against.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::shared::json::string;
use crate::agents::vendors::codex::tools;
use crate::model::{Action, Kind, Target};

const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub fn is_mcp(call: &Value) -> bool {
    string(&call["tool_name"]).starts_with("mcp__")
}

/// A command that holds a patch is both a command and an edit. `servers` is Codex's list of MCP servers.
pub fn of(call: &Value, servers: &[Value], session_cwd: &Path) -> Vec<Action> {
    let (name, input) = (string(&call["tool_name"]), &call["tool_input"]);
    let cwd = call["cwd"].as_str().map_or(session_cwd, Path::new);
    let action = |tool: &str, kind, preview, target| Action {
        tool: tool.to_owned(),
        kind,
        call_id: string(&call["tool_use_id"]).to_owned(),
        input: input.clone(),
        preview: Some(preview),
        target,
        leaves_sandbox: false,
        is_safety_check: false,
    };
    let named = |tool: &str, kind, target| vec![action(tool, kind, format!("{tool} {input}"), target)];
    let edit = |patch: &str, target| action(tools::PATCH, Kind::Edit, patch.to_owned(), target);
    match (name, input["command"].as_str()) {
        ("Bash", Some(line)) => match sole_patch(line) {
            Some(patch) => vec![edit(patch, paths_of(patch, cwd))],
            None => {
                let target = Target::Command { line: line.to_owned(), cwd: Some(cwd.to_owned()) };
                let shell =
                    action(tools::SHELL, Kind::Shell, tools::command_preview(line, cwd.to_str(), session_cwd), target);
                [shell].into_iter().chain(line.contains(PATCH_START).then(|| edit(line, Target::Unknown))).collect()
            }
        },
        ("Bash" | "write_stdin", _) => named(tools::SHELL, Kind::Shell, Target::Unknown),
        ("apply_patch", Some(patch)) => vec![edit(patch, paths_of(patch, cwd))],
        ("apply_patch", None) => named(name, Kind::Edit, Target::Unknown),
        ("view_image", _) => named(
            name,
            Kind::Read,
            input["path"].as_str().map_or(Target::Unknown, |path| Target::Paths(vec![cwd.join(path)])),
        ),
        ("read_mcp_resource", _) => {
            named(name, Kind::Mcp, Target::Name(format!("{}/{name}", string(&input["server"]))))
        }
        _ if is_mcp(call) => match mcp_name(name, servers) {
            Some(name) => named(&name, Kind::Mcp, Target::Name(name.clone())),
            None => named(name, Kind::Mcp, Target::Unknown),
        },
        _ => named(name, Kind::Other, Target::Name(name.to_owned())),
    }
}

/// The patch of a command that is nothing but `apply_patch` with a quoted here-document. Codex runs no shell for it.
fn sole_patch(line: &str) -> Option<&str> {
    let (word, rest) = line.strip_prefix("apply_patch <<'")?.split_once("'\n")?;
    let (patch, after) = rest.split_once(&format!("\n{word}"))?;
    let is_plain_word = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_plain_word && patch.starts_with(PATCH_START) && after.trim().is_empty()).then_some(patch)
}

fn paths_of(patch: &str, cwd: &Path) -> Target {
    let path_in =
        |line: &str| Some(cwd.join(PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header))?.trim()));
    let paths: Vec<PathBuf> = patch.lines().filter_map(path_in).collect();
    if paths.is_empty() { Target::Unknown } else { Target::Paths(paths) }
}

/// `SERVER/TOOL`, if exactly one tool is spelled so for the model.
fn mcp_name(spelled: &str, servers: &[Value]) -> Option<String> {
    let spell = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut fitting = servers.iter().flat_map(|server| {
        let (name, tools) = (string(&server["name"]), server["tools"].as_object().into_iter().flatten());
        let fitting = tools.filter(move |(tool, _)| spell(&format!("mcp__{name}__{tool}")) == spell(spelled));
        fitting.map(move |(tool, _)| format!("{name}/{tool}"))
    });
    match (fitting.next(), fitting.next()) {
        (only, None) => only,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_patch_names_each_of_its_files_and_hides_no_command(
            files in prop::collection::vec((prop::sample::select(&PATCH_HEADERS[..]), "[aé][a ]{0,3}b"), 1..4),
            after in "(\n|\nrm x|; rm x|\nEOF\n)?",
        ) {
            let body: String = files.iter().map(|(header, path)| format!("{header} {path}\n+*** Add File: content\n")).collect();
            let patch = format!("{PATCH_START}\n{body}*** End Patch");
            let paths = files.iter().map(|(_, path)| Path::new("/w").join(path)).collect();
            prop_assert_eq!(paths_of(&patch, Path::new("/w")), Target::Paths(paths));
            let line = format!("apply_patch <<'EOF'\n{patch}\nEOF{after}");
            prop_assert_eq!(sole_patch(&line), after.trim().is_empty().then_some(patch.as_str()));
        }
    }
}
