//! The calls that the hook holds back, as the deny rules are shown them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::model::{Kind, Target, Verdict};

/// What is screened of a call if nothing is objected to.
fn screened(tool: &str, input: Value) -> Vec<(Kind, Target)> {
    let denied_kinds = [Kind::Shell, Kind::Edit, Kind::Read].into();
    let mut rig = Rig::running(Tuning { denied_kinds, ..Tuning::default() });
    rig.notify("hook/started", json!({"run": {"id": "R", "source": "sessionFlags", "eventName": "preToolUse"}}));
    rig.driver.timer(&mut rig.out);
    rig.answer("fs/readDirectory", json!({"entries": [{"fileName": "screen.sh"}, {"fileName": "call-1.json"}]}));
    let call = json!({"tool_name": tool, "tool_input": input, "cwd": "/w/sub"});
    rig.answer("fs/readFile", json!({"dataBase64": STANDARD.encode(call.to_string())}));
    let mut seen = Vec::new();
    while let Some(AgentEvent::Screen { handle, action }) = rig.events().pop() {
        assert!(!rig.has_called("fs/writeFile"));
        seen.push((action.kind, action.target));
        rig.command(AgentCommand::Decide { handle, verdict: Verdict::Allow });
    }
    let verdict = json!({"path": "/scratch/call-1.verdict", "dataBase64": STANDARD.encode("allow")});
    assert_eq!(rig.answer("fs/writeFile", json!({})), verdict);
    seen
}

#[test]
fn a_call_is_screened_as_all_that_it_may_be() {
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: /b\n@@\n-x\n+y\n*** End Patch";
    let edit = (Kind::Edit, Target::Paths(vec!["/w/sub/a".into(), "/b".into()]));
    let shell = |line: &str| (Kind::Shell, Target::Command { line: line.into(), cwd: Some("/w/sub".into()) });
    let alone = format!("apply_patch <<'END'\n{patch}\nEND\n");
    let followed = format!("{alone}rm x\nEND\n");
    assert_eq!(screened("apply_patch", json!({"command": patch})), std::slice::from_ref(&edit));
    assert_eq!(screened("Bash", json!({"command": alone})), [edit]);
    assert_eq!(screened("Bash", json!({"command": followed})), [(Kind::Edit, Target::Unknown), shell(&followed)]);
    assert_eq!(screened("Bash", json!({"command": "ls"})), [shell("ls")]);
    assert_eq!(screened("Bash", json!({})), [(Kind::Shell, Target::Unknown)]);
    assert_eq!(screened("view_image", json!({"path": "p"})), [(Kind::Read, Target::Paths(vec!["/w/sub/p".into()]))]);
    assert_eq!(screened("spawn_agent", json!({})), []);
}
