//! A short run of the agent's program, whose output says how to start it. It is supervised like the agent itself.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;

use crate::agents::{Driver, Launch, Outbox, Probe};
use crate::model::{AgentCommand, AgentEvent, Code, Failure};
use crate::session::Startup;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_OUTPUT_BYTES: usize = 256 << 10;

/// A start that waits for its probe.
pub(super) struct PendingStart {
    pub startup: Startup,
    pub output: ProbeOutput,
    pub has_exited: bool,
}

/// The probe's stdout, and the driver that gathers it.
#[derive(Clone, Default)]
pub(super) struct ProbeOutput(Rc<RefCell<String>>);

impl ProbeOutput {
    pub fn launch(&self, probe: &Probe) -> Launch {
        let args = probe.args.iter().map(Into::into).collect();
        Launch { args, env: Vec::new(), files: Vec::new(), driver: Box::new(self.clone()) }
    }

    pub fn take(&self) -> String {
        self.0.take()
    }
}

impl Driver for ProbeOutput {
    fn start(&mut self, out: &mut Outbox) {
        out.close_input();
        out.set_timer(TIMEOUT);
    }

    fn frame(&mut self, frame: Value, out: &mut Outbox) {
        self.plain_line(&frame.to_string(), out);
    }

    fn plain_line(&mut self, line: &str, _out: &mut Outbox) {
        let mut output = self.0.borrow_mut();
        if output.len() + line.len() < MAX_OUTPUT_BYTES {
            output.extend([line, "\n"]);
        }
    }

    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn timer(&mut self, out: &mut Outbox) {
        let message = "the agent's program did not say in time what it can do";
        out.emit(AgentEvent::Failed(Failure::new(Code::StartTimeout, message)));
    }
}
