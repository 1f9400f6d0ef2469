//! Opening a thread, and changing its settings.

use super::*;
use crate::model::{Code, ControlReply, McpTransport, Mode, RemoteKind, Sandbox};

fn failure_code(events: &[AgentEvent]) -> Option<Code> {
    match events {
        [AgentEvent::Failed(failure) | AgentEvent::Done { reply: Err(failure), .. }] => Some(failure.code),
        _ => None,
    }
}

#[test]
fn every_opening_asks_for_the_asking_mode_and_the_sandbox() {
    let fork = Opening::Fork(THREAD.parse().unwrap());
    for (opening, method) in [(Opening::New, "thread/start"), (resumed(), "thread/resume"), (fork, "thread/fork")] {
        for (sandbox, config, policy, mode) in [
            (None, json!({}), "untrusted", json!("danger-full-access")),
            (None, json!({"sandbox_mode": "workspace-write"}), "untrusted", Value::Null),
            (Some(Sandbox::Full), json!({"sandbox_mode": "read-only"}), "untrusted", json!("danger-full-access")),
            (Some(Sandbox::ReadOnly), json!({}), "on-request", json!("read-only")),
            (Some(Sandbox::WorkspaceWrite), json!({}), "on-request", json!("workspace-write")),
        ] {
            let mut rig = Rig::greeted(&opening, &Tuning { sandbox, ..Tuning::default() }, &[], config);
            let asked = rig.open(method, Value::Null);
            assert_eq!((&asked["approvalPolicy"], &asked["sandbox"]), (&json!(policy), &mode), "{method} {sandbox:?}");
            assert_eq!(asked["approvalsReviewer"], "user");
            assert_eq!(asked["cwd"].is_null(), opening == Opening::New, "a new thread's directory becomes trusted");
        }
    }
}

#[test]
fn a_thread_that_is_not_as_asked_is_not_used() {
    for given in [json!({"sandbox": {"type": "dangerFullAccess"}}), json!({"approvalPolicy": "never"})] {
        let tuning = Tuning { sandbox: Some(Sandbox::ReadOnly), ..Tuning::default() };
        let mut rig = Rig::greeted(&resumed(), &tuning, &[], json!({}));
        rig.open("thread/resume", given);
        assert_eq!(failure_code(&rig.events()), Some(Code::Unsupported));
    }
}

#[test]
fn a_refused_opening_gets_the_code_of_its_cause() {
    for (message, code) in [
        ("no rollout found for thread id T", Code::ConversationLost),
        ("invalid session id: x", Code::ConversationLost),
        ("thread T already has an active writer", Code::SessionHeld),
        ("failed to load configuration", Code::StartFailed),
    ] {
        let mut rig = Rig::greeted(&resumed(), &Tuning::default(), &[], json!({}));
        rig.refuse("thread/resume", message);
        assert_eq!(failure_code(&rig.events()), Some(code), "{message}");
    }
}

#[test]
fn a_thread_left_in_plan_mode_is_taken_out_before_its_queued_turn_is_heard_of() {
    let mut rig = Rig::greeted(&resumed(), &Tuning::default(), &[], json!({}));
    rig.open("thread/resume", json!({"collaborationMode": {"mode": "plan"}, "reasoningEffort": "high"}));
    rig.notify("turn/started", json!({"turn": {"id": "Q"}}));
    assert_eq!(rig.events(), []);
    let mode = json!({"mode": "default", "settings": {"model": "big", "reasoning_effort": "high"}});
    assert_eq!(rig.answer("thread/settings/update", json!({}))["collaborationMode"], mode);
    let events = rig.events();
    let [commands, AgentEvent::Ready(ready), AgentEvent::TurnBegan, ..] = &events[..] else { panic!("{events:?}") };
    assert_eq!(ready.version.as_deref(), Some("0.177.3"));
    assert_eq!(*commands, AgentEvent::Commands(vec!["greet".into()]));
}

#[test]
fn a_model_that_was_cleared_while_asleep_goes_and_a_foreign_threads_own_stays() {
    for (originator, is_reset) in [("sidecall", true), ("codex-tui", false)] {
        let mut rig = Rig::greeted(&resumed(), &Tuning::default(), &[], json!({"model": "usual"}));
        let thread = json!({"id": THREAD, "originator": originator});
        rig.open(
            "thread/resume",
            json!({"thread": thread, "model": "small", "collaborationMode": {"mode": "default"}}),
        );
        assert_eq!(rig.has_called("thread/settings/update"), is_reset, "{originator}");
        assert!(
            rig.calls
                .iter()
                .all(|call| call["params"]["collaborationMode"].is_null() || call.to_string().contains("usual"))
        );
    }
}

