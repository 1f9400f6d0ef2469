//! Kimi Code, over ACP and through its headless command. Both routes also follow the journal that Kimi keeps.
//!
//! Kimi leaves no sign of who has a conversation open, so a holder can never be ruled out.

mod commands;
mod dialect;
mod ending;
mod files;
mod headless;
mod journal;
mod permissions;
mod polling;
mod project;
mod prose;
mod purpose;
mod runs;
mod tasks;
mod tools;
mod turn_log;
mod usage;

#[cfg(test)]
pub mod tests;

use std::path::{Path, PathBuf};

pub use files::HOME_VARIABLE;

use self::dialect::{KimiDialect, QUIRKS};
use self::files::{NAME, STATE, describe, sessions};
use crate::agents::shared::session_dirs::SessionDirs;
use crate::agents::{Environment, Launch, LaunchContext, NativeConversation, Vendor, acp};
use crate::model::{Failure, Headless, NativeId};

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "Kimi Code CLI";

pub struct Kimi;

impl Vendor for Kimi {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        project::check_distrust(start)?;
        Ok(acp::launch(QUIRKS, KimiDialect::new(start), start))
    }

    fn headless(&self, start: &LaunchContext<'_>, turn: &Headless) -> Result<Launch, Failure> {
        project::check_distrust(start)?;
        headless::launch(start, turn)
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn reports_tokens(&self) -> Option<bool> {
        Some(true)
    }

    fn reports_cost(&self) -> Option<bool> {
        Some(false)
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        project::settings(cwd, env)
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        let Some(dirs) = sessions(env) else { return Ok(None) };
        let found = dirs.find(id, STATE).and_then(|folder| describe(id.clone(), &folder));
        found.ok_or_else(|| dirs.not_found(NAME, id)).map(Some)
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        Ok(sessions(env).iter().flat_map(SessionDirs::all).filter_map(|(id, folder)| describe(id, &folder)).collect())
    }
}
