//! Permission requests of subagents and of Kimi's own turns. Nothing on the wire says what they would do, so each
//! is held until a journal does. One that no journal explains can only be denied.

use serde_json::{Value, json};

use super::tools::kind_of;
use crate::agents::acp::Permission;
use crate::agents::shared::json::string;

/// The start of the one sentence that a request has for its content.
pub const REQUEST_PREFIX: &str = "Requesting approval to ";

#[derive(Default)]
pub struct PendingPermissions {
    held: Vec<Permission>,
    /// The journals' records of requests that are still open.
    open: Vec<Value>,
}

impl PendingPermissions {
    pub fn hold(&mut self, permission: Permission) {
        self.held.push(permission);
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Takes in a record of any agent's journal.
    pub fn note(&mut self, record: &Value) {
        match string(&record["type"]) {
            kind @ ("interaction.request" | "interaction.resolved") => {
                self.open.retain(|open| open["id"] != record["id"]);
                self.open.extend((kind == "interaction.request").then(|| record["request"].clone()));
            }
            "subagent.completed" | "subagent.failed" | "subagent.cancelled" => {
                self.open.retain(|open| open["agentId"] != record["subagentId"]);
            }
            _ => {}
        }
    }

    /// Returns the held permissions whose input Kimi's journal has shown by now. With `all`, it returns the rest too.
    pub fn release(&mut self, all: bool) -> Vec<Permission> {
        let mut released = Vec::new();
        for mut permission in std::mem::take(&mut self.held) {
            let call = &mut permission.call;
            let mut fitting = self.open.iter().filter(|open| {
                let [id, action] = ["toolCallId", "action"].map(|member| string(&open[member]));
                call.id == format!("{}:{id}", open["turnId"])
                    && call.texts.contains(&format!("{REQUEST_PREFIX}{action}"))
            });
            match (fitting.next(), fitting.next()) {
                (Some(request), None) => call.input = input(&request["display"]),
                _ if all => {}
                _ => {
                    self.held.push(permission);
                    continue;
                }
            }
            call.kind = kind_of(&call.name).to_owned();
            released.push(permission);
        }
        released
    }
}

/// A call's input, from how Kimi would display it.
fn input(display: &Value) -> Value {
    match (string(&display["kind"]), string(&display["operation"])) {
        ("command", _) => json!({"command": display["command"], "cwd": display["cwd"]}),
        ("file_io", "write") => json!({"path": display["path"], "content": display["content"]}),
        ("file_io", "edit") | ("diff", _) => {
            json!({"path": display["path"], "old_string": display["before"], "new_string": display["after"]})
        }
        ("generic", _) => display["detail"].clone(),
        _ => display.clone(),
    }
}
