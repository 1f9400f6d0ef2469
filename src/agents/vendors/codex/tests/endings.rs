//! Every way that a turn can end, by the schema of `app-server`, and the retries before it.

use super::*;
use crate::model::{Code, Reason, Usage, Utc};

#[test]
fn only_a_completed_turn_without_an_error_is_an_answer() {
    for status in ["interrupted", "failed", "inProgress", "novel"] {
        let mut rig = Rig::running(Tuning::default());
        rig.end("U", status);
        let failure = failure(&mut rig);
        assert!(failure.code == Code::AgentError && failure.message.contains(status), "{failure}");
    }
    let mut rig = Rig::running(Tuning::default());
    rig.notify("turn/completed", json!({"turn": {"id": "U", "status": "completed", "error": {"message": "but"}}}));
    assert_eq!(failure(&mut rig).message, "but");
}

#[test]
fn every_kind_of_error_has_its_code_and_reason() {
    let by_status = |status: Option<u16>| {
        [
            "httpConnectionFailed",
            "responseStreamConnectionFailed",
            "responseStreamDisconnected",
            "responseTooManyFailedAttempts",
        ]
        .map(|kind| json!({kind: {"httpStatusCode": status}}))
        .to_vec()
    };
    let words = |words: &str| words.split(' ').map(Value::from).collect::<Vec<_>>();
    let because = |reason: Reason| (reason.code(), Some(reason));
    let unexplained = "sessionBudgetExceeded modelNotFound tooManyDenials internalServerError badRequest \
                       threadRollbackFailed sandboxError other novel";
    for (infos, expected) in [
        (words("usageLimitExceeded"), because(Reason::UsageWindow)),
        (words("rateLimitExceeded"), because(Reason::Throttled)),
        (
            words("apiKeySpendLimitExceeded projectSpendLimitExceeded organizationSpendLimitExceeded"),
            because(Reason::OutOfCredit),
        ),
        (words("contextWindowExceeded"), because(Reason::ContextFull)),
        (words("serverOverloaded flexUnavailable policyCapacityUnavailable"), because(Reason::Overloaded)),
        (words("cyberPolicy bioPolicy misalignmentPolicyViolation"), because(Reason::Refused)),
        (words("inferenceHookDenied"), because(Reason::Blocked)),
        (words("unauthorized"), (Code::AuthRequired, None)),
        (words(unexplained), (Code::AgentError, None)),
        (by_status(Some(429)), because(Reason::Throttled)),
        (by_status(Some(402)), because(Reason::OutOfCredit)),
        (by_status(Some(503)), because(Reason::Overloaded)),
        (by_status(Some(401)), (Code::AuthRequired, None)),
        (by_status(None), (Code::AgentError, None)),
        (vec![json!({"activeTurnNotSteerable": {"turnKind": "compact"}}), Value::Null], (Code::AgentError, None)),
    ] {
        for info in infos {
            let mut rig = Rig::running(Tuning::default());
            let limits = json!({"primary": {"usedPercent": 100, "resetsAt": 9}, "secondary": {"usedPercent": 5, "resetsAt": 99}});
            rig.notify("account/rateLimits/updated", json!({"rateLimits": limits}));
            let error = json!({"message": "no", "codexErrorInfo": info});
            rig.notify("turn/completed", json!({"turn": {"id": "U", "status": "failed", "error": error}}));
            let failure = failure(&mut rig);
            assert_eq!((failure.code, failure.reason), expected, "{info}");
            assert_eq!(failure.retry_at, (info == "usageLimitExceeded").then(|| Utc::from_seconds(9)), "{info}");
        }
    }
}

#[test]
fn a_hook_that_ends_the_turn_blocks_it_and_one_that_stops_a_tool_does_not() {
    for (event, ends_turn) in [("preCompact", true), ("userPromptSubmit", true), ("preToolUse", false), ("stop", false)]
    {
        let mut rig = Rig::running(Tuning::default());
        rig.notify("hook/completed", json!({"run": {"status": "stopped", "eventName": event}}));
        rig.end("U", "completed");
        if ends_turn {
            assert_eq!(failure(&mut rig).reason, Some(Reason::Blocked));
        } else {
            assert_eq!(rig.events(), [COMPLETED]);
        }
    }
}

#[test]
fn a_question_in_passing_is_no_part_of_the_answer() {
    let mut rig = Rig::running(Tuning::default());
    for (text, delivery) in [("Which?", json!("async")), ("Done", Value::Null), ("Bye", json!("async"))] {
        rig.item(
            "completed",
            json!({"type": "agentMessage", "phase": "final_answer", "delivery": delivery, "text": text}),
        );
    }
    rig.end("U", "completed");
    assert!(rig.events().ends_with(&[AgentEvent::MessageBreak, AgentEvent::Message("Done".into()), COMPLETED]));
}

#[test]
fn logged_waits_are_ridden_out_for_a_minute_in_all() {
    let coloured = "\x1b[2mcodex_core::responses_retry\x1b[0m: retrying \x1b[3mturn_id\x1b[0m\x1b[2m=\x1b[0mU \
                    \x1b[3mdelay\x1b[0m\x1b[2m=\x1b[0m24.9871s \x1b[3mhttp_status_code\x1b[0m\x1b[2m=\x1b[0m429";
    let as_json = r#"{"fields":{"turn_id":"U","delay":"24999.5ms","http_status_code":429},"target":"codex_core::responses_retry"}"#;
    let mut rig = Rig::running(Tuning::default());
    for (line, gives_up) in [(coloured, false), (as_json, false), ("delay=9999s", false), (coloured, true)] {
        rig.driver.stderr_line(line, &mut rig.out);
        assert_eq!(rig.has_called("turn/interrupt"), gives_up);
    }
    rig.end("U", "interrupted");
    let failure = failure(&mut rig);
    assert!(failure.reason == Some(Reason::Throttled) && failure.retry_at.is_some(), "{failure:?}");
}

#[test]
fn a_wait_that_is_not_logged_is_given_up_unless_the_model_answers() {
    for answers in [false, true] {
        let mut rig = Rig::running(Tuning::default());
        let error = json!({"codexErrorInfo": {"responseStreamDisconnected": {"httpStatusCode": 429}}});
        rig.notify("error", json!({"error": error, "willRetry": true}));
        if answers {
            rig.item("started", json!({"type": "reasoning"}));
        }
        assert!(rig.out.timer.is_some());
        rig.driver.timer(&mut rig.out);
        assert_eq!(rig.has_called("turn/interrupt"), !answers);
    }
}

#[test]
fn output_whose_tokens_are_never_reported_makes_the_usage_unknown() {
    let mut rig = Rig::running(Tuning::default());
    rig.notify("thread/tokenUsage/updated", json!({"turnId": "U", "tokenUsage": {"total": {"inputTokens": 9}}}));
    rig.item("started", json!({"type": "agentMessage"}));
    rig.command(AgentCommand::Interrupt);
    rig.end("U", "interrupted");
    assert!(rig.events().ends_with(&[AgentEvent::Usage(Usage::default()), AgentEvent::TurnEnded(TurnEnd::Cancelled)]));
}
