//! Turns a setting as it was given into the value that is stored. A relative path starts at `base`: the current
//! directory for a flag, and the file's folder for a key of `config.toml`.

use std::path::{Path, PathBuf};

use super::values::{DenyRule, RuleOrNone, SpanOr, Tries, Words};
use crate::model::{Code, Failure, Rule, Span};
use crate::os;

/// An absolute path, since a sidecar has no directory of its own. The empty path stays, and clears the setting.
pub(super) fn path(given: &str, base: &Path) -> Result<PathBuf, Failure> {
    if given.is_empty() {
        return Ok(PathBuf::new());
    }
    let whole = base.join(os::expand_home(given, std::env::home_dir().as_deref()));
    std::path::absolute(whole).ok().filter(|whole| whole.to_str().is_some()).ok_or_else(|| {
        Failure::new(Code::InvalidInput, format!("cannot tell where {given} is")).with_hint("Give its absolute path")
    })
}

/// A directory with its links resolved.
pub fn directory(path: &Path) -> Result<PathBuf, Failure> {
    let cause = match path.canonicalize() {
        Ok(real) if real.to_str().is_none() => "its path is not UTF-8".to_owned(),
        Ok(real) if real.is_dir() => return Ok(real),
        Ok(_) => "it is not a directory".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Failure::new(Code::InvalidInput, format!("the agent cannot work in {}: {cause}", path.display()))
        .with_hint("Name a directory that exists: --cwd DIR"))
}

/// The empty path clears the directories before it.
pub(super) fn added_directories(given: &[String], base: &Path) -> Result<Vec<PathBuf>, Failure> {
    let hint = "Name a directory that exists: --add-dir DIR";
    let kept = given.rsplit(String::is_empty).take(1).flatten();
    kept.map(|given| directory(&path(given, base)?).map_err(|failure| failure.with_hint(hint))).collect()
}

/// `./agent` means the program that the user can see from `base`, wherever the session works.
pub(super) fn command(given: &Words, base: &Path) -> Result<Vec<String>, Failure> {
    let mut words = given.0.clone();
    if let Some(program) = words.first_mut().filter(|program| program.contains('/'))
        && let Some(path) = path(program, base).ok().filter(|path| path.exists())
    {
        *program = path.to_string_lossy().into_owned();
    }
    Ok(words)
}

pub(super) fn allow_rules(given: &[RuleOrNone], _base: &Path) -> Result<Vec<Rule>, Failure> {
    Ok(RuleOrNone::kept(given))
}

pub(super) fn deny_rules(given: &[DenyRule], _base: &Path) -> Result<Vec<Rule>, Failure> {
    Ok(DenyRule::kept(given))
}

/// A check's `./test` means the one in the session's directory, which may be a worktree.
pub(super) fn check(given: &Words, _base: &Path) -> Result<Vec<String>, Failure> {
    Ok(given.0.clone())
}

pub(super) fn span<const DEFAULT: u64>(given: &SpanOr<DEFAULT>, _base: &Path) -> Result<Span, Failure> {
    Ok(given.0)
}

pub(super) fn tries(given: &Tries, _base: &Path) -> Result<u32, Failure> {
    Ok(given.0)
}
