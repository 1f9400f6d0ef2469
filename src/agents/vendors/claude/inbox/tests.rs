//! The lines here are those of Claude Code 2.1.358, less the fields that are not read.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::client::Status;
use super::progress::{Doubt, Progress};
use crate::agents::inbox::SHARED_TURN;
use crate::model::{AgentEvent, Code, Reason, TurnEnd, Usage};

const ID: &str = "f95ed19f-358f-4a53-b0ad-87abc7b5f628";
const TEXT: &str = "(Message f95ed19f.)\nhello";
const PID: u32 = 4711;
const DIALOG: &str = "The sender did not attest its permission mode and this session bypasses prompts. Review it below";

struct Reading {
    progress: Progress<'static>,
    events: Vec<AgentEvent>,
    end: Option<TurnEnd>,
}

/// A message's line that names no parent is given the line before it, as in a transcript that one process writes.
fn read(lines: impl IntoIterator<Item = Value>) -> Reading {
    let (mut progress, mut events, mut last) = (Progress::new(ID, TEXT, PID), Vec::new(), Value::Null);
    let end = lines.into_iter().enumerate().find_map(|(at, mut line)| {
        if line["type"].is_string() && line["type"] != "queue-operation" && line.get("parentUuid").is_none() {
            line["parentUuid"] = std::mem::replace(&mut last, format!("line-{at}").into());
            line["uuid"] = last.clone();
        }
        progress.read(&line, &mut events)
    });
    Reading { progress, events, end }
}

impl Reading {
    /// The messages, as the session would put them together.
    fn messages(&self) -> String {
        let piece = |event: &AgentEvent| match event {
            AgentEvent::Text(text) => text.clone(),
            AgentEvent::MessageBreak => "|".to_owned(),
            _ => String::new(),
        };
        self.events.iter().map(piece).collect()
    }

    fn is_shared(&self) -> bool {
        self.events.contains(&AgentEvent::Warning(SHARED_TURN.to_owned()))
    }

    fn failure(&self) -> (Code, Option<Reason>) {
        let Some(TurnEnd::Failed(failure)) = &self.end else { panic!("{:?}", self.end) };
        (failure.code, failure.reason)
    }
}

fn enqueue(text: &str) -> Value {
    json!({"type": "queue-operation", "operation": "enqueue", "content": text})
}

fn prompt(origin: Value, text: &str, turn: u64) -> Value {
    json!({"type": "user", "message": {"content": text}, "origin": origin, "turnPosition": {"turnIndex": turn}})
}

fn ours(turn: u64) -> Value {
    prompt(json!({"kind": "peer", "from": "sidecall", "msg_id": ID}), TEXT, turn)
}

fn typed(turn: u64) -> Value {
    prompt(json!({"kind": "human"}), TEXT, turn)
}

fn block(id: &str, block: Value, stop_reason: &str) -> Value {
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 5, "output_tokens": 10});
    json!({"type": "assistant", "message": {"id": id, "content": [block], "stop_reason": stop_reason, "usage": usage}})
}

fn says(text: &str, stop_reason: &str) -> Value {
    block(text, json!({"type": "text", "text": text}), stop_reason)
}

fn calls(message: &str) -> Value {
    block(message, json!({"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {}}), "tool_use")
}

fn result(details: Value) -> Value {
    let content = json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "hi"}]);
    json!({"type": "user", "message": {"content": content}, "toolUseResult": details})
}

fn over() -> Value {
    json!({"type": "system", "subtype": "turn_duration", "durationMs": 206})
}

fn notice(words: &str) -> Value {
    json!({"type": "system", "subtype": "informational", "content": words})
}

fn held(pid: u32, why: &str) -> Value {
    notice(&format!("Held peer message — from an unidentified session [verified pid {pid}]. {why}"))
}

fn attachment(attachment: Value) -> Value {
    json!({"type": "attachment", "attachment": attachment})
}

