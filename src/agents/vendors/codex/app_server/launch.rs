//! The command line and the environment of `codex app-server`. Its `-c` settings hold for this process alone.

use std::ffi::OsString;

use super::driver::CodexDriver;
use super::handshake::KEY_VARIABLE;
use super::overrides::LOG_VARIABLE;
use super::screen::Hook;
use super::turn::retry_log_filter;
use crate::agents::vendors::codex::project;
use crate::agents::vendors::codex::sandbox::Access;
use crate::agents::{Launch, LaunchContext};

/// `headless_access` is given for a headless turn, and replaces the access that the tuning implies.
pub fn launch(start: &LaunchContext<'_>, headless_access: Option<Access>) -> Launch {
    let hook = (!start.tuning.denied_kinds.is_empty()).then(|| Hook::new(start.scratch));
    let mut settings = Vec::new();
    if start.env.get(KEY_VARIABLE).is_some() {
        // Unlike `exec`, `app-server` takes the key only as a login, and that must stay in memory.
        settings.push("cli_auth_credentials_store=ephemeral".to_owned());
    }
    if start.tuning.untrusted {
        settings.push(format!("projects={}", project::distrust(start.cwd)));
    }
    settings.extend(hook.iter().map(|hook| format!("hooks.PreToolUse={}", hook.registration())));
    let settings = settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]);
    let log_filter = retry_log_filter(start.env.get(LOG_VARIABLE).and_then(|own| own.to_str()));
    Launch {
        args: [OsString::from("app-server")].into_iter().chain(settings).collect(),
        env: vec![(LOG_VARIABLE.into(), Some(log_filter.into()))],
        files: hook.iter().map(Hook::script).collect(),
        driver: Box::new(CodexDriver::new(start, headless_access, hook)),
    }
}
