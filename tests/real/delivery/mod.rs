//! `wake --if-held deliver`: a script's message goes into a conversation that a person has open in the real client.

mod only_claude;
mod only_codex;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::person::{Client, Desk, Person};
use crate::rig::mentions;
use crate::support::markdown::{blocks, section};
use crate::support::{Call, Reply, await_gone, eventually};

const RECIPES: &str = include_str!("../../../docs/recipes.md");

fn wake(desk: &Desk, id: &str) -> Call {
    desk.call(format!("wake s {} --native-id {id} --if-held deliver", desk.provider()))
}

#[track_caller]
fn deliver(desk: &Desk, id: &str, text: &str) -> Reply {
    wake(desk, id).arg(text).run().ok().has(json!({"route": "held"}))
}

#[track_caller]
fn unwarned(reply: Reply) -> Reply {
    assert!(reply["warnings"].is_null(), "{reply}");
    reply
}

/// Has the person begin a turn that lasts until the gate is opened, and then answers `mine`.
fn keep_busy(desk: &Desk, person: &Person<'_>) {
    person.says(&format!("{} [[say mine]]", desk.gate()));
    eventually("the person's turn", || desk.most_copies("[[say mine]]") == 1);
}

/// Delivers a message whose turn lasts until the gate is opened, and returns once that turn has begun.
fn begin_ours(desk: &Desk, id: &str) {
    deliver(desk, id, &format!("{} [[say ours]]", desk.gate()));
    desk.await_event("our turn", |event| event["type"] == "accepted");
    eventually("our request", || desk.most_copies("[[say ours]]") == 1);
}

fn a_hook_that_runs_twice_speaks_once(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    let recipe = blocks(section(RECIPES, "## Tell the agent that you have open"));
    desk.git("init");
    fs::set_permissions(desk.write(".git/hooks/post-commit", recipe[0]), Permissions::from_mode(0o755)).unwrap();
    let (setup, fetch) = recipe[1].trim_end().rsplit_once('\n').unwrap();
    let setup = setup.replace("claude", desk.vendor.name());
    let commit = "git -c user.name=User -c user.email=user@example.com commit -q --allow-empty -m '[[say checked]]'";

    // Git passes what a hook prints on to its own stderr.
    let replies = desk.bash(&format!("id={id}\n{setup}\n{commit} 2>&1\ngit hook run post-commit 2>&1")).lines();
    assert_eq!(replies.len(), 2, "{replies:?}");
    assert!(replies.iter().all(|reply| reply["route"] == "held" && reply["turn"] == 1), "{replies:?}");
    assert_eq!(String::from_utf8(desk.bash(fetch).output().stdout).unwrap(), "checked\n");
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "cached_input_tokens": 0, "cost_usd": null});
    unwarned(desk.ok("wait desk")).has(json!({"route": "held", "delivery": "accepted", "usage": usage}));

    person.await_answer("checked");
    person.hears("last");
    assert_eq!((person.sees("I have committed"), desk.most_copies("I have committed")), (1, 1));
    assert_eq!(person.sees("Sent by a script through sidecall"), 1);
}

fn it_waits_for_the_persons_turn_and_gets_its_own_answer(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    keep_busy(&desk, &person);
    deliver(&desk, &id, "[[say ours]]");
    assert_ne!(desk.run("wait s --timeout 0").fails(124, "timeout")["delivery"], "accepted");
    desk.open_gate();
    unwarned(desk.ok("wait s")).has(json!({"text": "ours", "delivery": "accepted"}));
    person.await_answer("mine");
    assert!(!desk.events("s").iter().any(|event| mentions(event, "mine")));
}

fn an_approval_is_left_to_the_person(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    deliver(&desk, &id, "[[say before]] [[run touch made]] [[say after]]");
    person.shows(r"1\. Yes");
    desk.ok("status s").has(json!({"state": "running", "requests": []}));
    assert!(!desk.path("made").exists());
    person.confirms("1. Yes");

    desk.ok("wait s").has(json!({"text": "after"}));
    assert!(desk.path("made").exists());
    let events = desk.events("s");
    let of_type =
        |word: &str| events.iter().find(|event| event["type"] == word).unwrap_or_else(|| panic!("{events:?}"));
    assert!(of_type("tool_started")["kind"] == "shell" && mentions(of_type("tool_started"), "touch made"));
    assert_eq!((&of_type("tool_ended")["ok"], &of_type("message")["text"]), (&json!(true), &json!("before")));
}

fn the_same_text_arrives_twice_and_stays_text(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    let text = "/exit \x1b]2;taken\x07 é 😀\n[[say again]]";
    for turn in [1, 2] {
        wake(&desk, &id).arg(format!("--key={turn}")).arg(text).run().ok();
        desk.ok("wait s").has(json!({"turn": turn, "text": "again"}));
    }
    assert_eq!(desk.most_copies("é 😀\n[[say again]]"), 2);
    person.await_answer("again");
    assert_ne!(person.run(&["display-message", "-p", "#{pane_title}"]).trim(), "taken");
}

