//! A world in which one vendor's real binary talks to the scripted model.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use serde_json::Value;
use sidecall::testing::{Capability, Utc};

use crate::support::{Reply, Server, World, await_some, eventually, quote};
use crate::vendors::Vendor;

/// A command that needs an approval, and then runs until [`Rig::release_tool`].
pub const LINGER: &str = "sh ./linger.sh";

/// The folder in which the scripted model looks for limits.
const LIMITS: &str = "limits";

/// The session is called `s`. When the rig is dropped, the test fails if the user's own configuration has changed.
pub struct Rig {
    pub vendor: &'static dyn Vendor,
    world: World,
    config: Vec<(PathBuf, Option<String>)>,
    model: Server,
}

impl Rig {
    pub fn new(vendor: &'static dyn Vendor) -> Self {
        Self::prepared(vendor, |_| ())
    }

    /// As [`Self::new`]. What `prepare` writes counts as the user's own configuration.
    pub fn prepared(vendor: &'static dyn Vendor, prepare: impl FnOnce(&mut World)) -> Self {
        let mut world = world_with_agents();
        let model = Server::start(&["model", "--limits", world.root().join(LIMITS).to_str().unwrap()]);
        fs::create_dir(world.root().join(LIMITS)).unwrap();
        vendor.seal(&mut world, &model.url);
        vendor.partner().seal(&mut world, &model.url);
        prepare(&mut world);
        world.write("linger.sh", "echo $$ >pid; mv pid lingering\nuntil [ -e released ]; do sleep 0.05; done\n");
        let config = vendor.config_files(&world).into_iter().map(|file| (file.clone(), world.read(file))).collect();
        Self { vendor, world, config, model }
    }

    /// As [`Self::new`], with the vendor and its partner on a plan, whose limit [`Self::limit_for`] brings on.
    pub fn subscribed(vendor: &'static dyn Vendor) -> Self {
        let mut rig = Self::new(vendor);
        vendor.subscribe(&mut rig.world);
        vendor.partner().subscribe(&mut rig.world);
        rig
    }

    /// The model refuses `vendor` while this file holds a Unix time that is still to come.
    pub fn limit_file(&self, vendor: &dyn Vendor) -> PathBuf {
        self.root().join(LIMITS).join(vendor.api())
    }

    /// Puts `vendor` at its plan's limit for the next `seconds`, and returns the reset time. Zero lifts the limit.
    pub fn limit_for(&self, vendor: &dyn Vendor, seconds: u64) -> Utc {
        let reset = UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds;
        self.write(self.limit_file(vendor), reset.to_string());
        Utc::from_seconds(reset)
    }

    /// Keeps `vendor` at its plan's limit until that is lifted, while each refusal names a reset a few seconds ahead.
    /// So a pause is short, and yet a slow test cannot miss it.
    pub fn limit_until_lifted(&self, vendor: &dyn Vendor) {
        self.write(self.limit_file(vendor), "+5");
    }

    pub fn can(&self, capability: &str) -> bool {
        assert!(Capability::WORDS.contains(&capability), "there is no capability {capability}");
        !self.vendor.lacks().contains(&capability)
    }

    /// Whether the vendor claims `capability`. If it does not, `line` must be refused as unsupported.
    #[track_caller]
    pub fn claims(&self, capability: &str, line: impl AsRef<str>) -> bool {
        if !self.can(capability) {
            self.run(line).fails(5, "unsupported");
        }
        self.can(capability)
    }

    /// The flags that choose the agent.
    pub fn provider(&self) -> String {
        self.vendor.flags()
    }

    #[track_caller]
    pub fn start(&self, settings: &str) -> Reply {
        self.ok(format!("launch s {} {settings}", self.provider()))
    }

    /// Sends `text` to `s`, and waits as `prompt` does.
    #[track_caller]
    pub fn send(&self, text: impl AsRef<str>) -> Reply {
        self.prompt("s", text.as_ref())
    }

    /// The answer of a turn that must complete.
    #[track_caller]
    pub fn answer(&self, text: impl AsRef<str>) -> String {
        self.send(text).ok().str("text").to_owned()
    }

