//! Each test has a real repository of its own, and plays the user and the agent by shell.

mod commit;
mod create;
mod plan;
mod planted;
mod remove;
mod restore;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Plan, environment, run};
use crate::model::{Failure, GitJob, GitReport, Worktree};

struct Repo {
    _folder: TempDir,
    home: PathBuf,
    top: PathBuf,
}

impl Repo {
    fn new() -> Self {
        Self::with("")
    }

    /// `script` runs before the first commit.
    fn with(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        sh(&home, "mkdir worktrees; git init -q -b main repo");
        let repo = Self { _folder: folder, top: home.join("repo"), home };
        repo.sh(&format!(
            "mkdir src; echo one >a; echo two >src/b; echo /build >.gitignore\n{script}\ngit add -A; git commit -qm First"
        ));
        repo
    }

    fn sh(&self, script: &str) -> String {
        sh(&self.top, script)
    }

    fn root(&self, name: &str) -> PathBuf {
        self.home.join(format!("worktrees/{name}-1"))
    }

    fn plan_in(&self, origin: &Path, start: &str, name: &str) -> Result<Plan, Failure> {
        super::plan(origin, start, &name.parse().unwrap(), self.root(name))
    }

    fn plan(&self, name: &str) -> Worktree {
        self.plan_in(&self.top, "HEAD", name).unwrap().worktree
    }

    fn create(&self, name: &str) -> Worktree {
        let worktree = self.plan(name);
        run(&worktree, &GitJob::Create).unwrap();
        worktree
    }

    /// All of the user's that must never change.
    fn checkout(&self) -> String {
        self.sh("cksum .git/index .git/HEAD .git/config a src/b; ls -i .git/index .git/config; git rev-parse HEAD")
    }
}

fn sh(directory: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    for name in super::HOOK_VARIABLES {
        command.env_remove(name);
    }
    environment::ignore_this_machine(&mut command);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Shell").env(format!("GIT_{role}_EMAIL"), "shell@example.com");
    }
    let output =
        command.env("GIT_ALLOW_PROTOCOL", "file").current_dir(directory).args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

fn commit(worktree: &Worktree) -> Result<GitReport, Failure> {
    run(worktree, &GitJob::Commit { from: worktree.base.clone(), message: "Turn".into() })
}

/// Has the agent run `script`, and commits.
fn turn(worktree: &Worktree, script: &str) -> GitReport {
    sh(&worktree.root, script);
    commit(worktree).unwrap()
}

fn paths(report: &GitReport) -> Vec<&str> {
    report.changes.files.iter().map(|file| file.path.as_str()).collect()
}

#[track_caller]
fn assert_clean(worktree: &Worktree) {
    assert_eq!(sh(&worktree.root, "git status --porcelain --branch"), format!("## {}", worktree.branch));
}

#[track_caller]
fn assert_warns(warnings: &[String], text: &str) {
    assert!(warnings.iter().any(|warning| warning.contains(text)), "no {text:?} in {warnings:?}");
}

/// Adds the submodule `lib`, for [`Repo::with`].
const SUBMODULE: &str = "git init -q -b main ../lib; (cd ../lib; echo x >x; git add x; git commit -qm Lib)
    git submodule -q add $PWD/../lib lib";
