//! What a tool call would do, as a preview for people and a target for rules.
//!
//! ACP leaves a tool's input to the agent, so it is read by the names that agents commonly use. Whatever is not
//! understood is shown as it is, and no rule for a command vouches for it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::tool_call::{COMMAND, MAX_NAME_BYTES, ToolCall};
use crate::agents::shared::json::list;
use crate::agents::shared::{classify, diff};
use crate::model::{Action, AgentEvent, Kind, Target, redact, to_json};

const DIRECTORY: &[&str] = &["cwd", "workdir", "directory", "dir_path", "working_directory", "workingDirectory"];
const FILE: &[&str] = &["path", "file_path", "filePath", "filepath", "absolute_path", "abs_path", "target_file"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "new_str"];
/// Names of paths that do not end in `path`, `file` or `directory`.
const OTHER_PATHS: &[&str] = &["source", "src", "from", "destination", "dest", "to", "target", "paths", "files"];
/// A patch names its files in its own text.
const PATCH: &[&str] = &["patch", "patchText", "patch_text", "input"];
/// These members change neither what runs nor where.
const HARMLESS: &[&str] = &[
    "description",
    "explanation",
    "variant",
    "timeout",
    "timeout_ms",
    "disable_timeout",
    "background",
    "is_background",
    "run_in_background",
];

impl ToolCall {
    pub fn action(&self) -> Action {
        action(self)
    }

    /// The event for a call that the agent refused by its own rules.
    pub fn denied(&self, reason: &str) -> AgentEvent {
        let action = self.action();
        AgentEvent::Denied(classify::denial(action.kind, &action.tool, action.preview.as_deref(), Some(reason)))
    }

    /// The warning for a call that a deny rule might have fitted, had the agent asked about it.
    pub(super) fn ran_unasked(&self) -> AgentEvent {
        let Action { tool, kind, preview, .. } = self.action();
        let quote = |preview: String| format!(" {:?}", redact::preview_excerpt(&preview, MAX_NAME_BYTES));
        let about = preview.map(quote).unwrap_or_default();
        AgentEvent::Warning(format!("the agent called {tool}{about} without asking, so --deny {kind} did not see it"))
    }
}

fn action(call: &ToolCall) -> Action {
    let kind = call.our_kind();
    let mut unshown = Unshown::of(&call.input);
    let (shown, target) = match kind {
        Kind::Shell => match command(&mut unshown) {
            // Without the kind, it is only our guess that a shell will run this.
            Some((shown, _)) if call.kind.is_empty() => (shown, Target::Unknown),
            read => read.unwrap_or((None, Target::Unknown)),
        },
        Kind::Edit => (change(call, &mut unshown), paths(call)),
        Kind::Read => (unshown.take(FILE).or_else(|| lines(&call.locations)), paths(call)),
        Kind::Fetch => {
            unshown.take(&["url"]).map_or((None, Target::Unknown), |url| (Some(url.clone()), Target::Name(url)))
        }
        Kind::Plan => (unshown.take(&["plan"]).or_else(|| lines(&call.texts)), Target::Name(call.name.clone())),
        Kind::Mcp | Kind::Other => {
            let name = call.mcp_tool().unwrap_or_else(|| call.name.clone());
            ((!call.input.is_null()).then(|| format!("{name} {}", call.input)), Target::Name(name))
        }
    };
    let preview = match (kind, shown) {
        (Kind::Mcp | Kind::Other, shown) => shown,
        (_, Some(shown)) if unshown.0.is_empty() => Some(shown),
        (_, Some(shown)) => Some(format!("{}\n{}", shown.strip_suffix('\n').unwrap_or(&shown), Value::from(unshown.0))),
        (_, None) if call.input.is_null() || (call.input.is_object() && Unshown::of(&call.input).0.is_empty()) => None,
        (_, None) => Some(call.input.to_string()),
    };
    let (tool, call_id) = (call.shown_name(), call.id.clone());
    Action {
        tool,
        kind,
        call_id,
        input: whole_input(call),
        preview,
        target,
        leaves_sandbox: false,
        is_safety_check: false,
    }
}

/// The members of an input that the preview does not show yet.
struct Unshown(Map<String, Value>);

