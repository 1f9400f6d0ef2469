//! Finds the Git repository that a directory is in. Vendors look for a project's settings up to its root.

use std::path::Path;

use super::vendor_file::read_text;

/// The nearest folder, from `cwd` upwards, that has a `.git`.
pub fn work_tree(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| folder.join(".git").exists())
}

/// The Git directory that `root/.git` names, if that is a link file, as it is in a linked worktree or a submodule.
/// The path may be relative to `root`.
pub fn linked_git_dir(root: &Path) -> Option<String> {
    Some(read_text(&root.join(".git"))?.strip_prefix("gitdir:")?.trim().to_owned())
}
