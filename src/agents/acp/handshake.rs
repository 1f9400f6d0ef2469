//! From a new process to an open conversation: `initialize`, a login if needed, then a new, resumed or copied
//! conversation. It keeps what the agent advertised, and returns each request for the driver to send.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::login::{Login, LoginAttempt};
use super::options::{AgentOptions, OptionKind};
use super::quirks::Quirks;
use super::response::{self, Response};
use super::settings::AppliedSettings;
use crate::agents::shared::json::non_empty;
use crate::agents::shared::rpc::RpcError;
use crate::agents::{LaunchContext, Outbox};
use crate::model::{
    AgentEvent, Capabilities, Capability, Code, Failure, McpServer, McpSupport, McpTransport, NativeId, Opening,
    Readiness, RemoteKind, redact,
};
use crate::wire;

const PROTOCOL_VERSION: u64 = 1;

pub struct Handshake {
    quirks: Quirks,
    cwd: String,
    opening: Opening,
    /// The result of `initialize`.
    agent_info: Value,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HandshakeStep {
    Initialize,
    Authenticate,
    /// A copy by the method that the quirks name.
    Fork,
    CloseCopy,
    Open,
}

/// What the driver is to do next.
pub enum HandshakeAction {
    Send {
        step: HandshakeStep,
        method: &'static str,
        params: Value,
    },
    /// `result` has the conversation's models and modes.
    Opened {
        id: NativeId,
        result: Value,
    },
}

type Next = Result<HandshakeAction, Failure>;

/// No `fs` and no `terminal` are advertised, so the agent runs its tools itself. Without `notices`, it would put
/// its own remarks into the answer.
pub fn client_capabilities() -> Value {
    json!({"elicitation": {"form": {}}, "session": {"notices": {}}})
}

pub fn initialize(client_capabilities: Value) -> Next {
    let params = json!({
        "protocolVersion": PROTOCOL_VERSION,
        "clientCapabilities": client_capabilities,
        "clientInfo": {"name": "sidecall", "version": wire::RELEASE},
    });
    send(HandshakeStep::Initialize, "initialize", params)
}

impl Handshake {
    pub fn new(quirks: Quirks, start: &LaunchContext<'_>) -> Self {
        let (cwd, opening) = (start.cwd.to_string_lossy().into_owned(), start.opening.clone());
        Self { quirks, cwd, opening, agent_info: Value::Null }
    }

    pub fn answered(
        &mut self,
        step: HandshakeStep,
        response: Response,
        settings: &AppliedSettings,
        login: &mut Login,
        out: &mut Outbox,
    ) -> Next {
        let result = match response {
            Ok(result) => result,
            Err(error) => return self.refused(step, &error, login, out),
        };
        match step {
            HandshakeStep::Initialize => {
                check_version(&result)?;
                self.agent_info = result;
                let other_version = self.quirks.tested.and_then(|tested| tested.warning(self.version().as_deref()));
                out.events.extend(other_version.map(AgentEvent::Unverified));
                if let Some(attempt) = login.initialized(&self.agent_info)? {
                    return authenticate(attempt, out);
                }
            }
            HandshakeStep::Fork => {
                let opened = result.get("sessionId");
                self.opening = Opening::Resume(parse_id(opened.unwrap_or(&result["newSessionId"]))?);
                // A copy that the agent has opened already is closed first, or it would ignore how we open it.
                if let Some(id) = opened {
                    return send(HandshakeStep::CloseCopy, "session/close", json!({"sessionId": id}));
                }
            }
            HandshakeStep::Authenticate | HandshakeStep::CloseCopy => {}
            HandshakeStep::Open => return Ok(HandshakeAction::Opened { id: self.opened_id(&result)?, result }),
        }
        self.open(settings, out)
    }

    /// Resumes the conversation that is open already.
    pub fn reopen(&mut self, id: NativeId, settings: &AppliedSettings, out: &mut Outbox) -> Next {
        self.opening = Opening::Resume(id);
        self.open(settings, out)
    }

    pub fn can_close(&self) -> bool {
        self.has_session_capability("close")
    }

    pub fn readiness(&self, native_id: NativeId, options: &AgentOptions) -> Readiness {
        let with_id = |words: &[&str]| words.iter().copied().chain([native_id.as_str()]).map(str::to_owned).collect();
        Readiness {
            capabilities: self.capabilities(options),
            version: self.version(),
            resume_command: self.quirks.resume_command.map(with_id),
            native_id,
        }
    }

    fn version(&self) -> Option<String> {
        non_empty(&self.agent_info["agentInfo"]["version"]).or(non_empty(&self.agent_info["_meta"]["agentVersion"]))
    }

    fn capabilities(&self, options: &AgentOptions) -> Capabilities {
        use Capability::*;
        let advertised = [
            (Resume, self.resume_method().is_some()),
            (Fork, self.has_session_capability("fork")),
            (Images, self.advertises("promptCapabilities/image")),
            (Plan, options.plan_mode().is_some()),
            (Model, options.selector(OptionKind::Model).is_some() || options.is_model_fixed()),
            (InspectModels, options.selector(OptionKind::Model).is_some()),
            (Effort, options.selector(OptionKind::Effort).is_some()),
        ];
        let advertised = advertised.into_iter().filter_map(|(capability, offered)| offered.then_some(capability));
        let assumed = [Questions, Mcp, InspectMcp, InspectCommands, InspectContext];
        let all = advertised.chain(assumed).chain(self.quirks.has.iter().copied());
        all.filter(|capability| !self.quirks.lacks.contains(capability)).collect()
    }

    fn has_session_capability(&self, name: &str) -> bool {
        self.advertises(&format!("sessionCapabilities/{name}"))
    }

