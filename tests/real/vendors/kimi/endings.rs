//! Each way in which Kimi's turn can end, live and headless.

use serde_json::{Value, json};

use super::{Kimi, Route};
use crate::rig::{Rig, mentions};
use crate::vendors::Vendor;

fn http(status: u16, error: Value) -> String {
    format!("[[http {}]]", json!({"status": status, "body": {"error": error}}))
}

fn throttled(seconds: u32, times: u32) -> String {
    format!("[[http {}]]", json!({"status": 429, "headers": {"retry-after": seconds.to_string()}, "times": times}))
}

#[test]
fn only_a_whole_answer_is_completed() {
    Route::each(|rig, route| {
        for (ending, reason, quoted) in [
            ("[[stop length]]", json!("answer_cut"), "cut off"),
            ("[[refuse]]", json!("refused"), "safety"),
            ("[[stop bored]]", Value::Null, "bored"),
            (r#"[[event "[DONE]"]]"#, Value::Null, "no finish reason"),
        ] {
            let turn = route.send(rig, format!("[[say first half, ]] {ending}")).fails(1, "agent_error");
            assert!(turn.str("error/message").contains(quoted), "{turn}");
            turn.has(json!({"text": "first half, ", "error": {"reason": reason}}));
        }
    });
}

#[test]
fn a_refused_request_has_the_code_and_reason_of_its_fields() {
    Route::each(|rig, route| {
        for (reply, code, reason) in [
            (http(402, json!({"message": "Pay"})), "rate_limited", json!("out_of_credit")),
            (http(429, json!({"code": "insufficient_quota", "message": "No"})), "rate_limited", json!("out_of_credit")),
            (http(403, json!({"message": "You have reached your usage limit"})), "rate_limited", Value::Null),
            (http(400, json!({"message": "cannot parse src/authentication.rs"})), "agent_error", Value::Null),
        ] {
            let usage = json!({"input_tokens": 0, "output_tokens": 0, "cost_usd": null});
            let error = json!({"reason": reason, "retry_at": null});
            route.send(rig, reply).fails(1, code).has(json!({"error": error, "usage": usage}));
        }
    });
}

#[test]
fn a_short_throttle_is_ridden_out_and_a_long_one_is_not() {
    Route::each(|rig, route| {
        let patient = route.send(rig, format!("{} [[say through]]", throttled(1, 4))).ok();
        patient.has(json!({"text": "through", "usage": {"input_tokens": 100}}));
        for script in [throttled(3600, 9), format!("[[delegate {}]]", throttled(7200, 9))] {
            let limited = route.send(rig, script).fails(1, "rate_limited");
            assert!(limited["error"]["retry_at"].is_string(), "{limited}");
            limited.has(json!({"error": {"reason": "throttled"}}));
        }
        route.send(rig, "[[say next]]").ok().has(json!({"text": "next"}));
    });
}

#[test]
fn a_prompt_that_a_hook_blocks_fails_with_the_hooks_words() {
    for route in [Route::Live, Route::Headless] {
        let rig = &Rig::new(&Kimi);
        let file = &Kimi.config_files(rig)[0];
        let config = rig.read(file).unwrap();
        let hook = "[[hooks]]\nevent = 'UserPromptSubmit'\nmatcher = 'secret'\ncommand = 'echo Not today >&2; exit 2'";
        rig.write(file, format!("{config}\n{hook}"));
        route.start(rig);
        let blocked = route.send(rig, "[[say secret]]").fails(1, "agent_error");
        assert!(blocked.str("error/message").ends_with("Not today"), "{blocked}");
        blocked.has(json!({"text": "", "error": {"reason": "blocked"}}));
        route.send(rig, "[[say open]]").ok().has(json!({"text": "open"}));
        rig.write(file, config);
    }
}

#[test]
fn a_headless_prompt_is_never_a_goal() {
    let rig = &Rig::new(&Kimi);
    Route::Headless.start(rig);
    Route::Headless.send(rig, " /goal [[say plain]]").ok().has(json!({"text": "plain"}));
    assert!(mentions(&rig.last_request()["user_texts"], "/goal [[say plain]]"));
}
