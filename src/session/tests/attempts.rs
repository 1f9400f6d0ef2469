//! Worked examples of limits, fallbacks and checks.

use std::time::Duration;

use serde_json::json;

use super::machine::{Machine, approval, prompt};
use super::overnight::Outside;
use super::script::{CANCEL, DONE, RESUMES, plain};
use crate::model::*;
use crate::session::{CallerId, Input, Job, JobEnd};

const ACCEPTED: AgentEvent = AgentEvent::Accepted { native_turn: None };

fn on_limit(policy: &str) -> Change {
    Change { on_limit: policy.parse().ok(), ..Change::default() }
}

fn checked(text: &str, tries: u32, turn_limit: Span) -> Op {
    let settings =
        TurnSettings { check: Patch::Set(vec!["make".into()]), tries: Some(tries), ..TurnSettings::default() };
    let prompt = Prompt { text: text.into(), settings, turn_limit, ..Prompt::default() };
    Op::Prompt { prompt, change: Box::default(), until: Until::Done, retry_failed: false }
}

impl Machine {
    fn meet_limit(&mut self, reset: Option<u64>, reason: Option<Reason>) {
        let retry_at = reset.map(Utc::from_seconds);
        let failure = Failure { retry_at, reason, ..Failure::new(Code::RateLimited, "limit") };
        self.say([ACCEPTED, AgentEvent::TurnEnded(TurnEnd::Failed(failure))]);
    }

    fn end_check(&mut self, exit_status: Option<i32>) {
        assert!(matches!(self.job.take(), Some((Job::Check(_), _))));
        self.feed(Input::JobEnded(JobEnd::Check { exit_status, output: "1 test failed".into() }));
        self.settle();
    }

    fn end_git(&mut self) {
        let (job, _) = self.job.take().unwrap();
        self.feed(Input::JobEnded(Outside::default().do_git(&job)));
        self.settle();
    }

    fn paused(policy: &str, reset: Option<u64>) -> (Self, CallerId) {
        let (mut machine, caller) = Self::running(prompt("<task>", on_limit(policy)));
        machine.meet_limit(reset, None);
        machine.exit_after([]);
        (machine, caller)
    }

    fn paused_until(&self) -> Option<u64> {
        self.disk.state().paused_until().map(|until| until.0 / 1000)
    }

    fn provider(&self) -> String {
        self.process.as_ref().unwrap().startup.program.provider.to_string()
    }

    fn last_sent(&self) -> &str {
        &self.received.last().unwrap().1
    }
}

#[test]
fn a_pause_holds_the_queue_with_no_agent_and_ends_in_a_note() {
    let (mut machine, caller) = Machine::paused("wait", Some(3600));
    machine.ask(plain("<second>"));
    machine.pass(3599);
    assert!(machine.process.is_none() && machine.received.len() == 1);
    machine.pass(1);
    machine.boot(RESUMES);
    assert!(machine.last_sent().starts_with("A usage limit interrupted") && !machine.last_sent().contains("<task>"));
    machine.say([AgentEvent::Text("done".into()), DONE]);
    let turn = machine.heard(caller, json!({"status": "completed", "text": "done", "paused_until": null}));
    assert_eq!(turn["attempts"][0]["error"]["code"], "rate_limited");
    assert_eq!(machine.last_sent(), "<second>");
}

#[test]
fn a_paused_session_wakes_once_a_minute_and_follows_the_wall_clock() {
    let (mut machine, _) = Machine::paused("wait", Some(3600));
    assert_eq!((0..).take_while(|_| machine.next_timer(Duration::from_secs(600))).count(), 10);
    machine.suspended = Duration::from_secs(5 * 3600);
    machine.pass(0);
    assert!(machine.process.is_some());
}

#[test]
fn with_no_reset_time_the_wait_doubles_to_half_an_hour_and_ends_after_a_day() {
    let (mut machine, caller) = Machine::paused("wait", None);
    let mut minutes = Vec::new();
    while let Some(until) = machine.paused_until() {
        minutes.push((until - machine.tick.as_secs()) / 60);
        machine.pass(until - machine.tick.as_secs());
        machine.boot(RESUMES);
        machine.meet_limit(None, None);
        machine.exit_after([]);
    }
    assert_eq!((&minutes[..7], minutes.iter().sum()), (&[1, 2, 4, 8, 16, 30, 30][..], 24 * 60));
    machine.heard(caller, json!({"status": "failed", "code": "rate_limited"}));
}

