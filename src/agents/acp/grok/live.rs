//! Grok's dialect. It runs a queue of its own, in which our prompts take turns with ones that it begins itself.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use uuid::Uuid;

use super::control::{self, Call, Errand};
use super::guidance::Guidance;
use super::history::History;
use super::retries::Retries;
use super::runs::{Prompt, Run};
use super::sandbox::Confinement;
use super::servers::Servers;
use super::tally::Tally;
use super::tasks::Tasks;
use super::{asks, ending, mentions, screen};
use crate::agents::acp::dialect::{Dialect, Response};
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::acp::permission::Permission;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::{owned, word};
use crate::agents::{Outbox, ReadTail, Start};
use crate::model::{
    AgentEvent, Ask, Capabilities, Capability, Control, ControlId, ControlReply, Message, NativeId, TurnEnd,
};

/// Unless it is sent verbatim, Grok cuts a long prompt and leaves the model to read the rest from a file.
const LONG_PROMPT: usize = 16 << 10;

pub struct Live {
    /// The `_meta` with which the conversation is opened.
    opening: Value,
    has_reopened: bool,
    confinement: Option<Confinement>,
    cwd: PathBuf,
    is_headless: bool,
    /// Grok has called our hook, so it is a version that has them.
    has_hooks: bool,
    /// A call that one of the user's hooks has stopped, until it can be reported.
    denial: Option<AgentEvent>,
    pub(super) prompt: Prompt,
    pub(super) run: Option<Run>,
    /// How the open turn ends, unless another run follows.
    pub(super) end: Option<TurnEnd>,
    /// What a run of its own has said while our prompt's answer was still on its way.
    pub(super) early: String,
    pub(super) guidance: Guidance,
    pub(super) history: History,
    pub(super) retries: Retries,
    pub(super) servers: Servers,
    pub(super) tally: Tally,
    pub(super) tasks: Tasks,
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

    fn shield_mentions(&self, text: &mut String, attachable: &Range<usize>) {
        mentions::shield(text, attachable, &self.cwd);
    }

    fn is_outdated(&self, link: &Link<Call>, read_tail: ReadTail) -> bool {
        self.history.has_foreign_turn(&link.session, read_tail)
    }

    fn screens(&self, _call: &ToolCall) -> bool {
        self.has_hooks
    }

    fn prompting(&mut self, message: &Message, _link: &mut Link<Call>, out: &mut Outbox) {
        let verbatim = matches!(message, Message::Text { text, .. } if text.len() > LONG_PROMPT);
        self.prompt = Prompt { id: Uuid::new_v4().to_string(), verbatim, unanswered: true, has_run: false };
        self.reset_turn();
        // A resumed conversation announces its schedules before it is ready.
        if !self.tasks.is_empty() {
            self.tasks.announce(out);
        }
    }

    fn answered(&mut self, response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        out.events.extend(self.denial.take());
        self.prompt.unanswered = false;
        self.run.take_if(|run| run.id == self.prompt.id);
        let (end, usage) = match response {
            Ok(mut result) => {
                let end = ending::stopped(word(&result["stopReason"]), &result["_meta"], link.is_interrupted());
                if matches!(end, TurnEnd::Completed(_)) {
                    link.accept(None, out);
                }
                (end, result.pointer_mut("/_meta/usage").map(Value::take).unwrap_or_default())
            }
            Err(error) => {
                let known = ending::refused(&error, self.retries.last_error().0).filter(|_| !link.is_interrupted());
                (known.map_or_else(|| link.ending(Err(error), out), TurnEnd::Failed), Value::Null)
            }
        };
        self.run_ended(end, &usage, link, out);
    }

    /// A cancel ends the running prompt and the subagents. The next in Grok's queue would start, and workflows go on.
    fn interrupt(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        link.notify("_x.ai/queue/clear", out);
        link.cancel(out);
        for (method, params) in self.tasks.workflows().map(control::stop) {
            link.request(method, params, Purpose::Dialect(Call::StopWorkflow), out);
        }
        if let Some(end @ TurnEnd::Completed(_)) = &mut self.end {
            *end = TurnEnd::Cancelled;
            self.tally.lose_response();
            self.settle(link, out);
        }
    }

    fn claims(&self, _text: &str) -> bool {
        self.guidance.is_passed_on() || self.is_overtaken() || self.retries.is_pending() || self.is_stopping_workflow()
    }

    fn overhear(&mut self, text: &str, link: &mut Link<Call>, out: &mut Outbox) {
        self.model_spoke(out);
        if self.is_overtaken() {
            self.early.push_str(text);
        } else if !self.is_stopping_workflow() {
            link.say(text, out);
        }
    }

    fn complete(&mut self, call: &mut ToolCall) -> bool {
        super::complete(call);
        if call.name == "spawn_subagent" && call.outcome == Some(true) {
            self.tasks.subagent_started();
        }
        self.denial = screen::denied_by_another_hook(call).or(self.denial.take());
        true
    }

    fn permission(&mut self, mut permission: Permission, link: &mut Link<Call>, out: &mut Outbox) {
        // A denial without a message ends the whole turn, which is right only where nobody could have approved.
        if !self.is_headless {
            permission.reason_member = Some("followup_message");
        }
        permission.of_turn |= self.tasks.holds_turn();
        // Grok names a `kind` for an edit of what runs later, such as a Git hook, and `hookAsk` if a hook wants a person.
        permission.is_safety_check = permission.meta["kind"].is_string() || permission.meta["hookAsk"].is_object();
        permission.ask(link, out);
    }

