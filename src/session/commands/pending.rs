//! A command's round trip to the agent: the control that it sends, and what follows from the answer.

use super::cancel::StopTask;
use super::command::{Command, QueuedCommand};
use super::inspect;
use super::mcp::{Mcp, McpProgress};
use super::rewind::{RewindPlan, RewindStart};
use super::steer::Steer;
use crate::model::{Code, Control, ControlId, ControlReply, Failure, Inspection, Topic, Tuning};
use crate::session::agent::{AgentSpec, Stop, Supervisor};
use crate::session::jobs::Restore;
use crate::session::output::{Operation, Transaction};
use crate::session::turns::ActiveTurn;
use crate::session::view;

/// What a control was sent for.
pub enum PendingControl {
    /// To bring the live agent to this spec. Its owner stays in its queue meanwhile.
    Configure(Box<AgentSpec>),
    Rewind(Operation, RewindPlan),
    Mcp(QueuedCommand<Mcp>),
    Inspect(Operation, Topic),
    StopTask(StopTask),
    Steer(Steer),
}

/// What a command or an answered control needs of the other parts.
#[must_use]
pub enum FollowUp {
    Nothing,
    Send(Control, PendingControl),
    /// The command has another step to go, for which the agent may have to be stopped first.
    PutBack(QueuedCommand, Option<Stop>),
    Configured(Tuning),
    Restore(Restore),
    StopAgent(Stop),
    AgentUnavailable(Box<AgentSpec>, Failure),
}

/// Carries out a command. The agent already runs with the settings that the command needs.
pub fn carry_out(tx: &mut Transaction, agent: &Supervisor, queued: QueuedCommand) -> FollowUp {
    let QueuedCommand { operation, deadline, command } = queued;
    match command {
        Command::Set(set) => set.carry_out(tx, agent, operation),
        Command::Inspect(topic) => match inspect::control(tx.state(), agent, topic) {
            Ok(control) => return FollowUp::Send(control, PendingControl::Inspect(operation, topic)),
            Err(failure) => operation.refuse(tx, failure),
        },
        Command::Rewind(rewind) => match rewind.plan(tx, agent) {
            Ok(RewindStart::Agent(control, plan)) => {
                return FollowUp::Send(*control, PendingControl::Rewind(operation, plan));
            }
            Ok(RewindStart::Git(target)) => return FollowUp::Restore(rewind.restore(operation, target, false)),
            Err(failure) => operation.refuse(tx, failure),
        },
        Command::Mcp(command) => {
            let mcp = QueuedCommand { operation, deadline, command };
            match mcp.command.begin_step(tx, agent) {
                Ok(Some(control)) => return FollowUp::Send(control, PendingControl::Mcp(mcp)),
                Ok(None) => return end_mcp_step(tx, agent, mcp, ControlReply::Inspection(Inspection::Mcp(Vec::new()))),
                Err(failure) => mcp.operation.refuse(tx, failure),
            }
        }
    }
    FollowUp::Nothing
}

impl PendingControl {
    /// Whether no turn may be dispatched until the agent has answered.
    pub fn blocks_turns(&self) -> bool {
        match self {
            Self::Configure(_) | Self::Rewind(..) | Self::Mcp(_) => true,
            Self::Inspect(..) | Self::StopTask(_) | Self::Steer(_) => false,
        }
    }

    pub fn answered(
        self,
        tx: &mut Transaction,
        agent: &Supervisor,
        active: Option<&ActiveTurn>,
        id: ControlId,
        reply: Result<ControlReply, Failure>,
    ) -> FollowUp {
        match (self, reply) {
            (Self::Configure(spec), reply) => return configured(tx, spec, reply),
            (Self::Mcp(mcp), Ok(reply)) => return end_mcp_step(tx, agent, mcp, reply),
            (Self::Mcp(mcp), Err(failure)) => mcp.operation.refuse(tx, failure),
            (Self::Rewind(operation, plan), reply) => {
                return plan.answered(tx, operation, reply).map_or(FollowUp::Nothing, FollowUp::Restore);
            }
            (Self::Inspect(operation, topic), reply) => inspect::answered(tx, operation, topic, reply),
            (Self::StopTask(stop), reply) => stop.answered(tx, reply),
            (Self::Steer(steer), reply) => steer.answered(tx, active, id, reply),
        }
        FollowUp::Nothing
    }

    /// The agent stops for `reason` without an answer. What it may have done all the same is reported as unknown.
    pub fn abandoned(self, tx: &mut Transaction, active: Option<&ActiveTurn>, reason: &str) -> FollowUp {
        let failure = |code| Failure::new(code, format!("the agent stopped before it answered: {reason}"));
        match self {
            Self::Configure(spec) => return FollowUp::AgentUnavailable(spec, failure(Code::AgentError)),
            Self::Steer(steer) => steer.lost(tx, active, failure(Code::Lost)),
            Self::Rewind(operation, _) => operation.finish(tx, view::failure(tx.state(), failure(Code::Lost))),
            Self::Mcp(QueuedCommand { operation, .. })
            | Self::Inspect(operation, _)
            | Self::StopTask(StopTask { operation, .. }) => operation.refuse(tx, failure(Code::AgentError)),
        }
        FollowUp::Nothing
    }
}

fn configured(tx: &Transaction, spec: Box<AgentSpec>, reply: Result<ControlReply, Failure>) -> FollowUp {
    let failure = match reply {
        Ok(ControlReply::NeedsRestart) => match Stop::to_restart(&spec, tx.state()) {
            Ok(stop) => return FollowUp::StopAgent(stop),
            Err(failure) => failure,
        },
        Ok(_) => return FollowUp::Configured(spec.tuning),
        Err(failure) => failure,
    };
    FollowUp::AgentUnavailable(spec, failure)
}

fn end_mcp_step(tx: &mut Transaction, agent: &Supervisor, mcp: QueuedCommand<Mcp>, reply: ControlReply) -> FollowUp {
    let QueuedCommand { operation, deadline, command: mut mcp } = mcp;
    let progress = mcp.end_step(tx, reply);
    let queued = QueuedCommand { operation, deadline, command: Command::Mcp(mcp) };
    match progress {
        Ok(McpProgress::NextStep) => return FollowUp::PutBack(queued, None),
        Ok(McpProgress::NextStepAfterRestart) => {
            match Stop::to_restart(&queued.spec(&tx.state().settings, agent), tx.state()) {
                Ok(stop) => return FollowUp::PutBack(queued, Some(stop)),
                Err(failure) => queued.operation.refuse(tx, failure),
            }
        }
        Ok(McpProgress::Done(report)) => queued.operation.finish(tx, report),
        Err(failure) => queued.operation.refuse(tx, failure),
    }
    FollowUp::Nothing
}
