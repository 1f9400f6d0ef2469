//! MCP servers. Copilot drops those that ACP gives it as programs, and takes them only from a file.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde_json::{Map, json};

use crate::agents::shared::mcp;
use crate::agents::{Launch, LaunchContext};
use crate::model::{Code, Failure, McpTransport};

/// Copilot expands variables in that file and has no escape for `$`, so this variable stands for one.
const DOLLAR: &str = "SIDECALL_DOLLAR";

/// Adds the file with the servers that are programs.
pub fn add_programs(start: &LaunchContext<'_>, launch: &mut Launch) -> Result<(), Failure> {
    let literal = |text: &String| text.replace('$', &format!("${{{DOLLAR}}}"));
    let mut programs = Map::new();
    for server in mcp::enabled(start.mcp_servers, &start.tuning.mcp_disabled) {
        let McpTransport::Stdio { command, args, env } = &server.transport else { continue };
        let args: Vec<_> = args.iter().map(literal).collect();
        let env: BTreeMap<_, _> = env.iter().map(|(name, value)| (name, literal(value))).collect();
        programs.insert(server.name.clone(), json!({"command": literal(command), "args": args, "env": env}));
    }
    let Some(name) = programs.keys().next() else { return Ok(()) };
    if start.is_recognized {
        let message = format!("under a bare --command, Copilot cannot be given the MCP server {name}");
        return Err(Failure::new(Code::Unsupported, message).with_hint("Add --provider copilot"));
    }
    let (file, mut flag) = (start.scratch.join("mcp.json"), OsString::from("--additional-mcp-config=@"));
    flag.push(&file);
    launch.args.push(flag);
    launch.env.push((DOLLAR.into(), Some("$".into())));
    launch.files.push((file, json!({"mcpServers": programs}).to_string().into_bytes()));
    Ok(())
}
