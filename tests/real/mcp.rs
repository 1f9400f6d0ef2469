//! MCP servers from `--mcp-config`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::support::{Server, eventually, json_lines, lab};

/// Launches `s` with these servers, unless the vendor has no MCP.
fn launch(rig: &Rig, servers: Value, settings: &str) -> bool {
    rig.write("servers.json", json!({"mcpServers": servers}).to_string());
    let line = format!("launch s {} --mcp-config servers.json {settings}", rig.provider());
    rig.claims("mcp", &line) && rig.ok(line).code == 0
}

#[track_caller]
fn await_server(rig: &Rig, name: &str, state: &str) {
    if rig.can("inspect_mcp") {
        let fits = |server: &Value| server["name"] == name && server["status"] == state;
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

    assert!(rig.processes().iter().all(|(_, command)| !command.contains("opensesame")));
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
