//! A headless turn and a task in the cloud: how they start, and what counts as its outcome.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::*;
use crate::model::{Code, Failure, Headless, Mode, Sandbox, TurnEnd};

pub(super) fn launch(opening: &Opening, tuning: &Tuning, approves_all: bool) -> Result<Launch, Failure> {
    let turn = Headless { text: "private words".into(), attachable: 0..0, cloud_env: None, approves_all };
    starting(opening, tuning, &[], |start| Codex.headless(start, &turn))
}

pub(super) fn cloud_task() -> Launch {
    let turn = Headless { text: "task".into(), attachable: 0..0, cloud_env: Some("e".into()), approves_all: false };
    let probe = Codex.probe(&turn).unwrap();
    starting(&Opening::New, &Tuning::default(), &[], |start| (probe.launch)(start, &turn, "--cloud")).unwrap()
}

fn outcome(rig: &mut Rig) -> String {
    let endings = rig.events().into_iter().filter_map(|event| match event {
        AgentEvent::TurnEnded(TurnEnd::Failed(failure)) => Some(format!("failed {}", failure.code)),
        AgentEvent::TurnEnded(TurnEnd::Rejected(failure)) => Some(format!("rejected {}", failure.code)),
        AgentEvent::TurnEnded(_) => Some("completed".to_owned()),
        _ => None,
    });
    endings.reduce(|first, second| first + &second).unwrap_or_else(|| "lost".to_owned())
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
        assert_eq!(launch.args, ["app-server"]);
        let mut rig = Rig::greet(launch, json!({}));
        let asked = rig.open("thread/resume", json!({"collaborationMode": {"mode": "default"}}));
        assert_eq!(asked["sandbox"], mode, "{sandbox:?} {approves_all}");
        assert_eq!(rig.take_up("U")["input"][0]["text"], "private words");
    }
}

#[test]
fn what_the_command_cannot_do_is_refused() {
    for (opening, mode, code) in
        [(resumed(), Mode::Plan, Code::Unsupported), (Opening::New, Mode::Ask, Code::Unsupported)]
    {
        let refusal = launch(&opening, &Tuning { mode, ..Tuning::default() }, false).err();
        assert_eq!(refusal.map(|failure| failure.code), Some(code));
    }
}

#[test]
fn an_exit_rejects_the_prompt_only_if_codex_left_by_itself_before_it_was_sent() {
    for (is_sent, exit, expected) in [
        (false, 1, "rejected start_failed"),
        (false, 137, "lost"),
        (true, 1, "lost"),
        (true, 0, "lost"),
        (true, 137, "lost"),
    ] {
        let mut rig = Rig::greet(launch(&resumed(), &Tuning::default(), false).unwrap(), json!({}));
        if is_sent {
            rig.open("thread/resume", json!({"collaborationMode": {"mode": "default"}}));
        }
        rig.driver.exited(ExitStatus::from_raw(exit << 8), "Error: broken", &mut rig.out);
        assert_eq!(outcome(&mut rig), expected, "{is_sent} {exit}");
    }
}

#[test]
fn the_exit_status_of_a_cloud_task_proves_nothing() {
    let started = |thread: &str| json!({"type": "thread.started", "thread_id": thread});
    let answer = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "ok"}});
    let completed = json!({"type": "turn.completed"});
    let failed = json!({"type": "turn.failed", "error": {"message": "last status: 429 Too Many Requests"}});
    let retry = json!({"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 Unauthorized)"});
    for (frames, exit, stderr, expected) in [
        (vec![started(THREAD), answer, completed.clone()], 1, "", "completed"),
        (vec![started(THREAD), completed], 0, "", "failed agent_error"),
        (vec![started(THREAD)], 0, "", "lost"),
        (vec![], 0, "", "lost"),
        (vec![], 137, "", "lost"),
        (vec![started(THREAD), json!({"type": "error", "message": "Reconnecting"})], 143, "", "lost"),
        (vec![started(THREAD), failed], 0, "", "failed rate_limited"),
        (vec![started(THREAD), retry], 1, "", "failed auth_required"),
        (vec![], 1, "log\nError: thread T already has an active writer", "rejected session_held"),
        (vec![], 1, "Error: no rollout found for thread id T", "rejected conversation_lost"),
    ] {
        let mut rig = Rig::new(cloud_task());
        frames.into_iter().for_each(|frame| rig.frame(frame));
        rig.driver.exited(ExitStatus::from_raw(exit << 8), stderr, &mut rig.out);
        assert_eq!(outcome(&mut rig), expected);
    }
}
