use super::{Repo, assert_clean, assert_warns, paths, sh, turn};
use crate::git::run;
use crate::model::{Failure, GitJob, GitReport, Worktree};

pub fn restore(worktree: &Worktree, dry_run: bool) -> Result<GitReport, Failure> {
    run(worktree, &GitJob::Restore { target: worktree.base.clone(), message: "Rewind".into(), dry_run })
}

#[test]
fn files_go_back_by_a_new_commit_and_a_dry_run_only_lists_them() {
    let repo = Repo::new();
    let worktree = repo.create("x");
    let tip = turn(&worktree, "echo changed >a; rm -r src").changes.to;
    sh(&worktree.root, "echo left >c; mkdir build; touch build/out");
    let state = || sh(&worktree.root, "cksum a c $(git rev-parse --git-path index); git rev-parse HEAD");
    let before = state();
    let preview = restore(&worktree, true).unwrap();
    assert_eq!((state(), &preview.changes.to), (before, &tip));

    let report = restore(&worktree, false).unwrap();
    assert_eq!(paths(&report), ["a", "c", "src/b"]);
    assert_eq!(report.changes.files, preview.changes.files);
    assert_eq!(sh(&worktree.root, "git diff main; cat a; ls . build"), "one\n.:\na\nbuild\nsrc\n\nbuild:\nout");
    assert_eq!(repo.sh("git log --format=%s sidecall/x"), "Rewind\nSave uncommitted changes\nTurn\nFirst");
    assert_clean(&worktree);
    assert_eq!(restore(&worktree, false).unwrap().changes.to, report.changes.to);
}

#[test]
fn the_sessions_directory_stays_and_files_no_longer_ignored_are_warned_of() {
    let repo = Repo::new();
    repo.sh("mkdir new");
    let plan = repo.plan_in(&repo.top.join("new"), "HEAD", "x").unwrap();
    run(&plan.worktree, &GitJob::Create).unwrap();
    turn(&plan.worktree, "touch new/c out; echo out >>.gitignore");
    assert_warns(&restore(&plan.worktree, false).unwrap().warnings, "out are no longer ignored");
    assert_eq!(sh(&plan.cwd, "ls . ../out"), "../out\n\n.:");
}

#[test]
fn a_nested_repository_is_never_overwritten() {
    let repo = Repo::new();
    for (name, more) in [("x", ""), ("y", "git -C a commit -qm A --allow-empty; git add a")] {
        let worktree = repo.create(name);
        turn(&worktree, "rm a");
        sh(&worktree.root, &format!("git init -q a; touch a/work; {more}"));
        assert!(restore(&worktree, false).is_err());
        assert!(worktree.root.join("a/work").exists());
    }
    let worktree = repo.create("z");
    sh(&worktree.root, "rm a; git init -q a; touch a/work; git -C a commit -qm A --allow-empty");
    assert!(restore(&worktree, false).is_err());
    assert!(worktree.root.join("a/work").exists());
}
