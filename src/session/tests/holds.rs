//! A person who has the conversation open in the vendor's own client.

use serde_json::json;

use super::machine::{CLIENT_PID, Machine, attach, call};
use super::script::{CANCEL, DONE, RESUMES, plain};
use crate::model::*;
use crate::session::{CallerId, Input, ProcessKind};

fn wake(if_held: IfHeld, until: Until) -> Op {
    let prompt = Prompt { text: "news".into(), purpose: Purpose::Wake, if_held, ..Prompt::default() };
    Op::Prompt { prompt, change: Box::default(), until, retry_failed: false }
}

impl Machine {
    /// One turn has run, and the agent is still live.
    fn used() -> Self {
        let mut machine = Self::new();
        machine.turn("one", Change::default());
        machine
    }

    fn held() -> Self {
        let mut machine = Self::used();
        machine.disk.is_held = true;
        machine
    }

    fn attach(&mut self) -> CallerId {
        let caller = self.call(call("attach", attach()));
        self.settle();
        caller
    }

    fn attached() -> (Self, CallerId) {
        let mut machine = Self::used();
        let caller = machine.attach();
        machine.exit_after([]);
        machine.heard(caller, json!({"attached": true, "code": null}));
        (machine, caller)
    }

    fn delivering(until: Until) -> (Self, CallerId) {
        let mut machine = Self::held();
        let caller = machine.ask(wake(IfHeld::Deliver, until));
        machine.exit_after([]);
        assert!(machine.has_courier());
        (machine, caller)
    }

    fn has_courier(&self) -> bool {
        self.process.as_ref().is_some_and(|process| matches!(process.startup.process, ProcessKind::Courier(_)))
    }

    fn person_quits(&mut self) {
        self.disk.is_held = false;
        self.settle();
    }

    #[track_caller]
    fn runs_next(&mut self, caller: CallerId) {
        assert!(!self.replies.contains_key(&caller), "{:?}", self.replies[&caller]);
        self.boot(RESUMES);
        self.say([DONE]);
        self.heard(caller, json!({"status": "completed", "context": "resumed"}));
    }
}

#[test]
fn a_message_waits_for_the_holder_without_a_timer_and_outlasts_a_refused_call() {
    let mut machine = Machine::held();
    let queued = machine.ask(wake(IfHeld::Wait, Until::Delivered));
    machine.exit_after([]);
    machine.heard(queued, json!({"status": "queued", "delivery": "pending", "code": null}));
    let waiting = machine.ask(Op::Wait { turn: Some(2) });
    machine.ask(plain("behind it"));
    let refused = machine.ask(Op::Inspect { subject: Inspect::Agent(Topic::Models) });
    machine.heard(refused, json!({"code": "session_held"}));
    let status = machine.ask(Op::Status);
    machine.heard(status, json!({"held_by": CLIENT_PID, "attached": false, "queued": 2}));
    assert_eq!(machine.session.as_ref().unwrap().deadline(machine.now()), None);
    machine.person_quits();
    machine.runs_next(waiting);
}

#[test]
fn cancelling_the_waiting_message_ends_the_watch() {
    let mut machine = Machine::held();
    machine.ask(wake(IfHeld::Wait, Until::Saved));
    machine.exit_after([]);
    machine.ask(CANCEL);
    assert_eq!((machine.watched, machine.disk.state().hold), (None, None));
}

#[test]
fn a_delivery_is_pending_until_the_client_has_begun_it_and_may_be_silent_for_days() {
    let (mut machine, caller) = Machine::delivering(Until::Delivered);
    assert!(!machine.replies.contains_key(&caller));
    machine.say([AgentEvent::Warning("the person is asked".into()), AgentEvent::Queued]);
    machine.heard(caller, json!({"route": "held", "delivery": "pending", "warnings": ["the person is asked"]}));
    machine.pass(200_000);
    machine.exit_after([AgentEvent::Message("thanks".into()), DONE]);
    let outcome = machine.ask(Op::Wait { turn: None });
    machine.heard(outcome, json!({"status": "completed", "delivery": "accepted", "text": "thanks"}));
}

