//! Holds every tool call back for the deny rules. Codex does not ask about what stays inside its sandbox or what the
//! user's own rules allow, and making it ask would lift the sandbox from each call that is accepted.
//!
//! So this process alone gets a `PreToolUse` hook. A hook cannot ask the client, so it leaves the call in a file and
//! waits for a verdict in another. Codex's own file calls read and write the two.

mod actions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Alarm, AppServer, Purpose};
use crate::agents::Outbox;
use crate::agents::json::{list, word};
use crate::model::{Action, AgentEvent, Kind, Verdict};

const SCRIPT: &str = include_str!("hook.sh");
const SCRIPT_NAME: &str = "screen.sh";
/// A hook that gets no verdict in this time blocks its call.
const HOOK_TIMEOUT_SECONDS: u32 = 60;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Screen {
    folder: PathBuf,
    /// The thread of each hook that is running, by the id of its run.
    running: BTreeMap<String, String>,
    /// The files whose calls have been taken up.
    seen: BTreeSet<String>,
    /// By handle: the call's file, and what else of the call is still to be screened.
    held: BTreeMap<String, (String, Vec<Action>)>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    List,
    Read(String),
    /// The hook has an MCP tool's name only as the model spells it.
    NameTool(String, Value),
}

impl Screen {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), running: BTreeMap::new(), seen: BTreeSet::new(), held: BTreeMap::new() }
    }

    pub fn script(&self) -> (PathBuf, Vec<u8>) {
        (self.folder.join(SCRIPT_NAME), SCRIPT.into())
    }

    /// The value of `hooks.PreToolUse`. Codex runs it beside the user's own hooks.
    pub fn hook(&self) -> String {
        let command = Value::from(self.command());
        format!(
            r#"[{{hooks=[{{type="command",command={command},onFailure="block",timeout={HOOK_TIMEOUT_SECONDS}}}]}}]"#
        )
    }

    /// The value of `hooks.state` that makes Codex trust our hook and no other. `None` if Codex would not run it.
    pub fn trust(&self, listed: &Value) -> Option<Value> {
        let mut hooks = list(&listed["data"]).iter().flat_map(|folder| list(&folder["hooks"]));
        let ours = hooks.find(|hook| hook["source"] == "sessionFlags" && hook["command"] == self.command())?;
        Some(json!({ours["key"].as_str()?: {"enabled": true, "trusted_hash": ours["currentHash"]}}))
    }

    /// An interrupted hook is not reported as completed.
    pub fn thread_rested(&mut self, thread: &str) {
        self.running.retain(|_, of| of != thread);
    }

    fn command(&self) -> String {
        format!("/bin/sh {}", shell_words::quote(&self.folder.join(SCRIPT_NAME).to_string_lossy()))
    }

    fn path(&self, call: &str, extension: &str) -> String {
        format!("{}/{call}.{extension}", self.folder.display())
    }
}

impl AppServer {
    pub(super) fn hook_notified(&mut self, has_started: bool, params: &Value, out: &mut Outbox) {
        let run = &params["run"];
        let is_ours = run["source"] == "sessionFlags" && run["eventName"] == "preToolUse";
        let Some(screen) = self.screen.as_mut().filter(|_| is_ours) else { return };
        if has_started {
            screen.running.insert(word(&run["id"]).to_owned(), word(&params["threadId"]).to_owned());
            self.set_alarm(Alarm::Screen, POLL_INTERVAL, out);
        } else {
            screen.running.remove(word(&run["id"]));
        }
    }

    pub(super) fn poll_screen(&mut self, out: &mut Outbox) {
        if let Some(screen) = self.screen.as_ref().filter(|screen| !screen.running.is_empty()) {
            self.rpc.request(
                "fs/readDirectory",
                json!({"path": screen.folder.to_str()}),
                Purpose::Screen(Step::List),
                out,
            );
            self.set_alarm(Alarm::Screen, POLL_INTERVAL, out);
        }
    }

    /// `result` is null if the call failed.
    pub(super) fn screen_step(&mut self, step: Step, result: &Value, out: &mut Outbox) {
        let Some(screen) = &mut self.screen else { return };
        match step {
            Step::List => {
                let names = list(&result["entries"]).iter().map(|entry| word(&entry["fileName"]));
                for name in names.filter_map(|name| name.strip_suffix(".json")).filter(|name| name.starts_with("call-"))
                {
                    if screen.seen.insert(name.to_owned()) {
                        let params = json!({"path": screen.path(name, "json")});
                        self.rpc.request("fs/readFile", params, Purpose::Screen(Step::Read(name.to_owned())), out);
                    }
                }
            }
            Step::Read(file) => {
                let bytes = STANDARD.decode(word(&result["dataBase64"])).unwrap_or_default();
                match serde_json::from_slice::<Value>(&bytes) {
                    Ok(call) if actions::is_mcp(&call) && self.tuning.denied_kinds.contains(&Kind::Mcp) => {
                        let purpose = Purpose::Screen(Step::NameTool(file, call));
                        self.call("mcpServerStatus/list", json!({"detail": "toolsAndAuthOnly"}), purpose, out);
                    }
                    Ok(call) => self.screen_next(file, actions::of(&call, &[], &self.cwd), out),
                    Err(_) => self.release(&file, "Denied: the call could not be checked against the deny rules", out),
                }
            }
            Step::NameTool(file, call) => {
                self.screen_next(file, actions::of(&call, list(&result["data"]), &self.cwd), out)
            }
        }
    }

    /// Does nothing if the handle is a request's.
    pub(super) fn screened(&mut self, handle: &str, verdict: &Verdict, out: &mut Outbox) {
        let Some((file, rest)) = self.screen.as_mut().and_then(|screen| screen.held.remove(handle)) else { return };
        match verdict {
            Verdict::Allow => self.screen_next(file, rest, out),
            Verdict::Deny { reason } => self.release(&file, &format!("Denied: {reason}"), out),
            Verdict::Answer { .. } | Verdict::Dismiss => self.release(&file, "Denied", out),
        }
    }

    fn screen_next(&mut self, file: String, mut actions: Vec<Action>, out: &mut Outbox) {
        actions.retain(|action| self.tuning.denied_kinds.contains(&action.kind));
        let Some(action) = actions.pop() else { return self.release(&file, "allow", out) };
        let handle = self.next_serial().to_string();
        if let Some(screen) = &mut self.screen {
            screen.held.insert(handle.clone(), (file, actions));
            out.emit(AgentEvent::Screen { handle, action });
        }
    }

    fn release(&mut self, file: &str, verdict: &str, out: &mut Outbox) {
        if let Some(screen) = &self.screen {
            let params = json!({"path": screen.path(file, "verdict"), "dataBase64": STANDARD.encode(verdict)});
            self.rpc.request("fs/writeFile", params, Purpose::Nothing, out);
        }
    }
}
