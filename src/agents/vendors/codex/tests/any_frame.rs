//! No frame panics a driver, and no turn ends twice. The frames are real ones with parts replaced, since random JSON
//! would never get past the first match.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;

use super::*;
use crate::model::{Mode, Topic, Verdict};

const METHODS: [&str; 21] = [
    "turn/started",
    "turn/completed",
    "item/started",
    "item/completed",
    "item/agentMessage/delta",
    "item/fileChange/patchUpdated",
    "thread/tokenUsage/updated",
    "account/rateLimits/updated",
    "hook/started",
    "hook/completed",
    "thread/queue/changed",
    "error",
    "serverRequest/resolved",
    "mcpServer/startupStatus/updated",
    "item/commandExecution/requestApproval",
    "item/fileChange/requestApproval",
    "item/permissions/requestApproval",
    "item/tool/requestUserInput",
    "mcpServer/elicitation/request",
    "skills/changed",
    "thread/closed",
];
const ITEMS: [&str; 9] = [
    "userMessage",
    "agentMessage",
    "plan",
    "commandExecution",
    "fileChange",
    "mcpToolCall",
    "subAgentActivity",
    "collabAgentToolCall",
    "agent_message",
];
const EXEC_EVENTS: [&str; 6] =
    ["thread.started", "item.started", "item.completed", "error", "turn.completed", "turn.failed"];

/// Has the members of every kind of frame.
fn body(item: &str) -> Value {
    let questions = json!([{"id": "q", "title": "t", "options": [{"label": "l"}]}]);
    let changes = json!([{"path": "/w/a", "kind": {"type": "update", "move_path": "/b"}, "diff": "é"}]);
    let error = json!({"message": "m", "codexErrorInfo": {"x": {"httpStatusCode": 401}}});
    let tokens = json!({"inputTokens": u64::MAX, "totalTokens": 1});
    json!({
        "threadId": THREAD, "turnId": "U", "itemId": "I", "requestId": 0, "command": "/bin/sh -c 'x", "willRetry": true,
        "thread": {"id": THREAD}, "approvalPolicy": "untrusted", "config": {"mcp_servers": {"a": 1}},
        "turn": {"id": "U", "status": "completed", "error": error}, "error": error, "questions": questions,
        "tokenUsage": {"total": tokens, "last": tokens}, "changes": changes, "data": [{"itemId": "I", "processId": "1"}],
        "requestedSchema": {"properties": {"n": {"type": "number"}}},
        "item": {"type": item, "id": "I", "text": "t", "clientId": "sidecall-1", "kind": "started", "agentThreadId": "C",
                 "changes": changes, "questions": questions, "status": "declined"},
    })
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(members) => members.iter().for_each(|(name, one)| pointers(one, format!("{at}/{name}"), all)),
        Value::Array(items) => items.iter().enumerate().for_each(|(n, one)| pointers(one, format!("{at}/{n}"), all)),
        _ => {}
    }
    all.push(at);
}

fn damaged_body() -> impl Strategy<Value = Value> {
    let junk =
        select(vec![json!(null), json!(-1), json!(1e300), json!(""), json!("C"), json!([[]]), json!({}), json!(true)]);
    (select(&ITEMS[..]), prop::collection::vec((any::<Index>(), junk), 0..6)).prop_map(|(item, damage)| {
        let mut body = body(item);
        for (place, junk) in damage {
            let mut all = Vec::new();
            pointers(&body, String::new(), &mut all);
            *body.pointer_mut(place.get::<String>(&all)).unwrap() = junk;
        }
        body
    })
}

fn command() -> impl Strategy<Value = AgentCommand> {
    let control = |control| AgentCommand::Control { id: 1, control };
    let verdict = select(vec![
        Verdict::Allow,
        Verdict::Deny { reason: "no".into() },
        Verdict::Answer { answers: vec![vec![], vec!["x".into()]] },
    ]);
    prop_oneof![
        (1..6u8, verdict).prop_map(|(handle, verdict)| AgentCommand::Decide { handle: handle.to_string(), verdict }),
        select(vec![
            AgentCommand::Prompt(Message::Command("/greet".into())),
            AgentCommand::Prompt(Message::Compact("x".into())),
            AgentCommand::Interrupt,
            control(Control::Steer { text: "s".into(), attachable: 0..0 }),
            control(Control::StopTask("I".into())),
            control(Control::StopTask("C".into())),
            control(Control::Inspect(Topic::Mcp)),
            control(Control::Inspect(Topic::Account)),
            control(Control::Inspect(Topic::Quota)),
            control(Control::Configure(Tuning::default())),
        ]),
    ]
}

#[derive(Debug, Clone)]
enum DriverInput {
    Call(&'static str, Value),
    Respond(Index, &'static str, Value),
    Command(AgentCommand),
    Timer,
}

fn input() -> impl Strategy<Value = DriverInput> {
    prop_oneof![
        3 => (select(&METHODS[..]), damaged_body()).prop_map(|(method, body)| DriverInput::Call(method, body)),
        2 => (any::<Index>(), select(&["result", "result", "error"][..]), damaged_body())
            .prop_map(|(which, member, body)| DriverInput::Respond(which, member, body)),
        1 => Just(DriverInput::Timer),
        1 => command().prop_map(DriverInput::Command),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 128, ..crate::model::seeded() })]

    #[test]
    fn the_live_driver_takes_any_frame(is_running: bool, inputs in prop::collection::vec(input(), 0..40)) {
        let tuning = Tuning { mode: Mode::Plan, ..Tuning::default() };
        let launch = starting(&resumed(), &tuning, &[], |start| Codex.live(start)).unwrap();
        let mut rig = if is_running { Rig::running(tuning) } else { Rig::new(launch) };
        let (mut is_ready, mut is_open) = (is_running, is_running);
        for input in inputs {
            rig.collect();
            match input {
                DriverInput::Call(method, params) => {
                    let frame = json!({"method": method, "params": params, "id": method.contains("/request").then_some(0)});
                    rig.driver.text_delta(&frame.to_string());
                    rig.frame(frame);
                }
                DriverInput::Respond(which, member, body) if !rig.calls.is_empty() => {
                    let call = rig.calls.remove(which.index(rig.calls.len()));
                    rig.frame(json!({"id": call["id"], member: body}));
                }
                DriverInput::Timer => rig.driver.timer(&mut rig.out),
                DriverInput::Command(AgentCommand::Prompt(_)) if is_open => {}
                DriverInput::Command(command) if is_ready => {
                    is_open |= matches!(command, AgentCommand::Prompt(_));
                    rig.command(command);
                }
                _ => {}
            }
            for event in rig.events() {
                match event {
                    AgentEvent::Ready(_) => prop_assert!(!std::mem::replace(&mut is_ready, true)),
                    AgentEvent::TurnBegan => prop_assert!(is_ready && !std::mem::replace(&mut is_open, true)),
                    AgentEvent::TurnEnded(_) => prop_assert!(std::mem::take(&mut is_open)),
                    _ => {}
                }
            }
        }
    }

    #[test]
    fn the_cloud_driver_takes_any_frame(frames in prop::collection::vec((select(&EXEC_EVENTS[..]), damaged_body()), 0..8)) {
        let mut rig = Rig::new(headless::cloud_task());
        for (kind, body) in frames {
            let mut frame = body.as_object().cloned().unwrap_or_default();
            frame.insert("type".into(), kind.into());
            rig.frame(frame.into());
        }
        prop_assert!(rig.events().iter().filter(|event| matches!(event, AgentEvent::TurnEnded(_))).count() <= 1);
    }
}
