//! No sequence of frames, however mangled, panics the ACP driver in any dialect, or ends a turn twice.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::claude::adapter::Adapter;
use super::cursor::Cursor;
use super::grok::tests as grok;
use super::kimi::Kimi;
use super::kimi::tests as kimi;
use super::{copilot, gemini, opencode, pi, qwen};
use crate::agents::Vendor;
use crate::agents::acp::tests::bench::{Bench, PLAIN, Setup, chunk, introduction, options, session};
use crate::model::{AgentCommand, AgentEvent, Control, Headless, Message, Mode, Topic, Tuning, Verdict};

/// One of each kind of frame, result, journal record and headless line that a driver understands.
fn samples() -> Vec<Value> {
    let content = json!([{"content": {"text": "{}"}}, {"path": "a", "oldText": "é\n", "newText": "b"}]);
    let call = json!({
        "sessionUpdate": "tool_call", "toolCallId": "0:c", "title": "Edit", "kind": "edit", "status": "completed",
        "content": content, "locations": [{"path": "a"}], "rawInput": {"command": ["a"], "path": "a", "content": ""},
    });
    let updates = [
        chunk("Compaction cancelled."),
        chunk("Context: 1 / 2 tokens"),
        chunk("Error: RetriableError"),
        call.clone(),
        json!({"sessionUpdate": "config_option_update", "configOptions": options("two", "high")}),
        json!({"sessionUpdate": "current_mode_update", "currentModeId": "plan"}),
        json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "a"}]}),
        json!({"sessionUpdate": "usage_update", "used": 1, "cost": {"amount": 1, "currency": "USD"}}),
        json!({"sessionUpdate": "turn_completed", "prompt_id": "p", "usage": {"inputTokens": 1}}),
        json!({"sessionUpdate": "background_tasks", "tasks": [{"task_id": "t", "status": "running"}]}),
        json!({"sessionUpdate": "response_completed"}),
        json!({"sessionUpdate": "notice", "title": "a", "description": "b"}),
        json!({"sessionUpdate": "tool_call_update", "toolCallId": "0:c", "status": "in_progress", "rawInput": {}}),
        json!({"sessionUpdate": "agent_thought_chunk", "content": {"text": "[Retry 1/2] 429. Retrying in 99s..."}}),
        json!({"sessionUpdate": "agent_message_chunk", "content": {"text": ""}, "_meta": {
            "usage": {"inputTokens": 1},
            "piAcp": {"notify": {"level": r#"{"stopReason": "error", "errorMessage": "429", "usage": {"input": 1}}"#}},
        }}),
    ];
    let asked = json!({
        "toolCall": call,
        "options": [{"optionId": "a", "kind": "allow_once"}, {"optionId": "b", "kind": "allow_once"}],
        "message": "a\nb",
        "requestedSchema": {"properties": {"a": {"type": "array", "items": {"anyOf": [{"const": "a"}]}}, "b": {}}},
        "questions": [{"id": "q", "question": "?", "options": [{"id": "a", "label": "a"}]}],
        "plan": "p",
    });
    let methods = [
        "session/request_permission",
        "elicitation/create",
        "_x.ai/ask_user_question",
        "cursor/ask_question",
        "cursor/create_plan",
    ];
    let results =
        [introduction(), session(), json!({"stopReason": "end_turn"}), json!({"result": {"servers": [{"name": "a"}]}})];
    let others = [
        json!({"error": {"code": -32000, "message": "No", "data": {"http_status": 429}}}),
        json!({"method": "_x.ai/queue/changed", "params": {"runningPromptId": "p"}}),
        json!({"method": "$/cancel_request", "params": {"requestId": 0}}),
        kimi::began("user"),
        kimi::began("task"),
        kimi::said("a"),
        kimi::ended(),
        kimi::failed(),
        json!({"role": "assistant", "content": "a", "tool_calls": [{"id": "c", "function": {"name": "Bash", "arguments": "{}"}}]}),
        json!({"type": "tool_call", "call_id": "c", "tool_call": {"shellToolCall": {"result": {"rejected": {}}}}}),
        json!({"type": "result", "subtype": "success"}),
    ];
    let notify = |method: &str, mut params: Value| {
        params["sessionId"] = "s".into();
        json!({"method": method, "params": params})
    };
    let copilots = ["model.call_failure", "assistant.usage", "session.error", "assistant.message_start"]
        .map(|kind| notify("github.com/copilot/sessionEvent", json!({"type": kind, "data": {"statusCode": 429}})));
    let reports = [
        notify("_sidecall/step", json!({"reason": "length", "tokens": {"input": 1, "cache": {"read": 1}}, "cost": 1})),
        notify("_sidecall/retry", json!({"status": 429, "waitMs": 99_000, "isTold": true})),
        notify("_claude/sdkMessage", json!({"message": {"type": "assistant", "error": "rate_limit"}})),
        notify(
            "_claude/sdkMessage",
            json!({"message": {"type": "system", "subtype": "api_retry", "error_status": 429, "attempt": 9, "retry_delay_ms": 1}}),
        ),
    ];
    let updates =
        updates.map(|update| json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}));
    let requests = methods.map(|method| json!({"id": 0, "method": method, "params": asked}));
    [&updates[..], &requests, &results.map(|result| json!({"result": result})), &others, &copilots, &reports].concat()
}

