//! Deny rules, safety checks, and what Grok refuses by itself.

use serde_json::json;

use super::{Grok, ROUTES, begun, woken};
use crate::rig::{Rig, mentions};

#[test]
fn what_it_refuses_by_itself_is_listed_as_denied() {
    let rig = &Rig::new(&Grok);
    rig.start("");
    let denied = |command: &str| json!({"denied": [{"by": "agent", "kind": "shell", "preview": command}]});
    rig.send("[[run shred x]]").ok().has(denied("shred x"));
    rig.ok("wake s --headless '[[run touch x]]'");
    rig.run("wait s").fails(1, "denied").has(denied("touch x"));
}

#[test]
fn a_deny_rule_stops_what_it_would_run_unasked() {
    let rig = &begun("--on-approval allow");
    rig.write("private.txt", "CONFIDENTIAL");
    rig.ok("set s --deny 'shell:cat *' --deny read:private.txt");
    let calls = [
        ("[[run cat private.txt]]", "shell"),
        (r#"[[tool monitor {"command": "cat private.txt", "description": "d"}]]"#, "shell"),
        (r#"[[tool read_file {"target_file": "private.txt"}]]"#, "read"),
        (r#"[[tool grep {"pattern": "CONF", "path": "."}]]"#, "read"),
        ("[[delegate [[run cat private.txt]]]]", "shell"),
    ];
    for route in ROUTES {
        for (script, kind) in calls {
            woken(rig, route, script).ok().has(json!({"denied": [{"by": "policy", "kind": kind}]}));
        }
    }
    assert!(rig.requests().iter().all(|request| !mentions(request, "CONFIDENTIAL")));
    assert!(rig.answer("[[run cat private.txt]]").contains("shell:cat *"));
}

#[test]
fn no_rule_answers_its_safety_check() {
    let rig = &Rig::new(&Grok);
    rig.start("--allow edit --allow edit:.bashrc");
    rig.send("[[write plain text]]").ok();
    rig.send("[[write .bashrc text]]").fails(10, "waiting");
    assert!(rig.path("plain").exists() && !rig.path(".bashrc").exists());
}

#[test]
fn a_call_that_the_users_hook_stops_is_listed_as_denied() {
    let rig = &Rig::new(&Grok);
    let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "echo nope >&2; exit 2"}]}]});
    rig.write(rig.home().join(".grok/hooks/own.json"), json!({"hooks": hooks}).to_string());
    rig.start("");
    rig.send("[[run ls]]").ok().has(json!({"denied": [{"by": "agent", "preview": "ls"}]}));
}
