//! The lines here are those of Codex 0.177.3, less the fields that are not read.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::progress::Progress;
use crate::agents::inbox::SHARED_TURN;
use crate::model::{AgentEvent, Code, Kind, Reason, TurnEnd, Usage, Utc};

const ID: &str = "7c234177-df13-4ea8-9faa-59c6edd06a49";

fn read(lines: impl IntoIterator<Item = Value>) -> (Vec<AgentEvent>, Option<TurnEnd>) {
    let (mut progress, mut events) = (Progress::new(ID, b""), Vec::new());
    let end = lines.into_iter().find_map(|line| progress.read(&line, &mut events));
    (events, end)
}

fn event(kind: &str, turn: &str, mut payload: Value) -> Value {
    (payload["type"], payload["turn_id"]) = (kind.into(), turn.into());
    json!({"type": "event_msg", "payload": payload})
}

fn item(turn: &str, item: Value) -> Value {
    event("item_completed", turn, json!({"item": item}))
}

fn prompt(turn: &str, id: &str) -> Value {
    item(turn, json!({"type": "UserMessage", "client_id": id}))
}

fn says(turn: &str, text: &str) -> Value {
    item(turn, json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}))
}

fn complete(turn: &str, text: &str) -> Value {
    event("task_complete", turn, json!({"last_agent_message": text}))
}

fn command(turn: &str) -> Value {
    let command = json!({
        "type": "CommandExecution", "id": "call_1", "command": ["/bin/bash", "-lc", "echo hi"],
        "cwd": "file:///my%20app", "status": "completed", "aggregated_output": "hi\n", "exit_code": 0,
    });
    item(turn, command)
}

fn used(turn: &str, input: u64) -> Value {
    let tokens = json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 10});
    json!({"type": "token_usage_record", "payload": {"turn_id": turn, "turn_token_usage": tokens}})
}

#[test]
fn only_the_turn_with_our_id_is_reported() {
    let theirs = [prompt("T", "other"), says("T", "theirs"), used("T", 1), complete("T", "theirs")];
    // A slow command of theirs completes in the middle of our turn.
    let ours = [prompt("U", ID), command("T"), command("U"), used("U", 100), says("U", "ours"), complete("U", "ours")];
    let (events, end) = read(theirs.into_iter().chain(ours));
    let input = json!({"command": "/bin/bash -lc 'echo hi'", "cwd": "/my app"});
    let usage =
        Usage { input_tokens: Some(100), output_tokens: Some(10), cached_input_tokens: Some(0), cost_usd: None };
    let expected = [
        AgentEvent::Accepted { native_turn: Some("U".into()) },
        AgentEvent::ToolStarted { id: "call_1".into(), tool: "shell".into(), kind: Kind::Shell, input },
        AgentEvent::ToolEnded { id: "call_1".into(), ok: true, output: "hi\n".into() },
        AgentEvent::MessageBreak,
        AgentEvent::Message("ours".into()),
        AgentEvent::Message("ours".into()),
        AgentEvent::Usage(usage),
    ];
    assert_eq!((events.as_slice(), end), (expected.as_slice(), Some(TurnEnd::Completed(None))));
}

#[test]
fn a_patch_has_the_form_that_a_live_turn_gives_it() {
    let patch = json!({"type": "FileChange", "id": "c", "changes": {"/a_b": {"type": "add", "content": "hi\n"}}});
    let (events, _) = read([prompt("U", ID), item("U", patch)]);
    let AgentEvent::ToolStarted { kind: Kind::Edit, input, .. } = &events[1] else { panic!("{events:?}") };
    assert_eq!(input["changes"], json!([{"path": "/a_b", "kind": {"type": "add", "move_path": null}, "diff": "hi\n"}]));
}

#[test]
fn a_shared_turn_is_warned_of_in_whichever_order_its_messages_came() {
    for ids in [["other", ID], [ID, "other"]] {
        assert!(read(ids.map(|id| prompt("U", id))).0.contains(&AgentEvent::Warning(SHARED_TURN.to_owned())));
    }
}

#[test]
fn endings_are_classified_as_a_live_turns_are() {
    let after = |line| read([prompt("U", ID), line]).1;
    assert_eq!(after(event("turn_aborted", "U", json!({"reason": "interrupted"}))), Some(TurnEnd::Cancelled));
    assert!(matches!(after(event("task_started", "V", json!({}))), Some(TurnEnd::Lost(_))));

    let limits = json!({"rate_limits": {"primary": {"used_percent": 100.0, "resets_at": 99}}});
    let throttled = json!({"response_too_many_failed_attempts": {"http_status_code": 429}});
    for (info, expected) in [
        (throttled, (Code::RateLimited, Some(Reason::Throttled), None)),
        (json!("usage_limit_exceeded"), (Code::RateLimited, Some(Reason::UsageWindow), Some(Utc::from_seconds(99)))),
        (json!("unauthorized"), (Code::AuthRequired, None, None)),
    ] {
        let failed = event("task_complete", "U", json!({"error": {"message": "no", "codex_error_info": info}}));
        let (_, end) = read([prompt("U", ID), event("token_count", "", limits.clone()), failed]);
        let Some(TurnEnd::Failed(failure)) = end else { panic!("{end:?}") };
        assert_eq!((failure.code, failure.reason, failure.retry_at), expected);
    }
}

#[test]
fn the_queue_is_paused_from_an_interrupt_until_the_next_turn() {
    let aborted = event("turn_aborted", "T", json!({}));
    let mut progress = Progress::new(ID, format!("cut\"}}\n{aborted}\n{}\n{{\"cut", used("T", 1)).as_bytes());
    assert!(progress.is_paused());
    progress.read(&event("task_started", "U", json!({})), &mut Vec::new());
    assert!(progress.is_busy() && !progress.is_paused());
    assert!(!Progress::new(ID, format!("{aborted}\n{}\n", complete("U", "")).as_bytes()).is_paused());
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn no_lines_panic_and_nothing_precedes_the_acceptance(
        picks in prop::collection::vec((0usize..8, 0usize..20, 0usize..6), 0..12),
    ) {
        let failed = event("task_complete", "U", json!({"error": {"codex_error_info": "other"}}));
        let lines = [
            prompt("U", ID), prompt("U", ""), says("U", "a"), command("U"), used("U", 1), complete("U", "a"), failed,
            json!([]),
        ];
        let fields =
            ["", "/item", "/item/type", "/item/content", "/item/command", "/item/cwd", "/error/codex_error_info"];
        let junk = [Value::Null, json!(-1.5), json!("é_é__"), json!([[]]), json!({"_é": {"": 7}}), json!("")];
        let (events, end) = read(picks.into_iter().map(|(line, field, with)| {
            let mut line = lines[line].clone();
            if let Some(field) = fields.get(field).and_then(|field| line.pointer_mut(&format!("/payload{field}"))) {
                *field = junk[with].clone();
            }
            line
        }));
        let is_accepted = matches!(events.first(), Some(AgentEvent::Accepted { .. }));
        prop_assert!(is_accepted || events.is_empty() && end.is_none(), "{:?}", events);
    }
}
