//! The command line and the environment of `codex app-server`. Its `-c` settings hold for this process alone.

use std::ffi::OsString;

use super::driver::CodexDriver;
use super::handshake::KEY_VARIABLE;
use super::overrides::LOG_VARIABLE;
use super::screen::{Hook, HookCommand};
use super::turn::retry_log_filter;
use crate::agents::vendors::codex::project;
use crate::agents::vendors::codex::sandbox::Access;
use crate::agents::{Launch, LaunchContext};

/// `headless_access` is given for a headless turn, and replaces the access that the tuning implies.
pub fn launch(start: &LaunchContext<'_>, headless_access: Option<Access>) -> Launch {
    let hook = (!start.tuning.denied_kinds.is_empty()).then(|| Hook::new(start.scratch));
    let log_filter = retry_log_filter(start.env.get(LOG_VARIABLE).and_then(|own| own.to_str()));
    Launch {
        args: arguments(start, hook.as_ref().map(Hook::command).as_ref()),
        env: vec![(LOG_VARIABLE.into(), Some(log_filter.into()))],
        files: hook.iter().map(Hook::script).collect(),
        driver: Box::new(CodexDriver::new(start, headless_access, hook)),
    }
}

pub fn arguments(start: &LaunchContext<'_>, hook: Option<&HookCommand>) -> Vec<OsString> {
    // Unlike `exec`, `app-server` takes the key only as a login, and that must stay in memory.
    let store = start.env.get(KEY_VARIABLE).map(|_| "cli_auth_credentials_store=ephemeral".to_owned());
    let settings = store.into_iter().chain(confining_settings(start, hook));
    ["app-server".into()].into_iter().chain(settings.flat_map(|setting| ["-c".into(), setting.into()])).collect()
}

/// The settings that must be in force before any thread is opened.
pub fn confining_settings(start: &LaunchContext<'_>, hook: Option<&HookCommand>) -> Vec<String> {
    let distrust = start.tuning.untrusted.then(|| format!("projects={}", project::distrust(start.cwd)));
    distrust.into_iter().chain(hook.map(|hook| format!("hooks.PreToolUse={}", hook.registration()))).collect()
}
