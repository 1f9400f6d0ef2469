//! `--worktree`: where a session starts, what is refused, and launches that race.

use std::path::Path;

use serde_json::json;

use crate::assert_refused;
use crate::support::{Reply, Running, World, await_gone, await_pid, kill, quote};

#[test]
fn what_cannot_have_a_worktree_is_refused_before_anything_is_made() {
    let refuses = |world: &World, flags: &str, refusal, what| {
        for verb in ["launch a", "launch a task", "run task"] {
            assert_refused(world, world.run(format!("{verb} {} {flags}", world.agent(""))), refusal, what);
        }
    };
    let (world, invalid) = (World::new(), (2, "invalid_input"));
    refuses(&world, "--worktree", invalid, "git repository");
    world.git("init");
    refuses(&world, "--worktree", invalid, "no commit");

    let mut world = World::with_repository();
    refuses(&world, "--worktree=nowhere", invalid, "nowhere");
    refuses(&world, "--worktree=--all", invalid, "--all");
    refuses(&world, "--worktree=", (2, "usage"), "--worktree");
    refuses(&world, "--worktree --on-limit codex", (5, "agent_not_found"), "codex");
    let launch =
        |world: &World, flags: &str| world.run(format!("launch a task --worktree {} {flags}", world.agent("")));
    world.write_script("uncommitted", "true");
    assert_refused(&world, launch(&world, "--check ./uncommitted"), invalid, "./uncommitted");
    assert!(world.branches().is_empty());
    world.git("branch sidecall/a");
    assert_refused(&world, launch(&world, ""), (4, "branch_exists"), "sidecall/a");
    assert_eq!(world.branches(), ["sidecall/a"]);
    world.assert_no_worktree();

    world.set_env("PATH", world.home());
    assert_refused(&world, launch(&world, ""), (1, "git_failed"), "git");
}

#[test]
fn a_launch_that_times_out_in_the_checkout_says_so_and_can_be_repeated() {
    let world = World::with_repository();
    world.write(".gitattributes", "README filter=held");
    world.commit();
    let gate = world.home().join("gate");
    let filter = world
        .write_script(world.home().join("held"), &format!("until test -e {}; do sleep 0.02; done; cat", quote(&gate)));
    world.git(format!("config filter.held.smudge {}", quote(filter)));
    let line = format!("launch a task --worktree --key k {}", world.agent(""));
    let late =
        world.run(format!("{line} --timeout 2")).fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
    assert!(late.str("error/message").contains("checked out"), "{late}");
    world.write(gate, "");
    world.ok(line).has(json!({"turn": 1, "replayed": false}));
}

#[test]
fn a_failed_first_start_leaves_no_worktree_and_no_branch() {
    let world = World::with_repository();
    for verb in ["launch a", "launch a task", "launch a task --no-wait", "run task"] {
        world.run(format!("{verb} --worktree {}", world.agent("--start-error broken"))).fails(5, "start_failed");
        world.ok("list").has(json!({"sessions": []}));
        assert!(world.branches().is_empty(), "{verb}");
        world.assert_no_worktree();
    }
    world.launch("a", "--worktree");
}

#[test]
fn a_crash_in_the_checkout_is_made_good() {
    let world = World::with_repository();
    world.write(".gitattributes", "README filter=held\n");
    world.commit();
    let filter = world.write_script("../held", "echo $$ >~/pid; until test -e ~/gate; do sleep 0.02; done; cat");
    world.git(format!("config filter.held.smudge {}", quote(filter)));
    let caller = world.call(format!("launch a '[[exec cat README]]' --worktree {}", world.agent(""))).spawn();
    let first = await_pid(&world.home().join("pid"));
    kill(world.ok("status a").pid("sidecar_pid"));
    await_gone(first);
    world.write(world.home().join("gate"), "");
    caller.reply().ok().has(json!({"text": "result: one\ntwo", "changes": {"files": []}}));
}

#[test]
fn it_starts_from_the_ref_and_uncommitted_changes_are_left_out() {
    let world = World::with_repository();
    world.git("tag old");
    world.write("README", "newer");
    world.commit();
    world.write("README", "uncommitted");
    for (name, flag, text) in [("a", "--worktree", "result: newer"), ("b", "--worktree=old", "result: one\ntwo")] {
        let turn = world.launch(name, &format!("{flag} '[[exec cat README]]'")).has(json!({"text": text}));
        assert!(turn.list("warnings").len() == 1 && turn.str("warnings/0").contains("uncommitted"), "{turn}");
    }
    assert_eq!(world.git("status --porcelain"), " M README");
}

