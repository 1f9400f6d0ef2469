//! Owns the calls that our hook holds back: fetches each, has the session screen it, and writes the verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::actions;
use super::hook::Hook;
use crate::agents::shared::json::{list, string};
use crate::agents::vendors::codex::app_server::connection::{Connection, Purpose, ScreenPurpose, TimerKind};
use crate::agents::{LaunchContext, Outbox};
use crate::model::{Action, AgentEvent, Kind, Verdict};
use crate::wire::frames;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Screen {
    hook: Hook,
    cwd: PathBuf,
    /// These cannot change in a running process.
    denied_kinds: BTreeSet<Kind>,
    /// The thread of each hook that is running, by the id of its run.
    running: BTreeMap<String, String>,
    /// The files whose calls have been fetched.
    seen: BTreeSet<String>,
    /// By handle: the call's file, and the other actions of the call that are still to be screened.
    held: BTreeMap<String, (String, Vec<Action>)>,
}

impl Screen {
    pub fn new(hook: Hook, start: &LaunchContext<'_>) -> Self {
        Self {
            hook,
            cwd: start.cwd.to_owned(),
            denied_kinds: start.tuning.denied_kinds.clone(),
            running: BTreeMap::new(),
            seen: BTreeSet::new(),
            held: BTreeMap::new(),
        }
    }

    pub fn hook_started(&mut self, params: &Value, connection: &mut Connection, out: &mut Outbox) {
        if let Some(run) = our_run(params) {
            self.running.insert(run.to_owned(), string(&params["threadId"]).to_owned());
            connection.set_timer(TimerKind::Screen, POLL_INTERVAL, out);
        }
    }

    pub fn hook_completed(&mut self, params: &Value) {
        if let Some(run) = our_run(params) {
            self.running.remove(run);
        }
    }

    /// Codex does not report an interrupted hook as completed.
    pub fn native_turn_ended(&mut self, thread: &str) {
        self.running.retain(|_, hook_thread| hook_thread != thread);
    }

    /// Looks for new calls, for as long as a hook is running.
    pub fn poll(&self, connection: &mut Connection, out: &mut Outbox) {
        if !self.running.is_empty() {
            let params = json!({"path": self.hook.folder().to_str()});
            connection.call("fs/readDirectory", params, Purpose::Screen(ScreenPurpose::ListFiles), out);
            connection.set_timer(TimerKind::Screen, POLL_INTERVAL, out);
        }
    }

    /// `result` is null if the call failed.
    pub fn handle_response(
        &mut self,
        purpose: ScreenPurpose,
        result: &Value,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        match purpose {
            ScreenPurpose::ListFiles => {
                let names = list(&result["entries"]).iter().map(|entry| string(&entry["fileName"]));
                for file in names.filter_map(|name| name.strip_suffix(".json")) {
                    if file.starts_with("call-") && self.seen.insert(file.to_owned()) {
                        let purpose = Purpose::Screen(ScreenPurpose::ReadFile(file.to_owned()));
                        connection.call("fs/readFile", json!({"path": self.hook.path(file, "json")}), purpose, out);
                    }
                }
            }
            ScreenPurpose::ReadFile(file) => {
                let bytes = STANDARD.decode(string(&result["dataBase64"])).unwrap_or_default();
                match frames::value(&bytes) {
                    Some(call) if actions::is_mcp(&call) && self.denied_kinds.contains(&Kind::Mcp) => {
                        connection.list_servers(Purpose::Screen(ScreenPurpose::NameTool(file, call)), out);
                    }
                    Some(call) => self.screen_next(file, actions::of(&call, &[], &self.cwd), connection, out),
                    None => {
                        let verdict = "Denied: the call could not be checked against the deny rules";
                        self.write_verdict(&file, verdict, connection, out);
                    }
                }
            }
            ScreenPurpose::NameTool(file, call) => {
                self.screen_next(file, actions::of(&call, list(&result["data"]), &self.cwd), connection, out);
            }
        }
    }

    /// Does nothing if `handle` is not that of a held call.
    pub fn decide(&mut self, handle: &str, verdict: &Verdict, connection: &mut Connection, out: &mut Outbox) {
        let Some((file, rest)) = self.held.remove(handle) else { return };
        match verdict {
            Verdict::Allow => self.screen_next(file, rest, connection, out),
            Verdict::Deny { reason } => self.write_verdict(&file, &format!("Denied: {reason}"), connection, out),
            Verdict::Answer { .. } | Verdict::Dismiss => self.write_verdict(&file, "Denied", connection, out),
        }
    }

    fn screen_next(&mut self, file: String, mut actions: Vec<Action>, connection: &mut Connection, out: &mut Outbox) {
        actions.retain(|action| self.denied_kinds.contains(&action.kind));
        let Some(action) = actions.pop() else { return self.write_verdict(&file, "allow", connection, out) };
        let handle = connection.next_serial().to_string();
        self.held.insert(handle.clone(), (file, actions));
        out.emit(AgentEvent::Screen { handle, action });
    }

    fn write_verdict(&self, file: &str, verdict: &str, connection: &mut Connection, out: &mut Outbox) {
        let params = json!({"path": self.hook.path(file, "verdict"), "dataBase64": STANDARD.encode(verdict)});
        connection.call("fs/writeFile", params, Purpose::Ignored, out);
    }
}

/// The id of the run, if a hook notification is about our hook.
fn our_run(params: &Value) -> Option<&str> {
    let run = &params["run"];
    (run["source"] == "sessionFlags" && run["eventName"] == "preToolUse").then(|| string(&run["id"]))
}
