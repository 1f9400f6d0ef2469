//! Kimi Code.

use std::path::PathBuf;

use serde_json::Value;

use super::Vendor;
use crate::support::{Call, Running, World};

pub struct Kimi;

impl Vendor for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &[
            "steer",
            "rewind_files",
            "rewind_conversation",
            "sandbox",
            "instructions",
            "tasks",
            "inspect_agents",
            "inspect_account",
        ]
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("KIMI_DISABLE_TELEMETRY", "1");
        world.set_env("KIMI_CODE_NO_AUTO_UPDATE", "1");
        let models = ["one", "two"].map(|name| {
            format!(
                r#"
                [models.{name}]
                provider = "lab"
                model = "lab-{name}"
                max_context_size = 200000
                capabilities = ["tool_use", "image_in", "thinking"]
                support_efforts = ["low", "high"]
                "#
            )
        });
        let config = format!(
            r#"
            default_model = "one"
            telemetry = false
            [providers.lab]
            type = "openai"
            base_url = "{url}/v1"
            api_key = "dummy"
            "#
        );
        world.write(&self.config_files(world)[0], config + &models.concat());
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        vec![world.home().join(".kimi-code/config.toml"), world.home().join(".kimi-code/mcp.json")]
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }

    fn begin(&self, world: &World, prompt: &str) -> String {
        let output = Call::new(world.program("kimi")).arg("--output-format=stream-json").arg("-p").arg(prompt).output();
        let mut lines = output.stdout.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Value>);
        lines.find_map(|line| Some(line["session_id"].as_str()?.to_owned())).unwrap_or_else(|| panic!("{output:?}"))
    }

    fn hold(&self, _world: &World, _id: &str) -> Option<Running> {
        None
    }

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }

    fn subagents_outlive_turns(&self) -> bool {
        false
    }

    fn lists_tasks(&self) -> bool {
        true
    }

    fn headless_flags(&self) -> &'static str {
        "--on-approval allow"
    }
}
