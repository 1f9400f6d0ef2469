//! `prompt`, `compact`, `wake` and `steer`: the verbs that say something to a session's agent.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::cli::creation::{self, AdoptionFlags};
use crate::cli::input::{KeyFlag, TextFlags, TurnFlags, check_size};
use crate::cli::invocation::{Invocation, patience};
use crate::model::{Failure, Op, Purpose, Report, SessionName};

#[derive(Args)]
pub struct Prompt {
    /// The session
    name: SessionName,
    #[command(flatten)]
    turn: TurnFlags,
}

impl Prompt {
    pub fn run(self, purpose: Purpose, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.will_send_prompt();
        let mut client = invocation.client(&self.name)?;
        let prompt = self.turn.prompt.read(purpose, invocation)?;
        let (call, patience) = self.turn.call(prompt, self.turn.session.change(invocation)?);
        Ok(invocation.attend(&mut client, call, patience))
    }
}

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
    #[arg(long, value_name = "ENV", value_parser = NonEmptyStringValueParser::new(), conflicts_with = "native_id")]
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
            client.create(creation::fresh(&self.name, &change, invocation)?)?;
        }
        prompt.headless = self.headless || self.cloud_env.is_some();
        prompt.cloud_env = self.cloud_env;
        let (call, patience) = self.turn.call(prompt, change);
        Ok(invocation.attend(&mut client, call, patience))
    }
}

/// Nothing that could end the header and begin another.
fn sender(who: &str) -> Result<String, &'static str> {
    let breaks_out = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let fits = !who.trim().is_empty() && who.len() <= 200 && !who.contains(breaks_out);
    if fits { Ok(who.to_owned()) } else { Err("a sender is one line of 1 to 200 bytes") }
}

#[derive(Args)]
pub struct Steer {
    /// The session
    name: SessionName,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    key: KeyFlag,
}

impl Steer {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        invocation.will_send_prompt();
        invocation.client(&self.name)?;
        let text = self.text.read(invocation)?;
        let typed_bytes = self.text.typed_bytes(&text);
        invocation.call(&self.name, Op::Steer { text, typed_bytes }, self.key, patience::STEER)
    }
}
