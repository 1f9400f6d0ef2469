//! Cursor, against the lab's fake of it. The real program needs an account.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Reply, World, json_lines, lab, quote};

const ADOPT: &str = "--provider cursor --native-id chat-1 --cwd . --assume-free";

/// With one chat of Cursor's own client, `chat-1`.
fn logged_out() -> World {
    let mut world = World::new();
    let fake = world.write(world.home().join("agent"), format!("#!/bin/sh\nexec {} cursor \"$@\"\n", quote(lab())));
    fs::set_permissions(&fake, fs::Permissions::from_mode(0o700)).unwrap();
    world.set_env("SIDECALL_CURSOR_BIN", fake);
    world.write(world.home().join(".cursor/chats/project/chat-1/store.db"), "[[say foreign]]\n");
    world
}

fn world() -> World {
    let mut world = logged_out();
    world.set_env("CURSOR_API_KEY", "dummy");
    world
}

fn launched(settings: &str) -> World {
    let world = world();
    world.ok(format!("launch s --provider cursor {settings}"));
    world
}

/// The outcome of one headless turn on `chat-1`.
fn wake(world: &World, flags: &str, text: &str) -> Reply {
    world.call(format!("wake s {ADOPT} {flags} --")).arg(text).run();
    world.run("wait s")
}

fn outcome(turn: Reply) -> Value {
    serde_json::from_str(turn.str("text")).unwrap()
}

