//! Gemini CLI.

mod own;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Vendor;
use crate::support::World;

pub struct Gemini;

impl Vendor for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn acp_command(&self) -> String {
        "gemini --acp".to_owned()
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&["fork", "effort", "questions"])
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("GEMINI_API_KEY", "dummy");
        world.set_env("GOOGLE_GEMINI_BASE_URL", url);
        // It starts MCP servers only in a folder that it trusts.
        world.set_env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        world.write(&self.config_files(world)[0], settings().to_string());
    }

    fn api(&self) -> &'static str {
        "generateContent"
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        ["settings.json", "trustedFolders.json"].map(|name| world.home().join(".gemini").join(name)).into()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("gemini-2.5-pro", "gemini-2.5-pro")
    }

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }

    /// Only one that was cut before its first word shows.
    fn shows_cut_answers(&self) -> bool {
        false
    }

    /// Only one that came before the first word shows.
    fn shows_refusals(&self) -> bool {
        false
    }

    fn counts_each_call(&self) -> bool {
        false
    }

    fn proposes_plan(&self, plan: &str) -> String {
        format!(r#"[[write plan.md {plan}]] [[tool exit_plan_mode {{"plan_filename": "plan.md"}}]]"#)
    }
}

fn settings() -> Value {
    json!({
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    })
}
