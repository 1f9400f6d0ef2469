//! A new task in Codex's cloud: by `codex exec --cloud`, or by `codex cloud exec` where Codex still has that.

use std::process::ExitStatus;

use serde_json::Value;

use super::exec::{Exec, refusal};
use super::{instructed, model, plain, refuse, refuse_live_settings, words};
use crate::agents::{Driver, Launch, Outbox, Start};
use crate::model::{AgentCommand, AgentEvent, Code, Failure, Headless, TurnEnd};

const CLOUD: &str = "Codex's cloud";

pub fn launch(start: &Start<'_>, turn: &Headless, help: &str) -> Result<Launch, Failure> {
    let tuning = start.tuning;
    refuse_live_settings(start)?;
    refuse(tuning.sandbox.is_some(), "--sandbox", CLOUD)?;
    refuse(tuning.effort.is_some(), "--effort", CLOUD)?;
    let prompt = Vec::from_iter([instructed(turn, tuning)].into_iter().chain(tuning.schema_instruction())).join("\n\n");
    let environment = format!("--env={}", turn.cloud_env.as_deref().unwrap_or_default());
    let lists = |word: &str| help.lines().any(|line| line.split_whitespace().next() == Some(word));
    if lists("--cloud") {
        let mut args = words(["exec", "--cloud", &environment, "--json", "--skip-git-repo-check"]);
        args.extend(model(tuning).into_iter().chain(words(["-"])));
        Ok(plain(args, Exec::in_cloud(prompt)))
    } else if lists("cloud") {
        refuse(tuning.model.is_some(), "--model", CLOUD)?;
        Ok(plain(words(["cloud", "exec", &environment, "-"]), Submission { prompt, task: None }))
    } else {
        Err(Failure::new(Code::Unsupported, "the help of this Codex lists neither `--cloud` nor `cloud`"))
    }
}

/// The driver for `codex cloud exec`, which hands the task over and prints its address. That is the answer.
struct Submission {
    prompt: String,
    task: Option<String>,
}

impl Driver for Submission {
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
        match (&self.task, status.code()) {
            (Some(_), _) => out.emit(AgentEvent::TurnEnded(TurnEnd::Completed(None))),
            // Whether there is a task is unknown, so the turn is lost.
            (None, Some(0) | None) => {}
            (None, Some(_)) => out.emit(AgentEvent::TurnEnded(TurnEnd::Failed(refusal(status, stderr)))),
        }
    }
}
