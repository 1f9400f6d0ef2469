//! The demo provider: a small ACP agent that needs no network and no account. It is no model, and runs no commands.

mod memory;
mod play;

use std::io::{self, BufRead, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::memory::Memory;
use self::play::Play;
use super::Outbox;
use super::acp::Plain;
use super::rpc::{INTERNAL_ERROR, Incoming, METHOD_NOT_FOUND, Rpc};
use crate::model::Capability;
use crate::wire;

/// The hidden verb by which our own binary becomes this agent.
pub const VERB: &str = "__demo";

pub static VENDOR: Plain = Plain::ours(&[VERB], &[Capability::Mcp, Capability::InspectMcp, Capability::InspectContext]);

/// A JSON-RPC error.
type Refusal = (i64, String);

/// Serves one client on stdin and stdout, until stdin ends.
pub fn run() -> ExitCode {
    let (frames, inbox) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
        lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|frame| frames.send(frame))
    });
    let mut client = Client { rpc: Rpc::versioned(), inbox, session: String::new(), closing: None };
    let mut memory = None;
    while let Ok(frame) = client.inbox.recv() {
        if let Incoming::Request { id, method, params } = client.rpc.receive(frame) {
            let result = serve(&method, &params, &mut memory, &mut client);
            client.respond(&id, result);
            if let Some(id) = client.closing.take() {
                client.respond(&id, Ok(json!({})));
            }
        }
    }
    ExitCode::SUCCESS
}

fn serve(method: &str, params: &Value, memory: &mut Option<Memory>, client: &mut Client) -> Result<Value, Refusal> {
    let named = params["sessionId"].as_str().unwrap_or_default();
    let opened = match (method, &memory) {
        ("initialize", _) => {
            return Ok(json!({
                "protocolVersion": 1,
                "agentInfo": {"name": "sidecall-demo", "version": wire::RELEASE},
                "agentCapabilities": {"sessionCapabilities": {"resume": {}, "fork": {}, "close": {}}},
            }));
        }
        ("session/new", _) => Ok(Memory::new()),
        ("session/resume", _) => Memory::find(named),
        ("session/fork", _) => Memory::find(named).and_then(|source| source.copy()),
        ("session/close", _) => return Ok(json!({})),
        ("session/prompt", Some(memory)) => {
            let blocks = params["prompt"].as_array().into_iter().flatten();
            let prompt: String = blocks.filter_map(|block| block["text"].as_str()).collect();
            return Play { client, memory }.turn(&prompt).map(|reason| json!({"stopReason": reason}));
        }
        _ => return Err((METHOD_NOT_FOUND, format!("the demo does not do {method}"))),
    };
    client.session.clone_from(&memory.insert(opened.map_err(unable)?).id);
    client.update(json!({"sessionUpdate": "available_commands_update", "availableCommands": play::commands()}));
    Ok(json!({"sessionId": client.session}))
}

fn unable(error: io::Error) -> Refusal {
    (INTERNAL_ERROR, format!("the demo cannot reach its notes: {error}"))
}

/// The other end of the connection.
struct Client {
    rpc: Rpc<()>,
    inbox: Receiver<Value>,
    session: String,
    /// A `session/close` that came in mid-turn, and is answered after the prompt.
    closing: Option<Value>,
}

/// The client has cancelled the turn, or has gone.
struct Cancelled;

impl Client {
    fn update(&mut self, update: Value) {
        let params = json!({"sessionId": self.session, "update": update});
        self.write(|rpc, out| rpc.notify("session/update", params, out));
    }

    fn respond(&mut self, id: &Value, result: Result<Value, Refusal>) {
        self.write(|rpc, out| match result {
            Ok(result) => rpc.reply(id, result, out),
            Err((code, message)) => rpc.refuse(id, code, &message, out),
        });
    }

    /// The result of a request, or null if it was refused.
    fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, Cancelled> {
        params["sessionId"] = self.session.as_str().into();
        self.rpc.abandon(|()| true);
        self.write(|rpc, out| rpc.request(method, params, (), out));
        self.listen(Duration::MAX)
    }

    /// Waits for a response, or else for this long.
    fn listen(&mut self, patience: Duration) -> Result<Value, Cancelled> {
        let start = Instant::now();
        loop {
            let frame = match self.inbox.recv_timeout(patience.saturating_sub(start.elapsed())) {
                Ok(frame) => frame,
                Err(RecvTimeoutError::Timeout) => return Ok(Value::Null),
                Err(RecvTimeoutError::Disconnected) => return Err(Cancelled),
            };
            match self.rpc.receive(frame) {
                Incoming::Response { result, .. } => return Ok(result.unwrap_or_default()),
                Incoming::Notification { method, .. } if method == "session/cancel" => return Err(Cancelled),
                Incoming::Request { id, method, .. } if method == "session/close" => {
                    self.closing = Some(id);
                    return Err(Cancelled);
                }
                Incoming::Request { id, .. } => self.respond(&id, Err((INTERNAL_ERROR, "a turn is running".into()))),
                Incoming::Notification { .. } | Incoming::Stray(_) => {}
            }
        }
    }

    fn write(&mut self, compose: impl FnOnce(&mut Rpc<()>, &mut Outbox)) {
        let mut out = Outbox::default();
        compose(&mut self.rpc, &mut out);
        // A client that has gone is noticed at the end of stdin.
        let _ = io::stdout().write_all(&out.input);
    }
}
