//! No frame, however it is damaged and whenever it comes, panics the driver or ends a turn that is not open.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

/// Sound frames for where the conversation stands.
fn samples(bench: &Bench) -> Vec<Value> {
    let message = bench.sent.iter().rev().find_map(|frame| frame.get("uuid")).unwrap_or(&Value::Null);
    let request = bench.sent.iter().rev().find_map(|frame| frame.get("request_id"));
    let rewound =
        json!({"canRewind": true, "filesChanged": ["/a"], "mcpServers": [{"name": "a"}], "errors": {"a": "b"}});
    let response = json!({"subtype": "success", "request_id": request, "response": with(catalog(), rewound)});
    let usage = json!({"m": {"inputTokens": u64::MAX, "cacheReadInputTokens": 1, "costUSD": 1e308}});
    let mut frames = vec![
        json!({"type": "control_response", "response": response}),
        json!({"type": "control_cancel_request", "request_id": "P"}),
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": [{"text": "x"}]}]}}),
        json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1}}),
        init(ID),
        delta("x"),
        said("m", "x"),
        assistant("m", json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {}})),
        with(result(&[message]), json!({"modelUsage": usage, "permission_denials": [{"tool_name": "Edit"}]})),
        aborted(&[message]),
        retry(429, "rate_limit", 3, 1000),
        subagents(1),
        subagents(0),
        state("idle"),
        before_call("Grep", json!({"path": "a"}), "/elsewhere"),
        hook(json!({"session_crons": [{"id": "c"}], "transcript_path": "/t"})),
        assistant("m", json!({"type": "tool_use", "id": "", "name": "CronCreate", "input": {}})),
        system("hook_response", json!({"stdout": r#"{"continue":false}"#})),
        system("status", json!({"permissionMode": "plan", "compact_result": "failed"})),
        system("commands_changed", json!({"commands": [{"name": "x"}]})),
        can_use("Edit", json!({"file_path": "/f", "old_string": "a", "new_string": "b"})),
        can_use("mcp__é__é", json!({})),
        can_use("AskUserQuestion", json!({"questions": [{"question": "?", "options": [{"label": "A"}]}]})),
    ];
    frames.extend(["queued", "started", "completed", "cancelled"].map(|state| lifecycle(message, state)));
    frames
}

fn commands() -> Vec<AgentCommand> {
    let rewind =
        Control::Rewind { turn: ID.into(), latest: "x".into(), files: true, conversation: true, dry_run: false };
    let configure = Control::Configure(Tuning { model: Some("small".into()), ..Tuning::default() });
    let topics = Topic::WORDS.iter().map(|topic| Control::Inspect(topic.parse().unwrap()));
    let controls = topics.chain([rewind, configure, Control::Steer { text: "x".into(), attachable: 0..0 }]);
    let verdicts = [Verdict::Allow, Verdict::Answer { answers: vec![vec!["A".into()]] }];
    (controls.map(|control| AgentCommand::Control { id: 1, control }))
        .chain(verdicts.map(|verdict| AgentCommand::Decide { handle: "P".into(), verdict }))
        .chain([AgentCommand::Interrupt])
        .collect()
}

/// Puts `junk` at the end of the way that `turns` picks.
fn damage(value: &mut Value, turns: &[Index], junk: Value) {
    let mut parts: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    match turns.split_first() {
        Some((turn, rest)) if !parts.is_empty() => damage(parts.swap_remove(turn.index(parts.len())), rest, junk),
        _ => *value = junk,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..crate::model::seeded() })]

    #[test]
    fn no_frame_panics_or_ends_a_turn_that_is_not_open(steps in prop::collection::vec((
        any::<Index>(),
        prop::option::of((
            prop::collection::vec(any::<Index>(), 1..5),
            select(vec![json!(null), json!(-1), json!(u64::MAX), json!(1e308), json!("é"), json!([[]]), json!({})]),
        )),
        prop::option::weighted(0.3, select(commands())),
    ), 0..40), is_headless: bool) {
        let turn = Headless { text: "x".into(), attachable: 0..0, cloud_env: None, approves_all: true };
        let tuning = Tuning { denied_kinds: [Kind::Read].into(), ..Tuning::default() };
        let mut bench = Bench::starting(&tuning, &[], is_headless.then_some(&turn));
        bench.reply(catalog());
        bench.reply(json!({}));
        let mut open = is_headless;
        for (pick, harm, command) in steps {
            let mut frame = pick.get(&samples(&bench)).clone();
            if let Some((turns, junk)) = harm {
                damage(&mut frame, &turns, junk);
            }
            bench.driver.text_delta(&frame.to_string());
            let mut events = bench.frames([frame]);
            events.extend(bench.step(|driver, out| driver.file_read(Path::new("/f"), Ok(b"a".into()), out)));
            for event in events {
                match event {
                    AgentEvent::TurnBegan => prop_assert!(!std::mem::replace(&mut open, true)),
                    AgentEvent::TurnEnded(_) => prop_assert!(std::mem::replace(&mut open, false)),
                    AgentEvent::Failed(_) => return Ok(()),
                    _ => {}
                }
            }
            if !is_headless && let Some(command) = command {
                if !std::mem::replace(&mut open, true) {
                    bench.prompt("hello");
                }
                bench.command(command);
            }
        }
    }
}
