//! The start, settings and controls.

use super::*;
use crate::model::RemoteKind;

fn reply(events: Vec<AgentEvent>) -> Result<ControlReply, Failure> {
    let [AgentEvent::Done { id: 7, reply }] = &events[..] else { panic!("{events:?}") };
    reply.clone()
}

fn tuning(model: &str, effort: &str) -> Tuning {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    Tuning { model: given(model), effort: given(effort), ..Tuning::default() }
}

#[test]
fn what_is_private_goes_over_stdin() {
    let headers = [("Authorization".into(), "secret".into())].into();
    let server = |name: &str, transport| McpServer::new(name, transport);
    let http = McpTransport::Remote { kind: RemoteKind::Http, url: "http://localhost".into(), headers };
    let servers = [server("on", http.clone()), server("off", http)];
    let tuning =
        Tuning { instructions: Some("secret".into()), mcp_disabled: ["off".into()].into(), ..Tuning::default() };
    let launched = launch(&Opening::New, &tuning, &servers, None);
    assert!(launched.files.is_empty() && !format!("{:?}", launched.args).contains("secret"));

    let mut bench = Bench::starting(&tuning, &servers, None);
    assert_eq!(bench.last()["request"]["appendSystemPrompt"], "secret");
    assert_eq!(bench.reply(catalog()), []);
    let sent = json!({"on": {"type": "http", "url": "http://localhost", "headers": {"Authorization": "secret"}}});
    assert_eq!(bench.last()["request"]["servers"], sent);
    assert_eq!(bench.reply(json!({}))[0], AgentEvent::Commands(vec!["new".into(), "clear".into()]));
}

#[test]
fn a_model_or_effort_that_it_lacks_is_refused_with_those_that_it_has() {
    let mut bench = Bench::starting(&tuning("huge", ""), &[], None);
    bench.reply(catalog());
    let events = bench.refuse("Model 'huge' not found");
    assert!(matches!(&events[..], [AgentEvent::Failed(failure)] if failure.message.ends_with("default, small")));

    for (model, effort, offered, code) in [
        ("default", "max", "low, high", Code::InvalidInput),
        ("small", "low", "none", Code::Unsupported),
        ("small", "lots", "none", Code::InvalidInput),
        ("", "lots", "max", Code::InvalidInput),
    ] {
        let failure = reply(Bench::ready().control(Control::Configure(tuning(model, effort)))).unwrap_err();
        assert!(failure.code == code && failure.message.ends_with(offered), "{failure}");
    }
}

#[test]
fn a_change_is_live_where_it_can_be() {
    let mut bench = Bench::ready();
    bench.control(Control::Configure(Tuning { mode: Mode::Plan, ..tuning("default", "low") }));
    for subtype in ["set_model", "apply_flag_settings", "get_settings"] {
        assert_eq!(bench.last()["request"]["subtype"], subtype);
        assert_eq!(bench.reply(Value::Null), []);
    }
    assert_eq!(reply(bench.reply(json!({"mode": "plan"}))), Ok(ControlReply::Done));
    assert_eq!(bench.frames([system("status", json!({"permissionMode": "plan"}))]), []);

    let with_schema = Tuning { schema: Some(json!({}).into()), ..Tuning::default() };
    assert_eq!(reply(bench.control(Control::Configure(with_schema))), Ok(ControlReply::NeedsRestart));
}

#[test]
fn a_change_that_was_half_made_needs_a_restart() {
    let mut bench = Bench::ready();
    bench.control(Control::Configure(tuning("default", "low")));
    bench.reply(Value::Null);
    assert_eq!(reply(bench.refuse("no")), Ok(ControlReply::NeedsRestart));
}

#[test]
fn an_effort_that_it_would_replace_is_refused() {
    let mut bench = Bench::starting(&tuning("", "max"), &[], None);
    bench.reply(catalog());
    bench.reply(Value::Null);
    let events = bench.reply(json!({"applied": {"model": "old-1", "effort": "high"}}));
    assert!(matches!(&events[..], [AgentEvent::Failed(failure)] if failure.code == Code::InvalidInput));
}

