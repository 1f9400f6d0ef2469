//! Refuses the settings that Codex's headless commands cannot honour.

use crate::agents::LaunchContext;
use crate::model::{Code, Failure, Mode};

pub fn refuse_live_settings(start: &LaunchContext<'_>) -> Result<(), Failure> {
    refuse(start.tuning.mode == Mode::Plan, "--mode plan", "Codex's headless command")?;
    refuse(!start.mcp_servers.is_empty(), "--mcp-config", "Codex's headless command")
}

pub fn refuse(is_set: bool, flag: &str, by: &str) -> Result<(), Failure> {
    if is_set { Err(Failure::new(Code::Unsupported, format!("{by} cannot take {flag}"))) } else { Ok(()) }
}
