//! Turns that end without a whole answer: cut off, stopped by a hook, or refused by the API.

use serde_json::{Value, json};
use sidecall::testing::Utc;

use super::{headless, hook};
use crate::rig::Rig;
use crate::vendors::claude::Claude;

/// A directive for an HTTP error.
fn refusal(status: u16, headers: &Value, kind: &str, message: &str) -> String {
    let body = json!({"type": "error", "error": {"type": kind, "message": message}});
    format!("[[http {} ]]", json!({"status": status, "headers": headers, "body": body}))
}

fn because(reason: &str) -> Value {
    json!({"error": {"reason": reason}})
}

#[test]
fn an_answer_that_is_cut_off_comes_whole_or_fails() {
    let rig = Rig::new(&Claude);
    rig.start("");
    let halves = "[[say first half, ]] [[stop max_tokens]] [[then]] [[say second half]]";
    assert_eq!(rig.answer(halves), "first half, second half");
    let endless = rig.send("[[say a]] [[stop max_tokens]] [[then]] [[say b]] [[stop max_tokens]]");
    assert!(endless.fails(1, "agent_error").has(because("answer_cut")).str("text").starts_with("abb"));
    let unknown = rig.send("[[say half]] [[stop pause_turn]]").fails(1, "agent_error");
    assert!(unknown.str("error/message").contains("pause_turn"), "{unknown}");
    rig.sleep();
    headless(&rig, "", halves).ok().has(json!({"text": "first half, second half"}));
}

#[test]
fn a_hook_that_stops_the_turn_is_quoted() {
    let rig = Rig::new(&Claude);
    let mut settings = json!({"hooks": {}});
    for event in ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] {
        rig.write(event, "");
        settings["hooks"][event] = hook(event, &format!("sh {event}"))["hooks"][event].take();
    }
    rig.write(".claude/settings.json", settings.to_string());
    rig.start("");
    let halts = r#"echo '{"continue": false, "stopReason": "not today"}'"#;
    let exits = "echo not today >&2; exit 2";
    for (event, script) in [
        ("UserPromptSubmit", exits),
        ("UserPromptSubmit", r#"echo '{"decision": "block", "reason": "not today"}'"#),
        ("UserPromptSubmit", halts),
        ("PreToolUse", halts),
        ("PostToolUse", halts),
        ("Stop", halts),
    ] {
        rig.write(event, script);
        let reply = rig.send("[[run echo a]]").fails(1, "agent_error").has(because("blocked"));
        assert!(reply.str("error/message").ends_with("not today"), "{event}: {reply}");
        rig.write(event, "");
    }
    assert_eq!(rig.answer("[[say free]]"), "free");
    rig.sleep();
    rig.write("UserPromptSubmit", exits);
    headless(&rig, "", "hello").fails(1, "agent_error").has(because("blocked"));
}

#[test]
fn a_plans_limit_says_when_it_ends_every_time() {
    let rig = Rig::new(&Claude);
    let launch = rig.call("launch s --provider claude").env("ANTHROPIC_API_KEY", "");
    launch.env("CLAUDE_CODE_OAUTH_TOKEN", "dummy").run().ok();
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600;
    let headers = json!({
        "retry-after": "3600",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": reset.to_string(),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-overage-status": "rejected",
    });
    let limited = json!({
        "error": {"retry_at": Utc::from_seconds(reset), "reason": "usage_window"},
        "usage": {"input_tokens": 0, "output_tokens": 0},
    });
    for _ in 0..3 {
        rig.send(refusal(429, &headers, "rate_limit_error", "No")).fails(1, "rate_limited").has(limited.clone());
    }
    let passing = rig.send(refusal(429, &json!({"retry-after": "3600"}), "rate_limit_error", "No"));
    passing.fails(1, "rate_limited").has(json!({"error": {"reason": "throttled", "retry_at": null}}));
}

#[test]
fn a_plan_that_has_ended_needs_a_login() {
    let rig = Rig::new(&Claude);
    let message = "OAuth authentication is currently not allowed for this organization.";
    let call = rig.call("run --provider claude").arg(refusal(403, &json!({}), "permission_error", message));
    call.env("ANTHROPIC_API_KEY", "").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy").run().fails(5, "auth_required");
}

#[test]
fn a_short_throttle_is_ridden_out() {
    let rig = Rig::new(&Claude);
    rig.start("");
    let once = json!({"status": 429, "headers": {"retry-after": "8"}, "times": 1});
    assert_eq!(rig.answer(format!("[[http {once} ]] [[say through]]")), "through");
}

#[test]
fn each_refusal_of_the_api_has_its_code_and_reason() {
    let rig = Rig::new(&Claude);
    rig.call("launch s --provider claude").env("CLAUDE_CODE_MAX_RETRIES", "0").run().ok();
    let bad = |message| refusal(400, &json!({}), "invalid_request_error", message);
    for (script, exit, code, reason) in [
        (refusal(429, &json!({"retry-after": "3600"}), "rate_limit_error", "No"), 1, "rate_limited", Some("throttled")),
        (bad("Your credit balance is too low to access the Anthropic API."), 1, "rate_limited", Some("out_of_credit")),
        (bad("You have reached your specified API usage limits."), 1, "rate_limited", None),
        (bad("cannot parse src/authentication.rs"), 1, "agent_error", None),
        ("[[fail 529]]".to_owned(), 1, "agent_error", Some("overloaded")),
        (bad("prompt is too long: 300000 tokens > 200000 maximum"), 1, "agent_error", Some("context_full")),
        (bad("This organization has been disabled."), 5, "auth_required", None),
    ] {
        rig.send(script).fails(exit, code).has(json!({"error": {"reason": reason}}));
    }
}