/// The JSON pointer of everything inside `value`.
fn places(value: &Value) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect(),
        _ => Vec::new(),
    };
    let below = |(name, it): (String, &Value)| {
        places(it).into_iter().chain([String::new()]).map(move |rest| format!("/{name}{rest}"))
    };
    children.into_iter().flat_map(below).collect()
}

fn frames() -> impl Strategy<Value = Value> {
    let junk = select(vec![
        Value::Null,
        json!(true),
        json!(-1),
        json!(u64::MAX),
        json!(1e300),
        json!(""),
        json!("é\0"),
        json!([[]]),
        json!({}),
    ]);
    (select(samples()), prop::collection::vec((any::<Index>(), junk), 0..3)).prop_map(|(mut frame, changes)| {
        for (place, junk) in changes {
            let places = places(&frame);
            *frame.pointer_mut(place.get::<String>(&places)).unwrap() = junk;
        }
        frame
    })
}

fn commands() -> impl Strategy<Value = AgentCommand> {
    let control = |control| AgentCommand::Control { id: 1, control };
    let decide = |handle: &str, verdict| AgentCommand::Decide { handle: handle.into(), verdict };
    select(vec![
        AgentCommand::Prompt(Message::Text { text: "/a".into(), attachable: 0..0, images: Vec::new() }),
        AgentCommand::Prompt(Message::Compact(String::new())),
        AgentCommand::Interrupt,
        decide("1", Verdict::Allow),
        decide("2", Verdict::Answer { answers: vec![vec!["a".into()], Vec::new(), vec!["b".into()]] }),
        control(Control::Steer { text: "a".into(), attachable: 0..0 }),
        control(Control::Inspect(Topic::Mcp)),
        control(Control::Inspect(Topic::Models)),
        control(Control::Configure(Tuning { model: Some("two".into()), mode: Mode::Plan, ..Tuning::default() })),
    ])
}

fn opened(vendor: &dyn Vendor) -> Bench {
    let mut bench = Setup::default().start(vendor);
    bench.open("session/new");
    bench
}

fn headless(vendor: &dyn Vendor) -> Bench {
    let turn = Headless { text: "go".into(), attachable: 0..0, cloud_env: None, approves_all: true };
    Bench::of(Setup::resuming().launch(vendor, Some(&turn)).unwrap())
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Start {
    Idle,
    InTurn,
    /// In the only turn that its process takes.
    Headless,
}

fn starts() -> impl Strategy<Value = (Start, fn() -> Bench)> {
    let starts: Vec<(Start, fn() -> Bench)> = vec![
        (Start::Idle, || Setup::default().start(&PLAIN)),
        (Start::Idle, Bench::ready),
        (Start::Idle, kimi::kimi),
        (Start::Idle, grok::grok),
        (Start::Idle, || opened(&Cursor)),
        (Start::Idle, || opened(&Adapter)),
        (Start::InTurn, copilot::tests::prompted),
        (Start::InTurn, gemini::tests::prompted),
        (Start::InTurn, opencode::tests::prompted),
        (Start::InTurn, pi::tests::prompted),
        (Start::InTurn, qwen::tests::prompted),
        (Start::Headless, || headless(&Kimi)),
        (Start::Headless, || headless(&Cursor)),
    ];
    select(starts)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, ..crate::model::seeded() })]

    #[test]
    fn a_turn_ends_once_whatever_the_agent_sends(
        (start, bench) in starts(),
        steps in prop::collection::vec((frames(), prop::option::weighted(0.4, commands())), 1..40),
    ) {
        let (mut bench, mut is_open) = (bench(), start != Start::Idle);
        for (mut frame, command) in steps {
            if let Some(command) = command.filter(|it| !(is_open && matches!(it, AgentCommand::Prompt(_)))) {
                is_open |= start != Start::Headless && matches!(command, AgentCommand::Prompt(_));
                bench.tell(command);
            }
            if frame.get("result").or(frame.get("error")).is_some() {
                frame["id"] = bench.sent.pop_back().unwrap_or_default()["id"].clone();
            }
            kimi::write(&mut bench, "main", std::slice::from_ref(&frame));
            bench.frame(frame);
            bench.tick();
            for event in bench.events() {
                match event {
                    AgentEvent::TurnBegan => prop_assert!(!std::mem::replace(&mut is_open, true)),
                    AgentEvent::TurnEnded(_) => prop_assert!(std::mem::take(&mut is_open)),
                    _ => {}
                }
            }
        }
        bench.tell(AgentCommand::Shutdown);
        bench.step(|driver, out| driver.exited(ExitStatus::from_raw(0), "é", out));
    }
}
