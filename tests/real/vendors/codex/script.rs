//! What the tests of Codex share: directives for its model, the two routes, and additions to its configuration.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Codex;
use crate::rig::Rig;
use crate::support::{Call, Reply, await_some, quote};

/// Codex's default model. It is offered other tools than a model that Codex does not know.
pub const DEFAULT_MODEL: &str = "gpt-6.3-astra";
/// The flags of `wake` for a live agent, and for a headless turn.
pub const ROUTES: [&str; 2] = ["", "--headless"];

pub fn directive(verb: &str, argument: Value) -> String {
    format!("[[{verb} {}]]", argument.to_string().replace("]]", "] ]"))
}

pub fn tool(name: &str, input: Value) -> String {
    directive(&format!("tool {name}"), input)
}

/// A command that does not ask to leave the sandbox.
pub fn confined(command: &str) -> String {
    tool("exec_command", json!({"cmd": command}))
}

/// A session whose conversation has begun, which the headless route needs.
pub fn begun(settings: &str) -> Rig {
    let rig = Rig::new(&Codex);
    begin(&rig, settings);
    rig
}

pub fn begin(rig: &Rig, settings: &str) {
    rig.start(settings);
    rig.send("[[say first]]").ok();
}

/// The outcome of `script`.
pub fn woken(rig: &Rig, flags: &str, script: &str) -> Reply {
    rig.run(format!("wake s {flags} {}", quote(script)));
    rig.run("wait s")
}

pub fn warns(reply: &Reply, words: &str) -> bool {
    crate::rig::mentions(&reply["warnings"], words)
}

/// Changes the user's `config.toml` for the length of a test, and then checks that nothing else has changed it.
pub struct Config<'a> {
    rig: &'a Rig,
    path: PathBuf,
    original: String,
    current: String,
}

impl<'a> Config<'a> {
    pub fn of(rig: &'a Rig) -> Self {
        let path = rig.home().join(".codex/config.toml");
        let original = rig.read(&path).unwrap();
        Self { rig, path, current: original.clone(), original }
    }

    pub fn edit(&mut self, change: impl FnOnce(&str) -> String) {
        self.current = change(&self.current);
        self.rig.write(&self.path, &self.current);
    }

    pub fn append(&mut self, table: String) {
        self.edit(|config| format!("{config}\n{table}\n"));
    }

    /// Codex runs no hook that its user has not reviewed.
    pub fn trust_hooks(&mut self) {
        let mut server = Call::new(self.rig.program("codex")).arg("app-server").stdin(Stdio::piped()).spawn();
        let hello =
            json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}});
        let list = json!({"id": 2, "method": "hooks/list", "params": {}});
        writeln!(server.child.stdin.as_mut().unwrap(), "{hello}\n{list}").unwrap();
        let listed = await_some("the list of hooks", || {
            let output = server.stdout_so_far();
            output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).find(|frame| frame["id"] == 2)
        });
        drop(server.child.stdin.take());
        server.output();
        for hook in listed["result"]["data"][0]["hooks"].as_array().unwrap() {
            self.append(format!("[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"]));
        }
    }
}

impl Drop for Config<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.rig.read(&self.path).as_ref(), Some(&self.current));
            self.rig.write(&self.path, &self.original);
        }
    }
}

/// The content of a `hooks.json`.
pub fn hook(event: &str, command: &str) -> String {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}).to_string()
}
