//! From a new process to `Ready`: `initialize`, then a new, resumed or copied conversation, then its tuning.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::dialect::{Dialect, Response};
use super::driver::{Acp, Life};
use super::link::Purpose;
use super::offers::Setting;
use super::turn::failure;
use crate::agents::json::owned;
use crate::agents::rpc::RpcError;
use crate::agents::{Outbox, Start};
use crate::model::{
    AgentEvent, Capabilities, Capability, Code, Failure, McpServer, McpTransport, NativeId, Opening, Readiness,
};
use crate::wire;

const PROTOCOL_VERSION: u64 = 1;
/// Stored credentials are taken up at once. Any longer, and the agent is waiting for a person with a browser.
const LOGGING_IN: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    Initialize,
    Authenticate,
    /// A copy by the dialect's method.
    Copy,
    /// Whatever else must come before `Open`.
    Prepare,
    Open,
}

pub struct Handshake {
    cwd: String,
    opening: Opening,
    /// The result of `initialize`.
    introduction: Value,
    tried_login: bool,
}

impl Handshake {
    pub fn new(start: &Start<'_>) -> Self {
        let cwd = start.cwd.to_string_lossy().into_owned();
        Self { cwd, opening: start.opening.clone(), introduction: Value::Null, tried_login: false }
    }

    /// Whether the agent has the optional method `session/NAME`, or the session capability of that name.
    pub fn offers_method(&self, name: &str) -> bool {
        self.advertises(&format!("sessionCapabilities/{name}"))
    }

    fn advertises(&self, path: &str) -> bool {
        self.introduction["agentCapabilities"]
            .pointer(&format!("/{path}"))
            .is_some_and(|it| it.is_object() || it == true)
    }

    /// `session/resume` is preferred, because `session/load` first replays the whole conversation.
    fn resume_method(&self) -> Option<&'static str> {
        let resume = self.offers_method("resume").then_some("session/resume");
        resume.or(self.advertises("loadSession").then_some("session/load"))
    }
}