impl Unshown {
    fn of(input: &Value) -> Self {
        let members = input.as_object().into_iter().flatten();
        let relevant = members.filter(|(name, value)| !HARMLESS.contains(&name.as_str()) && !value.is_null());
        Self(relevant.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// The text of the first member with one of these names.
    fn take(&mut self, names: &[&str]) -> Option<String> {
        let name = names.iter().find(|name| self.0.get(**name).is_some_and(Value::is_string))?;
        self.0.shift_remove(*name)?.as_str().map(str::to_owned)
    }
}

fn command(unshown: &mut Unshown) -> Option<(Option<String>, Target)> {
    let line = unshown.take(COMMAND).or_else(|| {
        let words: Vec<String> = serde_json::from_value(unshown.0.shift_remove("command")?).ok()?;
        Some(shell_words::join(words))
    })?;
    let cwd = unshown.take(DIRECTORY).filter(|cwd| !cwd.is_empty());
    let shown = cwd.as_ref().map_or_else(|| line.clone(), |cwd| format!("cd {}\n{line}", shell_words::quote(cwd)));
    let understood = unshown.0.is_empty() && cwd.as_deref().is_none_or(is_literal);
    let target = if understood { Target::Command { line, cwd: cwd.map(PathBuf::from) } } else { Target::Unknown };
    Some((Some(shown), target))
}

fn change(call: &ToolCall, unshown: &mut Unshown) -> Option<String> {
    let [path, content, old, new] = [FILE, CONTENT, OLD, NEW].map(|names| unshown.take(names));
    if !call.diffs.is_empty() {
        let diffs = call.diffs.iter().map(|it| match call.kind == "delete" && it.new.is_empty() {
            true => diff::deletion(&it.path, it.old.as_deref().unwrap_or_default()),
            false => diff::unified(&it.path, it.old.as_deref(), &it.new),
        });
        let shown = diffs.collect();
        // The diffs stand for the input only as far as they hold it.
        let is_shown = |path: &String| call.diffs.iter().any(|it| Path::new(&it.path).ends_with(path));
        let is_written = |text: &String| call.diffs.iter().any(|it| it.new.contains(text));
        let left_out = [
            ("path", path.filter(|path| !is_shown(path))),
            ("content", content.filter(|text| !is_written(text))),
            ("new_string", new.filter(|text| !is_written(text))),
        ];
        unshown.0.extend(left_out.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?.into()))));
        return Some(shown);
    }
    match (path?, content, old, new) {
        (path, Some(content), None, None) => {
            Some(format!("Writes {path}, whether or not it exists:\n{}", diff::unified(&path, None, &content)))
        }
        (path, None, Some(old), Some(new)) => Some(diff::unified(&path, Some(&(old + "\n")), &(new + "\n"))),
        (path, None, None, None) if call.kind == "delete" => Some(format!("Deletes {path}")),
        _ => None,
    }
}

fn paths(call: &ToolCall) -> Target {
    let mut paths: Vec<_> =
        call.locations.iter().chain(call.diffs.iter().map(|it| &it.path)).map(String::as_str).collect();
    collect_paths(&call.input, &mut paths);
    paths.sort_unstable();
    paths.dedup();
    let needed = if call.kind == "move" { 2 } else { 1 };
    let hides_paths = call.diffs.is_empty() && PATCH.iter().any(|name| call.input[name].is_string());
    let leaves_its_path = |glob: &str| glob.starts_with(['/', '~']) || glob.contains("../");
    let reaches_further = ["pattern", "glob"].iter().any(|name| call.input[name].as_str().is_some_and(leaves_its_path));
    if paths.len() < needed || hides_paths || reaches_further || !paths.iter().all(|path| is_literal(path)) {
        return Target::Unknown;
    }
    Target::Paths(paths.into_iter().map(PathBuf::from).collect())
}

/// Adds the paths that `input` names at any depth, as in a list of edits.
fn collect_paths<'a>(input: &'a Value, paths: &mut Vec<&'a str>) {
    list(input).iter().for_each(|item| collect_paths(item, paths));
    for (name, value) in input.as_object().into_iter().flatten() {
        let name = name.to_ascii_lowercase();
        if OTHER_PATHS.contains(&name.as_str()) || ["path", "file", "directory"].iter().any(|end| name.ends_with(end)) {
            paths.extend(list(value).iter().chain([value]).filter_map(Value::as_str));
        }
        collect_paths(value, paths);
    }
}

/// An agent may expand these, and then the path is not the one that a rule would judge.
fn is_literal(path: &str) -> bool {
    !path.starts_with(['~', '$']) && !path.starts_with("file:")
}

fn lines(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// The raw input, with whatever else the preview rests on.
fn whole_input(call: &ToolCall) -> Value {
    let mut input = match &call.input {
        Value::Object(_) => call.input.clone(),
        Value::Null => json!({}),
        other => json!({"input": other}),
    };
    let beside = [
        ("diffs", to_json(&call.diffs)),
        ("locations", to_json(&call.locations)),
        ("texts", to_json(if call.our_kind() == Kind::Plan { &call.texts[..] } else { &[] })),
    ];
    for (name, parts) in beside.into_iter().filter(|(_, parts)| !list(parts).is_empty()) {
        if input.get(name).is_some() {
            input = json!({"input": input});
        }
        input[name] = parts;
    }
    input
}
