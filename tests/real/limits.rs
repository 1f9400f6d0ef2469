//! A plan's limit: what it leaves of a turn, how the work goes on after it, and what `inspect quota` shows.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;
use sidecall::testing::Utc;

use crate::rig::{Rig, mentions};
use crate::support::eventually;

const HOUR: u64 = 3600;

pub fn a_prompt_that_meets_a_limit_stays_in_the_conversation(rig: &Rig) {
    for is_first_turn in [true, false] {
        let rig = &Rig::subscribed(rig.vendor);
        rig.start("");
        if !is_first_turn {
            rig.send("[[say earlier]]").ok();
        }
        let reset = rig.limit_for(rig.vendor, HOUR);
        let retry_at = rig.can("inspect_quota").then_some(reset);
        let limited = rig.send("[[say done]] [[later]]").fails(1, "rate_limited");
        limited.has(json!({"delivery": "accepted", "error": {"retry_at": retry_at}}));
        rig.sleep();
        rig.send("Go on.").fails(1, "rate_limited").has(json!({"error": {"retry_at": retry_at}}));
        rig.sleep();
        rig.limit_for(rig.vendor, 0);
        rig.send("Go on.").ok().has(json!({"text": "done", "context": "resumed"}));
        assert_eq!(rig.last_request()["user_texts"].to_string().matches("[[say done]]").count(), 1);
    }
}

pub fn a_prompt_that_is_given_up_for_a_throttle_stays_too(rig: &Rig) {
    rig.start("");
    let throttled = rig.send("[[fail 429]] [[say kept]]").fails(1, "rate_limited");
    throttled.has(json!({"delivery": "accepted"}));
    rig.sleep();
    rig.remembers("s", &["kept"], &[]);
}

pub fn a_limit_in_mid_turn_keeps_the_work_and_its_usage(rig: &Rig) {
    let rig = &Rig::subscribed(rig.vendor);
    rig.start("");
    rig.begin_tool("[[tokens 7000]] [[say done]] [[later [[say again]]]]");
    let retry_at = Some(rig.limit_for(rig.vendor, HOUR)).filter(|_| rig.can("inspect_quota"));
    rig.release_tool();
    let limited = json!({"error": {"retry_at": retry_at}, "usage": {"input_tokens": 7000, "output_tokens": 10}});
    rig.run("wait s").fails(1, "rate_limited").has(limited);
    rig.sleep();
    // The limit ends by itself once its time has come.
    let reset = rig.limit_for(rig.vendor, 1).timestamp();
    eventually("the reset", || reset <= SystemTime::now().into());
    rig.send("Go on.").ok().has(json!({"text": "done", "usage": {"input_tokens": 7000}}));
    assert!(mentions(&rig.last_request()["user_texts"], "linger.sh"));
    assert_eq!(rig.answer("Go on."), "again");
}

pub fn each_note_plays_the_next_later_script(rig: &Rig) {
    rig.start("--on-approval allow");
    let task = "[[tokens 5000]] [[say one]] [[later [[run touch fixed]] [[say two]]]] [[later [[say three]]]]";
    rig.send(task).ok().has(json!({"text": "one", "usage": {"input_tokens": 5000}}));
    assert!(!rig.path("fixed").exists());
    rig.send("The check failed.").ok().has(json!({"text": "two", "usage": {"input_tokens": 10000}}));
    assert!(rig.path("fixed").exists());
    assert_eq!([rig.answer("It failed again."), rig.answer("And again.")], ["three", "ok"]);
}

pub fn quota_shows_what_the_vendor_has_said(rig: &Rig) {
    let rig = &Rig::subscribed(rig.vendor);
    rig.start("");
    if !rig.claims("inspect_quota", "inspect s quota") {
        return;
    }
    rig.ok("inspect s quota").has(json!({"quota": []}));
    let [soon, later] = [HOUR / 2, 72 * HOUR].map(|wait| UNIX_EPOCH.elapsed().unwrap().as_secs() + wait);
    let headers = json!({
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": 0.29, "anthropic-ratelimit-unified-5h-reset": soon,
        "anthropic-ratelimit-unified-7d-utilization": 0.5, "anthropic-ratelimit-unified-7d-reset": later,
        "x-codex-primary-used-percent": 29, "x-codex-primary-window-minutes": 300, "x-codex-primary-reset-at": soon,
        "x-codex-secondary-used-percent": 50, "x-codex-secondary-window-minutes": 10080,
        "x-codex-secondary-reset-at": later,
    });
    rig.send(format!("[[headers {headers}]] [[say hello]]")).ok();
    let hours = json!({"window": "five_hour", "used_percent": 29.0, "resets_at": Utc::from_seconds(soon)});
    let week = json!({"window": "seven_day", "used_percent": 50.0, "resets_at": Utc::from_seconds(later)});
    rig.ok("inspect s quota").has(json!({"quota": [hours, week]}));

    let reset = rig.limit_for(rig.vendor, HOUR);
    rig.send("hello").fails(1, "rate_limited");
    let full = json!({"window": "five_hour", "used_percent": 100.0, "resets_at": reset});
    rig.ok("inspect s quota").has(json!({"quota": [full, week]}));

    let ready = rig.await_event("the agent to be ready", |event| event["type"] == "agent_ready");
    assert_eq!(ready["capabilities"], rig.ok("status s")["capabilities"]);
    assert!(ready.get("more_capabilities").is_none(), "{ready}");
    assert!(rig.stored().contains(r#""inspect_context"],"more_capabilities":["inspect_quota"]"#));
}
