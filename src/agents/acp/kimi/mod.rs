//! Kimi Code: how it is started, and what its files say about a conversation.
//!
//! It leaves no sign of who has a conversation open, so a holder can never be ruled out.

mod blind;
mod ending;
mod headless;
mod journal;
mod live;
mod project;
mod prose;
mod reports;
mod runs;
mod tally;

use std::path::{Path, PathBuf};

use super::shelf::{self, Shelf};
use crate::agents::json::owned;
use crate::agents::{Environment, Launch, NativeConversation, Start, Vendor};
use crate::model::{Failure, Headless, NativeId, Timestamp};

pub const HOME_VARIABLE: &str = "KIMI_CODE_HOME";

const NAME: &str = "Kimi";
const STATE: &str = "state.json";

pub struct Kimi;

impl Vendor for Kimi {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        project::check_distrust(start)?;
        let index = home(start.env).map(|home| home.join("session_index.jsonl"));
        Ok(super::launch(&["acp"], live::Live::new(index, start), start))
    }

    fn headless(&self, start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
        project::check_distrust(start)?;
        headless::launch(start, turn)
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        project::settings(cwd, env)
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        let Some(shelf) = sessions(env) else { return Ok(None) };
        let found = shelf.find(id, STATE).and_then(|folder| describe(id.clone(), &folder));
        found.ok_or_else(|| shelf.lacks(NAME, id)).map(Some)
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        Ok(sessions(env).iter().flat_map(Shelf::all).filter_map(|(id, folder)| describe(id, &folder)).collect())
    }
}

fn home(env: &Environment) -> Option<PathBuf> {
    env.vendor_home(HOME_VARIABLE, ".kimi-code")
}

fn sessions(env: &Environment) -> Option<Shelf> {
    Some(Shelf(home(env)?.join("sessions")))
}

fn describe(native_id: NativeId, folder: &Path) -> Option<NativeConversation> {
    let state = shelf::read_json(&folder.join(STATE))?;
    Some(NativeConversation {
        native_id,
        cwd: owned(&state["cwd"]).or_else(|| owned(&state["workDir"])).map(PathBuf::from),
        title: owned(&state["title"]),
        updated_at: state["updatedAt"].as_u64().map(|millis| Timestamp(millis).utc()),
        headless_only: false,
    })
}

/// The journal of a conversation's `main` agent, or of one of its subagents.
fn journal_of(folder: &Path, agent: &str) -> PathBuf {
    folder.join("agents").join(agent).join("wire.jsonl")
}

/// It takes any `/word` for a command, known or not, unless a space comes first.
fn shield(text: &str) -> &'static str {
    if text.starts_with('/') { " " } else { "" }
}

/// A tool's kind in ACP's words. Requests and the journal give only its name.
fn kind_of(tool: &str) -> &'static str {
    match tool {
        "Bash" => "execute",
        "Read" | "ReadMediaFile" | "Glob" | "Grep" => "read",
        "Write" | "Edit" => "edit",
        "FetchURL" | "WebFetch" | "WebSearch" => "fetch",
        "ExitPlanMode" => "switch_mode",
        _ => "other",
    }
}
