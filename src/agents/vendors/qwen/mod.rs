//! Qwen Code, over ACP.

mod dialect;
mod files;
mod records;
mod settings;

#[cfg(test)]
pub mod tests;

use std::path::{Path, PathBuf};

use self::dialect::{QUIRKS, QwenDialect};
use crate::agents::{ConversationHolder, Environment, Launch, LaunchContext, Vendor, acp};
use crate::model::{Failure, NativeId};

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "qwen-code";
/// The variables that move its files.
pub const HOME_VARIABLES: &[&str] = &[files::HOME_VARIABLE, files::RUNTIME_VARIABLE];
pub static VENDOR: Qwen = Qwen;

pub struct Qwen;

impl Vendor for Qwen {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        let asking = settings::asking(start);
        let runs_unasked = asking.as_ref().err().cloned().or_else(|| settings::approving_hook(start));
        let mut launch = acp::launch_with_warnings(QUIRKS, QwenDialect::new(start), runs_unasked, start);
        if let Ok(asking) = asking {
            settings::impose(&asking, &mut launch, start);
        }
        Ok(launch)
    }

    fn asks_by_unconfirmed_file(&self) -> bool {
        true
    }

    fn reports_tokens(&self) -> Option<bool> {
        Some(true)
    }

    fn reports_cost(&self) -> Option<bool> {
        Some(false)
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        settings::of_project(cwd, env).into_iter().collect()
    }

    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> ConversationHolder {
        files::holder(id, env, ours)
    }
}