    fn request(&mut self, id: Value, method: &str, params: Value, link: &mut Link<Call>, out: &mut Outbox) {
        let of_turn = link.is_ours(&params) || self.tasks.holds_turn();
        match method {
            "_x.ai/ask_user_question" => {
                let questions = asks::questions(&params);
                let ask = Ask::Questions(questions.clone());
                link.ask(id, ask, of_turn, move |verdict| asks::answers(questions, verdict), out);
            }
            "_x.ai/exit_plan_mode" => link.ask(id, asks::plan(&params), of_turn, asks::plan_outcome, out),
            "_x.ai/hooks/run" => {
                self.has_hooks = true;
                screen::run(id, params, link, out);
            }
            _ => link.refuse(&id, method, out),
        }
    }

    fn notification(&mut self, method: &str, params: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        out.events.extend(self.denial.take());
        let update = &params["update"];
        if update["sessionUpdate"] == "response_completed" && !self.is_overtaken() {
            self.tally.response(&update["usage"]);
        }
        if !link.is_ours(params) {
            if update["sessionUpdate"] == "turn_completed" && update["stop_reason"] != "end_turn" {
                self.tally.lose_response();
            }
            return;
        }
        self.history.heard(params);
        if self.tasks.update(update, link.turn.is_some(), out) {
            return self.settle(link, out);
        }
        match method {
            _ if link.session.is_empty() => {}
            "_x.ai/queue/changed" => {
                if let Some(run) = owned(&params["runningPromptId"]) {
                    self.run_began(run, link, out);
                }
            }
            "_x.ai/session_notification" | "session/update" => self.news(params, link, out),
            "_x.ai/mcp_initialized" => self.servers.check(link, out),
            "_x.ai/mcp/server_status" => self.servers.changed(params, link, out),
            _ => {}
        }
    }

    fn control(
        &mut self,
        id: ControlId,
        mut control: Control,
        link: &mut Link<Call>,
        out: &mut Outbox,
    ) -> Option<Control> {
        match &mut control {
            Control::Configure(wanted) if wanted.instructions.is_some() && wanted.model != link.tuning.model => {
                out.emit(AgentEvent::Done { id, reply: Ok(ControlReply::NeedsRestart) });
                return None;
            }
            Control::Steer { text, attachable } => self.shield_mentions(text, attachable),
            _ => {}
        }
        let Some((method, params, errand)) = control::request(&control, &self.tasks) else { return Some(control) };
        link.request(method, params, Purpose::Dialect(Call::Control(id, errand)), out);
        None
    }

    fn response(&mut self, call: Call, response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        match call {
            Call::Control(id, errand) => {
                let reply = control::reply(errand, response, link);
                if errand == Errand::Steer && reply.is_ok() && link.turn.is_some() {
                    self.guidance.queue(id);
                }
                out.emit(AgentEvent::Done { id, reply });
            }
            Call::Servers => {
                self.servers.listed(response, link, out);
                self.settle(link, out);
            }
            Call::StopWorkflow => {}
        }
    }

    fn timer(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        if self.retries.is_throttled() && link.turn.is_some() {
            self.retries.give_up();
            return link.cancel(out);
        }
        self.follow_up_missed(link, out);
    }
}

impl Live {
    pub fn new(start: &Start<'_>, opening: Value, confinement: Option<Confinement>, is_headless: bool) -> Self {
        Self {
            opening,
            has_reopened: false,
            confinement,
            cwd: start.cwd.to_owned(),
            is_headless,
            has_hooks: false,
            denial: None,
            prompt: Prompt::default(),
            run: None,
            end: None,
            early: String::new(),
            guidance: Guidance::default(),
            history: History::new(super::sessions(start.env)),
            retries: Retries::default(),
            servers: Servers::default(),
            tally: Tally::default(),
            tasks: Tasks::default(),
        }
    }

    /// What such a run says is Grok's reply to our command, and not the model's.
    fn is_stopping_workflow(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.id.starts_with(control::STOP_WORKFLOW))
    }

    fn model_spoke(&mut self, out: &mut Outbox) {
        self.guidance.model_spoke(out);
        self.retries.model_spoke();
    }

    fn news(&mut self, params: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        let update = &params["update"];
        match word(&update["sessionUpdate"]) {
            "user_message_chunk" if self.run.as_ref().is_some_and(|run| run.id == self.prompt.id) => {
                link.accept(update["_meta"]["promptIndex"].as_u64().map(|index| index.to_string()), out);
            }
            "agent_thought_chunk" => self.model_spoke(out),
            "response_started" | "tool_call_delta_chunk" => self.retries.model_spoke(),
            "response_completed" if !self.is_overtaken() => {
                self.model_spoke(out);
                self.guidance.pause();
                out.emit(AgentEvent::MessageBreak);
            }
            "tool_call_update" if matches!(update["status"].as_str(), Some("completed" | "failed")) => {
                self.guidance.pause();
            }
            "turn_completed" if update["prompt_id"] != *self.prompt.id => self.own_run_ended(params, link, out),
            "auto_compact_completed" => {
                link.accept(None, out);
                out.emit(AgentEvent::Compacted);
            }
            "retry_state" => self.retries.announced(update, out),
            _ => {}
        }
    }
}
