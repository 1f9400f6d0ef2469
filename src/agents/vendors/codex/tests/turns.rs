//! A turn from its prompt to its end, with what runs beside it.

use super::*;
use crate::model::{Code, ControlReply, Failure, Reason, Task, TaskKind, TurnEnd, Usage};

const DONE: AgentEvent = AgentEvent::Done { id: 7, reply: Ok(ControlReply::Done) };

#[test]
fn only_the_prompts_own_item_is_acceptance() {
    let mut rig = Rig::ready(Tuning::default());
    rig.prompt("hi");
    rig.answer("turn/start", json!({"turn": {"id": "U"}}));
    rig.notify("turn/started", json!({"turn": {"id": "U"}}));
    rig.read(&json!({"clientUserMessageId": "another's"}), "U");
    rig.notify("hook/completed", json!({"run": {"status": "blocked", "entries": [{"text": "not today"}]}}));
    assert!(matches!(rig.events()[..], [AgentEvent::Notice(_)]));
    rig.end("U", "completed");
    let Some(AgentEvent::TurnEnded(TurnEnd::Rejected(rejection))) = rig.events().pop() else { panic!("not rejected") };
    assert_eq!((rejection.reason, &*rejection.message), (Some(Reason::Blocked), "a hook blocked the turn: not today"));
}

#[test]
fn a_prompt_past_codexs_limit_is_rejected_as_too_large() {
    let mut rig = Rig::ready(Tuning::default());
    rig.prompt("hi");
    rig.respond("turn/start", "error", json!({"message": "long", "data": {"input_error_code": "input_too_large"}}));
    assert_eq!(failure(&mut rig).code, Code::TooLarge);
}

#[test]
fn a_refused_model_lists_the_others() {
    let mut rig = Rig::running(Tuning { model: Some("typo".into()), ..Tuning::default() });
    let error = json!({"message": "The 'typo' model is not supported", "codexErrorInfo": "other"});
    rig.notify("turn/completed", json!({"turn": {"id": "U", "status": "failed", "error": error}}));
    assert!(failure(&mut rig).message.ends_with("Codex has: big, small"));
}

#[test]
fn a_refused_login_is_not_retried() {
    let mut rig = Rig::running(Tuning::default());
    let info = json!({"responseStreamDisconnected": {"httpStatusCode": 401}});
    let error = json!({"message": "Reconnecting... 1/5", "additionalDetails": "bad key", "codexErrorInfo": info});
    rig.notify("error", json!({"error": error, "willRetry": true}));
    rig.answer("turn/interrupt", json!({}));
    rig.end("U", "interrupted");
    assert_eq!(failure(&mut rig), Failure::new(Code::AuthRequired, "bad key"));
}

#[test]
fn an_interrupt_waits_until_codex_would_obey_it() {
    let mut rig = Rig::ready(Tuning::default());
    rig.prompt("hi");
    rig.command(AgentCommand::Interrupt);
    rig.answer("turn/start", json!({"turn": {"id": "U"}}));
    assert!(!rig.has_called("turn/interrupt"));
    rig.notify("turn/started", json!({"turn": {"id": "U"}}));
    assert_eq!(rig.answer("turn/interrupt", json!({}))["turnId"], "U");
    rig.end("U", "interrupted");
    assert_eq!(rig.events(), [AgentEvent::TurnEnded(TurnEnd::Cancelled)]);
}

#[test]
fn guidance_that_crosses_the_end_of_codexs_turn_is_still_part_of_ours() {
    let mut rig = Rig::running(Tuning::default());
    rig.control(Control::Steer { text: "more".into(), attachable: 0..0 });
    rig.end("U", "completed");
    assert_eq!(rig.events(), []);
    rig.take_up("V");
    rig.end("V", "completed");
    assert_eq!(rig.events(), [DONE, AgentEvent::GuidanceRead(7), COMPLETED]);
}

#[test]
fn a_response_that_comes_after_its_turn_has_ended_does_not_reopen_it() {
    let mut rig = Rig::running(Tuning::default());
    rig.control(Control::Steer { text: "more".into(), attachable: 0..0 });
    let sent = rig.call("turn/start")["params"].clone();
    rig.read(&sent, "U");
    rig.end("U", "completed");
    rig.answer("turn/start", json!({"turn": {"id": "U"}}));
    assert_eq!(rig.events(), [DONE, AgentEvent::GuidanceRead(7), COMPLETED]);
}

