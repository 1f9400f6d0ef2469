//! Grok's CLI: how it is started, and what its files say about a conversation.

mod asks;
mod control;
mod ending;
mod guidance;
mod history;
mod live;
mod mentions;
mod retries;
mod runs;
mod sandbox;
mod screen;
mod servers;
mod tally;
mod tasks;
mod trust;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::shelf::{self, Shelf};
use super::tools::ToolCall;
use crate::agents::json::{owned, word};
use crate::agents::{Environment, Holder, Launch, NativeConversation, Start, Vendor, one_turn, verdict};
use crate::model::{Code, Failure, Headless, NativeId, Opening, Timestamp};
use crate::os::process;

pub const HOME_VARIABLE: &str = "GROK_HOME";

const NAME: &str = "Grok";
const SUMMARY: &str = "summary.json";
/// Around our instructions, so that they can be told from the user's own rules in a stored system prompt.
const INSTRUCTIONS: (&str, &str) = ("\n<session_instructions>\n", "\n</session_instructions>");
/// Grok trims a prompt before it looks for a command, and has commands that it does not list.
const SHIELD: &str = "\u{2060}";
const REFUSAL: &str = "was not executed: Denied by";

pub struct Grok;

impl Vendor for Grok {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        launch(start, false)
    }

    fn headless(&self, start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
        let id = super::headless::conversation(NAME, start, turn, &[])?;
        if Stored::opened_by(start).is_none() {
            return Err(Failure::new(Code::ConversationLost, format!("Grok has no conversation {id} on this machine")));
        }
        let live = launch(start, true)?;
        // `grok --single` prints a subagent's text as the answer, exits before the model has read its report, waits ten
        // minutes for a background shell, and shows deny rules nothing.
        Ok(one_turn::launch(live, turn, |status, stderr| verdict::start_failure(NAME, status, stderr)))
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        trust::project_settings(cwd, env)
    }

    /// Each of its clients keeps this file open for as long as it has the conversation.
    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> Holder {
        let Some(folder) = sessions(env).and_then(|shelf| shelf.find(id, SUMMARY)) else { return Holder::Unknown };
        let openers = process::openers(&folder.join("events.jsonl"));
        openers.into_iter().find(|pid| !ours(*pid)).map_or(Holder::Nobody, Holder::Process)
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        let Some(shelf) = sessions(env) else { return Ok(None) };
        let stored = shelf.find(id, SUMMARY).and_then(Stored::read).ok_or_else(|| shelf.lacks(NAME, id))?;
        Ok(Some(stored.describe(id.clone())))
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        let describe = |(id, folder)| {
            let stored = Stored::read(folder)?;
            let is_subagent = stored.summary["session_kind"].as_str().is_some_and(|kind| kind.starts_with("subagent"));
            (!is_subagent).then(|| stored.describe(id))
        };
        Ok(sessions(env).iter().flat_map(Shelf::all).filter_map(describe).collect())
    }
}

fn launch(start: &Start<'_>, is_headless: bool) -> Result<Launch, Failure> {
    let stored = Stored::opened_by(start);
    let confinement = sandbox::Confinement::of(start, stored.as_ref())?;
    // Its configuration may say to approve everything, and the session's mode does not undo that.
    let mut meta = json!({"yoloMode": false, "autoMode": false, "x.ai/hooks": screen::hooks()});
    let (open, close) = INSTRUCTIONS;
    let rules = start.tuning.instructions.as_ref().map(|instructions| format!("{open}{instructions}{close}"));
    match (start.opening, stored.and_then(|stored| stored.system_prompt_with(rules.as_deref()))) {
        (Opening::New, _) => (meta["rules"], meta["modelId"]) = (rules.into(), start.tuning.model.clone().into()),
        (_, Some(prompt)) => meta["systemPromptOverride"] = prompt.into(),
        (_, None) if rules.is_none() => {}
        (_, None) => {
            let message = "Grok can be given --instructions on a resume only where its files can be read";
            return Err(Failure::new(Code::Unsupported, message));
        }
    }
    let mut env: Vec<_> = confinement.iter().map(sandbox::Confinement::variable).collect();
    env.extend(trust::variable(start)?.into_iter().chain(more_retries(start.env)));
    // Grok could ask the model to go on with a cut answer, but would not say that the two messages are one.
    env.push(("GROK_LENGTH_SALVAGE".into(), Some("0".into())));
    let dialect = live::Live::new(start, meta, confinement, is_headless);
    // A leader is a daemon that would outlive us, and shares a conversation among its clients.
    Ok(Launch { env, ..super::launch(&["agent", "--no-leader", "stdio"], dialect, start) })
}

