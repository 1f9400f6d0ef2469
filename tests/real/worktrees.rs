//! `--worktree`: the agents, their rules and their sandboxes all mean the worktree, and leave the checkout alone.

use std::path::Path;

use serde_json::json;

use crate::repository::{changed_on_branch, checkout, commit_project, shell};
use crate::rig::Rig;
use crate::vendors::claude::Claude;
use crate::vendors::codex::{Codex, sandboxed};

pub fn a_turn_is_committed_and_rewound(rig: &Rig) {
    commit_project(rig);
    let before = checkout(rig);
    let session = rig.start("--worktree --on-approval allow");
    let worktree = Path::new(session.str("cwd"));
    let first = rig.send(format!("[[write {} old]] [[say one]]", worktree.join("kept.txt").display())).ok();
    let files = json!([{"path": "kept.txt", "added": 1, "removed": 0}]);
    first.has(json!({"changes": {"branch": "sidecall/s", "files": files}}));

    rig.send("[[run mv kept.txt moved.txt]] [[say two]]").ok();
    assert_eq!(changed_on_branch(rig, "s"), ["moved.txt"]);
    rig.ok("rewind s 2 --files").has(json!({"restored": {"files": true, "conversation": false}}));
    assert_eq!(changed_on_branch(rig, "s"), ["kept.txt"]);
    assert!(worktree.join("kept.txt").exists() && !worktree.join("moved.txt").exists());
    rig.remembers("s", &["one", "two"], &[]).has(json!({"changes": {"files": []}}));

    if rig.can("rewind_conversation") {
        rig.send("[[run touch late.txt]] [[say four]]").ok();
        rig.ok("rewind s 4").has(json!({"restored": {"files": true, "conversation": true}}));
        assert!(!worktree.join("late.txt").exists());
        rig.remembers("s", &["one", "two"], &["four"]);
    }
    assert_eq!(checkout(rig), before);
}

#[test]
fn an_edit_rule_lets_claude_write_the_worktree_and_not_the_checkout() {
    let mut rig = Rig::new(&Claude);
    // This is the default place, whose hidden folder might count as one that Claude Code guards.
    let state = rig.home().join(".local/state/sidecall");
    rig.set_env("SIDECALL_HOME", state);
    commit_project(&rig);
    let before = checkout(&rig);
    let session = rig.start("--worktree --allow edit --on-approval deny");
    let inside = format!("[[write {}/src/whole.txt new]] [[write relative.txt new]]", session.str("cwd"));
    rig.send(format!("{inside} [[run git status]]")).ok().has(json!({"denied": []}));
    assert_eq!(changed_on_branch(&rig, "s"), ["relative.txt", "src/whole.txt"]);

    let outside = rig.send(format!("[[write {} new]]", rig.path("escaped").display())).ok();
    assert_eq!(outside.list("denied").len(), 1, "{outside}");
    assert_eq!(checkout(&rig), before);
}

#[test]
fn codex_works_in_a_worktree_inside_its_sandbox() {
    let rig = &Rig::new(&Codex);
    rig.write("kept.txt", "old\n");
    rig.write("part/kept.txt", "old\n");
    commit_project(rig);
    let before = checkout(rig);
    for (name, folder) in [("top", ""), ("below", "part/")] {
        let launch = format!("launch {name} --provider codex --worktree --sandbox workspace-write");
        let session = rig.call(launch).dir(rig.path(folder)).run().ok();
        let cwd = Path::new(session.str("cwd"));
        let look = sandboxed("echo new >kept.txt && git status --short && git diff");
        let turn = rig.prompt(name, format!("[[write added.txt new]] {look}")).ok();
        assert!(["?? added.txt", " M kept.txt", "-old\n+new"].iter().all(|it| turn.str("text").contains(it)), "{turn}");

        let escape = rig.prompt(name, sandboxed(&format!("touch {}", rig.path("escaped").display()))).ok();
        assert!(escape.str("text").contains("Read-only file system"), "{escape}");
        let commit = rig.prompt(name, sandboxed("git commit --allow-empty -m own")).ok();
        assert!(commit.str("text").contains("Read-only file system"), "{commit}");

        // Codex's placeholders exist only while a command runs, so this one outlasts its turn.
        let server = json!({"cmd": "touch begun; sleep 600", "yield_time_ms": 250});
        let script = format!("[[tool exec_command {server}]] [[gate {}]]", cwd.join("begun").display());
        let turn = rig.prompt(name, script).ok();
        assert!([".codex", ".agents", ".git"].iter().all(|placeholder| cwd.join(placeholder).exists()));
        let turn = turn.has(json!({"changes": {"files": [{"path": format!("{folder}begun")}]}}));
        assert!(turn["warnings"].is_null(), "{turn}");
        let removed = rig.ok(format!("rm {name} --force"));
        assert!(!cwd.exists(), "{removed}");
        let files = ["added.txt", "begun", "kept.txt"].map(|file| format!("{folder}{file}"));
        assert_eq!(changed_on_branch(rig, name), files);
    }
    assert_eq!(shell(rig, "git worktree list | wc -l"), "1\n");
    assert_eq!(checkout(rig), before);
}
