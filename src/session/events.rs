//! What the agent says, turned into records.

use serde_json::{Value, json};

use super::Step;
use super::lifecycle::Agent;
use super::running::Progress;
use crate::model::{
    AgentEvent, Code, Delivery, Entry, Failure, Mode, Prompt, Settings, Task, TurnEnd, TurnNumber, Usage, head, limits,
    redact,
};

/// So much of a tool's input or output, or of a notice, is journalled. A request's input is kept whole.
const KEPT_BYTES: usize = 16 << 10;

pub(super) fn text_delta(turn: TurnNumber, text: &str) -> Value {
    json!({"type": "text_delta", "turn": turn, "text": text})
}

/// Text from outside, fit to be stored. It is cut after the redaction, so that no secret is cut in two first.
fn kept(text: &str) -> String {
    let redacted = redact::text(head(text, 2 * KEPT_BYTES));
    match head(&redacted, KEPT_BYTES) {
        whole if whole.len() == redacted.len() && text.len() <= 2 * KEPT_BYTES => whole.to_owned(),
        start => format!("{start}… ({} bytes in all)", text.len()),
    }
}

fn kept_input(mut input: Value) -> Value {
    fn shorten(value: &mut Value) {
        match value {
            Value::String(text) if text.len() > KEPT_BYTES => *text = kept(text),
            Value::Array(items) => items.iter_mut().for_each(shorten),
            Value::Object(fields) => fields.values_mut().for_each(shorten),
            _ => {}
        }
    }
    shorten(&mut input);
    redact::input(&mut input);
    input
}

pub(super) fn redacted(failure: Failure) -> Failure {
    Failure { message: kept(&failure.message), ..failure }
}

