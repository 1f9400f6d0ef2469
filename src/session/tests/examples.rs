//! One rule at a time, mostly those of the clock, which would be slow to show on the real binary.

use serde_json::json;

use super::machine::{Machine, approval, prompt};
use super::script::{CANCEL, DONE, RESUMES, plain, switch};
use crate::model::*;
use crate::session::view;

#[test]
fn cancel_gives_ten_seconds_to_confirm_and_eight_to_drain() {
    for (confirms, seconds) in [(false, 10), (true, 17)] {
        let (mut machine, sender) = Machine::running(plain("go"));
        machine.say([AgentEvent::Text("so far".into())]);
        let cancel = machine.ask(CANCEL);
        machine.pass(9);
        machine.say(confirms.then_some(AgentEvent::TurnEnded(TurnEnd::Cancelled)));
        machine.pass(seconds - 10);
        assert!(machine.replies.is_empty() && machine.process.is_some());
        machine.pass(1);
        assert!(machine.process.is_none());
        machine.heard(cancel, json!({"cancelled": true, "forced": !confirms, "phase": "streaming"}));
        machine.heard(sender, json!({"code": "cancelled", "text": "so far"}));
    }
}

#[test]
fn a_turn_that_completes_in_spite_of_a_cancel_is_not_called_cancelled() {
    let (mut machine, sender) = Machine::running(plain("go"));
    let cancel = machine.ask(CANCEL);
    machine.say([DONE]);
    machine.heard(cancel, json!({"ok": true, "cancelled": false, "phase": "terminal"}));
    machine.heard(sender, json!({"status": "completed"}));
}

#[test]
fn an_agent_that_cannot_resume_is_kept_through_a_confirmed_cancel_and_never_sleeps() {
    let mut machine = Machine::new();
    machine.ask(plain("go"));
    machine.boot(&[]);
    let cancel = machine.ask(CANCEL);
    machine.say([AgentEvent::TurnEnded(TurnEnd::Cancelled)]);
    machine.heard(cancel, json!({"cancelled": true, "disposition": "pre_accept"}));
    machine.pass(1_000_000);
    assert!(machine.process.is_some() && !machine.told(|command| *command == AgentCommand::Shutdown));
}

#[test]
fn time_spent_waiting_counts_toward_neither_limit() {
    let mut op = prompt("go", Change { silence_limit: Some(Span::seconds(50)), ..Change::default() });
    if let Op::Prompt { prompt, .. } = &mut op {
        prompt.turn_limit = Span::seconds(60);
    }
    let (mut machine, sender) = Machine::running(op);
    machine.pass(40);
    machine.say([approval("1", "ls")]);
    let request = machine.heard(sender, json!({"code": "waiting"}))["requests"][0]["id"].as_str().unwrap().to_owned();
    machine.pass(3_600);
    let approver = machine.ask(Op::Decide { request, choice: Choice::Allow, wait: true });
    machine.pass(19);
    assert!(!machine.told(|command| *command == AgentCommand::Interrupt));
    machine.pass(3);
    machine.heard(approver, json!({"status": "failed", "code": "turn_limit"}));
}

#[test]
fn the_session_sleeps_after_its_idle_time_but_not_beside_a_task() {
    let (mut machine, _) = Machine::running(plain("go"));
    let task = Task { id: "1".into(), kind: TaskKind::Shell, description: String::new(), scheduled: false };
    machine.say([AgentEvent::Tasks(vec![task]), DONE]);
    machine.pass(10_000);
    machine.say([AgentEvent::Tasks(Vec::new())]);
    machine.pass(1_799);
    assert!(!machine.told(|command| *command == AgentCommand::Shutdown));
    machine.pass(4);
    assert!(machine.session.is_none());
}

#[test]
fn close_lets_a_turn_run_for_ten_minutes() {
    let (mut machine, sender) = Machine::running(plain("go"));
    let close = machine.ask(Op::Close { force: false, keep: false });
    machine.pass(599);
    assert!(!machine.told(|command| *command == AgentCommand::Interrupt));
    machine.pass(11);
    machine.heard(sender, json!({"status": "cancelled"}));
    machine.heard(close, json!({"state": "closed", "agent_pid": null}));
}

#[test]
fn a_start_that_hangs_fails_the_whole_queue_unsent() {
    let mut machine = Machine::new();
    let callers = [machine.ask(plain("one")), machine.ask(plain("two"))];
    machine.pass(60);
    for caller in callers {
        let reply = machine.heard(caller, json!({"code": "start_timeout", "delivery": "not_dispatched"}));
        assert!(reply["error"]["message"].as_str().unwrap().ends_with("Trust this folder?"));
    }
}

