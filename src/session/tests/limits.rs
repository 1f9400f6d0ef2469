//! The limits on what is open at once, and what a long history must not change.

use serde_json::json;

use super::machine::{Machine, approval};
use super::script::{DONE, plain, switch};
use crate::model::*;

#[test]
fn guidance_is_refused_while_too_much_is_unread() {
    let (mut machine, _) = Machine::running(plain("go"));
    let steer = |machine: &mut Machine, id, bytes| {
        let caller = machine.ask(Op::Steer { text: "x".repeat(bytes), typed_bytes: None });
        machine.say([AgentEvent::Done { id, reply: Ok(ControlReply::Done) }]);
        machine.replies.remove(&caller).unwrap().error.map(|failure| (failure.code, failure.message))
    };
    assert_eq!([1, 2].map(|id| steer(&mut machine, id, limits::PROMPT_BYTES)), [None, None]);
    let (code, message) = steer(&mut machine, 3, 1).unwrap();
    assert!(code == Code::QueueFull && message.contains("16 MiB"), "{message}");
    machine.say([AgentEvent::GuidanceRead(1)]);
    assert_eq!(steer(&mut machine, 3, 1), None);
}

#[test]
fn one_request_too_many_and_one_warning_too_many_are_said() {
    let (mut machine, _) = Machine::running(plain("go"));
    machine.say((0..=256).map(|handle| approval(&handle.to_string(), "ls")));
    machine.say((0..40).map(|number| AgentEvent::Warning(format!("warning {number}"))));
    machine.say([DONE]);
    let waiter = machine.ask(Op::Wait { turn: Some(1) });
    let warnings = &machine.replies[&waiter].warnings;
    assert!(warnings.len() == 33 && warnings[0].contains("limit of 256") && warnings[32].contains("limit of 32"));
    assert_eq!(machine.heard(waiter, json!({"status": "completed"}))["denied"].as_array().unwrap().len(), 1);
}

#[test]
fn a_rewind_over_many_turns_still_finds_the_handoff_among_them() {
    let mut machine = Machine::new();
    for (text, provider) in [("one", "a"), ("two", "b"), ("three", "a"), ("four", "a"), ("five", "a"), ("six", "a")] {
        machine.turn(text, switch(provider));
    }
    machine.ask(Op::Rewind { turn: 1, files: false, conversation: true, dry_run: false });
    assert!(machine.told(|command| matches!(
        command,
        AgentCommand::Control { control: Control::Rewind { turn, latest, .. }, .. } if turn == "one" && latest == "six"
    )));
    let restored = Restored { conversation: true, ..Restored::default() };
    machine.say([AgentEvent::Done { id: 1, reply: Ok(ControlReply::Rewound { restored, failure: None }) }]);
    let is_rewind = |record: &Record| matches!(record.entry, Entry::Rewound { unseen_from: Some(2), .. });
    assert!(machine.disk.records.iter().any(is_rewind));
}
