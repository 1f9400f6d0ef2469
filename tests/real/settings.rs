//! Settings, and the ways in which a conversation moves: to a fork, and to another provider.

use serde_json::json;

use crate::rig::{Rig, mentions};
use crate::support::{lab, quote};

pub fn what_it_lacks_is_unsupported(rig: &Rig) {
    rig.start("");
    rig.send("[[say first]]").ok();
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
    let lines = [
        ("compact", "compact s"),
        ("rewind_conversation", "rewind s 1 --conversation"),
        ("inspect_models", "inspect s models"),
        ("inspect_commands", "inspect s commands"),
        ("inspect_agents", "inspect s agents"),
        ("inspect_mcp", "inspect s mcp"),
        ("inspect_account", "inspect s account"),
        ("inspect_context", "inspect s context"),
        ("inspect_quota", "inspect s quota"),
        ("instructions", "set s --instructions 'Be brief'"),
        ("mcp", "set s --mcp-config servers.json"),
    ];
    for (capability, line) in lines {
        if rig.claims(capability, line) {
            rig.ok(line);
        }
    }
}

/// What the provider adds to the agent's start is missing here, so each guarantee holds or is warned of.
pub fn a_bare_command_gets_the_dialect(rig: &Rig) {
    let launched = rig.ok(format!("launch s --command {} --on-approval deny", quote(rig.vendor.acp_command())));
    let turn = rig.send("[[run touch made]] [[say done]]").ok().has(json!({"text": "done"}));
    let is_warned = mentions(&launched["warnings"], &format!("--provider {}", rig.vendor.name()));
    assert!(is_warned || (turn.list("denied").len() == 1 && !rig.path("made").exists()), "{launched} {turn}");
    assert!(rig.send("[[fail 400]]").code == 1 || is_warned);
}

pub fn a_change_keeps_the_conversation(rig: &Rig) {
    let session = rig.start("");
    rig.send("[[say first]]").ok();
    rig.start("--mode ask --title Same").has(json!({"agent_pid": session["agent_pid"]}));

    let ((model, asked_for), effort) = (rig.vendor.other_model(), rig.vendor.other_effort());
    let changes = [("model", model), ("effort", effort), ("sandbox", "read-only")];
    for (setting, value) in changes {
        let line = format!("set s --{setting} {}", quote(value));
        if rig.claims(setting, &line) {
            rig.ok(line).has(json!({"native_id": session["native_id"]}));
        }
    }
    for _ in ["live", "resumed"] {
        rig.remembers("s", &["first"], &[]);
        let request = rig.last_request();
        assert_eq!(request["model"] == asked_for, rig.can("model"), "{}", request["model"]);
        assert_eq!(request["effort"] == effort, rig.can("effort"), "{}", request["effort"]);
        rig.sleep();
    }
}

pub fn a_refused_model_changes_nothing(rig: &Rig) {
    if !rig.vendor.checks_models() {
        return a_refused_model_fails_its_turn(rig);
    }
    let refused = rig.run(format!("launch s {} --model missing-1", rig.provider()));
    assert_ne!(refused.code, 0, "{refused}");
    let session = rig.start("");
    rig.send("[[say first]]").ok();
    let model = rig.last_request()["model"].clone();

    let refused = rig.run("set s --model missing-1");
    assert!(refused.code != 0 && refused.str("error/message").contains("missing-1"), "{refused}");
    if rig.can("inspect_models") {
        let offered = rig.ok("inspect s models");
        assert!(refused.str("error/message").contains(offered.str("models/0/id")), "{refused}");
    }
    rig.ok("status s").has(json!({"settings": session["settings"]}));
    rig.remembers("s", &["first"], &[]);
    assert_eq!(rig.last_request()["model"], model);
}

