//! The command line of one headless turn: `codex exec resume`, or a new task in Codex's cloud.

mod cloud;
mod exec;

use std::ffi::OsString;

use serde_json::Value;

use self::exec::Exec;
use super::{confines, records, sandbox_mode, schema};
use crate::agents::{Driver, Launch, Probe, Start};
use crate::model::{Code, Failure, Headless, Mode, NativeId, Opening, Sandbox, Tuning};

pub const CLOUD_PROBE: Probe = Probe { args: &["--help"], launch: cloud::launch };

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
    refuse_live_settings(start)?;
    match start.opening {
        Opening::Resume(id) => resume(start, turn, id),
        _ => Err(Failure::new(Code::Unsupported, "a headless turn needs a conversation that has begun")),
    }
}

fn refuse_live_settings(start: &Start<'_>) -> Result<(), Failure> {
    refuse(start.tuning.mode == Mode::Plan, "--mode plan", "Codex's headless command")?;
    // They could only be given as arguments, which every user can read.
    refuse(!start.mcp_servers.is_empty(), "--mcp-config", "Codex's headless command")
}

fn resume(start: &Start<'_>, turn: &Headless, id: &NativeId) -> Result<Launch, Failure> {
    // Given anything else, Codex begins a new conversation and exits 0.
    if uuid::Uuid::try_parse(id.as_str()).is_err() {
        return Err(Failure::new(Code::ConversationLost, format!("{id} is not the id of a Codex conversation")));
    }
    let tuning = start.tuning;
    // `exec` refuses whatever Codex would ask about. It has no policy that asks about everything, so a read-only
    // sandbox stands for one. The choice stays with the thread, so only `--sandbox full` lifts the sandbox.
    let (sandbox, policy) = match (tuning.sandbox, turn.approves_all) {
        (Some(sandbox), approves_all) if approves_all || confines(Some(sandbox)) => (sandbox, "on-request"),
        (_, true) => (Sandbox::WorkspaceWrite, "never"),
        (_, false) => (Sandbox::ReadOnly, "on-request"),
    };
    let mut args = words(["exec", "--sandbox", sandbox_mode(sandbox)]);
    args.extend(setting("approval_policy", policy));
    args.extend(setting("approvals_reviewer", "user"));
    args.extend(setting("features.unbounded_connection_retries", false));
    args.extend(tuning.effort.iter().flat_map(|effort| setting("model_reasoning_effort", effort.as_str())));
    args.extend(tuning.mcp_disabled.iter().flat_map(|name| setting(&format!("mcp_servers.{name}.enabled"), false)));
    args.extend(words(["resume", "--json", "--skip-git-repo-check"]));
    args.extend(model(tuning));
    let files = Vec::from_iter(
        schema::native(tuning).map(|schema| (start.scratch.join("schema.json"), schema.to_string().into())),
    );
    args.extend(files.iter().flat_map(|(path, _)| ["--output-schema".into(), path.into()]));
    args.extend(words([id.as_str(), "-"]));
    let prompt = schema::in_words(instructed(turn, tuning), tuning);
    let totals = records::totals(id, start.env).unwrap_or_default();
    Ok(Launch { files, ..plain(args, Exec::resuming(id, sandbox, totals, prompt)) })
}

/// A resumed thread ignores new instructions in its configuration, so they go ahead of the prompt.
fn instructed(turn: &Headless, tuning: &Tuning) -> String {
    match &tuning.instructions {
        Some(instructions) => format!("<instructions>\n{instructions}\n</instructions>\n\n{}", turn.text),
        None => turn.text.clone(),
    }
}

fn refuse(is_set: bool, flag: &str, by: &str) -> Result<(), Failure> {
    if is_set { Err(Failure::new(Code::Unsupported, format!("{by} cannot take {flag}"))) } else { Ok(()) }
}

fn plain(args: Vec<OsString>, driver: impl Driver + 'static) -> Launch {
    Launch { args, env: Vec::new(), files: Vec::new(), driver: Box::new(driver) }
}

fn words<const N: usize>(words: [&str; N]) -> Vec<OsString> {
    words.map(OsString::from).into()
}

/// Codex reads the value as TOML, whose strings and booleans are JSON's.
fn setting(key: &str, value: impl Into<Value>) -> Vec<OsString> {
    words(["-c", &format!("{key}={}", value.into())])
}

fn model(tuning: &Tuning) -> Option<OsString> {
    tuning.model.as_ref().map(|model| format!("--model={model}").into())
}
