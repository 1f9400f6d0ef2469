//! The command line of Codex's terminal client, as far as it is known before the rehearsal.

use std::collections::BTreeMap;

use super::app_server::ClientRehearsal;
use super::sandbox::{approval_policy, confines, sandbox_mode};
use super::{project, records};
use crate::agents::shared::mcp;
use crate::agents::{ClientLaunch, LaunchContext};
use crate::model::{Failure, Kind, McpServer, McpTransport, Sandbox};

const UNNAMED_TOOLS: &str = "Codex's client denies every MCP tool: it does not say exactly which one is called";

pub fn launch(start: &LaunchContext<'_>, screen: &str) -> Result<ClientLaunch, Failure> {
    let (id, tuning) = (start.resumed()?, start.tuning);
    records::locate(id, start.env).map_err(|failure| {
        failure.with_hint("Codex keeps a conversation from its first turn on, so send one: sidecall prompt NAME TEXT")
    })?;
    // A daemon would keep the thread after the person has quit, and would not take our settings.
    let args = ["resume", id.as_str(), "--no-daemon"].map(Into::into).into();
    let mut client = ClientLaunch { args, ..ClientLaunch::default() };
    // The user's configuration may leave approvals to a model.
    client.args.extend(["-c", "approvals_reviewer=user"].map(Into::into));
    if !tuning.untrusted && project::is_ignored(start.cwd, start.env) {
        // The client would offer only to trust the settings that the session has run without, or to leave.
        client.args.extend(["-c".into(), format!("projects={}", project::distrust(start.cwd)).into()]);
    }
    if let Some(sandbox) = tuning.sandbox.filter(|_| confines(tuning.sandbox)) {
        let access = ["--sandbox", sandbox_mode(sandbox), "--ask-for-approval", approval_policy(tuning.sandbox)];
        client.args.extend(access.map(Into::into));
    }
    if tuning.sandbox == Some(Sandbox::WorkspaceWrite) {
        client.args.extend(tuning.add_dirs.iter().flat_map(|folder| ["--add-dir".into(), folder.into()]));
    }
    client.warnings.extend(tuning.denied_kinds.contains(&Kind::Mcp).then(|| UNNAMED_TOOLS.to_owned()));
    let enabled = mcp::enabled(start.mcp_servers, &tuning.mcp_disabled).enumerate();
    let servers: Vec<_> =
        enabled.filter_map(|(nth, server)| without_secrets(server, nth, start, &mut client)).collect();
    client.rehearsal = Some(Box::new(ClientRehearsal::new(start, screen, &servers)));
    Ok(client)
}

/// The server in a form that can stand on a command line, if there is one. A program is started by a private script.
fn without_secrets(
    server: &McpServer,
    nth: usize,
    start: &LaunchContext<'_>,
    client: &mut ClientLaunch,
) -> Option<McpServer> {
    let name = server.name.clone();
    match &server.transport {
        McpTransport::Stdio { command, args, env } => {
            let export = |(name, value)| format!("export {}\n", shell_words::quote(&format!("{name}={value}")));
            let exports: String = env.iter().map(export).collect();
            let words = shell_words::join([command].into_iter().chain(args));
            let script = start.scratch.join(format!("server-{nth}.sh"));
            let args = vec![script.to_string_lossy().into_owned()];
            client.files.push((script, format!("{exports}exec {words}\n").into()));
            let transport = McpTransport::Stdio { command: "/bin/sh".to_owned(), args, env: BTreeMap::new() };
            Some(McpServer::new(name, transport))
        }
        McpTransport::Remote { .. } => {
            let cause = "its URL and headers may hold a secret, and every user could read them in the command line";
            client.warnings.push(format!("Codex's client lacks the MCP server {name}: {cause}"));
            None
        }
    }
}
