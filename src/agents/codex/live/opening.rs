//! From the handshake to `Ready`: read the user's configuration, open the thread, and check that it is as asked.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::launch::{self, KEY_VARIABLE, LOG_VARIABLE};
use super::{Alarm, AppServer, Purpose, settings};
use crate::agents::codex::{errors, sandbox_mode};
use crate::agents::json::{list, owned, word};
use crate::agents::rpc::{Incoming, RpcError};
use crate::agents::{Outbox, Start, verdict};
use crate::model::{AgentEvent, Capability, Code, Failure, Kind, Mode, NativeId, Opening, Readiness};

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
const MAX_DEFERRED: usize = 10_000;
/// A server that fails within this time is reported by the launch. The first turn waits for a slower one.
const MAX_SERVER_WAIT: Duration = Duration::from_secs(1);
const UNSCREENED: &str = "this Codex runs no hook of ours, so deny rules do not reach what it runs unasked: \
                          whatever stays inside its sandbox, and whatever its own rules allow";
const READS_BY_SHELL: &str = "Codex reads text files with shell commands, which only `--deny shell` rules hold back";

pub struct Startup {
    opening: Opening,
    api_key: Option<String>,
    /// The user's own `RUST_LOG`.
    log_filter: Option<String>,
    /// The overrides for the thread that depend on Codex's answers.
    config: Map<String, Value>,
    version: Option<String>,
    stage: Stage,
    /// A resumed thread may begin a queued turn at once, and a session hears of no turn before `Ready`.
    deferred: Vec<Incoming<Purpose>>,
}

