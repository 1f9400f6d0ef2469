//! The scripted agent's way to its client: frames out, and the replies that it waits for.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use serde_json::{Value, json};

static NEXT_ID: AtomicU64 = AtomicU64::new(0);
static AWAITED: Mutex<BTreeMap<u64, Sender<Value>>> = Mutex::new(BTreeMap::new());

/// A JSON-RPC error.
pub struct Fault(pub i64, pub String);

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self(-32603, format!("{error:#}"))
    }
}

/// Writes whole lines. A client that has gone is noticed at the end of stdin.
pub fn write(lines: &(impl AsRef<[u8]> + ?Sized)) {
    let _ = std::io::stdout().lock().write_all(lines.as_ref());
}

pub fn respond(id: &Value, outcome: Result<Value, Fault>) {
    let frame = match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(Fault(code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    };
    write(&format!("{frame}\n"));
}

pub fn update_line(session: &str, update: Value) -> String {
    let params = json!({"sessionId": session, "update": update});
    format!("{}\n", json!({"jsonrpc": "2.0", "method": "session/update", "params": params}))
}

/// `kind` is `user_message`, `agent_message` or `agent_thought`.
pub fn chunk_line(session: &str, kind: &str, text: &str) -> String {
    update_line(session, json!({"sessionUpdate": format!("{kind}_chunk"), "content": {"type": "text", "text": text}}))
}

/// Sends a request; the whole reply frame will come out of the channel.
pub fn request(method: &str, params: Value) -> Receiver<Value> {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    let (sender, receiver) = mpsc::channel();
    AWAITED.lock().unwrap().insert(id, sender);
    write(&format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})));
    receiver
}

pub fn deliver(reply: Value) {
    if let Some(sender) = reply["id"].as_u64().and_then(|id| AWAITED.lock().unwrap().remove(&id)) {
        let _ = sender.send(reply);
    }
}
