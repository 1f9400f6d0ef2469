//! From `initialize` to `Ready`: reads the user's configuration, opens the thread, and checks that the thread is as
//! asked. It knows nothing of turns, and holds back the frames about them.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::connection::{Connection, Purpose, TimerKind};
use super::overrides::{self, LOG_VARIABLE};
use super::queue::NativeQueue;
use super::screen::HookCommand;
use super::servers::Servers;
use super::settings::ThreadSettings;
use crate::agents::shared::classify;
use crate::agents::shared::json::{list, non_empty, string};
use crate::agents::shared::rpc::{Incoming, RpcError};
use crate::agents::vendors::codex::errors;
use crate::agents::vendors::codex::sandbox::{Access, sandbox_mode, sandbox_type};
use crate::agents::{LaunchContext, Outbox};
use crate::model::{AgentEvent, Capability, Code, Failure, Kind, Mode, NativeId, Opening, Readiness};

pub const KEY_VARIABLE: &str = "CODEX_API_KEY";

/// The setting by which a hook is trusted.
const HOOK_TRUST: &str = "hooks.state";
const CLIENT: &str = env!("CARGO_PKG_NAME");
const CAPABILITIES: [Capability; 22] = [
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
    Capability::InspectQuota,
];

/// Notifications that we have no use for, and that can be many or large.
const UNWANTED_NOTIFICATIONS: [&str; 3] = ["turn/diff/updated", "thread/status/changed", "thread/started"];
/// More than a thread can say between its opening and the answers to our last calls.
const MAX_DEFERRED: usize = 10_000;
/// A server that fails within this time is reported by the launch. The first turn waits for a slower one.
const MAX_SERVER_WAIT: Duration = Duration::from_secs(1);
const UNSCREENED: &str = "this Codex runs no hook of ours, so deny rules do not reach what it runs unasked: \
                          whatever stays inside its sandbox, and whatever its own rules allow";
const READS_BY_SHELL: &str = "Codex reads text files with shell commands, which only `--deny shell` rules hold back";

pub struct Handshake {
    opening: Opening,
    api_key: Option<String>,
    /// The user's own `RUST_LOG`.
    log_filter: Option<String>,
    hook: Option<HookCommand>,
    /// The overrides for the thread that depend on Codex's answers.
    overrides: Map<String, Value>,
    version: Option<String>,
    thread: ThreadState,
    queue: NativeQueue,
    /// A resumed thread may begin a queued turn at once, and a session hears of no turn before `Ready`.
    deferred: Vec<Incoming<Purpose>>,
}

enum ThreadState {
    Unopened,
    Opening,
    Open {
        id: NativeId,
        /// Only a resume says which mode it restored.
        mode: Option<Mode>,
        /// We began the thread, and not the user.
        is_ours: bool,
    },
    Configured(NativeId),
    Failed,
}

/// What a finished handshake hands over to the driver.
pub struct ReadyThread {
    pub readiness: Readiness,
    pub is_new: bool,
    pub queue: NativeQueue,
    pub deferred: Vec<Incoming<Purpose>>,
}

