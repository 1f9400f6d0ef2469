//! `mcp reconnect`, `enable` and `disable`: check that the server exists, act, and report how all servers stand.

use crate::model::{
    Capability, Code, Control, ControlReply, Failure, Inspection, McpAction, McpState, McpStatus, Report, Settings,
    Topic,
};
use crate::session::agent::{Supervisor, unexpected_reply, unsupported};
use crate::session::output::Transaction;
use crate::session::view;

/// The command goes back to the head of the queue after each step, so that the agent can be brought to the next.
pub struct Mcp {
    action: McpAction,
    server: String,
    step: McpStep,
}

#[derive(Clone, Copy)]
enum McpStep {
    Check,
    Reconnect,
    /// The settings are changed on the way into this step.
    Report,
}

#[must_use]
pub enum McpProgress {
    NextStep,
    NextStepAfterRestart,
    Done(Report),
}

impl Mcp {
    pub fn new(action: McpAction, server: String) -> Self {
        Self { action, server, step: McpStep::Check }
    }

    /// The settings that the current step needs.
    pub(super) fn settings(&self, current: &Settings) -> Settings {
        let mut settings = current.clone();
        match (self.step, self.action) {
            (McpStep::Report, McpAction::Disable) => {
                settings.mcp_disabled.insert(self.server.clone());
            }
            (McpStep::Report, McpAction::Enable) => {
                settings.mcp_disabled.remove(&self.server);
            }
            _ => {}
        }
        settings
    }

    /// Records the current step's settings, and returns its control. `None` if the agent cannot list its servers.
    pub(super) fn begin_step(&self, tx: &mut Transaction, agent: &Supervisor) -> Result<Option<Control>, Failure> {
        tx.record_settings(self.settings(&tx.state().settings));
        if !agent.can(Capability::Mcp) {
            return Err(unsupported(&tx.state().settings.provider, "mcp"));
        }
        Ok(match self.step {
            McpStep::Reconnect => Some(Control::Reconnect(self.server.clone())),
            McpStep::Check | McpStep::Report => {
                agent.can(Capability::InspectMcp).then_some(Control::Inspect(Topic::Mcp))
            }
        })
    }

    pub(super) fn end_step(&mut self, tx: &Transaction, reply: ControlReply) -> Result<McpProgress, Failure> {
        match self.step {
            McpStep::Check => {
                self.check_exists(&servers(tx, reply)?)?;
                self.step = if self.action == McpAction::Reconnect { McpStep::Reconnect } else { McpStep::Report };
                Ok(McpProgress::NextStep)
            }
            McpStep::Reconnect => {
                self.step = McpStep::Report;
                let needs_restart = reply == ControlReply::NeedsRestart;
                Ok(if needs_restart { McpProgress::NextStepAfterRestart } else { McpProgress::NextStep })
            }
            McpStep::Report => {
                Ok(McpProgress::Done(view::agent_answer(tx.state(), Topic::Mcp, Inspection::Mcp(servers(tx, reply)?))))
            }
        }
    }

    fn check_exists(&self, servers: &[McpStatus]) -> Result<(), Failure> {
        let names: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
        if names.contains(&self.server.as_str()) {
            return Ok(());
        }
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Err(Failure::new(Code::UnknownServer, format!("there is no MCP server {:?}; there are: {known}", self.server)))
    }
}

/// The servers that the agent lists, and then those that only we know of.
fn servers(tx: &Transaction, reply: ControlReply) -> Result<Vec<McpStatus>, Failure> {
    let ControlReply::Inspection(Inspection::Mcp(mut servers)) = reply else { return Err(unexpected_reply()) };
    let settings @ Settings { mcp_disabled, .. } = &tx.state().settings;
    for name in tx.world.mcp_servers(&settings.program())?.iter().chain(mcp_disabled) {
        McpStatus::add_if_missing(&mut servers, name, mcp_disabled.contains(name).then_some(McpState::Disabled));
    }
    Ok(servers)
}
