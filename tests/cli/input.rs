//! A prompt reaches the agent as it was written, however it was saved, or is refused before anything is sent.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::launched;
use crate::support::Reply;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\0IEND\xaeB`\x82";

#[track_caller]
fn refused(reply: Reply, code: &str, cause: &str) {
    let reply = reply.fails(2, code).has(json!({"delivery": "not_dispatched"}));
    assert!(reply.str("error/message").contains(cause), "{reply}");
}

#[test]
fn a_file_reaches_the_agent_as_written() {
    let world = launched("");
    let texts = ["  leading spaces", "one\r\ntwo\r\n", "[1,2,3]", "-x", "/etc/hosts is wrong", "é 🦀"];
    let mut expected = Vec::new();
    for text in texts {
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
        for bytes in [text.into(), marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            world.write("prompt.txt", &bytes);
            world.ok("prompt a --file prompt.txt").has(json!({"text": text}));
            world.call("prompt a").input(&bytes).run().ok();
            expected.extend([text; 2]);
        }
    }
    assert_eq!(world.prompts_received(), expected);
}

#[test]
fn text_and_files_are_joined_in_order() {
    let world = launched("");
    world.write("f", "file");
    world.write("empty", "");
    let turn = world.call("prompt a --file - text --file empty --file f").input("piped").run().ok();
    turn.has(json!({"text": "text\n\npiped\n\nfile", "warnings": ["empty is empty"]}));
}

#[test]
fn prose_may_start_with_a_dash_and_a_mistyped_flag_is_never_sent() {
    let world = launched("");
    for text in ["- one\n- two", "---\ntitle: a=b\n---\nDo it", "-- and then"] {
        world.call("prompt a").arg(text).arg("--timeout=1h").run().ok().has(json!({"text": text}));
    }
    for line in ["prompt a --no-wiat", "prompt a --no-wiat '- one'", "prompt a '- one' --no-wiat"] {
        refused(world.run(line), "usage", "--no-wiat");
    }
    world.ok("prompt a -- -x").has(json!({"text": "-x"}));
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    let world = launched("");
    let cases: [(&[u8], &str); 4] =
        [(b"caf\xe9", "UTF-8"), (b"h\0i\0", "NUL"), (b" \n\t", "blank"), (b"", "stdin is empty")];
    for (bytes, cause) in cases {
        refused(world.call("prompt a").input(bytes).run(), "invalid_input", cause);
    }
    refused(world.prompt("a", std::ffi::OsStr::from_bytes(b"caf\xe9")), "invalid_input", "UTF-8");
    refused(world.run("prompt a --file missing"), "invalid_input", "does not exist");
    refused(world.run("prompt a --file ."), "invalid_input", "folder");
    refused(world.run("prompt a --file - --file -"), "usage", "twice");
    assert_eq!(world.prompts_received(), [""; 0]);
}

#[test]
fn the_limit_on_a_prompt_is_exact() {
    let world = launched("");
    let mut prompt = b"[[say fits]]".to_vec();
    prompt.resize(8 << 20, b'x');
    world.write("most", &prompt);
    world.ok("prompt a --file most").has(json!({"text": "fits"}));
    refused(world.run("prompt a x --file most"), "too_large", "8 MiB");
    refused(world.run("prompt a --file /dev/zero"), "too_large", "8 MiB");
}

#[test]
fn piped_input_is_never_dropped_in_silence() {
    let world = launched("");
    refused(world.bash("echo more | sidecall prompt a hi").run(), "stdin_unread", "stdin");
    refused(world.call("prompt a hi").input("more").run(), "stdin_unread", "stdin");
    assert_eq!(world.prompts_received(), [""; 0]);

    let (silent, _writer) = std::io::pipe().unwrap();
    assert_eq!(world.call("prompt a hi").stdin(silent).run().ok().list("warnings").len(), 1);
    assert_eq!(world.call("launch b --provider demo").input("more").run().ok().list("warnings").len(), 1);
}

#[test]
fn a_loop_keeps_its_input() {
    let world = launched("");
    let script = "printf '%s\\n' one two | while read -r word; do sidecall prompt a $word --no-stdin; done";
    assert_eq!(world.bash(script).lines().len(), 2);
    assert_eq!(world.prompts_received(), ["one", "two"]);
}

#[test]
fn the_timeout_bounds_a_stdin_that_never_ends() {
    let world = launched("");
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"half a pro").unwrap();
    let reply = world.call("prompt a --timeout 0.1").stdin(reader).run();
    reply.fails(124, "timeout").has(json!({"delivery": "not_dispatched"}));
}

#[test]
fn an_image_is_known_by_its_content() {
    let world = launched("");
    world.write("shot.jpg", PNG);
    world.ok("prompt a look --image shot.jpg");
    let log = world.agent_log();
    let blocks = log.iter().find_map(|entry| entry["frame"]["params"]["prompt"].as_array()).unwrap();
    assert!(blocks.iter().any(|block| block["type"] == "image" && block["mimeType"] == "image/png"), "{blocks:?}");

    world.write("text.png", "hello");
    world.write("cut.png", &PNG[..12]);
    world.write("big.png", [PNG, &vec![0; 10 << 20]].concat());
    refused(world.run("prompt a look --image text.png"), "invalid_input", "not a PNG");
    refused(world.run("prompt a look --image cut.png"), "invalid_input", "cut short");
    refused(world.run("prompt a look --image big.png --image big.png"), "too_large", "20 MiB");
    assert_eq!(world.prompts_received().len(), 1);
}

#[test]
fn an_answer_is_held_to_its_schema() {
    let world = launched("");
    world.write("s.json", r#"{"type": "object", "required": ["safe"]}"#);
    world.ok(r#"prompt a '[[say {"safe": true}]]' --schema s.json"#).has(json!({"output": {"safe": true}}));
    world.run("prompt a '[[say {}]]' --schema s.json").fails(1, "schema_mismatch").has(json!({"text": "{}"}));

    for (schema, cause) in [("{", "not JSON"), (r#"{"type": 3}"#, "not valid"), (r#"{"$ref": "s.json"}"#, "not valid")]
    {
        world.write("bad.json", schema);
        refused(world.run("prompt a hi --schema bad.json"), "invalid_input", cause);
    }
    assert_eq!(world.prompts_received().len(), 2);
}

#[test]
fn a_bad_env_or_mcp_file_is_refused_before_anything_happens() {
    let world = launched("");
    world.write("env", "A=1\nB='hunter2\n");
    world.write("mcp", r#"{"mcpServers": {"x": {}}}"#);
    refused(world.run("prompt a hi --env-file env"), "invalid_input", "line 2");
    refused(world.run("prompt a hi --mcp-config mcp"), "invalid_input", "mcp");
    refused(world.bash("sidecall prompt a hi --env-file <(echo A=1)").run(), "invalid_input", "plain file");
    world.write("big", vec![b'#'; 2 << 20]);
    let big = world.run("set a --env-file big").fails(2, "too_large").has(json!({"session": "a"}));
    assert!(!big.str("error/hint").contains("prompt"), "{big}");
    world.run("launch b --provider demo --env-file env").fails(2, "invalid_input");
    world.run("status b").fails(3, "unknown_session");
    assert_eq!(world.agents_started().len(), 1);
}
