//! Kimi's dialect. The wire tells only half of what happens, so the journal is read whenever more is awaited.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::blind::{Blind, SENTENCE};
use super::journal::Journal;
use super::prose::{self, Aside};
use super::reports::Reports;
use super::runs::{Prompt, Runs, Whose};
use super::{kind_of, project};
use crate::agents::acp::dialect::{Dialect, Response};
use crate::agents::acp::link::{Link, Purpose};
use crate::agents::acp::permission::Permission;
use crate::agents::acp::tools::ToolCall;
use crate::agents::json::owned;
use crate::agents::{Outbox, Start, verdict};
use crate::model::{
    AgentEvent, Capabilities, Capability, Code, Control, ControlId, Failure, Message, Mode, Opening, Topic, TurnEnd,
    Usage,
};

/// The pause between looks at the journal doubles from the first to the last while nothing happens.
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LAST_PAUSE: Duration = Duration::from_millis(250);
/// The pause while nothing is awaited but a scheduled wake-up.
const IDLE_PAUSE: Duration = Duration::from_secs(2);
/// The journal is written a moment after the fact. Past this, what is awaited will not come.
const PATIENCE: Duration = Duration::from_secs(5);
/// How soon after a task's end Kimi begins its turn about it.
const AFTERMATH: Duration = Duration::from_secs(1);
/// The commands that it answers without a turn.
const BUILT_IN: [&str; 5] = ["/status", "/usage", "/mcp", "/tasks", "/help"];

pub enum Call {
    Inspect(ControlId),
    /// `/mcp`, to learn whether our servers have started.
    CheckServers,
    /// `session/close`, as the only way to stop what `session/cancel` does not reach.
    Halt,
}

pub struct Live {
    cwd: PathBuf,
    /// It opens a conversation that exists, and so ignores `additionalDirectories`.
    resumes: bool,
    journal: Journal,
    /// Records that follow the end of our prompt's run, and wait until the wire has told of that end too.
    backlog: VecDeque<Value>,
    runs: Runs,
    blind: Blind,
    /// `Some` while the open turn is a compaction, which goes on after its prompt is answered.
    compaction: Option<Compaction>,
    reports: Reports,
    /// The call by which the model is entering plan mode, of which no mode update follows.
    entering_plan: Option<String>,
    /// How long the journal has been watched without news.
    quiet: Duration,
    task_ended: bool,
}

#[derive(Default)]
struct Compaction {
    answered: bool,
    outcome: Option<TurnEnd>,
}

impl Dialect for Live {
    type Call = Call;

    /// Its own `session/fork` opens the copy without the MCP servers.
    const COPY: Option<&'static str> = Some("session/fork");
    const REFUSAL: Option<&'static str> = Some("was denied by permission");

    fn amend(&self, capabilities: &mut Capabilities) {
        capabilities.extend([Capability::Headless, Capability::Compact, Capability::Effort]);
        capabilities.extend(self.journal.folder().map(|_| Capability::Usage));
    }

    fn opened(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        self.journal.look(out);
        self.reports.check_servers(link, out);
        if self.resumes {
            out.events.extend(project::directories_ignored(&link.tuning));
        }
    }

    fn denying(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        out.events.extend(project::runs_unasked(&link.tuning, &self.cwd));
    }

