//! The command line of Grok's terminal client. It takes neither a hook nor an MCP server for one process alone.

use super::files::GrokConversation;
use super::sandbox::SandboxProfile;
use super::trust;
use crate::agents::shared::mcp;
use crate::agents::{ClientLaunch, LaunchContext};
use crate::model::{Code, Failure, Kind, Mode};

pub fn launch(start: &LaunchContext<'_>) -> Result<ClientLaunch, Failure> {
    let (id, tuning) = (start.resumed()?, start.tuning);
    // Grok would look for an unknown conversation on its servers.
    let stored = GrokConversation::opened_by(start).ok_or_else(|| {
        Failure::new(Code::ConversationLost, format!("Grok has no conversation {id} on this machine"))
    })?;
    let sandbox = SandboxProfile::of(start, Some(&stored))?;
    sandbox.iter().try_for_each(|sandbox| sandbox.check_for_client(&stored))?;
    let env = sandbox.iter().map(SandboxProfile::variable).chain(trust::variable(start)?).collect();

    // Grok's configuration may say to approve everything, or to leave the conversation with a leader.
    let mut args = vec!["--no-leader".to_owned(), "--permission-mode=default".to_owned(), format!("--resume={id}")];
    args.extend(tuning.model.iter().map(|model| format!("--model={model}")));
    args.extend(tuning.effort.iter().map(|effort| format!("--reasoning-effort={effort}")));
    let mut warnings = Vec::from_iter(check_distrust(start)?);
    for kind in &tuning.denied_kinds {
        args.extend(denial_of(*kind)?.iter().map(|flag| (*flag).to_owned()));
        warnings.push(format!("Grok's client denies every call of the kind {kind}, since it cannot match our globs"));
    }
    // Its permission mode of that name does nothing.
    args.extend((tuning.mode == Mode::Plan).then(|| "/plan".to_owned()));

    if tuning.instructions.is_some() {
        warnings.push("Grok's client lacks the session's --instructions".to_owned());
    }
    let servers = mcp::enabled(start.mcp_servers, &tuning.mcp_disabled);
    warnings.extend(servers.map(|server| format!("Grok's client lacks the MCP server {}", server.name)));
    Ok(ClientLaunch { args: args.into_iter().map(Into::into).collect(), env, warnings, ..ClientLaunch::default() })
}

/// In a project that has settings or instructions, the client offers only to trust them or to quit. The warning is
/// for the files that we do not know of.
fn check_distrust(start: &LaunchContext<'_>) -> Result<Option<String>, Failure> {
    if !start.tuning.untrusted {
        return Ok(None);
    }
    if let Some(file) = trust::needing_trust(start.cwd, start.env) {
        let message = format!("Grok's client opens only if it may trust {}, against --untrusted", file.display());
        return Err(ClientLaunch::refusal(message));
    }
    Ok(Some("if Grok asks whether you trust the directory, a yes ends --untrusted for good".to_owned()))
}

/// The flags that deny a whole kind. A glob cannot be passed on, because Grok's own fit less than ours: they do not
/// look into `sudo` or `xargs`, for one.
fn denial_of(kind: Kind) -> Result<&'static [&'static str], Failure> {
    Ok(match kind {
        Kind::Shell => &["--deny=Bash"],
        Kind::Read => &["--deny=Read", "--deny=Grep"],
        Kind::Edit => &["--deny=Edit"],
        Kind::Fetch => &["--deny=WebFetch", "--deny=WebSearch", "--disable-web-search"],
        Kind::Mcp => &["--deny=MCPTool"],
        Kind::Plan | Kind::Other => {
            return Err(ClientLaunch::refusal(format!("Grok's client has nothing like --deny {kind}")));
        }
    })
}
