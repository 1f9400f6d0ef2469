//! What Codex asks, how it is shown, and what Codex is told.

use super::*;
use crate::model::{Action, Ask, Kind, Mode, Sandbox, Target, TurnEnd, Verdict};

const COMMAND: &str = "item/commandExecution/requestApproval";
const PATCH: &str = "item/fileChange/requestApproval";
const ELICITATION: &str = "mcpServer/elicitation/request";

impl Rig {
    #[track_caller]
    fn asked(&mut self) -> (String, Ask) {
        match self.events().pop() {
            Some(AgentEvent::Asked { handle, ask, .. }) => (handle, ask),
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn action(&mut self) -> Action {
        let (_, Ask::Approval(action)) = self.asked() else { panic!("a question") };
        action
    }

    #[track_caller]
    fn decide(&mut self, verdict: Verdict) {
        let (handle, _) = self.asked();
        self.command(AgentCommand::Decide { handle, verdict });
    }
}

fn answer(answers: &[&str]) -> Verdict {
    Verdict::Answer { answers: answers.iter().map(|one| vec![(*one).to_owned()]).collect() }
}

#[test]
fn a_commands_preview_shows_all_that_would_run_and_where() {
    for (params, preview, is_matchable) in [
        (json!({"command": "/bin/bash -lc 'make test'", "cwd": "/w"}), Some("make test"), true),
        (json!({"command": "/bin/bash -lc 'rm -r .'", "cwd": "/my home"}), Some("cd '/my home'\nrm -r ."), true),
        (json!({"command": "./bash -lc ls"}), Some("./bash -lc ls"), true),
        (json!({"command": "/bin/bash -lc ls extra"}), Some("/bin/bash -lc ls extra"), true),
        (json!({"command": "y", "kind": "writeStdin"}), Some("# writeStdin\ny"), false),
        (
            json!({"command": "ls", "additionalPermissions": {"n": 1}}),
            Some("# with the permissions {\"n\":1}\nls"),
            false,
        ),
        (json!({"cwd": "/w"}), None, false),
    ] {
        let mut rig = Rig::running(Tuning::default());
        rig.ask(COMMAND, params.clone());
        let action = rig.action();
        assert_eq!(action.preview.as_deref(), preview);
        assert_eq!(action.input, params);
        assert_eq!(matches!(action.target, Target::Command { .. }), is_matchable, "{params}");
    }
}

#[test]
fn a_patch_shows_every_file_and_its_move_target() {
    let mut rig = Rig::running(Tuning::default());
    let changes = json!([
        {"path": "/w/a", "kind": {"type": "add"}, "diff": "hi\n"},
        {"path": "/w/b", "kind": {"type": "delete"}, "diff": "gone\n"},
        {"path": "/w/c", "kind": {"type": "update", "move_path": "/d"}, "diff": "@@ -1 +1 @@\n-x\n+y\n\n\nMoved to: /d"},
    ]);
    rig.item("started", json!({"type": "fileChange", "id": "I", "changes": changes}));
    rig.ask(PATCH, json!({"itemId": "I"}));
    let action = rig.action();
    let diff = "--- /dev/null\n+++ /w/a\n@@ -0,0 +1,1 @@\n+hi\n\
                --- /w/b\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-gone\n\
                --- /w/c\n+++ /d\n@@ -1 +1 @@\n-x\n+y\n";
    assert_eq!(action.preview.as_deref(), Some(diff));
    assert_eq!(action.target, Target::Paths(["/w/a", "/w/b", "/w/c", "/d"].map(Into::into).into()));
    assert_eq!(action.input, json!({"changes": changes}));

    rig.ask(PATCH, json!({"itemId": "never shown"}));
    let unseen = rig.action();
    assert_eq!((unseen.preview, unseen.target), (None, Target::Unknown));
}

#[test]
fn whatever_is_asked_inside_a_sandbox_would_leave_it() {
    use Sandbox::{Full, ReadOnly, WorkspaceWrite};
    for (sandbox, leaves) in [(None, false), (Some(Full), false), (Some(ReadOnly), true), (Some(WorkspaceWrite), true)]
    {
        for method in [COMMAND, PATCH, "item/permissions/requestApproval", ELICITATION] {
            let mut rig = Rig::running(Tuning { sandbox, ..Tuning::default() });
            rig.ask(method, json!({"_meta": {"codex_approval_kind": "mcp_tool_call"}}));
            assert_eq!(rig.action().leaves_sandbox, leaves, "{sandbox:?} {method}");
        }
    }
}

#[test]
fn each_request_is_answered_in_its_own_form() {
    let mcp = json!({"serverName": "s", "_meta": {"codex_approval_kind": "mcp_tool_call", "tool_name": "t"}});
    let fields = json!({"sure": {"type": "boolean"}, "size": {"type": "string", "enum": ["1", "2"]}});
    let form = json!({"message": "m", "requestedSchema": {"properties": fields}});
    let (input, questions) = ("item/tool/requestUserInput", json!({"questions": [{"id": "a"}, {"id": "b"}]}));
    let (grant, permissions) = ("item/permissions/requestApproval", json!({"permissions": {"network": true}}));
    let deny = || Verdict::Deny { reason: String::new() };
    for (method, params, verdict, reply) in [
        (COMMAND, &json!({}), Verdict::Allow, json!({"decision": "accept"})),
        (PATCH, &json!({}), deny(), json!({"decision": "decline"})),
        (grant, &permissions, Verdict::Allow, json!({"permissions": {"network": true}, "scope": "turn"})),
        (grant, &permissions, deny(), json!({"permissions": {}})),
        (
            input,
            &questions,
            answer(&["x", "y"]),
            json!({"answers": {"a": {"answers": ["x"]}, "b": {"answers": ["y"]}}}),
        ),
        (input, &questions, Verdict::Dismiss, json!({"answers": {}})),
        (ELICITATION, &mcp, Verdict::Allow, json!({"action": "accept", "content": {}})),
        (ELICITATION, &mcp, deny(), json!({"action": "decline"})),
        (
            ELICITATION,
            &form,
            answer(&["true", "2"]),
            json!({"action": "accept", "content": {"sure": true, "size": "2"}}),
        ),
    ] {
        let mut rig = Rig::running(Tuning::default());
        rig.ask(method, params.clone());
        rig.decide(verdict);
        assert_eq!(rig.replies(), [reply], "{method}");
    }
}

#[test]
fn a_request_that_cannot_be_shown_is_answered_at_once() {
    let mut rig = Rig::running(Tuning::default());
    rig.ask("attestation/generate", json!({}));
    rig.ask(ELICITATION, json!({"mode": "url"}));
    let replies = rig.replies();
    assert_eq!((&replies[0]["error"]["code"], &replies[1]), (&json!(-32601), &json!({"action": "decline"})));
}

#[test]
fn a_denial_is_sent_after_its_reason_even_if_that_fails_and_is_not_reported_as_codexs_own() {
    let mut rig = Rig::running(Tuning::default());
    rig.item("started", json!({"type": "commandExecution", "id": "I"}));
    rig.ask(COMMAND, json!({"itemId": "I"}));
    rig.decide(Verdict::Deny { reason: "too risky".into() });
    assert!(rig.call("thread/inject_items").to_string().contains("too risky"));
    assert!(rig.replies().is_empty());
    rig.refuse("thread/inject_items", "no such method");
    assert_eq!(rig.replies(), [json!({"decision": "decline"})]);
    rig.item("completed", json!({"type": "commandExecution", "id": "I", "status": "declined"}));
    assert_eq!(rig.events(), [AgentEvent::ToolEnded { id: "I".into(), ok: false, output: String::new() }]);
}

#[test]
fn a_subagents_request_belongs_to_the_turn_and_ends_with_the_subagent() {
    let mut rig = Rig::running(Tuning::default());
    rig.notify("turn/started", json!({"threadId": "C", "turn": {"id": "V"}}));
    rig.ask(COMMAND, json!({"threadId": "C"}));
    let Some(AgentEvent::Asked { handle, outlives_turn: false, .. }) = rig.events().pop() else { panic!() };
    rig.end("U", "completed");
    assert_eq!(rig.events(), []);
    rig.notify("turn/completed", json!({"threadId": "C"}));
    assert_eq!(rig.events(), [AgentEvent::Withdrawn { handle }, AgentEvent::Tasks(Vec::new())]);
}

#[test]
fn a_request_that_codex_marks_for_a_person_is_a_safety_check() {
    let mcp = |mark: &str| json!({"_meta": {"codex_approval_kind": "mcp_tool_call", mark: true}});
    for (method, params, is_marked) in [
        (COMMAND, json!({"kind": "command"}), false),
        (COMMAND, json!({"kind": "humanCommand"}), true),
        ("mcpServer/elicitation/request", mcp("codex_sensitive_action"), true),
        ("mcpServer/elicitation/request", mcp("other"), false),
    ] {
        let mut rig = Rig::running(Tuning::default());
        rig.ask(method, params);
        let Some(AgentEvent::Asked { ask: Ask::Approval(action), .. }) = rig.events().pop() else { panic!() };
        assert_eq!(action.is_safety_check, is_marked);
    }
}

fn planned() -> Rig {
    let mut rig = Rig::running(Tuning { mode: Mode::Plan, ..Tuning::default() });
    rig.item("completed", json!({"type": "plan", "text": "1. Do it"}));
    rig.end("U", "completed");
    rig
}

#[test]
fn an_approved_plan_is_carried_out_in_the_same_turn() {
    let action = planned().action();
    assert_eq!((action.kind, action.preview.as_deref()), (Kind::Plan, Some("1. Do it")));
    let mut rig = planned();
    rig.decide(Verdict::Allow);
    assert_eq!(rig.take_up("V")["collaborationMode"]["mode"], "default");
    rig.end("V", "completed");
    assert_eq!(rig.events(), [AgentEvent::ModeChanged(Mode::Ask), AgentEvent::TurnEnded(TurnEnd::Completed(None))]);
}

#[test]
fn a_turn_that_waits_on_its_plan_ends_with_a_denial_or_an_interrupt() {
    let mut rig = planned();
    rig.decide(Verdict::Deny { reason: "no".into() });
    assert_eq!(rig.events(), [AgentEvent::TurnEnded(TurnEnd::Completed(None))]);
    let mut rig = planned();
    rig.command(AgentCommand::Interrupt);
    assert_eq!(rig.events().pop(), Some(AgentEvent::TurnEnded(TurnEnd::Cancelled)));
}

#[test]
fn a_question_in_a_message_keeps_the_turn_open_for_its_answer() {
    let mut rig = Rig::running(Tuning::default());
    rig.item("completed", json!({"type": "agentMessage", "questions": [{"title": "Which?", "options": ["Red"]}]}));
    rig.end("U", "completed");
    rig.decide(answer(&["Red"]));
    assert_eq!(rig.take_up("V")["input"][0]["text"], "Which?\nRed");
    rig.end("V", "completed");
    assert_eq!(rig.events(), [AgentEvent::TurnEnded(TurnEnd::Completed(None))]);
}