#[test]
fn only_the_turn_with_our_id_is_reported() {
    let theirs = [typed(1), enqueue(TEXT), says("theirs", "end_turn"), over()];
    let waiting = read(theirs.clone());
    assert!(waiting.events.is_empty() && waiting.end.is_none() && waiting.progress.is_waiting());

    let stranger = json!({"parentUuid": "elsewhere", "uuid": "x", "type": "system", "subtype": "turn_duration"});
    let turn =
        [ours(2), says("a", "tool_use"), calls("a"), stranger, result(Value::Null), says("b", "end_turn"), over()];
    let done = read(theirs.into_iter().chain(turn));
    assert_eq!(
        (done.messages().as_str(), &done.end, done.is_shared()),
        ("a|b", &Some(TurnEnd::Completed(None)), false)
    );
    let usage =
        Usage { input_tokens: Some(210), output_tokens: Some(20), cached_input_tokens: Some(10), cost_usd: None };
    assert_eq!(done.events.first(), Some(&AgentEvent::Accepted { native_turn: Some("line-4".into()) }));
    assert_eq!(done.events.last(), Some(&AgentEvent::Usage(usage)));
}

#[test]
fn a_shared_turn_is_warned_of_in_whichever_order_its_messages_came() {
    let joins = |origin: Value| attachment(json!({"type": "queued_command", "origin": origin}));
    for prompts in [
        [typed(2), ours(2)],
        [ours(2), typed(2)],
        [ours(2), joins(json!({"kind": "human"}))],
        [typed(2), joins(json!({"kind": "peer", "msg_id": ID}))],
    ] {
        let done = read(prompts.into_iter().chain([says("both", "end_turn"), over()]));
        assert!(done.is_shared() && done.end == Some(TurnEnd::Completed(None)), "{:?}", done.events);
    }
}

