//! JSON-RPC bookkeeping for drivers: our requests' ids, what each was sent for, and what kind a frame is.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use crate::agents::Outbox;

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;

/// One end of a connection. `P` says what a request was sent for, and comes back with its response.
#[derive(Debug)]
pub struct Rpc<P> {
    versioned: bool,
    last_id: u64,
    pending: BTreeMap<u64, P>,
}

#[derive(Debug, PartialEq)]
pub enum Incoming<P> {
    /// The peer waits until [`Rpc::reply`] or [`Rpc::refuse`] names this `id`.
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Response {
        purpose: P,
        result: Result<Value, RpcError>,
    },
    /// Neither a call nor the response to one that is pending.
    Stray(Value),
}

#[derive(Debug, Clone, PartialEq)]
pub struct RpcError {
    pub code: Option<i64>,
    pub message: String,
    pub data: Value,
}

impl<P> Rpc<P> {
    /// Its frames carry `"jsonrpc":"2.0"`.
    pub fn versioned() -> Self {
        Self { versioned: true, last_id: 0, pending: BTreeMap::new() }
    }

    /// Its frames have no `jsonrpc` member.
    pub fn bare() -> Self {
        Self { versioned: false, ..Self::versioned() }
    }

    pub fn request(&mut self, method: &str, params: Value, purpose: P, out: &mut Outbox) {
        self.last_id += 1;
        self.pending.insert(self.last_id, purpose);
        self.send([("id", self.last_id.into()), ("method", method.into()), ("params", params)], out);
    }

    /// Null `params` are left out.
    pub fn notify(&self, method: &str, params: Value, out: &mut Outbox) {
        let params = (!params.is_null()).then_some(("params", params));
        self.send([("method", method.into())].into_iter().chain(params), out);
    }

    pub fn reply(&self, id: &Value, result: Value, out: &mut Outbox) {
        self.send([("id", id.clone()), ("result", result)], out);
    }

    pub fn refuse(&self, id: &Value, code: i64, message: &str, out: &mut Outbox) {
        self.send([("id", id.clone()), ("error", json!({"code": code, "message": message}))], out);
    }

    /// The peer numbers its own requests, and those ids collide with ours, so `method` decides before `id` does.
    pub fn receive(&mut self, mut frame: Value) -> Incoming<P> {
        if let Some(method) = frame.get("method").and_then(Value::as_str).map(str::to_owned) {
            let params = take(&mut frame, "params");
            return match take(&mut frame, "id") {
                Value::Null => Incoming::Notification { method, params },
                id => Incoming::Request { id, method, params },
            };
        }
        // Some peers hand a number back as a string.
        let id = frame.get("id").and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
        let Some(purpose) = id.and_then(|id| self.pending.remove(&id)) else { return Incoming::Stray(frame) };
        let result = match take(&mut frame, "error") {
            Value::Null => Ok(take(&mut frame, "result")),
            error => Err(RpcError::from(error)),
        };
        Incoming::Response { purpose, result }
    }

    /// What the unanswered requests were sent for, the oldest first.
    pub fn pending(&self) -> impl Iterator<Item = &P> {
        self.pending.values()
    }

    /// Stops waiting for some requests. Their responses will be [`Incoming::Stray`].
    pub fn abandon(&mut self, unwanted: impl Fn(&P) -> bool) {
        self.pending.retain(|_, purpose| !unwanted(purpose));
    }

    fn send(&self, members: impl IntoIterator<Item = (&'static str, Value)>, out: &mut Outbox) {
        let version = self.versioned.then(|| ("jsonrpc", "2.0".into()));
        out.send(&version.into_iter().chain(members).collect::<Value>());
    }
}

/// Moves a member out of an object. Null if there is none, or if `object` is no object.
pub fn take(object: &mut Value, member: &str) -> Value {
    object.get_mut(member).map(Value::take).unwrap_or_default()
}

impl From<Value> for RpcError {
    fn from(mut error: Value) -> Self {
        let message = error.get("message").unwrap_or(&error);
        let message = message.as_str().map_or_else(|| message.to_string(), str::to_owned);
        Self { code: error.get("code").and_then(Value::as_i64), message, data: take(&mut error, "data") }
    }
}

/// The message is often just "Internal error", with the cause in `data`.
impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prose = ["message", "details", "detail", "error"].into_iter().find_map(|name| self.data[name].as_str());
        match prose.or(self.data.as_str()) {
            Some(cause) if self.message.contains(cause) => f.write_str(&self.message),
            Some(cause) => write!(f, "{}: {cause}", self.message),
            // The login methods are listed apart, in words.
            None if self.data.is_null() || self.data["authMethods"].is_array() => f.write_str(&self.message),
            None => write!(f, "{}: {}", self.message, self.data),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_of_the_peer_is_not_taken_for_a_response() {
        let (mut rpc, mut out) = (Rpc::bare(), Outbox::default());
        rpc.request("ping", json!({}), "mine", &mut out);
        assert_eq!(out.input, b"{\"id\":1,\"method\":\"ping\",\"params\":{}}\n");
        let theirs = Incoming::Request { id: json!(1), method: "ask".into(), params: Value::Null };
        assert_eq!(rpc.receive(json!({"id": 1, "method": "ask"})), theirs);
        let response = json!({"id": 1, "result": 7, "error": null});
        assert_eq!(rpc.receive(response.clone()), Incoming::Response { purpose: "mine", result: Ok(json!(7)) });
        assert_eq!(rpc.receive(response.clone()), Incoming::Stray(response));
    }

    #[test]
    fn an_error_shows_its_data() {
        for (error, shown) in [
            (json!({"message": "Internal error", "data": "no key"}), "Internal error: no key"),
            (json!({"message": "Internal error", "data": {"details": "no key"}}), "Internal error: no key"),
            (json!({"message": "Busy", "data": {"code": 7}}), r#"Busy: {"code":7}"#),
            (json!({"message": "Bad: no key", "data": "no key"}), "Bad: no key"),
            (json!("broken"), "broken"),
        ] {
            assert_eq!(RpcError::from(error).to_string(), shown);
        }
    }
}
