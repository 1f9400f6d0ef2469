//! Grok's dialect. It runs a queue of its own, in which our prompts take turns with ones that it begins itself.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use uuid::Uuid;

use super::control::{self, Call, Errand};
use super::guidance::Guidance;
use super::sandbox::Confinement;
use super::{LONG_PROMPT, asks};
use crate::agents::acp::dialect::{Dialect, Response};
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::acp::permission::Permission;
use crate::agents::acp::tools::ToolCall;
use crate::agents::acp::turn;
use crate::agents::json::{list, owned, word};
use crate::agents::{Outbox, verdict};
use crate::model::{
    AgentEvent, Ask, Capabilities, Capability, Code, Control, ControlId, ControlReply, Message, NativeId, Task,
    TaskKind, TurnEnd, Usage, UsageSum, redact,
};

const RATE_LIMITED: i64 = -32003;
/// How the id begins of a run for guidance that came too late for its turn.
const LATE_GUIDANCE: &str = "interject-fallback";
/// Such a run begins at once. If none has by now, the guidance was in time after all.
const LATE_GUIDANCE_WAIT: Duration = Duration::from_secs(2);
const TICKS_A_DOLLAR: f64 = 1e10;

#[derive(Default)]
pub struct Live {
    /// The `_meta` with which the conversation is opened.
    opening: Value,
    has_reopened: bool,
    confinement: Option<Confinement>,
    /// Our latest prompt.
    prompt: Prompt,
    /// The id of the prompt that Grok is working on.
    running: Option<String>,
    /// What a run of its own has said while our prompt's answer was still on its way.
    early: String,
    guidance: Guidance,
    usage: UsageSum,
    tasks: Vec<Task>,
}

#[derive(Default)]
struct Prompt {
    id: String,
    verbatim: bool,
    unanswered: bool,
    has_run: bool,
}

impl Dialect for Live {
    type Call = Call;

    const COPY: Option<&'static str> = Some("_x.ai/session/fork");
    const REFUSAL: Option<&'static str> = Some(super::REFUSAL);

    fn amend(&self, capabilities: &mut Capabilities) {
        use Capability::*;
        capabilities.extend([Fork, Headless, Steer, Compact, RewindFiles, RewindConversation, Images, Sandbox]);
        capabilities.extend([Effort, Instructions, Tasks, Usage, InspectAccount]);
    }

    fn resume_command(&self, id: &str) -> Option<Vec<String>> {
        Some(["grok", "--resume", id].map(str::to_owned).into())
    }

    fn meta(&mut self, method: &str) -> Value {
        match method {
            // The echo of a prompt has the index by which a rewind names it.
            "clientCapabilities" => json!({"x.ai/userMessageEcho": true}),
            "session/new" | "session/resume" | "session/load" => self.opening.clone(),
            "session/prompt" => json!({"promptId": self.prompt.id, "verbatim": self.prompt.verbatim}),
            _ => Value::Null,
        }
    }

    fn copy_params(&self, source: &NativeId, cwd: &str) -> Value {
        json!({"sourceSessionId": source, "sourceCwd": cwd, "newCwd": cwd})
    }

    fn opened(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        // It lists no modes, and claims success for any name. These two work.
        link.offers.learn(&json!({"modes": {"availableModes": [{"id": "default"}, {"id": "plan"}]}}));
        if let Some(confinement) = &self.confinement {
            confinement.look(out);
        }
    }

    /// Each change of model resets the system prompt, and restoring a conversation's model counts as one.
    fn reopens(&mut self) -> bool {
        self.opening["systemPromptOverride"].is_string() && !std::mem::replace(&mut self.has_reopened, true)
    }

    fn file_read(&mut self, _: &Path, events: io::Result<Vec<u8>>, link: &mut Link<Call>, out: &mut Outbox) {
        if let Some(Err(failure)) = self.confinement.as_ref().map(|it| it.check(&events.unwrap_or_default())) {
            link.rpc.abandon(|_| true);
            out.emit(AgentEvent::Failed(failure));
        }
    }

