use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::*;
use crate::config::tests::seeded;
use crate::model::{McpSupport, McpTransport};

const ALL: McpSupport = McpSupport { sse: true, web_socket: true, keys: &["timeout"], ..McpSupport::PLAIN };

/// Each server as JSON, by its name, and the warnings.
fn read_for(text: &str, path: &Path, cwd: &Path, support: McpSupport) -> Result<(Value, Vec<String>), Failure> {
    let caller = [("TOKEN", "hunter2"), ("EMPTY", ""), ("HOME", "/home/me"), ("AGAIN", "${TOKEN}")];
    let mut expansion = Expansion::new(caller.into_iter().collect(), BTreeSet::new());
    let recipient = Recipient {
        cwd,
        support,
        disabled: &BTreeSet::from(["muted".to_owned()]),
        has_deny_rules: cwd.ends_with("wary"),
    };
    let shown = |McpServer { name, transport, vendor_keys }| {
        let mut server = match transport {
            McpTransport::Stdio { command, args, env } => json!({"command": command, "args": args, "env": env}),
            McpTransport::Remote { kind, url, headers } => json!({"type": kind.name(), "url": url, "headers": headers}),
        };
        server.as_object_mut().unwrap().extend(vendor_keys);
        (name, server)
    };
    let servers = McpFile::parse(text, path)?.servers(&recipient, &mut expansion)?.into_iter().map(shown).collect();
    Ok((servers, expansion.finish().warnings))
}

fn read(text: &str) -> Result<(Value, Vec<String>), Failure> {
    read_for(text, Path::new("/plugin/.mcp.json"), Path::new("/code/app"), ALL)
}

#[track_caller]
fn one(server: Value) -> (Value, Vec<String>) {
    let (servers, warnings) = read(&json!({"mcpServers": {"a": server}}).to_string()).unwrap();
    (servers["a"].clone(), warnings)
}

#[test]
fn each_programs_way_of_listing_servers_is_read() {
    let server =
        r#"{"a": {"command": "x", "args": ["//y", 1.10, 123456789012345678901234567890], "env": {"N": null}}}"#;
    for text in [
        format!(r#"{{"globalShortcut": "", "mcpServers": {server}}}"#),
        format!("// why\r\n{{\"inputs\": [], /* and */ \"servers\": {server},\r\n}}  \r\n"),
        format!(r#"{{"editor.tabSize": 2, "mcp": {{"servers": {server}}}}}"#),
        server.to_owned(),
    ] {
        let args = ["//y", "1.10", "123456789012345678901234567890"];
        assert_eq!(read(&text), Ok((json!({"a": {"command": "x", "args": args, "env": {}}}), vec![])), "{text}");
    }
    let switched = r#"{"servers": {"z": {"url": "http://z", "enabled": true}, "b": {"disabled": true}, "//": "why",
        "c": {"enabled": false}, "a": {"command": "x", "disabled": false, "autoApprove": [], "_note": "n"}}}"#;
    let (servers, warnings) = read(switched).unwrap();
    assert_eq!(
        (servers.as_object().unwrap().keys().collect::<Vec<_>>(), warnings),
        (vec![&"z".into(), &"a".into()], vec![])
    );
}

#[test]
fn variables_are_filled_in_once() {
    for (text, expected) in [
        ("Bearer ${TOKEN}", "Bearer hunter2"),
        ("${REGION:-north} ${TOKEN:-x} [${EMPTY:-x}]", "north hunter2 []"),
        ("${env:TOKEN}$${TOKEN}", "hunter2$hunter2"),
        ("${AGAIN} $TOKEN ${1} ${a%b} ${ {x}", "${TOKEN} $TOKEN ${1} ${a%b} ${ {x}"),
        ("${workspaceFolder}${/}${workspaceFolderBasename}${pathSeparator}", "/code/app/app/"),
        ("${userHome} ${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PROJECT_DIR}", "/home/me /plugin /code/app"),
    ] {
        let program = one(json!({"command": text, "args": [text], "env": {"K": text}}));
        assert_eq!(program, (json!({"command": expected, "args": [expected], "env": {"K": expected}}), vec![]));
        let remote = one(json!({"url": format!("http://{text}"), "headers": {"K": text}}));
        let url = format!("http://{expected}");
        assert_eq!(remote, (json!({"type": "http", "url": url, "headers": {"K": expected}}), vec![]));
    }
    let wrapped = json!({"command": "mcp-remote", "args": ["Authorization:${AUTH}"], "env": {"AUTH": "x"}});
    assert_eq!(one(wrapped.clone()), (wrapped, vec![]));
    let own = |port| one(json!({"command": "sh", "args": ["${PORT:-80}"], "env": {"PORT": port}})).0["args"][0].clone();
    assert_eq!([own("9000"), own("${PORT:-80}")], ["${PORT:-80}", "80"]);
    let asked = r#"{"inputs": [{"id": "port", "default": "80"}], "servers": {"a": {"url": "http://a:${input:port}"}}}"#;
    assert_eq!(read(asked).unwrap().0["a"]["url"], "http://a:80");
}

