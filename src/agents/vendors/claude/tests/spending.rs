//! What a turn has used before its result says so, and what is left of the plan.

use super::*;

fn stream(event: Value) -> Value {
    json!({"type": "stream_event", "event": event, "parent_tool_use_id": null})
}

fn usage() -> Value {
    json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1})
}

fn begun(id: &str) -> Value {
    stream(json!({"type": "message_start", "message": {"id": id, "usage": usage()}}))
}

fn block(id: &str, parent: Option<&str>) -> Value {
    json!({"type": "assistant", "message": {"id": id, "usage": usage()}, "parent_tool_use_id": parent})
}

fn call(id: &str) -> [Value; 4] {
    let end = stream(json!({"type": "message_delta", "usage": {"output_tokens": 20}}));
    [begun(id), block(id, None), end, block(id, None)]
}

fn floors(events: Vec<AgentEvent>) -> Vec<Usage> {
    let floor = |event| if let AgentEvent::UsedAtLeast(usage) = event { Some(usage) } else { None };
    events.into_iter().filter_map(floor).collect()
}

fn tokens(calls: u64, output: u64) -> Usage {
    let (input_tokens, cached_input_tokens) = (Some(100 * calls), Some(90 * calls));
    Usage { input_tokens, output_tokens: Some(output), cached_input_tokens, cost_usd: None }
}

fn cost(dollars: &str) -> Value {
    json!({"text": format!("Estimated cost:        ${dollars}\nTotal duration (API):  0s")})
}

#[test]
fn each_call_counts_once_and_a_broken_stream_not_at_all() {
    let (mut bench, prompt) = Bench::running();
    bench.sent.clear();
    assert_eq!(floors(bench.frames(call("a"))), [tokens(1, 20)]);
    assert_eq!(floors(bench.frames([block("s", Some("toolu_1")), block("s", Some("toolu_1"))])), [tokens(2, 21)]);
    assert_eq!(floors(bench.frames([begun("broken"), block("broken", None)])), []);
    assert_eq!(floors(bench.frames([block("unstreamed", None)])), [tokens(3, 22)]);
    assert!(bench.sent.is_empty(), "{:?}", bench.sent);

    bench.frames([result(&[&prompt])]);
    bench.prompt("again");
    assert_eq!(floors(bench.frames(call("b"))), [tokens(1, 20)]);
}

#[test]
fn the_cost_is_asked_for_in_one_turn_and_its_rounding_is_taken_off() {
    let (mut bench, prompt) = Bench::running();
    bench.command(AgentCommand::ReportCost);
    assert_eq!(bench.last()["request"]["subtype"], "get_session_cost");
    assert_eq!(bench.reply(cost("1.00")), []);
    bench.frames(call("a"));
    assert_eq!(floors(bench.reply(cost("1.60"))), [Usage { cost_usd: Some(0.59), ..tokens(1, 20) }]);
    bench.frames(call("b"));
    bench.frames([with(result(&[&prompt]), json!({"total_cost_usd": 2.0}))]);
    let late = bench.sent.iter().rfind(|sent| sent["request"]["subtype"] == "get_session_cost").unwrap().clone();

    bench.prompt("again");
    bench.frames(call("c"));
    assert_eq!(bench.last()["type"], "user");
    bench.command(AgentCommand::ReportCost);
    bench.sent.push(late);
    assert_eq!(bench.reply(cost("9.00")), []);
    bench.frames(call("d"));
    assert_eq!(floors(bench.reply(cost("2.50")))[0].cost_usd, Some(0.495));
    bench.frames(call("e"));
    assert_eq!(bench.reply(json!({"text": "You are on a plan"})), []);
}

#[test]
fn a_headless_turn_asks_for_the_cost_once_its_prompt_is_sent() {
    let turn = Headless { text: "hello".into(), attachable: 0..0, cloud_env: None, approves_all: false };
    let mut bench = Bench::starting(&Tuning::default(), &[], Some(&turn));
    bench.command(AgentCommand::ReportCost);
    bench.reply(catalog());
    bench.reply(cost("0.0000"));
    assert_eq!(floors(bench.frames(call("a"))), [tokens(1, 20)]);
    assert_eq!(floors(bench.reply(cost("0.0300")))[0].cost_usd, Some(0.0299));
}

#[test]
fn the_quota_is_what_is_fetched_or_else_what_was_announced() {
    let mut bench = Bench::ready();
    let windows = json!({
        "five_hour": {"utilization": 0.9, "resetsAt": 1},
        "seven_day": {"utilization": 1.04, "resetsAt": 4_000_000_000_u64},
    });
    bench.frames([json!({"type": "rate_limit_event", "rate_limit_info": {"unifiedWindows": windows}})]);
    let mut quota = |limits: Value| {
        bench.control(Control::Inspect(Topic::Quota));
        match &bench.reply(json!({"rate_limits": limits}))[..] {
            [AgentEvent::Done { reply: Ok(ControlReply::Inspection(found)), .. }] => json!(found),
            other => panic!("{other:?}"),
        }
    };
    let announced = json!([
        {"window": "five_hour", "used_percent": null, "resets_at": null},
        {"window": "seven_day", "used_percent": 100.0, "resets_at": "2096-10-02T07:06:40Z"},
    ]);
    assert_eq!(quota(Value::Null), announced);
    let fetched = quota(json!({
        "five_hour": {"utilization": 12.5, "resets_at": "2027-01-01T10:00:00.412345+00:00"},
        "seven_day_opus": null,
        "extra_usage": {"is_enabled": false, "utilization": null},
    }));
    assert_eq!(fetched, json!([{"window": "five_hour", "used_percent": 12.5, "resets_at": "2027-01-01T10:00:00Z"}]));
}
