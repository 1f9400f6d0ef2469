//! Permission requests of subagents and of Kimi's own turns. Nothing on the wire says what they would do, so each
//! is held until a journal does. One that no journal explains can only be denied.

use serde_json::{Value, json};

use super::kind_of;
use crate::agents::Outbox;
use crate::agents::acp::link::Link;
use crate::agents::acp::permission::Permission;
use crate::agents::json::word;

/// The start of the one sentence that a request has for its content.
pub const SENTENCE: &str = "Requesting approval to ";

#[derive(Default)]
pub struct Blind {
    held: Vec<Permission>,
    /// The journals' records of requests that are still open.
    open: Vec<Value>,
}

impl Blind {
    pub fn hold(&mut self, permission: Permission) {
        self.held.push(permission);
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Takes in a record of any agent's journal.
    pub fn note(&mut self, record: &Value) {
        match word(&record["type"]) {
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

    /// Asks about those that are explained by now, or with `all` about every one.
    pub fn release<C>(&mut self, all: bool, link: &mut Link<C>, out: &mut Outbox) {
        for mut permission in std::mem::take(&mut self.held) {
            let call = &mut permission.call;
            let mut fitting = self.open.iter().filter(|open| {
                let [id, action] = ["toolCallId", "action"].map(|member| word(&open[member]));
                call.id == format!("{}:{id}", open["turnId"]) && call.texts.contains(&format!("{SENTENCE}{action}"))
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
            permission.ask(link, out);
        }
    }
}

/// A call's input, from how Kimi would display it.
fn input(display: &Value) -> Value {
    match (word(&display["kind"]), word(&display["operation"])) {
        ("command", _) => json!({"command": display["command"], "cwd": display["cwd"]}),
        ("file_io", "write") => json!({"path": display["path"], "content": display["content"]}),
        ("file_io", "edit") | ("diff", _) => {
            json!({"path": display["path"], "old_string": display["before"], "new_string": display["after"]})
        }
        ("generic", _) => display["detail"].clone(),
        _ => display.clone(),
    }
}
