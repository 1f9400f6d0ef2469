//! What a plain ACP agent's endings, errors, tokens and late text come to.

use serde_json::{Value, json};

use crate::support::{World, quote};
use crate::warns;

const LATE: &str = "[[say head]] [[stop end_turn]] [[stall 0.02]] [[say tail]]";

fn launched() -> World {
    let world = World::new();
    world.launch("s", "");
    world
}

#[test]
fn only_end_turn_completes_and_an_unknown_ending_is_quoted() {
    let world = launched();
    for (result, reason, quoted) in [
        (json!({"stopReason": "max_tokens"}), json!("answer_cut"), "cut off"),
        (json!({"stopReason": "refusal"}), json!("refused"), "refused"),
        (json!({"stopReason": "max_turn_requests"}), Value::Null, "max_turn_requests"),
        (json!({"stopReason": "cancelled"}), Value::Null, "cancelled"),
        (json!({"stopReason": "rate_limit_exceeded"}), Value::Null, "rate_limit_exceeded"),
        (json!({"stopReason": 7}), Value::Null, "stopReason: 7"),
        (json!({}), Value::Null, "stopReason: null"),
    ] {
        let turn = world.prompt("s", format!("[[say half]] [[result {result}]]")).fails(1, "agent_error");
        assert!(turn.str("error/message").contains(quoted), "{turn}");
        turn.has(json!({"text": "half", "error": {"reason": reason}}));
    }
}

#[test]
fn an_error_is_judged_by_its_fields_and_by_its_words_only_without_them() {
    let world = launched();
    let internal = |data: Value| json!({"code": -32603, "message": "Internal error", "data": data});
    let coded = [-32700, -32600, -32601, -32602, -32603, -32800, -32002, -1];
    let coded = coded.map(|code| (json!({"code": code, "message": "No"}), 1, "agent_error", None));
    for (error, exit, code, reason) in coded.into_iter().chain([
        (internal("unterminated quotation mark".into()), 1, "agent_error", None),
        (internal("cannot parse src/authentication.rs".into()), 1, "agent_error", None),
        (internal("Rate limit exceeded".into()), 1, "rate_limited", None),
        (internal(json!({"http_status": 500, "message": "Rate limit exceeded"})), 1, "agent_error", None),
        (internal(json!({"statusCode": 529})), 1, "agent_error", Some("overloaded")),
        (json!({"code": 429, "message": "Slow down"}), 1, "rate_limited", Some("throttled")),
        (json!({"code": -32000, "message": "No"}), 5, "auth_required", None),
    ]) {
        world.prompt("s", format!("[[error {error}]]")).fails(exit, code).has(json!({"error": {"reason": reason}}));
    }
}

#[test]
fn cached_and_thought_tokens_are_counted_once() {
    let world = launched();
    for (total, input, output) in [(Some(180), 170, 10), (Some(185), 170, 15), (Some(110), 100, 10), (None, 170, 10)] {
        let usage = json!({
            "totalTokens": total, "inputTokens": 100, "outputTokens": 10,
            "cachedReadTokens": 50, "cachedWriteTokens": 20, "thoughtTokens": 5,
        });
        let turn =
            world.prompt("s", format!("[[say ok]] [[result {}]]", json!({"stopReason": "end_turn", "usage": usage})));
        let usage =
            json!({"input_tokens": input, "output_tokens": output, "cached_input_tokens": 50, "cost_usd": null});
        turn.ok().has(json!({"usage": usage}));
    }
}

#[test]
fn late_text_is_in_its_own_turns_events_and_never_in_the_next_turn() {
    for is_queued in [true, false] {
        let world = launched();
        let next = "[[stall 0.1]] [[say next]]";
        if is_queued {
            world.ok(format!("prompt s --no-wait {}", quote(format!("[[gate open]] {LATE}"))));
            world.ok(format!("prompt s --no-wait {}", quote(next)));
            world.write("open", "");
        } else {
            world.prompt("s", LATE).ok();
            world.prompt("s", next).ok();
        }
        let turn = world.ok("wait s:2").has(json!({"text": "next"}));
        assert!(warns(&turn, "after turn 1"), "{turn}");
        let events = world.events("s");
        assert!(events.iter().any(|event| event["text"] == "tail" && event["turn"] == 1), "{events:#?}");
    }
}

#[test]
fn a_turn_without_text_or_tool_is_warned_of() {
    let world = launched();
    let silent = world.prompt("s", "[[think hm]]").ok().has(json!({"text": ""}));
    assert!(warns(&silent, "no text and no tool"), "{silent}");
    assert!(!warns(&world.prompt("s", "[[say something]]").ok(), "no text"));
}