#[test]
fn a_turns_usage_is_what_the_totals_grew_by() {
    let totals = |tokens| AgentEvent::Totals(Usage { input_tokens: Some(tokens), ..Usage::default() });
    let (mut machine, first) = Machine::running(plain("one"));
    machine.say([totals(100), DONE]);
    machine.pass(2_000);
    let second = machine.ask(plain("two"));
    machine.boot(RESUMES);
    machine.say([totals(130), DONE]);
    let status = machine.ask(Op::Status);
    let tokens = |caller| machine.heard(caller, json!({}))["usage"]["input_tokens"].clone();
    assert_eq!([first, second, status].map(tokens), [100, 30, 130]);
}

#[test]
fn each_provider_is_handed_only_what_it_has_not_seen() {
    let mut machine = Machine::new();
    assert_eq!(machine.turn("one", Change::default()), "one");
    assert!(machine.turn("two", switch("b")).contains("<user>one</user>\n<assistant>re one</assistant>"));
    assert_eq!(machine.turn("three", Change::default()), "three");
    let back = machine.turn("four", switch("a"));
    assert!(back.contains("re two") && back.contains("re three") && !back.contains("re one"), "{back}");
}

#[test]
fn a_handoff_keeps_the_newest_text_within_its_limit() {
    let mut machine = Machine::new();
    for letter in ["x", "y", "z"] {
        machine.turn(&letter.repeat(20_000), Change::default());
    }
    let sent = machine.turn("next", switch("b"));
    assert!(sent.len() < limits::HANDOFF_BYTES + 300 && sent.contains("Older text is left out"));
    assert!(sent.contains(&format!("<user>{}</user>", "z".repeat(20_000))) && !sent.contains("xx"));
}

#[test]
fn rewound_turns_are_left_out_of_a_handoff() {
    let mut machine = Machine::new();
    for text in ["one", "two", "three"] {
        machine.turn(text, Change::default());
    }
    machine.ask(Op::Rewind { turn: 2, files: false, conversation: false, dry_run: false });
    let control = Control::Rewind {
        turn: "two".into(),
        latest: "three".into(),
        files: false,
        conversation: true,
        dry_run: false,
    };
    assert!(machine.told(|command| *command == AgentCommand::Control { id: 1, control: control.clone() }));
    let restored = Restored { conversation: true, ..Restored::default() };
    machine.say([AgentEvent::Done { id: 1, reply: Ok(ControlReply::Rewound { restored, failure: None }) }]);
    let sent = machine.turn("four", switch("b"));
    assert!(sent.contains("re one") && !sent.contains("re two") && !sent.contains("re three"), "{sent}");
}

#[test]
fn a_change_that_the_new_agent_refuses_leaves_the_old_settings() {
    let mut machine = Machine::new();
    machine.turn("one", Change::default());
    let set = machine.ask(Op::Set { change: Box::new(Change { effort: Patch::Set("high".into()), ..switch("b") }) });
    machine.boot(RESUMES);
    machine.heard(set, json!({"code": "unsupported"}));
    assert_eq!(machine.disk.state().settings, Settings::new("a".parse().unwrap()));
    assert_eq!(machine.turn("two", Change::default()), "two");
}

#[test]
fn guidance_that_the_model_never_read_is_reported() {
    let (mut machine, sender) = Machine::running(plain("go"));
    for (id, text) in [(1, "read"), (2, "unread")] {
        let steer = machine.ask(Op::Steer { text: text.into(), typed_bytes: None });
        machine.say([AgentEvent::GuidanceRead(1), AgentEvent::Done { id, reply: Ok(ControlReply::Done) }]);
        machine.heard(steer, json!({"ok": true, "delivery": "joined"}));
    }
    machine.ask(CANCEL);
    machine.pass(10);
    machine.heard(sender, json!({"discarded_guidance": ["unread"]}));
}

#[test]
fn a_turn_whose_dispatch_may_be_in_a_garbled_line_is_lost_and_not_sent_again() {
    let (machine, _) = Machine::running(plain("go"));
    let (dispatched, earlier) = machine.disk.records.split_last().unwrap();
    assert!(matches!(dispatched.entry, Entry::Dispatched { .. }));
    let mut state = crate::session::State::begin(&earlier[0]).unwrap();
    earlier[1..].iter().for_each(|record| state.apply(record));
    state.damaged(Damage::Garbled { offset: 0 });
    let turn = view::turn(&state, &machine.disk, 1, view::Presence::Asleep).unwrap().into_json();
    assert_eq!((&turn["status"], &turn["delivery"], state.needs_recovery()), (&json!("lost"), &json!("unknown"), true));
}
