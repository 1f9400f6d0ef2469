//! Worked examples of budgets.

use serde_json::json;

use super::machine::{Machine, prompt};
use super::script::{DONE, RESUMES, plain, switch};
use crate::model::*;

fn budget(amount: &str) -> Change {
    Change { budget: amount.parse().ok().into(), ..Change::default() }
}

fn tokens(output: u64) -> AgentEvent {
    AgentEvent::Usage(Usage { output_tokens: Some(output), ..Usage::NO_TOKENS })
}

fn total_cost(usd: f64) -> AgentEvent {
    AgentEvent::Totals(Usage { cost_usd: Some(usd), ..Usage::default() })
}

#[test]
fn the_call_that_passes_the_budget_stops_the_turn_and_nothing_more_is_sent() {
    let (mut machine, caller) = Machine::running(prompt("<1>", budget("100-tokens")));
    let queued = machine.ask(plain("<2>"));
    machine.say([tokens(100)]);
    assert!(!machine.told(|command| *command == AgentCommand::Interrupt));
    // The figures of an interrupted turn are unknown, but what was heard still counts.
    machine.say([tokens(101), AgentEvent::Usage(Usage::default()), AgentEvent::TurnEnded(TurnEnd::Cancelled)]);
    machine.exit_after([]);
    machine.heard(caller, json!({"status": "failed", "code": "over_budget"}));
    machine.heard(queued, json!({"code": "over_budget", "delivery": "not_dispatched"}));
    assert_eq!(machine.turn("<3>", budget("none")), "<3>");
}

#[test]
fn spending_survives_a_crash_and_a_change_of_provider() {
    let (mut machine, _) = Machine::running(prompt("<1>", budget("100-tokens")));
    machine.say([tokens(60)]);
    machine.crash(0);
    let caller = machine.ask(prompt("<2>", switch("b")));
    machine.boot(RESUMES);
    machine.say_at_once([tokens(60), AgentEvent::Text("all of it".into()), DONE]);
    machine.exit_after([]);
    let turn = machine.heard(caller, json!({"code": "over_budget", "text": "all of it"}));
    assert_eq!(turn["error"]["message"], "the session has spent 120-tokens, and its budget is 100-tokens");
}

#[test]
fn running_totals_are_counted_once_across_a_lost_turn_and_a_counter_that_restarts() {
    let (mut machine, _) = Machine::running(prompt("<1>", budget("9usd")));
    machine.say([total_cost(1.0)]);
    machine.crash(0);
    machine.ask(plain("<2>"));
    machine.boot(RESUMES);
    machine.say([total_cost(3.0), DONE]);
    machine.ask(plain("<3>"));
    machine.say([total_cost(0.5), DONE]);
    let status = machine.ask(Op::Status);
    machine.heard(status, json!({"spent": {"tokens": 0, "usd": 3.5}}));
}

#[test]
fn an_agent_that_turns_out_not_to_report_the_unit_gets_one_turn() {
    let (mut machine, first) = Machine::running(prompt("<1>", budget("1usd")));
    let second = machine.ask(plain("<2>"));
    machine.say([tokens(5), AgentEvent::Text("done".into()), DONE]);
    machine.heard(first, json!({"code": "unsupported", "delivery": "accepted", "text": "done"}));
    machine.heard(second, json!({"code": "unsupported", "delivery": "not_dispatched"}));
}

#[test]
fn an_agent_can_neither_lift_its_budget_nor_give_itself_a_check() {
    let (mut machine, _) = Machine::running(prompt("<1>", budget("1usd")));
    machine.from_agent = true;
    let settings = TurnSettings { check: Patch::Set(vec!["anything".into()]), ..TurnSettings::default() };
    let prompt = Prompt { settings, ..Prompt::default() };
    let checked = Op::Prompt { prompt, change: Box::default(), until: Until::Saved, retry_failed: false };
    for op in [Op::Set { change: Box::new(budget("none")) }, checked] {
        let caller = machine.ask(op);
        machine.heard(caller, json!({"code": "self_control"}));
    }
}

#[test]
fn a_budget_that_is_spent_already_still_holds_for_later_turns() {
    let (mut machine, _) = Machine::running(plain("<1>"));
    machine.say([tokens(200), DONE]);
    for op in [prompt("<2>", budget("100-tokens")), plain("<3>")] {
        let caller = machine.ask(op);
        machine.heard(caller, json!({"code": "over_budget", "delivery": "not_dispatched"}));
    }
}
