//! `config.toml`, the choice of a provider, and `doctor`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{World, lab, quote};
use crate::text;

/// Puts the scripted agent on PATH under a vendor's name.
fn install(world: &mut World, program: &str) {
    let script = format!("#!/bin/sh\n[ \"$1\" = --version ] && echo 1.2.3 && exit\nexec {} acp\n", quote(lab()));
    let folder = world.home().join("bin");
    fs::set_permissions(world.write(folder.join(program), script), Permissions::from_mode(0o755)).unwrap();
    world.set_env("PATH", folder);
}

#[test]
fn defaults_are_for_new_sessions_and_flags_win() {
    let world = World::new();
    world.configure("[defaults]\nprovider = 'demo'\non-approval = 'deny'\nidle = 90\nallow = ['read']\n");
    let settings = json!({"on_approval": "deny", "idle": "1m 30s", "allow": ["edit"]});
    world.ok("launch a --allow edit").has(json!({"provider": "demo", "settings": settings}));
    world.configure("[defaults]\non_approval = 'allow'\n");
    world.ok("launch a").has(json!({"settings": settings}));
}

#[test]
fn one_providers_default_model_is_not_given_to_another() {
    let world = World::new();
    world.configure("[defaults]\nprovider = 'claude'\nmodel = 'opus'\n[agents.demo]\ntitle = 'Rehearsal'\n");
    world.ok("launch a --provider demo").has(json!({"settings": {"model": null, "title": "Rehearsal"}}));
}

#[test]
fn a_named_agent_stands_for_its_settings() {
    let world = World::new();
    let command = json!(format!("{} acp", quote(lab())));
    world.configure(format!(
            "[agents.mine]\ncommand = {command}\nenv-file = 'env'\n[agents.strict]\nprovider = 'demo'\non-approval = 'deny'\n"
        ),
    );
    world.write(world.home().join(".config/sidecall/env"), "WHO=me");
    world.ok("launch a '[[env WHO]]' --provider mine").has(json!({"provider": "mine", "text": "me"}));
    world.ok("set a --provider strict").has(json!({"provider": "demo", "settings": {"on_approval": "deny"}}));
}

#[test]
fn the_config_means_the_same_however_it_was_saved() {
    let world = World::new();
    let config = "\u{feff}# mine\r\n[defaults]\r\nprovider = \"demo\"\r\n";
    for bytes in [
        config.into(),
        config.replace('\n', "").into_bytes(),
        config.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        world.configure(bytes);
        world.ok("run 'echo hi'").has(json!({"provider": "demo"}));
    }
}

#[test]
fn a_mistake_in_the_config_is_an_error_with_its_line() {
    let world = World::new();
    for mistake in
        ["modle = 'x'", "idle = 'soon'", "mode = 'yolo'", "allow = ['bogus']", "title = unquoted", "[agent.x]"]
    {
        world.configure(format!("[defaults]\nprovider = 'demo'\n{mistake}\n"));
        for line in ["launch a", "doctor"] {
            let refused = world.run(line).fails(2, "invalid_input");
            assert!(refused.str("error/message").starts_with("line 3 of the config file"), "{refused}");
        }
    }
    for mistake in ["[defaults]\nprovider = 'Demo'", "[agents.empty]", "[agents.demo]\nprovider = 'codex'"] {
        world.configure(mistake);
        assert!(world.run("launch a").fails(2, "invalid_input").str("error/message").contains("config.toml"));
    }
    world.ok("list").has(json!({"sessions": []}));
}

#[test]
fn the_only_agent_installed_is_the_default() {
    let mut world = World::new();
    install(&mut world, "gemini");
    world.ok("launch a").has(json!({"provider": "gemini"}));
    install(&mut world, "opencode");
    assert!(world.run("launch b").fails(2, "usage").str("error/message").contains("gemini, opencode"));
}