    fn shield(&self, text: &str, _link: &Link<Call>) -> &'static str {
        super::shield(text)
    }

    fn prompting(&mut self, message: &Message, _link: &mut Link<Call>, _out: &mut Outbox) {
        let verbatim = matches!(message, Message::Text { text, .. } if text.len() > LONG_PROMPT);
        self.prompt = Prompt { id: Uuid::new_v4().to_string(), verbatim, unanswered: true, has_run: false };
        self.usage = UsageSum::default();
    }

    fn answered(&mut self, response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        self.prompt.unanswered = false;
        self.running.take_if(|running| *running == self.prompt.id);
        if let Ok(result) = &response {
            self.count(&result["_meta"]["usage"], out);
        }
        let is_limited = response.as_ref().is_err_and(|error| error.code == Some(RATE_LIMITED));
        let mut end = link.ending(response, out);
        if let (TurnEnd::Failed(failure), true) = (&mut end, is_limited) {
            failure.code = Code::RateLimited;
        }
        self.conclude(end, link, out);
    }

    /// A cancel ends only the running prompt, and the next in its queue would start.
    fn interrupt(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        link.notify("_x.ai/queue/clear", out);
        link.cancel(out);
    }

    fn claims(&self, _text: &str) -> bool {
        self.guidance.is_passed_on() || self.is_overtaken()
    }

    fn overhear(&mut self, text: &str, link: &mut Link<Call>, out: &mut Outbox) {
        self.guidance.model_spoke(out);
        if self.is_overtaken() { self.early.push_str(text) } else { link.say(text, out) }
    }

    fn complete(&mut self, call: &mut ToolCall) -> bool {
        super::complete(call);
        true
    }

    /// A denial without a message would end the whole turn.
    fn permission(&mut self, mut permission: Permission, link: &mut Link<Call>, out: &mut Outbox) {
        permission.reason_member = Some("followup_message");
        permission.ask(link, out);
    }

    fn request(&mut self, id: Value, method: &str, params: Value, link: &mut Link<Call>, out: &mut Outbox) {
        let of_turn = link.is_ours(&params);
        match method {
            "_x.ai/ask_user_question" => {
                let questions = asks::questions(&params);
                let ask = Ask::Questions(questions.clone());
                link.ask(id, ask, of_turn, move |verdict| asks::answers(questions, verdict), out);
            }
            "_x.ai/exit_plan_mode" => link.ask(id, asks::plan(&params), of_turn, asks::plan_outcome, out),
            _ => link.refuse(&id, method, out),
        }
    }

    fn notification(&mut self, method: &str, params: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        match method {
            _ if link.session.is_empty() || !link.is_ours(params) => {}
            "_x.ai/queue/changed" => self.queue_changed(owned(&params["runningPromptId"]), link, out),
            "_x.ai/session_notification" | "session/update" => self.news(&params["update"], link, out),
            _ => {}
        }
    }

    fn control(&mut self, id: ControlId, control: Control, link: &mut Link<Call>, out: &mut Outbox) -> Option<Control> {
        if matches!(&control, Control::Configure(it) if it.instructions.is_some() && it.model != link.tuning.model) {
            out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::NeedsRestart) });
            return None;
        }
        let Some((method, params, errand)) = control::request(&control, &self.tasks) else { return Some(control) };
        link.request(method, params, Purpose::Dialect(Call { id, errand }), out);
        None
    }

    fn response(&mut self, Call { id, errand }: Call, response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        let reply = control::reply(errand, response, link);
        if errand == Errand::Steer && reply.is_ok() && link.turn.is_some() {
            self.guidance.queue(id);
        }
        out.emit(AgentEvent::Done { id, reply });
    }

    fn timer(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        if !self.prompt.unanswered && self.running.is_none() && link.turn.is_some() {
            if link.is_interrupted() {
                return self.conclude(TurnEnd::Cancelled, link, out);
            }
            self.guidance.pause();
            self.guidance.model_spoke(out);
            self.conclude(TurnEnd::Completed(None), link, out);
        }
    }
}

impl Live {
    pub fn new(opening: Value, confinement: Option<Confinement>) -> Self {
        Self { opening, confinement, ..Self::default() }
    }

    fn is_overtaken(&self) -> bool {
        let is_another = |id: &String| *id != self.prompt.id && !id.starts_with(LATE_GUIDANCE);
        self.prompt.unanswered && self.prompt.has_run && self.running.as_ref().is_some_and(is_another)
    }

    fn queue_changed(&mut self, running: Option<String>, link: &mut Link<Call>, out: &mut Outbox) {
        // A run is over when it says how it ended, which is after it has left the queue.
        let Some(running) = running.filter(|id| self.running.as_ref() != Some(id)) else { return };
        self.prompt.has_run |= running == self.prompt.id;
        self.guidance.pause();
        self.running = Some(running);
        match link.turn {
            None => self.begin(link, out),
            Some(_) if self.is_overtaken() => {}
            Some(_) => out.emit(AgentEvent::MessageBreak),
        }
    }