#[test]
fn what_cannot_be_honoured_is_a_warning_without_its_secret() {
    for (server, is_kept, words) in [
        (json!({"command": "x", "args": ["${NOPE}", "${NOPE}"]}), true, "uses NOPE, which is not set"),
        (json!({"command": "x", "env": {"K": "${env:NOPE}"}}), true, "uses NOPE, which is not set"),
        (json!({"command": "x", "autoApprove": ["hunter2"]}), true, "--allow 'mcp:a/*'"),
        (json!({"command": "x", "dev": {"watch": "hunter2"}}), true, "`dev`"),
        (json!({"url": "http://a", "auth": {"CLIENT_SECRET": "hunter2"}}), true, "`auth`"),
        (json!({"command": "x", "args": ["${input:key}"]}), false, "${input:key}"),
        (json!({"command": "${config:hunter2}"}), false, "${config:...}"),
        (json!({"command": "x", "sandboxEnabled": true, "sandbox": {"a": 1}}), false, "unconfined"),
        (json!({"command": "x", "envFile": "/no/such/file"}), false, "does not exist"),
        (json!({"type": "sdk"}), false, "`type`"),
        (json!({"type": "http", "url": ""}), false, "`url` is empty"),
        (json!({"command": "x", "args": ["${TOKEN}"], "env": {"TOKEN": "own"}}), true, "its own `env`"),
        (json!({"url": "${TOKEN}"}), false, "http://"),
        (json!({"url": "unix:///hunter2"}), false, "http://"),
    ] {
        let (read_as, warnings) = one(server.clone());
        assert_eq!(!read_as.is_null(), is_kept, "{server}");
        assert!(matches!(&warnings[..], [only] if only.contains(words) && !only.contains("hunter2")), "{warnings:?}");
        assert_eq!(read(&json!({"servers": {"muted": server}}).to_string()).unwrap().1, [""; 0]);
    }
}

#[test]
fn an_agent_is_given_only_the_types_and_keys_that_it_takes() {
    let text = r#"{"mcpServers": {"a": {"type": "sse", "url": "http://a"}, "b": {"url": "http://b/sse?k=1", "timeout": 5},
        "c": {"type": "ws", "url": "wss://c"}}}"#;
    let (servers, warnings) = read(text).unwrap();
    assert_eq!(["a", "b", "c"].map(|name| servers[name]["type"].clone()), ["sse", "sse", "ws"]);
    assert_eq!((&servers["b"]["timeout"], warnings), (&json!(5), vec![]));
    let (servers, warnings) = read_for(text, Path::new("/m"), Path::new("/"), McpSupport::PLAIN).unwrap();
    assert_eq!(servers, json!({"b": {"type": "http", "url": "http://b/sse?k=1", "headers": {}}}));
    assert!(matches!(&warnings[..], [a, b, c] if a.contains("sse") && b.contains("`timeout`") && c.contains("ws")));
}

