//! The hook that judges the calls of an attached client.

use serde_json::json;

use crate::support::{World, quote};

/// The hook's exit status, and the reason that it gives.
fn screened(world: &World, provider: &str, session: &str, input: &str) -> (Option<i32>, String) {
    let output = world.call(format!("__screen {provider} {} {session}", quote(world.state()))).input(input).output();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn shell(command: &str) -> String {
    json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string()
}

#[test]
fn a_call_is_judged_by_the_stored_rules() {
    let world = World::new();
    world.launch("s", "--deny 'shell:rm *'");
    for provider in ["claude", "codex"] {
        assert_eq!(screened(&world, provider, "s", &shell("ls")), (Some(0), String::new()));
        let (status, reason) = screened(&world, provider, "s", &shell("ls | xargs rm -f"));
        assert!(status == Some(2) && reason.contains("shell:rm *"), "{reason}");
    }
}

#[test]
fn a_call_that_cannot_be_judged_is_denied() {
    let world = World::new();
    world.launch("s", "--deny 'shell:rm *'");
    let harmless = shell("ls");
    for (provider, session, input) in [
        ("claude", "s", "{"),
        ("claude", "s", "[]"),
        ("codex", "s", "{}"),
        ("claude", "gone", &harmless),
        ("grok", "s", &harmless),
    ] {
        let (status, reason) = screened(&world, provider, session, input);
        assert!(status == Some(2) && reason.contains("could not be checked"), "{provider} {input}: {reason}");
    }
}

#[test]
fn a_call_past_a_limit_is_denied_with_its_name() {
    let world = World::new();
    let (status, reason) = screened(&world, "claude", "s", &format!(r#"{{"a":[{}0]}}"#, "0,".repeat(1_000_000)));
    assert!(status == Some(2) && reason.contains("1000000 JSON values"), "{reason}");
}
