//! Spells an action out as rules, for `approve --always`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::scope::Scope;
use super::shell_allow::{self, Uncovered};
use super::{fetch, glob, paths, shell_reach};
use crate::model::{Action, Kind, Rule, Target, limits, redact};

/// A rule for each command, path or name that the session's rules do not cover yet. `is_covered` says that they cover
/// all of them. The error says why the action cannot be spelled out.
pub fn rules(scope: &Scope, action: &Action, is_covered: bool) -> Result<Vec<Rule>, String> {
    if action.is_safety_check {
        return Err("the agent marks it as a safety check of its own".to_owned());
    }
    if action.leaves_sandbox {
        return Err("it would run outside the sandbox".to_owned());
    }
    let mut globs = if is_covered { Vec::new() } else { globs(scope, action)? };
    let mut seen = BTreeSet::new();
    globs.retain(|glob| seen.insert(glob.clone()));
    if globs.len() > limits::ADDED_RULES {
        return Err(format!("it would take {} rules, and the limit is {}", globs.len(), limits::ADDED_RULES));
    }
    if globs.iter().any(|glob| glob.len() > limits::RULE_BYTES) {
        return Err(format!("its rule would be past the limit of {} bytes", limits::RULE_BYTES));
    }
    Ok(globs.into_iter().map(|glob| Rule { kind: action.kind, glob: Some(glob) }).collect())
}

fn globs(scope: &Scope, action: &Action) -> Result<Vec<String>, &'static str> {
    let own = scope.settings.allow.iter().filter(|rule| rule.kind == action.kind);
    let own: Vec<_> = own.map(|rule| rule.glob.as_deref()).collect();
    match (action.kind, &action.target) {
        (Kind::Read | Kind::Edit, Target::Paths(all)) => {
            let is_allowed = paths::allowed_by(scope, &own, action.kind);
            all.iter().filter(|path| !is_allowed(path)).map(|path| paths::exact_glob(scope, path)).collect()
        }
        (Kind::Shell, Target::Command { line, cwd }) => {
            let own: Vec<_> = own.into_iter().flatten().collect();
            let commands = shell_allow::uncovered(scope, &own, line, cwd.as_deref())?;
            commands.iter().map(|command| command_glob(scope, command)).collect()
        }
        (Kind::Fetch, Target::Name(url)) if !url.is_empty() => Ok(vec![fetch::exact_glob(storable(url)?)]),
        (Kind::Mcp | Kind::Plan | Kind::Other, Target::Name(name)) if !name.is_empty() => Ok(vec![glob::escape(name)]),
        _ => Err("the agent did not say it in a form that rules are matched against"),
    }
}

/// A shell rule names no directory and no input, so there is none for a command that hangs on either.
fn command_glob(scope: &Scope, command: &Uncovered) -> Result<String, &'static str> {
    let glob = glob::escape(storable(&command.written)?);
    if shell_reach::obeys_stdin(&command.words) {
        return Err("a command takes its program or its arguments from stdin, so its rule would allow anything");
    }
    let is_elsewhere = |directory: &PathBuf| scope.files.resolve(directory) != scope.files.resolve(scope.cwd);
    if command.directories.iter().any(is_elsewhere) && shell_reach::hangs_on_directory(&command.words) {
        return Err(
            "a command that has a wildcard or can destroy files runs in another directory than the session's, \
                    and its rule would hold in every directory",
        );
    }
    Ok(glob)
}

/// A rule is stored, shown and quoted to the agent as it is, so it must hold nothing that would be redacted.
fn storable(text: &str) -> Result<&str, &'static str> {
    let is_clean = redact::text(text) == text && redact::preview(text) == text;
    is_clean.then_some(text).ok_or("it seems to hold a secret, which the rule would put into the journal")
}
