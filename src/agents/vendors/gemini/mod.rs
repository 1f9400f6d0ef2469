//! Gemini CLI, over ACP. It leaves no sign of who has a conversation open.

mod calls;
mod dialect;
mod policy;
mod retries;
mod settings;

#[cfg(test)]
pub mod tests;

use self::dialect::{GeminiDialect, QUIRKS};
use crate::agents::shared::project;
use crate::agents::{Launch, LaunchContext, Vendor, acp};
use crate::model::Failure;

/// The name that it gives in `initialize`.
pub const AGENT_NAME: &str = "gemini-cli";
/// The variables that move its files.
pub const HOME_VARIABLES: &[&str] = &[settings::HOME_VARIABLE];
pub static VENDOR: Gemini = Gemini;

pub struct Gemini;

impl Vendor for Gemini {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        let warning = policy::why_not_imposed(start);
        let is_imposed = warning.is_none();
        let of_project = project::runs_if_trusted("Gemini", &[".gemini/settings.json"], start);
        let runs_unasked = warning.into_iter().chain(of_project);
        let mut launch = acp::launch_with_warnings(QUIRKS, GeminiDialect::default(), runs_unasked, start);
        if is_imposed {
            policy::impose(&mut launch, start.scratch);
        }
        launch.env.extend(settings::login_for_resume(start));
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
}
