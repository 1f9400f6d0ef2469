//! Approvals and questions.

use std::io::ErrorKind;

use super::*;

/// The action that is asked about, where the file that it names holds `file`.
fn action(tool: &str, input: Value, file: Result<&str, ErrorKind>) -> Action {
    let (mut bench, _) = Bench::running();
    let events = bench.step(|driver, out| {
        driver.frame(can_use(tool, input), out);
        for (path, _) in std::mem::take(&mut out.reads) {
            driver.file_read(&path, file.map(Into::into).map_err(Into::into), out);
        }
    });
    let [AgentEvent::Asked { ask: Ask::Approval(action), .. }] = &events[..] else { panic!("{events:?}") };
    action.clone()
}

fn decide(bench: &mut Bench, verdict: Verdict) -> Value {
    bench.command(AgentCommand::Decide { handle: "P".into(), verdict });
    bench.last()["response"]["response"].clone()
}

#[test]
fn each_tool_has_its_kind_and_target() {
    let paths = |path: &str| Target::Paths(vec![path.into()]);
    let name = |name: &str| Target::Name(name.into());
    for (tool, input, kind, target) in [
        ("Bash", json!({"command": "ls"}), Kind::Shell, Target::Command { line: "ls".into(), cwd: None }),
        ("PowerShell", json!({"command": "ls"}), Kind::Shell, Target::Unknown),
        ("Read", json!({"file_path": "/etc/hosts"}), Kind::Read, paths("/etc/hosts")),
        ("Read", json!({"file_path": "~/.ssh/id"}), Kind::Read, Target::Unknown),
        ("Glob", json!({"path": "/a", "pattern": "*.rs"}), Kind::Read, paths("/a")),
        ("Glob", json!({"path": "/a", "pattern": "../*"}), Kind::Read, Target::Unknown),
        ("NotebookEdit", json!({"notebook_path": "/n"}), Kind::Edit, paths("/n")),
        ("WebFetch", json!({"url": "https://example.com"}), Kind::Fetch, name("https://example.com")),
        ("mcp__db__run__sql", json!({}), Kind::Mcp, name("db/run__sql")),
        ("ExitPlanMode", json!({}), Kind::Plan, name("ExitPlanMode")),
        ("Skill", json!({}), Kind::Other, name("Skill")),
    ] {
        let action = action(tool, input.clone(), Ok(""));
        assert_eq!((action.kind, action.target, action.input), (kind, target, input), "{tool}");
        assert!(action.preview.is_some());
    }
    assert_eq!(action("Bash", Value::Null, Ok("")).preview, None);
    assert!(action("Bash", json!({"command": "ls", "dangerouslyDisableSandbox": true}), Ok("")).leaves_sandbox);
}

#[test]
fn an_edit_is_shown_as_a_diff_of_all_that_changes() {
    let write = json!({"file_path": "/f", "content": "one\nnew\n"});
    let edit = json!({"file_path": "/f", "old_string": "ol", "new_string": "bol"});
    for (tool, input, file, shown) in [
        ("Write", &write, Err(ErrorKind::NotFound), &["+one", "+new"][..]),
        ("Write", &write, Ok("one\nold\n"), &[" one", "-old", "+new"]),
        ("Write", &write, Err(ErrorKind::PermissionDenied), &["All that is in the file is replaced:", "+one"]),
        ("Edit", &edit, Ok("one\nold\n"), &[" one", "-old", "+bold"]),
        ("Edit", &edit, Ok("other\n"), &["-ol", "+bol"]),
        (
            "Edit",
            &with(edit.clone(), json!({"replace_all": true})),
            Ok("old\n"),
            &["Wherever it is in the file:", "+bol"],
        ),
    ] {
        let preview = action(tool, input.clone(), file).preview.unwrap();
        assert!(shown.iter().all(|line| preview.lines().any(|own| own == *line)), "{shown:?} in\n{preview}");
    }
}

#[test]
fn a_request_is_answered_once_and_with_its_own_input() {
    let (mut bench, _) = Bench::running();
    bench.frames([can_use("Bash", json!({"command": "ls"}))]);
    assert_eq!(decide(&mut bench, Verdict::Allow), json!({"behavior": "allow", "updatedInput": {"command": "ls"}}));
    assert_eq!(decide(&mut bench, Verdict::Dismiss)["behavior"], "allow");
}

