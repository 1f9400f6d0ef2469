//! The command line of Claude Code's terminal client.

use serde_json::json;

use super::files::checked_id;
use super::launch::{common_arguments, inherited_variables, settings};
use crate::agents::{ClientLaunch, LaunchContext};
use crate::model::Failure;

pub fn launch(start: &LaunchContext<'_>) -> Result<ClientLaunch, Failure> {
    if !start.tuning.denied_kinds.is_empty() {
        return Err(ClientLaunch::refusal("Claude Code's client cannot be given --deny rules"));
    }
    let mut args = common_arguments(start.tuning)?;
    args.extend(["--resume", checked_id(start.resumed()?)?].map(Into::into));
    args.extend(["--settings".into(), json!(settings(start.tuning)).to_string().into()]);
    Ok(ClientLaunch { args, env: inherited_variables(start.tuning), ..ClientLaunch::default() })
}
