//! Where two things meet: events that come together, calls that are given up halfway, and agents that never answer.

use std::time::Duration;

use serde_json::json;

use super::machine::{Machine, approval, call, prompt, ready};
use super::script::{CANCEL, DONE, RESUMES, plain, switch};
use crate::model::*;
use crate::session::Input;

const SLEEP: Op = Op::Close { force: false, keep: true };

fn model(name: &str) -> Change {
    Change { model: Patch::Set(name.into()), ..Change::default() }
}

fn fresh() -> Change {
    Change { context: Some(ContextChoice::Fresh), ..Change::default() }
}

fn shaped(change: Change, shape: impl FnOnce(&mut Prompt)) -> Op {
    let mut op = prompt("go", change);
    if let Op::Prompt { prompt, .. } = &mut op {
        shape(prompt);
    }
    op
}

fn after_one_turn(capabilities: &[Capability]) -> Machine {
    let mut machine = Machine::new();
    machine.ask(plain("one"));
    machine.boot(capabilities);
    machine.say([DONE]);
    machine
}

#[test]
fn the_agents_own_turn_is_not_taken_for_the_next_in_the_queue() {
    let (mut machine, _) = Machine::running(plain("one"));
    let second = machine.ask(plain("two"));
    machine.say_at_once([DONE, AgentEvent::TurnBegan, AgentEvent::Text("its own".into()), DONE]);
    machine.say([AgentEvent::Text("re two".into()), DONE]);
    machine.heard(second, json!({"status": "completed", "text": "re two"}));
}

#[test]
fn no_turn_is_dispatched_to_an_agent_that_is_known_to_have_exited() {
    let (mut machine, first) = Machine::running(plain("one"));
    let second = machine.ask(plain("two"));
    machine.exit_after([DONE]);
    machine.heard(first, json!({"status": "completed"}));
    assert!(!machine.replies.contains_key(&second), "{:?}", machine.replies[&second]);
    machine.boot(RESUMES);
    machine.say([DONE]);
    machine.heard(second, json!({"status": "completed", "context": "resumed"}));
}

#[test]
fn a_request_left_over_from_an_earlier_turn_does_not_stop_the_turn_limit() {
    let (mut machine, _) = Machine::running(plain("one"));
    let AgentEvent::Asked { handle, ask, .. } = approval("1", "ls") else { unreachable!() };
    machine.say([AgentEvent::Asked { handle, ask, outlives_turn: true }, DONE]);
    let impatient = Change { silence_limit: Some(Span::seconds(5)), ..Change::default() };
    let sender = machine.ask(shaped(impatient, |prompt| prompt.turn_limit = Span::seconds(60)));
    machine.pass(62);
    assert!(machine.replies.contains_key(&sender));
    machine.heard(sender, json!({"code": "turn_limit"}));
}

#[test]
fn a_cancelled_wish_for_a_fresh_conversation_leaves_the_old_one() {
    let mut machine = after_one_turn(RESUMES);
    machine.ask(prompt("two", fresh()));
    machine.exit_after([]);
    let third = machine.ask(plain("three"));
    machine.ask(CANCEL);
    machine.boot(RESUMES);
    machine.say([DONE]);
    machine.heard(third, json!({"context": "resumed"}));
}

#[test]
fn settings_that_were_given_up_do_not_cost_a_conversation_that_cannot_be_resumed() {
    let mut machine = after_one_turn(&[Capability::Model]);
    machine.ask(prompt("two", model("big")));
    machine.ask(CANCEL);
    machine.say([AgentEvent::Done { id: 1, reply: Ok(ControlReply::Done) }]);
    assert!(!machine.told(|command| *command == AgentCommand::Shutdown));
    let third = machine.ask(plain("three"));
    machine.say([AgentEvent::Done { id: 2, reply: Ok(ControlReply::Done) }, DONE]);
    machine.heard(third, json!({"context": "live"}));
}

#[test]
fn going_to_sleep_keeps_a_turn_whose_settings_were_being_applied() {
    let mut machine = after_one_turn(RESUMES);
    machine.ask(prompt("two", model("big")));
    let close = machine.ask(SLEEP);
    machine.exit_after([]);
    machine.heard(close, json!({"state": "asleep", "queued": 1}));
}

