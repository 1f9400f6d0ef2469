//! The nearest peer, with one session on the instant agent in a world of its own.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::calls::instant_agent;
use crate::rig::world_with_agents;
use crate::support::World;
use crate::timing::Timed;

const STATUS: [&str; 3] = ["--format", "json", "status"];

pub struct Acpx(World);

impl Acpx {
    /// Returns with its session warm.
    pub fn start() -> Self {
        let acpx = Self(world_with_agents());
        acpx.run(&["sessions", "new"]);
        acpx.prompt("first");
        acpx
    }

    pub fn prompt(&self, text: &str) -> Duration {
        self.run(&["--format", "quiet", "prompt", text]).says(text)
    }

    pub fn status(&self) -> Duration {
        self.run(&STATUS).check(|status| status["status"] == "alive")
    }

    /// The process that holds the session.
    pub fn owner(&self) -> u32 {
        let status: Value = serde_json::from_str(&self.run(&STATUS).stdout).unwrap();
        status["pid"].as_u64().unwrap().try_into().unwrap()
    }

    fn run(&self, args: &[&str]) -> Timed {
        Timed::run(self.command().args(args))
    }

    fn command(&self) -> Command {
        let mut command = self.0.program("acpx");
        command.arg("--agent").arg(instant_agent());
        command
    }
}

impl Drop for Acpx {
    fn drop(&mut self) {
        let _ = self.command().args(["sessions", "close"]).output();
        // It keeps its sockets in a folder of /tmp that is named after its home.
        let digest = Sha256::digest(self.0.home().as_os_str().as_encoded_bytes());
        let name: String = digest[..5].iter().map(|byte| format!("{byte:02x}")).collect();
        let _ = std::fs::remove_dir(format!("/tmp/acpx-{name}"));
    }
}