enum Stage {
    Unopened,
    Opening,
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
        let variable = |name| start.env.get(name).map(|value| value.to_string_lossy().into_owned());
        Self {
            opening: start.opening.clone(),
            api_key: variable(KEY_VARIABLE),
            log_filter: variable(LOG_VARIABLE),
            config: Map::new(),
            version: None,
            stage: Stage::Unopened,
            deferred: Vec::new(),
        }
    }

    pub(super) fn defer(&mut self, incoming: Incoming<Purpose>) {
        if self.deferred.len() < MAX_DEFERRED {
            self.deferred.push(incoming);
        }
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
        self.startup = Some(startup);
        self.finish_start(out);
    }

    /// Emits `Ready` if nothing is awaited any more.
    pub(super) fn finish_start(&mut self, out: &mut Outbox) {
        let is_awaited = self.rpc.pending().next().is_some() || self.servers.are_starting();
        let is_done = |startup: &mut Startup| matches!(startup.stage, Stage::Tuned(_)) && !is_awaited;
        let Some(Startup { stage: Stage::Tuned(native_id), version, deferred, .. }) = self.startup.take_if(is_done)
        else {
            return;
        };
        let resume_command = Some(["codex", "resume", native_id.as_str()].map(str::to_owned).into());
        out.emit(self.facts.commands());
        out.emit(AgentEvent::Ready(Readiness {
            native_id,
            capabilities: CAPABILITIES.into(),
            version,
            resume_command,
        }));
        self.begin_queued(out);
        deferred.into_iter().for_each(|incoming| self.receive(incoming, out));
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
            Purpose::ListModels | Purpose::ListHooks | Purpose::ListQueue => result.unwrap_or_default(),
            Purpose::ListSkills if !self.tuning.untrusted => result.unwrap_or_default(),
            Purpose::Login => result
                .map_err(|error| verdict::failure(Some(401), &format!("Codex refused {KEY_VARIABLE}: {error}")))?,
            _ => result.map_err(|error| errors::of_opening(&error.to_string()))?,
        };
        match purpose {
            Purpose::Initialize => {
                // As in `sidecall/0.177.3 (Debian; x86_64)`.
                startup.version = word(&result["userAgent"]).split(['/', ' ']).nth(1).map(str::to_owned);
                self.rpc.notify("initialized", Value::Null, out);
                let params = json!({"cwd": self.cwd.to_str(), "includeLayers": self.tuning.untrusted});
                self.rpc.request("config/read", params, Purpose::ReadConfig, out);
                self.rpc.request("model/list", json!({"includeHidden": true}), Purpose::ListModels, out);
                self.list_skills(out);
                if self.screen.is_some() {
                    self.rpc.request("hooks/list", json!({}), Purpose::ListHooks, out);
                }
                if let Opening::Resume(id) = &startup.opening {
                    self.list_queue(id.as_str(), out);
                }
            }
            Purpose::ReadConfig => self.config_read(startup, &result, out)?,
            Purpose::ListModels => self.facts.learn_models(&result),
            Purpose::ListSkills => self.facts.learn_skills(&result, self.tuning.untrusted),
            Purpose::ListHooks => self.hooks_listed(startup, &result, out)?,
            Purpose::ListQueue => self.queue_listed(&result),
            Purpose::OpenThread => {
                startup.stage = self.opened(&result)?;
                if startup.opening == Opening::New {
                    self.meter.begin_empty(&self.thread);
                }
                if self.servers.are_starting() {
                    self.set_alarm(Alarm::Servers, MAX_SERVER_WAIT, out);
                }
            }
            _ => {}
        }
        let can_follow = |purpose: &Purpose| {
            *purpose == Purpose::ListModels || (*purpose == Purpose::ListSkills && !self.tuning.untrusted)
        };
        if matches!(startup.stage, Stage::Unopened) && self.rpc.pending().all(can_follow) {
            self.open_thread(startup, out);
        }
        Ok(())
    }

    /// An administrator's settings outrank our arguments, so what those were to do is checked.
    fn config_read(&mut self, startup: &mut Startup, result: &Value, out: &mut Outbox) -> Result<(), Failure> {
        let is_loaded_project =
            |layer: &&Value| layer["name"]["type"] == "project" && layer["disabledReason"].is_null();
        if let Some(layer) = list(&result["layers"]).iter().find(is_loaded_project).filter(|_| self.tuning.untrusted) {
            let message =
                format!("Codex would load {} in spite of --untrusted", word(&layer["name"]["dotCodexFolder"]));
            return Err(Failure::new(Code::Unsupported, message));
        }
        let config = &result["config"];
        self.facts.servers.extend(self.servers.names());
        self.facts.learn_config(config);
        let policy = &config["shell_environment_policy"];
        startup.config.extend(launch::log_variable_override(policy, startup.log_filter.as_deref()));
        match startup.api_key.take() {
            Some(key) if config["cli_auth_credentials_store"] == "ephemeral" => {
                self.rpc.request("account/login/start", json!({"type": "apiKey", "apiKey": key}), Purpose::Login, out);
            }
            Some(_) => {
                out.emit(AgentEvent::Warning(format!("{KEY_VARIABLE} is not used: Codex would store it as a login")))
            }
            None => {}
        }
        Ok(())
    }

    fn hooks_listed(&mut self, startup: &mut Startup, result: &Value, out: &mut Outbox) -> Result<(), Failure> {
        match self.screen.as_ref().and_then(|screen| screen.trust(result)) {
            Some(trust) => drop(startup.config.insert("hooks.state".to_owned(), trust)),
            None if self.unattended.is_some() => return Err(Failure::new(Code::Unsupported, UNSCREENED)),
            None => out.emit(AgentEvent::Warning(UNSCREENED.to_owned())),
        }
        if self.tuning.denied_kinds.contains(&Kind::Read) {
            out.emit(AgentEvent::Warning(READS_BY_SHELL.to_owned()));
        }
        Ok(())
    }

    /// The sandbox is the one that was asked for, if any was.
    fn access(&self) -> settings::Access {
        let sandbox = self.tuning.sandbox;
        self.unattended.unwrap_or(settings::Access { sandbox, policy: settings::approval_policy(sandbox) })
    }

    fn open_thread(&mut self, startup: &mut Startup, out: &mut Outbox) {
        startup.stage = Stage::Opening;
        let mut config = self.thread_config();
        for (key, value) in std::mem::take(&mut startup.config) {
            config[key] = value;
        }
        let mut params = json!({
            "approvalPolicy": self.access().policy,
            "approvalsReviewer": "user",
            "sandbox": self.facts.sandbox(self.access().sandbox).map(sandbox_mode),
            "model": self.tuning.model,
            "config": config,
        });
        let (method, source) = match &startup.opening {
            // It takes the process's directory. Naming one would mark it as trusted in the user's config.toml.
            Opening::New => ("thread/start", None),
            Opening::Resume(id) => ("thread/resume", Some(id)),
            Opening::Fork(id) => ("thread/fork", Some(id)),
        };
        if source.is_some() || !self.tuning.add_dirs.is_empty() {
            params["runtimeWorkspaceRoots"] = self.workspace_roots();
        }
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
        differs("approval policy", self.access().policy, &thread["approvalPolicy"])?;
        if let Some(sandbox) = self.access().sandbox {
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
