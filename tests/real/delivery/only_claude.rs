//! The ways in which Claude Code holds, drops or merges a message, and the kinds of holder that it has.

use serde_json::{Value, json};

use super::{deliver, unwarned, wake};
use crate::person::{Client, Desk};
use crate::rig::{LINGER, mentions};
use crate::support::quote;

fn with_settings(settings: Value) -> Desk {
    Desk::prepared(Client::Claude, |world| {
        world.write(world.home().join(".claude/settings.json"), settings.to_string());
    })
}

#[track_caller]
fn is_lost(desk: &Desk, cause: &str) {
    let lost = desk.run("wait s").fails(6, "lost").has(json!({"delivery": "unknown"}));
    assert!(lost.str("error/message").contains(cause), "{lost}");
}

#[test]
fn a_silent_refusal_is_lost() {
    let desk = with_settings(json!({"crossSessionInbound": "refuse"}));
    let (_person, id) = desk.begin();
    wake(&desk, &id).arg("[[say ours]]").run();
    is_lost(&desk, "crossSessionInbound");
    assert_eq!(desk.most_copies("[[say ours]]"), 0);
}

#[test]
fn a_client_that_bypasses_prompts_asks_the_person() {
    let desk = with_settings(json!({"skipDangerousModePermissionPrompt": true}));
    // Claude Code gives root this mode only in a sandbox, which is where tests run as root.
    let id = "5e55104e-0000-4000-8000-000000000002";
    let person = desk.open(&format!("IS_SANDBOX=1 claude --permission-mode bypassPermissions --session-id {id}"));
    person.hears("first");
    desk.await_record(id);
    let send = |text: &str| {
        let wake = format!("sidecall wake s --provider claude --native-id {id} --if-held deliver");
        desk.bash(&format!("{wake} {}", quote(text))).run().ok();
        person.shows("Deliver this message");
    };

    send("[[say allowed]]");
    desk.await_event("a warning", |event| mentions(event, "holds the message until the person lets it in"));
    assert_eq!(desk.most_copies("[[say allowed]]"), 0);
    person.run(&["send-keys", "Down"]);
    person.shows("❯ Deliver this message");
    person.confirms("Deliver this message");
    desk.ok("wait s").has(json!({"text": "allowed"}));

    send("[[say dismissed]]");
    person.run(&["send-keys", "Escape"]);
    is_lost(&desk, "dismissed");
    assert_eq!(desk.most_copies("[[say dismissed]]"), 0);
}

#[test]
fn a_hold_ends_when_the_client_moves_to_another_conversation() {
    let desk = with_settings(json!({"crossSessionInbound": "hold"}));
    let (person, id) = desk.begin();
    deliver(&desk, &id, "[[say ours]]");
    desk.await_event("a warning", |event| mentions(event, "holds the message"));
    person.says("/clear");
    is_lost(&desk, "let go of the conversation");
}

#[test]
fn a_bare_client_is_sent_nothing() {
    let desk = Desk::new(Client::Claude);
    let (_person, id) = desk.begin_with("--bare");
    wake(&desk, &id).arg("[[say ours]]").run().fails(5, "unsupported").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn a_turn_that_the_person_joins_is_reported_as_shared() {
    let desk = Desk::new(Client::Claude);
    let (person, id) = desk.begin_with("--allowedTools Bash");
    deliver(&desk, &id, &format!("[[run {LINGER}]] [[say ours]]"));
    desk.await_tool();
    person.says("[[say theirs]]").shows("(?i)queued");
    desk.release_tool();
    assert!(mentions(&desk.ok("wait s")["warnings"], "other messages in the same turn"));
}

#[test]
fn the_answer_is_the_one_after_a_subagents_report() {
    let desk = Desk::new(Client::Claude);
    let (person, id) = desk.begin();
    deliver(&desk, &id, &format!("[[delegate {} [[say sub]]]] [[say early]]", desk.gate()));
    person.shows("early$");
    person.says("[[say mine]]").shows("● mine");
    desk.open_gate();
    // The scripted model answers a report with this word.
    unwarned(desk.ok("wait s")).has(json!({"text": "ok"}));
}

#[test]
fn a_compaction_in_mid_turn_is_followed() {
    let desk = Desk::new(Client::Claude);
    let (_person, id) = desk.begin();
    deliver(&desk, &id, "[[tokens 990000]] [[run echo hi]]");
    unwarned(desk.ok("wait s")).has(json!({"text": "result: hi"}));
    desk.await_event("the compaction", |event| event["type"] == "compacted");
}

/// An editor's extension drives Claude Code in this way.
#[test]
fn a_holder_without_a_terminal_is_reached_too() {
    let desk = Desk::new(Client::Claude);
    let id = desk.vendor.begin(&desk, "[[say first]]");
    let _holder = desk.vendor.hold(&desk, &id);
    deliver(&desk, &id, "[[say ours]]");
    desk.ok("wait s").has(json!({"text": "ours"}));
}
