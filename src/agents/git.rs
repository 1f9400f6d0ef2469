//! Finds the Git repository that a directory is in. Vendors look for a project's settings up to its root.

use std::path::Path;

/// The nearest folder, from `cwd` upwards, that has a `.git`.
pub fn work_tree(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| folder.join(".git").exists())
}
