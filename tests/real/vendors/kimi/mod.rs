//! Kimi Code.

mod delegation;
mod endings;
mod own;
mod project;

use std::path::PathBuf;

use serde_json::Value;

use super::Vendor;
use crate::rig::{Rig, mentions};
use crate::support::{Call, Reply, World};

pub struct Kimi;

impl Vendor for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn lacks(&self) -> Vec<&'static str> {
        vec![
            "steer",
            "rewind_files",
            "rewind_conversation",
            "sandbox",
            "instructions",
            "tasks",
            "inspect_agents",
            "inspect_account",
            "inspect_quota",
        ]
    }

    fn seal(&self, world: &mut World, url: &str) {
        // It writes unasked in a git work tree, and a stray `/tmp/.git` makes all of `/tmp` one.
        world.move_project("/dev/shm");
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

    fn adoption_flags(&self) -> &'static str {
        "--assume-free"
    }

    fn subagents_outlive_turns(&self) -> bool {
        false
    }

    fn lists_tasks(&self) -> bool {
        true
    }

    fn headless_has_tools_after_live(&self) -> bool {
        false
    }

    fn headless_flags(&self) -> &'static str {
        "--on-approval allow"
    }
}

/// The two ways to send a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Live,
    Headless,
}

impl Route {
    /// Runs `scenario` once on each route, with a session `s` that allows everything.
    fn each(scenario: impl Fn(&Rig, Self)) {
        for route in [Self::Live, Self::Headless] {
            let rig = &Rig::new(&Kimi);
            route.start(rig);
            scenario(rig, route);
        }
    }

    /// A conversation that was once opened over ACP has few tools when headless, so that one is begun by Kimi itself.
    fn start(self, rig: &Rig) {
        match self {
            Self::Live => drop(rig.start("--on-approval allow")),
            Self::Headless => drop(rig.write(rig.root().join("id"), Kimi.begin(rig, "[[say begun]]"))),
        }
    }

    #[track_caller]
    fn send(self, rig: &Rig, text: impl AsRef<str>) -> Reply {
        if self == Self::Live {
            return rig.send(text);
        }
        rig.call(headless_wake(rig)).arg("--").arg(text.as_ref()).run();
        rig.run("wait s")
    }
}

fn headless_wake(rig: &Rig) -> String {
    let id = rig.read(rig.root().join("id")).unwrap();
    format!("wake s --headless --provider kimi --native-id {id} --assume-free --on-approval allow")
}

/// Whether one of the reply's warnings holds `words`.
fn warns(reply: &Reply, words: &str) -> bool {
    mentions(&reply["warnings"], words)
}