#[test]
fn a_conversation_is_loaded_without_its_replay_and_with_its_settings() {
    let world = launched("--model composer-2");
    let capabilities = ["resume", "questions", "plan", "model", "inspect_models", "inspect_commands"];
    world.ok("status s").has(json!({"capabilities": capabilities, "resume_command": null}));
    world.ok("prompt s '[[say one]]'").has(json!({"text": "one"}));
    world.ok("close s --keep");
    world.ok("prompt s '[[recall]]'").has(json!({"text": "[[say one]] | [[recall]]", "context": "resumed"}));
    world.ok("prompt s '[[settings]]'").has(json!({"text": "composer-2[fast=true] agent"}));
    world.ok("prompt s --model Auto --mode plan '[[settings]]'").has(json!({"text": "default[] plan"}));
    assert!(world.run("set s --model gpt-0").fails(2, "invalid_input").str("error/message").contains("default[]"));

    world.write("mcp.json", r#"{"mcpServers": {"one": {"command": "true"}}}"#);
    for line in ["set s --mcp-config mcp.json", "set s --effort low", "compact s", "wake s --headless hello"] {
        world.run(line).fails(5, "unsupported");
    }
}

#[test]
fn without_a_login_it_is_of_no_use_by_either_route() {
    let world = logged_out();
    world.run("launch t --provider cursor").fails(5, "auth_required");
    wake(&world, "", "hello there").fails(5, "auth_required");
}

#[test]
fn a_failure_in_the_answer_fails_the_turn() {
    let world = launched("");
    let failed = world.run("prompt s '[[say So far]] [[fail Connection stalled]]'").fails(1, "agent_error");
    assert!(failed.has(json!({"text": "So far"})).str("error/message").contains("Connection stalled"));
    world.run("prompt s '[[fail resource_exhausted]]'").fails(1, "rate_limited").has(json!({"text": ""}));
    world.run("prompt s '[[say Upgrade your plan to continue]]'").fails(1, "rate_limited");
    let quoted = "It said\n\nError: RetriableError: x, which is harmless";
    world.ok("prompt s '[[say It said]] [[fail x]] [[say , which is harmless]]'").has(json!({"text": quoted}));
}

#[test]
fn an_approval_shows_the_input_of_an_earlier_frame_or_cannot_be_allowed() {
    let world = launched("");
    let asked = world.run("prompt s '[[run make test]]'").fails(10, "waiting");
    let asked = asked.has(json!({"requests": [{"kind": "shell", "preview": "make test"}]}));
    world.ok(format!("approve s {}", asked.request())).has(json!({"text": "ran"}));

    let blind = world.run("prompt s '[[mcp]]'").fails(10, "waiting").has(json!({"requests": [{"preview": null}]}));
    assert_eq!(world.run(format!("approve s {}", blind.request())).code, 4);
    world.ok(format!("approve s {} --deny", blind.request())).has(json!({"text": "refused"}));
}

#[test]
fn its_own_requests_never_leave_it_blocked() {
    let world = launched("--on-approval allow --mode plan");
    let asked = world.run("prompt s '[[ask 2]]'").fails(10, "waiting");
    let answered = world.ok(format!(r#"answer s {} Blue '["Cheese","Basil"]'"#, asked.request()));
    let answers = json!([
        {"questionId": "Color", "selectedOptionIds": ["blue"]},
        {"questionId": "Toppings", "selectedOptionIds": ["cheese", "basil"]},
    ]);
    assert_eq!(outcome(answered), json!({"outcome": "answered", "answers": answers}));
    let asked = world.run("prompt s '[[ask]]'").fails(10, "waiting");
    assert_eq!(outcome(world.ok(format!("answer s {} --dismiss", asked.request()))), json!({"outcome": "skipped"}));
    assert_eq!(outcome(world.ok("prompt s '[[todos]]'")), -32601);

    let propose = || world.run("prompt s '[[plan Paint it]]'").fails(10, "waiting");
    let asked = propose().has(json!({"requests": [{"kind": "plan", "preview": "Paint it"}]}));
    let denied = world.ok(format!("approve s {} --deny --reason Later", asked.request()));
    assert_eq!(outcome(denied), json!({"outcome": "rejected", "reason": "Later"}));
    assert_eq!(outcome(world.ok(format!("approve s {}", propose().request()))), json!({"outcome": "accepted"}));
    world.ok("prompt s '[[settings]]'").has(json!({"text": "default[] agent"}));

    propose();
    world.ok("cancel s").has(json!({"phase": "waiting_approval", "forced": false}));
}

#[test]
fn a_chat_of_its_own_client_is_woken_headless() {
    let world = world();
    let listed = json!({"sessions": [{"native_id": "chat-1", "headless_only": true}]});
    world.ok("list --native --provider cursor").has(listed);
    world.run("wake s --provider cursor --native-id chat-1 --cwd . hello").fails(4, "session_held");
    let history =
        json!({"route": "headless", "delivery": "accepted", "text": "[[say foreign]] | [[say a]] | [[recall]]"});
    wake(&world, "", "[[say a]] [[recall]]").ok().has(history);
    wake(&world, "", "--force [[run make]]").ok().has(json!({"text": "refused", "denied": [{"preview": "make"}]}));
    wake(&world, "--on-approval allow", "[[run make]]").ok().has(json!({"text": "ran", "denied": []}));
    wake(&world, "--model big --mode plan", "[[settings]]").ok().has(json!({"text": "big plan"}));

    world.ok("wake s '[[say stuck]] [[hang]]'");
    world.ok("cancel s").has(json!({"cancelled": true}));
    let starts = json_lines(&world.home().join("cursor.log"));
    assert!(starts.iter().all(|start| start["args"][0] == "--resume"), "{starts:?}");
}

#[test]
fn exit_zero_is_no_proof_that_a_headless_turn_worked() {
    let world = world();
    wake(&world, "", "[[say half]] [[quit 0]]").fails(1, "agent_error").has(json!({"text": "half"}));
    wake(&world, "", "[[fail resource_exhausted]]").fails(1, "rate_limited").has(json!({"text": ""}));
    fs::remove_dir_all(world.home().join(".cursor")).unwrap();
    wake(&world, "", "[[say blank]]").fails(5, "conversation_lost").has(json!({"text": ""}));

    world.write("long.txt", "word ".repeat(30_000));
    world.run("wake s --file long.txt").fails(2, "too_large").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn a_chat_whose_store_is_open_elsewhere_is_held() {
    let world = world();
    let _open = fs::File::open(world.home().join(".cursor/chats/project/chat-1/store.db")).unwrap();
    let refused = world.run(format!("wake s {ADOPT} hello")).fails(4, "session_held");
    assert!(refused.str("error/message").contains(&std::process::id().to_string()), "{refused}");
}

#[test]
fn a_program_named_agent_is_cursor_only_if_it_leads_to_cursor() {
    let mut world = World::new();
    let install = |world: &mut World, program: &str, folder: &str| {
        let program = world.write(world.home().join(program), "#!/bin/sh\ntouch \"$0.ran\"; echo 1.0\n");
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
        let folder = world.home().join(folder);
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(&program, folder.join("agent")).unwrap();
        world.append_to_path(&folder);
        folder.join("agent")
    };
    let found = |world: &World| {
        let doctor = world.run("doctor");
        doctor.list("agents").iter().find(|agent| agent["provider"] == "cursor").unwrap()["path"].clone()
    };
    let groks = install(&mut world, ".grok/downloads/grok-linux", ".grok/bin");
    assert_eq!(found(&world), Value::Null);
    world.run("run hello --provider cursor").fails(5, "agent_not_found");
    assert!(world.run("run hello").code != 0 && !groks.with_extension("ran").exists());

    let cursors = install(&mut world, ".local/share/cursor-agent/versions/1/cursor-agent", ".local/bin");
    assert_eq!(found(&world), json!(cursors));
}

#[test]
fn what_it_cannot_keep_is_refused_and_a_projects_hooks_are_named() {
    let world = world();
    world.write(".cursor/hooks.json", "{}");
    world.run("run hello --provider cursor --untrusted").fails(5, "unsupported");
    world.run(format!("wake s {ADOPT} --deny edit hello")).fails(5, "unsupported");
    assert!(crate::warns(&world.ok("run hello --provider cursor"), ".cursor/hooks.json"));
}
