//! Pi, behind its ACP adapter.

mod extension;

use std::path::PathBuf;

use serde_json::json;

use super::Vendor;
use crate::support::World;

pub struct Pi;

impl Vendor for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn acp_command(&self) -> String {
        "pi-acp".to_owned()
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&["fork", "questions", "plan"])
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("PI_OFFLINE", "1");
        // The adapter asks npm for Pi's latest version.
        world.set_env("npm_config_offline", "true");
        let models = ["lab-one", "lab-two"].map(|id| json!({"id": id, "reasoning": true, "input": ["text", "image"]}));
        let lab =
            json!({"baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": "dummy", "models": models});
        let files = self.config_files(world);
        world.write(&files[0], json!({"providers": {"lab": lab}}).to_string());
        world.write(&files[1], json!({"defaultProvider": "lab", "defaultModel": "lab-one"}).to_string());
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        let names = ["models.json", "settings.json", "mcp.json", "trust.json"];
        names.map(|name| world.home().join(".pi/agent").join(name)).into()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("lab/lab-two", "lab-two")
    }

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }
}
