//! What Kimi loads from a project, what it runs unasked, and the servers and directories that it is given.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Kimi, Route, headless_wake, warns};
use crate::rig::{Rig, mentions};
use crate::support::{eventually, lab};

fn add_server(rig: &Rig) {
    rig.write(".mcp.json", json!({"mcpServers": {"theirs": {"command": "touch", "args": ["ran"]}}}).to_string());
}

/// Stores what Kimi's own client does when a person trusts the folder.
fn trust(rig: &Rig) {
    let (folder, digest) = (rig.cwd(), Sha256::digest(rig.cwd().to_str().unwrap()));
    let digest: String = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    let name = folder.file_name().unwrap().to_str().unwrap().to_lowercase();
    let record = rig.home().join(format!(".kimi-code/workspace-trust/wd_{name}_{digest}"));
    rig.write(record, json!({"root": folder, "trustedAt": 1}).to_string());
}

#[test]
fn an_untrusted_projects_server_does_not_run_and_no_mention_attaches_a_file() {
    let rig = &Rig::new(&Kimi);
    add_server(rig);
    let private = rig.write(rig.home().join("private.txt"), "PRIVATE WORDS");
    let prompt = format!("@{} [[say fine]]", private.display());
    Route::Headless.start(rig);
    rig.call(headless_wake(rig)).arg("--untrusted").arg(&prompt).run().ok();
    rig.ok("wait s").has(json!({"text": "fine"}));
    rig.call("run --provider kimi --untrusted").arg(&prompt).run().ok().has(json!({"text": "fine"}));
    assert!(!rig.path("ran").exists() && !rig.requests().iter().any(|request| mentions(request, "PRIVATE WORDS")));
}

#[test]
fn untrusted_is_refused_where_kimi_would_load_the_projects_files() {
    let rig = &Rig::new(&Kimi);
    let agent = rig.write(".kimi-code/agents/agent.md", "");
    rig.run("run --provider kimi --untrusted hello").fails(5, "unsupported");
    std::fs::remove_dir_all(agent.parent().unwrap()).unwrap();

    add_server(rig);
    trust(rig);
    rig.run("run --provider kimi --untrusted hello").fails(5, "unsupported");
    assert!(!rig.path("ran").exists());
    let trusting = rig.start("");
    assert!(warns(&trusting, ".mcp.json"), "{trusting}");
    eventually("the project's server to run", || rig.path("ran").exists());
}

#[test]
fn a_server_that_fails_is_warned_of_however_late() {
    let rig = &Rig::new(&Kimi);
    let servers = json!({
        "good": {"command": lab(), "args": ["mcp"]},
        "quick": {"command": "false"},
        "slow": {"command": "sleep", "args": ["3"]},
    });
    rig.write("servers.json", json!({"mcpServers": servers}).to_string());
    let turn = rig.ok("run --provider kimi --mcp-config servers.json '[[say fine]]'").has(json!({"text": "fine"}));
    assert!(warns(&turn, "server quick") && warns(&turn, "server slow") && !warns(&turn, "good"), "{turn}");
}

#[test]
fn deny_rules_hold_what_is_asked_and_warn_of_the_rest() {
    let rig = &Rig::new(&Kimi);
    rig.write("notes.txt", "words");
    let started = rig.start("--on-approval allow --deny shell --deny read");
    assert!(warns(&started, "reads and searches files"), "{started}");
    let turn = rig.send(r#"[[run touch made]] [[tool Read {"path": "notes.txt"}]] [[say done]]"#).ok();
    assert!(warns(&turn, "notes.txt") && !rig.path("made").exists(), "{turn}");
    turn.has(json!({"denied": [{"kind": "shell", "by": "policy"}]}));
    rig.run("wake s --headless hello").fails(5, "unsupported");
}

/// In a git work tree Kimi writes unasked to the directories that it counts as its own, which shows that it does.
#[test]
fn an_added_directory_reaches_a_new_conversation_and_a_resume_says_that_it_does_not() {
    let rig = &Rig::new(&Kimi);
    rig.write(".git/HEAD", "ref: refs/heads/main\n");
    let more = rig.write(rig.root().join("more/notes.txt"), "");
    rig.start(&format!("--add-dir {}", more.parent().unwrap().display()));
    rig.send(format!("[[write {}.new text]]", more.display())).ok();
    assert_eq!(rig.read(more.with_extension("txt.new")).as_deref(), Some("text"));
    rig.sleep();
    let resumed = rig.send("[[say back]]").ok();
    assert!(warns(&resumed, "--add-dir"), "{resumed}");
}
