//! Kimi's dialect, with the orders of wire and journal that the real program shows only now and then.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Kimi;
use crate::agents::acp::tests::bench::{ACCEPTED, Bench, COMPLETED, Setup, introduction, text};
use crate::model::{AgentCommand, AgentEvent, Ask, Code, Message, Opening, Reason, TurnEnd};

pub const INDEX: &str = "/no/home/.kimi-code/session_index.jsonl";

/// Its journal holds an earlier turn that failed.
pub fn kimi() -> Bench {
    let mut bench = Setup::default().start(&Kimi);
    bench.files.insert(INDEX.into(), format!("{}\n", json!({"sessionId": "s", "sessionDir": "/s"})));
    write(&mut bench, "main", &[began("user"), failed()]);
    bench.open("session/new");
    bench.events();
    bench
}

pub fn write(bench: &mut Bench, agent: &str, records: &[Value]) {
    let journal = bench.files.entry(PathBuf::from(format!("/s/agents/{agent}/wire.jsonl"))).or_default();
    for record in records {
        let mut record = record.clone();
        record["time"] = (journal.len() + if agent == "main" { 0 } else { 1 << 20 }).into();
        *journal += &format!("{record}\n");
    }
}

/// The events that these records of the main journal lead to.
fn journal(bench: &mut Bench, records: &[Value]) -> Vec<AgentEvent> {
    write(bench, "main", records);
    assert!(bench.tick(), "the journal is not being watched");
    bench.events()
}

pub fn began(origin: &str) -> Value {
    json!({"type": "turn.prompt", "origin": {"kind": origin}})
}

pub fn said(text: &str) -> Value {
    json!({"type": "context.append_loop_event", "event": {"type": "content.part", "part": {"type": "text", "text": text}}})
}

pub fn ended() -> Value {
    json!({"type": "turn.ended", "reason": "completed"})
}

pub fn failed() -> Value {
    json!({"type": "turn.ended", "reason": "failed", "error": {"message": "No", "details": {"statusCode": 429}}})
}

fn rest(bench: &mut Bench) {
    assert!((0..100).any(|_| !bench.tick()), "it never stops watching");
}

#[test]
fn a_turn_ends_as_its_journal_says_however_late_and_long() {
    let mut bench = kimi();
    bench.prompt("go");
    bench.say("half");
    bench.stop("end_turn");
    assert_eq!(journal(&mut bench, &[]), [ACCEPTED, text("half")]);
    write(&mut bench, "main", &[began("user"), said(&"long".repeat(100_000)), failed()]);
    rest(&mut bench);
    assert_eq!(bench.failure().code, Code::RateLimited);
}

#[test]
fn the_journal_confirms_a_prompt_while_the_model_is_silent() {
    let mut bench = kimi();
    bench.prompt("/etc/hosts");
    assert_eq!(journal(&mut bench, &[began("user")]), [ACCEPTED]);
    bench.say("heard");
    assert_eq!(bench.stop("end_turn")["prompt"][0]["text"], " /etc/hosts");
    assert_eq!(journal(&mut bench, &[said("heard"), ended()]), [text("heard"), COMPLETED]);
}

#[test]
fn the_text_of_a_failed_try_is_taken_back() {
    let mut bench = kimi();
    bench.prompt("go");
    bench.say("Half of Whole");
    bench.stop("end_turn");
    let retry = json!({"type": "turn.step.retrying", "failedAttempt": 3, "statusCode": 500});
    let events = journal(&mut bench, &[began("user"), retry, said("Whole"), ended()]);
    assert!(events.ends_with(&[AgentEvent::Message("Whole".into()), COMPLETED]) && bench.sent.is_empty());
    assert!(!bench.tick());
}

#[test]
fn without_word_from_a_journal_silence_is_a_failure() {
    for has_journal in [true, false] {
        let mut bench = if has_journal { kimi() } else { Setup::default().start(&Kimi) };
        if !has_journal {
            bench.open("session/new");
        }
        for answer in ["", "fine"] {
            bench.prompt("go");
            bench.say(answer);
            bench.stop("end_turn");
            rest(&mut bench);
            assert_eq!(bench.events().pop() == Some(COMPLETED), answer == "fine");
        }
    }
}

