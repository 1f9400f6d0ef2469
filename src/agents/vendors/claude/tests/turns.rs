//! How a turn begins, streams and ends.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::*;

#[test]
fn a_prompt_is_accepted_once_and_ends_once() {
    let mut bench = Bench::ready();
    let prompt = bench.prompt("hello");
    let accepted = AgentEvent::Accepted { native_turn: prompt.as_str().map(str::to_owned) };
    assert_eq!(bench.frames([lifecycle(&prompt, "queued"), lifecycle(&prompt, "started"), init(ID)]), [accepted]);
    assert_eq!(ending(bench.frames([result(&[&prompt]), lifecycle(&prompt, "completed")])), COMPLETED);
}

#[test]
fn a_release_that_tracks_no_messages_still_ends_its_turns() {
    let mut bench = Bench::ready();
    bench.prompt("hello");
    assert_eq!(ending(bench.frames([init(ID), result(&[])])), COMPLETED);
}

#[test]
fn an_interrupt_is_confirmed_with_or_without_a_result() {
    let mut bench = Bench::ready();
    let prompt = bench.prompt("hello");
    bench.command(AgentCommand::Interrupt);
    assert_eq!(ending(bench.frames([lifecycle(&prompt, "cancelled")])), Some(TurnEnd::Cancelled));

    for (last, end) in [(aborted as fn(&[&Value]) -> Value, Some(TurnEnd::Cancelled)), (result, COMPLETED)] {
        let (mut bench, prompt) = Bench::running();
        bench.command(AgentCommand::Interrupt);
        assert_eq!(ending(bench.frames([last(&[&prompt]), lifecycle(&prompt, "cancelled")])), end);
    }
}

#[test]
fn guidance_keeps_the_turn_open_until_it_is_read() {
    let (mut bench, prompt) = Bench::running();
    bench.control(Control::Steer { text: "/left".into(), attachable: 0..0 });
    let guidance = bench.last()["uuid"].clone();
    assert_eq!(bench.last()["client_composed"], true);
    let has_it = AgentEvent::Done { id: 7, reply: Ok(ControlReply::Done) };
    assert_eq!(bench.frames([lifecycle(&guidance, "queued")]), [has_it]);
    assert_eq!(ending(bench.frames([result(&[&prompt]), lifecycle(&prompt, "completed")])), None);
    assert_eq!(bench.frames([lifecycle(&guidance, "started"), init(ID)]), [AgentEvent::GuidanceRead(7)]);
    assert_eq!(ending(bench.frames([result(&[&guidance])])), COMPLETED);
}

#[test]
fn guidance_does_not_hide_a_failure() {
    let (mut bench, prompt) = Bench::running();
    bench.control(Control::Steer { text: "left".into(), attachable: 0..0 });
    let guidance = bench.last()["uuid"].clone();
    let failed = with(result(&[&prompt]), json!({"is_error": true, "api_error_status": 429}));
    assert_eq!(ending(bench.frames([lifecycle(&guidance, "queued"), failed])), None);
    assert_eq!(bench.last()["request"], json!({"subtype": "interrupt", "cancel_queued": true}));
    assert_eq!(failure(ending(bench.frames([lifecycle(&guidance, "cancelled")]))).code, Code::RateLimited);
}

#[test]
fn the_agents_own_run_is_a_turn_or_is_folded_into_ours() {
    let mut bench = Bench::ready();
    assert!(matches!(bench.frames([init(ID), own_result()])[..], [AgentEvent::Totals(_)]));
    assert_eq!(bench.frames([init(ID), system("status", json!({"status": "requesting"}))]), [AgentEvent::TurnBegan]);
    assert_eq!(ending(bench.frames([own_result()])), COMPLETED);

    let prompt = bench.prompt("hello");
    let events = bench.frames([init(ID), own_result(), lifecycle(&prompt, "queued")]);
    assert!(!events.contains(&AgentEvent::TurnBegan) && ending(events).is_none());
    assert_eq!(ending(bench.frames([lifecycle(&prompt, "started"), init(ID), result(&[&prompt])])), COMPLETED);
}

#[test]
fn a_message_is_its_blocks_and_a_broken_stream_is_taken_back() {
    use AgentEvent::{Message, MessageBreak, Text};
    let start = |id| json!({"type": "stream_event", "event": {"type": "message_start", "message": {"id": id}}});
    let (mut bench, _) = Bench::running();
    assert_eq!(bench.frames([start("m1"), delta("br"), delta("o")]), [MessageBreak, Text("bro".into())]);
    assert_eq!(bench.frames([start("m2")]), [Message(String::new()), MessageBreak]);
    assert_eq!(bench.frames([said("m2", "a"), said("m2", "b")]), [Message("a".into()), Message("ab".into())]);
}

#[test]
fn a_message_that_was_cut_off_is_continued() {
    let start = |id| json!({"type": "stream_event", "event": {"type": "message_start", "message": {"id": id}}});
    let stop =
        |reason| json!({"type": "stream_event", "event": {"type": "message_delta", "delta": {"stop_reason": reason}}});
    let nudge = || json!({"type": "user", "isSynthetic": true});
    for (between, whole) in [
        (vec![stop("max_tokens"), nudge()], "ab"),
        (vec![stop("max_tokens"), nudge(), start("broken"), delta("x")], "ab"),
        (vec![nudge()], "ab"),
        (vec![stop("end_turn"), nudge()], "b"),
        (vec![], "b"),
    ] {
        let (mut bench, _) = Bench::running();
        bench.frames([start("m1"), said("m1", "a")].into_iter().chain(between));
        let events = bench.frames([start("m2"), said("m2", "b")]);
        assert_eq!(events.last(), Some(&AgentEvent::Message(whole.into())));
        assert_eq!(events.contains(&AgentEvent::MessageBreak), whole == "b");
    }
}

