//! The providers that are known by name, and what a caller is told of those that were never tested.

use serde_json::json;

use crate::support::{Reply, World, lab, quote};

/// Puts the scripted agent on PATH as `program`, which notes its arguments in the file `arguments`.
fn install(world: &mut World, program: &str) {
    let script = format!("echo \"$*\" >{}; exec {} acp", quote(world.path("arguments")), quote(lab()));
    let script = format!("[ \"$1\" = --version ] && echo 1.2.3 && exit\n{script}");
    let folder = world.home().join("bin");
    world.write_script(folder.join(program), &script);
    world.set_env("PATH", folder);
}

fn warns_of(reply: &Reply, words: &str) -> bool {
    reply["warnings"].to_string().contains(words)
}

#[test]
fn each_is_started_as_its_makers_say() {
    let mut world = World::new();
    for (provider, program, arguments) in [
        ("kiro", "kiro-cli", "acp"),
        ("fast-agent", "fast-agent-acp", "-x"),
        ("goose", "goose", "acp"),
        ("auggie", "auggie", "--acp"),
        ("cline", "cline", "--acp"),
        ("amp", "amp-acp", ""),
        ("mistral-vibe", "vibe-acp", ""),
    ] {
        install(&mut world, program);
        world.ok(format!("launch {provider} hello --provider {provider}")).has(json!({"text": "hello"}));
        assert_eq!(world.read("arguments").unwrap().trim_end(), arguments);
    }
}

#[test]
fn an_untested_agent_is_marked_and_warned_of_once() {
    let mut world = World::new();
    install(&mut world, "goose");
    let checked = world.ok("doctor");
    let tested = checked.list("agents").iter().filter(|agent| agent["tested"] == true).map(|agent| &agent["provider"]);
    let ten = ["claude", "codex", "kimi", "grok", "gemini", "opencode", "kilo", "copilot", "qwen", "pi"];
    assert_eq!(tested.collect::<Vec<_>>(), ten);
    let shown = world.call("doctor --format text").output().stdout;
    assert!(String::from_utf8_lossy(&shown).contains("goose (untested)"));

    assert!(warns_of(&world.ok("launch a hi"), "never run goose"));
    assert!(!warns_of(&world.ok("prompt a hello"), "never run"));
    world.ok("close a --keep");
    assert!(!warns_of(&world.ok("prompt a again"), "never run"));
}

#[test]
fn a_name_that_became_a_provider_later_still_means_the_users_own_table() {
    let mut world = World::new();
    install(&mut world, "goose");
    world.configure(world.agent_table("goose", "") + "[agents.amp]\nprovider = 'demo'\n");
    world.ok("launch a hello --provider goose").has(json!({"text": "hello"}));
    assert_eq!((world.prompts_received(), world.read("arguments")), (vec!["hello".to_owned()], None));
    world.ok("launch b --provider amp").has(json!({"provider": "demo"}));

    install(&mut world, "kiro-cli");
    world.ok("launch c").has(json!({"provider": "kiro"}));
}

#[test]
fn a_command_is_recognised_by_its_name_and_another_version_is_warned_of_once() {
    let world = World::new();
    let launched = world.ok(format!("launch a hi {}", world.agent("--name @agentclientprotocol/claude-agent-acp")));
    assert!(warns_of(&launched, "is version 1.0.0 and was tested as"), "{launched}");
    let opened = world.agent_log().into_iter().find(|entry| entry["frame"]["method"] == "session/new").unwrap();
    assert!(opened["frame"]["params"]["_meta"]["claudeCode"].is_object(), "{opened}");
    world.ok("close a --keep");
    assert!(!warns_of(&world.ok("prompt a hello").has(json!({"text": "hello"})), "was tested as"));
}

#[test]
fn what_runs_unasked_is_warned_of_once_the_policy_asks() {
    let world = World::new();
    world.write(".claude/settings.json", r#"{"hooks": {}}"#);
    let agent = world.agent("--name @agentclientprotocol/claude-agent-acp");
    assert!(!warns_of(&world.ok(format!("launch a {agent} --on-approval allow")), "unasked"));
    assert!(warns_of(&world.ok("prompt a hello --on-approval deny"), ".claude/settings.json unasked"));
    assert!(!warns_of(&world.ok("prompt a again"), "unasked"));
}

#[test]
fn a_command_that_may_hide_the_asking_policy_is_warned_of() {
    let world = World::new();
    let wrapper = world.write_script("wrapper", &format!("exec {} acp", quote(lab())));
    for provider in ["gemini", "qwen"] {
        let launched = world.ok(format!("launch {provider} --provider {provider} --command {}", quote(&wrapper)));
        assert!(warns_of(&launched, "out of its reach"), "{launched}");
    }
}