    /// Checks what the model still sees of session `name`: each `[[say WORD]]` of `seen` once, and none of `unseen`.
    #[track_caller]
    pub fn remembers(&self, name: &str, seen: &[&str], unseen: &[&str]) -> Reply {
        let reply = self.prompt(name, "[[recall]]").ok();
        for (words, times) in [(seen, 1), (unseen, 0)] {
            for word in words {
                assert_eq!(reply.str("text").matches(&format!("[[say {word}]]")).count(), times, "{word} in {reply}");
            }
        }
        reply
    }

    #[track_caller]
    pub fn sleep(&self) {
        self.ok("close s --keep");
        self.await_state("s", "asleep");
    }

    /// The requests that the model got, but for titles, summaries and probes.
    pub fn requests(&self) -> Vec<Value> {
        self.model.log().into_iter().filter(|request| request["side"] == false).collect()
    }

    /// The most copies of `text` that the prompts of any one request have held.
    pub fn most_copies(&self, text: &str) -> usize {
        let copies = |request: &Value| {
            let prompts = request["user_texts"].as_array().into_iter().flatten().filter_map(Value::as_str);
            prompts.map(|prompt| prompt.matches(text).count()).sum()
        };
        self.requests().iter().map(copies).max().unwrap_or(0)
    }

    pub fn side_requests(&self) -> Vec<Value> {
        self.model.log().into_iter().filter(|request| request["side"] == true).collect()
    }

    #[track_caller]
    pub fn last_request(&self) -> Value {
        self.requests().pop().expect("a request to the model")
    }

    /// Starts a turn that runs [`LINGER`] and then plays `script`, and returns once the tool is at work.
    #[track_caller]
    pub fn begin_tool(&self, script: &str) {
        self.ok(format!("prompt s --no-wait --on-approval allow {}", quote(format!("[[run {LINGER}]] {script}"))));
        self.await_tool();
    }

    #[track_caller]
    pub fn await_tool(&self) {
        eventually("the tool to start", || self.path("lingering").exists());
        assert!(self.tool_runs());
    }

    /// By its command line, because a sandbox has pids of its own.
    pub fn tool_runs(&self) -> bool {
        self.processes().iter().any(|(_, command)| command.trim_end() == LINGER)
    }

    pub fn release_tool(&self) {
        self.write("released", "");
    }

    /// A directive that keeps the model silent until [`Self::open_gate`].
    pub fn gate(&self) -> String {
        format!("[[gate {}]]", self.root().join("gate").display())
    }

    pub fn open_gate(&self) {
        self.write(self.root().join("gate"), "");
    }

    /// The first event of `s` that passes `holds`.
    #[track_caller]
    pub fn await_event(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        await_some(what, || self.events("s").into_iter().find(&holds))
    }

    /// All that sidecall has stored.
    pub fn stored(&self) -> String {
        let (mut text, mut paths) = (String::new(), vec![self.state()]);
        while let Some(path) = paths.pop() {
            paths.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            text += &String::from_utf8_lossy(&fs::read(&path).unwrap_or_default());
        }
        text
    }
}

impl Deref for Rig {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        for (file, before) in self.config.iter().filter(|_| !std::thread::panicking()) {
            assert_eq!(&self.read(file), before, "{file:?} was changed");
        }
    }
}

/// A world with the installed agents, and their Node, on its PATH.
pub fn world_with_agents() -> World {
    let agents = std::env::var_os("SIDECALL_TEST_AGENTS").map(PathBuf::from);
    let agents = agents.expect("SIDECALL_TEST_AGENTS is not set: run tests/real-agents.sh");
    let mut world = World::new();
    let path = [agents.join("node_modules/.bin"), agents.join("node/bin"), "/usr/bin".into(), "/bin".into()];
    world.set_env("PATH", std::env::join_paths(path).unwrap());
    world.set_env("SHELL", "/bin/bash");
    world.set_env("LANG", "C.UTF-8");
    world
}

/// Whether `text` is anywhere in `value`.
pub fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(own) => own.contains(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, text)),
        _ => false,
    }
}
