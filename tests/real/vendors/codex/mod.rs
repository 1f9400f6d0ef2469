//! Codex.

mod endings;
mod limits;
mod own;
mod script;
mod trust;

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Vendor;
use crate::support::{Call, Running, World, eventually};

pub struct Codex;

/// A directive that runs `command` without asking to leave the sandbox, as `[[run]]` would.
pub fn sandboxed(command: &str) -> String {
    format!("[[tool exec_command {}]]", json!({"cmd": command}))
}

impl Vendor for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn lacks(&self) -> Vec<&'static str> {
        vec!["rewind_files", "inspect_agents"]
    }

    fn seal(&self, world: &mut World, url: &str) {
        world.set_env("LAB_KEY", "dummy");
        let config = format!(
            r#"model = "stand-in"
model_provider = "lab"
check_for_update_on_startup = false

[model_providers.lab]
name = "lab"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "LAB_KEY"

# Its sandbox can leave an empty .git in each writable root, and one in /tmp would change what other agents ask.
[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
"#
        );
        world.write(world.home().join(".codex/config.toml"), config);
    }

    fn api(&self) -> &'static str {
        "responses"
    }

    fn config_files(&self, world: &World) -> Vec<PathBuf> {
        ["config.toml", "rules/default.rules"].map(|name| world.home().join(".codex").join(name)).into()
    }

    fn other_model(&self) -> (&'static str, &'static str) {
        ("gpt-5.5", "gpt-5.5")
    }

    fn checks_models(&self) -> bool {
        false
    }

    fn proposes_plan(&self, plan: &str) -> String {
        format!("[[say <proposed_plan>\n{plan}\n</proposed_plan>]]")
    }

    fn shows_own_turns(&self) -> bool {
        false
    }

    fn subagents_outlive_turns(&self) -> bool {
        false
    }

    fn begin(&self, world: &World, prompt: &str) -> String {
        let mut command = world.program("codex");
        command.args(["exec", "--json", "--skip-git-repo-check", "-"]);
        let output = Call::new(command).input(prompt).output();
        let first = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten().next();
        first.unwrap_or_default()["thread_id"].as_str().unwrap_or_else(|| panic!("{output:?}")).to_owned()
    }

    fn hold(&self, world: &World, id: &str) -> Option<Running> {
        let mut client = Call::new(world.program("codex")).arg("app-server").stdin(Stdio::piped()).spawn();
        let hello =
            json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "editor", "version": "1"}}});
        let resume = json!({"id": 2, "method": "thread/resume", "params": {"threadId": id}});
        writeln!(client.child.stdin.as_mut().unwrap(), "{hello}\n{resume}").unwrap();
        eventually("Codex to open the thread", || client.stdout_so_far().contains(r#"{"id":2,"result""#));
        Some(client)
    }
}
