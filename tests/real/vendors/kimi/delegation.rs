//! Work that Kimi hands on: subagents hold a turn, and background shells and wake-ups do not.

use serde_json::json;

use super::{Kimi, Route, warns};
use crate::rig::{LINGER, Rig};
use crate::support::{eventually, quote};

fn in_background(prompt: &str) -> String {
    format!("[[tool Agent {}]]", json!({"description": "Look", "prompt": prompt, "run_in_background": true}))
}

/// The subagent's result is quoted to the model, which has no script for it and answers `ok`.
#[test]
fn a_turn_ends_with_the_answer_to_its_subagents_and_counts_their_tokens() {
    Route::each(|rig, route| {
        let slow = in_background("[[stall 1]] [[say child]]");
        for (script, text, requests) in [
            (format!("{slow} [[say started]]"), "ok", 4),
            (format!("{} [[stall 1]] [[say started]]", in_background("[[say child]]")), "ok", 4),
            (format!(r#"{slow} [[tool WaitFor {{"timeout": 20}}]] [[say waited]]"#), "waited", 4),
            ("[[delegate [[say child]]]] [[say parent]]".to_owned(), "parent", 3),
        ] {
            let usage = json!({"input_tokens": requests * 100, "output_tokens": requests * 10});
            route.send(rig, script).ok().has(json!({"text": text, "usage": usage, "tasks": []}));
        }
        assert!(rig.events("s").iter().all(|event| event["type"] != "began"));
    });
}

#[test]
fn a_background_subagents_request_is_the_turns_and_a_cancel_ends_its_work() {
    let rig = &Rig::new(&Kimi);
    rig.start("");
    let script = in_background(&format!("{} [[run {LINGER}]]", rig.gate()));
    rig.ok(format!("prompt s --no-wait {}", quote(format!("{script} [[say started]]"))));
    eventually("the parent's first answer", || rig.requests().len() == 3);
    rig.open_gate();
    let asked = rig.run("wait s").fails(10, "waiting").has(json!({"requests": [{"turn": 1}]}));
    rig.ok(format!("approve s {} --no-wait", asked.request()));
    rig.await_tool();
    rig.ok("cancel s").has(json!({"turn": 1, "forced": false}));
    eventually("the subagent's command to end", || !rig.tool_runs());
    rig.send("[[say next]]").ok().has(json!({"text": "next", "tasks": []}));
}

#[test]
fn a_background_shell_and_a_wake_up_are_listed_and_named_when_they_are_dropped() {
    Route::each(|rig, route| {
        let wake_up = json!({"cron": "0 3 1 * *", "prompt": "Water the plants", "recurring": false});
        let turn = route.send(rig, format!("[[background {LINGER}]] [[tool CronCreate {wake_up}]] [[say started]]"));
        let tasks = json!([{"kind": "shell", "scheduled": false}, {"scheduled": true}]);
        let turn = turn.ok().has(json!({"text": "started"}));
        // A headless turn stops its agent, and so its tasks, before it ends.
        let last = match route {
            Route::Live => {
                turn.has(json!({"tasks": tasks}));
                rig.ok("close s")
            }
            Route::Headless => turn,
        };
        assert!(warns(&last, "Run a command") && warns(&last, "Water the plants"), "{last}");
        eventually("the command to end", || !rig.tool_runs());
    });
}
