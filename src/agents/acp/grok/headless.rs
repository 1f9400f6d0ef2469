//! `grok --resume ID --prompt-file FILE`. A tool that needs approval cancels the turn there, and still it exits 0.

use std::ffi::OsString;

use serde_json::Value;

use super::sandbox::Confinement;
use super::{LONG_PROMPT, NAME, REFUSAL, Stored, complete, shield};
use crate::agents::acp::headless::{self, Reader};
use crate::agents::acp::tools::ToolCall;
use crate::agents::acp::turn;
use crate::agents::json::word;
use crate::agents::{Launch, Outbox, Start, verdict};
use crate::model::{AgentEvent, Code, Failure, Headless, Mode, NativeId, TurnEnd, Usage};

const NOT_APPROVED: &str = "User cancelled the execution";

pub fn launch(start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
    let (tuning, stored) = (start.tuning, Stored::opened_by(start));
    let confinement = Confinement::of(start, stored.as_ref())?;
    let profiles = confinement.as_ref().zip(stored.as_ref().and_then(Stored::profile));
    let changes_sandbox = profiles.is_some_and(|(wanted, saved)| wanted.profile != saved);
    let lacks = [
        (tuning.mode == Mode::Plan, "--mode plan"),
        (tuning.instructions.is_some(), "--instructions"),
        (changes_sandbox, "way to change the --sandbox that a conversation began with"),
    ];
    let id = headless::conversation(NAME, start, turn, &lacks)?;
    // It would take anything but a UUID for a title, and look for an unknown one on its vendor's servers.
    if stored.is_none() {
        return Err(Failure::new(Code::ConversationLost, format!("Grok has no conversation {id} on this machine")));
    }
    let file = start.scratch.join("prompt.txt");
    let permission = if turn.approves_all { "--always-approve" } else { "--permission-mode=default" };
    let mut args: Vec<OsString> =
        ["--resume", id.as_str(), "--output-format=streaming-json", permission, "--prompt-file"].map(Into::into).into();
    args.push(file.clone().into());
    args.extend(tuning.model.iter().map(|model| format!("--model={model}").into()));
    args.extend(tuning.effort.iter().map(|effort| format!("--reasoning-effort={effort}").into()));
    args.extend((turn.text.len() > LONG_PROMPT).then(|| "--verbatim".into()));
    let files = vec![(file, headless::prompt(start, turn, shield(&turn.text)).into_bytes())];
    let env = confinement.iter().map(Confinement::variable).collect();
    let stream = Stream { id: id.clone(), unchecked: confinement, calls: Vec::new(), denied: false };
    Ok(Launch { env, files, ..headless::launch(args, stream) })
}

struct Stream {
    id: NativeId,
    /// Checked at the first output, which comes before the model is asked.
    unchecked: Option<Confinement>,
    calls: Vec<ToolCall>,
    denied: bool,
}

impl Reader for Stream {
    const VENDOR: &'static str = NAME;

    fn frame(&mut self, mut frame: Value, out: &mut Outbox) -> Option<TurnEnd> {
        if let Some(confinement) = &self.unchecked {
            confinement.look(out);
        }
        match frame["type"].as_str()? {
            "text" => out.text(frame["data"].as_str()?),
            "usage" => out.emit(AgentEvent::MessageBreak),
            "tool_call" => {
                let mut call = ToolCall::default();
                call.merge(&mut frame);
                complete(&mut call);
                out.emit(call.started());
                self.calls.push(call);
            }
            "tool_call_update" => self.tool_update(frame, out)?,
            "error" => {
                let message = frame["message"].as_str().unwrap_or("Grok reported an error");
                return Some(TurnEnd::Failed(verdict::failure(None, message)));
            }
            "end" => {
                out.emit(AgentEvent::Accepted { native_turn: None });
                out.emit(AgentEvent::Usage(usage(&frame)));
                return headless::strayed(&self.id, &frame["sessionId"]).or_else(|| Some(self.ending(&frame)));
            }
            _ => {}
        }
        None
    }

    fn file_read(&mut self, events: &[u8], out: &mut Outbox) {
        if let Some(Err(failure)) = self.unchecked.take().map(|confinement| confinement.check(events)) {
            out.emit(AgentEvent::Failed(failure));
        }
    }
}

impl Stream {
    fn tool_update(&mut self, mut frame: Value, out: &mut Outbox) -> Option<()> {
        let at = self.calls.iter().position(|call| frame["toolCallId"] == *call.id)?;
        self.calls.get_mut(at)?.merge(&mut frame);
        let ok = self.calls.get(at)?.outcome?;
        let call = self.calls.swap_remove(at);
        let output = call.texts.join("\n");
        if !ok && output.starts_with(NOT_APPROVED) {
            self.denied = true;
            out.emit(call.denied("nobody can be asked in a headless turn"));
        } else if !ok && output.contains(REFUSAL) {
            out.emit(call.denied(&output));
        }
        out.emit(AgentEvent::ToolEnded { id: call.id, ok, output });
        Some(())
    }

    fn ending(&self, frame: &Value) -> TurnEnd {
        match word(&frame["stopReason"]) {
            "cancelled" if self.denied => {
                let failure = Failure::new(Code::Denied, "Grok gave up the turn at a tool that needs approval");
                TurnEnd::Failed(failure.with_hint("Wake it without --headless, or with --on-approval allow"))
            }
            reason => turn::stopped(reason, false),
        }
    }
}

/// Here the input tokens leave out those of the cache.
fn usage(end: &Value) -> Usage {
    let tokens = &end["usage"];
    let input =
        ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"].map(|it| tokens[it].as_u64());
    Usage {
        input_tokens: input.into_iter().flatten().reduce(u64::saturating_add),
        output_tokens: tokens["output_tokens"].as_u64(),
        cached_input_tokens: tokens["cache_read_input_tokens"].as_u64(),
        cost_usd: end["total_cost_usd"].as_f64(),
    }
}
