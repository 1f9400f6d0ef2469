//! Pi, behind the adapter `pi-acp`. Pi never asks and the adapter hides its failures, so it runs with our extension.

mod dialect;
mod reply;

#[cfg(test)]
pub mod tests;

use serde_json::{Map, Value, json};

use self::dialect::{BARE_QUIRKS, PiDialect, QUIRKS};
use crate::agents::shared::{mcp, project};
use crate::agents::{Launch, LaunchContext, Vendor, acp};
use crate::model::{Code, Failure, McpSupport, McpTransport, RemoteKind};

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "pi-acp";
/// The variables that move its files.
pub const HOME_VARIABLES: &[&str] = &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"];
pub static VENDOR: Pi = Pi;

/// The program that the adapter starts as Pi.
const COMMAND_VARIABLE: &str = "PI_ACP_PI_COMMAND";

pub struct Pi;

impl Vendor for Pi {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        let of_project =
            project::runs_if_trusted("Pi", &[".pi/extensions", ".pi/mcp.json", ".pi/settings.json"], start);
        if start.is_recognized {
            return Ok(acp::launch_with_warnings(BARE_QUIRKS, PiDialect::new(None), of_project, start));
        }
        let [wrapper, proof] = ["pi", "loaded.json"].map(|name| start.scratch.join(name));
        let mut launch = acp::launch_with_warnings(QUIRKS, PiDialect::new(Some(proof.clone())), of_project, start);
        let own_command = start.env.get(COMMAND_VARIABLE).unwrap_or("pi".as_ref());
        // Behind the wrapper, a missing program would show only as a broken pipe.
        if which::which_in(own_command, start.env.get("PATH"), start.cwd).is_err() {
            let message = format!("pi-acp needs {}, which is not a program on PATH", own_command.display());
            return Err(
                Failure::new(Code::AgentNotFound, message).with_hint("npm install -g @earendil-works/pi-coding-agent")
            );
        }
        launch.env.push(("SIDECALL_PI_COMMAND".into(), Some(own_command.into())));
        launch.env.push((COMMAND_VARIABLE.into(), Some(wrapper.clone().into())));
        launch.files = vec![
            (wrapper, include_bytes!("wrapper.sh").into()),
            (start.scratch.join("extension.mjs"), include_bytes!("extension.mjs").into()),
            (start.scratch.join("servers.json"), servers(start)?.to_string().into_bytes()),
            (proof, Vec::new()),
        ];
        Ok(launch)
    }

    fn mcp_support(&self) -> McpSupport {
        McpSupport { name_punctuation: Some("_-"), ..McpSupport::PLAIN }
    }

    fn reports_tokens(&self) -> Option<bool> {
        Some(true)
    }
}

/// The MCP servers for the extension to add. The adapter drops those that ACP gives it.
fn servers(start: &LaunchContext<'_>) -> Result<Value, Failure> {
    let mut servers = Map::new();
    for server in mcp::enabled(start.mcp_servers, &start.tuning.mcp_disabled) {
        let entry = match &server.transport {
            McpTransport::Stdio { command, args, env } => json!({"command": command, "args": args, "env": env}),
            McpTransport::Remote { kind, url, headers }
                if Pi.mcp_support().reaches(*kind) == Some(RemoteKind::Http) =>
            {
                json!({"url": url, "headers": headers})
            }
            McpTransport::Remote { kind, .. } => {
                let message = format!("Pi cannot be given the MCP server {}: {}", server.name, kind.unreachable());
                return Err(Failure::new(Code::Unsupported, message));
            }
        };
        servers.insert(server.name.clone(), entry);
    }
    Ok(servers.into())
}
