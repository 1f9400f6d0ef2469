//! A session's life in its worktree: commits, rules, `rewind`, `--fork` and removal.

use std::path::Path;

use serde_json::json;

use crate::support::{World, eventually, kill};
use crate::text;

fn launched(settings: &str) -> World {
    let world = World::with_repository();
    world.launch("a", &format!("--worktree {settings}"));
    world
}

fn files(world: &World, commit: &str) -> String {
    world.git(format!("ls-tree -r --name-only {commit}")).replace('\n', " ")
}

#[test]
fn a_turn_ends_in_one_commit_and_the_checkout_is_not_touched() {
    let world = launched("");
    let base = world.git("rev-parse HEAD");
    let turn = world.prompt("a", r"[[exec echo 2 >README; printf '\0' >binary; rm sub/file; touch ignored]]").ok();
    let tip = world.git("rev-parse sidecall/a");
    turn.has(json!({"changes": {"branch": "sidecall/a", "from": base, "to": tip, "files": [
        {"path": "README", "added": 1, "removed": 2},
        {"path": "binary", "added": null, "removed": null},
        {"path": "sub/file", "added": 0, "removed": 1},
    ]}}));
    assert_eq!(world.git("log --format=%an main..sidecall/a"), "sidecall");
    world.prompt("a", "nothing").ok().has(json!({"changes": {"from": tip, "to": tip, "files": []}}));
    assert_eq!((world.git("status --porcelain --ignored"), world.git("rev-parse HEAD")), (String::new(), base));
    let shown = world.call("prompt a '[[exec touch more]]' --format text").output();
    assert!(text(&shown.stderr).contains("1 file on sidecall/a"), "{shown:?}");
    world.ok("status a").has(json!({"branch": "sidecall/a"}));
}

#[test]
fn turns_that_fail_are_cancelled_or_are_lost_commit_too() {
    let world = launched("");
    let only = |path: &str| json!({"changes": {"files": [{"path": path}]}});
    world.prompt("a", "[[exec touch failed]] [[fail]]").fails(1, "agent_error").has(only("failed"));
    world.prompt("a", "[[exec touch crashed]] [[crash]]").has(only("crashed"));
    world.run("prompt a '[[exec touch unchecked]]' --check false --tries 1").has(only("unchecked"));
    for (path, status) in [("cancelled", "cancelled"), ("lost", "lost"), ("closed", "cancelled")] {
        world.ok(format!("prompt a '[[exec touch {path} ~/{path}]] [[hang]]' --no-wait"));
        eventually("the file", || world.home().join(path).exists());
        match path {
            "cancelled" => drop(world.ok("cancel a")),
            "lost" => kill(world.ok("status a").pid("sidecar_pid")),
            _ => drop(world.ok("close a --force")),
        }
        world.run("wait a").has(json!({"status": status})).has(only(path));
    }
    assert_eq!(world.git("rev-list --count main..sidecall/a"), "6");
}

#[test]
fn a_paused_turn_commits_when_it_is_closed() {
    let world = launched("'[[exec touch half]] [[fail 429]]' --on-limit wait --no-wait");
    world.await_pause("a");
    world.ok("close a --keep");
    world.ok("close a");
    world.run("wait a").has(json!({"status": "cancelled", "changes": {"files": [{"path": "half"}]}}));
}

#[test]
fn a_commit_subject_is_one_printable_line() {
    let world = launched("");
    for (number, (prompt, subject)) in [
        ("# Title\nmore", "Title"),
        ("--amend -m x", "--amend -m x"),
        ("\n\u{1b}[31mred\u{7}\r\u{202e}", "[31mred"),
        ("use API_TOKEN=hunter2hunter2", "use API_TOKEN=[redacted]"),
    ]
    .into_iter()
    .enumerate()
    {
        world.prompt("a", format!("{prompt}\n[[exec echo >>README]]")).ok();
        let found = world.git("log -1 --format=%s sidecall/a");
        assert_eq!(found.split_once(' ').map(|(a, b)| (a, b.trim())), Some((&*format!("a:{}", number + 1), subject)));
    }
}

#[test]
fn rules_and_checks_mean_the_worktree() {
    let world = World::with_repository();
    world.write_script("check", "test -e made");
    world.commit();
    world.launch("a", "--worktree --allow edit --deny 'edit:sub/**' --on-approval deny");
    world.ok("prompt a '[[write made new]]' --check ./check").has(json!({"text": "written"}));
    for path in [world.path("made"), "sub/file".into()] {
        world.prompt("a", format!("[[write {} new]]", path.display())).has(json!({"text": "denied"}));
    }
    assert_eq!(world.git("status --porcelain"), "");
}