fn a_refused_model_fails_its_turn(rig: &Rig) {
    rig.start("");
    rig.send("[[say first]]").ok();
    let model = rig.last_request()["model"].clone();
    let refused = rig.run("prompt s --model missing-1 hello").fails(1, "agent_error");
    let names = |model: &str| refused.str("error/message").contains(model);
    assert!(names("missing-1") && names(rig.vendor.other_model().0), "{refused}");
    rig.sleep();
    rig.ok("set s --model ''");
    rig.remembers("s", &["first"], &[]);
    assert_eq!(rig.last_request()["model"], model);
}

pub fn instructions_can_be_changed_and_cleared(rig: &Rig) {
    let line = format!("launch s {} --instructions 'Speak like a PIRATE'", rig.provider());
    if !rig.claims("instructions", &line) {
        return;
    }
    rig.ok(line);
    rig.send("[[say first]]").ok();
    assert!(mentions(&rig.last_request(), "PIRATE"));
    assert!(rig.processes().iter().all(|(_, command)| !command.contains("PIRATE")));
    rig.ok("set s --instructions 'Speak like a POET'");
    rig.remembers("s", &["first"], &[]);
    assert!(mentions(&rig.last_request(), "POET"));
    rig.ok("set s --instructions ''").has(json!({"settings": {"instructions": null}}));
    rig.remembers("s", &["first"], &[]);
}

pub fn a_sandbox_holds_by_every_route(rig: &Rig) {
    let line = format!("launch s {} --sandbox read-only --on-approval allow", rig.provider());
    if !rig.claims("sandbox", &line) {
        return;
    }
    rig.ok(line);
    rig.send("[[say first]]").ok();
    for (route, flags) in [("live", ""), ("resumed", ""), ("headless", "--headless")] {
        let tries = rig.requests().len();
        rig.ok(format!("wake s {flags} '[[run touch escaped]] [[say tried]]'")).has(json!({"route": route}));
        let mut turn = rig.run("wait s");
        if turn.code == 10 {
            // Policy never allows a way out, so a person is asked.
            turn = rig.run(format!("approve s {} --deny", turn.request()));
        }
        turn.ok().has(json!({"text": "tried"}));
        assert!(rig.requests().len() >= tries + 2 && !rig.path("escaped").exists(), "by the route {route}");
        rig.sleep();
    }
}

pub fn a_fork_goes_its_own_way(rig: &Rig) {
    let source = rig.start("");
    rig.send("[[say shared]]").ok();
    assert_ne!(rig.ok("launch copy --fork s")["native_id"], source["native_id"]);
    // A copy may exist only in its agent's memory until it is first prompted.
    rig.ok("close copy --keep");
    let first = rig.prompt("copy", "[[say copied]]").ok();
    assert_eq!(first["context"] == "handoff", !rig.can("fork"), "{first}");
    rig.send("[[say original]]").ok();
    rig.remembers("copy", &["shared", "copied"], &["original"]);
    rig.remembers("s", &["shared", "original"], &["copied"]);
}

pub fn a_switch_there_and_back_keeps_the_thread(rig: &Rig) {
    let (model, asked_for) = rig.vendor.other_model();
    let session = rig.start(&format!("--model {model}"));
    rig.send("[[say here]]").ok();

    let other = rig.vendor.partner().name();
    let there = rig.ok(format!("prompt s --provider {other} '[[say there]]'"));
    there.has(json!({"provider": other, "context": "handoff", "text": "there"}));
    assert_ne!(rig.last_request()["model"], asked_for);
    assert_ne!(rig.ok("status s")["native_id"], session["native_id"]);
    rig.remembers("s", &["here", "there"], &[]);

    rig.ok(format!("set s {}", rig.provider())).has(json!({"native_id": session["native_id"]}));
    rig.send("[[say back]]").ok().has(json!({"provider": rig.vendor.name(), "text": "back"}));
    let request = rig.last_request();
    assert_eq!(request["model"], asked_for);
    assert_eq!(
        request["user_texts"].as_array().unwrap().iter().filter(|text| mentions(text, "[[say there]]")).count(),
        1
    );
    assert!(mentions(&request["user_texts"][0], "[[say here]]"), "{request}");

    rig.ok("resume s --context fresh");
    rig.remembers("s", &[], &["here", "there", "back"]);
}