    fn shield(&self, text: &str, _link: &Link<Call>) -> &'static str {
        super::shield(text)
    }

    fn prompting(&mut self, message: &Message, _link: &mut Link<Call>, out: &mut Outbox) {
        let command = if let Message::Command(command) = message { command.split_whitespace().next() } else { None };
        if matches!(message, Message::Compact(_)) || command == Some("/compact") {
            self.compaction = Some(Compaction::default());
        } else if command.is_none_or(|command| !BUILT_IN.contains(&command)) {
            self.runs.prompt = Some(Prompt::default());
            self.watch(out);
        } else {
            out.emit(AgentEvent::Usage(Usage::NO_TOKENS));
        }
    }

    fn answered(&mut self, response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        let has_begun = response.is_ok();
        let end = link.ending(response, out);
        match (&mut self.compaction, &mut self.runs.prompt) {
            (Some(compaction), _) if has_begun => compaction.answered = true,
            (_, Some(prompt)) if !matches!(end, TurnEnd::Cancelled | TurnEnd::Rejected(_)) => {
                prompt.on_wire = Some(end);
                self.watch(out);
            }
            _ => return self.end(end, link, out),
        }
        self.settle(link, out);
    }

    fn interrupt(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        link.cancel(out);
        self.settle(link, out);
    }

    /// The first chunk of a turn takes the long way, so that it is known to have been heard.
    fn claims(&self, text: &str) -> bool {
        self.runs.prompt.as_ref().is_some_and(|prompt| !prompt.heard)
            || self.reports.is_awaited()
            || prose::aside(text).is_some()
    }

    fn overhear(&mut self, text: &str, link: &mut Link<Call>, out: &mut Outbox) {
        if self.reports.takes(text) {
            return;
        }
        let Some(aside) = prose::aside(text) else {
            if !text.is_empty() {
                self.hear();
            }
            return link.say(text, out);
        };
        let outcome = match aside {
            Aside::Compacting => return,
            Aside::Compacted => {
                out.emit(AgentEvent::Compacted);
                TurnEnd::Completed(None)
            }
            Aside::NotCompacted => TurnEnd::Failed(verdict::failure(None, text)),
        };
        if let Some(compaction) = &mut self.compaction {
            compaction.outcome = Some(outcome);
            self.settle(link, out);
        }
    }

    /// Until a call runs, its input is only the text of its content, which is sent whole each time it grows.
    fn complete(&mut self, call: &mut ToolCall) -> bool {
        call.kind = kind_of(&call.name).to_owned();
        if call.input.is_null() && call.outcome.is_none() {
            let arguments = call.texts.first().filter(|text| text.trim_end().ends_with('}'));
            call.input = arguments.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        }
        !call.input.is_null()
    }

    fn permission(&mut self, mut permission: Permission, link: &mut Link<Call>, out: &mut Outbox) {
        let call = &mut permission.call;
        if call.name == "ExitPlanMode" {
            call.texts.retain(|text| !text.starts_with(SENTENCE));
        } else if call.input.is_null() && self.journal.folder().is_some() {
            self.blind.hold(permission);
            return self.watch(out);
        }
        permission.ask(link, out);
    }

    fn notification(&mut self, _method: &str, params: &Value, link: &mut Link<Call>, out: &mut Outbox) {
        let update = &params["update"];
        let Some(id) = owned(&update["toolCallId"]) else { return };
        self.hear();
        // The journal is not watched while a request waits, and the end of its call says that the turn goes on.
        if matches!(update["status"].as_str(), Some("completed" | "failed")) {
            self.watch(out);
        }
        if update["title"] == "EnterPlanMode" {
            self.entering_plan = Some(id);
        } else if update["status"] == "completed" && self.entering_plan.take_if(|call| *call == id).is_some() {
            link.mode_changed(Mode::Plan, out);
        }
    }

    fn control(&mut self, id: ControlId, control: Control, link: &mut Link<Call>, out: &mut Outbox) -> Option<Control> {
        let command = match control {
            Control::Inspect(Topic::Mcp) => "/mcp",
            Control::Inspect(Topic::Context) => "/usage",
            other => return Some(other),
        };
        self.reports.ask(command, Call::Inspect(id), link, out);
        None
    }

    fn response(&mut self, call: Call, _response: Response, link: &mut Link<Call>, out: &mut Outbox) {
        match call {
            Call::Inspect(id) => self.reports.inspected(id, link, out),
            Call::CheckServers => {
                self.reports.servers_checked(link, out);
                self.settle(link, out);
            }
            Call::Halt => self.end(TurnEnd::Cancelled, link, out),
        }
    }

    fn timer(&mut self, _link: &mut Link<Call>, out: &mut Outbox) {
        self.journal.look(out);
    }

    fn file_read(&mut self, _path: &Path, tail: io::Result<Vec<u8>>, link: &mut Link<Call>, out: &mut Outbox) {
        let Some(records) = self.journal.read(&link.session, &tail.unwrap_or_default(), out) else { return };
        for record in &records {
            self.quiet = Duration::ZERO;
            self.task_ended |= record["type"] == "task.terminated";
            self.blind.note(record);
        }
        self.backlog.extend(records);
        self.settle(link, out);
        if self.journal.folder().is_none() {
            return;
        }
        if self.awaits_news(link) {
            let pause = self.quiet.clamp(FIRST_PAUSE, LAST_PAUSE);
            self.quiet = self.quiet.saturating_add(pause);
            out.set_timer(pause);
        } else if !self.runs.tally.tasks.is_empty() {
            out.set_timer(IDLE_PAUSE);
        }
    }
}

impl Live {
    pub fn new(index: Option<PathBuf>, start: &Start<'_>) -> Self {
        Self {
            cwd: start.cwd.to_owned(),
            resumes: *start.opening != Opening::New,
            backlog: VecDeque::new(),
            journal: index.map_or(Journal::OutOfReach, |index| Journal::Sought { index }),
            runs: Runs::default(),
            blind: Blind::default(),
            compaction: None,
            reports: Reports::default(),
            entering_plan: None,
            quiet: Duration::ZERO,
            task_ended: false,
        }
    }

