//! The process of a held turn: our own binary, which takes one message to the client that has the conversation open.

use std::ffi::OsString;
use std::process::ExitCode;

use serde_json::Value;
use uuid::Uuid;

use super::inbox::{Inbox, Parcel, RECALL, SessionLink};
use super::{Driver, Launch, LaunchContext, Outbox, registry};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Opening, Provider, TurnEnd, head};

/// The hidden verb by which our own binary becomes the courier.
pub const VERB: &str = "__deliver";

/// `program` starts the vendor's program. The arguments of the launch follow our own.
pub fn launch(
    start: &LaunchContext<'_>,
    provider: &Provider,
    program: Vec<OsString>,
    text: &str,
) -> Result<Launch, Failure> {
    inbox(provider)?;
    let Opening::Resume(conversation) = start.opening.clone() else {
        return Err(Failure::new(Code::Internal, "a message can be delivered only to a conversation that exists"));
    };
    let id = Uuid::new_v4().to_string();
    // Without this, the client would pass the message off as the person's own, or as another agent's. The number keeps
    // it from dropping the text as a repeat.
    let text =
        format!("(Sent by a script through sidecall, which reads your answer here. Message {}.)\n{text}", head(&id, 8));
    let parcel = Parcel { provider: provider.clone(), program, conversation, id, text };
    Ok(Launch { args: vec![VERB.into()], env: Vec::new(), files: Vec::new(), driver: Box::new(Relay(Some(parcel))) })
}

/// The courier's `main`.
pub fn run() -> ExitCode {
    let Some((parcel, mut session)) = SessionLink::receive() else { return ExitCode::FAILURE };
    let end = inbox(&parcel.provider).map_or_else(TurnEnd::Unsent, |deliver| deliver(&parcel, &mut session));
    session.report([AgentEvent::TurnEnded(end)]);
    ExitCode::SUCCESS
}

fn inbox(provider: &Provider) -> Result<Inbox, Failure> {
    let inbox = registry::find(provider).ok().and_then(|entry| entry.vendor.inbox());
    inbox.ok_or_else(|| Failure::new(Code::Unsupported, format!("the client of {provider} takes no messages")))
}

/// Gives the courier its parcel, and passes its events on.
struct Relay(Option<Parcel>);

impl Driver for Relay {
    fn start(&mut self, out: &mut Outbox) {
        if let Some(parcel) = self.0.take() {
            out.send(&parcel);
        }
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        match serde_json::from_value(frame) {
            Ok(event) => out.emit(event),
            Err(error) => out.log(format!("the courier sent no event: {error}")),
        }
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        match command {
            AgentCommand::Interrupt => out.input.extend(format!("{RECALL}\n").bytes()),
            AgentCommand::Shutdown => out.close_input(),
            AgentCommand::Control { id, .. } => {
                let message = "the turn runs in the person's own client, which takes nothing more from us";
                out.control_done(id, Err(Failure::new(Code::Unsupported, message)));
            }
            AgentCommand::Prompt(_) | AgentCommand::ReportCost | AgentCommand::Decide { .. } => {}
        }
    }
}
