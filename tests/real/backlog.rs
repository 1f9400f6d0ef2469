//! Runs the backlog of `docs/recipes.md` as it is printed, on the real Claude Code with the real Codex as its fallback.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::repository::{checkout, commit_project, shell};
use crate::rig::{Rig, mentions};
use crate::support::markdown::{blocks, section};
use crate::support::{await_gone, await_pid, eventually, kill, signal};
use crate::vendors::claude::Claude;
use crate::vendors::codex::{Codex, sandboxed};

const RECIPES: &str = include_str!("../../docs/recipes.md");

/// It fails while the parser is broken. Once that is mended, it hangs until the machine has been rebooted.
const CARGO: &str = r#"#!/bin/sh
mkdir -p target && touch target/built
if grep -qs broken parser.txt; then echo 'test parser ... FAILED'; exit 101; fi
if [ -e parser.txt ] && [ ! -e ~/rebooted ]; then echo $$ >~/checking; exec sleep 600; fi
"#;

/// The script for the evening, Codex's settings, the crontab, and the script for the morning.
fn recipe() -> [&'static str; 4] {
    blocks(section(RECIPES, "## A backlog overnight")).try_into().unwrap()
}

/// A rig with the scripts, sidecall and the agents where the crontab's PATH finds them.
fn workstation() -> Rig {
    let (mut rig, [evening, .., morning]) = (Rig::subscribed(&Claude), recipe());
    let programs = rig.home().join(".cargo/bin");
    for (name, script) in [("evening", evening), ("morning", morning), ("cargo", CARGO)] {
        rig.write(programs.join(name), script);
    }
    shell(&rig, "chmod +x ~/.cargo/bin/*; ln -s $(command -v sidecall claude codex node) ~/.cargo/bin");
    rig.set_env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    rig.write(".gitignore", "target\n");
    rig
}