#[test]
fn doctor_says_what_is_installed_and_what_cron_would_miss() {
    let mut world = World::new();
    install(&mut world, "gemini");
    world.set_env("GEMINI_API_KEY", "dummy-value");
    world.set_env("SIDECALL_CODEX_BIN", world.path("missing"));
    let report = world.ok("doctor").has(json!({"state": {"sound": true, "sessions": 0}, "config": {"exists": false}}));
    let agent = |name: &str| report.list("agents").iter().find(|agent| agent["provider"] == name).unwrap();
    assert_eq!((&agent("gemini")["version"], &agent("claude")["installed"]), (&json!("1.2.3"), &json!(false)));
    assert!(agent("codex")["problem"].as_str().unwrap().contains("SIDECALL_CODEX_BIN"), "{report}");
    let cron = report["cron"].to_string();
    assert!(["bin/gemini", "GEMINI_API_KEY", "SIDECALL_HOME"].iter().all(|word| cron.contains(word)), "{cron}");
    assert!(!report.to_string().contains("dummy-value") && !world.state().exists());

    world.write(world.state(), "a file");
    world.run("doctor").fails(1, "storage_failed").has(json!({"state": {"sound": false}}));
}

#[test]
fn doctor_leads_with_what_is_installed_and_what_is_wrong() {
    let mut world = World::new();
    let summary = |world: &World, status| {
        let output = world.call("doctor --format text").output();
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(status), status == 0), "{output:?}");
        text(&output.stdout).to_owned()
    };
    let bare = summary(&world, 0);
    assert!(bare.starts_with("Problems:\n  no agent is installed; put claude") && bare.contains("--provider demo"));

    install(&mut world, "gemini");
    world.set_env("SIDECALL_KIMI_BIN", world.path("missing"));
    let gone = world.write("two\nlines/file", "").parent().unwrap().to_owned();
    world.call("launch a --provider demo --cwd").arg(&gone).run().ok();
    fs::remove_dir_all(gone).unwrap();
    let shown = summary(&world, 0);
    let starts =
        ["Installed:", "  gemini  1.2.3  /", "", "Problems:", "  kimi: ", "  a: its directory ", "", "Under cron:"];
    assert!(shown.lines().count() > 8 && shown.lines().zip(starts).all(|(line, it)| line.starts_with(it)), "{shown}");
    assert!(shown.contains("two\\nlines is gone") && !shown.contains("claude") && !shown.contains("qwen"), "{shown}");
    let report = world.ok("doctor");
    let order: Vec<_> = report.list("agents").iter().map(|agent| agent["provider"].as_str().unwrap()).collect();
    assert_eq!(order[..5], ["gemini", "kimi", "claude", "codex", "grok"]);

    world.configure("not toml");
    assert!(summary(&world, 2).contains("Problems:\n  config.toml cannot be used\n"));
}

#[test]
fn doctor_does_not_cut_an_agents_complaint_in_the_middle_of_a_secret() {
    let mut world = World::new();
    let complaint = format!("{} ghp_{}", "x".repeat(185), "a1B2c3D4e5".repeat(4));
    let program = world.write("codex", format!("#!/bin/sh\necho {complaint}\nexit 1\n"));
    fs::set_permissions(&program, Permissions::from_mode(0o700)).unwrap();
    world.set_env("SIDECALL_CODEX_BIN", program);
    let report = world.run("doctor").to_string();
    assert!(report.contains("xxx") && !report.contains("a1B2"), "{report}");
}

#[test]
fn an_unknown_key_is_told_the_keys_and_their_aliases() {
    let world = World::new();
    world.configure("[defaults]\nmodle = 'x'\n");
    let refused = world.run("launch a").fails(2, "invalid_input");
    let known = "modle provider command model effort instructions title mode sandbox on-approval on_approval allow deny \
        add-dir add_dir untrusted request-ttl request_ttl idle silence-limit silence_limit notify mcp-config mcp_config \
        env-file env_file clean-env clean_env";
    let known: Vec<_> = known.split(' ').collect();
    // A release may add keys.
    let named = refused.str("error/message").split('`').filter(|word| known.contains(word));
    assert_eq!(named.collect::<Vec<_>>(), known);
}