impl<D: Dialect> Acp<D> {
    /// No `fs` and no `terminal` are advertised, so the agent runs its tools itself.
    pub(super) fn initialize(&mut self, out: &mut Outbox) {
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": self.with_meta("clientCapabilities", json!({"elicitation": {"form": {}}})),
            "clientInfo": {"name": "sidecall", "version": wire::RELEASE},
        });
        self.send(Stage::Initialize, "initialize", params, out);
    }

    pub(super) fn advance(&mut self, stage: Stage, response: Response, out: &mut Outbox) {
        let advanced = match (stage, response) {
            (Stage::Initialize, Ok(introduction)) => self.introduced(introduction, out),
            (Stage::Authenticate | Stage::Prepare, Ok(_)) => self.open(out),
            (Stage::Copy, Ok(copy)) => self.copied(&copy, out),
            (Stage::Open, Ok(session)) => self.opened(&session, out),
            (stage, Err(error)) => self.refused(stage, &error, out),
        };
        if let Err(failure) = advanced {
            out.emit(AgentEvent::Failed(failure));
        }
    }

    pub(super) fn is_logging_in(&self) -> bool {
        self.link.rpc.pending().any(|purpose| matches!(purpose, Purpose::Opening(Stage::Authenticate)))
    }

    pub(super) fn give_up_login(&mut self, out: &mut Outbox) {
        self.link.rpc.abandon(|_| true);
        out.emit(AgentEvent::Failed(Failure::new(Code::AuthRequired, "the agent is waiting for someone to log in")));
    }

    pub(super) fn ready(&mut self, out: &mut Outbox) {
        let Ok(native_id) = self.link.session.parse() else { return };
        if self.dialect.reopens() {
            self.handshake.opening = Opening::Resume(native_id);
            return self.advance(Stage::Prepare, Ok(Value::Null), out);
        }
        self.life = Life::Ready;
        let introduction = &self.handshake.introduction;
        out.emit(AgentEvent::Ready(Readiness {
            native_id,
            capabilities: self.capabilities(),
            version: owned(&introduction["agentInfo"]["version"]).or(owned(&introduction["_meta"]["agentVersion"])),
            resume_command: self.dialect.resume_command(&self.link.session),
        }));
        self.link.announce_commands(out);
    }

    fn send(&mut self, stage: Stage, method: &str, params: Value, out: &mut Outbox) {
        let params = self.with_meta(method, params);
        self.link.rpc.request(method, params, Purpose::Opening(stage), out);
    }

    fn introduced(&mut self, introduction: Value, out: &mut Outbox) -> Result<(), Failure> {
        if let Some(version) = introduction["protocolVersion"].as_u64().filter(|version| *version > PROTOCOL_VERSION) {
            let message = format!("the agent speaks only version {version} of ACP, and sidecall {PROTOCOL_VERSION}");
            return Err(Failure::new(Code::StartFailed, message));
        }
        self.handshake.introduction = introduction;
        self.open(out)
    }

    fn open(&mut self, out: &mut Outbox) -> Result<(), Failure> {
        let enabled = self.link.mcp_servers.iter().filter(|it| !self.link.tuning.mcp_disabled.contains(&it.name));
        let servers: Vec<_> = enabled.map(|server| self.describe(server)).collect::<Result<_, _>>()?;
        let mut params = json!({"cwd": self.handshake.cwd, "mcpServers": servers});
        let directories = &self.link.tuning.add_dirs;
        if !directories.is_empty() && self.handshake.offers_method("additionalDirectories") {
            params["additionalDirectories"] = directories.iter().map(|it| it.to_string_lossy()).collect();
        } else if !directories.is_empty() && !self.dialect.adds_directories() {
            let warning = "this agent cannot be told of --add-dir: the rules count those directories as inside, \
                but the agent may refuse to work there";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
        let method = match &self.handshake.opening {
            Opening::New => "session/new",
            Opening::Resume(id) => {
                params["sessionId"] = id.as_str().into();
                let unable = || Failure::new(Code::ConversationLost, "this agent cannot resume a conversation");
                self.handshake.resume_method().ok_or_else(unable)?
            }
            Opening::Fork(source) => {
                if let Some(method) = D::COPY {
                    let params = self.dialect.copy_params(source, &self.handshake.cwd);
                    self.send(Stage::Copy, method, params, out);
                    return Ok(());
                }
                params["sessionId"] = source.as_str().into();
                "session/fork"
            }
        };
        self.send(Stage::Open, method, params, out);
        Ok(())
    }

    fn describe(&self, McpServer { name, transport }: &McpServer) -> Result<Value, Failure> {
        let pairs = |map: &BTreeMap<String, String>| {
            map.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()
        };
        match transport {
            McpTransport::Stdio { command, args, env } => {
                Ok(json!({"name": name, "command": command, "args": args, "env": pairs(env)}))
            }
            McpTransport::Http { url, headers } if self.handshake.advertises("mcpCapabilities/http") => {
                Ok(json!({"type": "http", "name": name, "url": url, "headers": pairs(headers)}))
            }
            McpTransport::Http { .. } => {
                Err(Failure::new(Code::Unsupported, format!("this agent cannot reach the MCP server {name} over HTTP")))
            }
        }
    }

    /// A copy that the agent has opened already is closed first, or it would ignore how we open it.
    fn copied(&mut self, copy: &Value, out: &mut Outbox) -> Result<(), Failure> {
        let opened = copy.get("sessionId");
        self.handshake.opening = Opening::Resume(named(opened.unwrap_or(&copy["newSessionId"]))?);
        let Some(id) = opened else { return self.open(out) };
        self.send(Stage::Prepare, "session/close", json!({"sessionId": id}), out);
        Ok(())
    }

    fn opened(&mut self, session: &Value, out: &mut Outbox) -> Result<(), Failure> {
        let id = match (&self.handshake.opening, session["sessionId"].as_str()) {
            (Opening::Resume(id), Some(other)) if other != id.as_str() => {
                let message = format!("asked to resume the conversation {id}, the agent opened {other:.200} instead");
                return Err(Failure::new(Code::ConversationLost, message));
            }
            (Opening::Resume(id), _) => id.clone(),
            _ => named(&session["sessionId"])?,
        };
        self.link.session = id.to_string();
        self.link.offers.learn(session);
        self.dialect.opened(&mut self.link, out);
        self.tune_at_start(out);
        Ok(())
    }

    fn refused(&mut self, stage: Stage, error: &RpcError, out: &mut Outbox) -> Result<(), Failure> {
        let failure = failure(error);
        let (code, message) = (failure.code, &failure.message);
        if let (Code::AuthRequired, Stage::Open, Some(method), false) =
            (code, stage, D::LOGIN, self.handshake.tried_login)
        {
            self.handshake.tried_login = true;
            self.send(Stage::Authenticate, "authenticate", json!({"methodId": method}), out);
            out.set_timer(LOGGING_IN);
            return Ok(());
        }
        Err(match (code, stage, &self.handshake.opening) {
            (Code::AuthRequired | Code::RateLimited, ..) => failure,
            (_, Stage::Authenticate, _) => Failure::new(Code::AuthRequired, message),
            (_, Stage::Open | Stage::Copy, Opening::Resume(id) | Opening::Fork(id)) => {
                Failure::new(Code::ConversationLost, format!("the agent cannot open the conversation {id}: {message}"))
            }
            _ => Failure::new(Code::StartFailed, format!("the agent refused to start: {message}")),
        })
    }

    fn capabilities(&self) -> Capabilities {
        use Capability::*;
        let (handshake, offers) = (&self.handshake, &self.link.offers);
        let advertised = [
            (Resume, handshake.resume_method().is_some()),
            (Fork, handshake.offers_method("fork")),
            (Images, handshake.advertises("promptCapabilities/image")),
            (Plan, offers.plan_mode().is_some()),
            (Model, offers.knob(Setting::Model).is_some()),
            (InspectModels, offers.knob(Setting::Model).is_some()),
            (Effort, offers.knob(Setting::Effort).is_some()),
        ];
        let advertised = advertised.into_iter().filter_map(|(capability, offered)| offered.then_some(capability));
        let mut capabilities =
            advertised.chain([Questions, Mcp, InspectMcp, InspectCommands, InspectContext]).collect();
        self.dialect.amend(&mut capabilities);
        capabilities
    }
}

fn named(id: &Value) -> Result<NativeId, Failure> {
    id.as_str().unwrap_or_default().parse().map_err(|rule| {
        Failure::new(Code::StartFailed, format!("the agent named its conversation {:.200}, but {rule}", id.to_string()))
    })
}