#[test]
fn a_subagents_frames_are_not_the_turns() {
    let (mut bench, prompt) = Bench::running();
    let frames = [delta("x"), said("m", "x"), result(&[&prompt])];
    assert_eq!(bench.frames(frames.map(|frame| with(frame, json!({"parent_tool_use_id": "toolu_1"})))), []);
}

#[test]
fn the_shortcut_takes_only_the_open_turns_text() {
    assert_eq!(Bench::ready().driver.text_delta(&delta("early").to_string()), None);
    let (mut bench, _) = Bench::running();
    let line = delta("a \"b\"\n").to_string();
    assert_eq!(bench.driver.text_delta(&line).as_deref(), Some("a \"b\"\n"));
    for (from, to) in [("null", "\"toolu_1\""), ("text_delta", "thinking_delta"), ("a ", "\\ud83d"), ("null}", "null")]
    {
        assert_eq!(bench.driver.text_delta(&line.replace(from, to)), None, "{to}");
    }
}

#[test]
fn usage_counts_cached_input_and_keeps_totals_apart() {
    let model = |input: u64, cost: f64| json!({"m": {"inputTokens": input, "cacheReadInputTokens": 5, "cacheCreationInputTokens": 2, "outputTokens": 3, "costUSD": cost}});
    let usage = |input, cost| Usage {
        input_tokens: Some(input),
        output_tokens: Some(3),
        cached_input_tokens: Some(5),
        cost_usd: Some(cost),
    };
    let fields =
        json!({"model_usage_since_last_result": model(10, 0.1), "modelUsage": model(90, 0.9), "total_cost_usd": 0.9});
    let (mut bench, prompt) = Bench::running();
    let events = bench.frames([with(result(&[&prompt]), fields)]);
    assert_eq!(events[..2], [AgentEvent::Usage(usage(17, 0.1)), AgentEvent::Totals(usage(97, 0.9))]);
}

#[test]
fn a_failed_compaction_is_no_success() {
    let (mut bench, prompt) = Bench::running();
    let status = system("status", json!({"compact_result": "failed", "compact_error": "API Error: 429"}));
    let end = ending(bench.frames([status, with(result(&[&prompt]), json!({"local_command": "compact"}))]));
    assert_eq!(failure(end).code, Code::RateLimited);
}

#[test]
fn another_id_is_a_lost_conversation_unless_it_was_cleared() {
    let mut bench = Bench::ready();
    let events = bench.frames([init("other")]);
    assert!(matches!(&events[..], [AgentEvent::Failed(failure)] if failure.code == Code::ConversationLost));

    let mut bench = Bench::ready();
    bench.command(AgentCommand::Prompt(Message::Command("/clear".into())));
    assert_eq!(bench.last().get("client_composed"), None);
    let events = bench.frames([json!({"type": "conversation_reset", "new_conversation_id": "no"}), init("other")]);
    assert!(
        matches!(&events[..], [AgentEvent::ConversationChanged { native_id, .. }] if native_id.as_str() == "other")
    );
}

fn headless() -> Bench {
    let turn = Headless { text: "/hello".into(), attachable: 0..0, cloud_env: None, approves_all: false };
    Bench::starting(&Tuning::default(), &[], Some(&turn))
}

#[test]
fn a_headless_turn_passes_its_requests_on() {
    let mut bench = headless();
    assert_eq!(bench.reply(catalog()), []);
    assert_eq!(bench.last()["client_composed"], true);
    let events = bench.frames([init(ID), can_use("Bash", json!({"command": "touch a"}))]);
    assert!(matches!(events[..], [AgentEvent::Asked { .. }]), "{events:?}");
    bench.command(AgentCommand::Decide { handle: "P".into(), verdict: Verdict::Allow });
    assert_eq!(bench.last()["response"]["response"]["behavior"], "allow");
}

#[test]
fn a_headless_turn_waits_for_its_subagents() {
    let mut bench = headless();
    bench.reply(catalog());
    assert_eq!(ending(bench.frames([state("running"), init(ID), subagents(1), result(&[])])), None);
    assert_eq!(
        ending(bench.frames([subagents(0), init(ID), said("m", "last"), own_result(), state("idle")])),
        COMPLETED
    );
    assert_eq!(bench.step(|driver, out| driver.exited(ExitStatus::default(), "", out)), []);
}

#[test]
fn a_headless_turn_that_never_started_is_rejected() {
    let code = |events| match ending(events) {
        Some(TurnEnd::Rejected(failure)) => failure.code,
        other => panic!("{other:?}"),
    };
    let lost = with(aborted(&[]), json!({"startup_failure_reason": "resume_target_not_found"}));
    assert_eq!(code(headless().frames([lost])), Code::ConversationLost);
    let exit = |driver: &mut dyn Driver, out: &mut Outbox| driver.exited(ExitStatus::from_raw(256), "bad option", out);
    assert_eq!(code(headless().step(exit)), Code::StartFailed);
}