impl Step<'_> {
    pub(super) fn heard(&mut self) {
        if let Some(progress) = self.progress {
            progress.heard_at = self.now.tick;
        }
    }

    /// When a turn ends, the next is not dispatched until all of these are taken: none of them is about it.
    pub(super) fn agent_events(&mut self, events: Vec<AgentEvent>) {
        let mut events = events.into_iter().peekable();
        while let Some(event) = events.next() {
            let is_ready = matches!(event, AgentEvent::Ready(_));
            self.agent_event(event);
            // A turn that the agent found waiting runs before our queue, but only once between two of our dispatches.
            let goes_first = is_ready && events.peek() == Some(&AgentEvent::TurnBegan);
            if goes_first && !std::mem::replace(&mut self.tenure.yielded_start, true) {
                continue;
            }
            if is_ready {
                // Each start must use up a turn or a job, or an agent that then breaks would be started for ever.
                self.advance();
            } else {
                self.answer_waiters();
            }
        }
    }

    fn agent_event(&mut self, event: AgentEvent) {
        if matches!(self.agent, Agent::Down | Agent::Stopping(_)) {
            return;
        }
        self.heard();
        let turn = self.state.running_turn();
        match event {
            AgentEvent::Ready(readiness) => self.ready(readiness),
            AgentEvent::Failed(failure) => self.broke(redacted(failure)),
            AgentEvent::Done { id, reply } => self.errand_done(id, reply.map_err(redacted)),
            AgentEvent::Notice(message) => self.record(turn, Entry::Notice { message: kept(&message) }),
            AgentEvent::Warning(message) => self.warn(kept(&message)),
            AgentEvent::LateText(text) => self.late_text(text),
            AgentEvent::Screen { handle, action } => self.screen(handle, &action),
            AgentEvent::Totals(totals) => self.note_totals(totals),
            AgentEvent::Tasks(tasks) => self.note_tasks(tasks),
            AgentEvent::ModeChanged(mode) => self.note_mode(mode),
            AgentEvent::Commands(commands) => match self.agent {
                Agent::Starting(attempt) => attempt.commands = commands,
                Agent::Live(live) => live.commands = commands,
                _ => {}
            },
            AgentEvent::ConversationChanged { .. } if matches!(self.agent, Agent::Starting(_)) => {}
            AgentEvent::ConversationChanged { native_id, resume_command } => {
                // A holder is reported by the check before the next dispatch.
                let _ = self.world.claim(&self.state.settings.program(), &native_id);
                self.record(turn, Entry::ConversationChanged { native_id, resume_command });
            }
            AgentEvent::Asked { handle, ask, outlives_turn } => self.asked(handle, ask, outlives_turn),
            AgentEvent::Withdrawn { handle } => self.withdraw_requests(|request| request.handle == handle),
            AgentEvent::TurnBegan => self.turn_began(),
            event => self.turn_event(event),
        }
    }

    fn turn_event(&mut self, event: AgentEvent) {
        let Some(progress) = self.progress else { return };
        let (number, turn) = (progress.number, Some(progress.number));
        match event {
            AgentEvent::Accepted { native_turn } => self.accept(native_turn),
            AgentEvent::Text(delta) => self.add_text(&delta),
            AgentEvent::Message(whole) => self.replace_text(whole),
            AgentEvent::MessageBreak => progress.text_is_whole = true,
            AgentEvent::ToolStarted { id, tool, kind, input } => {
                progress.used_tools = true;
                self.end_message();
                self.record(turn, Entry::ToolStarted { id, tool, kind, input: kept_input(input) });
            }
            AgentEvent::ToolEnded { id, ok, output } => {
                self.record(turn, Entry::ToolEnded { id, ok, output: kept(&output) })
            }
            AgentEvent::Denied(denial) => self.record(turn, Entry::Denied(denial)),
            AgentEvent::Usage(usage) => progress.own_usage = usage,
            AgentEvent::Compacted => {
                progress.owes_compaction = false;
                self.record(turn, Entry::Compacted);
            }
            AgentEvent::GuidanceRead(id) => self.guidance_read(number, id),
            AgentEvent::TurnEnded(TurnEnd::Failed(failure)) => self.turn_ended(TurnEnd::Failed(redacted(failure))),
            AgentEvent::TurnEnded(TurnEnd::Rejected(failure)) => self.turn_ended(TurnEnd::Rejected(redacted(failure))),
            AgentEvent::TurnEnded(end) => self.turn_ended(end),
            _ => {}
        }
    }

    fn late_text(&mut self, text: String) {
        let (Agent::Live(live), false) = (&*self.agent, text.is_empty()) else { return };
        let Some(turn) = live.last_turn else { return };
        self.record(Some(turn), Entry::Message { text });
        let name = &self.state.name;
        self.warn(format!(
            "the agent sent more text after turn {turn} had ended: sidecall events {name} --turn {turn}"
        ));
    }

    fn turn_began(&mut self) {
        let (Agent::Live(live), None) = (&*self.agent, &self.state.running) else { return };
        let number = self.state.next_turn;
        *self.progress = Some(Progress::of(number, &Prompt::default(), live.totals, self.now));
        self.record(Some(number), Entry::Began);
    }

    /// Records that the agent has the running turn's prompt, unless that is known already.
    pub(super) fn accept(&mut self, native_turn: Option<String>) {
        let Some(turn) = self.state.running.as_ref().map(|running| &running.turn) else { return };
        if turn.delivery != Delivery::Accepted || native_turn.is_some() && turn.native_turn.is_none() {
            self.record(Some(turn.number), Entry::Accepted { native_turn });
        }
    }

    fn add_text(&mut self, delta: &str) {
        if delta.is_empty() {
            return;
        }
        self.begin_output();
        let Some(progress) = self.progress else { return };
        if progress.text.len() + delta.len() > limits::AGENT_LINE_BYTES {
            let message = format!("the agent's message passed the limit of {} MiB", limits::AGENT_LINE_BYTES >> 20);
            return self.broke(Failure::new(Code::AgentError, message));
        }
        progress.text.push_str(delta);
        let number = progress.number;
        self.stream(Some(number), |_| text_delta(number, delta));
    }

    fn replace_text(&mut self, whole: String) {
        if !whole.is_empty() {
            self.begin_output();
        }
        let Some(progress) = self.progress.as_mut().filter(|progress| !progress.text_is_whole) else { return };
        match whole.strip_prefix(&progress.text) {
            Some(rest) => self.add_text(rest),
            None => progress.text = whole,
        }
    }

    fn begin_output(&mut self) {
        match self.progress {
            Some(Progress { text_is_whole: true, .. }) => self.end_message(),
            _ => self.accept(None),
        }
    }

    /// Journals the current message, since something follows it.
    pub(super) fn end_message(&mut self) {
        self.accept(None);
        let Some(progress) = self.progress else { return };
        progress.text_is_whole = false;
        let (number, text) = (progress.number, std::mem::take(&mut progress.text));
        if !text.is_empty() {
            self.record(Some(number), Entry::Message { text });
        }
    }

    fn note_totals(&mut self, totals: Usage) {
        match self.agent {
            Agent::Starting(attempt) => attempt.totals = Some(totals),
            Agent::Live(live) => live.totals = totals,
            _ => {}
        }
        if let Some(progress) = self.progress.as_mut().filter(|progress| !progress.is_sealed()) {
            progress.totals = Some(totals);
        }
    }

    fn note_tasks(&mut self, tasks: Vec<Task>) {
        let tasks: Vec<_> =
            tasks.into_iter().map(|task| Task { description: kept(&task.description), ..task }).collect();
        if tasks != self.state.tasks {
            self.record(None, Entry::Tasks { tasks });
        }
    }

    pub(super) fn note_mode(&mut self, mode: Mode) {
        if let Some(live) = self.agent.live().filter(|live| live.tuning.mode != mode) {
            live.tuning.mode = mode;
            self.commit_settings(Settings { mode, ..self.state.settings.clone() });
        }
    }
}