#[test]
fn a_prompt_behind_a_hidden_turn_is_sent_once_and_answered_from_the_journal() {
    let mut bench = kimi();
    write(&mut bench, "main", &[began("task")]);
    bench.prompt("go");
    bench.stop("end_turn");
    assert!((0..100).all(|_| bench.tick()));
    assert_eq!(journal(&mut bench, &[said("hidden"), ended()]), [ACCEPTED]);
    assert_eq!(journal(&mut bench, &[began("user"), said("mine"), ended()]), [text("mine"), COMPLETED]);
    assert!(bench.sent.is_empty());
}

#[test]
fn a_hidden_turn_is_a_turn_and_only_closing_the_session_stops_it() {
    let mut bench = kimi();
    bench.prompt("go");
    bench.say("started");
    bench.stop("end_turn");
    let task = |news: &str| json!({"type": news, "info": {"taskId": "t", "kind": "process"}});
    journal(&mut bench, &[began("user"), task("task.started"), ended()]);
    assert_eq!(journal(&mut bench, &[task("task.terminated")]), [AgentEvent::Tasks(Vec::new())]);
    let events = journal(&mut bench, &[began("task"), said("done"), ended(), began("task")]);
    assert_eq!(events, [AgentEvent::TurnBegan, text("done"), COMPLETED, AgentEvent::TurnBegan]);

    bench.tell(AgentCommand::Interrupt);
    bench.expect("session/cancel");
    bench.answer("session/close", json!({}));
    assert_eq!(bench.events(), [AgentEvent::TurnEnded(TurnEnd::Cancelled)]);
}

#[test]
fn a_request_without_input_is_explained_by_a_journal_or_not_at_all() {
    let content = |text: &str| json!([{"type": "content", "content": {"type": "text", "text": text}}]);
    let preview = |bench: &mut Bench, id: &str| {
        bench.permission(
            json!({"toolCallId": id, "title": "Bash", "content": content("Requesting approval to Running: ls…")}),
        );
        rest(bench);
        let (_, Ask::Approval(action)) = bench.asked() else { panic!() };
        action.preview
    };
    let mut bench = kimi();
    for so_far in [r#"{"command":"ls {}"#, r#"{"command":"ls {} -l"}"#] {
        bench.update(
            json!({"sessionUpdate": "tool_call", "toolCallId": "0:a", "title": "Bash", "content": content(so_far)}),
        );
    }
    assert_eq!(preview(&mut bench, "0:a").as_deref(), Some("ls {} -l"));

    let request = |call: &str, command: &str| {
        let display = json!({"kind": "command", "command": command});
        let request =
            json!({"id": command, "turnId": 0, "toolCallId": call, "action": "Running: ls…", "display": display});
        json!({"type": "interaction.request", "id": command, "request": request})
    };
    write(&mut bench, "main", &[json!({"type": "subagent.started", "subagentId": "agent-0"})]);
    write(&mut bench, "agent-0", &[request("b", "ls; rm x"), request("c", "ls 1"), request("c", "ls 2")]);
    assert_eq!(preview(&mut bench, "0:b").as_deref(), Some("ls; rm x"));
    assert_eq!(preview(&mut bench, "0:c"), None);
    assert_eq!(preview(&mut bench, "0:d"), None);
}

#[test]
fn a_compaction_ends_with_its_late_message_which_is_no_answer() {
    for (message, worked) in
        [("Compaction completed.\n- Messages compacted: 3", true), ("Compaction cancelled.", false)]
    {
        let mut bench = kimi();
        bench.tell(AgentCommand::Prompt(Message::Compact("keep it".into())));
        bench.say("Context compaction started \u{2014} it runs in the background");
        assert_eq!(bench.stop("end_turn")["prompt"][0]["text"], "/compact keep it");
        assert_eq!(bench.events(), [ACCEPTED]);
        bench.say(message);
        let events = bench.events();
        assert!(matches!(events.last(), Some(AgentEvent::TurnEnded(_))));
        assert_eq!(events == [AgentEvent::Compacted, COMPLETED], worked);
    }
}

