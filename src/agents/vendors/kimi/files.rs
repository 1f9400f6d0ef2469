//! Where Kimi keeps its files, and what they say about a stored conversation.

use std::path::{Path, PathBuf};

use crate::agents::shared::json::non_empty;
use crate::agents::shared::session_dirs::SessionDirs;
use crate::agents::shared::vendor_file::read_json;
use crate::agents::{Environment, NativeConversation};
use crate::model::{NativeId, Timestamp};

pub const NAME: &str = "Kimi";
pub const HOME_VARIABLE: &str = "KIMI_CODE_HOME";
pub const STATE: &str = "state.json";

pub fn home(env: &Environment) -> Option<PathBuf> {
    env.vendor_home(HOME_VARIABLE, ".kimi-code")
}

pub fn sessions(env: &Environment) -> Option<SessionDirs> {
    Some(SessionDirs::new(home(env)?.join("sessions")))
}

/// The file that says where each conversation's folder is.
pub fn session_index(env: &Environment) -> Option<PathBuf> {
    Some(home(env)?.join("session_index.jsonl"))
}

/// The journal of a conversation's `main` agent, or of one of its subagents.
pub fn journal_of(folder: &Path, agent: &str) -> PathBuf {
    folder.join("agents").join(agent).join("wire.jsonl")
}

pub fn describe(native_id: NativeId, folder: &Path) -> Option<NativeConversation> {
    let state = read_json(&folder.join(STATE))?;
    Some(NativeConversation {
        native_id,
        cwd: non_empty(&state["cwd"]).or_else(|| non_empty(&state["workDir"])).map(PathBuf::from),
        title: non_empty(&state["title"]),
        updated_at: state["updatedAt"].as_u64().map(|millis| Timestamp(millis).utc()),
        headless_only: false,
    })
}