#[test]
fn questions_are_answered_by_their_text() {
    let (mut bench, _) = Bench::running();
    let asked = json!({"question": "Which?", "header": "Pick", "multiSelect": true, "options": [{"label": "A"}]});
    let events = bench.frames([can_use("AskUserQuestion", json!({"questions": [asked]}))]);
    let (topic, options) = (Some("Pick".into()), vec!["A".into()]);
    let ask =
        Ask::Questions(vec![Question { topic, question: "Which?".into(), options, multiple: true, free_text: true }]);
    assert_eq!(events, [AgentEvent::Asked { handle: "P".into(), ask, outlives_turn: false }]);
    let answer = decide(&mut bench, Verdict::Answer { answers: vec![vec!["A".into(), "B".into()]] });
    assert_eq!(answer["updatedInput"], json!({"questions": [asked], "answers": {"Which?": "A, B"}}));
}

#[test]
fn a_subagents_request_between_turns_stays_until_it_is_withdrawn() {
    let mut bench = Bench::ready();
    let mut frame = can_use("Bash", json!({"command": "ls"}));
    frame["request"]["agent_id"] = "a1".into();
    assert!(matches!(bench.frames([frame])[..], [AgentEvent::Asked { outlives_turn: true, .. }]));
    let withdrawal = json!({"type": "control_cancel_request", "request_id": "P"});
    assert_eq!(bench.frames([withdrawal]), [AgentEvent::Withdrawn { handle: "P".into() }]);
}

#[test]
fn only_its_own_refusals_are_reported() {
    let (mut bench, prompt) = Bench::running();
    bench.frames([can_use("Bash", json!({"command": "ls"}))]);
    decide(&mut bench, Verdict::Deny { reason: "no".into() });
    let denial = |id| json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": "rm x"}});
    let events = bench.frames([
        system("permission_denied", json!({"tool_use_id": "toolu_2", "message": "a rule"})),
        with(result(&[&prompt]), json!({"permission_denials": [denial("toolu_1"), denial("toolu_2")]})),
    ]);
    let denials: Vec<_> = events.into_iter().filter(|event| matches!(event, AgentEvent::Denied(_))).collect();
    let expected = crate::agents::shared::classify::denial(Kind::Shell, "Bash", Some("rm x"), Some("a rule"));
    assert_eq!(denials, [AgentEvent::Denied(expected)]);
}

#[test]
fn an_unknown_request_is_refused() {
    let mut bench = Bench::ready();
    bench.frames([json!({"type": "control_request", "request_id": "Q", "request": {"subtype": "novel"}})]);
    let response = &bench.last()["response"];
    assert_eq!((&response["subtype"], &response["request_id"]), (&json!("error"), &json!("Q")));
}

#[test]
fn a_safety_check_is_marked_even_inside_a_compound_command() {
    for (fields, is_marked) in [
        (json!({"decision_reason_type": "safetyCheck"}), true),
        (json!({"decision_reason_type": "subcommandResults", "classifier_approvable": false}), true),
        (json!({"decision_reason_type": "subcommandResults"}), false),
        (json!({}), false),
    ] {
        let mut frame = can_use("Bash", json!({"command": "ls"}));
        frame["request"] = with(frame["request"].take(), fields.clone());
        let events = Bench::running().0.frames([frame]);
        let [AgentEvent::Asked { ask: Ask::Approval(action), .. }] = &events[..] else { panic!("{events:?}") };
        assert_eq!(action.is_safety_check, is_marked, "{fields}");
    }
}

#[test]
fn a_command_is_asked_about_with_the_directory_that_the_shell_is_in() {
    let input = json!({"command": "ls"});
    let (mut bench, _) = Bench::running();
    let events = bench.frames([before_call("Bash", input.clone(), "/project/sub"), can_use("Bash", input.clone())]);
    let [AgentEvent::Asked { ask: Ask::Approval(action), .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!(action.target, Target::Command { line: "ls".into(), cwd: Some("/project/sub".into()) });
    assert_eq!(decide(&mut bench, Verdict::Allow)["updatedInput"], input);
}

#[test]
fn only_calls_of_a_denied_kind_are_screened() {
    let mut bench = Bench::starting(&Tuning { denied_kinds: [Kind::Read].into(), ..Tuning::default() }, &[], None);
    bench.reply(catalog());
    bench.reply(json!({}));
    assert_eq!(bench.frames([before_call("Bash", json!({"command": "ls"}), "/project")]), []);
    for (tool, input, path) in [
        ("Grep", json!({"pattern": "x"}), "/project/sub"),
        ("Glob", json!({"pattern": "*", "path": "a"}), "/project/sub/a"),
        ("Read", json!({"file_path": "/f"}), "/f"),
    ] {
        let events = bench.frames([before_call(tool, input, "/project/sub")]);
        let [AgentEvent::Screen { action, .. }] = &events[..] else { panic!("{events:?}") };
        assert_eq!(action.target, Target::Paths(vec![path.into()]));
        bench.command(AgentCommand::Decide { handle: "H".into(), verdict: Verdict::Allow });
        assert_eq!(bench.last()["response"]["response"], json!({}));
    }
}
