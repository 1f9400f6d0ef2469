//! Codex's home: its conversations and who holds them.

use std::fs::{self, File};

use super::*;
use crate::agents::ConversationHolder;
use crate::model::Code;

fn home() -> (tempfile::TempDir, Environment) {
    let home = tempfile::tempdir().unwrap();
    let env = [("CODEX_HOME", home.path())].into_iter().collect();
    (home, env)
}

#[test]
fn only_a_lock_that_is_held_names_a_holder() {
    let (home, env) = home();
    let holder = |is_ours| Codex.holder(&THREAD.parse().unwrap(), Path::new("/w"), &env, &|_| is_ours);
    assert_eq!(holder(false), ConversationHolder::Unknown);
    let locks = home.path().join("thread-writer-locks");
    fs::create_dir(&locks).unwrap();
    assert_eq!(holder(false), ConversationHolder::Nobody);
    let lock = File::create(locks.join(format!("{THREAD}.lock"))).unwrap();
    assert_eq!(holder(false), ConversationHolder::Nobody);
    lock.lock().unwrap();
    assert_eq!(holder(true), ConversationHolder::Nobody);
    assert_eq!(holder(false), ConversationHolder::Process(std::process::id()));
}

#[test]
fn a_thread_is_listed_once_whatever_its_files_and_a_subagents_not_at_all() {
    let (home, env) = home();
    let day = home.path().join("sessions/2026/01/02");
    fs::create_dir_all(&day).unwrap();
    let [child, damaged, absent] = ["a", "b", "c"].map(|last| format!("{}{last}{last}", &THREAD[..34]));
    let meta = |source: Value| json!({"type": "session_meta", "payload": {"cwd": "/w", "source": source}});
    let prompt = json!({"payload": {"item": {"type": "UserMessage", "content": [{"text": "Fix it\nplease"}]}}});
    for (name, content) in [
        (format!("03-00-00-{THREAD}"), format!("{}\n{prompt}\n", meta(json!("cli")))),
        (format!("04-00-00-{THREAD}_{absent}"), meta(json!("cli")).to_string()),
        (format!("05-00-00-{child}"), meta(json!({"subagent": {}})).to_string()),
        (format!("06-00-00-{damaged}"), "{\"ty".to_owned()),
    ] {
        fs::write(day.join(format!("rollout-2026-01-02T{name}.jsonl")), content).unwrap();
    }
    fs::write(home.path().join("session_index.jsonl"), json!({"id": damaged, "thread_name": "Named"}).to_string())
        .unwrap();

    let listed = Codex.conversations(&env).unwrap();
    let seen: Vec<_> =
        listed.iter().map(|one| (one.native_id.as_str(), one.cwd.as_deref(), one.title.as_deref())).collect();
    assert_eq!(seen, [(THREAD, Some(Path::new("/w")), Some("Fix it")), (&damaged, None, Some("Named"))]);
    assert_eq!(Codex.locate(&THREAD.parse().unwrap(), &env), Ok(Some(listed[0].clone())));
    assert_eq!(Codex.locate(&absent.parse().unwrap(), &env).unwrap_err().code, Code::ConversationLost);
}
