//! Kimi's dialect. The wire tells only half of what happens, so the journal is polled whenever more is awaited. This
//! part passes what either says to the others, and ends a turn when they agree.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::commands::{self, BuiltInCommands};
use super::journal::JournalReader;
use super::permissions::{self, PendingPermissions};
use super::polling::PollTimer;
use super::prose::{self, CompactionNews};
use super::purpose::{KimiClient, KimiPurpose};
use super::runs::KimiRuns;
use super::{files, project, tools};
use crate::agents::acp::{Dialect, ForkMethod, Permission, Quirks, Response, ToolCall};
use crate::agents::shared::classify;
use crate::agents::shared::json::non_empty;
use crate::agents::{LaunchContext, Outbox};
use crate::model::{
    AgentEvent, Capabilities, Capability, Control, ControlId, Message, Mode, Opening, Topic, TurnEnd, Usage,
};

pub const QUIRKS: Quirks = Quirks {
    args: &["acp"],
    has: &[Capability::Headless, Capability::Compact, Capability::Effort],
    // Kimi opens the copy without the MCP servers, so it has to be resumed.
    fork: Some(ForkMethod {
        name: "session/fork",
        params: |source, cwd| json!({"sessionId": source, "cwd": cwd, "mcpServers": []}),
    }),
    command_escape: Some(commands::escape),
    refusal_words: Some("was denied by permission"),
    sends_text_late: false,
    ..Quirks::NONE
};

pub struct KimiDialect {
    cwd: PathBuf,
    /// Kimi opens a conversation that exists, and so ignores `additionalDirectories`.
    resumes: bool,
    journal: JournalReader,
    poll: PollTimer,
    /// Records that follow the end of our prompt's run, and wait until the wire has told of that end too.
    backlog: VecDeque<Value>,
    runs: KimiRuns,
    permissions: PendingPermissions,
    commands: BuiltInCommands,
    /// `Some` while the open turn is a compaction, which goes on after its prompt is answered.
    compaction: Option<Compaction>,
    /// The call by which the model is entering plan mode, of which no mode update follows.
    plan_mode_call: Option<String>,
}

#[derive(Default)]
struct Compaction {
    is_answered: bool,
    end: Option<TurnEnd>,
}

impl Dialect for KimiDialect {
    type Purpose = KimiPurpose;

    fn opened(&mut self, client: &mut KimiClient, out: &mut Outbox) {
        self.journal.poll(out);
        self.commands.check_servers(client, out);
        out.events.extend(project::writes_unasked(&self.cwd));
        if self.resumes {
            out.events.extend(project::directories_ignored(client.settings.tuning()));
        }
    }

    fn add_capabilities(&self, capabilities: &mut Capabilities) {
        if self.journal.is_following() {
            capabilities.insert(Capability::Usage);
        }
    }

    fn before_prompt(&mut self, message: &Message, out: &mut Outbox) {
        let command = if let Message::Command(command) = message { command.split_whitespace().next() } else { None };
        if matches!(message, Message::Compact(_)) || command == Some("/compact") {
            self.compaction = Some(Compaction::default());
        } else if command.is_some_and(commands::is_built_in) {
            out.emit(AgentEvent::Usage(Usage::NO_TOKENS));
        } else {
            self.runs.prompt_sent();
            self.poll.restart(out);
        }
    }

    fn prompt_answered(&mut self, response: Response, client: &mut KimiClient, out: &mut Outbox) {
        let has_begun = response.is_ok();
        let end = client.turn.read_response(response, out);
        match &mut self.compaction {
            Some(compaction) if has_begun => compaction.is_answered = true,
            _ if self.runs.has_prompt() && !matches!(end, TurnEnd::Cancelled | TurnEnd::Rejected(_)) => {
                self.runs.note_wire_end(end);
                self.poll.restart(out);
            }
            _ => return self.end_turn(end, client, out),
        }
        self.advance(client, out);
    }

    fn interrupt(&mut self, client: &mut KimiClient, out: &mut Outbox) {
        client.cancel(out);
        self.advance(client, out);
    }

    /// The first chunk of a turn is intercepted too, to learn that the turn is on the wire.
    fn intercepts(&self, text: &str) -> bool {
        self.runs.awaits_wire_output() || self.commands.awaits_answer() || prose::compaction_news(text).is_some()
    }