#[test]
fn a_session_of_a_subdirectory_works_there_and_is_found_again_from_it() {
    let world = World::with_repository();
    let launch = |rest: &str| world.call(format!("launch a {rest} {}", world.agent(""))).dir(world.path("sub")).run();
    let cwd = launch("--worktree").ok().str("cwd").to_owned();
    assert!(Path::new(&cwd).starts_with(world.state().join("worktrees")) && cwd.ends_with("/sub"), "{cwd}");
    launch("--worktree [[cwd]]").ok().has(json!({"text": cwd}));
    world.ok("close a");
    launch("'[[exec touch made]]'").ok().has(json!({"changes": {"files": [{"path": "sub/made"}]}}));
    world.call("launch a").dir(&cwd).run().ok();
    world.run("launch a").fails(4, "cwd_mismatch");

    // The choice is for life.
    launch("--worktree=false").fails(4, "cwd_mismatch");
    launch("--worktree=main").fails(4, "cwd_mismatch");
    world.launch("b", "");
    world.run("launch b --worktree").fails(4, "cwd_mismatch");
    world.run("set b --worktree").fails(2, "usage");
    assert_eq!(world.branches(), ["sidecall/a"]);
}

#[test]
fn the_config_asks_for_a_worktree_and_the_flag_wins() {
    let world = World::with_repository();
    world.git("tag old");
    world.git("commit --allow-empty -m Newer");
    let tables = world.agent_table("plain", "") + &world.agent_table("own", "");
    world.configure(format!("[defaults]\nworktree = true\n{tables}worktree = 'old'\n"));
    for (name, flags, start) in [("a", "plain", "main"), ("b", "own", "old"), ("c", "own --worktree", "main")] {
        let turn = world.ok(format!("launch {name} task --provider {flags}"));
        turn.has(json!({"changes": {"from": world.git(format!("rev-parse {start}"))}}));
    }
    world.ok("launch d --provider own --worktree=false").has(json!({"branch": null, "cwd": world.cwd()}));
    world.ok("launch d task --provider own").has(json!({"changes": null}));
    assert!(world.ok("run task --provider plain")["changes"].is_object());
}

#[test]
fn a_calling_hooks_variables_reach_no_git() {
    let world = World::with_repository();
    let add = |name: &str| format!("touch {name} && git add {name} && git symbolic-ref --short HEAD");
    let (script, check) = (quote(format!("[[exec {}]]", add("agent"))), quote(format!("sh -c '{}'", add("check"))));
    let launch = world.call(format!("launch a {script} --check {check} --worktree {}", world.agent("")));
    let launch = launch.env("GIT_DIR", world.path(".git")).env("GIT_WORK_TREE", world.cwd());
    let launch = launch.env("GIT_INDEX_FILE", world.path(".git/index")).env("GIT_AUTHOR_DATE", "@1000000000 +0000");
    launch.run().ok().has(json!({
        "text": "result: sidecall/a",
        "attempts": [{"check": {"output": "sidecall/a"}}],
        "changes": {"files": [{"path": "agent"}, {"path": "check"}]},
    }));
    assert_ne!(world.git("log -1 --format=%at sidecall/a"), "1000000000");
    assert_eq!(world.git("status --porcelain"), "");
}

fn twenty(world: &World, name: impl Fn(u8) -> String) -> impl Iterator<Item = Reply> {
    let line = |name| format!("launch {name} '[[exec touch {name}]]' --key k --worktree {}", world.agent(""));
    let callers: Vec<_> = (0..20).map(|number| world.call(line(name(number))).spawn()).collect();
    callers.into_iter().map(Running::reply)
}

#[test]
fn twenty_launches_at_once_each_get_their_own() {
    let world = World::with_repository();
    for turn in twenty(&world, |number| format!("s{number}")) {
        let name = turn.str("session").to_owned();
        assert_eq!(turn.ok().has(json!({"changes": {"files": [{"path": name}]}})).get("warnings"), None);
    }
    assert_eq!(world.branches().len(), 20);
    world.git("fsck --strict");
}

#[test]
fn twenty_launches_of_one_name_and_key_make_one_worktree_and_one_turn() {
    let world = World::with_repository();
    for turn in twenty(&world, |_| "a".to_owned()) {
        turn.ok().has(json!({"turn": 1, "changes": {"files": [{"path": "a"}]}}));
    }
    assert_eq!((world.prompts_received().len(), world.git("worktree list").lines().count()), (1, 2));
    assert_eq!(world.state().join("worktrees").read_dir().unwrap().count(), 1);
}