    fn advertises(&self, path: &str) -> bool {
        self.agent_info["agentCapabilities"].pointer(&format!("/{path}")).is_some_and(|it| it.is_object() || it == true)
    }

    /// `session/resume` is preferred, because `session/load` first replays the whole conversation.
    fn resume_method(&self) -> Option<&'static str> {
        let resume = self.has_session_capability("resume").then_some("session/resume");
        resume.or(self.advertises("loadSession").then_some("session/load"))
    }

    fn open(&self, settings: &AppliedSettings, out: &mut Outbox) -> Next {
        let servers = settings.enabled_servers().filter(|_| !self.quirks.gets_servers_at_start);
        let servers = servers.filter_map(|server| self.server_params(server, out).transpose());
        let servers = servers.collect::<Result<Vec<_>, _>>()?;
        let mut params = json!({"cwd": self.cwd, "mcpServers": servers});
        let directories = &settings.tuning().add_dirs;
        if !directories.is_empty() && self.has_session_capability("additionalDirectories") {
            params["additionalDirectories"] = directories.iter().map(|it| it.to_string_lossy()).collect();
        } else if !directories.is_empty() && !self.quirks.reaches_added_dirs {
            let warning = "this agent cannot be told of --add-dir: the rules count those directories as inside, \
                but the agent may refuse to work there";
            out.emit(AgentEvent::Warning(warning.to_owned()));
        }
        let method = match &self.opening {
            Opening::New => "session/new",
            Opening::Resume(id) => {
                params["sessionId"] = id.as_str().into();
                let unable = || Failure::new(Code::ConversationLost, "this agent cannot resume a conversation");
                self.resume_method().ok_or_else(unable)?
            }
            Opening::Fork(source) => {
                if let Some(fork) = self.quirks.fork {
                    return send(HandshakeStep::Fork, fork.name, (fork.params)(source, &self.cwd));
                }
                params["sessionId"] = source.as_str().into();
                "session/fork"
            }
        };
        send(HandshakeStep::Open, method, params)
    }

    /// `None` for a server that is left out.
    fn server_params(&self, server: &McpServer, out: &mut Outbox) -> Result<Option<Value>, Failure> {
        let pairs = |map: &BTreeMap<String, String>| {
            map.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()
        };
        let name = &server.name;
        let (kind, url, headers) = match &server.transport {
            McpTransport::Stdio { command, args, env } => {
                return Ok(Some(json!({"name": name, "command": command, "args": args, "env": pairs(env)})));
            }
            McpTransport::Remote { kind, url, headers } => (*kind, url, headers),
        };
        let support = McpSupport { sse: self.advertises("mcpCapabilities/sse"), ..McpSupport::PLAIN };
        match support.reaches(kind) {
            Some(RemoteKind::Http) if !self.advertises("mcpCapabilities/http") => {
                Err(Failure::new(Code::Unsupported, format!("this agent cannot reach the MCP server {name} over HTTP")))
            }
            Some(kind) => Ok(Some(json!({"type": kind.name(), "name": name, "url": url, "headers": pairs(headers)}))),
            None => {
                out.emit(AgentEvent::Warning(format!("the MCP server {name} is left out: {}", kind.unreachable())));
                Ok(None)
            }
        }
    }

    fn opened_id(&self, result: &Value) -> Result<NativeId, Failure> {
        match (&self.opening, result["sessionId"].as_str()) {
            (Opening::Resume(id), Some(other)) if other != id.as_str() => {
                let other = redact::excerpt(other, 200);
                let message = format!("asked to resume the conversation {id}, the agent opened {other} instead");
                Err(Failure::new(Code::ConversationLost, message))
            }
            (Opening::Resume(id), _) => Ok(id.clone()),
            _ => parse_id(&result["sessionId"]),
        }
    }

    fn refused(&self, step: HandshakeStep, error: &RpcError, login: &mut Login, out: &mut Outbox) -> Next {
        let failure = response::failure(error);
        let (code, message) = (failure.code, &failure.message);
        if code == Code::AuthRequired
            && step == HandshakeStep::Open
            && let Some(attempt) = login.unasked_attempt()
        {
            return authenticate(attempt, out);
        }
        Err(match (code, step, &self.opening) {
            (Code::AuthRequired | Code::RateLimited, ..) => failure,
            (_, HandshakeStep::Authenticate, _) => Failure::new(Code::AuthRequired, message),
            (_, HandshakeStep::Open | HandshakeStep::Fork, Opening::Resume(id) | Opening::Fork(id)) => {
                Failure::new(Code::ConversationLost, format!("the agent cannot open the conversation {id}: {message}"))
            }
            _ => Failure::new(Code::StartFailed, format!("the agent refused to start: {message}")),
        })
    }
}

fn send(step: HandshakeStep, method: &'static str, params: Value) -> Next {
    Ok(HandshakeAction::Send { step, method, params })
}

fn authenticate(attempt: LoginAttempt, out: &mut Outbox) -> Next {
    out.set_timer(attempt.timeout);
    send(HandshakeStep::Authenticate, "authenticate", json!({"methodId": attempt.method}))
}

fn check_version(agent_info: &Value) -> Result<(), Failure> {
    match agent_info["protocolVersion"].as_u64() {
        Some(version) if version > PROTOCOL_VERSION => {
            let message = format!("the agent speaks only version {version} of ACP, and sidecall {PROTOCOL_VERSION}");
            Err(Failure::new(Code::StartFailed, message))
        }
        _ => Ok(()),
    }
}

fn parse_id(id: &Value) -> Result<NativeId, Failure> {
    id.as_str().unwrap_or_default().parse().map_err(|rule| {
        let id = redact::excerpt(&id.to_string(), 200);
        Failure::new(Code::StartFailed, format!("the agent named its conversation {id}, but {rule}"))
    })
}