#[test]
fn a_copy_is_closed_and_resumed_so_that_it_gets_our_servers() {
    let mut bench = Setup { opening: Opening::Fork("old".parse().unwrap()), ..Setup::default() }.start(&Kimi);
    bench.answer("initialize", introduction());
    bench.answer("session/fork", json!({"sessionId": "s"}));
    assert_eq!(bench.answer("session/close", json!({}))["sessionId"], "s");
    assert_eq!(bench.expect("session/resume")["params"]["sessionId"], "s");
}

#[test]
fn no_ending_in_the_journal_but_a_whole_answer_completes() {
    use Reason::*;
    let stop = |finish: &str| (json!({"finishReason": finish, "providerFinishReason": "some"}), ended());
    let end = |record: Value| (Value::Null, record);
    let error = |error: Value| end(json!({"reason": "failed", "error": error}));
    let coded = |code: &str| error(json!({"code": code, "message": "No"}));
    for ((mut step, mut record), code, reason) in [
        (stop("max_tokens"), Code::AgentError, Some(AnswerCut)),
        (stop("filtered"), Code::AgentError, Some(Refused)),
        (stop("paused"), Code::AgentError, None),
        (stop("other"), Code::AgentError, None),
        ((json!({"finishReason": "end_turn"}), ended()), Code::AgentError, None),
        (end(json!({"reason": "completed", "stopReason": "repeat_breaker"})), Code::AgentError, None),
        (end(json!({"reason": "blocked"})), Code::AgentError, Some(Blocked)),
        (end(json!({"reason": "cancelled"})), Code::AgentError, None),
        (end(json!({"reason": "failed"})), Code::AgentError, None),
        (end(json!({"reason": "bored"})), Code::AgentError, None),
        (coded("provider.rate_limit"), Code::RateLimited, Some(Throttled)),
        (coded("provider.overloaded"), Code::AgentError, Some(Overloaded)),
        (coded("provider.filtered"), Code::AgentError, Some(Refused)),
        (coded("context.overflow"), Code::AgentError, Some(ContextFull)),
        (coded("provider.auth_error"), Code::AuthRequired, None),
        (coded("auth.token_missing"), Code::AuthRequired, None),
        (coded("provider.api_error"), Code::AgentError, None),
        (coded("provider.connection_error"), Code::AgentError, None),
        (error(json!({"code": "loop.max_steps_exceeded", "message": "Usage limit"})), Code::AgentError, None),
        (error(json!({"name": "APIProviderQuotaExhaustedError"})), Code::RateLimited, Some(OutOfCredit)),
        (error(json!({"details": {"finishReason": "truncated"}})), Code::AgentError, Some(AnswerCut)),
    ] {
        (step["type"], record["type"]) = ("step.end".into(), "turn.ended".into());
        let mut bench = kimi();
        bench.prompt("go");
        bench.stop("end_turn");
        let step = json!({"type": "context.append_loop_event", "event": step});
        write(&mut bench, "main", &[began("user"), step, record.clone()]);
        rest(&mut bench);
        let failure = bench.failure();
        assert_eq!((failure.code, failure.reason), (code, reason), "{record}");
    }
}

#[test]
fn the_answer_to_a_subagent_is_not_missed_when_the_journal_is_ahead_of_the_wire() {
    let mut bench = kimi();
    bench.prompt("go");
    let task = |news: &str| json!({"type": news, "info": {"taskId": "t", "kind": "agent"}});
    let result = json!({"type": "turn.prompt", "origin": {"kind": "task", "taskId": "t"}});
    journal(&mut bench, &[began("user"), task("task.started"), ended(), task("task.terminated")]);
    assert_eq!(journal(&mut bench, &[result, said("final"), ended()]), []);
    bench.stop("end_turn");
    assert_eq!(bench.events(), [AgentEvent::Tasks(Vec::new()), text("final"), COMPLETED]);
}