    fn news(&mut self, update: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        match word(&update["sessionUpdate"]) {
            "user_message_chunk" if self.running.as_ref() == Some(&self.prompt.id) => {
                link.accept(update["_meta"]["promptIndex"].as_u64().map(|index| index.to_string()), out);
            }
            "agent_thought_chunk" => self.guidance.model_spoke(out),
            "response_completed" if !self.is_overtaken() => {
                self.guidance.model_spoke(out);
                self.guidance.pause();
                out.emit(AgentEvent::MessageBreak);
            }
            "tool_call_update" if matches!(update["status"].as_str(), Some("completed" | "failed")) => {
                self.guidance.pause();
            }
            "turn_completed" if update["prompt_id"] != *self.prompt.id => self.own_run_ended(update, link, out),
            "auto_compact_completed" => {
                link.accept(None, out);
                out.emit(AgentEvent::Compacted);
            }
            "retry_state" if update["type"] == "retrying" => {
                // What was streamed of the failed attempt will be said again.
                out.emit(AgentEvent::Message(String::new()));
                let cause = verdict::failure(None, update["reason"].as_str().unwrap_or("the model request failed"));
                out.emit(AgentEvent::Notice(format!("Grok is retrying: {cause}")));
            }
            "background_tasks" => {
                self.tasks.retain(|task| task.kind == TaskKind::Agent);
                let running = list(&update["tasks"]).iter().filter(|task| task["status"] == "running");
                self.tasks.extend(running.filter_map(|it| task(&it["task_id"], TaskKind::Shell, it)));
                out.emit(AgentEvent::Tasks(self.tasks.clone()));
            }
            news @ ("subagent_spawned" | "subagent_finished") => {
                let id = &update["subagent_id"];
                self.tasks.retain(|task| *id != *task.id);
                self.tasks.extend(task(id, TaskKind::Agent, update).filter(|_| news == "subagent_spawned"));
                out.emit(AgentEvent::Tasks(self.tasks.clone()));
            }
            _ => {}
        }
    }

    /// A run that Grok began has no JSON-RPC result. One that ran ahead of our prompt is folded into our turn.
    fn own_run_ended(&mut self, update: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        let is_the_last = self.running.take_if(|running| update["prompt_id"] == **running).is_some();
        if link.turn.is_none() {
            return;
        }
        self.count(&update["usage"], out);
        if is_the_last && !self.prompt.unanswered {
            let end = match (update["stop_reason"].as_str().unwrap_or("end_turn"), owned(&update["agent_result"])) {
                (reason @ ("error" | "rate_limit"), cause) => {
                    TurnEnd::Failed(verdict::failure(None, &format!("{reason}: {}", cause.unwrap_or_default())))
                }
                (reason, _) => link.stopped(reason),
            };
            self.conclude(end, link, out);
        }
    }

    /// Ends the turn, unless guidance that came too late for it is about to get a run of its own.
    fn conclude(&mut self, end: TurnEnd, link: &mut Link<Call>, out: &mut Outbox) {
        let is_steering =
            |purpose: &Purpose<Call>| matches!(purpose, Purpose::Dialect(it) if it.errand == Errand::Steer);
        let guided = self.guidance.is_unread()
            || link.rpc.pending().any(is_steering)
            || self.running.as_ref().is_some_and(|id| id.starts_with(LATE_GUIDANCE));
        if guided && matches!(end, TurnEnd::Completed(_)) && !link.is_interrupted() {
            return out.set_timer(LATE_GUIDANCE_WAIT);
        }
        self.guidance = Guidance::default();
        link.end_turn(end, out);
        if self.running.is_some() {
            self.begin(link, out);
        }
        link.say(&std::mem::take(&mut self.early), out);
    }

    fn begin(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        self.usage = UsageSum::default();
        link.begin_turn(out);
    }

    fn count(&mut self, tokens: &Value, out: &mut Outbox) {
        let Some(usage) = turn::usage(tokens) else { return };
        let cost = tokens["costUsdTicks"].as_f64().filter(|_| tokens["costIsPartial"] != true);
        out.emit(AgentEvent::Usage(
            self.usage.add(Usage { cost_usd: cost.map(|ticks| ticks / TICKS_A_DOLLAR), ..usage }),
        ));
    }
}

fn task(id: &Value, kind: TaskKind, about: &Value) -> Option<Task> {
    let description = owned(&about["description"]).or_else(|| owned(&about["command"])).unwrap_or_default();
    Some(Task { id: owned(id)?, kind, description: redact::text(&description).into_owned(), scheduled: false })
}
