//! What Gemini's settings files mean for a start. They may have comments, so they are searched and not parsed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::agents::shared::vendor_file::read_text;
use crate::agents::{Environment, LaunchContext};
use crate::model::Opening;

pub const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SYSTEM_DEFAULTS: &str = "/etc/gemini-cli/system-defaults.json";

pub fn home(env: &Environment) -> Option<PathBuf> {
    Some(Path::new(env.get(HOME_VARIABLE).or(env.get("HOME"))?).join(".gemini"))
}

pub fn has(file: &Path, word: &str) -> bool {
    read_text(file).is_some_and(|text| text.contains(word))
}

/// With no login chosen in its settings, Gemini begins a conversation by `GEMINI_API_KEY` but will not resume one.
/// `authenticate` would mend that by writing to the user's settings, and this variable does not.
pub fn login_for_resume(start: &LaunchContext<'_>) -> Option<(OsString, Option<OsString>)> {
    let is_chosen = start.login_method.is_some()
        || start.env.get("GOOGLE_GEMINI_BASE_URL").is_some()
        || [home(start.env)?.join("settings.json"), SYSTEM_DEFAULTS.into()].iter().any(|it| has(it, "selectedType"));
    (*start.opening != Opening::New && !is_chosen)
        .then(|| ("GEMINI_CLI_AUTH_OVERRIDE".into(), Some("gemini-api-key".into())))
}
