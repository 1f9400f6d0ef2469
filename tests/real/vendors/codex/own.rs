//! What only Codex does.

use serde_json::json;

use super::Codex;
use super::script::{DEFAULT_MODEL, confined, tool};
use crate::rig::{LINGER, Rig, mentions};
use crate::support::{Call, eventually, quote};
use crate::vendors::Vendor;

#[test]
fn a_sandbox_confines_what_is_not_asked_about_and_the_project_is_not_marked_trusted() {
    let rig = &Rig::new(&Codex);
    assert!(Call::new(rig.program("git")).arg("init").output().status.success());
    rig.start("--sandbox workspace-write --on-approval allow");
    rig.send(confined("touch inside")).ok();
    assert!(rig.path("inside").exists());
    rig.send("[[run touch escalated]]").ok().has(json!({"denied": [{"by": "policy"}]}));

    let agent = rig.ok("status s").pid("agent_pid");
    rig.ok("set s --sandbox read-only").has(json!({"agent_pid": agent}));
    for flags in ["", "", "--headless"] {
        rig.ok(format!("wake s {flags} {}", quote(confined("touch outside"))));
        assert!(rig.ok("wait s").str("text").contains("Read-only file system"));
        rig.sleep();
    }
    assert!(!rig.path("outside").exists() && !rig.path("escalated").exists());
}

#[test]
fn a_rule_must_fit_every_path_of_a_patch_and_the_directory_of_a_command() {
    let rig = &Rig::new(&Codex);
    rig.write("old", "a\n");
    rig.start("--allow edit --allow 'shell:touch *'");
    let patch = "*** Begin Patch\n*** Add File: new\n+n\n*** Update File: old\n*** Move to: ../moved\n@@\n-a\n+b\n*** End Patch";
    let asked = rig.send(confined(&format!("apply_patch <<'END'\n{patch}\nEND\n"))).fails(10, "waiting");
    let (preview, moved) = (asked.str("requests/0/preview"), rig.root().join("moved"));
    assert!(preview.contains("+n\n") && preview.contains(&format!("+++ {}\n", moved.display())), "{preview}");
    rig.ok(format!("approve s {}", asked.request()));
    assert_eq!(rig.read(moved).as_deref(), Some("b\n"));

    let asked = rig.send(tool("exec_command", json!({"cmd": "touch x", "workdir": rig.home()}))).fails(10, "waiting");
    assert_eq!(asked.str("requests/0/preview"), format!("cd {}\ntouch x", rig.home().display()));
    rig.ok(format!("approve s {} --deny --reason 'not at home'", asked.request()));
    assert!(mentions(&rig.last_request(), "not at home") && !rig.home().join("x").exists());
}

#[test]
fn the_default_model_is_asked_about_its_commands_and_answered_in_a_message() {
    let rig = &Rig::new(&Codex);
    rig.start(&format!("--model {DEFAULT_MODEL}"));
    let asked = rig.send(tool("exec", json!("await tools.exec_command({cmd: 'touch made'})"))).fails(10, "waiting");
    assert_eq!(asked.str("requests/0/preview"), "touch made");
    rig.ok(format!("approve s {}", asked.request()));
    assert!(rig.path("made").exists());

    let question =
        tool("request_user_input_async", json!({"questions": [{"title": "Which?", "options": ["Red", "Blue"]}]}));
    let asked = rig.send(&question).fails(10, "waiting");
    let asked = asked.has(json!({"requests": [{"questions": [{"question": "Which?", "options": ["Red", "Blue"]}]}]}));
    rig.ok(format!("answer s {} '[[say answered]]'", asked.request())).has(json!({"turn": 2, "text": "answered"}));
    let asked = rig.send(&question).fails(10, "waiting");
    rig.ok(format!("answer s {} --dismiss", asked.request())).has(json!({"turn": 3, "status": "completed"}));
    rig.run("set s --effort vast").fails(2, "invalid_input");
}

