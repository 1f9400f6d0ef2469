//! Where Grok keeps its files, and what they say about a stored conversation.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::shared::json::{non_empty, string};
use crate::agents::shared::session_dirs::SessionDirs;
use crate::agents::shared::vendor_file::{read_json, read_text};
use crate::agents::{Environment, LaunchContext, NativeConversation};
use crate::model::{NativeId, Opening, Timestamp};

pub const HOME_VARIABLE: &str = "GROK_HOME";
pub const SUMMARY: &str = "summary.json";

pub fn home(env: &Environment) -> Option<PathBuf> {
    env.vendor_home(HOME_VARIABLE, ".grok")
}

pub fn sessions(env: &Environment) -> Option<SessionDirs> {
    Some(SessionDirs::new(home(env)?.join("sessions")))
}

/// A conversation's folder.
pub struct GrokConversation {
    folder: PathBuf,
    summary: Value,
}

impl GrokConversation {
    pub fn read(folder: PathBuf) -> Option<Self> {
        Some(Self { summary: read_json(&folder.join(SUMMARY))?, folder })
    }

    pub fn opened_by(start: &LaunchContext<'_>) -> Option<Self> {
        let (Opening::Resume(id) | Opening::Fork(id)) = start.opening else { return None };
        Self::read(sessions(start.env)?.find(id, SUMMARY)?)
    }

    pub fn describe(&self, native_id: NativeId) -> NativeConversation {
        let summary = &self.summary;
        let updated = summary["updated_at"].as_str().and_then(|time| humantime::parse_rfc3339_weak(time).ok());
        NativeConversation {
            native_id,
            cwd: non_empty(&summary["info"]["cwd"]).map(PathBuf::from),
            title: non_empty(&summary["generated_title"]).or_else(|| non_empty(&summary["session_summary"])),
            updated_at: updated.map(|time| Timestamp::from(time).utc()),
            headless_only: false,
        }
    }

    pub fn is_subagents(&self) -> bool {
        string(&self.summary["session_kind"]).starts_with("subagent")
    }

    pub fn sandbox_profile(&self) -> Option<String> {
        non_empty(&self.summary["sandbox_profile"])
    }

    pub fn system_prompt(&self) -> Option<String> {
        read_text(&self.folder.join("system_prompt.txt"))
    }
}
