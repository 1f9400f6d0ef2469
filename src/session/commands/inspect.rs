//! `inspect`, for the topics that only the agent knows. The others are views of the journal.

use crate::model::{Control, ControlReply, Failure, Topic};
use crate::session::agent::{Supervisor, unexpected_reply, unsupported};
use crate::session::output::{Operation, Transaction};
use crate::session::state::State;
use crate::session::view;

pub fn control(state: &State, agent: &Supervisor, topic: Topic) -> Result<Control, Failure> {
    if agent.can(topic.capability()) {
        Ok(Control::Inspect(topic))
    } else {
        Err(unsupported(&state.settings.provider, &format!("inspect {topic}")))
    }
}

pub fn answered(tx: &mut Transaction, operation: Operation, topic: Topic, reply: Result<ControlReply, Failure>) {
    match reply {
        Ok(ControlReply::Inspection(found)) => operation.finish(tx, view::agent_answer(tx.state(), topic, found)),
        Ok(_) => operation.refuse(tx, unexpected_reply()),
        Err(failure) => operation.refuse(tx, failure),
    }
}
