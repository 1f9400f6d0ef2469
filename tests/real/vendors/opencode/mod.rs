//! OpenCode and Kilo.

mod asking;
mod own;

use std::path::PathBuf;

use serde_json::json;

use super::Vendor;
use crate::support::World;

pub struct OpenCode;
pub struct Kilo;

/// All that tells the two apart.
trait Named: Sync {
    const NAME: &str;
}

impl Named for OpenCode {
    const NAME: &str = "opencode";
}

impl Named for Kilo {
    const NAME: &str = "kilo";
}

impl<T: Named> Vendor for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn lacks(&self) -> Vec<&'static str> {
        super::lacks_over_acp_and(&["questions"])
    }

    fn seal(&self, world: &mut World, url: &str) {
        for traffic in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
            world.set_env(&variable(self, &format!("DISABLE_{traffic}")), "1");
        }
        world.set_env("KILO_TELEMETRY_LEVEL", "off");
        world.set_env("npm_config_offline", "true");
        let model = json!({
            "reasoning": true,
            "modalities": {"input": ["text", "image"], "output": ["text"]},
            "limit": {"context": 200_000, "output": 8000},
        });
        // Each writes `$schema` into a file that has none, and Kilo a rule for `bash` too.
        let config = json!({
            "$schema": "https://opencode.ai/config.json",
            "permission": {"bash": "allow"},
            "model": "lab/lab-one",
            "share": "disabled",
            "enabled_providers": ["lab"],
            "provider": {"lab": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"},
                "models": {"lab-one": model, "lab-two": model},
            }},
        });
        world.write(&self.config_files(world)[0], config.to_string());
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        vec![world.home().join(format!(".config/{0}/{0}.json", T::NAME))]
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("lab/lab-two", "lab-two")
    }

    fn other_effort(&self) -> &'static str {
        "high"
    }

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }
}

fn variable(vendor: &dyn Vendor, name: &str) -> String {
    format!("{}_{name}", vendor.name().to_ascii_uppercase())
}

/// Makes the tests `opencode::SCENARIO` and `kilo::SCENARIO` of each function, which takes the vendor.
macro_rules! on_both {
    ($($(#[$attribute:meta])* $scenario:ident,)+) => {
        mod opencode {
            $(#[test] $(#[$attribute])* fn $scenario() { super::$scenario(&super::super::OpenCode); })+
        }
        mod kilo {
            $(#[test] $(#[$attribute])* fn $scenario() { super::$scenario(&super::super::Kilo); })+
        }
    };
}
use on_both;
