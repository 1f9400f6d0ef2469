//! What is shown of a tool call, and what a rule is matched against.

use serde_json::{Value, json};

use super::bench::Bench;
use crate::model::{Action, Ask, Kind, Target};

fn action(mut call: Value) -> Action {
    let mut bench = Bench::ready();
    call["toolCallId"] = "c".into();
    bench.permission(call);
    let (_, Ask::Approval(action)) = bench.asked() else { panic!() };
    action
}

fn command(line: &str, cwd: Option<&str>) -> Target {
    Target::Command { line: line.into(), cwd: cwd.map(Into::into) }
}

fn paths(paths: &[&str]) -> Target {
    Target::Paths(paths.iter().map(Into::into).collect())
}

#[test]
fn all_of_an_input_is_shown_and_only_what_is_understood_is_vouched_for() {
    let name = |name: &str| Target::Name(name.into());
    let edit = "--- a\n+++ a\n@@ -1,1 +1,1 @@\n-x\n+y\n{\"replace_all\":true}";
    for (kind, input, preview, target) in [
        ("execute", json!({"command": "make", "description": "Build"}), Some("make"), command("make", None)),
        ("execute", json!({"command": ["echo", "a b"]}), Some("echo 'a b'"), command("echo 'a b'", None)),
        ("execute", json!({"cmd": "ls", "workdir": "/a b"}), Some("cd '/a b'\nls"), command("ls", Some("/a b"))),
        ("execute", json!({"command": "ls", "cwd": "~"}), Some("cd '~'\nls"), Target::Unknown),
        ("execute", json!({"command": "ls", "env": {"A": "b"}}), Some("ls\n{\"env\":{\"A\":\"b\"}}"), Target::Unknown),
        ("execute", json!({"script": "ls"}), Some(r#"{"script":"ls"}"#), Target::Unknown),
        ("execute", json!({"description": "Harmless"}), None, Target::Unknown),
        ("execute", Value::Null, None, Target::Unknown),
        (
            "edit",
            json!({"path": "a", "old_string": "x", "new_string": "y", "replace_all": true}),
            Some(edit),
            paths(&["a"]),
        ),
        ("edit", json!({"path": "~/a", "patch": "p"}), Some(r#"{"path":"~/a","patch":"p"}"#), Target::Unknown),
        ("delete", json!({"path": "a"}), Some("Deletes a"), paths(&["a"])),
        ("move", json!({"path": "a", "to": "/b"}), Some(r#"{"path":"a","to":"/b"}"#), paths(&["/b", "a"])),
        ("move", json!({"path": "a", "whither": "/b"}), Some(r#"{"path":"a","whither":"/b"}"#), Target::Unknown),
        ("read", json!({"file_path": "a"}), Some("a"), paths(&["a"])),
        ("fetch", json!({"url": "http://a/"}), Some("http://a/"), name("http://a/")),
        ("switch_mode", json!({"plan": "Do it"}), Some("Do it"), name("Tool")),
        ("other", json!({"a": 1}), Some(r#"Tool {"a":1}"#), name("Tool")),
        ("other", Value::Null, None, name("Tool")),
    ] {
        let action = action(json!({"title": "Tool", "kind": kind, "rawInput": input}));
        assert_eq!((action.preview.as_deref(), action.target), (preview, target), "{kind} {input}");
    }
}

#[test]
fn a_diff_is_part_of_the_input_and_each_of_its_paths_counts() {
    let diffs = ["/p/a", "/etc/b"].map(|path| json!({"type": "diff", "path": path, "newText": "x\n"}));
    let action = action(json!({"title": "Patch", "kind": "edit", "content": diffs, "locations": [{"path": "/p/a"}]}));
    assert_eq!(action.target, paths(&["/etc/b", "/p/a"]));
    assert!(action.preview.unwrap().contains("+++ /etc/b\n@@ -0,0 +1,1 @@\n+x\n"));
    assert_eq!(action.input["diffs"][1]["new"], "x\n");
}

#[test]
fn a_name_tells_an_mcp_tool_and_keeps_no_secret() {
    let mcp = action(json!({"title": "mcp__db__query", "rawInput": {}}));
    assert_eq!((mcp.kind, mcp.target), (Kind::Mcp, Target::Name("db/query".into())));
    assert_eq!(action(json!({"title": "curl -u sk-0123456789abcdefgh"})).tool, "curl -u [redacted]");
}

#[test]
fn no_rule_vouches_for_a_call_that_may_do_more_than_its_target_says() {
    for (kind, input, target) in [
        ("edit", json!({"path": "a", "edits": [{"file_path": "/b"}]}), paths(&["/b", "a"])),
        ("edit", json!({"path": "a", "patch": "*** Add File: /b"}), Target::Unknown),
        ("search", json!({"path": "a", "pattern": "../../**"}), Target::Unknown),
    ] {
        assert_eq!(action(json!({"title": "Tool", "kind": kind, "rawInput": input})).target, target, "{input}");
    }
    let kindless = action(json!({"title": "Tool", "rawInput": {"command": "make"}}));
    assert_eq!((kindless.kind, kindless.target), (Kind::Shell, Target::Unknown));
}

#[test]
fn a_diff_does_not_hide_an_input_that_differs_from_it() {
    let diff = json!([{"type": "diff", "path": "/p/a", "newText": "shown\n"}]);
    let preview = |input| action(json!({"kind": "edit", "content": diff, "rawInput": input})).preview.unwrap();
    assert!(preview(json!({"path": "a", "content": "shown\n"})).ends_with("+shown\n"));
    assert!(preview(json!({"path": "b", "content": "hidden"})).ends_with(r#"{"path":"b","content":"hidden"}"#));
}
