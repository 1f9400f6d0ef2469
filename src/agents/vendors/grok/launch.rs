//! What Grok is started with beyond its quirks: the variables and the `_meta` that depend on the session's settings.

use std::ffi::OsString;

use serde_json::json;

use super::dialect::{GrokDialect, QUIRKS};
use super::files::{GrokConversation, home};
use super::sandbox::SandboxProfile;
use super::{screen, trust};
use crate::agents::shared::vendor_file;
use crate::agents::{Environment, Launch, LaunchContext, acp};
use crate::model::{Code, Failure, Opening};

/// These stand around our instructions, so that they can be told from the user's own rules in a stored system prompt.
const INSTRUCTION_TAGS: (&str, &str) = ("\n<session_instructions>\n", "\n</session_instructions>");

pub fn launch(start: &LaunchContext<'_>, is_headless: bool) -> Result<Launch, Failure> {
    let stored = GrokConversation::opened_by(start);
    let sandbox = SandboxProfile::of(start, stored.as_ref())?;
    // Grok's configuration may say to approve everything, and the session's mode does not undo that.
    let mut meta = json!({"yoloMode": false, "autoMode": false, "x.ai/hooks": screen::hooks()});
    let (open, close) = INSTRUCTION_TAGS;
    let rules = start.tuning.instructions.as_ref().map(|instructions| format!("{open}{instructions}{close}"));
    match (start.opening, stored.and_then(|stored| replace_rules(&stored.system_prompt()?, rules.as_deref()))) {
        (Opening::New, _) => (meta["rules"], meta["modelId"]) = (rules.into(), start.tuning.model.clone().into()),
        (_, Some(prompt)) => meta["systemPromptOverride"] = prompt.into(),
        (_, None) if rules.is_none() => {}
        (_, None) => {
            let message = "Grok can be given --instructions on a resume only where its files can be read";
            return Err(Failure::new(Code::Unsupported, message));
        }
    }
    let mut env: Vec<_> = sandbox.iter().map(SandboxProfile::variable).collect();
    env.extend(trust::variable(start)?.into_iter().chain(more_retries(start.env)));
    let mut launch = acp::launch(QUIRKS, GrokDialect::new(start, meta, sandbox, is_headless), start);
    launch.env.splice(..0, env);
    Ok(launch)
}

/// Grok retries a 429 only once. This makes it twice, unless the user has a setting or an overlay of their own.
fn more_retries(env: &Environment) -> Option<(OsString, Option<OsString>)> {
    const SETTING: &str = "rate_limit_retry_threshold";
    let config = vendor_file::read_text(&home(env)?.join("config.toml")).unwrap_or_default();
    let is_set = config.contains(SETTING) || env.get("GROK_CONFIG").or(env.get("GROK_CONFIG_PATH")).is_some();
    (!is_set).then(|| ("GROK_CONFIG".into(), Some(json!({"models": {SETTING: 3}}).to_string().into())))
}

/// A stored system prompt with `rules` in place of those we gave it before, or `None` if there are neither. Grok takes
/// rules only when a conversation begins; after that, the whole prompt has to be replaced.
fn replace_rules(stored: &str, rules: Option<&str>) -> Option<String> {
    let (open, close) = INSTRUCTION_TAGS;
    let around = stored.split_once(open).and_then(|(before, rest)| Some((before, rest.rsplit_once(close)?.1)));
    let (before, after) = around.or(rules.map(|_| (stored, "")))?;
    Some(format!("{before}{}{after}", rules.unwrap_or_default()))
}
