//! `list`: show every session, or a vendor's own conversations. It starts no process.

use clap::Args;
use serde::Serialize;

use crate::agents::{Environment, NativeConversation, registry};
use crate::cli::default_timeout;
use crate::cli::invocation::{Invocation, VerbResult};
use crate::cli::output::Printout;
use crate::client::many;
use crate::config::Config;
use crate::model::{Body, Code, Failure, Provider, Report};
use crate::store::Home;

#[derive(Args)]
pub struct List {
    /// The provider's own conversations, newest first, which `resume` and `wake` can adopt
    #[arg(long, requires = "provider")]
    native: bool,
    /// Only this provider's
    #[arg(long, short, value_name = "P")]
    provider: Option<Provider>,
}

#[derive(Serialize)]
struct NativeSessions<'a> {
    provider: &'a Provider,
    sessions: Vec<NativeConversation>,
}

impl List {
    pub fn run(self, invocation: &mut Invocation) -> VerbResult {
        let provider = match self.provider {
            Some(name) if registry::find(&name).is_err() => Config::load()?.agent(&name)?.provider,
            provider => provider,
        };
        if self.native
            && let Some(provider) = &provider
        {
            return Ok(Some(native_sessions(provider)?.into()));
        }
        let (home, deadline) = (Home::from_env()?, invocation.deadline(default_timeout::SHORT));
        let is_listed = |session: &Report| {
            provider.as_ref().is_none_or(|wanted| session.status().is_some_and(|status| status.provider == *wanted))
        };
        if invocation.output.is_plain_json() {
            // The threads that read the sessions also turn them into text, and only that text is kept.
            let sessions = many::statuses(&home, deadline, |session| is_listed(&session).then(|| session.to_line()))?;
            invocation.output.verbatim(&format!("{{\"ok\":true,\"sessions\":[{}]}}\n", sessions.join(",")));
            return Ok(None);
        }
        let sessions = many::statuses(&home, deadline, |session| is_listed(&session).then_some(session))?;
        Ok(Some(Printout::of_sessions(sessions)))
    }
}

fn native_sessions(provider: &Provider) -> Result<Report, Failure> {
    let unlisted = Failure::new(Code::Unsupported, format!("the conversations of {provider} cannot be listed"))
        .with_hint("Look in that agent's own client; our own sessions are in: sidecall list");
    let entry = registry::find(provider).map_err(|_| unlisted.clone())?;
    let mut conversations = (entry.vendor.conversations(&Environment::current()))
        .map_err(|failure| if failure.code == Code::Unsupported { unlisted } else { failure })?;
    conversations.sort_by(|a, b| (b.updated_at, &a.native_id).cmp(&(a.updated_at, &b.native_id)));
    Ok(Report::new(Body::custom(&NativeSessions { provider, sessions: conversations })))
}
