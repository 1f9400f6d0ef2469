//! This release beside the real 0.1.0, which is built from its commit: on one state folder, in both directions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::json;

use crate::install::build;
use crate::support::{Call, Reply, World};

const RELEASE_0_1_0: &str = "0449984";
const NEW_SETTINGS: [&str; 4] = ["--deny 'shell:touch *'", "--untrusted", "--add-dir ..", "--on-limit wait"];
/// Flags that the scripted agent can keep, each with a script and the error that shows it was heeded.
const NEW_BOUNDS: [(&str, &str, &str); 4] = [
    ("--check false", "task", "check_failed"),
    ("--budget 1usd", "[[cost 2]]", "over_budget"),
    ("--turn-budget 1usd", "[[cost 2]]", "over_budget"),
    ("--on-limit wait --timeout 5", "[[fail 429]]", "timeout"),
];

static OLD_BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release-0.1.0");
    fs::create_dir_all(&folder).unwrap();
    let script = format!(
        r#"test -x bin/sidecall && exit
           mkdir -p source; git -C "$PROJECT" archive {RELEASE_0_1_0} | tar -xmC source
           "$CARGO" install --quiet --debug --locked --root . --path source"#
    );
    build(&folder, &script);
    folder.join("bin/sidecall")
});

#[track_caller]
fn old(world: &World, line: impl AsRef<str>) -> Reply {
    let mut command = world.program(&*OLD_BINARY);
    command.args(shell_words::split(line.as_ref()).unwrap());
    Call::new(command).run()
}

/// A world whose session `a` has a sidecar of 0.1.0, and that sidecar's pid.
fn with_old_sidecar(agent_flags: &str) -> (World, u32) {
    let world = World::new();
    let launched = old(&world, format!("launch a {} --on-approval allow", world.agent(agent_flags)));
    old(&world, "prompt a '[[say one]]' --key one").ok();
    (world, launched.ok().pid("sidecar_pid"))
}

