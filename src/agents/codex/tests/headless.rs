//! `codex exec resume`: its arguments, and what counts as its outcome.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::*;
use crate::model::{Code, Failure, Headless, Mode, Sandbox, TurnEnd};

pub(super) fn launch(opening: &Opening, tuning: &Tuning, approves_all: bool) -> Result<Launch, Failure> {
    let turn = Headless { text: "private words".into(), attachable: 0..0, cloud_env: None, approves_all };
    starting(opening, tuning, &[], |start| Codex.headless(start, &turn))
}

#[test]
fn the_sandbox_holds_and_stands_in_for_approvals() {
    for (sandbox, approves_all, mode) in [
        (Some(Sandbox::ReadOnly), true, "read-only"),
        (Some(Sandbox::WorkspaceWrite), false, "workspace-write"),
        (Some(Sandbox::Full), true, "danger-full-access"),
        (Some(Sandbox::Full), false, "read-only"),
        (None, true, "workspace-write"),
        (None, false, "read-only"),
    ] {
        let launch = launch(&resumed(), &Tuning { sandbox, ..Tuning::default() }, approves_all).unwrap();
        assert_eq!(launch.args[..3], ["exec", "--sandbox", mode], "{sandbox:?} {approves_all}");
        assert_eq!(launch.args[launch.args.len() - 2..], [THREAD, "-"]);
        let rig = Rig::new(launch);
        assert_eq!((&rig.out.input[..], rig.out.input_closed), (&b"private words"[..], true));
    }
}

#[test]
fn what_the_command_cannot_do_is_refused() {
    for (opening, mode, code) in [
        (resumed(), Mode::Plan, Code::Unsupported),
        (Opening::New, Mode::Ask, Code::Unsupported),
        (Opening::Resume("a-name".parse().unwrap()), Mode::Ask, Code::ConversationLost),
    ] {
        let refusal = launch(&opening, &Tuning { mode, ..Tuning::default() }, false).err();
        assert_eq!(refusal.map(|failure| failure.code), Some(code));
    }
}

#[test]
fn the_exit_status_proves_nothing() {
    let started = |thread: &str| json!({"type": "thread.started", "thread_id": thread});
    let answer = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "ok"}});
    let completed = json!({"type": "turn.completed"});
    let failed = json!({"type": "turn.failed", "error": {"message": "last status: 429 Too Many Requests"}});
    let retry = json!({"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 Unauthorized)"});
    for (frames, exit, stderr, outcome) in [
        (vec![started(THREAD), answer, completed.clone()], 1, "", "completed"),
        (vec![started(THREAD), completed.clone()], 0, "", "failed agent_error"),
        (vec![started(THREAD)], 0, "", "lost"),
        (vec![], 0, "", "lost"),
        (vec![started("another"), completed], 0, "", "failed conversation_lost"),
        (vec![started(THREAD), failed], 0, "", "failed rate_limited"),
        (vec![started(THREAD), retry], 1, "", "failed auth_required"),
        (vec![], 1, "log\nError: thread T already has an active writer", "rejected session_held"),
        (vec![], 1, "Error: no rollout found for thread id T", "rejected conversation_lost"),
    ] {
        let mut rig = Rig::new(launch(&resumed(), &Tuning::default(), false).unwrap());
        frames.into_iter().for_each(|frame| rig.frame(frame));
        rig.driver.exited(ExitStatus::from_raw(exit << 8), stderr, &mut rig.out);
        let endings = rig.events().into_iter().filter_map(|event| match event {
            AgentEvent::TurnEnded(TurnEnd::Failed(failure)) => Some(format!("failed {}", failure.code)),
            AgentEvent::TurnEnded(TurnEnd::Rejected(failure)) => Some(format!("rejected {}", failure.code)),
            AgentEvent::TurnEnded(_) => Some("completed".to_owned()),
            _ => None,
        });
        assert_eq!(endings.reduce(|first, second| first + &second).as_deref().unwrap_or("lost"), outcome);
    }
}
