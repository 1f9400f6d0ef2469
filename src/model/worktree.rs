//! A session's git worktree, what git is asked to do in it, and what a turn changed there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A commit's whole object name.
pub type CommitId = String;

/// A worktree as it is planned at launch. It is journalled before any of it exists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// The directory in the user's checkout where the session was launched.
    pub origin: PathBuf,
    /// The Git directory that all of the repository's worktrees share.
    pub repository: PathBuf,
    /// The worktree's top folder.
    pub root: PathBuf,
    /// The session's directory, from `root`. It is empty at the top.
    pub subdirectory: PathBuf,
    /// The branch, without `refs/heads/`.
    pub branch: String,
    /// The REF that the branch starts from, as it was given.
    pub start: String,
    /// The commit that `start` named.
    pub base: CommitId,
    /// The `filter.*` settings of git as they were before any agent could change them.
    pub filters: BTreeMap<String, String>,
}

/// Each job can be cut short at any point and then be done again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GitJob {
    /// Makes the branch and checks it out. No agent has been in the worktree yet.
    Create,
    /// Looks up the branch's tip, which a person may have moved since it was `known`.
    ReadTip { known: CommitId },
    /// Puts all that is in the worktree on the branch, and lists what has changed since `from`.
    Commit { from: CommitId, message: String },
    /// Brings the files back to how they were in `target`, by a new commit, and lists what that changes.
    Restore { target: CommitId, message: String, dry_run: bool },
}

/// What a [`GitJob`] came to. `changes.to` is the branch's tip now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitReport {
    pub changes: Changes,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub branch: String,
    pub from: CommitId,
    pub to: CommitId,
    pub files: Vec<ChangedFile>,
}

/// The path starts at the worktree's top. Lines are not counted in a binary file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub added: Option<u64>,
    pub removed: Option<u64>,
}