    fn hear(&mut self) {
        if let Some(prompt) = &mut self.runs.prompt {
            prompt.heard = true;
        }
    }

    fn watch(&mut self, out: &mut Outbox) {
        self.quiet = Duration::ZERO;
        out.set_timer(FIRST_PAUSE);
    }

    fn awaits_news(&self, link: &Link<Call>) -> bool {
        self.runs.prompt.as_ref().is_some_and(|prompt| prompt.on_wire.is_some() || !link.is_waiting())
            || self.runs.running == Some(Whose::Its)
            || self.runs.outcome.is_some()
            || self.runs.tally.tasks.iter().any(|task| !task.scheduled)
            || self.blind.is_holding()
            || self.task_ended
    }

    /// Does whatever has been waiting for news, or for patience to run out.
    fn settle(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        self.task_ended &= self.quiet < AFTERMATH;
        while !is_halting(link) {
            self.end_prompt(link, out);
            self.end_run(link, out);
            let waits_for_wire = self.runs.prompt.as_ref().is_some_and(|prompt| prompt.in_journal.is_some());
            let Some(record) = (if waits_for_wire { None } else { self.backlog.pop_front() }) else { break };
            self.runs.note(&record, link, out);
        }
        self.blind.release(self.quiet >= PATIENCE || link.is_interrupted(), link, out);
        if is_halting(link) {
            return self.backlog.clear();
        }
        if let Some(end) = self.compaction.as_mut().filter(|it| it.answered).and_then(|it| it.outcome.take()) {
            return self.end(end, link, out);
        }
        if link.is_interrupted() && (self.runs.is_unseen() || self.runs.outcome.is_some() || self.compaction.is_some())
        {
            link.request("session/close", json!({}), Purpose::Dialect(Call::Halt), out);
        }
    }

    /// Settles how our prompt's run ended, once both the wire and the journal have said so.
    fn end_prompt(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        let is_unseen = self.runs.is_unseen();
        let gives_up = self.journal.folder().is_none() || (self.quiet >= PATIENCE && !is_unseen);
        let is_over = |prompt: &Prompt| prompt.on_wire.is_some() && (prompt.in_journal.is_some() || gives_up);
        if !self.runs.prompt.as_ref().is_some_and(is_over) || !self.reports.servers_are_known(link, out) {
            return;
        }
        let Some(prompt) = self.runs.prompt.take() else { return };
        let tally = &mut self.runs.tally;
        match prompt.in_journal {
            Some(TurnEnd::Completed(_)) if tally.needs_retelling => out.emit(AgentEvent::Message(tally.text.clone())),
            Some(_) => {}
            None => tally.lose_count(out),
        }
        link.hand_over_turn();
        self.runs.outcome = Some(match (prompt.on_wire, prompt.in_journal) {
            (Some(TurnEnd::Failed(login)), _) if login.code == Code::AuthRequired => TurnEnd::Failed(login),
            (_, Some(TurnEnd::Failed(failure))) => TurnEnd::Failed(prompt.given_up.unwrap_or(failure)),
            (_, Some(end)) => end,
            (Some(end), None) if prompt.heard || end != TurnEnd::Completed(None) => end,
            _ => {
                let message = "Kimi ended the turn without a word, as it does when its model fails";
                TurnEnd::Failed(Failure::new(Code::AgentError, message))
            }
        });
    }

    /// Ends the turn with its latest run, unless that is an answer which its subagents will add to.
    fn end_run(&mut self, link: &mut Link<Call>, out: &mut Outbox) {
        let tally = &self.runs.tally;
        let is_delegated = tally.has_subagents_at_work()
            || self.journal.awaits_subagents()
            || (tally.has_undelivered_results() && self.quiet < PATIENCE);
        if let Some(end) = self.runs.outcome.take_if(|end| !(is_delegated && matches!(end, TurnEnd::Completed(_)))) {
            self.end(end, link, out);
        }
    }

    fn end(&mut self, end: TurnEnd, link: &mut Link<Call>, out: &mut Outbox) {
        let was_stopped = link.is_interrupted();
        if !self.journal.end_turn() || end == TurnEnd::Cancelled {
            self.runs.tally.lose_count(out);
        }
        self.runs.tally.end_turn();
        (self.compaction, self.runs.prompt, self.runs.outcome) = (None, None, None);
        link.end_turn(end, out);
        self.runs.running.take_if(|_| was_stopped);
        if self.runs.running == Some(Whose::Its) {
            link.begin_turn(out);
        }
    }
}

fn is_halting(link: &Link<Call>) -> bool {
    link.rpc.pending().any(|purpose| matches!(purpose, Purpose::Dialect(Call::Halt)))
}