    fn intercepted(&mut self, text: &str, client: &mut KimiClient, out: &mut Outbox) {
        if self.commands.keep_if_answer(text) {
            return;
        }
        let end = match prose::compaction_news(text) {
            None => {
                if !text.is_empty() {
                    self.runs.note_wire_output();
                }
                return client.say(text, out);
            }
            Some(CompactionNews::Running) => return,
            Some(CompactionNews::Completed) => {
                out.emit(AgentEvent::Compacted);
                TurnEnd::Completed(None)
            }
            Some(CompactionNews::Failed) => TurnEnd::Failed(classify::failure(None, text)),
        };
        if let Some(compaction) = &mut self.compaction {
            compaction.end = Some(end);
            self.advance(client, out);
        }
    }

    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        tools::complete(call)
    }

    fn permission(&mut self, mut permission: Permission, client: &mut KimiClient, out: &mut Outbox) {
        let call = &mut permission.call;
        if call.name == "ExitPlanMode" {
            call.texts.retain(|text| !text.starts_with(permissions::REQUEST_PREFIX));
        } else if call.input.is_null() && self.journal.is_following() {
            self.permissions.hold(permission);
            return self.poll.restart(out);
        }
        permission.ask(client, out);
    }

    fn denied_kinds_applied(&mut self, client: &KimiClient, out: &mut Outbox) {
        out.events.extend(project::runs_unasked(client.settings.tuning(), &self.cwd));
    }

    fn notification(&mut self, _method: &str, params: &Value, client: &mut KimiClient, out: &mut Outbox) {
        let update = &params["update"];
        let Some(id) = non_empty(&update["toolCallId"]) else { return };
        self.runs.note_wire_output();
        // The journal is not polled while a request waits, and the end of its call says that the turn goes on.
        if matches!(update["status"].as_str(), Some("completed" | "failed")) {
            self.poll.restart(out);
        }
        if update["title"] == "EnterPlanMode" {
            self.plan_mode_call = Some(id);
        } else if update["status"] == "completed" && self.plan_mode_call.take_if(|call| *call == id).is_some() {
            client.settings.mode_changed(Mode::Plan, out);
        }
    }

    fn control(
        &mut self,
        id: ControlId,
        control: Control,
        client: &mut KimiClient,
        out: &mut Outbox,
    ) -> Option<Control> {
        let command = match control {
            Control::Inspect(Topic::Mcp) => "/mcp",
            Control::Inspect(Topic::Context) => "/usage",
            other => return Some(other),
        };
        self.commands.send(command, KimiPurpose::Inspect(id), client, out);
        None
    }

    fn response(&mut self, purpose: KimiPurpose, _response: Response, client: &mut KimiClient, out: &mut Outbox) {
        match purpose {
            KimiPurpose::Inspect(id) => self.commands.inspected(id, &client.settings, out),
            KimiPurpose::CheckServers => {
                self.commands.servers_checked(&client.settings, out);
                self.advance(client, out);
            }
            KimiPurpose::ForceStop => self.end_turn(TurnEnd::Cancelled, client, out),
        }
    }

    fn timer(&mut self, _client: &mut KimiClient, out: &mut Outbox) {
        self.journal.poll(out);
    }

    fn file_read(&mut self, tail: &[u8], client: &mut KimiClient, out: &mut Outbox) {
        let Some(records) = self.journal.read(client.conversation_id(), tail, out) else { return };
        for record in &records {
            self.poll.note_record(record["type"] == "task.terminated");
            self.permissions.note(record);
        }
        self.backlog.extend(records);
        self.advance(client, out);
        if self.journal.is_following() {
            let awaits_news = self.runs.awaits_records(client.has_open_requests()) || !self.permissions.is_empty();
            self.poll.schedule(awaits_news, !self.runs.tasks().is_empty(), out);
        }
    }
}

impl KimiDialect {
    pub fn new(start: &LaunchContext<'_>) -> Self {
        Self {
            cwd: start.cwd.to_owned(),
            resumes: *start.opening != Opening::New,
            journal: files::session_index(start.env).map_or(JournalReader::Unavailable, JournalReader::Locating),
            poll: PollTimer::default(),
            backlog: VecDeque::new(),
            runs: KimiRuns::default(),
            permissions: PendingPermissions::default(),
            commands: BuiltInCommands::default(),
            compaction: None,
            plan_mode_call: None,
        }
    }

    /// Does whatever has been waiting for news, or for the wait to time out.
    fn advance(&mut self, client: &mut KimiClient, out: &mut Outbox) {
        self.poll.expire();
        let is_force_stopping = client.awaits(|purpose| *purpose == KimiPurpose::ForceStop);
        if !is_force_stopping {
            self.replay_backlog(client, out);
        }
        for permission in self.permissions.release(self.poll.has_timed_out() || client.turn.is_interrupted()) {
            permission.ask(client, out);
        }
        if is_force_stopping {
            self.backlog.clear();
        } else if let Some(end) = self.compaction.as_mut().filter(|it| it.is_answered).and_then(|it| it.end.take()) {
            self.end_turn(end, client, out);
        } else if client.turn.is_interrupted() && (self.runs.is_beyond_cancel() || self.compaction.is_some()) {
            client.request("session/close", json!({}), KimiPurpose::ForceStop, out);
        }
    }

    /// A turn that is over ends before the next record is taken in, since that record may begin another.
    fn replay_backlog(&mut self, client: &mut KimiClient, out: &mut Outbox) {
        loop {
            self.end_turn_if_over(client, out);
            if self.runs.is_journal_ahead() {
                return;
            }
            let Some(record) = self.backlog.pop_front() else { return };
            self.runs.note_record(&record, client, out);
        }
    }

    fn end_turn_if_over(&mut self, client: &mut KimiClient, out: &mut Outbox) {
        let has_timed_out = self.poll.has_timed_out();
        let gives_up_on_journal = !self.journal.is_following() || (has_timed_out && !self.runs.is_hidden());
        if self.runs.is_prompt_over(gives_up_on_journal) && self.commands.ensure_servers_checked(client, out) {
            self.runs.end_prompt(&mut client.turn, out);
        }
        let tasks = self.runs.tasks();
        let awaits_subagents = tasks.has_subagents_at_work()
            || self.journal.awaits_subagents()
            || (tasks.has_undelivered_results() && !has_timed_out);
        if let Some(end) = self.runs.take_turn_end(awaits_subagents) {
            self.end_turn(end, client, out);
        }
    }

    fn end_turn(&mut self, end: TurnEnd, client: &mut KimiClient, out: &mut Outbox) {
        self.compaction = None;
        let has_all_records = self.journal.end_turn();
        self.runs.end_turn(end, has_all_records, client, out);
    }
}
