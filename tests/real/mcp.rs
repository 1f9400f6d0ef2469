//! MCP servers from `--mcp-config`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::{Rig, mentions};
use crate::support::{Server, eventually, json_lines, lab, quote};

/// Launches `s` with these servers, unless the vendor has no MCP.
fn launch(rig: &Rig, servers: Value, settings: &str) -> bool {
    rig.write("servers.json", json!({"mcpServers": servers}).to_string());
    let line = format!("launch s {} --mcp-config servers.json {settings}", rig.provider());
    rig.claims("mcp", &line) && rig.ok(line).code == 0
}

#[track_caller]
fn await_server(rig: &Rig, name: &str, state: &str) {
    if rig.can("inspect_mcp") {
        let fits = |server: &Value| {
            server["name"] == name && server["status"] == json!(rig.vendor.shows_servers().then_some(state))
        };
        eventually(&format!("{name} to be {state}"), || rig.ok("inspect s mcp").list("mcp").iter().any(fits));
    }
}

pub fn servers_are_reached_and_their_secrets_kept(rig: &Rig) {
    let remote = Server::start(&["mcp", "--http", "--token", "opensesame1"]);
    let servers = json!({
        "near": {"command": lab(), "args": ["mcp"], "env": {"LAB_MCP_WORD": "given", "API_SECRET": "opensesame2"}},
        "far": {"url": format!("{}/mcp", remote.url), "headers": {"Authorization": "Bearer opensesame1"}},
    });
    if !launch(rig, servers, "--allow 'mcp:far/*'") {
        return;
    }
    await_server(rig, "near", "connected");
    await_server(rig, "far", "connected");

    let asked = rig.send("[[mcp near]]").fails(10, "waiting").has(json!({"requests": [{"kind": "mcp"}]}));
    assert!(rig.ok(format!("approve s {}", asked.request())).str("text").contains("pong given"));
    assert!(rig.answer("[[mcp far]]").contains("pong"));
    assert!(remote.log().iter().any(|message| message["method"] == "tools/call"));

    let is_public = rig.processes().iter().any(|(_, command)| command.contains("opensesame"));
    assert_eq!(is_public, rig.events("s").iter().any(|event| mentions(event, "other users can read")));
    rig.sleep();
    assert!(!rig.stored().contains("opensesame"));
}

pub fn a_server_is_switched_for_one_session(rig: &Rig) {
    let log = rig.root().join("mcp.log");
    let servers = json!({"near": {"command": lab(), "args": ["mcp", "--log", log]}});
    if !launch(rig, servers, "--on-approval allow") {
        rig.start("");
        rig.run("mcp s disable near").fails(5, "unsupported");
        return;
    }
    let pongs = |name: &str| rig.prompt(name, "[[mcp near]]").ok().str("text").contains("pong");
    let started = || json_lines(&log).iter().map(|message| message["pid"].to_string()).collect::<BTreeSet<_>>().len();
    await_server(rig, "near", "connected");
    assert!(pongs("s"));

    let before = started();
    rig.ok("mcp s reconnect near");
    await_server(rig, "near", "connected");
    assert!(pongs("s") && started() > before);
    rig.run("mcp s reconnect nonesuch").fails(3, "unknown_server");

    rig.ok("mcp s disable near");
    await_server(rig, "near", "disabled");
    assert!(!pongs("s"));
    rig.ok(format!("launch other {} --mcp-config servers.json --on-approval allow", rig.provider()));
    eventually("another session to reach it", || pongs("other"));
    rig.sleep();
    assert!(!pongs("s"));

    rig.ok("mcp s enable near");
    await_server(rig, "near", "connected");
    assert!(pongs("s"));
}

pub fn an_editors_file_works_as_it_is(rig: &Rig) {
    let remote = Server::start(&["mcp", "--http", "--token", "opensesame1"]);
    rig.write("agent.env", "TOKEN=opensesame1\n");
    rig.write(".env", "LAB_MCP_WORD=from a file\n");
    let script = format!("export LAB_MCP_WORD=\"$LAB_MCP_WORD, $1, ${{PWD##*/}}\"; exec {} mcp", quote(lab()));
    rig.write_script("my tools/server", &script);
    let headers = json!({"Authorization": "Bearer ${TOKEN}"});
    let servers = json!({
        "near": {"command": "./server", "args": ["${REGION:-north}"], "cwd": "${workspaceFolder}/my tools",
            "envFile": "${workspaceFolder}/.env", "timeout": 60_000, "autoApprove": ["ping"]},
        "old": {"type": "sse", "url": format!("{}/sse", remote.url), "headers": headers},
        "io.example/My server": {"type": "http", "url": format!("{}/mcp", remote.url), "headers": headers},
        "dead": {"type": "http", "url": format!("{}/${{TOKEN}}", Server::start(&["mcp", "--http"]).url)},
        "missing": {"command": "./${TOKEN}", "args": ["${TOKEN}"]},
        "loud": {"command": "sh", "args": ["-c", "echo $0 >&2", "${TOKEN}"]},
    });
    rig.write(".vscode/mcp.json", format!("{{\n// Ours\n\"servers\": {servers},\n}}"));
    let launched = rig.start("--env-file agent.env --mcp-config .vscode/mcp.json --on-approval allow");
    let warnings = &launched["warnings"];
    assert!(mentions(warnings, "`autoApprove`"), "{launched}");
    assert_eq!(mentions(warnings, "`timeout`"), rig.vendor.name() != "claude", "{launched}");

    let odd_name = match rig.vendor.name() {
        "codex" => "io.example/My_server",
        "grok" => "io_example_My_server",
        _ => "io.example/My server",
    };
    await_server(rig, odd_name, "connected");
    await_server(rig, "near", "connected");
    assert!(rig.answer("[[mcp near]]").contains("pong from a file, north, my tools"));
    assert!(rig.answer("[[mcp io_example_My_server]]").contains("pong"));
    match rig.vendor.name() {
        "codex" => assert!(mentions(warnings, "old is left out"), "{launched}"),
        // It offers SSE, but speaks only the newer HTTP to such a server.
        "grok" => await_server(rig, "old", "failed"),
        _ => {
            await_server(rig, "old", "connected");
            assert!(rig.answer("[[mcp old]]").contains("pong"));
        }
    }
    await_server(rig, "dead", "failed");
    rig.sleep();
    assert_eq!(rig.stored().lines().find(|line| line.contains("opensesame")), None);
}