#[test]
fn a_reset_time_in_the_past_is_no_reason_to_try_at_once() {
    let (machine, _) = Machine::paused("wait", Some(0));
    assert_eq!(machine.paused_until(), Some(60));
}

#[test]
fn spent_credit_is_never_waited_for() {
    let (mut machine, caller) = Machine::running(prompt("<task>", on_limit("wait")));
    machine.meet_limit(None, Some(Reason::OutOfCredit));
    machine.heard(caller, json!({"status": "failed", "code": "rate_limited"}));
}

#[test]
fn by_default_only_turns_queued_behind_a_known_limit_fail_unsent() {
    for (reset, is_sent) in [(Some(3600), false), (None, true)] {
        let (mut machine, _) = Machine::running(plain("<1>"));
        let queued = machine.ask(plain("<2>"));
        let other_model = Change { model: Patch::Set("m".into()), ..Change::default() };
        let other = machine.ask(prompt("<3>", other_model));
        machine.meet_limit(reset, None);
        assert!(!machine.replies.contains_key(&other) && (machine.last_sent() == "<2>") == is_sent);
        if !is_sent {
            machine.heard(queued, json!({"code": "rate_limited", "delivery": "not_dispatched", "attempts": []}));
        }
    }
    let (mut machine, _) = Machine::running(plain("<1>"));
    machine.meet_limit(Some(3600), None);
    machine.ask(plain("<later>"));
    assert_eq!(machine.last_sent(), "<later>");
}

#[test]
fn a_fallback_serves_until_the_own_agent_is_free_which_is_not_told_the_task_again() {
    let (mut machine, caller) = Machine::paused("b,wait", Some(600));
    machine.boot(RESUMES);
    assert!(machine.provider() == "b" && machine.last_sent().ends_with("<task>"));
    machine.ask(plain("<second>"));
    machine.say([AgentEvent::Text("answer".into()), DONE]);
    machine.heard(caller, json!({"status": "completed", "provider": "b", "context": "handoff"}));
    assert_eq!((machine.provider().as_str(), machine.last_sent()), ("b", "<second>"));
    machine.say([DONE]);
    machine.pass(600);

    machine.ask(plain("<third>"));
    machine.boot(RESUMES);
    let sent = machine.last_sent();
    assert!(
        machine.provider() == "a" && sent.contains("answer") && sent.contains("<second>") && !sent.contains("<task>")
    );
}

#[test]
fn a_fallback_that_cannot_be_used_is_skipped_and_the_earliest_reset_is_waited_for() {
    let (mut machine, _) = Machine::paused("b,c,wait", Some(900));
    machine.say([AgentEvent::Failed(Failure::new(Code::AuthRequired, "no login"))]);
    machine.boot(RESUMES);
    machine.meet_limit(Some(300), None);
    machine.exit_after([]);
    assert_eq!(machine.paused_until(), Some(300));
    machine.pass(300);
    machine.boot(RESUMES);
    assert!(machine.provider() == "c" && !machine.last_sent().contains("<task>"));
}

#[test]
fn a_new_setting_reaches_a_paused_turn() {
    let (mut machine, caller) = Machine::paused("wait", Some(3600));
    let resumed = machine.ask(Op::Open { change: Box::default(), overrules: true });
    machine.heard(resumed, json!({"state": "running", "agent_pid": null, "paused_until": "1970-01-01T01:00:00Z"}));
    machine.ask(Op::Set { change: Box::new(on_limit("fail")) });
    machine.heard(caller, json!({"status": "failed", "code": "rate_limited"}));
}

#[test]
fn a_failing_check_is_shown_to_the_agent_until_the_tries_are_used_up() {
    let (mut machine, caller) = Machine::running(checked("<task>", 2, Span::NEVER));
    machine.say([DONE]);
    machine.end_check(Some(1));
    assert!(machine.last_sent().contains("1 test failed") && !machine.last_sent().contains("<task>"));
    machine.say([DONE]);
    machine.end_check(Some(1));
    let turn = machine.heard(caller, json!({"status": "failed", "code": "check_failed"}));
    assert_eq!(turn["attempts"].as_array().unwrap().len(), 2);
}