#[test]
fn only_the_couriers_word_makes_a_delivery_cancelled_or_failed() {
    let failure = || Failure::new(Code::Cancelled, "withdrawn");
    for (last_word, status, delivery) in [
        (Some(AgentEvent::TurnEnded(TurnEnd::Unsent(failure()))), "cancelled", "not_dispatched"),
        (Some(AgentEvent::TurnEnded(TurnEnd::Lost("it goes on".into()))), "lost", "unknown"),
        (Some(AgentEvent::Failed(failure())), "lost", "unknown"),
        (None, "lost", "unknown"),
    ] {
        let (mut machine, caller) = Machine::delivering(Until::Done);
        let cancel = machine.ask(CANCEL);
        assert!(machine.told(|command| *command == AgentCommand::Interrupt));
        machine.say(last_word);
        machine.pass(20);
        machine.heard(caller, json!({"status": status, "delivery": delivery}));
        machine.heard(cancel, json!({"cancelled": status == "cancelled"}));
        assert_eq!(machine.received.len(), 2);
    }
}

#[test]
fn attach_lets_the_running_turn_end_and_goes_ahead_of_the_queue() {
    let (mut machine, _) = Machine::running(plain("one"));
    let second = machine.ask(plain("two"));
    let first_ask = machine.attach();
    machine.heard(first_ask, json!({"turn": 1, "status": "running"}));
    machine.say([DONE]);
    let again = machine.attach();
    machine.feed(Input::HungUp(first_ask));
    machine.exit_after([]);
    machine.heard(again, json!({"attached": true, "queued": 1, "agent_pid": null}));
    machine.pass(200_000);
    assert_eq!(machine.received.len(), 1);
    machine.ask(Op::Detach { attach: "attach".into() });
    machine.runs_next(second);
}

#[test]
fn nothing_else_takes_an_attached_conversation() {
    let (mut machine, _) = Machine::attached();
    for op in [attach(), Op::Open { change: Box::default(), overrules: true }] {
        let refused = machine.ask(op);
        machine.heard(refused, json!({"code": "session_held"}));
    }
    let early = machine.ask(wake(IfHeld::Deliver, Until::Delivered));
    machine.heard(early, json!({"status": "queued", "code": null}));
    assert!(machine.process.is_none());
    machine.disk.is_held = true;
    machine.settle();
    assert!(machine.has_courier());
}

#[test]
fn the_client_of_a_caller_that_died_is_ended() {
    let (mut machine, caller) = Machine::attached();
    machine.disk.is_held = true;
    let prompt = machine.ask(plain("two"));
    machine.feed(Input::HungUp(caller));
    machine.settle();
    machine.runs_next(prompt);
}

#[test]
fn prompts_still_wait_for_the_person_after_the_sidecar_has_died() {
    let (mut machine, _) = Machine::attached();
    machine.disk.is_held = true;
    machine.crash(0);
    let prompt = machine.ask(plain("two"));
    machine.person_quits();
    assert!(machine.process.is_none() && machine.session.as_ref().unwrap().unconnected_attacher().is_some());
    machine.feed(Input::AttacherGone);
    machine.settle();
    machine.runs_next(prompt);
}

#[test]
fn a_message_that_was_paused_waits_for_a_holder_who_came_meanwhile() {
    let mut machine = Machine::used();
    machine.ask(Op::Set { change: Box::new(Change { on_limit: "wait".parse().ok(), ..Change::default() }) });
    let caller = machine.ask(wake(IfHeld::Wait, Until::Done));
    machine.say([AgentEvent::TurnEnded(TurnEnd::Failed(Failure::new(Code::RateLimited, "later")))]);
    machine.disk.is_held = true;
    machine.pass(7_200);
    assert!(machine.process.is_none() && machine.watched.is_some());
    machine.person_quits();
    machine.runs_next(caller);
}
