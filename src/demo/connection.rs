//! The demo's connection to its client, on stdin and stdout. It does not know what a prompt means.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::agents::Outbox;
use crate::agents::rpc::{INTERNAL_ERROR, Incoming, Rpc};

/// The code and the message of a JSON-RPC error.
pub type ErrorReply = (i64, String);

pub struct ClientConnection {
    rpc: Rpc<()>,
    inbox: Receiver<Value>,
    session: String,
    /// The id of a `session/close` that came in mid-turn, and is answered after the prompt.
    closing: Option<Value>,
}

/// The client has cancelled the turn, or has gone.
pub struct Cancelled;

impl ClientConnection {
    pub fn on_stdio() -> Self {
        let (frames, inbox) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|frame| frames.send(frame))
        });
        Self { rpc: Rpc::versioned(), inbox, session: String::new(), closing: None }
    }

    /// Answers each request with what `handle` returns for its method and parameters, until stdin ends.
    pub fn serve(mut self, mut handle: impl FnMut(&str, &Value, &mut Self) -> Result<Value, ErrorReply>) {
        while let Ok(frame) = self.inbox.recv() {
            if let Incoming::Request { id, method, params } = self.rpc.receive(frame) {
                let result = handle(&method, &params, &mut self);
                self.respond(&id, result);
                if let Some(id) = self.closing.take() {
                    self.respond(&id, Ok(json!({})));
                }
            }
        }
    }

    pub fn set_session(&mut self, id: &str) {
        id.clone_into(&mut self.session);
    }

    pub fn update(&mut self, update: Value) {
        let params = json!({"sessionId": self.session, "update": update});
        self.write(|rpc, out| rpc.notify("session/update", params, out));
    }

    fn respond(&mut self, id: &Value, result: Result<Value, ErrorReply>) {
        self.write(|rpc, out| match result {
            Ok(result) => rpc.reply(id, result, out),
            Err((code, message)) => rpc.refuse(id, code, &message, out),
        });
    }

    /// The result of a request, or null if it was refused.
    pub fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, Cancelled> {
        params["sessionId"] = self.session.as_str().into();
        self.rpc.abandon(|()| true);
        self.write(|rpc, out| rpc.request(method, params, (), out));
        self.listen(Duration::MAX)
    }

    /// Waits for a response, and returns null after `timeout`.
    pub fn listen(&mut self, timeout: Duration) -> Result<Value, Cancelled> {
        let start = Instant::now();
        loop {
            let frame = match self.inbox.recv_timeout(timeout.saturating_sub(start.elapsed())) {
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
