//! `--allow` and `--on-approval`.

use serde_json::json;

use crate::launched;

#[test]
fn a_turn_whose_tools_are_all_denied_says_so() {
    let world = launched("--on-approval deny");
    let denied = json!({"status": "completed", "denied": [{"kind": "shell", "by": "policy"}, {"kind": "edit"}]});
    let line = "prompt a '[[run touch x]] [[write y text]]'";
    world.ok(line).has(denied.clone());
    world.run(format!("{line} --fail-on-denied")).fails(1, "denied").has(denied);
    world.ok("prompt a hi --fail-on-denied");
    assert!(!world.path("x").exists() && !world.path("y").exists());
}

#[test]
fn a_shell_rule_fits_one_plain_command() {
    let world = launched("--allow 'shell:echo *'");
    world.prompt("a", "[[run echo a]]").ok().has(json!({"text": "result: a"}));
    for command in
        ["echo a; touch b", "echo a && touch b", "echo a >b", "echo $(touch b)", "echo `touch b`", "echo a\ntouch b"]
    {
        let asked = world.prompt("a", format!("[[run {command}]]")).fails(10, "waiting");
        world.ok(format!("approve a {} --deny", asked.request()));
    }
    assert!(!world.path("b").exists());
}

#[test]
fn a_bare_edit_rule_stops_at_the_sessions_directory() {
    let world = launched("--allow edit --on-approval deny");
    std::os::unix::fs::symlink(world.home(), world.path("link")).unwrap();
    for (path, outcome) in [("inside", "written"), ("../outside", "denied"), ("link/outside", "denied")] {
        world.prompt("a", format!("[[write {path} text]]")).ok().has(json!({"text": outcome}));
    }
}

#[test]
fn new_rules_replace_the_old_and_none_clears_them() {
    let world = launched("--allow read --allow edit");
    world.ok("set a --title x").has(json!({"settings": {"allow": ["read", "edit"]}}));
    world.ok("set a --allow fetch").has(json!({"settings": {"allow": ["fetch"]}}));
    world.ok("set a --allow none").has(json!({"settings": {"allow": []}}));
}
