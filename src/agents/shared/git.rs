//! Finds the Git repository that a directory is in. Vendors look for a project's settings up to its root.

use std::fs;
use std::path::Path;

/// The nearest folder, from `cwd` upwards, that has a `.git`.
pub fn work_tree(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| folder.join(".git").exists())
}

/// The Git directory that `root/.git` names, if that is a link file, as it is in a linked worktree or a submodule.
/// The path may be relative to `root`.
pub fn linked_git_dir(root: &Path) -> Option<String> {
    let link = root.join(".git");
    // Opening a pipe would block.
    if !link.is_file() {
        return None;
    }
    Some(fs::read_to_string(link).ok()?.strip_prefix("gitdir:")?.trim().to_owned())
}
