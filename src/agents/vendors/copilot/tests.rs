use serde_json::{Value, json};

use super::VENDOR;
use crate::agents::acp::ByCommand;
use crate::agents::acp::tests::bench::{ACCEPTED, Bench, COMPLETED, Setup, introduction, text};
use crate::model::{AgentEvent, Code};

pub fn prompted() -> Bench {
    let mut bench = Setup::default().start(&VENDOR);
    bench.answer("initialize", introduction());
    bench.answer("session/new", json!({"sessionId": "s"}));
    assert!(!bench.events().iter().any(|event| matches!(event, AgentEvent::Ready(_))));
    bench.answer("session/set_config_option", json!({}));
    assert!(bench.events().iter().any(|event| matches!(event, AgentEvent::Ready(_))));
    bench.prompt("go");
    bench
}

fn event(bench: &mut Bench, kind: &str, subagent: Option<&str>, data: Value) {
    bench.notify("github.com/copilot/sessionEvent", json!({"type": kind, "agentId": subagent, "data": data}));
}

#[test]
fn a_turn_without_events_is_warned_of() {
    let mut bench = prompted();
    bench.say("Error: 400");
    bench.stop("end_turn");
    let events = bench.events();
    assert!(matches!(&events[..], [.., AgentEvent::Warning(_), last] if *last == COMPLETED), "{events:?}");
}

#[test]
fn a_throttle_is_given_up_only_while_copilot_waits() {
    let mut bench = prompted();
    let prompt = bench.expect("session/prompt");
    event(&mut bench, "model.call_failure", None, json!({"statusCode": 429}));
    event(&mut bench, "assistant.turn_retry", None, json!({}));
    assert!(bench.tick() && bench.sent.is_empty());
    event(&mut bench, "model.call_failure", None, json!({"statusCode": 429}));
    bench.tick();
    bench.expect("session/cancel");
    bench.frame(json!({"id": prompt["id"], "result": {"stopReason": "cancelled"}}));
    assert_eq!(bench.failure().code, Code::RateLimited);
}

#[test]
fn a_message_that_was_streamed_together_with_a_subagents_is_given_whole() {
    let mut bench = prompted();
    event(&mut bench, "assistant.message_start", None, json!({}));
    event(&mut bench, "assistant.message_start", Some("aide"), json!({}));
    ["mi", "theirs", "ne"].into_iter().for_each(|chunk| bench.say(chunk));
    event(&mut bench, "assistant.message", None, json!({"content": "mine"}));
    assert_eq!(bench.events(), [AgentEvent::Message(String::new()), ACCEPTED, text("mine")]);
}

#[test]
fn under_a_bare_command_it_subscribes_before_it_opens_a_conversation() {
    static BY_COMMAND: ByCommand = ByCommand(&[("a", &VENDOR)]);
    let mut bench = Setup::default().start(&BY_COMMAND);
    bench.answer("initialize", introduction());
    let again = bench.answer("initialize", introduction());
    assert!(again["clientCapabilities"]["_meta"]["github.com/copilot"]["events"].is_array());
    bench.expect("session/new");
}