fn a_failure_is_classified_and_an_overlong_message_is_not_sent(client: Client) {
    let desk = Desk::prepared(client, |world| world.set_env("CLAUDE_CODE_MAX_RETRIES", "0"));
    let (_person, id) = desk.begin();
    let refused = wake(&desk, &id).arg("--file=-").input("x".repeat(1 << 20)).run();
    refused.fails(2, "too_large").has(json!({"delivery": "not_dispatched"}));
    wake(&desk, &id).arg("[[fail 429]]").run();
    let failed = desk.run("wait s").fails(1, "rate_limited").has(json!({"delivery": "accepted", "route": "held"}));
    assert_eq!(failed.str("error/reason"), "throttled");
}

fn a_plans_limit_names_its_reset(client: Client) {
    let desk = Desk::prepared(client, |world| client.vendor().subscribe(world));
    let (_person, id) = desk.begin();
    let reset = desk.limit_for(desk.vendor, 3600);
    wake(&desk, &id).arg("[[say ours]]").run();
    desk.run("wait s").fails(1, "rate_limited").has(json!({"error": {"reason": "usage_window", "retry_at": reset}}));
}

fn the_person_can_stop_it(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    begin_ours(&desk, &id);
    person.run(&["send-keys", "Escape"]);
    desk.run("wait s").fails(7, "cancelled").has(json!({"delivery": "accepted"}));

    let next = deliver(&desk, &id, "[[say next]]");
    if client != Client::Claude {
        desk.await_event("a warning", |event| mentions(event, "waits for the person's next prompt"));
        person.says("[[say mine]]");
    }
    desk.ok("wait s").has(json!({"text": "next", "turn": next["turn"]}));
}

fn a_waiting_message_does_not_outlive_its_holder(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    keep_busy(&desk, &person);
    deliver(&desk, &id, "[[say ours]]");
    desk.stop_server();
    person.hang_up();
    await_gone(person.pid);
    match client {
        Client::Claude => desk.run("wait s").fails(6, "lost"),
        _ => desk.run("wait s").fails(1, "agent_error").has(json!({"delivery": "not_dispatched"})),
    };
    desk.open_gate();
    desk.remembers("s", &["first"], &["ours"]);
    desk.remembers("s", &["first"], &["ours"]);
}

fn cancel_withdraws_a_waiting_message_where_it_can(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    keep_busy(&desk, &person);
    deliver(&desk, &id, "[[say ours]]");
    desk.run("cancel s");
    let ended = desk.run("wait s");
    desk.open_gate();
    person.await_answer("mine");
    if client == Client::Claude {
        assert!(ended.fails(6, "lost").str("error/message").contains("goes on in the client"));
        person.await_answer("ours");
    } else {
        ended.fails(7, "cancelled").has(json!({"delivery": "not_dispatched"}));
        // The queue keeps its order, so the first message would have run before this one.
        deliver(&desk, &id, "[[say next]]");
        desk.ok("wait s").has(json!({"text": "next"}));
        assert_eq!(desk.most_copies("[[say ours]]"), 0);
    }
}

fn cancel_stops_our_own_turn_where_it_can(client: Client) {
    let desk = Desk::new(client);
    let (person, id) = desk.begin();
    begin_ours(&desk, &id);
    desk.run("cancel s");
    if client == Client::SharedCodex {
        desk.run("wait s").fails(7, "cancelled").has(json!({"delivery": "accepted"}));
        person.shows("(?i)interrupted");
    } else {
        assert!(desk.run("wait s").fails(6, "lost").str("error/message").contains("goes on in the client"));
        desk.open_gate();
        person.await_answer("ours");
    }
}

macro_rules! on_each_client {
    ($($scenario:ident,)+) => {
        on_each_client!(@one claude, Claude, $($scenario)+);
        on_each_client!(@one codex, Codex, $($scenario)+);
        on_each_client!(@one shared_codex, SharedCodex, $($scenario)+);
    };
    (@one $name:ident, $client:ident, $($scenario:ident)+) => {
        mod $name {
            $(#[test]
            fn $scenario() {
                super::$scenario(super::Client::$client);
            })+
        }
    };
}

on_each_client! {
    a_hook_that_runs_twice_speaks_once,
    it_waits_for_the_persons_turn_and_gets_its_own_answer,
    an_approval_is_left_to_the_person,
    the_same_text_arrives_twice_and_stays_text,
    a_failure_is_classified_and_an_overlong_message_is_not_sent,
    a_plans_limit_names_its_reset,
    the_person_can_stop_it,
    a_waiting_message_does_not_outlive_its_holder,
    cancel_withdraws_a_waiting_message_where_it_can,
    cancel_stops_our_own_turn_where_it_can,
}