#[test]
fn four_tasks_merge_after_a_limit_and_a_reboot_and_the_fifth_is_over_budget() {
    let rig = &workstation();
    let gate = |name: &str| rig.root().join(format!("gate-{name}"));
    let in_two_steps = |name: &str| {
        let steps = format!("[[write {name}-1.txt one]] [[write {name}-2.txt two]]");
        format!("[[gate {}]] {steps} [[say Both are written]] [[later]]", gate(name).display())
    };
    let tasks = [
        ("plain", "[[write plain.txt done]] [[say It is written]]".to_owned()),
        ("retried", "[[write parser.txt broken]] [[say Done]] [[later [[write parser.txt mended]]]]".to_owned()),
        ("costly", "[[tokens 2100000]] [[write costly.txt begun]] [[hang]]".to_owned()),
        ("moved", in_two_steps("moved")),
        ("paused", in_two_steps("paused")),
    ];
    for (name, task) in &tasks {
        rig.write(format!("backlog/{name}.md"), task);
    }
    commit_project(rig);
    let before = checkout(rig);

    shell(rig, "evening");
    rig.ok("wait plain");
    rig.run("wait costly").fails(1, "over_budget");
    let first_check = await_pid(&rig.home().join("checking"));
    eventually("each task to reach the model", || tasks.iter().all(|(_, task)| rig.most_copies(task) > 0));

    // The two tasks that are held at their gates meet the limit after their first step.
    rig.limit_for(&Claude, 5 * 3600);
    rig.write(gate("moved"), "");
    rig.ok("wait moved");
    rig.limit_until_lifted(&Codex);
    rig.write(gate("paused"), "");
    freeze_in_a_pause(rig, "paused");

    for (pid, _) in rig.processes().iter().filter(|(_, command)| command.contains("__sidecar")) {
        kill(*pid);
    }
    rig.write(rig.home().join("rebooted"), "");
    rig.limit_for(&Codex, 0);
    let crontab = recipe()[2].replace("/home/you", rig.home().to_str().unwrap());
    shell(rig, &format!("cd; export {}", crontab.replace("@reboot ", "")));
    // The journal is watched, because a `wait` would revive the sessions by itself.
    for name in ["retried", "paused"] {
        eventually(name, || rig.events(name).iter().any(|event| event["type"] == "ended"));
    }
    await_gone(first_check);

    let passed = |provider: &str| json!({"provider": provider, "status": "completed", "check": {"ok": true}});
    let limited = |provider: &str| json!({"provider": provider, "error": {"reason": "usage_window"}});
    rig.ok("wait plain").has(json!({"attempts": [passed("claude")]}));
    rig.ok("wait retried").has(json!({"attempts": [{"check": {"exit_status": 101}}, passed("claude")]}));
    assert!(rig.requests().iter().any(|request| mentions(&request["user_texts"], "test parser ... FAILED")));
    rig.ok("wait moved").has(json!({"attempts": [limited("claude"), passed("codex")]}));
    let paused = rig.ok("wait paused").has(json!({"provider": "codex", "text": "Both are written"}));
    assert!(paused.list("attempts").len() >= 3, "{paused}");
    // Claude Code made one call of 110 tokens for each of these, and Codex three.
    for name in ["moved", "paused"] {
        rig.ok(format!("status {name}")).has(json!({"spent": {"tokens": 440}}));
    }

    let requests = rig.requests().len();
    // A repeat sends nothing, and reports the task that has failed.
    assert_eq!(rig.bash("evening").output().status.code(), Some(1));
    assert_eq!(checkout(rig), before);
    let report = shell(rig, "morning 2>&1");
    let (table, logs) = report.split_once("Turn 1").unwrap();
    let [_, row] = table.lines().collect::<Vec<_>>()[..] else { panic!("{report}") };
    assert!(row.starts_with("costly ") && row.ends_with("failed: over_budget (turn 1)"), "{report}");
    for step in [
        "  ok        Write: plain.txt",
        "  check     failed: cargo test (exit 101",
        "  attempt   claude failed: rate_limited",
        "  retrying  with codex",
        "  ok        apply_patch: moved-2.txt",
        "  paused    at a rate limit",
        "  changed   parser.txt (+1 -0)",
        "│ Both are written",
    ] {
        assert!(logs.lines().any(|line| line.starts_with(step)), "{step} is not in {report}");
    }
    let merged =
        "moved-1.txt:one\nmoved-2.txt:two\nparser.txt:mended\npaused-1.txt:one\npaused-2.txt:two\nplain.txt:done\n";
    assert_eq!(shell(rig, "git status --porcelain --ignored; grep . *.txt"), merged);
    assert_eq!(rig.requests().len(), requests);
    assert_eq!(tasks.map(|(_, task)| rig.most_copies(&task)), [1; 5]);
}

#[test]
fn codex_reads_files_unasked_only_with_the_sandbox() {
    let rig = &workstation();
    let task = format!("{} [[write notes.txt read]] [[later]]", sandboxed("cat .gitignore"));
    rig.write("backlog/asking.md", &task);
    commit_project(rig);
    rig.limit_for(&Claude, 5 * 3600);
    shell(rig, "evening");
    let request = json!({"kind": "shell", "preview": "cat .gitignore"});
    rig.run("wait asking").fails(10, "waiting").has(json!({"provider": "codex", "requests": [request]}));

    rig.write(rig.home().join(".config/sidecall/config.toml"), recipe()[1]);
    shell(rig, "mv backlog/asking.md backlog/boxed.md; evening");
    rig.ok("wait boxed").has(json!({"provider": "codex", "changes": {"files": [{"path": "notes.txt"}]}}));
    assert!(mentions(&rig.last_request()["tool_results"][0], "target"));
}

/// Leaves the sidecar stopped at a moment when its turn is paused, since a kill during an attempt would lose the turn.
fn freeze_in_a_pause(rig: &Rig, name: &str) {
    let is_paused = || {
        let is_step = |event: &&Value| event["type"] == "paused" || event["type"] == "retrying";
        rig.events(name).iter().rfind(is_step).is_some_and(|event| event["type"] == "paused")
    };
    let sidecar = rig.ok(format!("status {name}")).pid("sidecar_pid");
    eventually("a pause", || {
        if !is_paused() {
            return false;
        }
        signal(sidecar, Signal::STOP);
        let is_caught = is_paused();
        if !is_caught {
            signal(sidecar, Signal::CONT);
        }
        is_caught
    });
}
