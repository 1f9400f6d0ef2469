//! Grok's CLI.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Vendor;
use crate::rig::{Rig, mentions};
use crate::support::{Call, Running, World, eventually};

pub struct Grok;

impl Vendor for Grok {
    fn name(&self) -> &'static str {
        "grok"
    }

    fn lacks(&self) -> &'static [&'static str] {
        &["inspect_agents"]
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

#[test]
fn instructions_outlast_a_change_of_model_and_a_resume() {
    let rig = &Rig::new(&Grok);
    rig.start("--model two --instructions 'Speak like a PIRATE'");
    for (line, model) in [("status s", "lab-two"), ("close s --keep", "lab-two"), ("set s --model one", "lab-one")] {
        rig.ok(line);
        rig.send("hello").ok();
        let request = rig.last_request();
        assert_eq!(request["system"].as_str().unwrap().matches("PIRATE").count(), 1, "after {line}");
        assert_eq!(request["model"], model);
    }
    rig.ok("prompt s --instructions '' hello");
    assert!(!mentions(&rig.last_request(), "PIRATE"));
}

#[test]
fn an_adopted_conversation_keeps_its_sandbox() {
    let rig = &Rig::new(&Grok);
    let confined = rig.start("--sandbox read-only");
    rig.send("hello").ok();
    rig.ok("rm s --force");
    rig.ok(format!("resume s --provider grok --native-id {} --on-approval allow", confined.str("native_id")));
    assert!(rig.answer("[[run touch escaped]]").contains("Permission denied") && !rig.path("escaped").exists());
}

#[test]
fn a_long_prompt_reaches_the_model_whole_by_both_routes() {
    let rig = &Rig::new(&Grok);
    let long = "word ".repeat(40_000) + "end";
    rig.write("long.txt", &long);
    rig.start("");
    for route in ["", "--headless"] {
        rig.ok(format!("wake s {route} --file long.txt"));
        rig.ok("wait s");
        assert!(mentions(rig.last_request()["user_texts"].as_array().unwrap().last().unwrap(), &long), "{route}");
    }
}

#[test]
fn what_it_refuses_by_itself_is_listed_as_denied() {
    let rig = &Rig::new(&Grok);
    rig.start("");
    let denied = |command: &str| json!({"denied": [{"by": "agent", "kind": "shell", "preview": command}]});
    rig.send("[[run shred x]]").ok().has(denied("shred x"));
    rig.ok("wake s --headless '[[run touch x]]'");
    rig.run("wait s").fails(1, "denied").has(denied("touch x"));
}
