//! Kimi Code.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Vendor;
use crate::rig::{LINGER, Rig};
use crate::support::{Call, Running, World, lab};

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

    fn headless_has_tools_after_live(&self) -> bool {
        false
    }

    fn headless_flags(&self) -> &'static str {
        "--on-approval allow"
    }
}

/// `kimi -p` stores its approval of everything in the conversation, and a resume does not mention it.
#[test]
fn a_stored_approval_of_everything_does_not_apply() {
    let rig = &Rig::new(&Kimi);
    let id = Kimi.begin(rig, "[[say foreign]]");
    rig.ok(format!("resume s --provider kimi --native-id {id} --assume-free")).has(json!({"resume_command": null}));
    rig.send("[[run touch unasked]]").fails(10, "waiting");
}

#[test]
fn what_the_wire_leaves_out_of_a_request_is_shown_whole() {
    let rig = &Rig::new(&Kimi);
    rig.start("");
    let command = format!("echo {}; touch hidden", "word".repeat(30));
    for script in [format!("[[run {command}]]"), format!("[[delegate [[run {command}]]]]")] {
        let asked = rig.send(script).fails(10, "waiting");
        assert!(asked.str("requests/0/preview").ends_with(&command), "{asked}");
        rig.ok(format!("approve s {} --deny", asked.request()));
    }
}

/// A task's description is quoted to the model when it ends, so a directive there scripts the hidden turn.
#[test]
fn a_hidden_turn_holds_up_the_queue_and_can_be_cancelled() {
    let rig = &Rig::new(&Kimi);
    rig.start("--on-approval allow");
    let task = json!({"command": LINGER, "run_in_background": true, "description": "[[hang]]"});
    rig.send(format!("[[tool Bash {task}]] [[say started]]")).ok();
    rig.release_tool();
    rig.await_event("a turn of Kimi's own", |event| event["type"] == "began");
    rig.ok("prompt s --no-wait '[[say next]]'").has(json!({"status": "queued", "blocked_by": 2}));
    rig.ok("cancel s").has(json!({"turn": 2, "forced": false}));
    rig.ok("wait s").has(json!({"text": "next"}));
}

#[test]
fn a_fork_has_the_mcp_servers() {
    let rig = &Rig::new(&Kimi);
    rig.write("servers.json", json!({"mcpServers": {"near": {"command": lab(), "args": ["mcp"]}}}).to_string());
    rig.start("--mcp-config servers.json --on-approval allow");
    rig.send("[[say shared]]").ok();
    assert!(rig.ok("launch copy --fork s '[[mcp near]]'").str("text").contains("pong"));
}