#[test]
fn checks_count_towards_the_turn_limit_and_pauses_do_not() {
    let mut machine = Machine::new().created_with(&on_limit("wait"), false);
    let caller = machine.ask(checked("<task>", 3, Span::seconds(100)));
    machine.boot(RESUMES);
    machine.pass(30);
    machine.meet_limit(Some(3600), None);
    machine.exit_after([]);
    machine.pass(3570);
    machine.boot(RESUMES);
    machine.say([DONE]);
    machine.pass(69);
    assert!(matches!(machine.job, Some((_, false))));
    machine.pass(1);
    assert!(matches!(machine.job, Some((_, true))));
    machine.end_check(None);
    machine.heard(caller, json!({"status": "failed", "code": "turn_limit"}));
}

#[test]
fn cancel_names_the_pause_and_the_check() {
    let (mut machine, caller) = Machine::paused("wait", Some(3600));
    let cancel = machine.ask(CANCEL);
    machine.heard(cancel, json!({"cancelled": true, "phase": "paused"}));
    machine.heard(caller, json!({"status": "cancelled"}));

    // The agent completes although it was told to stop, and no check follows.
    let (mut machine, _) = Machine::running(checked("<task>", 3, Span::NEVER));
    let cancel = machine.ask(CANCEL);
    machine.say([DONE]);
    machine.heard(cancel, json!({"cancelled": true, "phase": "checking"}));
    assert!(machine.job.is_none());
}

#[test]
fn a_crash_or_a_signal_in_a_check_only_has_it_run_again() {
    let (mut machine, _) = Machine::running(checked("<task>", 1, Span::NEVER));
    machine.say([DONE]);
    machine.crash(0);
    machine.ask(Op::Revive);
    machine.feed(Input::Signalled("SIGTERM"));
    machine.settle();
    machine.end_check(None);
    assert!(machine.session.is_none());
    let waiter = machine.ask(Op::Wait { turn: Some(1) });
    machine.end_check(Some(0));
    machine.heard(waiter, json!({"status": "completed"}));
    assert_eq!(machine.received.len(), 1);
}

#[test]
fn damage_that_could_hide_an_attempt_loses_the_paused_turn() {
    let (mut machine, _) = Machine::paused("wait", Some(3600));
    let mut state = machine.disk.state();
    state.damaged(Damage::Garbled { offset: 0 });
    machine.disk.records.push(machine.disk.records[0].clone());
    machine.session = Some(crate::session::Session::new(state, 1));
    machine.feed(Input::Recovered("it died".into()));
    assert!(matches!(&machine.disk.records.last().unwrap().entry, Entry::Ended(it) if it.status == EndStatus::Lost));
}

#[test]
fn a_turn_that_the_agent_begins_waits_for_a_commit_and_is_stopped_in_a_check() {
    let mut machine = Machine::new().created_with(&Change::default(), true);
    machine.ask(plain("<task>"));
    machine.end_git();
    machine.boot(RESUMES);
    machine.say_at_once([DONE, AgentEvent::TurnBegan, AgentEvent::Text("mine".into()), DONE]);
    machine.end_git();
    machine.end_git();
    let own = machine.ask(Op::Wait { turn: Some(2) });
    machine.heard(own, json!({"status": "completed", "origin": "agent", "text": "mine"}));

    let (mut machine, _) = Machine::running(checked("<task>", 1, Span::NEVER));
    machine.say([DONE, AgentEvent::TurnBegan]);
    assert!(machine.told(|command| *command == AgentCommand::Shutdown));
}

#[test]
fn a_commit_is_tried_again_before_it_fails_a_completed_turn() {
    for (failures, code) in [(2, json!(null)), (3, json!("git_failed"))] {
        let mut machine = Machine::new().created_with(&Change::default(), true);
        let caller = machine.ask(plain("<task>"));
        machine.end_git();
        machine.boot(RESUMES);
        machine.say([DONE]);
        for _ in 0..failures {
            machine.job.take().unwrap();
            machine.feed(Input::JobEnded(JobEnd::Git(Err(Failure::new(Code::GitFailed, "killed")))));
            machine.settle();
        }
        if machine.job.is_some() {
            machine.end_git();
        }
        machine.heard(caller, json!({"code": code}));
    }
}