#[test]
fn rewind_undoes_what_commands_did_and_needs_no_agent() {
    let world = launched("");
    world.prompt("a", "[[exec touch first]]").ok();
    world.prompt("a", "[[exec touch second ignored; rm README]]").ok();
    let (cwd, tip) = (world.ok("status a").str("cwd").to_owned(), world.git("rev-parse sidecall/a"));
    let has = |name: &str| Path::new(&cwd).join(name).exists();
    world.ok("close a --keep");
    let restored = json!({"restored": {"files": true, "conversation": false, "paths": ["README", "second"]}});
    world.ok("rewind a 2 --files --dry-run").has(restored.clone());
    assert!(has("second") && world.git("rev-parse sidecall/a") == tip);
    world.ok("rewind a 2 --files --key k").has(restored);
    assert_eq!(["README", "first", "second", "ignored"].map(has), [true, true, false, true]);
    assert_eq!((world.git("rev-parse sidecall/a^"), world.agents_started().len()), (tip, 1));

    let tip = world.git("rev-parse sidecall/a");
    world.prompt("a", "[[exec touch third]]").ok().has(json!({"changes": {"from": tip, "files": [{"path": "third"}]}}));
    world.ok("rewind a 2 --files --key k").has(json!({"replayed": true}));
    world.run("rewind a 9 --files").fails(3, "unknown_turn");
    assert!(has("third"));
    world.ok("rewind a 1");
    assert_eq!(files(&world, "sidecall/a"), files(&world, "main"));
}

#[test]
fn a_fork_branches_from_the_others_tip() {
    let world = launched("'[[exec touch first]]'");
    let turn = world.ok("launch b '[[exec touch second]]' --fork a");
    turn.has(
        json!({"context": "handoff", "changes": {"branch": "sidecall/b", "from": world.git("rev-parse sidecall/a")}}),
    );
    assert_eq!(world.git("diff --name-only sidecall/a sidecall/b"), "second");
    world.ok("launch b --fork a").has(json!({"branch": "sidecall/b"}));
    world.ok("launch c --fork a --worktree=main");
    assert_eq!(world.git("rev-parse sidecall/c"), world.git("rev-parse main"));
    world.ok("launch d --fork a --worktree=false").has(json!({"branch": null, "cwd": world.cwd()}));
    world.ok("rm a --force");
    world.prompt("b", "[[exec ls first]]").ok().has(json!({"text": "result: first"}));
}

#[test]
fn rm_keeps_only_a_branch_that_is_not_merged() {
    let world = World::with_repository();
    for name in ["idle", "leftover", "merged", "unmerged"] {
        world.launch(name, "--worktree");
    }
    for name in ["merged", "unmerged"] {
        world.prompt(name, format!("[[exec touch {name}]]")).ok();
    }
    world.write(Path::new(world.ok("status leftover").str("cwd")).join("by-hand"), "");
    world.git("merge sidecall/merged");
    assert_eq!(world.ok("rm idle merged --force").get("warnings"), None);
    let removed = world.ok("rm leftover unmerged --force");
    assert!(removed.str("warnings/1").contains("sidecall/unmerged"), "{removed}");
    assert_eq!(world.branches(), ["sidecall/leftover", "sidecall/unmerged"]);
    assert!(files(&world, "sidecall/leftover").contains("by-hand"));
    world.assert_no_worktree();
}

#[test]
fn run_leaves_only_a_branch_that_has_work() {
    let world = World::with_repository();
    let run = |script: &str| world.call(format!("run '{script}' --worktree {}", world.agent("")));
    assert_eq!(run("nothing").run().ok().get("warnings"), None);
    assert!(world.branches().is_empty());
    let turn = run("[[exec touch made]]").run().ok();
    assert_eq!(world.branches(), [turn.str("changes/branch")]);
    assert!(turn.str("warnings/0").contains(turn.str("changes/branch")), "{turn}");
    world.assert_no_worktree();

    let caller = run("[[exec touch half ~/begun]] [[hang]]").spawn();
    eventually("the file", || world.home().join("begun").exists());
    drop(caller);
    eventually("the end of the sidecar", || world.processes().is_empty());
    assert_eq!(world.branches().iter().filter(|branch| files(&world, branch).contains("half")).count(), 1);
    world.assert_no_worktree();
}
