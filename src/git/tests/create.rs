use std::thread;

use super::{Repo, assert_clean, paths, sh, turn};
use crate::git::{remove, run};
use crate::model::{Code, GitJob};

#[test]
fn it_goes_on_from_whatever_a_kill_left() {
    let repo = Repo::new();
    let worktree = repo.create("x");
    for damage in [
        "",
        "echo initializing >$E/locked; rm $E/index $W/src/b; echo o >$W/a; touch -t 202001010000 $E/index.lock",
        "rm -r $W $E/HEAD $E/gitdir; : >$E/commondir",
        "rm -r $W $E; mkdir -p .git/sidecall-x-1.tmp/entry",
        "rm -r $W $E; mv $B $B.lock; touch -t 202001010000 $B.lock",
    ] {
        repo.sh(&format!("E=.git/worktrees/x-1 W=../worktrees/x-1 B=.git/refs/heads/sidecall/x\n{damage}"));
        let changes = run(&worktree, &GitJob::Create).unwrap().changes;
        assert_eq!((&changes.from, &changes.to), (&worktree.base, &worktree.base));
        assert_clean(&worktree);
        assert_eq!(repo.sh("git worktree prune -nv 2>&1; find .git -name locked -o -name '*.tmp'"), "");
    }
    assert_eq!(repo.sh("git worktree remove ../worktrees/x-1; git worktree list | wc -l").trim(), "1");
}

#[test]
fn a_branch_that_appeared_since_the_plan_is_not_moved() {
    let repo = Repo::new();
    let worktree = repo.plan("x");
    let theirs = repo.sh("git commit -qm Next --allow-empty; git branch sidecall/x; git rev-parse HEAD");
    assert_eq!(run(&worktree, &GitJob::Create).unwrap_err().code, Code::BranchExists);
    assert_eq!(repo.sh("git rev-parse sidecall/x"), theirs);
    assert!(!worktree.root.exists());
}

#[test]
fn a_sparse_checkout_gives_a_whole_worktree() {
    let repo = Repo::new();
    repo.sh("git sparse-checkout set --cone other");
    let worktree = repo.create("x");
    assert_eq!(paths(&turn(&worktree, "cat src/b >src/c")), ["src/c"]);
    assert!(!repo.top.join("src").exists());
}

#[test]
fn other_formats_of_repository_work() {
    let repo = Repo::new();
    for (name, option) in [("reftable", "--ref-format=reftable"), ("sha", "--object-format=sha256")] {
        // An older git lacks the format.
        let script = format!(
            "git init -q {option} {name} || git init -q {name}; cd {name}; touch a; git add a; git commit -qm A"
        );
        sh(&repo.home, &script);
        let worktree = repo.plan_in(&repo.home.join(name), "HEAD", name).unwrap().worktree;
        run(&worktree, &GitJob::Create).unwrap();
        assert_eq!(paths(&turn(&worktree, "git checkout -q --detach; mv a b")), ["a", "b"]);
        assert_clean(&worktree);
        sh(&worktree.origin, &format!("git merge -q sidecall/{name}"));
        assert_eq!(remove(&worktree).unwrap(), [""; 0]);
    }
}

#[test]
fn twenty_sessions_come_and_go_at_once() {
    let repo = Repo::new();
    thread::scope(|scope| {
        for number in 0..20 {
            let repo = &repo;
            scope.spawn(move || {
                let worktree = repo.create(&format!("s{number}"));
                if number % 2 == 0 {
                    assert_eq!(paths(&turn(&worktree, &format!("echo {number} >c"))), ["c"]);
                }
                assert_eq!(remove(&worktree).unwrap().len(), usize::from(number % 2 == 0));
            });
        }
    });
    assert_eq!(
        repo.sh("git fsck --no-dangling; git branch --list 'sidecall/*'; ls .git/worktrees").lines().count(),
        10
    );
}

#[test]
fn a_failure_quotes_git_briefly_and_without_secrets() {
    let repo = Repo::with("echo 'a filter=f' >.gitattributes");
    repo.sh("git config filter.f.required true; git config filter.f.clean cat
        git config filter.f.smudge 'seq 5000 >&2; echo API_KEY=abcdef0123456789abcdef >&2; false'");
    let failure = run(&repo.plan("x"), &GitJob::Create).unwrap_err();
    assert_eq!(failure.code, Code::GitFailed);
    assert!(failure.message.contains("API_KEY") && failure.message.len() < 1100, "{failure}");
    assert!(!failure.message.contains("abcdef0123"), "{failure}");
}
