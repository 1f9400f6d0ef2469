//! Grok's CLI. Both routes speak ACP, because its one-shot command tells too little.

mod asks;
mod client;
mod control;
mod dialect;
mod ending;
mod escape;
mod files;
mod foreign_turns;
mod guidance;
mod launch;
mod purpose;
mod retries;
mod runs;
mod sandbox;
mod screen;
mod servers;
mod tasks;
mod tools;
mod trust;
mod usage;

#[cfg(test)]
pub mod tests;

use std::path::{Path, PathBuf};

pub use files::HOME_VARIABLE;

use self::files::{GrokConversation, SUMMARY, sessions};
use self::launch::launch;
use crate::agents::shared::session_dirs::SessionDirs;
use crate::agents::shared::{classify, headless_command, one_turn};
use crate::agents::{ClientLaunch, ConversationHolder, Environment, Launch, LaunchContext, NativeConversation, Vendor};
use crate::model::{Code, Failure, Headless, McpSupport, NativeId};
use crate::os::process;

const NAME: &str = "Grok";

pub struct Grok;

impl Vendor for Grok {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        launch(start, false)
    }

    fn headless(&self, start: &LaunchContext<'_>, turn: &Headless) -> Result<Launch, Failure> {
        let id = headless_command::conversation(NAME, start, turn, &[])?;
        if GrokConversation::opened_by(start).is_none() {
            return Err(Failure::new(Code::ConversationLost, format!("Grok has no conversation {id} on this machine")));
        }
        let live = launch(start, true)?;
        // `grok --single` prints a subagent's text as the answer, exits before the model has read its report, waits ten
        // minutes for a background shell, and shows deny rules nothing.
        Ok(one_turn::launch(live, turn, |status, stderr| classify::start_failure(NAME, status, stderr)))
    }

    fn client(&self, start: &LaunchContext<'_>, _screen: &str) -> Result<ClientLaunch, Failure> {
        client::launch(start)
    }

    /// It connects to a server of any name, but drops its tools in silence unless the name is plain.
    fn mcp_support(&self) -> McpSupport {
        McpSupport { sse: true, name_punctuation: Some("_-"), ..McpSupport::PLAIN }
    }

    fn can_distrust(&self) -> bool {
        true
    }

    fn has_sandbox(&self) -> bool {
        true
    }

    fn reports_tokens(&self) -> Option<bool> {
        Some(true)
    }

    /// Grok passes on a cost only if its model's API gives one.
    fn reports_cost(&self) -> Option<bool> {
        None
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        trust::project_settings(cwd, env)
    }

    /// Each of its clients keeps this file open for as long as it has the conversation.
    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> ConversationHolder {
        let Some(events) = self.holder_sign(id, env) else { return ConversationHolder::Unknown };
        let openers = process::openers(&events);
        openers.into_iter().find(|pid| !ours(*pid)).map_or(ConversationHolder::Nobody, ConversationHolder::Process)
    }

    fn shows_holder(&self) -> bool {
        true
    }

    fn holder_sign(&self, id: &NativeId, env: &Environment) -> Option<PathBuf> {
        sessions(env)?.find(id, SUMMARY).map(|folder| folder.join("events.jsonl"))
    }

    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        let Some(dirs) = sessions(env) else { return Ok(None) };
        let stored = dirs.find(id, SUMMARY).and_then(GrokConversation::read).ok_or_else(|| dirs.not_found(NAME, id))?;
        Ok(Some(stored.describe(id.clone())))
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        let describe = |(id, folder)| {
            let stored = GrokConversation::read(folder)?;
            (!stored.is_subagents()).then(|| stored.describe(id))
        };
        Ok(sessions(env).iter().flat_map(SessionDirs::all).filter_map(describe).collect())
    }
}