#[test]
fn a_name_is_respelt_for_an_agent_unless_that_could_mistake_it_for_another_or_pass_a_rule() {
    let strict = McpSupport { name_punctuation: Some("_-"), ..ALL };
    let text = r#"{"My server": {"command": "x"}, "a.b": {"command": "x"}, "a_b": {"command": "y"}}"#;
    let (servers, warnings) = read_for(text, Path::new("/m"), Path::new("/"), strict).unwrap();
    assert_eq!((&servers["My_server"]["command"], &servers["a_b"]["command"]), (&json!("x"), &json!("y")));
    assert!(matches!(&warnings[..], [a, b] if a.contains("called My_server") && b.contains("a.b is left out")));
    assert!(read_for(text, Path::new("/m"), Path::new("/wary"), strict).unwrap().0["My_server"].is_null());
}

#[test]
fn the_workspace_is_the_project_that_holds_the_file_and_the_session() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::write(root.join(".env"), "FROM=file $TOKEN\nBOTH=file").unwrap();
    let text = r#"{"servers": {"a": {"command": "~/x", "cwd": "b c", "envFile": ".env", "env": {"BOTH": "key"}}}}"#;
    let (servers, _) = read_for(text, &root.join(".vscode/mcp.json"), &root.join("deep"), ALL).unwrap();
    assert_eq!(servers["a"]["env"], json!({"BOTH": "key", "FROM": "file hunter2"}));
    assert_eq!(servers["a"]["args"].as_array().unwrap()[2..], [json!(root.join("b c")), json!("/home/me/x")]);
    let text = r#"{"servers": {"a": {"command": "${workspaceFolder}"}}}"#;
    let (servers, _) = read_for(text, &root.join(".vscode/mcp.json"), Path::new("/elsewhere"), ALL).unwrap();
    assert_eq!(servers["a"]["command"], "/elsewhere");
}

#[test]
fn a_malformed_env_file_counts_towards_the_limit_for_each_server_that_names_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("not a name {}", "x".repeat(1_000_000))).unwrap();
    let servers: Value = (0..9).map(|n| (n.to_string(), json!({"command": "x", "envFile": file.path()}))).collect();
    assert_eq!(read(&servers.to_string()).unwrap_err().code, Code::TooLarge);
}

#[test]
fn a_malformed_file_is_refused_without_its_secret() {
    let with = |server: Value| json!({"mcpServers": {"a": server}}).to_string();
    let many: Value = (0..1_001).map(|n| (n.to_string(), json!({"command": "x"}))).collect();
    for (text, cause) in [
        (with(json!({"url": "hunter2"})), "`url`"),
        (with(json!({"command": "x", "url": "https://hunter2"})), "both"),
        (with(json!({"command": "x", "env": ["hunter2"]})), "`env`"),
        (with(json!({"command": "x", "args": "hunter2"})), "`args`"),
        (with(json!({"command": ["hunter2"]})), "`command`"),
        (with(json!({"args": ["hunter2"]})), "`command`"),
        (with(json!("hunter2")), "not an object"),
        (r#"{"name": "hunter2"}"#.to_owned(), "no `mcpServers`"),
        (String::new(), "no `mcpServers`"),
        ("{\n\"servers\": hunter2}".to_owned(), "line 2"),
        ("[".repeat(100_000), "nesting"),
        (json!({"servers": many}).to_string(), "limit of 1000"),
    ] {
        let message = read(&text).unwrap_err().message;
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
    let text = json!({"inputs": [{"id": "i", "default": "x".repeat(100_000)}], "servers": {"a": {"command": "${input:i}".repeat(1_000)}}});
    assert_eq!(read(&text.to_string()).unwrap_err().code, Code::TooLarge);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_without_a_variable_passes_unchanged(text in any::<String>().prop_filter("", |it| !it.contains("${"))) {
        prop_assert_eq!(&one(json!({"command": "x", "args": [text]})).0["args"], &json!([text]));
    }

    #[test]
    fn a_variable_is_found_after_any_text_and_changes_nothing_else(
        parts in prop::collection::vec(select(&["$", "{", "}", "${", "1", "é", " ", ":", "-", "$TOKEN"][..]), 0..10),
    ) {
        let text = parts.concat();
        let (server, warnings) = one(json!({"command": "x", "args": [format!("{text}${{TOKEN}}{text}")]}));
        prop_assert_eq!((&server["args"], warnings), (&json!([format!("{text}hunter2{text}")]), vec![]));
    }
}