#[test]
fn a_subagent_is_stopped_with_its_command() {
    let rig = &Rig::new(&Codex);
    rig.start("--on-approval allow");
    rig.ok(format!("prompt s --no-wait '[[delegate [[run {LINGER}]] [[hang]]]] [[say parent]]'"));
    rig.await_tool();
    let status = rig.ok("status s").has(json!({"tasks": [{"kind": "agent"}]}));
    rig.ok(format!("cancel s --task {}", status.str("tasks/0/id")));
    eventually("its command to end", || !rig.tool_runs());
    rig.await_status("s", "no task", |status| status.list("tasks").is_empty());
    rig.ok("wait s");
}

#[test]
fn plan_mode_edits_nothing_whatever_the_policy() {
    let rig = &Rig::new(&Codex);
    rig.start("--mode plan --on-approval allow");
    rig.send("[[write early text]]").ok().has(json!({"denied": [{"kind": "edit", "by": "agent"}]}));
    assert!(!rig.path("early").exists());
}

#[test]
fn a_headless_turn_has_its_own_usage_schema_and_denials() {
    let rig = &Rig::new(&Codex);
    let id = Codex.begin(rig, "[[say foreign]]");
    let schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
    rig.write("schema.json", schema.to_string());
    let script = "'[[run touch unasked]] [[json {}]]'";
    rig.ok(format!("wake s --provider codex --native-id {id} --headless --schema schema.json {script}"));
    let denied = json!([{"preview": "touch unasked", "by": "agent"}]);
    rig.ok("wait s").has(json!({"usage": {"input_tokens": 200}, "output": {}, "denied": denied}));
    assert_eq!(rig.last_request()["schema"], schema);
}

#[test]
fn a_skill_is_a_command() {
    let rig = &Rig::new(&Codex);
    rig.write(
        rig.home().join(".codex/skills/greet/SKILL.md"),
        "---\nname: greet\ndescription: Greets\n---\nSay AHOY\n",
    );
    rig.start("");
    assert!(mentions(&rig.ok("inspect s commands"), "Greets"));
    rig.sleep();
    rig.send("/greet Ann").ok();
    assert!(mentions(&rig.last_request(), "Say AHOY") && mentions(&rig.last_request(), "$greet Ann"));
}

#[test]
fn a_message_that_was_queued_with_codex_is_a_turn_of_its_own() {
    let rig = &Rig::new(&Codex);
    let session = rig.start("");
    rig.send("[[say first]]").ok();
    rig.sleep();
    let mut queue = rig.program("codex");
    queue.args(["queue", "--thread", session.str("native_id"), "--message", "[[say queued]]"]);
    assert!(Call::new(queue).output().status.success());
    rig.ok("resume s");
    rig.await_event("a turn of the agent's", |event| event["type"] == "began");
    rig.ok("wait s:2").has(json!({"origin": "agent", "text": "queued"}));
}

#[test]
fn instructions_outlast_a_compaction_that_is_told_what_to_keep() {
    let rig = &Rig::new(&Codex);
    rig.start("--instructions 'Speak like a PIRATE'");
    rig.send("[[say first]]").ok();
    rig.ok("compact s 'Keep the TODO list'");
    assert!(rig.side_requests().iter().any(|request| mentions(request, "Keep the TODO list")));
    rig.send("[[say second]]").ok();
    assert!(mentions(&rig.last_request()["system"], "PIRATE"));
}

#[test]
fn a_prompt_past_codexs_limit_is_rejected() {
    let rig = &Rig::new(&Codex);
    rig.start("");
    rig.call("prompt s")
        .input("x".repeat((1 << 20) + 1))
        .run()
        .fails(2, "too_large")
        .has(json!({"delivery": "rejected"}));
    assert_eq!(rig.answer("[[say short]]"), "short");
}

/// As far as the cloud route goes without an account: Codex takes the arguments, and asks for a login.
#[test]
fn the_cloud_wants_a_login() {
    let rig = &Rig::new(&Codex);
    rig.start("");
    rig.run("wake s --cloud-env e1 hello");
    rig.run("wait s").fails(5, "auth_required").has(json!({"delivery": "rejected"}));
}