#[test]
fn a_limit_that_is_met_at_the_start_is_waited_for_like_any_other() {
    let mut machine = Machine::new();
    let caller = machine.ask(prompt("<task>", on_limit("wait")));
    let queued = machine.ask(plain("<second>"));
    for until in [60, 180] {
        machine.say([AgentEvent::Failed(Failure::new(Code::RateLimited, "limit"))]);
        assert!(machine.process.is_none() && machine.paused_until() == Some(until));
        machine.pass(until - machine.tick.as_secs());
    }
    machine.boot(RESUMES);
    machine.say([DONE]);
    machine.heard(caller, json!({"status": "completed"}));
    assert!(machine.received[0].1 == "<task>" && !machine.replies.contains_key(&queued));
}

#[test]
fn a_second_login_has_a_conversation_of_its_own_and_keeps_its_deny_rules() {
    let work = Fallback {
        provider: "a".parse().unwrap(),
        env_file: Some("/app/work.env".into()),
        deny: vec!["shell".parse().unwrap()],
        ..Fallback::named("work".parse().unwrap())
    };
    let on_limit = Some(OnLimit { fallbacks: vec![work], waits: false });
    let change = Change { on_limit, allow: Some(vec!["shell".parse().unwrap()]), ..Change::default() };
    let (mut machine, caller) = Machine::running(prompt("<task>", change));
    machine.meet_limit(Some(600), None);
    machine.boot(RESUMES);
    assert!(machine.provider() == "a" && machine.receivers[0] != machine.receivers[1]);
    machine.say([approval("call", "ls"), DONE]);
    let turn = machine.heard(caller, json!({"status": "completed", "provider": "work"}));
    assert_eq!(turn["denied"][0]["by"], "policy");
    machine.exit_after([]);
    machine.pass(600);
    machine.turn("<second>", Change::default());
    assert_eq!(machine.receivers[0], machine.receivers[2]);
}

#[test]
fn a_turn_that_renews_the_conversation_goes_to_the_own_agent_in_spite_of_its_limit() {
    let (mut machine, _) = Machine::running(plain("<first>"));
    machine.meet_limit(Some(3600), None);
    machine.ask(prompt("<task>", Change { context: Some(ContextChoice::Fresh), ..on_limit("b") }));
    machine.boot(RESUMES);
    assert!(machine.provider() == "a" && machine.receivers[0] != machine.receivers[1]);
}

#[test]
fn a_compaction_that_meets_a_limit_is_asked_for_again_and_of_no_fallback() {
    let capabilities = [RESUMES, &[Capability::Compact]].concat();
    let mut machine = Machine::new();
    machine.ask(prompt("/compact keep it", on_limit("b,wait")));
    machine.boot(&capabilities);
    machine.meet_limit(Some(600), None);
    machine.exit_after([]);
    machine.pass(600);
    machine.boot(&capabilities);
    assert!(machine.told(|command| *command == AgentCommand::Prompt(Message::Compact("keep it".into()))));
}

#[test]
fn an_attempt_that_fails_without_text_leaves_the_turn_the_text_before_it() {
    let (mut machine, caller) = Machine::running(checked("<task>", 2, Span::NEVER));
    machine.say([AgentEvent::Text("half".into()), DONE]);
    machine.end_check(Some(1));
    machine.meet_limit(None, None);
    machine.heard(caller, json!({"code": "rate_limited", "text": "half"}));
}

#[test]
fn a_fallback_that_meets_its_limit_at_the_start_is_tried_again() {
    let (mut machine, _) = Machine::paused("b,wait", Some(3600));
    machine.say([AgentEvent::Failed(Failure::new(Code::RateLimited, "limit"))]);
    assert_eq!(machine.paused_until(), Some(60));
    machine.pass(60);
    machine.boot(RESUMES);
    assert!(machine.provider() == "b" && machine.last_sent().ends_with("<task>"));
}
