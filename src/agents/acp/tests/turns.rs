//! Turns and requests in plain ACP.

use serde_json::{Value, json};

use super::bench::{ACCEPTED, Bench, COMPLETED, chunk, text};
use crate::model::{
    AgentCommand, AgentEvent, Ask, Code, Control, Image, Kind, Message, Mode, Tuning, TurnEnd, Verdict,
};

fn in_a_turn() -> Bench {
    let mut bench = Bench::ready();
    bench.prompt("go");
    bench
}

fn shell() -> Value {
    json!({"toolCallId": "c", "title": "Shell", "kind": "execute", "rawInput": {"command": "make"}})
}

fn deny() -> Verdict {
    Verdict::Deny { reason: "No".into() }
}

#[test]
fn deltas_take_the_shortcut_and_nothing_else_does() {
    let mut bench = in_a_turn();
    for piece in ["a", "b", "\"é\"\n", "c"] {
        bench.say(piece);
    }
    bench.notify("session/update", json!({"sessionId": "subagent", "update": chunk("theirs")}));
    bench.update(json!({"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "hm"}}));
    for (message, piece) in [("1", "d"), ("1", "e"), ("2", "f"), ("1", "g")] {
        bench.update(json!({"sessionUpdate": "agent_message_chunk", "messageId": message, "content": {"text": piece}}));
    }
    bench.stop("end_turn");
    bench.say("too late");
    let (pause, late) = (AgentEvent::MessageBreak, AgentEvent::LateText("too late".into()));
    assert_eq!(
        bench.events(),
        [ACCEPTED, text("ab\"é\"\ncde"), pause.clone(), text("f"), pause, text("g"), COMPLETED, late]
    );
    assert_eq!(bench.shortcuts, 4);
}

#[test]
fn a_prompt_has_its_images_and_schema_and_is_never_a_command() {
    let mut bench = Bench::ready();
    let sent = |bench: &mut Bench, text| {
        bench.prompt(text);
        bench.say("ok");
        bench.stop("end_turn")["prompt"][0]["text"].take()
    };
    assert_eq!(sent(&mut bench, "/review it"), "\u{2060}/review it");
    assert_eq!(sent(&mut bench, "/etc/hosts is wrong"), "/etc/hosts is wrong");
    bench.update(json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "review"}]}));
    assert_eq!(bench.events().pop(), Some(AgentEvent::Commands(vec!["review".into()])));
    assert_eq!(sent(&mut bench, " /review it"), "\u{2060} /review it");
    assert_eq!(sent(&mut bench, "/tmp is full"), "/tmp is full");

    bench.control(Control::Configure(Tuning { schema: Some(json!({"type": "array"}).into()), ..Tuning::default() }));
    let images = vec![Image { media_type: "image/png".into(), data: "AAAA".into() }];
    bench.tell(AgentCommand::Prompt(Message::Text { text: "Look".into(), attachable: 0..0, images }));
    bench.tick();
    let blocks = bench.stop("end_turn")["prompt"].take();
    assert!(blocks[0]["text"].as_str().unwrap().ends_with(r#"{"type":"array"}"#));
    assert_eq!(blocks[1], json!({"type": "image", "mimeType": "image/png", "data": "AAAA"}));
}

#[test]
fn only_end_turn_completes() {
    for reason in ["refusal", "max_tokens", "max_turn_requests", "cancelled", "bored"] {
        let mut bench = in_a_turn();
        bench.stop(reason);
        assert_eq!(bench.failure().code, Code::AgentError, "{reason}");
    }
    for (error, code) in [
        (json!({"code": -32000, "message": "No"}), Code::AuthRequired),
        (json!({"code": -32603, "message": "Internal error", "data": "Quota exceeded"}), Code::RateLimited),
        (json!({"code": -32603, "message": "Internal error", "data": {"http_status": 429}}), Code::RateLimited),
    ] {
        let mut bench = in_a_turn();
        bench.refuse("session/prompt", error);
        assert_eq!(bench.failure().code, code);
    }
}

#[test]
fn a_prompt_is_rejected_only_if_nothing_came_of_it() {
    for has_spoken in [false, true] {
        let mut bench = in_a_turn();
        bench.say(if has_spoken { "a" } else { "" });
        bench.refuse("session/prompt", json!({"code": -32602, "message": "Invalid params"}));
        assert_eq!(matches!(bench.events().pop(), Some(AgentEvent::TurnEnded(TurnEnd::Rejected(_)))), !has_spoken);
    }
}

#[test]
fn no_lasting_option_is_ever_chosen() {
    let offer = |options: &[(&str, &str)]| {
        options.iter().map(|(id, kind)| json!({"optionId": id, "kind": kind})).collect::<Value>()
    };
    let usual = offer(&[
        ("a", "allow_always"),
        ("enable-always-approve", "allow_once"),
        ("yes", "allow_once"),
        ("r", "reject_always"),
        ("no", "reject_once"),
    ]);
    let lasting = offer(&[("a", "allow_always"), ("r", "reject_always")]);
    for (options, verdict, can_be_allowed, outcome) in [
        (&usual, Verdict::Allow, true, json!({"outcome": "selected", "optionId": "yes"})),
        (&usual, deny(), true, json!({"outcome": "selected", "optionId": "no"})),
        (&lasting, Verdict::Allow, false, json!({"outcome": "cancelled"})),
        (&lasting, deny(), false, json!({"outcome": "cancelled"})),
    ] {
        let mut bench = in_a_turn();
        bench.request("session/request_permission", json!({"toolCall": shell(), "options": options}));
        let (handle, Ask::Approval(action)) = bench.asked() else { panic!() };
        assert_eq!(action.preview.is_some(), can_be_allowed);
        assert_eq!(bench.decide(handle, verdict), json!({"outcome": outcome}));
    }
}

#[test]
fn several_ways_to_allow_are_a_question_that_policy_cannot_answer() {
    let mut bench = in_a_turn();
    let options =
        ["Red", "Blue"].map(|name| json!({"optionId": name.len().to_string(), "name": name, "kind": "allow_once"}));
    bench.request(
        "session/request_permission",
        json!({"toolCall": {"toolCallId": "q", "title": "Ask"}, "options": options}),
    );
    let (handle, Ask::Questions(questions)) = bench.asked() else { panic!() };
    assert_eq!(questions[0].options, ["Red", "Blue"]);
    assert_eq!(
        bench.decide(handle, Verdict::Answer { answers: vec![vec!["Blue".into()]] })["outcome"]["optionId"],
        "4"
    );
}

#[test]
fn a_form_is_filled_with_values_of_its_own_types() {
    let fields = json!({
        "size": {"type": "string", "description": "Which size?", "oneOf": [{"const": "s", "title": "Small"}]},
        "extras": {"type": "array", "title": "Extras", "items": {"enum": ["a", "b"]}},
        "sure": {"type": "boolean"},
        "count": {"type": "integer"},
        "note": {"type": "string"},
    });
    let form = json!({"mode": "form", "message": "Order", "requestedSchema": {"type": "object", "properties": fields}});
    let mut bench = in_a_turn();
    bench.request("elicitation/create", form.clone());
    let (handle, Ask::Questions(questions)) = bench.asked() else { panic!() };
    let shown: Vec<_> =
        questions.iter().map(|it| (it.question.as_str(), it.options.len(), it.multiple, it.free_text)).collect();
    assert_eq!(shown[..2], [("Which size?", 1, false, false), ("Order (Extras)", 2, true, false)]);
    assert_eq!(shown[2..4], [("Order (sure)", 2, false, false), ("Order (count)", 0, false, true)]);
    let answers = ["Small", "a b", "No", "3", "4"].map(|words| words.split(' ').map(str::to_owned).collect()).into();
    let content = json!({"size": "s", "extras": ["a", "b"], "sure": false, "count": 3, "note": "4"});
    assert_eq!(bench.decide(handle, Verdict::Answer { answers }), json!({"action": "accept", "content": content}));

    bench.request("elicitation/create", form);
    let (handle, _) = bench.asked();
    assert_eq!(bench.decide(handle, Verdict::Dismiss), json!({"action": "decline"}));
}

#[test]
fn every_request_is_answered_once() {
    let mut bench = in_a_turn();
    let prompt = bench.expect("session/prompt");
    bench.request("fs/read_text_file", json!({}));
    assert_eq!(bench.sent.pop_back().unwrap()["error"]["code"], -32601);

    bench.permission(shell());
    let (handle, _) = bench.asked();
    bench.notify("$/cancel_request", json!({"requestId": 1}));
    assert_eq!(bench.events(), [AgentEvent::Withdrawn { handle: handle.clone() }]);
    bench.tell(AgentCommand::Decide { handle, verdict: Verdict::Allow });
    assert!(bench.sent.pop_back().unwrap()["error"].is_object() && bench.sent.is_empty());

    bench.permission(shell());
    bench.events();
    bench.tell(AgentCommand::Interrupt);
    bench.expect("session/cancel");
    bench.permission(shell());
    let outcomes: Vec<_> = bench.sent.drain(..).map(|reply| reply["result"]["outcome"]["outcome"].clone()).collect();
    assert_eq!(outcomes, ["cancelled", "cancelled"]);
    bench.frame(json!({"id": prompt["id"], "error": {"code": -32603, "message": "Aborted"}}));
    assert_eq!(bench.events(), [AgentEvent::TurnEnded(TurnEnd::Cancelled)]);

    bench.permission(shell());
    assert!(matches!(bench.events()[..], [AgentEvent::Asked { outlives_turn: true, .. }]));
}

#[test]
fn a_tool_call_starts_and_ends_once_and_a_mode_change_is_reported() {
    let mut bench = in_a_turn();
    let update = |mut call: Value, kind: &str| {
        call["sessionUpdate"] = kind.into();
        call
    };
    bench.update(update(shell(), "tool_call"));
    bench.update(update(json!({"toolCallId": "c", "title": "Running", "status": "in_progress"}), "tool_call_update"));
    bench.update(update(json!({"toolCallId": "c", "status": "failed", "rawOutput": "oops"}), "tool_call_update"));
    bench.update(update(json!({"toolCallId": "earlier", "status": "completed"}), "tool_call_update"));
    bench.notify("session/update", json!({"sessionId": "subagent", "update": update(shell(), "tool_call")}));
    bench.update(json!({"sessionUpdate": "current_mode_update", "currentModeId": "plan"}));
    let input = json!({"command": "make"});
    let started = AgentEvent::ToolStarted { id: "c".into(), tool: "Shell".into(), kind: Kind::Shell, input };
    let ended = AgentEvent::ToolEnded { id: "c".into(), ok: false, output: "oops".into() };
    assert_eq!(bench.events(), [ACCEPTED, started, ended, AgentEvent::ModeChanged(Mode::Plan)]);
}
