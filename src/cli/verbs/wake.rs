//! `wake`: deliver a message to a conversation, without waiting for the answer.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::cli::creation::{self, AdoptionFlags};
use crate::cli::input::{TurnFlags, check_size};
use crate::cli::invocation::Invocation;
use crate::model::{Failure, Purpose, Report, RouteChoice, SessionName};

#[derive(Args)]
pub struct Wake {
    /// The session
    name: SessionName,
    /// Put a line above the message that says who sent it
    #[arg(long, value_name = "WHO", value_parser = sender)]
    from: Option<String>,
    /// Start the agent for this one turn, with nobody to ask for approvals
    #[arg(long)]
    headless: bool,
    /// Run as a new task in this environment of Codex's cloud
    #[arg(long, value_name = "ENV", value_parser = NonEmptyStringValueParser::new(), conflicts_with_all = ["native_id", "check"])]
    cloud_env: Option<String>,
    #[command(flatten)]
    turn: TurnFlags,
    #[command(flatten)]
    adoption: AdoptionFlags,
}

impl Wake {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.will_send_prompt();
        let mut client = invocation.client(&self.name)?;
        let mut prompt = self.turn.prompt.read(Purpose::Wake, invocation)?;
        if let Some(sender) = &self.from {
            prompt.text.insert_str(0, &format!("[Message from {sender}]\n"));
            check_size(&prompt.text)?;
        }
        let change = self.adoption.apply(&client, self.turn.session.change(invocation)?, invocation)?;
        // A cloud task needs no conversation to go on from.
        if self.cloud_env.is_some() && !client.dir().exists() {
            client.create(creation::in_place(client.dir(), &change, invocation)?)?;
        }
        prompt.route = RouteChoice::from_flags(self.headless, self.cloud_env);
        let (call, timeout) = self.turn.call(prompt, change);
        Ok(invocation.follow(&mut client, call, timeout))
    }
}

/// A sender may hold no line break, which could end the header and begin another.
fn sender(who: &str) -> Result<String, &'static str> {
    let breaks_out = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let fits = !who.trim().is_empty() && who.len() <= 200 && !who.contains(breaks_out);
    if fits { Ok(who.to_owned()) } else { Err("a sender is one line of 1 to 200 bytes") }
}
