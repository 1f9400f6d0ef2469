//! Every way that a run can end, by the SDK's `TerminalReason` and `SDKAssistantMessageError`, and the API's stop reasons.

use Reason::*;

use super::*;

const ERROR: (Code, Option<Reason>) = (Code::AgentError, None);
const LOGIN: (Code, Option<Reason>) = (Code::AuthRequired, None);

fn because(reason: Reason) -> (Code, Option<Reason>) {
    (reason.code(), Some(reason))
}

fn end_of(before: Vec<Value>, fields: Value) -> Option<TurnEnd> {
    let (mut bench, prompt) = Bench::running();
    bench.frames(before);
    ending(bench.frames([with(result(&[&prompt]), fields)]))
}

fn verdict_of(before: Vec<Value>, fields: Value) -> (Code, Option<Reason>) {
    let failure = failure(end_of(before, fields));
    (failure.code, failure.reason)
}

fn api_error(label: &str, detail: &str) -> Value {
    with(said("m", "API Error"), json!({"error": label, "api_error": detail}))
}

fn limit_event(info: Value) -> Value {
    json!({"type": "rate_limit_event", "rate_limit_info": info})
}

#[test]
fn no_terminal_reason_but_completed_is_an_answer() {
    for (reason, expected) in [
        ("blocking_limit", because(ContextFull)),
        ("rapid_refill_breaker", because(ContextFull)),
        ("prompt_too_long", because(ContextFull)),
        ("five_hour_line_reached", because(UsageWindow)),
        ("stop_hook_prevented", because(Blocked)),
        ("hook_stopped", because(Blocked)),
        ("structured_output_retry_exhausted", (Code::SchemaMismatch, None)),
        ("image_error", ERROR),
        ("model_error", ERROR),
        ("api_error", ERROR),
        ("malformed_tool_use_exhausted", ERROR),
        ("tool_deferred", ERROR),
        ("tool_deferred_unavailable", ERROR),
        ("max_turns", ERROR),
        ("budget_exhausted", ERROR),
        ("background_requested", ERROR),
        ("conversation_ended", ERROR),
        ("turn_setup_failed", ERROR),
        ("novel", ERROR),
    ] {
        for is_error in [false, true] {
            assert_eq!(
                verdict_of(vec![], json!({"terminal_reason": reason, "is_error": is_error})),
                expected,
                "{reason}"
            );
        }
    }
    for reason in ["aborted_streaming", "aborted_tools"] {
        assert_eq!(end_of(vec![], json!({"terminal_reason": reason})), Some(TurnEnd::Cancelled));
    }
    assert!(failure(end_of(vec![], json!({"terminal_reason": "novel"}))).message.contains("novel"));
}

#[test]
fn a_completed_run_needs_a_whole_answer_from_the_model() {
    for reason in ["end_turn", "stop_sequence", "tool_use"] {
        assert_eq!(end_of(vec![], json!({"stop_reason": reason})), COMPLETED);
    }
    for (fields, expected) in [
        (json!({"stop_reason": "max_tokens"}), because(AnswerCut)),
        (json!({"stop_reason": "model_context_window_exceeded"}), because(ContextFull)),
        (json!({"stop_reason": "refusal"}), because(Refused)),
        (json!({"stop_reason": "pause_turn"}), ERROR),
        (json!({"stop_reason": "novel"}), ERROR),
        (json!({"num_turns": 0}), ERROR),
        (json!({"prompt_ending": {"kind": "stopped_by_hook"}}), because(Blocked)),
        (json!({"subtype": "error_during_execution"}), ERROR),
        (json!({"subtype": "error_max_turns"}), ERROR),
        (json!({"subtype": "error_max_budget_usd"}), ERROR),
        (json!({"subtype": "error_max_structured_output_retries"}), (Code::SchemaMismatch, None)),
    ] {
        assert_eq!(verdict_of(vec![], fields.clone()), expected, "{fields}");
    }
}

#[test]
fn an_api_failure_is_named_by_its_fields() {
    for (label, detail, status, expected) in [
        ("authentication_failed", "", 0, LOGIN),
        ("oauth_org_not_allowed", "", 403, LOGIN),
        ("account_on_hold", "", 403, LOGIN),
        ("verification_required", "", 403, LOGIN),
        ("cloud_credential_error", "", 0, LOGIN),
        ("invalid_request", "org_disabled_credential", 400, LOGIN),
        ("billing_error", "", 400, because(OutOfCredit)),
        ("rate_limit", "", 429, because(Throttled)),
        ("rate_limit", "usage_limit_reached", 429, because(UsageWindow)),
        ("overloaded", "", 529, because(Overloaded)),
        ("server_error", "", 529, because(Overloaded)),
        ("max_output_tokens", "", 0, because(AnswerCut)),
        ("invalid_request", "request_too_large", 413, because(ContextFull)),
        ("invalid_request", "", 400, ERROR),
        ("model_not_found", "", 404, ERROR),
        ("server_error", "", 500, ERROR),
        ("unknown", "", 400, ERROR),
    ] {
        let status = (status > 0).then_some(status);
        let fields = json!({"is_error": true, "terminal_reason": "api_error", "api_error_status": status});
        assert_eq!(verdict_of(vec![api_error(label, detail)], fields), expected, "{label} {detail}");
    }
}

#[test]
fn an_announced_limit_holds_until_the_next_announcement() {
    let window = json!({"status": "rejected", "resetsAt": 86_400, "rateLimitType": "five_hour"});
    let on_overage = with(window.clone(), json!({"isUsingOverage": true}));
    let mut bench = Bench::ready();
    for (announced, reason, retry_at) in [
        (Some(window), UsageWindow, Some(86_400)),
        (None, UsageWindow, Some(86_400)),
        (Some(on_overage), Throttled, None),
        (Some(json!({"status": "rejected"})), Throttled, None),
    ] {
        let prompt = bench.prompt("hello");
        bench.frames([init(ID)].into_iter().chain(announced.map(limit_event)));
        let failed = with(result(&[&prompt]), json!({"is_error": true, "api_error_status": 429}));
        let failure = failure(ending(bench.frames([api_error("rate_limit", ""), failed])));
        assert_eq!((failure.reason, failure.retry_at), (Some(reason), retry_at.map(Utc::from_seconds)));
    }
}

#[test]
fn only_a_hopeless_retry_is_cut_short() {
    let limited = |time: &str| Some((Code::RateLimited, Some(format!("2026-03-01T{time}Z").parse().unwrap())));
    for (status, label, delays, outcome) in [
        (401, "authentication_failed", &[500][..], None),
        (401, "authentication_failed", &[500, 1000], Some((Code::AuthRequired, None))),
        (429, "rate_limit", &[600, 1200, 2400, 4800], None),
        (429, "rate_limit", &[500, 1000, 2000, 4000, 8000], limited("02:00:09")),
        (429, "rate_limit", &[8900, 8200], None),
        (429, "rate_limit", &[71_821], None),
        (429, "rate_limit", &[45_000, 45_000], limited("02:00:46")),
        (529, "overloaded", &[30_000; 9], None),
    ] {
        let (mut bench, prompt) = Bench::running();
        bench.frames((1..).zip(delays).map(|(attempt, delay)| retry(status, label, attempt, *delay)));
        assert_eq!(bench.last()["request"]["subtype"] == "interrupt", outcome.is_some(), "{label} {delays:?}");
        if let Some(expected) = outcome {
            let failure = failure(ending(bench.frames([aborted(&[&prompt])])));
            assert_eq!((failure.code, failure.retry_at), expected);
        }
    }
}