pub fn initialize(connection: &mut Connection, out: &mut Outbox) {
    let params = json!({
        "clientInfo": {"name": CLIENT, "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {"experimentalApi": true, "optOutNotificationMethods": UNWANTED_NOTIFICATIONS},
    });
    connection.call("initialize", params, Purpose::Initialize, out);
}

impl Handshake {
    pub fn new(start: &LaunchContext<'_>, hook: Option<HookCommand>) -> Self {
        let variable = |name| start.env.get(name).map(|value| value.to_string_lossy().into_owned());
        Self {
            opening: start.opening.clone(),
            api_key: variable(KEY_VARIABLE),
            log_filter: variable(LOG_VARIABLE),
            hook,
            overrides: Map::new(),
            version: None,
            thread: ThreadState::Unopened,
            queue: NativeQueue::default(),
            deferred: Vec::new(),
        }
    }

    pub fn defer(&mut self, incoming: Incoming<Purpose>, out: &mut Outbox) {
        if self.deferred.len() < MAX_DEFERRED {
            self.deferred.push(incoming);
        } else {
            let message = format!("Codex sent more than the limit of {MAX_DEFERRED} messages before it was ready");
            out.emit(AgentEvent::Failed(Failure::new(Code::StartFailed, message)));
        }
    }

    /// The setting that makes Codex trust our hook, once it has listed that.
    pub fn hook_trust(&self) -> Option<(&str, &Value)> {
        self.overrides.get(HOOK_TRUST).map(|trust| (HOOK_TRUST, trust))
    }

    /// Takes in a response, and makes the calls that were waiting for it.
    pub fn handle_response(
        &mut self,
        purpose: Purpose,
        result: Result<Value, RpcError>,
        settings: &mut ThreadSettings,
        servers: &Servers,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        let outcome = check_result(&purpose, result, settings)
            .and_then(|result| self.read_result(purpose, &result, settings, servers, connection, out))
            .and_then(|()| self.advance(settings, servers, connection, out));
        if let Err(failure) = outcome {
            self.thread = ThreadState::Failed;
            connection.abandon_pending();
            out.emit(AgentEvent::Failed(failure));
        }
    }

    /// `None` until the thread is open and has its settings. After `Some`, the handshake is used up.
    pub fn take_ready_thread(&mut self) -> Option<ReadyThread> {
        let ThreadState::Configured(id) = &self.thread else { return None };
        Some(ReadyThread {
            readiness: Readiness {
                native_id: id.clone(),
                capabilities: CAPABILITIES.into(),
                version: self.version.take(),
                resume_command: Some(["codex", "resume", id.as_str()].map(str::to_owned).into()),
            },
            is_new: self.opening == Opening::New,
            queue: std::mem::take(&mut self.queue),
            deferred: std::mem::take(&mut self.deferred),
        })
    }

    fn read_result(
        &mut self,
        purpose: Purpose,
        result: &Value,
        settings: &mut ThreadSettings,
        servers: &Servers,
        connection: &mut Connection,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        match purpose {
            Purpose::Initialize => self.initialized(result, settings, connection, out),
            Purpose::ReadConfig => {
                if settings.tuning().untrusted {
                    check_project_is_ignored(result)?;
                }
                settings.catalog_mut().set_config(&result["config"], servers.names());
                self.config_read(&result["config"], connection, out);
            }
            Purpose::ListModels => settings.catalog_mut().set_models(result),
            Purpose::ListSkills => settings.set_skills(result),
            Purpose::ListHooks => self.hooks_listed(result, settings, out)?,
            Purpose::ListQueue => self.queue = NativeQueue::from_listing(result),
            Purpose::OpenThread => {
                self.thread_opened(result, settings, connection)?;
                if servers.are_starting() {
                    connection.set_timer(TimerKind::Servers, MAX_SERVER_WAIT, out);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Opens or configures the thread, once all that this depends on has been answered.
    fn advance(
        &mut self,
        settings: &mut ThreadSettings,
        servers: &Servers,
        connection: &mut Connection,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        let may_come_later = |purpose: &Purpose| {
            *purpose == Purpose::ListModels || (*purpose == Purpose::ListSkills && !settings.tuning().untrusted)
        };
        match &self.thread {
            ThreadState::Unopened if connection.pending().all(may_come_later) => {
                self.open_thread(settings, servers, connection, out);
            }
            ThreadState::Open { id, mode, is_ours } if !connection.has_pending() => {
                // The mode and the effort cannot be given in the call that opens the thread.
                let is_new = self.opening == Opening::New;
                let change = settings.change_to(settings.tuning().clone(), *is_ours && !is_new)?;
                let current = mode.or(is_new.then_some(Mode::Ask)).map(|mode| settings.collaboration_mode(mode));
                if current != Some(change.collaboration_mode()) {
                    let params = json!({"collaborationMode": change.collaboration_mode()});
                    connection.call_thread("thread/settings/update", params, Purpose::InitialSettings, out);
                }
                settings.apply(change);
                self.thread = ThreadState::Configured(id.clone());
            }
            _ => {}
        }
        Ok(())
    }

    fn initialized(
        &mut self,
        result: &Value,
        settings: &ThreadSettings,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        // The user agent reads like `sidecall/0.177.3 (Debian; x86_64)`.
        self.version = string(&result["userAgent"]).split(['/', ' ']).nth(1).map(str::to_owned);
        connection.notify("initialized", out);
        let params = json!({"cwd": settings.cwd().to_str(), "includeLayers": settings.tuning().untrusted});
        connection.call("config/read", params, Purpose::ReadConfig, out);
        connection.call("model/list", json!({"includeHidden": true}), Purpose::ListModels, out);
        connection.list_skills(out);
        if self.hook.is_some() {
            connection.call("hooks/list", json!({}), Purpose::ListHooks, out);
        }
        if let Opening::Resume(id) = &self.opening {
            NativeQueue::request_listing(id.to_string(), connection, out);
        }
    }

    fn config_read(&mut self, config: &Value, connection: &mut Connection, out: &mut Outbox) {
        let policy = &config["shell_environment_policy"];
        self.overrides.extend(overrides::log_variable_override(policy, self.log_filter.as_deref()));
        let Some(key) = self.api_key.take() else { return };
        // An administrator's settings outrank the argument by which we asked for this store.
        if config["cli_auth_credentials_store"] == "ephemeral" {
            connection.call("account/login/start", json!({"type": "apiKey", "apiKey": key}), Purpose::Login, out);
        } else {
            out.emit(AgentEvent::Warning(format!("{KEY_VARIABLE} is not used: Codex would store it as a login")));
        }
    }

    fn hooks_listed(&mut self, result: &Value, settings: &ThreadSettings, out: &mut Outbox) -> Result<(), Failure> {
        match self.hook.as_ref().and_then(|hook| hook.trust(result)) {
            Some(trust) => drop(self.overrides.insert(HOOK_TRUST.to_owned(), trust)),
            None if settings.is_headless() => return Err(Failure::new(Code::Unsupported, UNSCREENED)),
            None => out.emit(AgentEvent::Warning(UNSCREENED.to_owned())),
        }
        if settings.tuning().denied_kinds.contains(&Kind::Read) {
            out.emit(AgentEvent::Warning(READS_BY_SHELL.to_owned()));
        }
        Ok(())
    }

    fn open_thread(
        &mut self,
        settings: &ThreadSettings,
        servers: &Servers,
        connection: &mut Connection,
        out: &mut Outbox,
    ) {
        self.thread = ThreadState::Opening;
        let mut config = overrides::thread_config(settings, servers);
        for (key, value) in &self.overrides {
            config[key] = value.clone();
        }
        let Access { sandbox, policy } = settings.access();
        let mut params = json!({
            "approvalPolicy": policy,
            "approvalsReviewer": "user",
            "sandbox": sandbox.or(settings.catalog().default_sandbox()).map(sandbox_mode),
            "model": settings.tuning().model,
            "config": config,
        });
        let (method, source) = match &self.opening {
            // A new thread takes the process's directory. Naming one would mark it as trusted in config.toml.
            Opening::New => ("thread/start", None),
            Opening::Resume(id) => ("thread/resume", Some(id)),
            Opening::Fork(id) => ("thread/fork", Some(id)),
        };
        if source.is_some() || !settings.tuning().add_dirs.is_empty() {
            params["runtimeWorkspaceRoots"] = overrides::workspace_roots(settings);
        }
        if let Some(id) = source {
            params["threadId"] = id.as_str().into();
            params["cwd"] = settings.cwd().to_str().into();
            params["excludeTurns"] = true.into();
        }
        connection.call(method, params, Purpose::OpenThread, out);
    }

    fn thread_opened(
        &mut self,
        result: &Value,
        settings: &mut ThreadSettings,
        connection: &mut Connection,
    ) -> Result<(), Failure> {
        let id: NativeId = (string(&result["thread"]["id"]).parse())
            .map_err(|rule| Failure::new(Code::StartFailed, format!("Codex gave a bad thread id: {rule}")))?;
        check_access(settings.access(), result)?;
        connection.set_thread(id.to_string());
        settings.set_model(string(&result["model"]).to_owned(), non_empty(&result["reasoningEffort"]));
        let mode = result["collaborationMode"]["mode"].as_str();
        let mode = mode.map(|mode| if mode == "plan" { Mode::Plan } else { Mode::Ask });
        self.thread = ThreadState::Open { id, mode, is_ours: result["thread"]["originator"] == CLIENT };
        Ok(())
    }
}

/// An error fails the start, unless a conversation can do without the result. That result is then null.
fn check_result(
    purpose: &Purpose,
    result: Result<Value, RpcError>,
    settings: &ThreadSettings,
) -> Result<Value, Failure> {
    result.or_else(|error| match purpose {
        Purpose::ListModels | Purpose::ListHooks | Purpose::ListQueue => Ok(Value::Null),
        Purpose::ListSkills if !settings.tuning().untrusted => Ok(Value::Null),
        Purpose::Login => Err(classify::failure(Some(401), &format!("Codex refused {KEY_VARIABLE}: {error}"))),
        _ => Err(errors::of_opening(&error.to_string())),
    })
}

/// An administrator's settings outrank the argument by which we mark the project as untrusted.
fn check_project_is_ignored(result: &Value) -> Result<(), Failure> {
    let is_loaded_project = |layer: &&Value| layer["name"]["type"] == "project" && layer["disabledReason"].is_null();
    let Some(layer) = list(&result["layers"]).iter().find(is_loaded_project) else { return Ok(()) };
    let message = format!("Codex would load {} in spite of --untrusted", string(&layer["name"]["dotCodexFolder"]));
    Err(Failure::new(Code::Unsupported, message))
}

/// An administrator's requirements can make Codex open a thread with other access than it was asked for.
fn check_access(asked: Access, opened: &Value) -> Result<(), Failure> {
    let check = |what: &str, asked: &str, given: &Value| {
        let message = format!("Codex was asked for the {what} {asked}, and opened the thread with {given}");
        if given == asked { Ok(()) } else { Err(Failure::new(Code::Unsupported, message)) }
    };
    check("approval policy", asked.policy, &opened["approvalPolicy"])?;
    asked.sandbox.map_or(Ok(()), |sandbox| check("sandbox", sandbox_type(sandbox), &opened["sandbox"]["type"]))
}
