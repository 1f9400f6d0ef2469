//! A new task in Codex's cloud: by `codex exec --cloud`, or by `codex cloud exec` where Codex still has that.

use std::ffi::OsString;
use std::process::ExitStatus;

use serde_json::Value;

use super::exec::{ExecDriver, start_failure};
use super::unsupported::{refuse, refuse_live_settings};
use crate::agents::shared::classify::{ExitKind, StopReason};
use crate::agents::{Driver, Launch, LaunchContext, Outbox, shared::classify};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, TurnEnd};

const CLOUD: &str = "Codex's cloud";

pub fn launch(start: &LaunchContext<'_>, turn: &Headless, help: &str) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    refuse_live_settings(start)?;
    refuse(tuning.sandbox.is_some(), "--sandbox", CLOUD)?;
    refuse(tuning.effort.is_some(), "--effort", CLOUD)?;
    refuse(tuning.untrusted, "--untrusted", CLOUD)?;
    refuse(!tuning.add_dirs.is_empty(), "--add-dir", CLOUD)?;
    refuse(!tuning.denied_kinds.is_empty(), "--deny", CLOUD)?;
    let instructions = tuning.instructions.iter().map(|text| format!("<instructions>\n{text}\n</instructions>"));
    let prompt =
        Vec::from_iter(instructions.chain([turn.text.clone()]).chain(tuning.schema_instruction())).join("\n\n");
    let environment = format!("--env={}", turn.cloud_env.as_deref().unwrap_or_default());
    let lists = |word: &str| help.lines().any(|line| line.split_whitespace().next() == Some(word));
    if lists("--cloud") {
        let model = tuning.model.as_ref().map(|model| format!("--model={model}"));
        let args = ["exec", "--cloud", &environment, "--json", "--skip-git-repo-check"];
        Ok(reading_stdin(args.into_iter().chain(model.as_deref()), ExecDriver::new(prompt)))
    } else if lists("cloud") {
        refuse(tuning.model.is_some(), "--model", CLOUD)?;
        Ok(reading_stdin(["cloud", "exec", &environment], CloudExecDriver { prompt, task: None }))
    } else {
        Err(Failure::new(Code::Unsupported, "the help of this Codex lists neither `--cloud` nor `cloud`"))
    }
}

fn reading_stdin<'a>(args: impl IntoIterator<Item = &'a str>, driver: impl Driver + 'static) -> Launch {
    let args = args.into_iter().chain(["-"]).map(OsString::from).collect();
    Launch { args, env: Vec::new(), files: Vec::new(), driver: Box::new(driver) }
}

/// The driver for `codex cloud exec`, which hands the task over and prints its address. That is the answer.
struct CloudExecDriver {
    prompt: String,
    task: Option<String>,
}

impl Driver for CloudExecDriver {
    fn start(&mut self, out: &mut Outbox) {
        out.input.append(&mut std::mem::take(&mut self.prompt).into_bytes());
        out.close_input();
    }

    fn frame(&mut self, _frame: Value, _out: &mut Outbox) {}

    fn plain_line(&mut self, line: &str, out: &mut Outbox) {
        if self.task.is_none() && line.starts_with("https://") {
            out.emit(AgentEvent::Accepted { native_turn: None });
            out.text(self.task.insert(line.trim().to_owned()));
        }
    }

    fn command(&mut self, _command: AgentCommand, _out: &mut Outbox) {}

    fn exited(&mut self, status: ExitStatus, stderr: &str, out: &mut Outbox) {
        // If it exits with 0 and no address, or is killed, there may be a task, so the turn is left to be lost.
        if self.task.is_some() {
            out.emit(AgentEvent::TurnEnded(classify::ending(StopReason::Answered(None))));
        } else if ExitKind::of(status) == ExitKind::Error {
            out.emit(AgentEvent::TurnEnded(TurnEnd::Failed(start_failure(status, stderr))));
        }
    }
}
