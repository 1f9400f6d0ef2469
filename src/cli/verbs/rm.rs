//! `rm`: delete sessions, by name or by age.

use std::time::SystemTime;

use clap::Args;
use serde::Serialize;

use crate::cli::default_timeout;
use crate::cli::invocation::Invocation;
use crate::client::{Removal, Stored};
use crate::model::{Body, Code, Failure, Report, SessionName, Span, Timestamp};
use crate::store::Home;

#[derive(Args)]
pub struct Rm {
    /// The sessions
    #[arg(value_name = "NAME", required_unless_present = "older_than")]
    names: Vec<SessionName>,
    /// Every session in which nothing has happened for D
    #[arg(long, value_name = "D", conflicts_with = "names")]
    older_than: Option<Span>,
    /// Close a live session first, and forgive a name that does not exist
    #[arg(long, short)]
    force: bool,
    #[arg(long, hide = true, value_parser = no_key)]
    key: Option<String>,
}

#[derive(Serialize)]
struct Removed<'a> {
    /// The session that could not be removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<&'a SessionName>,
    removed: Vec<&'a SessionName>,
}

pub fn no_key(_: &str) -> Result<String, &'static str> {
    Err("a key is kept in its session, and this command leaves no session behind")
}

impl Rm {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let home = Home::from_env()?;
        let names = match self.older_than {
            Some(age) => self.older_than(age, &home, &mut invocation.warnings)?,
            None => self.names,
        };
        // Each session gets the whole default timeout.
        let removal = |invocation: &Invocation| Removal {
            force: self.force,
            deadline: invocation.begin_waiting(default_timeout::CANCEL),
        };
        let mut removed = Vec::new();
        // A refusal comes before anything is deleted.
        let checked = names
            .iter()
            .try_for_each(|name| removal(invocation).check(&home.session(name)).map_err(|failure| (name, failure)));
        let done = checked.and_then(|()| {
            names.iter().try_for_each(|name| {
                let existed = removal(invocation).remove(&home.session(name), &mut invocation.warnings);
                let existed = existed.map_err(|failure| (name, failure))?;
                removed.extend(existed.then_some(name));
                Ok(())
            })
        });
        let (session, error) = done.err().unzip();
        Ok(Report { error, ..Report::new(Body::custom(&Removed { session, removed })) })
    }

    fn older_than(&self, age: Span, home: &Home, warnings: &mut Vec<String>) -> Result<Vec<SessionName>, Failure> {
        let now = Timestamp::from(SystemTime::now());
        let mut names = home.names()?;
        names.retain(|name| {
            let dir = home.session(name);
            let is_old = |stored: Stored| age.length().is_some_and(|age| now.since(stored.state.updated_at) >= age);
            let obstacle = match Stored::read(&dir).map(is_old) {
                Ok(true) if !self.force && Removal::is_live(&dir) => "it is live; add --force".to_owned(),
                Ok(old) => return old,
                Err(failure) if failure.code == Code::UnknownSession => return false,
                Err(failure) => failure.message,
            };
            warnings.push(format!("{name} was kept: {obstacle}"));
            false
        });
        Ok(names)
    }
}
