//! An agent that is started by a bare `--command` is driven as plain ACP until it gives its name. If that name is one
//! that we know, its own driver takes over.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde_json::Value;

use super::plain::Plain;
use crate::agents::{Driver, Environment, Launch, LaunchContext, Outbox, ReadTail, Vendor};
use crate::model::{AgentCommand, AgentEvent, Capability, Failure, McpServer, Opening, Tuning};

/// The name that each known agent gives in `initialize`, and its vendor.
pub type KnownAgents = &'static [(&'static str, &'static dyn Vendor)];

pub struct ByCommand(pub KnownAgents);

impl Vendor for ByCommand {
    fn live(&self, start: &LaunchContext<'_>) -> Result<Launch, Failure> {
        let plain = Plain::new(&[]).live(start)?;
        let unnamed = UnnamedAgent {
            known: self.0,
            cwd: start.cwd.to_owned(),
            opening: start.opening.clone(),
            tuning: start.tuning.clone(),
            mcp_servers: start.mcp_servers.to_vec(),
            env: start.env.clone(),
            scratch: start.scratch.to_owned(),
            login_method: start.login_method.map(str::to_owned),
        };
        let recognizer = Recognizer { driver: plain.driver, unnamed: Some(unnamed), first_request: Vec::new() };
        Ok(Launch { driver: Box::new(recognizer), ..plain })
    }
}

struct Recognizer {
    driver: Box<dyn Driver>,
    /// `Some` until `initialize` is answered.
    unnamed: Option<UnnamedAgent>,
    /// The `initialize` that the plain driver has sent.
    first_request: Vec<u8>,
}

/// What it takes to make the agent's own driver.
struct UnnamedAgent {
    known: KnownAgents,
    cwd: PathBuf,
    opening: Opening,
    tuning: Tuning,
    mcp_servers: Vec<McpServer>,
    env: Environment,
    scratch: PathBuf,
    login_method: Option<String>,
}

impl UnnamedAgent {
    /// The driver for an agent of this `name`, not yet started.
    fn driver_for(self, name: &str) -> Result<Option<Box<dyn Driver>>, Failure> {
        let Self { known, cwd, opening, tuning, mcp_servers, env, scratch, login_method } = &self;
        let Some((_, vendor)) = known.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            return Ok(None);
        };
        let login_method = login_method.as_deref();
        let start =
            LaunchContext { cwd, opening, tuning, mcp_servers, env, scratch, login_method, is_recognized: true };
        Ok(Some(vendor.live(&start)?.driver))
    }
}

impl Driver for Recognizer {
    fn start(&mut self, out: &mut Outbox) {
        self.driver.start(out);
        self.first_request.clone_from(&out.input);
    }

    fn text_delta<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        self.driver.text_delta(line)
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        if let Some(unnamed) = self.unnamed.take_if(|_| frame["result"].get("protocolVersion").is_some()) {
            match unnamed.driver_for(frame["result"]["agentInfo"]["name"].as_str().unwrap_or_default()) {
                Ok(Some(driver)) => {
                    let mut unsent = Outbox::default();
                    self.driver = driver;
                    self.driver.start(&mut unsent);
                    out.events.extend(unsent.events);
                    // A dialect with capabilities of its own sends `initialize` again. Any other uses this result.
                    if unsent.input != self.first_request {
                        return out.input.extend(unsent.input);
                    }
                }
                Ok(None) => {}
                Err(failure) => return out.emit(AgentEvent::Failed(failure)),
            }
        }
        let earlier = out.events.len();
        self.driver.frame(frame, out);
        for event in out.events.iter_mut().skip(earlier) {
            // The vendor's one-shot command cannot be made from a command line that we do not know.
            if let AgentEvent::Ready(readiness) = event {
                readiness.capabilities.remove(&Capability::Headless);
            }
        }
    }

    fn stderr_line(&mut self, line: &str, out: &mut Outbox) {
        self.driver.stderr_line(line, out);
    }

    fn command(&mut self, command: AgentCommand, out: &mut Outbox) {
        // The only command before the agent's name is `Shutdown`, which another driver would not know of.
        self.unnamed = None;
        self.driver.command(command, out);
    }

    fn timer(&mut self, out: &mut Outbox) {
        self.driver.timer(out);
    }

    fn file_read(&mut self, path: &Path, tail: io::Result<Vec<u8>>, out: &mut Outbox) {
        self.driver.file_read(path, tail, out);
    }

    fn is_outdated(&self, read_tail: ReadTail) -> bool {
        self.driver.is_outdated(read_tail)
    }

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        self.driver.exited(status, stderr, out);
    }
}
