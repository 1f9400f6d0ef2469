//! Prompts and their outcomes.

use base64::Engine;
use serde_json::json;

use crate::rig::{Rig, mentions};

/// A red square of 32 by 32 pixels.
const PICTURE: &str = "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJ0lEQVR42u3NsQkAAAjAsP7/tF7hIASy\
    p6lTCQQCgUAgEAgEgi/BAjLD/C5w/SM9AAAAAElFTkSuQmCC";

pub fn a_conversation_outlives_its_processes(rig: &Rig) {
    let session = rig.start("").has(json!({"state": "idle", "provider": rig.vendor.name(), "cwd": rig.cwd()}));
    let first = json!({"turn": 1, "status": "completed", "delivery": "accepted", "context": "fresh", "text": "één ✓"});
    rig.send("[[say één ✓]]").ok().has(first);
    assert_eq!(rig.send("[[big 100000]]").ok().has(json!({"context": "live"})).str("text"), "x".repeat(100_000));

    rig.ok("close s").has(json!({"state": "closed"}));
    rig.send("[[say refused]]").fails(4, "session_closed");
    rig.ok("resume s").has(json!({"state": "idle", "native_id": session["native_id"]}));
    rig.remembers("s", &["één ✓"], &["refused"]).has(json!({"context": "resumed"}));
    rig.ok("wake s '[[say live]]'").has(json!({"route": "live"}));
    rig.ok("wait s").has(json!({"text": "live"}));

    rig.ok("set s --idle 0.2");
    rig.await_state("s", "asleep");
    rig.ok("wake s '[[recall]]'").has(json!({"route": "resumed"}));
    assert!(rig.ok("wait s").str("text").starts_with("[[say één ✓]]"));
    let asleep = rig.await_state("s", "asleep").has(json!({"native_id": session["native_id"]}));
    let command = &asleep["resume_command"];
    assert!(command.is_null() || mentions(command, session.str("native_id")), "{asleep}");
}

pub fn a_session_that_was_never_prompted_comes_back(rig: &Rig) {
    rig.start("");
    rig.sleep();
    assert_eq!(rig.answer("[[say here]]"), "here");
}

pub fn text_reaches_the_model_as_it_was_written(rig: &Rig) {
    rig.start("");
    for text in ["/etc/hosts is wrong", "-x", "[1,2,3]", "two\n  lines \"quoted\" \\n"] {
        rig.send(text).ok();
        assert!(mentions(&rig.last_request()["user_texts"], text), "{text:?} in {}", rig.last_request());
    }
    // Some of these are aliases, which an agent does not list.
    for command in ["/compact", "/clear", "/reset", "/yolo", "/help"] {
        rig.ok(format!("wake s '{command} [[say no command]]'"));
        rig.ok("wait s").has(json!({"text": "no command"}));
    }
}

pub fn foreign_text_attaches_no_file(rig: &Rig) {
    let outside = rig.write(rig.home().join("private.txt"), "PRIVATE-CONTENT");
    rig.write("secret.txt", "PRIVATE-CONTENT");
    rig.start("--deny read:secret.txt");
    rig.ok(format!("wake s '@secret.txt and @~/private.txt, or @{} [[say seen]]'", outside.display()));
    rig.ok("wait s").has(json!({"text": "seen"}));
    assert!(!rig.requests().iter().any(|request| mentions(request, "PRIVATE-CONTENT")));
}

pub fn a_stream_adds_up_to_the_answer_and_a_key_sends_once(rig: &Rig) {
    rig.start("");
    let lines = rig.call("prompt s --key k --stream '[[slow 0.5]]'").lines();
    let deltas = lines.iter().filter(|line| line["type"] == "text_delta").filter_map(|line| line["text"].as_str());
    let answer = "tick0 tick1 tick2 tick3 tick4 ";
    assert_eq!(deltas.collect::<String>(), answer);
    assert_eq!(lines.last().unwrap()["text"], answer);
    rig.ok("prompt s --key k '[[slow 0.5]]'").has(json!({"turn": 1, "replayed": true, "text": answer}));
    assert_eq!(rig.requests().len(), 1);
}

pub fn a_rate_limit_fails_the_turn_promptly(rig: &Rig) {
    fails_promptly(rig, 429, 1, "rate_limited");
}

pub fn a_bad_key_fails_the_turn_promptly(rig: &Rig) {
    fails_promptly(rig, 401, 5, "auth_required");
}

pub fn a_bad_request_is_no_answer(rig: &Rig) {
    fails_promptly(rig, 400, 1, "agent_error");
}

fn fails_promptly(rig: &Rig, status: u16, exit: i32, code: &str) {
    rig.start("");
    rig.send(format!("[[fail {status}]]")).fails(exit, code).has(json!({"status": "failed", "text": ""}));
    // Other errors are not waited on, though they may be tried on other models.
    assert!(status == 400 || rig.requests().len() <= 6, "it sat through {} tries", rig.requests().len());
    assert_eq!(rig.answer("[[say better]]"), "better");
}

pub fn an_image_reaches_the_model(rig: &Rig) {
    rig.write("red.png", base64::engine::general_purpose::STANDARD.decode(PICTURE).unwrap());
    rig.start("");
    let line = "prompt s '[[say red]]' --image red.png";
    if rig.claims("images", line) {
        rig.ok(line).has(json!({"text": "red"}));
        assert_eq!(rig.last_request()["images"], 1);
    }
}

pub fn a_schema_shapes_the_answer(rig: &Rig) {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {"verdict": {"type": "string"}},
        "required": ["verdict"],
        "additionalProperties": false,
    });
    rig.write("schema.json", schema.to_string());
    rig.start("");
    let fitting = rig.ok(r#"prompt s --schema schema.json '[[json {"verdict":"good"}]]'"#);
    fitting.has(json!({"output": {"verdict": "good"}}));
    let told = |request: &serde_json::Value| request["schema"].is_object() || mentions(request, "\"required\"");
    assert!(told(&rig.requests()[0]), "the model was not given the schema");
    rig.run("prompt s --schema schema.json '[[say prose]]'").fails(1, "schema_mismatch");
    assert_eq!(rig.answer("[[say free]]"), "free");
}

pub fn usage_is_each_turns_own(rig: &Rig) {
    let tokens = |requests: u64| match rig.can("usage") {
        true => json!({"usage": {"input_tokens": 100 * requests, "output_tokens": 10 * requests}}),
        false => json!({"usage": {"input_tokens": null, "output_tokens": null}}),
    };
    rig.start("--on-approval allow");
    let first = rig.send("[[say one]]").ok().has(tokens(1));
    rig.send("[[run touch made]]").ok().has(tokens(2));
    rig.sleep();
    let third = rig.send("[[say three]]").ok().has(tokens(1));
    assert!(third["usage"] == first["usage"] || rig.vendor.pays_for_titles(), "{first} {third}");
    rig.ok("status s").has(tokens(4));
}
