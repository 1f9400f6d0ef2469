//! What others can do to a message in Codex's queue, and to its turn.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{deliver, keep_busy};
use crate::person::{Client, Desk};
use crate::rig::mentions;
use crate::support::{Call, await_some};

#[test]
fn a_turn_that_the_person_has_joined_is_not_stopped() {
    let desk = Desk::new(Client::SharedCodex);
    let (person, id) = desk.begin();
    deliver(&desk, &id, "[[slow 600]]");
    person.shows("tick0");
    person.says(&format!("{} [[say mine]]", desk.gate()));
    desk.await_event("a warning", |event| mentions(event, "other messages in the same turn"));
    desk.run("cancel s");
    desk.run("wait s").fails(6, "lost");
    desk.open_gate();
    person.await_answer("mine");
}

#[test]
fn a_message_that_another_program_deletes_is_lost() {
    let desk = Desk::new(Client::Codex);
    let (person, id) = desk.begin();
    keep_busy(&desk, &person);
    deliver(&desk, &id, "[[say ours]]");
    let server = Call::new(desk.program("codex")).arg("app-server").stdin(Stdio::piped()).spawn();
    let call = |method: &str, params: Value| {
        let request = json!({"id": method, "method": method, "params": params});
        writeln!(server.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        await_some(method, || {
            let said = server.stdout_so_far();
            said.lines().flat_map(serde_json::from_str::<Value>).find(|reply| reply["id"] == method)
        })
    };
    call(
        "initialize",
        json!({"clientInfo": {"name": "editor", "version": "1"}, "capabilities": {"experimentalApi": true}}),
    );
    let ours = &call("thread/queue/list", json!({"threadId": id}))["result"]["data"][0]["id"];
    call("thread/queue/delete", json!({"threadId": id, "queuedSubmissionId": ours}));
    assert!(desk.run("wait s").fails(6, "lost").str("error/message").contains("not in Codex's queue"));
}
