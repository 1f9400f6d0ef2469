//! From the handshake to `Ready`: read the user's configuration, open the thread, and check that it is as asked.

use serde_json::{Value, json};

use super::{AppServer, Purpose, settings};
use crate::agents::codex::{errors, sandbox_mode};
use crate::agents::json::{owned, word};
use crate::agents::rpc::{Incoming, RpcError};
use crate::agents::{Outbox, Start};
use crate::model::{
    AgentEvent, Capability, Code, Failure, McpServer, McpTransport, Mode, NativeId, Opening, Readiness,
};

const CLIENT: &str = env!("CARGO_PKG_NAME");
const CAPABILITIES: [Capability; 21] = [
    Capability::Resume,
    Capability::Fork,
    Capability::Headless,
    Capability::Steer,
    Capability::Compact,
    Capability::RewindConversation,
    Capability::Images,
    Capability::Questions,
    Capability::Plan,
    Capability::Sandbox,
    Capability::Model,
    Capability::Effort,
    Capability::Instructions,
    Capability::Mcp,
    Capability::Tasks,
    Capability::Usage,
    Capability::InspectModels,
    Capability::InspectCommands,
    Capability::InspectMcp,
    Capability::InspectAccount,
    Capability::InspectContext,
];

/// Notifications that we have no use for, and that can be many or large.
const UNWANTED: [&str; 3] = ["turn/diff/updated", "thread/status/changed", "thread/started"];
/// More than a thread can say between its opening and the answers to our last calls.
const MOST_DEFERRED: usize = 10_000;

pub struct Startup {
    opening: Opening,
    mcp_servers: Vec<McpServer>,
    version: Option<String>,
    stage: Stage,
    /// A resumed thread may begin a queued turn at once, and a session hears of no turn before `Ready`.
    deferred: Vec<Incoming<Purpose>>,
}

enum Stage {
    Unopened,
    Open {
        id: NativeId,
        /// Only a resume says which mode it restored.
        mode: Option<Mode>,
        /// We began the thread, or else the user did.
        is_ours: bool,
    },
    Tuned(NativeId),
    Failed,
}

impl Startup {
    pub fn new(start: &Start<'_>) -> Self {
        let (opening, mcp_servers) = (start.opening.clone(), start.mcp_servers.to_vec());
        Self { opening, mcp_servers, version: None, stage: Stage::Unopened, deferred: Vec::new() }
    }

    pub(super) fn defer(&mut self, incoming: Incoming<Purpose>) {
        if self.deferred.len() < MOST_DEFERRED {
            self.deferred.push(incoming);
        }
    }

    /// Overrides for this thread alone. They travel on stdin, and Codex merges them into the user's own.
    /// It would not start if a server that it does not know were switched off.
    fn config<'a>(&self, switched_off: impl Iterator<Item = &'a String>) -> Value {
        let ours = self.mcp_servers.iter().map(|server| (server.name.as_str(), mcp_entry(&server.transport)));
        let mut servers: Value = ours.collect();
        for name in switched_off {
            servers[name]["enabled"] = false.into();
        }
        json!({
            "mcp_servers": servers,
            "features.default_mode_request_user_input": true,
            // With no network a turn would otherwise retry for ever, and never be silent.
            "features.unbounded_connection_retries": false,
            "suppress_unstable_features_warning": true,
        })
    }
}

fn mcp_entry(transport: &McpTransport) -> Value {
    match transport {
        McpTransport::Stdio { command, args, env } => {
            json!({"command": command, "args": args, "env": env, "enabled": true})
        }
        McpTransport::Http { url, headers } => json!({"url": url, "http_headers": headers, "enabled": true}),
    }
}

