//! Qwen Code.

mod own;

use std::path::PathBuf;

use serde_json::json;

use super::Vendor;
use crate::support::World;

pub struct Qwen;

impl Vendor for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn acp_command(&self) -> String {
        "qwen --acp".to_owned()
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&["fork"])
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("LAB_KEY", "dummy");
        let model = |id: &str| {
            let abilities = json!({"modalities": {"image": true}});
            json!({"id": id, "baseUrl": format!("{url}/v1"), "envKey": "LAB_KEY", "generationConfig": abilities})
        };
        let settings = json!({
            // Qwen adds this to a file that lacks it.
            "$version": 4,
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "general": {"enableAutoUpdate": false},
            "ui": {"enableFollowupSuggestions": false},
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
            "security": {"auth": {"selectedType": "openai"}},
            "model": {"name": "lab-one"},
            "modelProviders": {"openai": [model("lab-one"), model("lab-two")]},
        });
        world.write(&self.config_files(world)[0], settings.to_string());
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        vec![world.home().join(".qwen/settings.json")]
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("lab-two", "lab-two")
    }

    fn shows_refusals(&self) -> bool {
        false
    }
}
