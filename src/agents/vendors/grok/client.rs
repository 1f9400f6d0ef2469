//! The command line of Grok's terminal client.

use super::files::GrokConversation;
use super::sandbox::SandboxProfile;
use super::trust;
use crate::agents::{ClientLaunch, LaunchContext};
use crate::model::{Failure, Mode};

pub fn launch(start: &LaunchContext<'_>) -> Result<ClientLaunch, Failure> {
    if !start.tuning.denied_kinds.is_empty() {
        return Err(ClientLaunch::refusal("Grok's client cannot be given --deny rules"));
    }
    let sandbox = SandboxProfile::of(start, GrokConversation::opened_by(start).as_ref())?;
    let mode = if start.tuning.mode == Mode::Plan { "plan" } else { "default" };
    let resume = format!("--resume={}", start.resumed()?);
    let args = ["--no-leader", "--permission-mode", mode, &resume].map(Into::into).into();
    let env = sandbox.iter().map(SandboxProfile::variable).chain(trust::variable(start)?).collect();
    Ok(ClientLaunch { args, env, ..ClientLaunch::default() })
}