impl AppServer {
    pub(super) fn initialize(&mut self, out: &mut Outbox) {
        let params = json!({
            "clientInfo": {"name": CLIENT, "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {"experimentalApi": true, "optOutNotificationMethods": UNWANTED},
        });
        self.rpc.request("initialize", params, Purpose::Initialize, out);
    }

    /// A response that came before `Ready`.
    pub(super) fn starting(&mut self, purpose: Purpose, result: Result<Value, RpcError>, out: &mut Outbox) {
        let Some(mut startup) = self.startup.take() else { return };
        let step = self.start_step(&mut startup, purpose, result, out).and_then(|()| self.tune(&mut startup, out));
        if let Err(failure) = step {
            startup.stage = Stage::Failed;
            self.rpc.abandon(|_| true);
            out.emit(AgentEvent::Failed(failure));
        }
        match startup.stage {
            Stage::Tuned(native_id) if self.rpc.pending().next().is_none() => {
                let resume_command = Some(["codex", "resume", native_id.as_str()].map(str::to_owned).into());
                let (capabilities, version) = (CAPABILITIES.into(), startup.version);
                out.emit(self.facts.commands());
                out.emit(AgentEvent::Ready(Readiness { native_id, capabilities, version, resume_command }));
                startup.deferred.into_iter().for_each(|incoming| self.receive(incoming, out));
            }
            _ => self.startup = Some(startup),
        }
    }

    fn start_step(
        &mut self,
        startup: &mut Startup,
        purpose: Purpose,
        result: Result<Value, RpcError>,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        let result = match purpose {
            // A conversation can do without these.
            Purpose::ListModels | Purpose::ListSkills => result.unwrap_or_default(),
            _ => result.map_err(|error| errors::of_opening(&error.to_string()))?,
        };
        match purpose {
            Purpose::Initialize => {
                // As in `sidecall/0.177.3 (Debian; x86_64)`.
                startup.version = word(&result["userAgent"]).split(['/', ' ']).nth(1).map(str::to_owned);
                self.rpc.notify("initialized", Value::Null, out);
                self.rpc.request("config/read", json!({"cwd": self.cwd.to_str()}), Purpose::ReadConfig, out);
                self.rpc.request("model/list", json!({"includeHidden": true}), Purpose::ListModels, out);
                self.list_skills(out);
            }
            Purpose::ReadConfig => {
                self.facts.servers.extend(startup.mcp_servers.iter().map(|server| server.name.clone()));
                self.facts.learn_config(&result["config"]);
                self.open_thread(startup, out);
            }
            Purpose::ListModels => self.facts.learn_models(&result),
            Purpose::ListSkills => self.facts.learn_skills(&result),
            Purpose::OpenThread => startup.stage = self.opened(&result)?,
            _ => {}
        }
        Ok(())
    }

    fn open_thread(&mut self, startup: &Startup, out: &mut Outbox) {
        let mut params = json!({
            "approvalPolicy": settings::approval_policy(self.tuning.sandbox),
            "approvalsReviewer": "user",
            "sandbox": self.facts.sandbox(&self.tuning).map(sandbox_mode),
            "model": self.tuning.model,
            "config": startup.config(self.tuning.mcp_disabled.intersection(&self.facts.servers)),
        });
        let (method, source) = match &startup.opening {
            // It takes the process's directory. Naming one would mark it as trusted in the user's config.toml.
            Opening::New => ("thread/start", None),
            Opening::Resume(id) => ("thread/resume", Some(id)),
            Opening::Fork(id) => ("thread/fork", Some(id)),
        };
        if let Some(id) = source {
            params["threadId"] = id.as_str().into();
            params["cwd"] = self.cwd.to_str().into();
            params["excludeTurns"] = true.into();
        }
        self.rpc.request(method, params, Purpose::OpenThread, out);
    }

    /// An administrator's requirements can make Codex open a thread otherwise than it was asked to.
    fn opened(&mut self, thread: &Value) -> Result<Stage, Failure> {
        let id: NativeId = (word(&thread["thread"]["id"]).parse())
            .map_err(|rule| Failure::new(Code::StartFailed, format!("Codex gave a bad thread id: {rule}")))?;
        let differs = |what: &str, asked: &str, given: &Value| {
            let message = format!("Codex was asked for the {what} {asked}, and opened the thread with {given}");
            if given == asked { Ok(()) } else { Err(Failure::new(Code::Unsupported, message)) }
        };
        differs("approval policy", settings::approval_policy(self.tuning.sandbox), &thread["approvalPolicy"])?;
        if let Some(sandbox) = self.tuning.sandbox {
            differs("sandbox", settings::sandbox_type(sandbox), &thread["sandbox"]["type"])?;
        }
        self.thread = id.to_string();
        self.facts.model = word(&thread["model"]).to_owned();
        self.facts.effort = owned(&thread["reasoningEffort"]);
        let mode = thread["collaborationMode"]["mode"]
            .as_str()
            .map(|mode| if mode == "plan" { Mode::Plan } else { Mode::Ask });
        Ok(Stage::Open { id, mode, is_ours: thread["thread"]["originator"] == CLIENT })
    }

    /// Once all else is known, sets what the thread could not be opened with.
    fn tune(&mut self, startup: &mut Startup, out: &mut Outbox) -> Result<(), Failure> {
        let (Stage::Open { id, mode, is_ours }, None) = (&startup.stage, self.rpc.pending().next()) else {
            return Ok(());
        };
        let is_new = startup.opening == Opening::New;
        let update = self.update_for(self.tuning.clone(), *is_ours && !is_new)?;
        let mode = mode.or(is_new.then_some(Mode::Ask));
        if mode.map(|mode| self.facts.collaboration_mode(mode)) != Some(update.mode()) {
            self.call("thread/settings/update", json!({"collaborationMode": update.mode()}), Purpose::Tune, out);
        }
        self.updated(update);
        startup.stage = Stage::Tuned(id.clone());
        Ok(())
    }
}
