use serde_json::{Value, json};

use super::{KILO, OPENCODE};
use crate::agents::acp::tests::bench::{Bench, Setup};
use crate::agents::{Environment, LaunchContext, Vendor};
use crate::model::{AgentEvent, Ask, Code, Kind, Opening, Tuning};

fn opened(has_plugin: bool) -> Bench {
    let mut bench = Setup::default().start(&KILO);
    if has_plugin {
        bench.notify("_sidecall/loaded", json!({"servers": ["my", "my.server"]}));
    }
    bench.answer("initialize", json!({"protocolVersion": 1, "agentInfo": {"version": KILO.version}}));
    bench.answer("session/new", json!({"sessionId": "s"}));
    bench
}

pub fn prompted() -> Bench {
    let mut bench = opened(true);
    bench.prompt("go");
    bench.events();
    bench
}

fn begin_call(bench: &mut Bench, name: &str, kind: &str, input: Value) {
    bench.update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": name, "kind": kind}));
    bench.update(json!({
        "sessionUpdate": "tool_call_update", "toolCallId": "c",
        "status": "in_progress", "kind": kind, "rawInput": input,
    }));
}

#[track_caller]
fn shown(bench: &mut Bench) -> (Kind, String) {
    let (_, Ask::Approval(action)) = bench.asked() else { panic!("no approval") };
    (action.kind, action.preview.unwrap())
}

#[test]
fn a_plugin_that_has_not_loaded_is_warned_of() {
    assert!(matches!(opened(true).events()[..], [AgentEvent::Ready(_)]));
    let events = opened(false).events();
    assert!(matches!(events[..], [AgentEvent::RunsUnasked(_), AgentEvent::Unverified(_), AgentEvent::Ready(_)]));
}

#[test]
fn a_request_keeps_its_calls_input_unless_it_names_another_command() {
    for (command, preview) in [("make", "cd sub\nmake"), ("rm a", "rm a")] {
        let mut bench = prompted();
        begin_call(&mut bench, "bash", "execute", json!({"command": "make", "workdir": "sub"}));
        bench.permission(json!({"toolCallId": "c", "kind": "execute", "rawInput": {"command": command}}));
        assert_eq!(shown(&mut bench), (Kind::Shell, preview.into()));
    }
}

#[test]
fn an_mcp_call_that_follows_its_request_is_shown_whole_and_by_its_servers_own_name() {
    let mut bench = prompted();
    bench.permission(json!({"toolCallId": "c", "title": "my_server_stamp", "kind": "other", "rawInput": {}}));
    begin_call(&mut bench, "my_server_stamp", "other", json!({"word": "a"}));
    assert_eq!(shown(&mut bench), (Kind::Mcp, r#"my.server/stamp {"word":"a"}"#.into()));
}

#[test]
fn a_wait_that_would_not_end_fails_the_turn() {
    let waits = [
        ("_sidecall/offline", json!({"message": "Cannot connect to API"}), Code::AgentError),
        ("_sidecall/retry", json!({"status": 429, "waitMs": u64::MAX, "isTold": true}), Code::RateLimited),
    ];
    for (method, params, code) in waits {
        let mut bench = prompted();
        bench.notify(method, params);
        bench.stop("end_turn");
        bench.expect("session/cancel");
        assert_eq!(bench.failure().code, code);
    }
}

#[test]
fn an_outage_is_left_to_its_own_retries() {
    let mut bench = prompted();
    bench.notify("_sidecall/retry", json!({"status": 500, "waitMs": 30_000}));
    bench.expect("session/prompt");
    assert!(bench.sent.is_empty());
}

#[test]
fn the_callers_inline_settings_may_have_any_shape_but_must_be_an_object() {
    let launch = |inline: &str| {
        let env: Environment = [("OPENCODE_CONFIG_CONTENT", inline)].into_iter().collect();
        let (opening, tuning, folder) = (&Opening::New, &Tuning::default(), "/scratch".as_ref());
        let (cwd, scratch, env) = (folder, folder, &env);
        let start = LaunchContext {
            cwd,
            opening,
            tuning,
            mcp_servers: &[],
            env,
            scratch,
            login_method: None,
            is_recognized: false,
        };
        OPENCODE.live(&start).map(|launch| launch.env).map_err(|failure| failure.code)
    };
    let env = launch(r#"{"plugin": ["theirs"], "mode": 1}"#).unwrap();
    let (_, inline) = env.into_iter().find(|(name, _)| name == "OPENCODE_CONFIG_CONTENT").unwrap();
    let config: Value = serde_json::from_slice(inline.unwrap().as_encoded_bytes()).unwrap();
    assert_eq!(config["plugin"], json!(["theirs", "/scratch/plugin.js"]));
    assert_eq!(config["mode"]["build"]["permission"]["**"], "ask");
    for inline in ["[]", "{// A comment\n}"] {
        assert_eq!(launch(inline), Err(Code::StartFailed));
    }
}