/// That release's completion script for fish has a line for each verb, and for each flag of each verb.
#[test]
fn every_verb_and_flag_of_the_old_release_is_still_taken() {
    let script = format!(r#"git -C "$PROJECT" show {RELEASE_0_1_0}:completions/sidecall.fish"#);
    let script = build(Path::new(env!("CARGO_TARGET_TMPDIR")), &script);
    let rule =
        regex_lite::Regex::new(r#"using_subcommand (\w+)"( -s (\w))? -l ([\w-]+) -d '(?:\\.|[^'\\])*'( -r)?"#).unwrap();
    let (world, root) = (World::new(), sidecall::testing::command());
    let mut verbs = BTreeSet::new();
    for found in rule.captures_iter(&script) {
        let (verb, long) = (root.find_subcommand(&found[1]).expect(&found[0]), &found[4]);
        let flag = verb.get_arguments().find(|flag| flag.get_long() == Some(long)).expect(&found[0]);
        assert!(found.get(3).is_none_or(|short| short.as_str().chars().eq(flag.get_short())), "{}", &found[0]);
        let needs_value = flag.get_action().takes_values() && !flag.is_require_equals_set();
        assert_eq!(needs_value, found.get(5).is_some(), "{}", &found[0]);
        verbs.insert(found[1].to_owned());
    }
    assert_eq!(verbs.len(), 23, "22 verbs and an alias: {verbs:?}");
    for verb in verbs {
        assert!(world.call(format!("help {verb}")).output().status.success(), "{verb}");
    }
}

#[test]
fn an_old_sidecar_is_kept_for_what_it_understands() {
    let (world, sidecar) = with_old_sidecar("");
    old(&world, "set a --title Old --key title").ok();
    world.prompt("a", "two").ok().has(json!({"text": "two", "context": "live"}));
    world.ok("set a --allow read --deny none --untrusted=false").has(json!({"sidecar_pid": sidecar}));

    world.ok("close a --keep");
    world.ok("set a --title Old --key title").has(json!({"replayed": true}));
    world.ok("prompt a '[[say one]]' --key one").has(json!({"turn": 1, "replayed": true}));
}

#[test]
fn the_morning_report_covers_an_old_sidecar() {
    let (world, sidecar) = with_old_sidecar("");
    old(&world, "prompt a '[[fail 429]]'").fails(1, "rate_limited");
    old(&world, "prompt a good").ok();
    let listed = world.ok("list --attention").has(json!({"sessions": [{"sidecar_pid": sidecar}]}));
    assert_eq!(listed.str("sessions/0/causes/0/code"), "rate_limited");
    assert_eq!(world.call("log a:2 --format json").lines().last().unwrap()["status"], "failed");
}

#[test]
fn an_idle_old_sidecar_is_replaced_for_what_it_lacks() {
    let (world, sidecar) = with_old_sidecar("");
    let turn = world.ok("prompt a '[[run touch made]]' --deny 'shell:touch *'");
    turn.has(json!({"turn": 2, "context": "resumed", "denied": [{"by": "policy"}]}));
    assert!(world.read("made").is_none() && world.ok("status a").pid("sidecar_pid") != sidecar);

    old(&world, "launch b --provider demo").ok();
    world.ok("set b --untrusted").has(json!({"settings": {"untrusted": true}}));
}

#[test]
fn a_check_a_budget_and_a_policy_are_kept_or_refused_but_never_dropped() {
    for (flags, script, code) in NEW_BOUNDS {
        for verb in ["prompt", "launch"] {
            let line = format!("{verb} a '{script}' {flags}");
            let (idle, sidecar) = with_old_sidecar("");
            idle.run(&line).has(json!({"turn": 2, "error": {"code": code}}));
            assert_ne!(idle.ok("status a").pid("sidecar_pid"), sidecar);

            let (irreplaceable, _) = with_old_sidecar("--resume never");
            irreplaceable.run(&line).fails(4, "version_mismatch").has(json!({"delivery": "not_dispatched"}));
            assert_eq!(irreplaceable.prompts_received().len(), 1);
        }
    }
}

#[test]
fn an_old_sidecar_is_not_sent_always_and_its_request_stays_open() {
    let (world, _) = with_old_sidecar("");
    let asked = old(&world, "prompt a '[[run touch x]]' --on-approval ask").fails(10, "waiting");
    let approve = format!("approve a {}", asked.request());
    let refusal = world.run(format!("{approve} --always")).fails(4, "version_mismatch");
    assert!(refusal.str("error/hint").ends_with(&approve) && !world.path("x").exists(), "{refusal}");
    world.ok(approve).has(json!({"status": "completed"}));
}

#[test]
fn pending_leaves_a_busy_old_sidecar_to_its_queue() {
    let (world, sidecar) = with_old_sidecar("");
    old(&world, "prompt a '[[think on]] [[gate gate]]' --until accepted").ok();
    world.ok("resume --pending").has(json!({"sessions": [{"session": "a", "state": "running"}]}));
    world.write("gate", "");
    world.ok("wait a:2");
    world.ok("status a").has(json!({"sidecar_pid": sidecar}));
}

#[test]
fn an_old_sidecar_that_cannot_be_replaced_is_a_mismatch() {
    let (busy, _) = with_old_sidecar("");
    old(&busy, "prompt a '[[think on]] [[gate gate]]' --until accepted").ok();
    let (irreplaceable, _) = with_old_sidecar("--resume never");
    for (world, settings) in [&busy, &irreplaceable].into_iter().flat_map(|it| NEW_SETTINGS.map(|flags| (it, flags))) {
        world.run(format!("set a {settings}")).fails(4, "version_mismatch");
        let refused = world.run(format!("prompt a unsent {settings}")).fails(4, "version_mismatch");
        refused.has(json!({"delivery": "not_dispatched"}));
    }
    busy.write("gate", "");
    for world in [busy, irreplaceable] {
        world.ok("wait a");
        world.prompt("a", "next").ok().has(json!({"context": "live"}));
        assert!(!world.prompts_received().contains(&"unsent".to_owned()));
    }
}

#[test]
fn the_old_release_refuses_a_session_that_has_what_it_lacks() {
    let world = World::new();
    for (number, settings) in NEW_SETTINGS.iter().enumerate() {
        let (born, changed) = (format!("born{number}"), format!("changed{number}"));
        world.ok(format!("launch {born} --provider demo {settings}"));
        world.ok(format!("launch {changed} --provider demo"));
        world.ok(format!("set {changed} {settings}"));
        for name in [born, changed] {
            assert_refused_untouched(&world, &name);
            world.prompt(&name, "hello").ok();
        }
    }
}

#[test]
fn the_old_release_refuses_a_session_that_has_had_attempts_a_budget_or_a_worktree() {
    let world = World::with_repository();
    for (name, flags) in [
        ("checked", "task --check true"),
        ("budgeted", "'[[cost 1]]' --turn-budget 2usd"),
        ("paused", "'[[fail 429]]' --on-limit wait --no-wait"),
        ("branched", "--worktree"),
    ] {
        world.launch(name, flags);
        if name == "paused" {
            world.await_pause(name);
        }
        assert_refused_untouched(&world, name);
    }
}

#[test]
fn an_old_binary_does_not_close_a_session_and_leave_its_spared_processes() {
    let world = World::new();
    world.launch("a", "'[[exec setsid -f sleep 600]]'");
    world.await_status("a", "the daemon", |status| !status.list("detached").is_empty());
    assert_refused_untouched(&world, "a");
}

#[track_caller]
fn assert_refused_untouched(world: &World, name: &str) {
    world.ok(format!("close {name} --keep"));
    let journal = world.state().join("sessions").join(name).join("journal.jsonl");
    let before = fs::read(&journal).unwrap();
    for verb in ["status NAME", "prompt NAME hello", "resume NAME", "close NAME", "launch copy --fork NAME"] {
        old(world, verb.replace("NAME", name)).fails(4, "version_mismatch");
    }
    assert_eq!(fs::read(&journal).unwrap(), before);
}

#[test]
fn an_old_caller_is_held_to_the_rules_of_a_new_sidecar() {
    let world = World::new();
    world.launch("a", "--on-approval allow --deny 'shell:touch *'");
    old(&world, "set a --title Old").ok();
    old(&world, "prompt a '[[run touch made]]'").ok().has(json!({"denied": [{"by": "policy"}]}));
    assert!(world.read("made").is_none());
}

#[test]
fn a_session_that_needs_nothing_new_goes_back_and_forth() {
    let world = World::new();
    world.launch("a", "--on-limit fail --worktree=false");
    world.prompt("a", "[[usage 1 1]] [[cost 1]] [[say one]]").ok();
    world.prompt("a", "[[stop max_tokens]]").fails(1, "agent_error");
    world.prompt("a", "[[fail 429]]").fails(1, "rate_limited");
    world.ok("close a --keep");
    assert_eq!(old(&world, "status a").ok().get("warnings"), None);
    old(&world, "wait a:2").fails(1, "agent_error");
    old(&world, "prompt a '[[say four]]'").ok().has(json!({"turn": 4, "context": "resumed"}));
    old(&world, "close a --keep").ok();
    let last = world.prompt("a", "[[recall]]").ok();
    assert!(last.str("text").ends_with("[[say four]] | [[recall]]") && last.get("warnings").is_none(), "{last}");
}
