//! What counts as a whole answer, live and headless.

use serde_json::json;

use super::Codex;
use super::script::{Config, DEFAULT_MODEL, ROUTES, begin, begun, directive, hook, tool, warns, woken};
use crate::rig::{LINGER, Rig, mentions};
use crate::support::{Call, eventually, quote};

fn failing(code: &str) -> String {
    directive("event", json!({"type": "response.failed", "response": {"error": {"code": code, "message": "no"}}}))
}

#[test]
fn the_answer_is_whole_and_without_commentary() {
    let rig = &begun("");
    for route in ROUTES {
        for (messages, answer) in [
            (&[("final_answer", "42"), ("commentary", "Tidying up")][..], "42"),
            (&[("partial_answer", "one, "), ("commentary", "Hm"), ("final_answer", "two")], "one, two"),
            (&[("commentary", "Looking"), ("final_answer", "A"), ("final_answer", "B")], "A\n\nB"),
            (&[("commentary", "Looking")], ""),
        ] {
            let message = |(phase, text): &(&str, &str)| {
                let content = json!([{"type": "output_text", "text": text}]);
                let item = json!({"type": "message", "role": "assistant", "phase": phase, "content": content});
                directive("event", json!({"type": "response.output_item.done", "item": item}))
            };
            let reply = woken(rig, route, &messages.iter().map(message).collect::<String>()).ok();
            assert_eq!((reply.str("text"), warns(&reply, "no answer")), (answer, answer.is_empty()), "{route}");
        }
    }
}

#[test]
fn a_response_that_stops_early_fails_with_its_reason() {
    let rig = &Rig::new(&Codex);
    let mut config = Config::of(rig);
    config.edit(|config| config.replace("wire_api", "stream_max_retries = 0\nwire_api"));
    begin(rig, "");
    for route in ROUTES {
        let cut = woken(rig, route, "[[say half]] [[stop max_output_tokens]]").fails(1, "agent_error");
        cut.has(json!({"text": "half", "error": {"reason": "answer_cut"}, "usage": {"input_tokens": 100}}));
        let unknown = woken(rig, route, "[[say half]] [[stop novel]]").fails(1, "agent_error");
        assert!(unknown["error"]["reason"].is_null() && unknown.str("error/message").contains("novel"), "{unknown}");
        for (script, reason) in [
            ("[[say half]] [[stop content_filter]]".to_owned(), "refused"),
            (failing("cyber_policy"), "refused"),
            (failing("server_is_overloaded"), "overloaded"),
            (failing("context_length_exceeded"), "context_full"),
        ] {
            woken(rig, route, &script).fails(1, "agent_error").has(json!({"error": {"reason": reason}}));
        }
        rig.send("[[say again]]").ok();
    }
}

#[test]
fn a_prompt_that_a_hook_stops_is_blocked_with_its_words() {
    let rig = &Rig::new(&Codex);
    let script = r#"case "$(cat)" in
        *exits*) echo not today >&2; exit 2;;
        *halts*) echo '{"continue": false, "stopReason": "not today"}';;
    esac"#;
    rig.write(rig.home().join(".codex/hooks.json"), hook("UserPromptSubmit", script));
    let mut config = Config::of(rig);
    config.trust_hooks();
    begin(rig, "");
    for (route, prompt) in ROUTES.into_iter().flat_map(|route| [(route, "exits"), (route, "halts")]) {
        let blocked = woken(rig, route, prompt).fails(1, "agent_error");
        let blocked = blocked.has(json!({"delivery": "rejected", "error": {"reason": "blocked"}}));
        assert!(blocked.str("error/message").ends_with("not today"), "{blocked}");
    }
    assert_eq!(rig.requests().len(), 1);
}

#[test]
fn a_turn_waits_for_its_subagent_and_counts_its_tokens() {
    for route in ROUTES {
        let rig = &begun("");
        let script = format!("[[delegate {} [[say child]]]] [[say started]] [[then]] [[say whole]]", rig.gate());
        rig.ok(format!("wake s {route} {}", quote(script)));
        eventually("the parent's second request", || rig.requests().len() == 4);
        rig.open_gate();
        rig.ok("wait s").has(json!({"turn": 2, "text": "whole", "usage": {"input_tokens": 400, "output_tokens": 40}}));
    }
}

/// Its subagents are of another kind, whose task the scripted model cannot read, so this one answers at once.
#[test]
fn the_default_models_subagent_is_counted_too() {
    let rig = &Rig::new(&Codex);
    rig.start(&format!("--model {DEFAULT_MODEL}"));
    let task = json!({"task_name": "work", "message": "Work", "fork_turns": "none"});
    let reply = rig.send(format!("{} [[say started]]", tool("collaboration.spawn_agent", task))).ok();
    let requests = rig.requests().len();
    assert!(requests >= 3, "{reply}");
    reply.has(json!({"tasks": [], "usage": {"input_tokens": 100 * requests}}));
}

#[test]
fn cancel_stops_the_subagent_that_a_turn_waits_for() {
    let rig = &Rig::new(&Codex);
    rig.start("--on-approval allow");
    rig.ok(format!("prompt s --no-wait '[[delegate [[run {LINGER}]] [[hang]]]] [[say started]]'"));
    rig.await_tool();
    rig.ok("cancel s").has(json!({"cancelled": true}));
    eventually("its command to end", || !rig.tool_runs());
    rig.send("[[say next]]").ok().has(json!({"text": "next"}));
}

#[test]
fn a_command_that_outlasts_its_turn_is_named() {
    for route in ROUTES {
        let rig = &begun("--on-approval allow");
        let reply = woken(rig, route, &format!("[[background {LINGER}]] [[say started]]")).ok();
        assert!(mentions(&reply["tasks"], LINGER) || warns(&reply, LINGER), "{reply}");
    }
}

fn queue(rig: &Rig, message: &str) {
    let mut queue = rig.program("codex");
    queue.args(["queue", "--thread", rig.ok("status s").str("native_id"), "--message", message]);
    assert!(Call::new(queue).output().status.success());
}

#[test]
fn messages_that_were_queued_with_codex_go_first_as_turns_of_their_own() {
    let rig = &begun("");
    rig.sleep();
    queue(rig, "[[say one]]");
    queue(rig, "[[say two]]");
    rig.send("[[say mine]]").ok().has(json!({"turn": 2, "text": "mine", "usage": {"input_tokens": 100}}));
    rig.ok("wait s:3").has(json!({"origin": "agent", "text": "one"}));
    rig.ok("wait s:4").has(json!({"origin": "agent", "text": "two"}));
    assert!(rig.events("s").iter().any(|event| event["turn"] == 4 && mentions(event, "[[say two]]")));

    rig.sleep();
    queue(rig, "[[say three]]");
    woken(rig, "--headless", "[[say headless]]").ok().has(json!({"text": "headless"}));
    assert!(rig.events("s").iter().any(|event| mentions(event, "answered a message that came first: three")));
    assert_eq!(rig.last_request()["assistant_texts"], json!(["first", "one", "two", "mine", "three"]));
}

#[test]
fn a_queue_that_an_interrupt_paused_is_not_merged_either() {
    let rig = &begun("");
    rig.ok("prompt s --no-wait '[[hang]]'");
    eventually("the request", || rig.requests().len() == 2);
    rig.ok("cancel s");
    rig.sleep();
    queue(rig, "[[say queued]]");
    rig.send("[[say mine]]").ok().has(json!({"turn": 3, "text": "mine"}));
    rig.ok("wait s:4").has(json!({"origin": "agent", "text": "queued"}));
}