#[test]
fn mcp_servers_are_given_to_the_thread_alone() {
    let headers = [("Authorization".to_owned(), "Bearer secret".to_owned())].into();
    let servers = [McpServer::new("web", McpTransport::Remote { kind: RemoteKind::Http, url: "u".into(), headers })];
    let tuning = Tuning { mcp_disabled: ["mine", "long-gone"].map(String::from).into(), ..Tuning::default() };
    assert_eq!(starting(&Opening::New, &tuning, &servers, |start| Codex.live(start)).unwrap().args, ["app-server"]);
    let mut rig = Rig::greeted(&Opening::New, &tuning, &servers, json!({"mcp_servers": {"mine": {"command": "x"}}}));
    let web = json!({"url": "u", "http_headers": {"Authorization": "Bearer secret"}, "enabled": true});
    let asked = rig.open("thread/start", Value::Null);
    assert_eq!(asked["config"]["mcp_servers"], json!({"web": web, "mine": {"enabled": false}}));
}

#[test]
fn settings_change_live_and_a_cleared_model_goes_back_to_the_default() {
    let mut rig = Rig::ready(Tuning { model: Some("small".into()), ..Tuning::default() });
    let (sandbox, effort) = (Some(Sandbox::ReadOnly), Some("low".to_owned()));
    rig.control(Control::Configure(Tuning { sandbox, effort, mode: Mode::Plan, ..Tuning::default() }));
    let expected = json!({
        "collaborationMode": {"mode": "plan", "settings": {"model": "big", "reasoning_effort": "low"}},
        "approvalPolicy": "on-request",
        "sandboxPolicy": {"type": "readOnly"},
        "threadId": THREAD,
    });
    assert_eq!(rig.answer("thread/settings/update", json!({})), expected);
    assert_eq!(rig.events(), [AgentEvent::Done { id: 7, reply: Ok(ControlReply::Done) }]);
}

#[test]
fn what_cannot_be_changed_live_is_refused_or_left_to_a_new_process() {
    let without = |name: &str| Control::Configure(Tuning { mcp_disabled: [name.into()].into(), ..Tuning::default() });
    for (control, expected) in [
        (without("mine"), Ok(ControlReply::NeedsRestart)),
        (without("other"), Err(Code::UnknownServer)),
        (Control::Reconnect("mine".into()), Ok(ControlReply::NeedsRestart)),
        (Control::Reconnect("other".into()), Err(Code::UnknownServer)),
        (Control::Configure(Tuning { effort: Some("vast".into()), ..Tuning::default() }), Err(Code::InvalidInput)),
    ] {
        let mut rig = Rig::ready(Tuning::default());
        rig.control(control.clone());
        let Some(AgentEvent::Done { reply, .. }) = rig.events().pop() else { panic!("no reply to {control:?}") };
        assert_eq!(reply.map_err(|failure| failure.code), expected, "{control:?}");
        assert!(!rig.has_called("thread/settings/update"));
    }
}

#[test]
fn a_schema_is_native_only_if_strict_mode_takes_it() {
    let object = |member: Value| json!({"type": "object", "properties": {"a": member}, "required": ["a"], "additionalProperties": false});
    for (schema, is_native) in [
        (object(json!({"type": "array", "items": object(json!({"type": ["string", "null"]}))})), true),
        (object(json!({"anyOf": [{"type": "string"}, {"$ref": "#"}]})), true),
        (object(json!({"type": "string", "pattern": r"^(?:a|\d)$"})), true),
        (object(json!({"type": "string", "pattern": "^(?!a)"})), false),
        (object(json!({"type": "string", "pattern": r"a\Z"})), false),
        (object(json!({"type": "object"})), false),
        (object(json!({"type": "array"})), false),
        (object(json!({"type": "string", "not": {"const": ""}})), false),
        (json!({"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": false}), false),
        (json!({"type": "string"}), false),
    ] {
        let mut rig = Rig::ready(Tuning { schema: Some(schema.clone().into()), ..Tuning::default() });
        rig.prompt("hi");
        let sent = rig.take_up("U");
        assert_eq!(sent["outputSchema"] == schema, is_native, "{schema}");
        assert_eq!(sent["input"][0]["text"] == "hi", is_native, "{schema}");
    }
}
