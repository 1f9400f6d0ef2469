//! Opens the thread as a live agent would, right before the terminal client does. That client has no flag for plan
//! mode or for asking about every command, but it takes both from the thread. And only Codex can tell the hash by
//! which a hook is trusted, and which skills and servers there are to switch off.

use std::ffi::OsString;

use serde_json::Value;

use super::connection::{Connection, Purpose};
use super::handshake::{self, Handshake};
use super::screen::HookCommand;
use super::servers::Servers;
use super::settings::ThreadSettings;
use super::{launch, overrides};
use crate::agents::shared::json::list;
use crate::agents::shared::rpc::Incoming;
use crate::agents::{ClientLaunch, LaunchContext, Outbox, Rehearsal};
use crate::model::{AgentEvent, Code, Failure, McpServer};

pub struct ClientRehearsal {
    args: Vec<OsString>,
    /// The client's settings that are known without asking Codex.
    known_settings: Vec<String>,
    /// These are for the client alone, so that the rehearsal does not start them.
    client_servers: Servers,
    connection: Connection,
    settings: ThreadSettings,
    handshake: Handshake,
}

impl ClientRehearsal {
    /// The client gets `servers` on its command line, so they must hold no secret.
    pub fn new(start: &LaunchContext<'_>, screen: &str, servers: &[McpServer]) -> Self {
        let hook = (!start.tuning.denied_kinds.is_empty()).then(|| HookCommand(screen.to_owned()));
        Self {
            args: launch::arguments(start, hook.as_ref()),
            known_settings: launch::confining_settings(start, hook.as_ref()),
            client_servers: Servers::new(servers, &start.tuning.mcp_disabled),
            connection: Connection::new(),
            settings: ThreadSettings::new(start, None),
            handshake: Handshake::new(start, hook),
        }
    }

    fn client_arguments(&self) -> Result<Vec<OsString>, Failure> {
        let trust = self.handshake.hook_trust();
        if trust.is_none() && !self.settings.tuning().denied_kinds.is_empty() {
            return Err(ClientLaunch::refusal("this Codex runs no hook of ours, so --deny cannot hold in its client"));
        }
        let config = overrides::confinement(&self.settings, &self.client_servers);
        let found = config.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value)).chain(trust);
        let all = self.known_settings.iter().cloned().chain(found.map(|(key, value)| format!("{key}={}", toml(value))));
        Ok(all.flat_map(|setting| ["-c".into(), setting.into()]).collect())
    }
}

impl Rehearsal for ClientRehearsal {
    fn args(&self) -> Vec<OsString> {
        self.args.clone()
    }

    fn start(&mut self, out: &mut Outbox) {
        handshake::initialize(&mut self.connection, out);
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) -> Result<Option<Vec<OsString>>, Failure> {
        let Incoming::Response { purpose, result } = self.connection.receive(frame) else { return Ok(None) };
        if purpose == Purpose::ListQueue && result.as_ref().is_ok_and(|queue| !list(&queue["data"]).is_empty()) {
            // Opening the thread would begin one of them, and closing it would cut that short.
            let failure = Failure::new(Code::SessionHeld, "messages wait in Codex's own queue for this conversation");
            return Err(failure.with_hint("Let them run first: sidecall resume NAME"));
        }
        let no_servers = Servers::new(&[], &self.settings.tuning().mcp_disabled);
        self.handshake.handle_response(purpose, result, &mut self.settings, &no_servers, &mut self.connection, out);
        if let Some(AgentEvent::Failed(failure)) = out.events.pop() {
            return Err(failure);
        }
        let is_done = !self.connection.has_pending() && self.handshake.take_ready_thread().is_some();
        is_done.then(|| self.client_arguments()).transpose()
    }
}

/// `-c` takes inline TOML, which writes only its tables otherwise than JSON.
fn toml(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| format!("{}={}", Value::from(key.as_str()), toml(value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(","))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(",")),
        plain => plain.to_string(),
    }
}
