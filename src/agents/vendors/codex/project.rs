//! The `.codex` folders of a project, whose settings, hooks and rules Codex loads if the user has marked it trusted.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::records;
use crate::agents::Environment;
use crate::agents::shared::git::{linked_git_dir, work_tree};
use crate::agents::shared::vendor_file;

const SETTINGS: [&str; 3] = ["config.toml", "hooks.json", "rules"];

/// The value of `projects` that marks `cwd` as untrusted for one process. Codex judges each folder up to the
/// repository's root by itself, so every ancestor is named.
pub fn distrust(cwd: &Path) -> String {
    let real = cwd.canonicalize().ok().filter(|real| real != cwd);
    let mut folders: Vec<_> = cwd.ancestors().chain(real.iter().flat_map(|real| real.ancestors())).collect();
    folders.sort();
    folders.dedup();
    let entry = |folder: &Path| format!(r#"{}={{trust_level="untrusted"}}"#, Value::from(folder.to_string_lossy()));
    format!("{{{}}}", folders.into_iter().map(entry).collect::<Vec<_>>().join(","))
}

/// What Codex would load in `cwd`.
pub fn settings(cwd: &Path, env: &Environment) -> Vec<PathBuf> {
    all_settings(cwd, env).into_iter().filter_map(|(file, is_loaded)| is_loaded.then_some(file)).collect()
}

/// Whether the project has settings, and the user has trusted none of them.
pub fn is_ignored(cwd: &Path, env: &Environment) -> bool {
    let all = all_settings(cwd, env);
    !all.is_empty() && all.iter().all(|(_, is_loaded)| !is_loaded)
}

/// The project's settings, each with whether Codex would load it.
fn all_settings(cwd: &Path, env: &Environment) -> Vec<(PathBuf, bool)> {
    let Some(home) = records::home(env) else { return Vec::new() };
    let root = work_tree(cwd).unwrap_or(cwd);
    let folders = cwd.ancestors().take_while(|folder| folder.starts_with(root));
    let mut files = Vec::new();
    for folder in folders.filter(|folder| folder.join(".codex") != home) {
        let found = SETTINGS.iter().map(|name| folder.join(".codex").join(name)).filter(|file| file.exists());
        files.extend(found.map(|file| (file, is_trusted(folder, root, &home))));
    }
    files
}

/// The folder's own entry counts first, then its repository's, then that of the repository whose worktree it is.
fn is_trusted(folder: &Path, root: &Path, home: &Path) -> bool {
    let config = vendor_file::read_text(&home.join("config.toml")).unwrap_or_default();
    let config: Value = toml::from_str(&config).unwrap_or_default();
    let git_dir = linked_git_dir(root);
    let main = git_dir.as_deref().and_then(|git_dir| git_dir.rsplit_once("/.git/worktrees/"));
    let main = main.and_then(|(main, _)| root.join(main).canonicalize().ok());
    let level = |folder: &Path| config["projects"][folder.to_str()?]["trust_level"].as_str();
    [folder, root].into_iter().chain(main.as_deref()).find_map(level) == Some("trusted")
}
