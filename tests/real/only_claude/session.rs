//! Its settings, commands and conversations.

use serde_json::json;

use super::await_early_answer;
use crate::rig::{Rig, mentions};
use crate::support::Call;
use crate::vendors::claude::Claude;

#[test]
fn clear_moves_the_session_to_a_new_conversation() {
    let rig = Rig::new(&Claude);
    let session = rig.start("");
    rig.send("[[say before]]").ok();
    rig.send("/clear").ok();
    assert_ne!(rig.ok("status s")["native_id"], session["native_id"]);
    rig.sleep();
    rig.send("[[say after]]").ok().has(json!({"usage": {"input_tokens": 100}}));
    rig.remembers("s", &["after"], &["before"]);
}

#[test]
fn its_own_rules_show_as_denials() {
    let rig = Rig::new(&Claude);
    let settings = json!({"permissions": {"deny": ["Bash(rm *)"], "defaultMode": "acceptEdits"}});
    rig.write(".claude/settings.json", settings.to_string());
    rig.start("");
    rig.send("[[run rm linger.sh]]").ok().has(json!({"denied": [{"by": "agent", "preview": "rm linger.sh"}]}));
    rig.send(format!("[[write {} text]]", rig.path("note").display())).fails(10, "waiting");
}

#[test]
fn a_change_to_a_file_is_shown_against_what_it_holds() {
    let rig = Rig::new(&Claude);
    let file = rig.write("list.txt", "one\ntwo\nthree\n");
    rig.start("");
    let read = json!({"file_path": file});
    let edit = json!({"file_path": file, "old_string": "tw", "new_string": "als"});
    let asked = rig.send(format!("[[tool Read {read}]] [[tool Edit {edit}]]")).fails(10, "waiting");
    assert!(asked.str("requests/0/preview").contains(" one\n-two\n+also\n three"), "{asked}");
}

#[test]
fn model_effort_and_mode_change_in_the_same_process() {
    let rig = Rig::new(&Claude);
    let session = rig.start("");
    rig.ok("set s --model sonnet --effort high --mode plan").has(json!({"agent_pid": session["agent_pid"]}));
    rig.send("[[say planning]]").ok();
    assert!(mentions(&rig.last_request()["model"], "sonnet") && mentions(&rig.last_request(), "Plan mode is active"));
    rig.run("set s --effort lots").fails(2, "invalid_input");
    rig.ok("set s --model '' --effort ''").has(json!({"agent_pid": session["agent_pid"]}));
    rig.send("[[say plain]]").ok();
    assert!(mentions(&rig.last_request()["model"], "opus") && rig.last_request()["effort"] == "medium");
    rig.run("set s --model claude-sonnet-4-6 --effort xhigh").fails(2, "invalid_input");
    rig.send("[[say plain]]").ok();
    assert!(mentions(&rig.last_request()["model"], "opus"));
}

#[test]
fn a_server_of_the_users_is_disabled_without_a_trace() {
    let rig = Rig::new(&Claude);
    let servers = json!({"mcpServers": {"theirs": {"command": crate::support::lab(), "args": ["mcp"]}}});
    let config = rig.write(rig.home().join(".claude.json"), servers.to_string());
    rig.start("--on-approval allow");
    assert!(rig.answer("[[mcp theirs]]").contains("pong"));
    rig.ok("mcp s disable theirs").has(json!({"mcp": [{"name": "theirs", "status": "disabled"}]}));
    assert_eq!(rig.answer("[[mcp theirs]]"), "cannot mcp");
    rig.sleep();
    assert_eq!(rig.read(config).unwrap().matches("theirs\"").count(), 1);
}

#[test]
fn instructions_replace_the_ones_that_it_recorded() {
    let rig = Rig::new(&Claude);
    rig.start("");
    rig.send("[[say plain]]").ok();
    for (instructions, told) in [("PIRATE", true), ("POET", false), ("''", false)] {
        rig.ok(format!("prompt s hello --instructions {instructions}"));
        assert_eq!(mentions(&rig.last_request(), "PIRATE"), told);
    }
    assert!(!mentions(&rig.last_request(), "POET"));
}

