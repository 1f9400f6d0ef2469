//! `mcp reconnect`, `enable` and `disable`: check that the server exists, act, and report how all servers stand.

use super::calls::unsupported;
use super::errands::{Errand, out_of_turn};
use super::jobs::{Job, Work};
use super::{Step, view};
use crate::model::{
    Capability, Code, Control, ControlReply, Failure, Inspection, McpAction, McpState, McpStatus, Settings, Topic,
    redact, to_json,
};

pub(super) struct McpJob {
    action: McpAction,
    server: String,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Check,
    Reconnect,
    /// The settings are changed on the way into this stage.
    Report,
}

impl McpJob {
    pub fn new(action: McpAction, server: String) -> Self {
        Self { action, server, stage: Stage::Check }
    }

    /// The settings that this stage needs.
    pub fn settings(&self, current: &Settings) -> Settings {
        let mut settings = current.clone();
        match (self.stage, self.action) {
            (Stage::Report, McpAction::Disable) => {
                settings.mcp_disabled.insert(self.server.clone());
            }
            (Stage::Report, McpAction::Enable) => {
                settings.mcp_disabled.remove(&self.server);
            }
            _ => {}
        }
        settings
    }
}

impl Step<'_> {
    pub(super) fn mcp_step(&mut self, job: Job) {
        let Work::Mcp(mcp) = &job.work else { return };
        if !self.agent.can(Capability::Mcp) {
            return self.refuse(job.operation, unsupported(&self.state.settings.provider, "mcp"));
        }
        match mcp.stage {
            Stage::Reconnect => self.send_errand(Control::Reconnect(mcp.server.clone()), Errand::Mcp(job)),
            _ if self.agent.can(Capability::InspectMcp) => {
                self.send_errand(Control::Inspect(Topic::Mcp), Errand::Mcp(job))
            }
            _ => self.mcp_step_done(job, Ok(ControlReply::Inspection(Inspection::Mcp(Vec::new())))),
        }
    }

    pub(super) fn mcp_step_done(&mut self, mut job: Job, reply: Result<ControlReply, Failure>) {
        let want = self.want_of(&job);
        let Work::Mcp(mcp) = &mut job.work else { return };
        let next = match (mcp.stage, reply) {
            (_, Err(failure)) => Err(failure),
            (Stage::Reconnect, Ok(ControlReply::NeedsRestart)) => self.restart_for(&want).map(|()| Stage::Report),
            (Stage::Reconnect, Ok(_)) => Ok(Stage::Report),
            (Stage::Check, Ok(reply)) => self.servers(reply).and_then(|servers| check(mcp, &servers)),
            (Stage::Report, Ok(reply)) => match self.servers(reply) {
                Ok(servers) => {
                    let mut servers = to_json(servers);
                    redact::input(&mut servers);
                    return self.finish(job.operation, view::about(self.state).with("mcp", servers));
                }
                Err(failure) => Err(failure),
            },
        };
        match next {
            Ok(stage) => {
                mcp.stage = stage;
                self.jobs.push_front(job);
            }
            Err(failure) => self.refuse(job.operation, failure),
        }
    }

    /// What the agent lists, and then the servers that only we know of.
    fn servers(&self, reply: ControlReply) -> Result<Vec<McpStatus>, Failure> {
        let ControlReply::Inspection(Inspection::Mcp(mut servers)) = reply else { return Err(out_of_turn()) };
        let Settings { mcp_config, mcp_disabled, .. } = &self.state.settings;
        let configured = mcp_config.as_ref().map(|file| self.world.mcp_servers(file)).transpose()?;
        for name in configured.into_iter().flatten().chain(mcp_disabled.iter().cloned()) {
            if servers.iter().all(|server| server.name != name) {
                let status = mcp_disabled.contains(&name).then_some(McpState::Disabled);
                servers.push(McpStatus { name, status, tools: Vec::new(), error: None });
            }
        }
        Ok(servers)
    }
}

fn check(job: &McpJob, servers: &[McpStatus]) -> Result<Stage, Failure> {
    let names: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
    if !names.contains(&job.server.as_str()) {
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(Failure::new(
            Code::UnknownServer,
            format!("there is no MCP server {:?}; there are: {known}", job.server),
        ));
    }
    Ok(if job.action == McpAction::Reconnect { Stage::Reconnect } else { Stage::Report })
}
