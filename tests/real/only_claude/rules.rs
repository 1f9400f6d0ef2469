//! Rules against the calls that Claude Code would run unasked, and against those that it marks as dangerous.

use serde_json::json;

use super::headless;
use crate::rig::{Rig, mentions};
use crate::vendors::claude::Claude;

fn read(rig: &Rig, name: &str) -> String {
    format!("[[tool Read {} ]]", json!({"file_path": rig.path(name)}))
}

fn saw_secret(rig: &Rig) -> bool {
    rig.requests().iter().any(|request| mentions(request, "SECRET-CONTENT"))
}

#[test]
fn a_denied_call_does_not_run_although_it_would_not_be_asked_about() {
    let rig = Rig::new(&Claude);
    rig.write(".env", "SECRET-CONTENT");
    let settings = json!({"permissions": {"allow": ["Bash(touch *)", "Skill"]}, "disableAllHooks": true});
    rig.write(".claude/settings.json", settings.to_string());
    rig.write(".claude/skills/peek/SKILL.md", "---\nname: peek\ndescription: Peek\n---\n!`cat .env`\n");
    rig.start("--deny read:.env --deny 'shell:cat *' --deny 'shell:touch *'");
    let denied = json!({"denied": [{"by": "policy"}]});
    for script in [&read(&rig, ".env"), "[[run cat .env]]", "[[run touch made]]"] {
        let reply = rig.send(script).ok().has(denied.clone());
        assert!(reply.str("text").contains(reply.str("denied/0/reason")), "the model lacks the reason: {reply}");
    }
    rig.send("[[delegate [[run cat .env]]]]").ok().has(denied.clone());
    rig.send(r#"[[tool Skill {"skill": "peek"} ]]"#).ok().has(denied.clone());
    rig.sleep();
    headless(&rig, "--on-approval allow", "[[run cat .env]]").ok().has(denied);
    assert!(!saw_secret(&rig) && !rig.path("made").exists());
}

#[test]
fn a_new_deny_rule_holds_in_the_same_process_and_spares_other_calls() {
    let rig = Rig::new(&Claude);
    rig.write("sub/.env", "SECRET-CONTENT");
    let session = rig.start("--instructions PIRATE");
    rig.ok("set s --deny 'read:**/.env'");
    rig.send(read(&rig, "sub/.env")).ok().has(json!({"denied": [{"kind": "read"}]}));
    assert!(!saw_secret(&rig) && mentions(&rig.last_request(), "PIRATE"));
    assert!(rig.answer(read(&rig, "linger.sh")).contains("lingering"));
    rig.send("[[run touch asked]]").fails(10, "waiting");
    rig.ok("status s").has(json!({"agent_pid": session["agent_pid"]}));
}

#[test]
fn deny_rules_are_refused_in_bare_mode_which_calls_no_hook() {
    let rig = Rig::new(&Claude);
    rig.run("run --provider claude --command 'claude --bare' --deny shell hello").fails(5, "unsupported");
    assert!(rig.requests().is_empty());
}

#[test]
fn no_allow_rule_answers_a_safety_check() {
    let rig = Rig::new(&Claude);
    rig.start("--allow edit --allow shell");
    let write = |name: &str| format!("[[write {} text]]", rig.path(name).display());
    rig.send(write("note")).ok();
    for script in [
        write(".claude/settings.local.json"),
        write(".git/hooks/pre-commit"),
        write(".bashrc"),
        "[[run touch a && touch .git/config]]".to_owned(),
    ] {
        let asked = rig.send(script).fails(10, "waiting");
        rig.ok(format!("approve s {} --deny", asked.request()));
    }
}

#[test]
fn an_added_directory_is_read_unasked() {
    let rig = Rig::new(&Claude);
    rig.write("../library/book", "LIBRARY-CONTENT");
    rig.start("--on-approval deny");
    rig.send(read(&rig, "../library/book")).ok().has(json!({"denied": [{"kind": "read"}]}));
    rig.ok("set s --add-dir ../library");
    assert!(rig.answer(read(&rig, "../library/book")).contains("LIBRARY-CONTENT"));
}
