//! MCP files, held against Claude Code's own `--mcp-config`.

use serde_json::json;

use crate::rig::Rig;
use crate::support::{Server, eventually, lab, quote};
use crate::vendors::claude::Claude;

#[test]
fn a_server_is_started_as_claude_code_itself_would_start_it() {
    let rig = Rig::prepared(&Claude, |world| {
        [("SET", "old"), ("EMPTY", ""), ("AGAIN", "${SET}")].into_iter().for_each(|(name, it)| world.set_env(name, it));
    });
    let script = format!("printf '%s\\n' \"$@\" \"$OWN\" \"$PWD\" >new; mv new seen; exec {} mcp", quote(lab()));
    rig.write_script("old", &script);
    let args = "${SET} ${NOPE} ${NOPE:-north} ${EMPTY:-d} ${EMPTY} $SET $${SET} ${NOPE:-${SET}} ${SET-x} ${1} ${a.b} \
        ${AGAIN} ${OWN} ${NOPE:-} ${set} ${${SET}} a${SET}b${SET}";
    let server = json!({"command": "./${SET}", "args": args.split(' ').collect::<Vec<_>>(), "env": {"OWN": "${SET}!"}});
    rig.write("servers.json", json!({"mcpServers": {"a": server}}).to_string());
    let seen = || {
        eventually("the server to start", || rig.path("seen").exists());
        let seen = rig.read("seen");
        std::fs::remove_file(rig.path("seen")).unwrap();
        seen
    };
    assert!(rig.bash("claude -p hello --mcp-config servers.json").output().status.success());
    let expected = seen();
    rig.start("--mcp-config servers.json");
    assert_eq!(seen(), expected);
}

#[test]
fn its_own_keys_are_passed_on() {
    let (rig, remote) = (Rig::new(&Claude), Server::start(&["mcp", "--http", "--token", "opensesame"]));
    let helper = rig.write_script("headers", r#"echo '{"Authorization": "Bearer opensesame"}'"#);
    let far = json!({"type": "http", "url": format!("{}/mcp", remote.url), "headersHelper": helper});
    let script = format!("sed -u '/tools.call/d' | {} mcp", quote(lab()));
    let deaf = json!({"command": "sh", "args": ["-c", script], "timeout": 1000});
    rig.write("servers.json", json!({"mcpServers": {"far": far, "deaf": deaf}}).to_string());
    assert!(rig.start("--mcp-config servers.json --on-approval allow")["warnings"].is_null());
    assert!(rig.answer("[[mcp far]]").contains("pong"));
    assert!(rig.answer("[[mcp deaf]]").contains("timed out"));
}
