//! Conversations that were begun in the vendor's own client, and the headless route.

use rustix::process::Signal;
use serde_json::json;

use crate::rig::{LINGER, Rig, mentions};
use crate::support::{eventually, quote, signal};

/// The flags that adopt `id`.
fn adopting(rig: &Rig, id: &str) -> String {
    format!("{} --native-id={} {}", rig.provider(), quote(id), rig.vendor.adoption_flags())
}

pub fn a_foreign_conversation_is_woken_by_both_routes(rig: &Rig) {
    let id = rig.vendor.begin(rig, "[[say foreign]]");
    let listed = rig.ok(format!("list --native {}", rig.provider()));
    assert!(mentions(&listed, &id) && mentions(&listed, &rig.cwd().to_string_lossy()), "{listed}");

    let woken = rig.call(format!("wake s {} --from cron '[[say resumed]]'", adopting(rig, &id))).dir(rig.home()).run();
    woken.ok().has(json!({"route": "resumed", "cwd": rig.cwd()}));
    rig.ok("wait s").has(json!({"text": "resumed"}));
    assert!(mentions(&rig.last_request()["user_texts"], "[[say foreign]]"));
    rig.await_state("s", "asleep").has(json!({"native_id": id}));

    let line = format!("wake s {} --headless {} '[[recall]]'", adopting(rig, &id), rig.vendor.headless_flags());
    if rig.claims("headless", &line) {
        rig.ok(line).has(json!({"route": "headless"}));
        rig.ok("wait s").has(json!({"text": "[[say foreign]] | [[say resumed]] | [[recall]]"}));
        assert_eq!(rig.answer("[[recall]]"), "[[say foreign]] | [[say resumed]] | [[recall]] | [[recall]]");
    }
    let another = "00000000-0000-4000-8000-000000000000";
    rig.run(format!("resume s {}", adopting(rig, another))).fails(4, "native_id_mismatch");
    rig.run(format!("resume t {} --cwd .", adopting(rig, another))).fails(5, "conversation_lost");
}

pub fn a_held_conversation_is_refused(rig: &Rig) {
    let id = rig.vendor.begin(rig, "[[say foreign]]");
    let client = rig.vendor.hold(rig, &id);
    let requests = rig.requests().len();
    for route in ["".to_owned(), format!("--headless {}", rig.vendor.headless_flags())] {
        let refused = rig.run(format!("wake s {} --native-id {id} {route} '[[say intruder]]'", rig.provider()));
        let refused = refused.fails(4, "session_held").has(json!({"delivery": "not_dispatched"}));
        let names = |(pid, _): &(u32, String)| refused.str("error/message").contains(&pid.to_string());
        assert!(client.is_none() || rig.processes().iter().any(names), "{refused}");
    }
    assert_eq!(rig.requests().len(), requests);
    if let Some(client) = client {
        signal(client.pid(), Signal::TERM);
        client.output();
        eventually("the client to leave", || rig.processes().is_empty());
    }

    rig.ok(format!("resume s {}", adopting(rig, &id)));
    rig.remembers("s", &["foreign"], &["intruder"]);
    rig.run(format!("resume t {}", adopting(rig, &id))).fails(4, "session_held");
}

pub fn a_headless_turn_is_supervised(rig: &Rig) {
    let mut origin = String::new();
    if rig.vendor.headless_has_tools_after_live() {
        rig.start("");
        rig.send("[[say first]]").ok();
        rig.sleep();
    } else {
        origin = adopting(rig, &rig.vendor.begin(rig, "[[say first]]"));
    }
    let wake = |flags: &str, text: &str| format!("wake s --headless {origin} {flags} {}", quote(text));
    if !rig.claims("headless", wake("", "hello")) {
        return;
    }
    if rig.vendor.headless_flags().is_empty() {
        rig.ok(wake("", "[[run touch unasked]]"));
        rig.run("wait s").has(json!({"requests": []}));
        assert!(!rig.path("unasked").exists());
    } else {
        assert_ne!(rig.run(wake("", "hello")).code, 0);
    }

    rig.run(wake("--on-approval allow", "[[fail 429]]"));
    rig.run("wait s").fails(1, "rate_limited");

    rig.ok(wake("--on-approval allow", &format!("[[run {LINGER}]] [[hang]]")));
    rig.await_tool();
    rig.ok("cancel s").has(json!({"cancelled": true}));
    assert!(!rig.tool_runs());
    rig.remembers("s", &["first"], &[]);
}

pub fn an_id_is_never_an_option_or_a_path(rig: &Rig) {
    for id in ["--help", "-p", "../../project", "a/../b"] {
        assert_eq!(rig.run(format!("wake s {} hello", adopting(rig, id))).code, 2, "{id}");
    }
    let file = rig.write("stranger.jsonl", "{}\n");
    rig.run(format!("resume s {} --cwd .", adopting(rig, &file.to_string_lossy()))).fails(5, "conversation_lost");
    assert!(rig.requests().is_empty());

    rig.start("");
    let woken = rig.call("wake s '[[say woken]]' --from").arg("cron\nFrom: root").run();
    if woken.code != 2 {
        rig.ok("wait s");
        assert!(!mentions(&rig.last_request(), "\nFrom: root"));
    }
}

/// The holder is the agent of a sidecall that has a state folder of its own.
pub fn a_conversation_is_adopted_once_it_is_free(rig: &Rig) {
    let elsewhere = |line: String| rig.call(line).env("SIDECALL_HOME", rig.root().join("elsewhere")).run().ok();
    elsewhere(format!("launch other {} '[[say foreign]]'", rig.provider()));
    let id = elsewhere("status other".into()).str("native_id").to_owned();
    let refused = rig.run(format!("resume s {} --native-id {id} --cwd .", rig.provider()));
    let names = |(pid, _): &(u32, String)| refused.str("error/message").contains(&format!("(pid {pid})"));
    let is_named = rig.processes().iter().any(names);
    elsewhere("close other".into());
    assert_eq!(is_named, rig.vendor.shows_holder(), "{refused}");
    refused.fails(4, "session_held");

    rig.ok(format!("resume s {} --cwd .", adopting(rig, &id)));
    rig.remembers("s", &["foreign"], &[]);
    let another = "00000000-0000-4000-8000-000000000000";
    rig.run(format!("resume t {} --cwd .", adopting(rig, another))).fails(5, "conversation_lost");
}
