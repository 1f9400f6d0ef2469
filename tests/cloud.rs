//! The route to Codex's cloud, against a fake `codex` in each form that the command has had. The real cloud needs
//! an account.

mod support;

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use support::{Reply, World, await_gone, await_pid};

const WITH_FLAG: &str = "      --cloud\n          Open the session on Codex Cloud";
const WITH_COMMAND: &str = "  cloud  Browse tasks from Codex Cloud";
const STARTED: &str = r#"echo '{"type":"thread.started","thread_id":"task-1"}'; echo '{"type":"turn.started"}'"#;

/// The fake prints `help`, or else notes its arguments and stdin and runs `script`.
fn world(help: &str, script: &str) -> World {
    let mut world = World::new();
    let fake =
        format!("#!/bin/sh\n[ \"$1\" = --help ] && exec echo '{help}'\necho \"$*\" >args; cat >stdin\n{script}\n");
    let fake = world.write(world.home().join("codex"), fake);
    std::fs::set_permissions(&fake, std::fs::Permissions::from_mode(0o700)).unwrap();
    world.set_env("SIDECALL_CODEX_BIN", fake);
    world
}

fn wake(world: &World, flags: &str) -> Reply {
    world.run(format!("wake s --provider codex --cloud-env e1 {flags} 'Fix the build'"))
}

#[test]
fn a_task_runs_by_the_form_that_the_help_lists() {
    let answer = r#"echo '{"type":"item.completed","item":{"type":"agent_message","text":"Fixed"}}'"#;
    let whole = format!(r#"{STARTED}; {answer}; echo '{{"type":"turn.completed"}}'"#);
    for (help, script, args, text) in [
        (WITH_FLAG, whole.as_str(), "exec --cloud --env=e1 --json --skip-git-repo-check -\n", "Fixed"),
        (WITH_COMMAND, "echo https://example.com/tasks/1", "cloud exec --env=e1 -\n", "https://example.com/tasks/1"),
    ] {
        let world = world(help, script);
        wake(&world, "").ok().has(json!({"route": "headless"}));
        world.ok("wait s").has(json!({"delivery": "accepted", "text": text}));
        assert_eq!(
            (world.read("args").as_deref(), world.read("stdin").as_deref()),
            (Some(args), Some("Fix the build"))
        );
    }
}

#[test]
fn exit_0_is_no_proof_of_success() {
    let failed = format!(r#"{STARTED}; echo '{{"type":"turn.failed","error":{{"message":"usage limit reached"}}}}'"#);
    for (help, script, exit, code, delivery) in [
        (WITH_FLAG, failed.as_str(), 1, "rate_limited", "accepted"),
        (WITH_FLAG, STARTED, 6, "lost", "accepted"),
        (WITH_FLAG, "echo 'Error: Sign in with ChatGPT' >&2; exit 1", 5, "auth_required", "rejected"),
        (WITH_COMMAND, "true", 6, "lost", "unknown"),
    ] {
        let world = world(help, script);
        wake(&world, "");
        world.run("wait s").fails(exit, code).has(json!({"delivery": delivery}));
    }
}

#[test]
fn a_killed_wrapper_loses_the_task_and_it_is_not_sent_again() {
    for (help, script) in [(WITH_FLAG, "exit 137"), (WITH_COMMAND, "exit 137"), (WITH_COMMAND, "exit 124")] {
        let world = world(help, &format!("echo sent >>tasks; {script}"));
        for _ in 0..2 {
            wake(&world, "--key job --retry-failed");
            world.run("wait s").fails(6, "lost").has(json!({"turn": 1}));
        }
        assert_eq!(world.read("tasks").as_deref(), Some("sent\n"));
    }
}

#[test]
fn what_the_cloud_cannot_honour_is_refused_before_anything_is_sent() {
    for (help, flags) in [
        ("  exec  Run Codex", ""),
        (WITH_FLAG, "--sandbox read-only"),
        (WITH_FLAG, "--deny shell"),
        (WITH_FLAG, "--untrusted"),
        (WITH_FLAG, "--add-dir /usr"),
        (WITH_COMMAND, "--model big"),
    ] {
        let world = world(help, STARTED);
        wake(&world, flags).fails(5, "unsupported").has(json!({"delivery": "not_dispatched"}));
        assert_eq!(world.read("args"), None);
    }
}

#[test]
fn the_settings_of_a_refused_task_do_not_stay() {
    let world = world(WITH_COMMAND, "echo https://example.com/tasks/1");
    wake(&world, "").ok();
    world.ok("wait s");
    wake(&world, "--sandbox read-only").fails(5, "unsupported");
    wake(&world, "").ok();
}

#[test]
fn help_that_hangs_holds_up_no_call_and_can_be_cancelled() {
    let world = world("", STARTED);
    world.write(world.home().join("codex"), "#!/bin/sh\necho $$ >pid; exec sleep 600\n");
    let waker = world.call("wake s --provider codex --cloud-env e1 'Fix the build'").spawn();
    let probe = await_pid(&world.path("pid"));
    world.ok("cancel s").has(json!({"cancelled": true, "disposition": "pre_accept"}));
    waker.reply().fails(7, "cancelled").has(json!({"delivery": "not_dispatched"}));
    await_gone(probe);
}

#[test]
fn cancel_ends_the_command() {
    let world = world(WITH_FLAG, &format!("echo $$ >pid; {STARTED}; exec sleep 600"));
    wake(&world, "").ok();
    let command = await_pid(&world.path("pid"));
    world.ok("cancel s --grace 0").has(json!({"cancelled": true}));
    await_gone(command);
}
