//! What a turn's report says of the agent's work, whichever agent it is.

use std::fs;

use serde_json::json;

use crate::support::{Reply, World};
use crate::{launched, text};

#[test]
fn a_total_that_lacks_a_part_is_null() {
    let world = launched("");
    world.prompt("a", "[[usage 100 10]] [[cost 0.25]] [[say one]]").ok();
    world.run("prompt a unsent --model no-such-model").has(json!({"delivery": "not_dispatched"}));
    world.prompt("a", "[[usage 100 10]] [[say two]]").ok();
    world.ok("status a").has(json!({"usage": {"input_tokens": 200, "output_tokens": 20, "cost_usd": null}}));
    world.prompt("a", "[[say three]]").ok();
    world.prompt("a", "[[usage 100 10]] [[say four]]").ok();
    world.ok("close a").has(json!({"usage": {"input_tokens": null, "output_tokens": null}}));
}

#[test]
fn text_output_names_each_denial_on_stderr() {
    let world = launched("--on-approval deny");
    let output = world.call("prompt a --format text").arg("[[run touch a\ntouch b]] [[say All done.]]").output();
    assert!(output.status.success() && text(&output.stdout).ends_with("All done.\n"), "{output:?}");
    assert_eq!(text(&output.stderr), "denied: Shell: touch a\\ntouch b (by policy)\n");
}

#[test]
fn no_turn_runs_in_a_directory_that_is_gone() {
    let world = launched("--on-approval allow");
    world.prompt("a", "[[say one]]").ok();
    fs::remove_dir(world.cwd()).unwrap();
    world.prompt("a", "unsent").fails(5, "cwd_missing").has(json!({"delivery": "not_dispatched"}));
    world.run("resume a").fails(5, "cwd_missing");

    fs::create_dir(world.cwd()).unwrap();
    world.prompt("a", "[[run touch made]]").ok().has(json!({"context": "resumed"}));
    assert!(world.path("made").exists());

    fs::rename(world.cwd(), world.root().join("moved")).unwrap();
    fs::create_dir(world.cwd()).unwrap();
    world.prompt("a", "[[run touch again]]").ok();
    assert!(world.path("again").exists() && !world.prompts_received().contains(&"unsent".to_owned()));
    world.prompt("a", "same").ok().has(json!({"context": "live"}));
}

/// Runs the command at the end of the hint, with `b` for the new session and `moved` for the directory.
fn follow_hint(world: &World, refused: Reply) -> Reply {
    let advice = refused.fails(5, "cwd_missing").str("error/hint").rsplit(": ").next().unwrap().replace(" NEW ", " b ");
    world.bash(&advice.replace(" DIR", " ../moved")).run().ok()
}

#[test]
fn the_hint_leads_on_from_a_directory_that_has_moved() {
    let world = launched("--allow edit --on-approval deny");
    world.prompt("a", "[[say one]]").ok();
    let moved = world.root().join("moved");
    fs::rename(world.cwd(), &moved).unwrap();
    follow_hint(&world, world.prompt("a", "unsent")).has(json!({"cwd": moved}));
    world.prompt("b", "[[write notes two]]").ok().has(json!({"context": "handoff", "denied": []}));
    let told = world.prompts_received().pop().unwrap();
    assert!(moved.join("notes").exists() && told.contains("[[say one]]") && !told.contains("unsent"), "{told}");
}

#[test]
fn the_hint_leads_on_from_a_worktree_that_is_gone() {
    let world = World::with_repository();
    let worktree = world.launch("a", "'[[exec echo kept >work]]' --worktree");
    fs::remove_dir_all(worktree.str("cwd")).unwrap();
    follow_hint(&world, world.prompt("a", "unsent"));
    assert_eq!(fs::read_to_string(format!("{}/work", world.ok("status b").str("cwd"))).unwrap(), "kept\n");
}
