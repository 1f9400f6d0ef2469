//! Endings that are no whole answer, with Grok's retries left on.

use serde_json::{Value, json};

use super::{Grok, ROUTES, begun, woken};
use crate::rig::Rig;
use crate::support::{Call, SIDECALL};

fn http(reply: Value) -> String {
    format!("[[http {reply}]]")
}

#[test]
fn each_early_ending_has_its_reason() {
    let rig = &Rig::new(&Grok);
    let command = "if grep -q FORBIDDEN; then echo not today >&2; exit 2; fi";
    let hooks = json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]});
    rig.write(rig.home().join(".grok/hooks/own.json"), json!({"hooks": hooks}).to_string());
    rig.start("--on-approval allow");
    rig.send("hello").ok();
    let refusal = |status: u16, message: &str| http(json!({"status": status, "body": {"error": {"message": message}}}));
    let spent = json!({"code": "subscription:free-usage-exhausted", "error": "used up"});
    let spent = http(json!({"status": 429, "headers": {"retry-after": "0"}, "body": spent}));
    for route in ROUTES {
        for (script, code, reason) in [
            ("[[refuse]]".to_owned(), "agent_error", json!("refused")),
            ("[[stop novel]]".to_owned(), "agent_error", json!(null)),
            // Grok breaks off a model that goes round in circles, and calls that `end_turn`.
            ("[[run true]]".repeat(8), "agent_error", json!(null)),
            (refusal(400, "This model's maximum prompt length is 9"), "agent_error", json!("context_full")),
            (refusal(402, "Pay up"), "rate_limited", json!("out_of_credit")),
            (refusal(403, "You have hit your usage limit"), "rate_limited", json!(null)),
            (spent.clone(), "rate_limited", json!("usage_window")),
        ] {
            woken(rig, route, &script).fails(1, code).has(json!({"error": {"reason": reason}}));
        }
        let cut = woken(rig, route, "[[say half]] [[stop length]]").fails(1, "agent_error");
        cut.has(json!({"text": "half", "error": {"reason": "answer_cut"}, "usage": {"output_tokens": null}}));
        let blocked =
            woken(rig, route, "FORBIDDEN").fails(1, "agent_error").has(json!({"error": {"reason": "blocked"}}));
        assert!(blocked.str("error/message").contains("not today"), "{blocked}");
    }
}

#[test]
fn a_cut_answer_is_never_passed_off_by_its_second_half() {
    let rig = &Rig::new(&Grok);
    let mut run = rig.program("env");
    run.args(["GROK_LENGTH_SALVAGE=1", SIDECALL, "run", "--provider", "grok"]);
    let reply = Call::new(run).arg("[[say half]] [[stop length]]").run();
    reply.fails(1, "agent_error").has(json!({"text": "half", "error": {"reason": "answer_cut"}}));
}

#[test]
fn a_short_throttle_is_ridden_out() {
    let rig = &begun("");
    for route in ROUTES {
        let throttle = http(json!({"status": 429, "headers": {"retry-after": "1"}, "times": 2, "for": route}));
        woken(rig, route, &format!("{throttle} [[say through]]")).ok().has(json!({"text": "through"}));
    }
}

#[test]
fn a_long_throttle_is_a_rate_limit_that_used_nothing() {
    let rig = &begun("");
    let limited = rig.send(http(json!({"status": 429, "headers": {"retry-after": "3600"}}))).fails(1, "rate_limited");
    limited.has(json!({"error": {"reason": "throttled"}, "usage": {"input_tokens": 0}}));
    assert_eq!(rig.answer("[[say next]]"), "next");
}
