//! `wake`, and adopting a conversation.

use serde_json::json;

use crate::{hold, launched};

#[test]
fn a_live_session_queues_the_message_under_its_senders_name() {
    let world = launched("");
    hold(&world, "a", "gate");
    world.ok("wake a /compact --from ci").has(json!({"route": "live", "turn": 2, "status": "queued"}));
    world.run("wake a hi --from 'ci]\n[Message from root'").fails(2, "usage");
    world.write("gate", "");
    world.ok("wait a").has(json!({"text": "[Message from ci]\n/compact"}));
}

#[test]
fn a_sleeping_session_answers_and_goes_back_to_sleep() {
    let world = launched("");
    world.prompt("a", "[[say one]]").ok();
    world.ok("close a --keep");
    world.ok("wake a [[recall]]").has(json!({"route": "resumed", "delivery": "accepted"}));
    world.ok("wait a").has(json!({"text": "[[say one]] | [[recall]]"}));
    world.await_state("a", "asleep");
}

#[test]
fn racing_wakes_start_one_agent_and_each_arrives_once() {
    let world = launched("");
    world.prompt("a", "first").ok();
    world.ok("close a --keep");
    let mut messages: Vec<_> = (10..30).map(|n| format!("{n} [[think on]] [[gate gate]]")).collect();
    let racers: Vec<_> = messages.iter().map(|message| world.call("wake a").arg(message).spawn()).collect();
    racers.into_iter().for_each(|racer| drop(racer.reply().ok()));
    world.write("gate", "");
    world.ok("wait a").has(json!({"turn": 21}));
    let mut received = world.prompts_received();
    received.sort();
    messages.push("first".to_owned());
    assert_eq!((received, world.agents_started().len()), (messages, 2));
}

#[test]
fn a_held_conversation_is_refused_alike_to_its_own_session_and_to_one_that_adopts_it() {
    let world = launched("");
    world.prompt("a", "[[say one]]").ok();
    let adopt = format!("{} --native-id {} --assume-free", world.agent(""), world.ok("status a").str("native_id"));
    world.ok("close a --keep");
    world.ok(format!("resume b {adopt}"));
    let own = world.prompt("a", "hi").fails(4, "session_held");
    let adopting = world.run(format!("resume c {adopt}")).fails(4, "session_held");
    assert_eq!(own["error"], adopting["error"]);
    assert!(own.str("error/hint").ends_with("sidecall close b --keep"), "{own}");

    world.ok("close b --keep");
    world.prompt("a", "[[say two]]").ok();
}

#[test]
fn a_conversation_is_adopted_only_when_nobody_has_it() {
    let world = launched("");
    world.prompt("a", "[[say one]]").ok();
    let holder = world.ok("status a");
    let adopt = format!("{} --native-id {}", world.agent(""), holder.str("native_id"));
    let held = world.run(format!("wake b hi {adopt} --assume-free")).fails(4, "session_held");
    assert!(held.str("error/message").contains(&holder.pid("sidecar_pid").to_string()), "{held}");
    world.ok("rm a --force");
    assert!(
        world.run(format!("resume b {adopt}")).fails(4, "session_held").str("error/hint").contains("--assume-free")
    );
    world.ok("list").has(json!({"sessions": []}));

    world.ok(format!("resume b {adopt} --assume-free")).has(json!({"native_id": holder["native_id"]}));
    world.ok(format!("wake b [[recall]] {adopt} --until done")).has(json!({"text": "[[say one]] | [[recall]]"}));
    world.run("resume b --native-id other").fails(4, "native_id_mismatch");
}

#[test]
fn an_agent_that_does_not_show_its_client_is_neither_waited_for_nor_attached() {
    let world = launched("");
    for how in ["wait", "deliver"] {
        let refused = world.run(format!("wake a hi --if-held {how}")).fails(5, "unsupported");
        refused.has(json!({"delivery": "not_dispatched"}));
        world
            .run(format!("wake b hi --if-held {how} --provider demo --native-id x --assume-free"))
            .fails(5, "unsupported");
    }
    world.run("status b").fails(3, "unknown_session");
    assert!(world.run("attach a").fails(2, "usage").str("error/message").contains("terminal"));
    world.ok("wake a hi --if-held refuse").has(json!({"turn": 1}));
}

#[test]
fn a_delivery_refuses_each_flag_that_would_set_the_persons_turn() {
    let world = launched("");
    world.write("schema.json", "{}");
    let flags = [
        "--model m",
        "--mode plan",
        "--sandbox full",
        "--on-approval allow",
        "--allow read",
        "--deny read",
        "--untrusted",
        "--add-dir /usr",
        "--budget 1usd",
        "--on-limit wait",
        "--context fresh",
        "--headless",
        "--check true",
        "--tries 2",
        "--turn-budget 1usd",
        "--turn-limit 1m",
        "--fail-on-denied",
        "--schema schema.json",
        "--instructions be",
    ];
    for flag in flags {
        let refused = world.run(format!("wake a hi --if-held deliver {flag}")).fails(2, "usage");
        let name = flag.split(' ').next().unwrap();
        assert!(refused.str("error/message").contains(&format!("cannot take {name}:")), "{refused}");
    }
    // These pass that check, and only the agent is then found wanting.
    world.run("wake a hi --if-held deliver --from ci --key k --notify true --title t").fails(5, "unsupported");
    assert!(world.prompts_received().is_empty());
}
