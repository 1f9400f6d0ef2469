//! Endings that look like an answer and are none, and answers that look like a failure.

use serde_json::json;

use crate::rig::Rig;

pub fn an_answer_that_is_not_whole_is_a_failure(rig: &Rig) {
    rig.start("");
    let (limit, filter) = match rig.vendor.api() {
        "messages" => ("max_tokens", "refuse"),
        "responses" => ("max_output_tokens", "stop content_filter"),
        _ => ("length", "refuse"),
    };
    // An agent may ask the model once more, and here that ends in the same way.
    let always = |script: &str| format!("{script} [[then]] {script}{}", format!(" [[later {script}]]").repeat(8));
    let cases = [
        (always(&format!("[[say half]] [[stop {limit}]]")), "answer_cut", rig.vendor.shows_cut_answers()),
        (always(&format!("[[say half]] [[{filter}]]")), "refused", rig.vendor.shows_refusals()),
    ];
    for (script, reason, is_shown) in cases {
        let turn = rig.send(script);
        match is_shown {
            true => turn.fails(1, "agent_error").has(json!({"error": {"reason": reason}})),
            // The manual says that this leaves no sign, and must change if it ever does.
            false => turn.ok(),
        };
        assert_eq!(rig.answer("[[say whole]]"), "whole");
    }
}

pub fn a_page_in_place_of_a_reply_is_no_answer(rig: &Rig) {
    rig.start("");
    let page = json!({"status": 200, "headers": {"content-type": "text/html"}, "body": "<html>Sign in</html>"});
    let turn = rig.send(format!("[[http {page}]]"));
    match rig.vendor.api() {
        // Claude Code asks again without streaming, and the scripted model answers that.
        "messages" => turn.ok().has(json!({"text": "ok"})),
        _ => turn.fails(1, "agent_error"),
    };
}

pub fn an_answer_may_speak_of_errors(rig: &Rig) {
    rig.start("");
    for text in ["Error: 429 rate limit exceeded", "Info: nothing is wrong"] {
        assert_eq!(rig.answer(format!("[[say {text}]]")), text);
    }
}

pub fn a_limit_is_left_to_a_fallback(rig: &Rig) {
    rig.start("--on-limit demo");
    let limit = json!({"status": 429, "headers": {"retry-after": 3600}});
    let attempts = json!([{"status": "failed", "error": {"code": "rate_limited"}}, {"provider": "demo"}]);
    rig.send(format!("[[http {limit}]]")).ok().has(json!({"attempts": attempts}));
}
