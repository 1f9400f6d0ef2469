//! The demo provider: a small ACP agent that needs no network and no account. It is no model, and runs no commands.
//! It runs as a process of its own, and knows nothing of sessions or of the driver that talks to it.

mod acts;
mod connection;
mod notes;

use std::process::ExitCode;

use serde_json::{Value, json};

use self::acts::{DemoTurn, notes_error};
use self::connection::{ClientConnection, ErrorReply};
use self::notes::Notes;
use crate::agents::rpc::METHOD_NOT_FOUND;
use crate::wire;

/// Serves one client on stdin and stdout, until stdin ends.
pub fn run() -> ExitCode {
    let mut notes = None;
    ClientConnection::on_stdio().serve(|method, params, client| handle_request(method, params, &mut notes, client));
    ExitCode::SUCCESS
}

fn handle_request(
    method: &str,
    params: &Value,
    notes: &mut Option<Notes>,
    client: &mut ClientConnection,
) -> Result<Value, ErrorReply> {
    let named = params["sessionId"].as_str().unwrap_or_default();
    let opened = match (method, &notes) {
        ("initialize", _) => {
            return Ok(json!({
                "protocolVersion": 1,
                "agentInfo": {"name": "sidecall-demo", "version": wire::RELEASE},
                "agentCapabilities": {"sessionCapabilities": {"resume": {}, "fork": {}, "close": {}}},
            }));
        }
        ("session/new", _) => Ok(Notes::new()),
        ("session/resume", _) => Notes::find(named),
        ("session/fork", _) => Notes::find(named).and_then(|source| source.copy()),
        ("session/close", _) => return Ok(json!({})),
        ("session/prompt", Some(notes)) => {
            let blocks = params["prompt"].as_array().into_iter().flatten();
            let prompt: String = blocks.filter_map(|block| block["text"].as_str()).collect();
            return DemoTurn { client, notes }.run(&prompt).map(|reason| json!({"stopReason": reason}));
        }
        _ => return Err((METHOD_NOT_FOUND, format!("the demo does not do {method}"))),
    };
    let id = notes.insert(opened.map_err(notes_error)?).id();
    client.set_session(id);
    client.update(json!({"sessionUpdate": "available_commands_update", "availableCommands": acts::commands()}));
    Ok(json!({"sessionId": id}))
}