#[test]
fn the_first_deny_rule_needs_a_restart_unless_the_hooks_are_confirmed() {
    for (answer, done) in
        [(json!({"hooks_applied": true}), ControlReply::Done), (json!({}), ControlReply::NeedsRestart)]
    {
        let mut bench = Bench::ready();
        bench.control(Control::Configure(Tuning { denied_kinds: [Kind::Read].into(), ..Tuning::default() }));
        bench.refuse("Unsupported control request subtype: get_hooks_listing");
        assert_eq!(bench.last()["request"]["hooks"]["PreToolUse"][0]["onFailure"], "block");
        assert_eq!(reply(bench.reply(answer)), Ok(done));
    }
}

#[test]
fn a_cleared_model_is_the_users_own_again() {
    let mut bench = Bench::ready();
    bench.control(Control::Configure(tuning("small", "")));
    bench.reply(Value::Null);
    bench.control(Control::Configure(Tuning::default()));
    bench.reply(json!({"effective": {"model": "theirs"}}));
    assert_eq!(bench.last()["request"], json!({"subtype": "set_model", "model": "theirs"}));
}

#[test]
fn a_mode_that_does_not_ask_is_undone() {
    let (mut bench, _) = Bench::running();
    let mut enter = |mode: &str| bench.frames([system("status", json!({"permissionMode": mode}))]);
    assert_eq!(enter("plan"), [AgentEvent::ModeChanged(Mode::Plan)]);
    assert_eq!(enter("acceptEdits"), [AgentEvent::ModeChanged(Mode::Ask)]);
    assert_eq!(bench.last()["request"], json!({"subtype": "set_permission_mode", "mode": "default"}));
}

#[test]
fn a_rewind_says_how_far_it_got() {
    let mut bench = Bench::ready();
    bench.control(Control::Rewind {
        turn: ID.into(),
        latest: ID.into(),
        files: true,
        conversation: true,
        dry_run: false,
    });
    bench.reply(json!({"canRewind": true, "filesChanged": ["/a"]}));
    assert_eq!(bench.last()["request"]["dry_run"], false);
    bench.reply(json!({"canRewind": true}));
    let outcome = reply(bench.reply(json!({"rewound": false, "reason": "target_not_found"})));
    let Ok(ControlReply::Rewound { restored, failure: Some(failure) }) = outcome else { panic!("{outcome:?}") };
    assert_eq!(restored, Restored { files: true, conversation: false, paths: vec!["/a".into()] });
    assert!(failure.message.ends_with("target_not_found"));
}

#[test]
fn a_rewind_owns_up_to_our_guidance_and_to_nothing_else() {
    let (mut bench, prompt) = Bench::running();
    bench.control(Control::Steer { text: "left".into(), attachable: 0..0 });
    let (guidance, turn) = (bench.last()["uuid"].clone(), prompt.as_str().unwrap().to_owned());

    let mut later = Bench::ready();
    later.control(Control::Rewind { latest: turn.clone(), turn, files: false, conversation: true, dry_run: false });
    let mut refuse = || later.reply(json!({"rewound": false, "reason": "unseen_later_turn"}));
    let events = std::iter::repeat_with(&mut refuse).take(100).find(|events| !events.is_empty()).unwrap();
    assert!(matches!(reply(events), Ok(ControlReply::Rewound { failure: Some(_), .. })));
    assert_eq!(later.sent[2]["request"]["last_seen_user_message_uuid"], guidance);
}

#[test]
fn a_login_is_told_from_none() {
    for (account, logged_in) in [
        (json!({"tokenSource": "none", "apiProvider": "firstParty"}), json!(false)),
        (json!({"subscriptionType": "max", "apiProvider": "firstParty"}), json!(true)),
        (json!({"apiProvider": "bedrock"}), Value::Null),
    ] {
        let shown =
            to_json(crate::agents::vendors::claude::catalog::Catalog::new(&json!({"account": account})).account());
        assert_eq!(shown["logged_in"], logged_in, "{account}");
    }
}