/// Grok retries a 429 only once. This makes it twice, unless the user has a setting or an overlay of their own.
fn more_retries(env: &Environment) -> Option<(OsString, Option<OsString>)> {
    const SETTING: &str = "rate_limit_retry_threshold";
    let config = fs::read_to_string(home(env)?.join("config.toml")).unwrap_or_default();
    let is_set = config.contains(SETTING) || env.get("GROK_CONFIG").or(env.get("GROK_CONFIG_PATH")).is_some();
    (!is_set).then(|| ("GROK_CONFIG".into(), Some(json!({"models": {SETTING: 3}}).to_string().into())))
}

fn home(env: &Environment) -> Option<PathBuf> {
    env.vendor_home(HOME_VARIABLE, ".grok")
}

fn sessions(env: &Environment) -> Option<Shelf> {
    Some(Shelf(home(env)?.join("sessions")))
}

/// A conversation's folder.
struct Stored {
    folder: PathBuf,
    summary: Value,
}

impl Stored {
    fn read(folder: PathBuf) -> Option<Self> {
        Some(Self { summary: shelf::read_json(&folder.join(SUMMARY))?, folder })
    }

    fn opened_by(start: &Start<'_>) -> Option<Self> {
        let (Opening::Resume(id) | Opening::Fork(id)) = start.opening else { return None };
        Self::read(sessions(start.env)?.find(id, SUMMARY)?)
    }

    fn describe(&self, native_id: NativeId) -> NativeConversation {
        let summary = &self.summary;
        let updated = summary["updated_at"].as_str().and_then(|time| humantime::parse_rfc3339_weak(time).ok());
        NativeConversation {
            native_id,
            cwd: owned(&summary["info"]["cwd"]).map(PathBuf::from),
            title: owned(&summary["generated_title"]).or_else(|| owned(&summary["session_summary"])),
            updated_at: updated.map(|time| Timestamp::from(time).utc()),
            headless_only: false,
        }
    }

    /// Its system prompt with `rules` in place of those we gave it before, or `None` if there are neither. Grok takes
    /// rules only when a conversation begins; after that, the whole prompt has to be replaced.
    fn system_prompt_with(&self, rules: Option<&str>) -> Option<String> {
        let stored = fs::read_to_string(self.folder.join("system_prompt.txt")).ok()?;
        let (open, close) = INSTRUCTIONS;
        let around = stored.split_once(open).and_then(|(before, rest)| Some((before, rest.rsplit_once(close)?.1)));
        let (before, after) = around.or(rules.map(|_| (stored.as_str(), "")))?;
        Some(format!("{before}{}{after}", rules.unwrap_or_default()))
    }
}

fn shield(text: &str) -> &'static str {
    let first = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    if first.is_some_and(|word| !word.contains('/')) { SHIELD } else { "" }
}

/// A call's kind comes late, and its MCP tools all go through one tool of its own.
fn complete(call: &mut ToolCall) {
    let tool = &call.meta["x.ai/tool"];
    if let Some(name) = owned(&tool["name"]) {
        call.name = name;
    }
    if call.kind.is_empty() {
        let kind = word(&tool["kind"]);
        call.kind = match kind {
            "write" => "edit",
            "list" => "read",
            "web_fetch" => "fetch",
            same => same,
        }
        .to_owned();
    }
    if call.name == "monitor" {
        call.kind = "execute".to_owned();
    }
    if call.name == "use_tool" {
        call.mcp = call.input["tool_name"].as_str().map(|name| name.replacen("__", "/", 1));
    }
}
