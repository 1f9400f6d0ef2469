//! Starting, tuning and leaving.

use serde_json::{Value, json};

use super::bench::{Bench, PLAIN, Setup, introduction, options, session};
use crate::agents::acp::{Plain, Quirks};
use crate::model::{
    AgentCommand, AgentEvent, Capability, Code, Control, ControlReply, Inspection, McpServer, McpState, McpTransport,
    Mode, Opening, RemoteKind, Topic, Tuning,
};

fn tuning(model: &str, effort: &str) -> Tuning {
    Tuning { model: Some(model.into()), effort: Some(effort.into()), ..Tuning::default() }
}

fn with_servers() -> Setup {
    let secret = || [("TOKEN".to_owned(), "t".to_owned())].into();
    let stdio = McpTransport::Stdio { command: "/bin/serve".into(), args: vec!["-v".into()], env: secret() };
    let http = McpTransport::Remote { kind: RemoteKind::Http, url: "http://127.0.0.1/mcp".into(), headers: secret() };
    let servers = [("near", stdio.clone()), ("far", http), ("off", stdio)];
    let servers = servers.map(|(name, transport)| McpServer::new(name, transport)).into();
    Setup {
        servers,
        tuning: Tuning { mcp_disabled: ["off".to_owned()].into(), ..Tuning::default() },
        ..Setup::default()
    }
}

fn done(reply: ControlReply) -> [AgentEvent; 1] {
    [AgentEvent::Done { id: 7, reply: Ok(reply) }]
}

#[test]
fn the_asking_mode_comes_before_plan_mode_and_all_before_ready() {
    let setup = Setup { tuning: Tuning { mode: Mode::Plan, ..tuning("Two", "high") }, ..Setup::resuming() };
    let mut bench = setup.start(&PLAIN);
    bench.answer("initialize", introduction());
    bench.answer("session/resume", session());
    for (id, value) in [("m", "two"), ("e", "high")] {
        assert_eq!(
            bench.answer("session/set_config_option", json!({})),
            json!({"configId": id, "value": value, "sessionId": "s"})
        );
    }
    assert_eq!(bench.answer("session/set_mode", json!({}))["modeId"], "default");
    assert_eq!(bench.events(), []);
    assert_eq!(bench.answer("session/set_mode", json!({}))["modeId"], "plan");
    let [AgentEvent::Ready(ready)] = &bench.events()[..] else { panic!() };
    assert_eq!((ready.native_id.as_str(), ready.version.as_deref()), ("s", Some("1.2")));
}

#[test]
fn a_bare_agent_claims_nothing_that_it_did_not_advertise() {
    use Capability::*;
    let mut bench = Setup::default().start(&PLAIN);
    bench.answer("initialize", json!({"protocolVersion": 1}));
    bench.answer("session/new", json!({"sessionId": "s"}));
    let [AgentEvent::Ready(ready)] = &bench.events()[..] else { panic!() };
    assert_eq!(ready.capabilities, [Questions, Mcp, InspectCommands, InspectMcp, InspectContext].into());
    bench.tell(AgentCommand::Shutdown);
    assert!(bench.out.input_closed && bench.sent.is_empty());
}

#[test]
fn a_row_of_quirks_alone_corrects_what_an_agent_advertises() {
    use Capability::*;
    let vendor = Plain::with(Quirks {
        env: &[("QUIET", "1")],
        has: &[Compact],
        lacks: &[Mcp, InspectMcp, InspectContext],
        resume_command: Some(&["agent", "--resume"]),
        unlisted_modes: &["default", "plan"],
        ..Quirks::NONE
    });
    let launch = Setup::default().launch(&vendor, None).unwrap();
    assert_eq!(launch.env, [("QUIET".into(), Some("1".into()))]);
    let mut bench = Bench::of(launch);
    bench.answer("initialize", json!({"protocolVersion": 1}));
    bench.answer("session/new", json!({"sessionId": "s"}));
    assert_eq!(bench.answer("session/set_mode", json!({}))["modeId"], "default");
    let [AgentEvent::Ready(ready)] = &bench.events()[..] else { panic!() };
    assert_eq!(ready.capabilities, [Questions, InspectCommands, Compact, Plan].into());
    assert_eq!(ready.resume_command.as_deref().unwrap(), ["agent", "--resume", "s"]);
}

#[test]
fn what_a_load_replays_is_not_passed_on() {
    let mut bench = Setup::resuming().start(&PLAIN);
    bench.answer("initialize", json!({"agentCapabilities": {"loadSession": true}}));
    bench.say("long ago");
    bench.update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Old"}));
    bench.answer("session/load", Value::Null);
    assert!(matches!(bench.events()[..], [AgentEvent::Ready(_)]));
}

