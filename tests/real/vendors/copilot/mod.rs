//! GitHub Copilot's CLI.

mod asking;

use std::path::PathBuf;

use super::Vendor;
use crate::support::World;

pub struct Copilot;

impl Vendor for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn acp_command(&self) -> String {
        "copilot --acp --stdio".to_owned()
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&["fork", "questions", "effort", "inspect_models"])
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("COPILOT_OFFLINE", "true");
        world.set_env("COPILOT_AUTO_UPDATE", "false");
        world.set_env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
        world.set_env("COPILOT_PROVIDER_API_KEY", "dummy");
        world.set_env("COPILOT_MODEL", "lab-one");
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        let names = ["settings.json", "mcp-config.json", "permissions-config.json"];
        names.map(|name| world.home().join(".copilot").join(name)).into()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("lab-two", "lab-two")
    }

    fn checks_models(&self) -> bool {
        false
    }
}
