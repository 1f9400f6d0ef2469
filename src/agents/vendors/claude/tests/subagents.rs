//! A turn stays open for the work that it delegates, and lists the work that it schedules.

use super::*;

/// The prompt has been answered, and a subagent is still at work.
fn delegating() -> Bench {
    let (mut bench, prompt) = Bench::running();
    assert_eq!(ending(bench.frames([state("running"), subagents(1), result(&[&prompt])])), None);
    bench
}

#[test]
fn a_report_that_comes_before_the_first_result_is_still_waited_for() {
    let (mut bench, prompt) = Bench::running();
    assert_eq!(ending(bench.frames([state("running"), subagents(1), subagents(0), result(&[&prompt])])), None);
    let events = bench.frames([init(ID), said("m", "last"), own_result(), state("idle")]);
    assert!(!events.contains(&AgentEvent::TurnBegan));
    assert_eq!(ending(events), COMPLETED);
}

#[test]
fn a_shell_or_an_ambient_agent_holds_no_turn() {
    for task in [json!({"task_type": "local_bash"}), json!({"task_type": "local_agent", "ambient": true})] {
        let (mut bench, prompt) = Bench::running();
        let listed = system("background_tasks_changed", json!({"tasks": [task]}));
        assert_eq!(ending(bench.frames([state("running"), listed, result(&[&prompt])])), COMPLETED);
    }
}

#[test]
fn an_interrupt_takes_back_the_early_answer_and_leaves_usage_unknown() {
    let mut bench = delegating();
    bench.command(AgentCommand::Interrupt);
    let events = bench.frames([subagents(0), state("idle")]);
    assert!(events.contains(&AgentEvent::Usage(Usage::default())));
    assert_eq!(ending(events), Some(TurnEnd::Cancelled));

    let prompt = bench.prompt("hello");
    let fields = json!({"usage": {"input_tokens": 1}, "model_usage_since_last_result": {"m": {"inputTokens": 9}}});
    let events = bench.frames([init(ID), with(result(&[&prompt]), fields)]);
    assert!(events.contains(&AgentEvent::Usage(Usage { input_tokens: Some(1), ..Usage::default() })), "{events:?}");
}

#[test]
fn a_run_that_begins_after_the_interrupt_is_stopped_too() {
    let mut bench = delegating();
    bench.command(AgentCommand::Interrupt);
    bench.sent.clear();
    bench.frames([subagents(0), init(ID)]);
    assert_eq!(bench.last()["request"]["subtype"], "interrupt");
}

#[test]
fn without_state_frames_the_turn_ends_once_no_run_has_followed() {
    let (mut bench, prompt) = Bench::running();
    bench.frames([subagents(1), result(&[&prompt])]);
    assert_eq!(ending(bench.step(|driver, out| driver.timer(out))), None);
    let events = bench.step(|driver, out| {
        driver.frame(subagents(0), out);
        assert!(out.timer.is_some());
        driver.timer(out);
    });
    assert_eq!(ending(events), COMPLETED);
}

#[test]
fn the_stop_hook_goes_once_the_schedule_is_known_to_be_empty() {
    let (mut bench, prompt) = Bench::running();
    bench.frames([hook(json!({"session_crons": [{"id": "c"}]})), result(&[&prompt])]);
    assert_eq!(bench.last()["type"], "control_response");

    let prompt = bench.prompt("hello");
    bench.frames([init(ID), hook(json!({"session_crons": []})), result(&[&prompt])]);
    let hooks = &bench.last()["request"]["hooks"];
    assert!(hooks["Stop"].is_null() && hooks["PreToolUse"].is_array(), "{hooks}");
}