#[test]
fn a_failed_start_has_the_code_of_its_cause() {
    let fork = || Setup { opening: Opening::Fork("s".parse().unwrap()), ..Setup::default() };
    for (setup, method, response, code) in [
        (Setup::default(), "session/new", json!({"error": {"code": -32000, "message": "No"}}), Code::AuthRequired),
        (Setup::default(), "session/new", json!({"error": {"code": -32603, "message": "No"}}), Code::StartFailed),
        (Setup::default(), "session/new", json!({"result": {"sessionId": "--help"}}), Code::StartFailed),
        (
            Setup::resuming(),
            "session/resume",
            json!({"error": {"code": -32002, "message": "No"}}),
            Code::ConversationLost,
        ),
        (Setup::resuming(), "session/resume", json!({"error": {"code": -32000, "message": "No"}}), Code::AuthRequired),
        (Setup::resuming(), "session/resume", json!({"result": {"sessionId": "other"}}), Code::ConversationLost),
        (fork(), "session/fork", json!({"error": {"code": -32602, "message": "No"}}), Code::ConversationLost),
    ] {
        let (mut bench, mut response) = (setup.start(&PLAIN), response);
        bench.answer("initialize", introduction());
        response["id"] = bench.expect(method)["id"].take();
        bench.frame(response.clone());
        assert_eq!(bench.failure().code, code, "{response}");
    }
    for (setup, introduction, code) in [
        (Setup::default(), json!({"protocolVersion": 2}), Code::StartFailed),
        (Setup::resuming(), json!({"protocolVersion": 1}), Code::ConversationLost),
        (with_servers(), json!({"protocolVersion": 1}), Code::Unsupported),
    ] {
        let mut bench = setup.start(&PLAIN);
        bench.answer("initialize", introduction);
        assert_eq!(bench.failure().code, code);
    }
}

#[test]
fn a_long_id_is_not_cut_in_the_middle_of_a_secret() {
    let id = format!("{} ghp_{} {}", "x".repeat(185), "a1B2c3D4e5".repeat(4), "y".repeat(512));
    for (setup, method) in [(Setup::default(), "session/new"), (Setup::resuming(), "session/resume")] {
        let mut bench = setup.start(&PLAIN);
        bench.answer("initialize", introduction());
        bench.answer(method, json!({"sessionId": id}));
        let message = bench.failure().message;
        assert!(message.contains("xxx") && !message.contains("a1B2"), "{message}");
    }
}

#[test]
fn only_our_own_servers_are_switched_and_only_by_a_restart() {
    let mut bench = with_servers().start(&PLAIN);
    let passed = bench.open("session/new")["mcpServers"].take();
    assert_eq!(
        passed.as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Value>(),
        json!(["near", "far"])
    );
    bench.control(Control::Inspect(Topic::Mcp));
    let Some(AgentEvent::Done { reply: Ok(ControlReply::Inspection(Inspection::Mcp(servers))), .. }) =
        bench.events().pop()
    else {
        panic!()
    };
    assert_eq!(servers.iter().map(|it| it.status).collect::<Vec<_>>(), [None, None, Some(McpState::Disabled)]);

    for control in [Control::Reconnect("near".into()), Control::Configure(Tuning::default())] {
        bench.control(control);
        assert_eq!(bench.events(), done(ControlReply::NeedsRestart));
    }
    bench.control(Control::Configure(Tuning { mcp_disabled: ["theirs".to_owned()].into(), ..Tuning::default() }));
    assert_eq!(bench.failure().code, Code::UnknownServer);
}

#[test]
fn a_change_that_is_refused_half_way_is_undone() {
    let mut bench = Bench::ready();
    bench.control(Control::Configure(tuning("two", "high")));
    bench.answer("session/set_config_option", json!({"configOptions": options("two", "low")}));
    bench.refuse("session/set_config_option", json!({"code": -32602, "message": "Not today"}));
    assert_eq!(bench.events(), []);
    assert_eq!(bench.answer("session/set_config_option", json!({}))["value"], "one");
    assert_eq!(bench.failure().message, "the agent refuses the effort high (Not today); it has: low, high");

    bench.control(Control::Configure(tuning("three", "low")));
    assert!(bench.failure().message.ends_with("it has: one, two") && bench.sent.is_empty());
}

#[test]
fn a_cleared_model_goes_back_by_whichever_method_the_agent_has() {
    let mut bench = Setup::default().start(&PLAIN);
    bench.answer("initialize", introduction());
    let models = json!({"currentModelId": "one", "availableModels": [{"modelId": "one"}, {"modelId": "two"}]});
    bench.answer("session/new", json!({"sessionId": "s", "models": models}));
    for (model, sent) in [(Some("two".to_owned()), "two"), (None, "one")] {
        bench.events();
        bench.control(Control::Configure(Tuning { model, ..Tuning::default() }));
        assert_eq!(bench.answer("session/set_model", json!({}))["modelId"], sent);
        assert_eq!(bench.events(), done(ControlReply::Done));
    }
}

#[test]
fn stdin_is_closed_once_the_session_is_or_the_time_is_up() {
    for answers in [true, false] {
        let mut bench = Bench::ready();
        bench.tell(AgentCommand::Shutdown);
        assert!(!bench.out.input_closed);
        if answers {
            drop(bench.answer("session/close", json!({})))
        } else {
            assert!(bench.tick())
        }
        assert!(bench.out.input_closed);
    }
}
