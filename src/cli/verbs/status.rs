//! `status` and `list`, which start no process.

use clap::Args;

use crate::agents::{Environment, registry};
use crate::cli::input::config::Config;
use crate::cli::invocation::{Invocation, Outcome, patience};
use crate::client::many;
use crate::model::{Code, Failure, Op, Provider, Report, SessionName};
use crate::store::Home;

#[derive(Args)]
pub struct Status {
    /// The session
    name: SessionName,
}

impl Status {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        Ok(invocation.client(&self.name)?.ask(Op::Status, invocation.deadline(patience::BRIEF)))
    }
}

#[derive(Args)]
pub struct List {
    /// The provider's own conversations, newest first, which `resume` and `wake` can adopt
    #[arg(long, requires = "provider")]
    native: bool,
    /// Only this provider's
    #[arg(long, short, value_name = "P")]
    provider: Option<Provider>,
}

impl List {
    pub fn run(self, invocation: &mut Invocation) -> Outcome {
        let provider = match self.provider {
            Some(name) if registry::find(&name).is_err() => Config::load()?.agent(&name)?.provider,
            provider => provider,
        };
        if let Some(provider) = provider.as_ref().filter(|_| self.native) {
            let unlisted = Failure::new(Code::Unsupported, format!("the conversations of {provider} cannot be listed"))
                .with_hint("Look in that agent's own client; our own sessions are in: sidecall list");
            let known = registry::find(provider).map_err(|_| unlisted.clone())?;
            let mut conversations = (known.vendor.conversations(&Environment::current()))
                .map_err(|failure| if failure.code == Code::Unsupported { unlisted } else { failure })?;
            conversations.sort_by(|a, b| (b.updated_at, &a.native_id).cmp(&(a.updated_at, &b.native_id)));
            return Ok(Some(Report::default().with("provider", provider).with("sessions", conversations)));
        }
        let (home, deadline) = (Home::from_env()?, invocation.deadline(patience::BRIEF));
        let shown = |session: Report| {
            let is_of = |wanted: &Provider| session.fields.get("provider").is_some_and(|name| name == wanted.as_str());
            provider.as_ref().is_none_or(is_of).then(|| session.into_json())
        };
        if invocation.output.is_plain_json() {
            // As text a session takes a tenth of the memory, and the threads that read them share the printing.
            let sessions = many::statuses(&home, deadline, |session| serde_json::to_string(&shown(session)?).ok())?;
            invocation.output.verbatim(&format!("{{\"ok\":true,\"sessions\":[{}]}}\n", sessions.join(",")));
            return Ok(None);
        }
        let mut report = Report::default();
        report.fields.insert("sessions".to_owned(), many::statuses(&home, deadline, shown)?.into());
        Ok(Some(report))
    }
}