#[test]
fn a_schema_that_it_cannot_take_goes_by_instruction() {
    let rig = Rig::new(&Claude);
    rig.start("");
    for (schema, answer) in [(json!({"type": "array"}), json!([1])), (json!({"type": "object", "novel": 1}), json!({}))]
    {
        rig.write("schema.json", schema.to_string());
        rig.ok(format!("prompt s --schema schema.json '[[json {answer} ]]'")).has(json!({"output": answer}));
        assert!(mentions(&rig.last_request()["user_texts"], &schema.to_string()));
    }
}

#[test]
fn an_unknown_effort_is_invalid_input_and_no_key_is_no_login() {
    let rig = Rig::new(&Claude);
    rig.run("run --provider claude --effort bogus hello").fails(2, "invalid_input");
    rig.call("run --provider claude hello").env("ANTHROPIC_API_KEY", "").run().fails(5, "auth_required");
}

#[test]
fn a_refusal_and_an_empty_compaction_fail() {
    let rig = Rig::new(&Claude);
    rig.start("");
    assert_eq!(rig.run("compact s").code, 1);
    rig.send("[[refuse]]").fails(1, "agent_error").has(json!({"text": "", "error": {"reason": "refused"}}));
}

#[test]
fn a_deleted_transcript_is_a_lost_conversation() {
    let rig = Rig::new(&Claude);
    let session = rig.start("");
    rig.send("[[say first]]").ok();
    rig.sleep();
    std::fs::remove_dir_all(rig.home().join(".claude/projects")).unwrap();
    rig.send("hello").fails(5, "conversation_lost").has(json!({"delivery": "not_dispatched"}));
    rig.ok("status s").has(json!({"native_id": session["native_id"]}));
    rig.ok("resume s --context handoff");
    rig.remembers("s", &["first"], &[]);
}

#[test]
fn a_dry_run_foresees_that_a_compacted_turn_is_out_of_reach() {
    let rig = Rig::new(&Claude);
    rig.start("");
    for text in ["one", "two", "/compact", "three"] {
        rig.send(text).ok();
    }
    rig.sleep();
    for flags in ["--dry-run", ""] {
        rig.run(format!("rewind s 1 --conversation {flags}")).fails(1, "agent_error");
        rig.ok(format!("rewind s 4 --conversation {flags}")).has(json!({"restored": {"conversation": true}}));
    }
}

#[test]
fn a_task_that_died_with_it_makes_no_turn() {
    let rig = Rig::new(&Claude);
    let session = rig.start("");
    rig.ok("prompt s --no-wait '[[delegate [[hang]]]] [[say parent]]'");
    await_early_answer(&rig, "parent");
    crate::support::kill(session.pid("agent_pid"));
    rig.await_status("s", "the task to go", |status| status.list("tasks").is_empty());
    rig.ok("resume s");
    rig.send("[[say next]]").ok().has(json!({"turn": 2, "text": "next"}));
}

#[test]
fn a_server_that_exits_at_once_is_warned_of() {
    let rig = Rig::new(&Claude);
    rig.write("servers.json", json!({"mcpServers": {"brief": {"command": "/bin/false"}}}).to_string());
    assert!(mentions(&rig.start("--mcp-config servers.json")["warnings"], "MCP server brief"));
    let reply = rig.ok("run --provider claude --mcp-config servers.json hello");
    assert!(mentions(&reply["warnings"], "MCP server brief"), "{reply}");
}

#[test]
fn a_persons_turns_are_known_to_the_next_prompt() {
    let rig = Rig::new(&Claude);
    let session = rig.start("");
    let same_agent = json!({"agent_pid": session["agent_pid"]});
    for text in ["[[say ours]]", "/compact", "[[run echo a]]", "/clear", "[[say ours]]"] {
        rig.send(text).ok();
    }
    rig.ok("set s --model sonnet");
    rig.send("[[big 100000]]").ok();
    let status = rig.ok("status s").has(same_agent);

    let words: Vec<_> = status.list("resume_command").iter().filter_map(|word| word.as_str()).collect();
    let mut client = rig.program(words[0]);
    client.args(&words[1..]).arg("-p");
    assert!(Call::new(client).input("[[say theirs]] [[big 100000]]").output().status.success());
    rig.remembers("s", &["ours", "theirs"], &[]);

    let restarted = rig.ok("status s");
    rig.send("[[say later]]").ok();
    rig.ok("status s").has(json!({"agent_pid": restarted["agent_pid"]}));
}
