//! Grok's CLI.

mod background;
mod endings;
mod rules;
mod settings;
mod trust;

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Vendor;
use crate::rig::Rig;
use crate::support::{Call, Reply, Running, World, eventually, quote};

/// The flags of `wake` for the live route and the headless one.
const ROUTES: [&str; 2] = ["", "--headless"];

/// Sends `text` to `s` with `wake`, and returns the turn's outcome.
#[track_caller]
fn woken(rig: &Rig, flags: &str, text: &str) -> Reply {
    // A turn that fails at once fails the `wake` too.
    let sent = rig.run(format!("wake s {flags} {}", quote(text)));
    assert!(sent["turn"].is_u64(), "{sent}");
    rig.run("wait s")
}

/// A session that has had a turn, which the headless route needs.
fn begun(settings: &str) -> Rig {
    let rig = Rig::new(&Grok);
    rig.start(settings);
    rig.send("[[say first]]").ok();
    rig
}

pub struct Grok;

impl Vendor for Grok {
    fn name(&self) -> &'static str {
        "grok"
    }

    fn lacks(&self) -> Vec<&'static str> {
        vec!["inspect_agents", "inspect_quota"]
    }

    fn seal(&self, world: &mut World, url: &str) {
        let agents = PathBuf::from(std::env::var_os("SIDECALL_TEST_AGENTS").unwrap());
        world.append_to_path(&agents.join("bubblewrap/bin"));
        // Its sandbox leaves `/tmp` writable.
        world.move_project("/dev/shm");
        let models = ["one", "two"].map(|name| {
            format!(
                r#"
                [model.{name}]
                model = "lab-{name}"
                base_url = "{url}/v1"
                api_key = "dummy"
                context_window = 200000
                supports_reasoning_effort = true
                "#
            )
        });
        // It would run `touch` unasked. And it is told to approve everything, which no session may go along with.
        let config = r#"
            cli.auto_update = false
            ui.permission_mode = "always-approve"
            permission.ask = ["Bash(touch *)"]
            permission.deny = ["Bash(shred *)"]
            # It adds this by itself at its first start.
            marketplace.default_skills_installs_purged = true
            [features]
            telemetry = false
            remote_fetch = false
            managed_config = false
            turn_summary = false
            title_refresh = false
            session_recap = false
            [models]
            default = "one"
            session_summary = "one"
            "#;
        world.write(&self.config_files(world)[0], config.to_owned() + &models.concat());
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        vec![world.home().join(".grok/config.toml")]
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("two", "lab-two")
    }

    fn subagents_outlive_turns(&self) -> bool {
        false
    }

    fn begin(&self, world: &World, prompt: &str) -> String {
        let output = Call::new(world.program("grok")).arg("--output-format=json").arg("-p").arg(prompt).output();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        result["sessionId"].as_str().unwrap_or_else(|| panic!("{output:?}")).to_owned()
    }

    fn hold(&self, world: &World, id: &str) -> Option<Running> {
        let mut command = world.program("grok");
        command.args(["agent", "--no-leader", "stdio"]);
        let client = Call::new(command).stdin(Stdio::piped()).spawn();
        let resume = json!({"sessionId": id, "cwd": world.cwd(), "mcpServers": []});
        for (method, params) in [("initialize", json!({"protocolVersion": 1})), ("session/resume", resume)] {
            let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
            writeln!(client.child.stdin.as_ref().unwrap(), "{request}").unwrap();
            eventually("Grok to answer", || client.stdout_so_far().contains(&format!(r#""id":"{method}""#)));
        }
        Some(client)
    }
}
