//! What the env and MCP files cost at ten times their usual size, and their refusals under a cap on memory.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::memory::mebibytes;
use crate::support::World;
use crate::table::{Table, Target, shown};
use crate::timing::{medians, sidecall};

const REFUSAL_TIME: Duration = Duration::from_secs(1);

pub fn files(table: &mut Table) {
    let world = World::new();
    let env = |lines: usize| -> String {
        (0..lines).map(|n| format!("NAME_{n}=\"${{HOME}}/${{REGION:-north}}/value {n}\" # why\n")).collect()
    };
    let server = json!({"command": "${HOME}/bin/server", "args": ["${REGION:-north}"], "env": {"KEY": "${env:PATH}"}});
    let mcp = |servers: usize| {
        let servers: Value = (0..servers).map(|n| (format!("server{n}"), server.clone())).collect();
        json!({"mcpServers": servers}).to_string()
    };
    grows(table, &world, "--env-file", [("a 1,000-line env file", env(1_000)), ("100 lines", env(100))]);
    grows(table, &world, "--mcp-config", [("100 MCP servers", mcp(100)), ("10 servers", mcp(10))]);

    let doubling = format!("A=xx\n{}", "A=$A$A\n".repeat(60));
    refused(table, &world, "An env file that doubles a value 60 times", "--env-file", &doubling, "131071 bytes");
    let repeating = format!("A={}\nB={}", "x".repeat(100_000), "$A".repeat(100_000));
    refused(table, &world, "One that repeats 100 KB 100,000 times", "--env-file", &repeating, "8 MiB");
    refused(table, &world, "1,001 MCP servers", "--mcp-config", &mcp(1_001), "limit of 1000");
    refused(table, &world, "An MCP file nested a million deep", "--mcp-config", &"[".repeat(1_000_000), "nesting");
}

fn grows(
    table: &mut Table,
    world: &World,
    flag: &str,
    [(large, large_text), (usual, usual_text)]: [(&str, String); 2],
) {
    world.write("large", large_text);
    world.write("usual", usual_text);
    let launch = |file: &str| {
        let mut peak = 0.0;
        let time = sidecall(world, format!("launch s {} {flag} {file}", world.agent(""))).check(|session| {
            peak = mebibytes(session["sidecar_pid"].as_u64().unwrap().try_into().unwrap(), "VmHWM");
            session["state"] == "idle" && session["warnings"].is_null()
        });
        sidecall(world, "rm s --force");
        (time, peak)
    };
    let [of_large, of_usual] = medians(30, [&mut |_| launch("large").0, &mut |_| launch("usual").0]);
    table.time(&format!("Cold `launch` with {large}"), of_large, (usual, of_usual), Target::AtMostTimes(10.0));
    table.memory("The sidecar's peak", launch("large").1, Some((usual, launch("usual").1)), Some(32.0));
}

/// The sidecar is started by the caller, and so has the same cap.
fn refused(table: &mut Table, world: &World, what: &str, flag: &str, text: &str, limit: &str) {
    world.write("refused", text);
    let call = world.bash(&format!("ulimit -v 262144; exec sidecall launch s {} {flag} refused", world.agent("")));
    let start = Instant::now();
    let (reply, time) = (call.run(), start.elapsed());
    assert!(reply.code == 2 && reply.str("error/message").contains(limit), "{reply}");
    let target = Some((format!("at most {}", shown(REFUSAL_TIME)), time <= REFUSAL_TIME));
    table.line([&format!("{what}, refused under a cap of 256 MiB"), &shown(time), "", ""], target);
}
