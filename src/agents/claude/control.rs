//! Our requests to Claude Code, and what becomes of each reply.

use serde_json::{Value, json};

use super::live::Live;
use super::message::UserMessage;
use super::rewind::{Progress, Rewind};
use super::tuning::{Step, Tune};
use super::{catalog, word};
use crate::agents::{Outbox, verdict};
use crate::model::{AgentEvent, Code, Control, ControlId, ControlReply, Failure, Topic};

/// What a reply is wanted for.
pub enum Awaited {
    Initialize,
    Tune(Box<Tune>, Step),
    Inspect(ControlId, Topic),
    Rewind(ControlId, Rewind),
    Done(ControlId),
    Nothing,
}

impl Live {
    pub fn ask(&mut self, request: &Value, awaited: Awaited, out: &mut Outbox) {
        self.requests_sent += 1;
        let id = format!("sidecall-{}", self.requests_sent);
        out.send(&json!({"type": "control_request", "request_id": id, "request": request}));
        self.awaited.insert(id, awaited);
    }

    pub fn control(&mut self, id: ControlId, control: Control, out: &mut Outbox) {
        let inspected = |inspection| AgentEvent::Done { id, reply: Ok(ControlReply::Inspection(inspection)) };
        let (request, awaited) = match control {
            Control::Steer { text, attachable } => {
                let message = UserMessage::text(&text, attachable, &[], self.catalog.version());
                let turn = self.turn.as_mut().ok_or_else(|| Failure::new(Code::NoActiveTurn, "the turn has ended"));
                let sent = turn.and_then(|turn| turn.steer(id, message?, out));
                return sent.unwrap_or_else(|failure| out.emit(AgentEvent::Done { id, reply: Err(failure) }));
            }
            Control::Configure(tuning) => return self.configure(id, tuning, out),
            Control::Rewind { turn, latest, files, conversation, dry_run } => {
                return self.rewind(id, Rewind::begin(turn, latest, files, conversation, dry_run), out);
            }
            Control::Inspect(Topic::Commands) => return out.emit(inspected(self.catalog.named("commands"))),
            Control::Inspect(Topic::Agents) => return out.emit(inspected(self.catalog.named("agents"))),
            Control::Inspect(Topic::Account) => return out.emit(inspected(self.catalog.account())),
            Control::Inspect(topic @ Topic::Mcp) => (json!({"subtype": "mcp_status"}), Awaited::Inspect(id, topic)),
            // It names the model in use too. In full detail it would make dozens of API calls.
            Control::Inspect(topic @ (Topic::Context | Topic::Models)) => {
                (json!({"subtype": "get_context_usage", "detail": "summary"}), Awaited::Inspect(id, topic))
            }
            Control::Reconnect(server) => {
                (json!({"subtype": "mcp_reconnect", "serverName": server}), Awaited::Done(id))
            }
            Control::StopTask(task) if self.tasks.is_scheduled(&task) => {
                let failure = Failure::new(Code::Unsupported, "only the model can delete a task that it has scheduled")
                    .with_hint(format!("Ask it to: sidecall prompt NAME 'Cancel the scheduled job {task}'"));
                return out.emit(AgentEvent::Done { id, reply: Err(failure) });
            }
            Control::StopTask(task) => (json!({"subtype": "stop_task", "task_id": task}), Awaited::Done(id)),
        };
        self.ask(&request, awaited, out);
    }

    /// Takes in a `control_response`. Our own answers come back as these too, under ids that we did not issue.
    pub fn response(&mut self, response: &Value, out: &mut Outbox) {
        let Some(awaited) = self.awaited.remove(word(&response["request_id"])) else { return };
        let reply = if response["subtype"] == "success" { Ok(&response["response"]) } else { Err(refusal(response)) };
        match awaited {
            Awaited::Initialize => match reply {
                Ok(reply) => self.initialized(reply, out),
                Err(failure) => self.fail(Failure { code: Code::StartFailed, ..failure }, out),
            },
            Awaited::Tune(tune, step) => self.tuned(*tune, step, reply, out),
            Awaited::Inspect(id, topic) => {
                let inspection = reply.map(|reply| match topic {
                    Topic::Mcp => catalog::mcp_servers(reply, &self.tuning.mcp_disabled),
                    Topic::Models => self.catalog.models(self.tuning.model.as_deref(), reply["model"].as_str()),
                    _ => catalog::context(reply),
                });
                out.emit(AgentEvent::Done { id, reply: inspection.map(ControlReply::Inspection) });
            }
            Awaited::Rewind(id, rewind) => self.rewind(id, rewind.answered(reply), out),
            Awaited::Done(id) => out.emit(AgentEvent::Done { id, reply: reply.map(|_| ControlReply::Done) }),
            Awaited::Nothing => {}
        }
    }

    fn rewind(&mut self, id: ControlId, progress: Progress, out: &mut Outbox) {
        match progress {
            Progress::Ask(rewind, request) => self.ask(&request, Awaited::Rewind(id, rewind), out),
            Progress::Done(reply) => out.emit(AgentEvent::Done { id, reply: Ok(reply) }),
        }
    }
}

fn refusal(response: &Value) -> Failure {
    let error = word(&response["error"]);
    let failure = verdict::failure(None, error);
    if error.starts_with("Unsupported control request") {
        Failure::new(Code::Unsupported, format!("this release of Claude Code is too old: {failure}"))
    } else if error.starts_with("Server not found") {
        Failure { code: Code::UnknownServer, ..failure }
    } else {
        failure
    }
}
