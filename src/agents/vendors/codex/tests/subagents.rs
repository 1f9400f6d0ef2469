//! How long a turn stays open for its subagents.

use super::*;

/// The subagent's thread is `C`, and its turn is `V`.
fn delegating() -> Rig {
    let mut rig = Rig::running(Tuning::default());
    rig.item("completed", json!({"type": "subAgentActivity", "kind": "started", "agentThreadId": "C"}));
    rig.notify("turn/started", json!({"threadId": "C", "turn": {"id": "V"}}));
    rig
}

fn end_child(rig: &mut Rig) {
    rig.notify("turn/completed", json!({"threadId": "C", "turn": {"id": "V", "status": "completed"}}));
}

fn end_request(rig: &mut Rig, total: u64) {
    rig.notify("thread/tokenUsage/updated", json!({"turnId": "U", "tokenUsage": {"total": {"inputTokens": total}}}));
}

#[test]
fn the_parent_is_woken_only_for_a_report_that_it_has_not_seen() {
    for requests_after_report in 0..3 {
        let mut rig = delegating();
        end_child(&mut rig);
        (0..requests_after_report).for_each(|request| end_request(&mut rig, request + 1));
        rig.end("U", "completed");
        if requests_after_report < 2 {
            assert!(!rig.events().contains(&COMPLETED));
            assert_eq!(rig.answer("turn/start", json!({"turn": {"id": "W"}}))["input"], json!([]));
            rig.notify("turn/started", json!({"turn": {"id": "W"}}));
            rig.end("W", "completed");
        }
        assert_eq!(rig.events().pop(), Some(COMPLETED));
    }
}

#[test]
fn a_report_that_the_parent_waited_for_is_not_given_twice() {
    let mut rig = delegating();
    let states = json!({"C": {"status": "completed"}});
    rig.item("completed", json!({"type": "collabAgentToolCall", "tool": "wait", "agentsStates": states}));
    end_request(&mut rig, 1);
    end_child(&mut rig);
    end_request(&mut rig, 2);
    rig.end("U", "completed");
    assert_eq!(rig.events().pop(), Some(COMPLETED));
}

#[test]
fn a_turn_that_fails_stops_its_subagent_first() {
    let mut rig = delegating();
    rig.end("U", "failed");
    assert_eq!(rig.answer("turn/interrupt", json!({})), json!({"threadId": "C", "turnId": "V"}));
    assert!(rig.events().contains(&AgentEvent::Tasks(Vec::new())));
    rig.answer("thread/backgroundTerminals/clean", json!({}));
    assert!(failure(&mut rig).message.contains("failed"));
}