#[test]
fn nothing_but_a_whole_answer_completes_the_turn() {
    let interrupt =
        json!({"type": "user", "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]}});
    assert_eq!(read([ours(1), interrupt]).end, Some(TurnEnd::Cancelled));
    assert_eq!(read([ours(1), calls("a"), typed(2), says("theirs", "end_turn")]).end, Some(TurnEnd::Cancelled));
    assert_eq!(read([ours(1), over()]).failure(), (Code::AgentError, None));
    assert_eq!(read([ours(1), says("cut", "max_tokens"), over()]).failure().1, Some(Reason::AnswerCut));
    assert_eq!(read([ours(1), says("cut", "max_tokens"), says("rest", "end_turn"), over()]).messages(), "cutrest");
    let hook = attachment(json!({"type": "hook_stopped_continuation", "message": "Execution stopped by hook"}));
    assert_eq!(read([ours(1), calls("a"), hook, over()]).failure().1, Some(Reason::Blocked));

    for (label, status, stop_reason, expected) in [
        ("authentication_failed", json!(401), "stop_sequence", (Code::AuthRequired, None)),
        ("rate_limit", json!(429), "stop_sequence", (Code::RateLimited, Some(Reason::Throttled))),
        ("invalid_request", Value::Null, "refusal", (Code::AgentError, Some(Reason::Refused))),
    ] {
        let mut error = says("API Error", stop_reason);
        (error["isApiErrorMessage"], error["error"], error["apiErrorStatus"]) = (true.into(), label.into(), status);
        let failed = read([ours(1), error]);
        assert_eq!((failed.failure(), failed.messages().as_str()), (expected, ""));
    }
}

#[test]
fn a_subagents_report_continues_the_turn_past_the_persons() {
    let launched = result(json!({"isAsync": true, "status": "async_launched", "agentId": "af58"}));
    let report = prompt(json!({"kind": "task-notification"}), "<tool-use-id>toolu_1</tool-use-id>", 3);
    let first = [ours(1), calls("a"), launched, says("early", "end_turn"), over()];
    let lines =
        first.into_iter().chain([typed(2), says("theirs", "end_turn"), over(), report, says("late", "end_turn")]);
    for has_terminal in [true, false] {
        let done = read(lines.clone().filter(|line| has_terminal || *line != over()).chain([over()]));
        assert_eq!((done.messages().as_str(), &done.end), ("|early|late", &Some(TurnEnd::Completed(None))));
        assert!(matches!(done.events.last(), Some(AgentEvent::UsedAtLeast(_))));
    }
}

#[test]
fn a_compaction_is_neither_another_turn_nor_another_message() {
    let boundary = json!({"parentUuid": null, "uuid": "b", "type": "system", "subtype": "compact_boundary"});
    let summary = json!({
        "parentUuid": "b", "uuid": "s", "type": "user", "isCompactSummary": true, "turnPosition": {"turnIndex": 1},
    });
    let mut answer = says("a", "end_turn");
    (answer["parentUuid"], answer["uuid"]) = ("s".into(), "a".into());
    for turn in [1, 2] {
        let done = read([ours(turn), boundary.clone(), summary.clone(), answer.clone(), over()]);
        assert_eq!(
            (done.messages().as_str(), done.is_shared(), &done.end),
            ("a", false, &Some(TurnEnd::Completed(None)))
        );
    }
}

#[test]
fn the_wait_goes_on_only_while_an_answer_can_come() {
    use Doubt::*;
    for (lines, idle, busy, asking) in [
        (vec![enqueue("another"), held(PID + 1, DIALOG)], Some(NoTrace), Some(NoTrace), Some(NoTrace)),
        (vec![held(PID, DIALOG)], Some(Dismissed), Some(Dismissed), None),
        (vec![held(PID, "")], Some(NeverReleased), Some(NeverReleased), Some(NeverReleased)),
        (vec![held(PID, DIALOG), enqueue(TEXT)], Some(NeverRun), None, None),
        (vec![ours(1), calls("a")], Some(BrokenOff), None, None),
        (vec![ours(1), says("a", "end_turn")], Some(Answered), None, None),
    ] {
        let progress = read(lines).progress;
        let doubts = [Status::Idle, Status::Busy, Status::Asking, Status::Gone].map(|status| progress.doubt(status));
        assert_eq!(doubts, [idle, busy, asking, Some(Gone)]);
        let end = progress.give_up(doubts[0].unwrap(), &mut Vec::new());
        assert_eq!(matches!(end, TurnEnd::Lost(_)), idle != Some(Answered), "{end:?}");
    }
}

#[test]
fn a_drop_counts_only_if_it_can_be_of_our_message() {
    let dropped = |from| notice(&format!("Dropped a peer message from {from}: identical to the previous message."));
    assert!(matches!(read([dropped("sidecall")]).end, Some(TurnEnd::Rejected(_))));
    assert_eq!(read([dropped("another"), enqueue(TEXT), dropped("sidecall")]).end, None);
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn no_lines_panic_and_nothing_of_a_turn_precedes_its_acceptance(
        picks in prop::collection::vec((0usize..11, 0usize..24, 0usize..5), 0..12),
    ) {
        let lines = [
            ours(1), typed(1), typed(2), enqueue(TEXT), says("a", "end_turn"), calls("b"), over(), held(PID, DIALOG),
            result(json!({"isAsync": true, "agentId": "a"})), notice("[verified pid é"), json!([]),
        ];
        let fields = ["/message", "/message/content", "/message/content/0", "/message/usage", "/origin", "/content"];
        let junk = [Value::Null, json!(-1.5), json!("é"), json!([[]]), json!({"type": 7})];
        let reading = read(picks.into_iter().map(|(line, field, with)| {
            let mut line = lines[line].clone();
            if let Some(field) = fields.get(field).and_then(|field| line.pointer_mut(field)) {
                *field = junk[with].clone();
            }
            line
        }));
        let first = reading.events.iter().find(|event| !matches!(event, AgentEvent::Warning(_)));
        prop_assert!(matches!(first, None | Some(AgentEvent::Accepted { .. })), "{:?}", first);
    }
}