#[test]
fn a_control_that_is_never_answered_does_not_keep_the_session_awake() {
    let mut machine = after_one_turn(&[Capability::Resume, Capability::InspectModels]);
    let inspect = machine.ask(Op::Inspect { subject: Inspect::Agent(Topic::Models) });
    machine.pass(1_804);
    assert!(machine.session.is_none());
    machine.heard(inspect, json!({"code": "agent_error"}));
}

#[test]
fn a_start_gets_as_long_as_its_caller_waits_even_if_that_is_for_ever() {
    let mut machine = Machine::new();
    let launch = machine.ask(Op::Open { change: Box::default(), overrules: true });
    machine.pass(3_600);
    assert!(machine.replies.is_empty());
    machine.boot(RESUMES);
    machine.heard(launch, json!({"state": "idle"}));
}

#[test]
fn a_start_times_out_as_such_however_much_the_agent_prints() {
    let mut machine = Machine::new();
    let launch = machine.ask_within(5, Op::Open { change: Box::default(), overrules: true });
    machine.tick += Duration::from_secs(5);
    machine.feed(Input::Heard);
    machine.settle();
    machine.heard(launch, json!({"code": "start_timeout"}));
}

#[test]
fn a_prompt_that_a_leaving_sidecar_never_took_is_not_dispatched() {
    let (mut machine, _) = Machine::running(plain("one"));
    machine.ask(SLEEP);
    let late = machine.ask_within(5, plain("two"));
    machine.pass(5);
    machine.heard(late, json!({"code": "timeout", "delivery": "not_dispatched"}));
}

#[test]
fn no_crash_leaves_a_closed_session_with_a_queue() {
    for kept in 0..4 {
        let mut machine = Machine::new();
        machine.ask(plain("one"));
        machine.ask(plain("two"));
        machine.call(call("close", Op::Close { force: false, keep: false }));
        machine.crash(kept);
        let state = machine.disk.state();
        assert!(!state.closed || state.queue.is_empty(), "with {kept} records kept");
    }
}

#[test]
fn a_headless_turn_does_not_ignore_the_context_that_it_was_given() {
    let mut machine = after_one_turn(&[Capability::Resume, Capability::Headless]);
    let wake = machine.ask(shaped(fresh(), |prompt| prompt.route = RouteChoice::Headless));
    assert!(machine.replies.contains_key(&wake));
    machine.heard(wake, json!({"code": "unsupported", "delivery": "not_dispatched"}));
}

#[test]
fn a_handoff_has_a_turn_that_the_agents_own_overtook() {
    let mut machine = Machine::new();
    machine.turn("one", Change::default());
    machine.ask(Op::Set { change: Box::new(switch("b")) });
    machine.boot(RESUMES);
    machine.ask(prompt("two", model("big")));
    machine.say([AgentEvent::TurnBegan, DONE, AgentEvent::Done { id: 1, reply: Ok(ControlReply::Done) }, DONE]);
    assert!(machine.turn("four", switch("a")).contains("<user>two</user>"));
}

#[test]
fn an_agent_that_is_gone_when_it_is_seen_to_be_ready_has_not_started() {
    let mut machine = Machine::new();
    let sender = machine.ask(plain("go"));
    machine.exit_after([ready(&machine.process.as_ref().unwrap().startup, RESUMES)]);
    machine.heard(sender, json!({"code": "start_failed", "delivery": "not_dispatched"}));
}

#[test]
fn a_throwaway_session_whose_lease_is_gone_does_not_outlast_its_turn() {
    let mut machine = Machine::new();
    if let Entry::Created(creation) = &mut machine.disk.records[0].entry {
        creation.throwaway = true;
    }
    machine.turn("go", Change::default());
    machine.pass(3);
    assert!(machine.session.is_none());
}

#[test]
fn an_approval_past_the_limit_of_open_ones_is_among_the_denials() {
    let (mut machine, _) = Machine::running(plain("go"));
    machine.say((0..257).map(|number| approval(&number.to_string(), "ls")).chain([DONE]));
    let wait = machine.ask(Op::Wait { turn: None });
    assert_eq!(machine.heard(wait, json!({}))["denied"].as_array().unwrap().len(), 1);
}