#[test]
fn a_compaction_is_told_what_to_keep_and_is_a_turn() {
    let mut rig = Rig::ready(Tuning::default());
    rig.command(AgentCommand::Prompt(Message::Compact("the todo list".into())));
    assert!(rig.answer("thread/inject_items", json!({})).to_string().contains("the todo list"));
    rig.answer("thread/compact/start", json!({}));
    rig.notify("turn/started", json!({"turn": {"id": "U"}}));
    rig.item("completed", json!({"type": "contextCompaction"}));
    rig.end("U", "completed");
    assert_eq!(
        rig.events(),
        [AgentEvent::Accepted { native_turn: Some("U".into()) }, AgentEvent::Compacted, COMPLETED]
    );
}

#[test]
fn usage_is_the_sum_of_this_turns_requests() {
    let mut rig = Rig::running(Tuning::default());
    for (turn, total, last) in [("old", 800, 100), ("U", 830, 30), ("U", 830, 30), ("U", 870, 40)] {
        let report = json!({"total": {"inputTokens": total}, "last": {"inputTokens": last}});
        rig.notify("thread/tokenUsage/updated", json!({"turnId": turn, "tokenUsage": report}));
    }
    let last = rig.events().into_iter().rfind(|event| matches!(event, AgentEvent::Usage(_)));
    assert_eq!(last, Some(AgentEvent::Usage(Usage { input_tokens: Some(70), ..Usage::default() })));
}

#[test]
fn the_shortcut_reads_only_our_own_threads_deltas() {
    let line = |thread: &str, text: &str| {
        let params = json!({"threadId": thread, "turnId": "U", "itemId": "I", "delta": text});
        json!({"method": "item/agentMessage/delta", "params": params, "emittedAtMs": 1}).to_string()
    };
    let mut rig = Rig::running(Tuning::default());
    for (thread, text, read) in [(THREAD, "a", true), ("child", "b", false), (THREAD, "\"é\"\n", true)] {
        assert_eq!(rig.driver.text_delta(&line(thread, text)).as_deref(), read.then_some(text));
    }
    rig.end("U", "completed");
    assert_eq!(rig.driver.text_delta(&line(THREAD, "late")), None);
}

#[test]
fn a_subagent_is_a_task_and_none_of_its_output_is_the_parents() {
    let mut rig = Rig::running(Tuning::default());
    rig.item(
        "completed",
        json!({"type": "subAgentActivity", "kind": "started", "agentThreadId": "C", "agentPath": "/a"}),
    );
    rig.notify("turn/started", json!({"threadId": "C", "turn": {"id": "U"}}));
    rig.notify("item/agentMessage/delta", json!({"threadId": "C", "delta": "child"}));
    rig.notify(
        "item/completed",
        json!({"threadId": "C", "turnId": "U", "item": {"type": "agentMessage", "text": "child"}}),
    );
    rig.notify("turn/completed", json!({"threadId": "C", "turn": {"id": "U", "status": "completed"}}));
    let task = Task { id: "C".into(), kind: TaskKind::Agent, description: "/a".into(), scheduled: false };
    assert_eq!(rig.events(), [AgentEvent::Tasks(vec![task]), AgentEvent::Tasks(Vec::new())]);
}

#[test]
fn a_command_that_outlasts_its_turn_is_a_task_until_it_is_stopped() {
    let mut rig = Rig::running(Tuning::default());
    rig.item("started", json!({"type": "commandExecution", "id": "I", "command": "/bin/bash -lc 'sleep 99'"}));
    rig.events();
    rig.end("U", "completed");
    let task = Task { id: "I".into(), kind: TaskKind::Shell, description: "sleep 99".into(), scheduled: false };
    assert_eq!(rig.events(), [AgentEvent::Tasks(vec![task]), COMPLETED]);
    let listed = json!({"data": [{"itemId": "I", "processId": "41"}]});
    rig.answer("thread/backgroundTerminals/list", listed.clone());
    rig.control(Control::StopTask("I".into()));
    rig.answer("thread/backgroundTerminals/list", listed);
    assert_eq!(rig.answer("thread/backgroundTerminals/terminate", json!({}))["processId"], "41");
    rig.control(Control::StopTask("I".into()));
    assert_eq!(rig.events(), [AgentEvent::Tasks(Vec::new()), DONE, DONE]);
}
