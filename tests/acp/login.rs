//! ACP's `authenticate`, and `--login-method`.

use serde_json::{Value, json};

use crate::support::World;

fn methods_tried(world: &World) -> Vec<Value> {
    let frames = world.agent_log().into_iter().filter(|entry| entry["frame"]["method"] == "authenticate");
    frames.map(|entry| entry["frame"]["params"]["methodId"].clone()).collect()
}

#[test]
fn unasked_no_method_is_tried_and_all_are_listed() {
    let world = World::new();
    let refused = world.run(format!("launch a hello {}", world.agent("--logged-out"))).fails(5, "auth_required");
    let listed = "key (An API key), browser (Sign in), setup (only in a terminal)";
    assert!(refused.str("error/message").ends_with(listed), "{refused}");
    assert!(refused.str("error/hint").contains("--login-method"), "{refused}");
    assert!(methods_tried(&world).is_empty() && world.prompts_received().is_empty());
}

#[test]
fn a_chosen_method_is_used_at_every_start() {
    let world = World::new();
    let launched = world.ok(format!("launch a hello {} --login-method key", world.agent("--logged-out")));
    launched.has(json!({"text": "hello"}));
    world.ok("close a --keep");
    world.ok("prompt a again").has(json!({"text": "again"}));
    world.ok("status a").has(json!({"settings": {"login_method": "key"}}));
    assert_eq!(methods_tried(&world), ["key", "key"]);
}

#[test]
fn a_method_that_cannot_work_is_named() {
    let world = World::new();
    let launch = |method: &str| world.run(format!("launch a {} --login-method {method}", world.agent("--logged-out")));
    assert!(launch("kee").fails(2, "invalid_input").str("error/message").contains("key (An API key)"));
    assert!(launch("setup").fails(5, "unsupported").str("error/message").contains("needs a terminal"));
    launch("browser").fails(5, "auth_required");
    assert_eq!(methods_tried(&world), ["browser"]);
    world.run("launch a --provider codex --command true --login-method key").fails(5, "unsupported");
    world.ok("list").has(json!({"sessions": []}));
}

#[test]
fn a_named_agent_and_a_fallback_bring_their_method() {
    let world = World::new();
    world.configure(world.agent_table("keyed", "--logged-out") + "login-method = 'key'\n");
    world.ok("launch a hello --provider keyed").has(json!({"text": "hello"}));
    world.ok(format!("launch b {} --on-limit keyed", world.agent("--script '[[fail 429]]'")));
    world.ok("prompt b '[[say through]]'").has(json!({"attempts": [{"status": "failed"}, {"provider": "keyed"}]}));
}
